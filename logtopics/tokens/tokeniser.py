"""Splits a masked message into tokens, and gives each its class.

This is the one place that says what a word is by its look and its neighbours. The classes up to
ACCOUNT are evidently values. For the others, the tree weighs the class with the evidence.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

from logtopics.tokens.randomness import looks_random
from logtopics.tokens.shapes import CUT_MARK, WILDCARD
from logtopics.tokens.vocabulary import (
    ACCOUNTS,
    CACHED_WORDS,
    NAMING_WORDS,
    UNITS,
    WORDY_KEYS,
    is_common,
)

(
    MASKED,  # <*>
    ASSIGNED,  # ann in user=ann; it may be empty
    QUOTED,  # a word or a short phrase in quotes, or a list of names
    UNIT,  # ms after a number
    FLAG,  # true, null, deadbeef, and what a colon ties to a value
    ACCOUNT,  # ann in "user ann"
    ADDRESS,  # a name with dots
    NAME,  # any other word that is not a common one
    WORD,  # a common one, or made of such: maxRetries, read-only
    KEY,  # user in user=ann
    LABEL,  # a common word with a colon
) = range(11)

# Where a token stands.
ENCLOSED = 1  # in brackets
DATA = 2  # in a list, a mapping, a table or a query
AFTER_COLON = 4
TITLE = 8  # of a unit

_UNSPACED = "\u3040-\u9fff\uac00-\ud7af"  # Chinese, Japanese and Korean
UNSPACED_RUN, SPACED_WORD = f"[{_UNSPACED}]+", rf"[^\W{_UNSPACED}]+"
_TOKEN = re.compile(
    r"""(?P<list>(?:(?<=: )|(?<=[\[(]))\w[\w.-]*+(?:, ?\w[\w.-]*+)+(?=[\])]|$))"""
    r"""|(?P<key>[^\W\d][\w.-]*+) ?=(?: (?![\w.-]+=))?"""
    r"""(?P<value>"[^"]*"|'[^']*'|[^\s,;(){}\[\]=]*+(?![^\s,;(){}\[\]]))?"""
    r"""|(?P<phrase>(?<=\w )"\w[\w.-]*(?: [\w.-]+){1,2}")"""
    r"""|(?<!\w)(?P<quoted>"[^"\s]*"|'[^'\s]*'|‘[^’\s]*’|`[^`'\s]*[`'])(?!\w)"""  # noqa: RUF001
    r"|(?P<masked><\*>)(?P<tie>::?(?=\w))?"
    rf"|(?P<word>{UNSPACED_RUN}|{SPACED_WORD}(?:(?:[-.@/$'+\\]|::)+{SPACED_WORD})*)"
    r"(?P<mark>: ?|\()?"
)
_BEFORE_ACCOUNT = NAMING_WORDS | {"for", "by"}
_BULLET = re.compile(r"[-+=>#|*]{1,4}(?= )")
_FLAG = re.compile(
    r"(?i:true|false|null|nil)|[a-f]{7,}|[A-F]{7,}|f{3,}|\w*[\d@].*|.+[/\\].+[/\\].+"
)
_COLON = re.compile(": ?")
_BRACKET = re.compile(r"[(\[{]|[)\]}]")
_LISTING = re.compile(r"""[,;=]|\A(?:[{|]|.\s*(?:[ub]?['"]|[\[{(]|.\Z))""")
_REST_OF_VALUE = re.compile(r"<\*>[-$=/.@#]([\w$.-]++)(?!=|: )|=(?<=\w=)([\w.]++)(?=[(\[{])")
_QUOTED_OBJECT = re.compile(r' (?:for|as|of|to|from|in|on|by) ("[^"]*")')
_QUERY = re.compile(
    r"[:=\"'] (?:(?i:select .*? from|insert into|update \S+ set|delete from)"
    r"|SELECT|WITH|(?:CREATE|ALTER|DROP) [A-Z]+) "
)
# The service manager's progress reports go on with the title of a unit.
PROGRESS_REPORT = re.compile(
    r"(?:(?:Reached|Stopped) target|(?:Created|Removed) slice|Start(?:ing|ed)|Stopp(?:ing|ed)"
    r"|Reload(?:ing|ed)|Finished|Closed|Listening on|Condition check resulted in) "
    r"((?=[A-Z]|\S+ - )(?:(?! with |[:;,] ).)*)(?<!failed)(?<!\.)(?:\.|\.\.\.)"
)
_SKIPPED = " being skipped"


@dataclass(slots=True, eq=False)
class Token:
    """Interned, so whatever is worked out about one can be cached by its identity."""

    text: str  # a key's has its "=", and a label's its ":"
    kind: int
    setting: int  # ENCLOSED, DATA, AFTER_COLON and TITLE
    length: int  # in the message, without that mark
    is_value: bool


