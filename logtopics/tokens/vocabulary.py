"""The common words of logs, as opposed to the names of people, hosts and things."""

import re
from functools import cache, lru_cache
from pathlib import Path

_PARTS = re.compile(r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[a-z]+|[A-Z]|\d+|[^\W\d_A-Za-z]+")
_CONTRACTION = re.compile(r"'(?:t|s|re|ll|ve)\b")


def parts_of(word: str) -> list[str]:
    """The lower-case parts of a compound such as onLoadFailed, max_retries or read-only."""
    return [part.lower() for part in _PARTS.findall(word)]


@lru_cache(maxsize=1 << 15)
def is_common(word: str) -> bool:
    """Whether the word, or every part of it, is in vocabulary.txt or an inflection of one."""
    words = common_words()
    return word.lower() in words or all(
        part in words for part in parts_of(_CONTRACTION.sub("", word))
    )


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
