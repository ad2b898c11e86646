"""Secrets known by the name before them, as in password=X, "token": "X" or "with password X".

The name, and what joins it to the value, say how likely a secret is. The less likely, the more the
value itself must look like one.
"""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache

from logtopics.tokens.randomness import looks_random
from logtopics.tokens.shapes import Span
from logtopics.tokens.vocabulary import is_common, parts_of


class Hides(IntEnum):
    NOTHING = 0
    OPAQUE = 1  # long strings that no person would choose
    UNCOMMON = 2  # all but common words, small numbers and paths
    ALL = 3  # all but verdicts


# Patterns see lower case. The names' see their parts, so DB_PASS and dbPass are both "db pass".
_HINT = re.compile(
    r"(?:pass|pw|psk|pin|secret|token|cred|cookie|auth|sig|key|sess|sid|jwt|otp|cv[vc]|salt)[\w.-]*"
)
_NAME = re.compile(r"[\w.-]*")
_PASSWORD = r"pass(?:w(?:or)?ds?|wort|phrase|code)|(?<!by)(?<!com)pass|pwd|(?:\b|root|bind)pw|\bpsk"
_PASSWORD += "|masterauth"
_KEY = (
    r"(?:access|account|admin|api|app|auth|client|consumer|(?:en|de)?crypt\w*|hmac|licen[cs]e"
    r"|master|private|secret|session|\w*shared|signing|subscription|unseal) ?key"
)
_SECRET = rf"{_PASSWORD}|{_KEY}|secret|token|credentials?|cookie|authorization|signature|\bcv[vc]"
_SAME = r"(?: (?:again|base|confirm\w*|data|hash|id|new|old|plain|raw|repeat|string|text|value))*"
_NAMES = (
    (Hides.ALL, re.compile(rf"(?:{_SECRET}|key data){_SAME}$")),
    (Hides.UNCOMMON, re.compile(r"\b(?:auth|creds|jwt|t?otp|pin|salt|secrets)$|pass\w*word\b")),
    (Hides.OPAQUE, re.compile(rf"(?:{_SECRET}|keys?|tokens|\bsig|sess(?:ion)?(?: ?id)?|\bsid)\b")),
)
_IS_PASSWORD, _IS_KEY = re.compile(rf"(?:{_PASSWORD})\d*$"), re.compile(rf"\b{_KEY}$")
# These tell what happened to the secret, or of what kind it is.
_VERDICT = re.compile(
    r"(?:auth(?:entication)?|blank|cannot|connection|(?:in)?(?:correct|valid)|could|denied|empty"
    r"|error|expired|failed|login|missing|not?|ok|operation|permission|required|set|unable|weak"
    r"|wrong|yes|none|null|true|false|[a-z]+\):|[\[{])[.,;:)]*"
)
_HARMLESS = re.compile(r"[-\d.:,]{0,5}[a-z]{0,2}|(?:~|\.{0,2})/.*|\w+://.*|[\w.-]+=.*|-.*")
_LONGEST_WORDING = 100

_QUOTE = r"""(?:\\{0,7}["']|\\{1,2}x2[27]|%22|&quot;)"""
# What joins a name to its value; a wrapper such as Some( or [; a scheme that stays; the value.
_ASSIGNMENT = re.compile(
    rf"""(?P<closing>{_QUOTE}?\]?)(?:
        (?P<sign>(?:</\w+>|[,;\s])\s*{_QUOTE}?<?value{_QUOTE}?\s*[:=>]\s*
          | :\ [a-z]+\ value\ (?=[\["'<]) | (?:\ [\w:]+="[^"<>]*")*> | \((?={_QUOTE})
          | [ \t]*(?:=>|:=|->|={{1,3}}|:(?!:)|%3[ad])[ \t]*)
      | (?P<comma>,\ ?(?=b?{_QUOTE}))
      | (?P<verb>\ (?:is|was|(?:is\ |was\ |has\ been\ )?(?:set|reset|changed)\ to):?\ +)
      | [ \t]+
    )(?:<!\[cdata\[|(?:[\w\[\]]{{1,12}}[({{]|[(\[])\ ?(?=[bu]?{_QUOTE})|\[(?=\w+\ ))?
    (?:[bu]?(?P<quote>{_QUOTE}|`)(?P<quoted>(?:(?P=quote){{2}}|(?!(?P=quote))(?:\\+.|.))*)
      | (?:(?:bearer|basic|token|digest|negotiate|ntlm|apikey|bot|splunk|ssws)\ +)?(?P<bare>
            <redacted> | [^<\n"'=]{{1,100}}(?=</) | (?<==)[^;="'\n]{{1,100}}(?=;\w[\w ]{{0,30}}=)
          | (?:[^\s"'&,]|[&,](?![\w.%\[\]-]{{1,40}}=)|(?<=\w)["'](?=\w))+
    ))""",
    re.ASCII | re.VERBOSE,
)
_FURTHER_WORDS = re.compile(r"""(?: [^\s="']{1,100}){1,30}$""", re.MULTILINE)
_OPAQUE = re.compile(r"(?!/|0x)[\w+/=%.~-]{16,}", re.ASCII)