class Tokens(list[Token]):
    """Those of one message. They are shared, so leave them as they are."""

    __slots__ = ("starts",)

    def __init__(self) -> None:
        self.starts: list[int] = []

    def add(self, start: int, text: str, kind: int, setting: int, mark: str = "") -> None:
        self.starts.append(start)
        self.append(intern(text, kind, setting, mark))


@lru_cache(maxsize=CACHED_WORDS)
def intern(text: str, kind: int, setting: int, mark: str = "") -> Token:
    return Token(text + mark, kind, setting, len(text), kind <= ACCOUNT or bool(setting & DATA))


@lru_cache(maxsize=1 << 13)
def tokenise(text: str) -> Tokens:
    """Punctuation makes no tokens; it only tells what the words are."""
    tokens = Tokens()
    if bullet := _BULLET.match(text):
        tokens.add(0, bullet[0], WORD, 0)
    _add_tokens(tokens, text, 0, len(text), _settings(text))
    return tokens


def _add_tokens(tokens: Tokens, text: str, start: int, end: int, settings: bytes) -> None:
    previous, is_tied, first = "", False, len(tokens)
    while match := _TOKEN.search(text, start, end):
        at, start = match.span()
        setting = settings[at]
        listed, key, value, _, quoted, masked, tie, word, mark = match.groups()
        if listed and listed.count(",") == 1 and is_common(listed):  # words of the sentence
            word = listed.partition(",")[0]
            start = at + len(word)
        if word:
            mark = ": " if mark == ":" and start == end else mark
            kind = _kind(word, mark, previous)
            if word.lower() in UNITS and len(tokens) > first and tokens[-1].kind <= ADDRESS:
                kind = UNIT
            elif is_tied and mark != ": " and not (mark and is_common(word)):
                kind = FLAG
            tokens.add(
                at, word, kind, setting, ":" * (kind == LABEL or (kind == NAME and mark == ": "))
            )
        elif key:
            tokens.add(at, key, KEY, setting, "=")
            value = value or ""
            if key in WORDY_KEYS and " " in value:
                _add_tokens(tokens, text, start - len(value) + 1, start - 1, settings)
            else:
                tokens.add(start - len(value), value, ASSIGNED, setting)
        elif masked:
            tokens.add(at, WILDCARD, MASKED, setting)
        elif quoted and len(tokens) == first:  # it opens the message, so it is the message
            _add_tokens(tokens, text, at + 1, start - 1, settings)
        else:
            tokens.add(at, match[0], QUOTED, setting)
        previous = word if word and word.lower() in _BEFORE_ACCOUNT else ""
        is_tied = bool(tie or (mark == ":" and tokens[-1].kind <= ADDRESS))


@lru_cache(maxsize=CACHED_WORDS)
def _kind(word: str, mark: str | None, previous: str) -> int:
    if _FLAG.fullmatch(word) or (not word.islower() and looks_random(word)):
        return FLAG
    if "." in word:
        if mark != "(":
            return ADDRESS
    elif word.isascii() and _is_account(word, previous):
        return ACCOUNT
    if not is_common(word):
        return NAME
    return LABEL if mark in (":", ": ") else WORD


def _is_account(word: str, previous: str) -> bool:
    if previous in ("for", "by"):
        return word in ACCOUNTS and word not in NAMING_WORDS
    return bool(previous) and (word in ACCOUNTS or not is_common(word))


def _settings(text: str) -> bytes:
    """For each character, whether it is ENCLOSED, DATA, AFTER_COLON or in a TITLE."""
    settings, opened = bytearray(len(text) + 1), []
    spans = []
    for bracket in _BRACKET.finditer(text):
        if bracket[0] in "([{":
            opened.append(bracket.start())
        elif opened:
            spans.append((opened.pop(), bracket.end()))
    if text.endswith(" |") and ": | " in text:  # a row of a table
        spans.append((text.index(": | ") + 2, len(text)))
    if CUT_MARK in text:  # what the limit cut off is still inside
        spans += [(start, len(text)) for start in opened]
    for start, end in sorted(spans):
        if not settings[start] & DATA:
            is_data = _LISTING.search(text[start:end])
            settings[start:end] = bytes([ENCLOSED | DATA * bool(is_data)]) * (end - start)
    for rest in _REST_OF_VALUE.finditer(text):
        settings[rest.start(rest.lastindex or 0)] |= DATA
    for name in _QUOTED_OBJECT.finditer(text) if '"' in text else ():
        settings[slice(*name.span(1))] = bytes([DATA]) * len(name[1])
    if query := _QUERY.search(text):
        settings[query.start() + 2 :] = bytes([DATA]) * (len(settings) - query.start() - 2)
    if report := PROGRESS_REPORT.fullmatch(text):
        start, end = report.start(1), report.end(1) - len(_SKIPPED) * report[1].endswith(_SKIPPED)
        settings[start:end] = bytes(setting | TITLE for setting in settings[start:end])
    for colon in _COLON.finditer(text):
        settings[colon.end()] |= AFTER_COLON
    return bytes(settings)
