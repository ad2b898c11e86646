"""The common words of logs, as opposed to the names of people, hosts and things."""

import re
from functools import cache, lru_cache
from pathlib import Path

CACHED_WORDS = 1 << 13  # by each function of a word; more would only hold a flood's

_PARTS = re.compile(r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[a-z]+|[A-Z]|\d+|[^\W\d_A-Za-z]+")
_CONTRACTION = re.compile(r"'(?:t|s|re|ll|ve)\b")

UNITS = frozenset(  # ids depend on it
    """
    b byte bytes kb mb gb tb kib mib gib tib k ns us µs ms s sec secs second seconds
    milliseconds min mins minute minutes hour hours
    """.split()
)
# Words that are an account wherever they stand, and others that accounts are called by.
USUAL_LOGINS = frozenset("admin administrator git guest nobody root superuser".split())
ACCOUNTS = USUAL_LOGINS.union(
    """
    backup bin daemon default demo dev ftp games list mail man master monitor news operator proxy
    server service student support sync sys system test user web
    """.split()
)
# The words that a name follows, and those that someone or a secret may follow.
HOST_WORDS = frozenset(("host", "hostname"))
NAMING_WORDS = HOST_WORDS.union("user username account group login".split())
PERSONAL_WORDS = NAMING_WORDS.union(
    """
    client credential credentials customer domain email identity key logname machine member name
    node owner pass passphrase passwd password peer pin principal pwd realm recipient rhost role
    ruser secret sender server tenant token users
    """.split()
)
# Keys whose values are a program's own sentences, and those that hold its own words.
WORDY_KEYS = frozenset("msg message err error reason info event".split())
TELLING_KEYS = WORDY_KEYS.union("action code level op operation result state status type".split())
HTTP_METHOD = "(?:GET|POST|PUT|DELETE|HEAD|PATCH|OPTIONS|CONNECT|PROPFIND)"
UNIT_SUFFIX = r"\.(?:service|socket|mount|timer|target|path|swap)"
ENDINGS = ("ed", "ing", "able", "ible", "ive")
GRAMMAR = frozenset(
    """
    a after all already an and are as at be because been before but by can cannot could did do does
    during for from had has have if in into is it its must no not of on or since so than that the
    then there this to too until via was we were when which while with without you your
    """.split()
)


def parts_of(word: str) -> list[str]:
    """The lower-case parts of a compound such as onLoadFailed, max_retries or read-only."""
    if word.isalpha() and word.islower() and word.isascii():
        return [word]
    return [part.lower() for part in _PARTS.findall(word)]


@lru_cache(maxsize=CACHED_WORDS)
def is_common(word: str) -> bool:
    """Whether the word, or every part of it, is in vocabulary.txt or an inflection of one."""
    words = common_words()
    plain = _CONTRACTION.sub("", word) if "'" in word else word
    return word.lower() in words or words.issuperset(parts_of(plain))


def is_inflected(word: str) -> bool:
    """Whether it ends as verbs and adjectives do, and names do not."""
    return len(word) > 5 and word.endswith(ENDINGS)


@cache
def listed_words() -> frozenset[str]:
    return frozenset(Path(__file__).with_name("vocabulary.txt").read_text("ascii").split())


@cache
def common_words() -> frozenset[str]:
    words = set(listed_words())
    for word in listed_words():
        if len(word) > 2:
            words.update(_inflections(word))
    return frozenset(words)


def _inflections(word: str) -> tuple[str, ...]:
    last, stem = word[-1], word[:-1]
    if last == "e":
        return word + "s", word + "d", stem + "ing", word + "ing", word + "ly"
    if last == "y" and stem[-1] not in "aeiou":
        return stem + "ies", stem + "ied", word + "ing", stem + "ily"
    plural = word + ("es" if last in "shx" else "s")
    doubled = word + last
    return (
        plural,
        word + "s",
        word + "ed",
        word + "ing",
        word + "ly",
        doubled + "ed",
        doubled + "ing",
    )
