"""A shape as the dendrogram compares it: a string with one symbol for each word.

Words that are values by their place or their look, such as `ann` in `user=ann` or a dotted name,
become ANY. A symbol is a hash of its word, and also tells whether that word is a common one.
"""

import re
import zlib
from functools import lru_cache

from logtopics.tokens.shapes import WILDCARD
from logtopics.tokens.templates import UNSPACED_SCRIPT
from logtopics.tokens.vocabulary import is_common

ANY = "*"
_NAME, _CAPITAL, _LABEL = 1, 2, 4  # bits of a symbol; a label ends in ":" or "="
_SYMBOLS = (0x110000 - 0x100) // 8

_TOKEN = re.compile(
    r"""(?P<key>[^\W\d][\w.-]*) ?=(?: (?![\w.-]+=))?"""
    r"""(?P<value>"[^"]*"|'[^']*'|[^\s,;(){}\[\]=]*(?![^\s,;(){}\[\]]))?"""
    r"""|(?<!\w)(?P<quoted>"[^"\s]*"|'[^'\s]*'|‘[^’\s]*’|`[^`'\s]*[`'])(?!\w)"""  # noqa: RUF001
    r"|(?P<wildcard><\*>::?(?=\w)|<\*>)"
    r"|(?P<word>\w+(?:(?:[-.@/$'+\\]|::)+\w+)*)(?P<mark>: ?|\()?"
)
_LIST = re.compile(r"(?:(?<=: )|(?<=[\[(]))\w[\w.-]*(?:, ?\w[\w.-]*)+(?=[\])]|$)")
_QUOTED_PHRASE = re.compile(r'(?<=\w )"\w[\w.-]*(?: [\w.-]+){1,2}"')
_BULLET = re.compile(r"[-+=>#|*]{1,4}(?= )")
_WORDY_KEYS = {"msg", "message", "err", "error", "reason", "info", "event"}
_LOOKS_LIKE_VALUE = re.compile(
    r"(?i:true|false|null|nil)|[a-f]{7,}|[A-F]{7,}|f{3,}|\w*[\d@].*|.+[/\\].+[/\\].+"
)
_UNITS = set(
    """
    b byte bytes kb mb gb tb kib mib gib tib k ns us µs ms s sec secs second seconds
    milliseconds min mins minute minutes hour hours
    """.split()
)
_ACCOUNTS = set(
    """
    admin administrator backup bin daemon default demo dev ftp games git guest list mail man
    master monitor news nobody operator proxy root server service student support sync sys
    system test user web
    """.split()
)
_NAMING_WORDS = {"user", "username", "account", "host", "hostname", "group", "login", "for", "by"}


def pattern_of(text: str) -> str:
    if not text.isascii():
        text = UNSPACED_SCRIPT.sub(r" \g<0> ", text)
    if "," in text:
        text = _LIST.sub(lambda match: match[0] if is_common(match[0]) else WILDCARD, text)
    if '"' in text:
        text = _QUOTED_PHRASE.sub(WILDCARD, text)
    pattern = _symbols(text, names_are_values=True)
    return pattern if pattern.strip(ANY) else _symbols(text, names_are_values=False)


def collapse(pattern: str) -> str:
    while ANY + ANY in pattern:
        pattern = pattern.replace(ANY + ANY, ANY)
    return pattern


@lru_cache(maxsize=1 << 12)
def introduces_name(symbol: str) -> bool:
    words = _NAMING_WORDS - {"for", "by"}
    spellings = (form for word in words for form in (word, word.title()))
    return any(symbol in (_symbol(word), _symbol(word + ":")) for word in spellings)


def is_name(symbol: str) -> bool:
    return symbol != ANY and bool(ord(symbol) & _NAME)


def is_capitalised(symbol: str) -> bool:
    return symbol != ANY and bool(ord(symbol) & _CAPITAL)


def is_label(symbol: str) -> bool:
    return symbol != ANY and bool(ord(symbol) & _LABEL)


def _symbols(text: str, names_are_values: bool) -> str:
    symbols: list[str] = []
    previous, is_glued = "", False
    if bullet := _BULLET.match(text):
        symbols.append(_symbol(bullet[0]))
    for key, value, quoted, wildcard, word, mark in _TOKEN.findall(text + " "):
        if key:
            is_wordy = key in _WORDY_KEYS and " " in value
            symbols += (_symbol(key + "="), _symbols(value[1:-1], True) if is_wordy else ANY)
        elif quoted and not (len(symbols) > bool(bullet) and names_are_values):
            symbols.append(_symbols(quoted[1:-1], names_are_values))
        elif not word:
            symbols.append(ANY)
        elif symbols and symbols[-1] == ANY and word.lower() in _UNITS:
            continue
        elif (is_glued and mark != ": " and not (mark and is_common(word))) or _is_value(
            word, mark, previous, names_are_values
        ):
            symbols.append(ANY)
        else:
            is_label = mark == ": " or (mark == ":" and is_common(word))
            symbols.append(_symbol(word + ":" if is_label else word))
        # As in "vim.tiny:all": what a bare colon ties to a value is part of it.
        previous, is_glued = word, symbols[-1] == ANY and ":" in (mark, wildcard[-1:])
    return collapse("".join(symbols))


@lru_cache(maxsize=1 << 15)
def _is_value(word: str, mark: str, previous: str, names_are_values: bool) -> bool:
    if _LOOKS_LIKE_VALUE.fullmatch(word):
        return True
    if "." in word:
        return names_are_values and mark != "("
    if previous.lower() not in _NAMING_WORDS or not word.isascii():
        return False
    if previous in ("for", "by"):
        return word in _ACCOUNTS and word not in _NAMING_WORDS
    return word in _ACCOUNTS or not is_common(word)


@lru_cache(maxsize=1 << 15)
def _symbol(word: str) -> str:
    kind = (
        _NAME * (not is_common(word)) | _CAPITAL * word[0].isupper() | _LABEL * (word[-1] in ":=")
    )
    return chr(0x100 + zlib.crc32(word.encode()) % _SYMBOLS * 8 + kind)