def spans_after_keys(text: str, lowered: str) -> Iterator[Span]:
    done = 0
    for hint in _HINT.finditer(lowered):
        # A value that stays is read no further than this, which keeps the search linear.
        limit = hint.end() + 3 * _LONGEST_WORDING
        if hint.end() <= done or not (found := _ASSIGNMENT.match(lowered, hint.end(), limit)):
            continue
        lead = lowered[max(hint.end() - _LONGEST_WORDING, 0) : hint.end()]
        length = _NAME.match(lead[::-1]).end()  # type: ignore[union-attr]
        name, before = text[hint.end() - length : hint.end()], lead[:-length]
        hides = _by_name(name)
        if hides == Hides.OPAQUE and _IS_KEY.search(lead[-20:]):  # "API key: X"
            hides = Hides.UNCOMMON
        if not hides:
            continue
        hides = min(hides, _by_grammar(before, name.lower(), found))
        start, end = found.span(found.lastgroup or 0)
        if phrase := hides and _passphrase(before, name.lower(), found):
            done = phrase.end()
        elif hides == Hides.OPAQUE and (opaque := _opaque(text[start:end])):
            done = start + len(opaque.rstrip("=.")) if end < limit else _end_of_value(found)
        elif _is_hidden(text[start:end], hides):
            done = _end_of_value(found)
        else:
            continue
        yield start, done


def is_secret_name(name: str) -> bool:
    return _by_name(name) == Hides.ALL


def is_wording(value: str) -> bool:
    """Whether it could well be the next word of a sentence."""
    word = value.strip(".,;:!?()[]{}<>")
    if len(value) > _LONGEST_WORDING or word == "redacted":
        return False
    is_foreign = not word.isascii() and not any(map(str.isdigit, word))
    return is_foreign or bool(_HARMLESS.fullmatch(word)) or is_common(word)


@lru_cache(maxsize=1 << 12)
def _by_name(name: str) -> Hides:
    parts = " ".join(part for part in parts_of(name) if not part.isdigit())
    if "public" in parts or name.endswith("."):
        return Hides.NOTHING
    hides = next((hides for hides, noun in _NAMES if noun.search(parts)), Hides.NOTHING)
    is_variable = name.isupper() and "_" in name  # of the environment, such as STRIPE_KEY
    return max(hides, Hides.UNCOMMON) if hides and is_variable else hides


def _by_grammar(before: str, name: str, found: re.Match[str]) -> Hides:
    """The most that the words around a value allow."""
    value, is_password = found[found.lastgroup or 0], bool(_IS_PASSWORD.search(name))
    following = found.string[found.end() : found.end() + 30].partition("\n")[0]
    if name.endswith("pwd") and value.startswith("/"):  # the working directory
        return Hides.NOTHING
    if found["sign"] == ">" and "</" in before.rpartition(">")[2]:  # a closing tag
        return Hides.NOTHING
    if name.startswith("-"):
        return Hides.ALL if found["sign"] or not value.startswith("-") else Hides.NOTHING
    if found["comma"]:  # a pair, or only a list of names
        return Hides.UNCOMMON if found["closing"] and is_secret_name(name) else Hides.NOTHING
    if found["sign"]:  # but "cannot get token: context deadline exceeded" is a sentence
        word = following.split(" ")[1] if following.startswith(" ") else ""
        is_sentence = found["sign"] == ": " and word.isalpha() and is_common(word)
        return Hides.UNCOMMON if is_sentence and not is_password else Hides.ALL
    if found["closing"]:  # arguments that are quoted one by one, or a name that is mentioned
        return Hides.UNCOMMON if found["quote"] and is_password else Hides.OPAQUE
    is_announced = found["verb"] or before.endswith(("with ", "using "))
    is_last = not following and not value.endswith(("ed", "ing"))
    if found["quote"] or (is_password and is_announced and is_last):
        return Hides.ALL
    is_setting = is_password or _IS_KEY.search(name) or (name.isidentifier() and "_" in name)
    return Hides.UNCOMMON if is_setting or is_announced else Hides.OPAQUE


def _passphrase(before: str, name: str, found: re.Match[str]) -> re.Match[str] | None:
    """The rest of the line, where a password that has the line to itself may hold blanks."""
    is_alone = not before or before.endswith(("\n", "  ", "]: ")) or "phrase" in name
    if is_alone and found["bare"] and (found["sign"] or "")[-1:] == " ":
        rest = _IS_PASSWORD.search(name) and _FURTHER_WORDS.match(found.string, found.end())
        if rest and not all(map(is_wording, rest[0].split())):
            return rest
    return None


def _end_of_value(found: re.Match[str]) -> int:
    whole = _ASSIGNMENT.match(found.string, found.start()) or found
    return whole.end(whole.lastgroup or 0)


def _is_hidden(value: str, hides: Hides) -> bool:
    if hides == Hides.ALL:
        return not _VERDICT.fullmatch(value.lower())
    return hides == Hides.UNCOMMON and not is_wording(value)


def _opaque(value: str) -> str:
    run = found[0] if (found := _OPAQUE.match(value)) else ""
    is_opaque = any(
        looks_random(piece) or (len(piece) >= 12 and not piece.isalpha() and not piece.isdigit())
        for piece in re.split(r"[\W_]", run)
    )
    return run if is_opaque else ""
