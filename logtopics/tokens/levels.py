"""Message levels: their spellings, and the level that a wording implies."""

import re

from logtopics.tokens.outcomes import error_texts

DEBUG, INFO, NOTICE, WARNING, ERROR, CRITICAL = range(6)
LEVELS = ("debug", "info", "notice", "warning", "error", "critical")

_SPELLINGS = {
    DEBUG: "debug dbg trace trc verbose fine finer finest",
    INFO: "info inf information informational log detail hint statement context",
    NOTICE: "notice note",
    WARNING: "warning warn wrn",
    ERROR: "error err erro eror severe",
    CRITICAL: "critical crit fatal ftl panic alert emerg emergency",
}
LEVEL_WORDS = {word: level for level, words in _SPELLINGS.items() for word in words.split()}
LEVEL_LETTERS = {"v": DEBUG, "d": DEBUG, "i": INFO, "w": WARNING, "e": ERROR, "f": CRITICAL}
SYSLOG_PRIORITIES = (CRITICAL, CRITICAL, CRITICAL, ERROR, WARNING, NOTICE, INFO, DEBUG)

_WORDS = re.compile(r"[A-Za-z][a-z']+|[A-Z]+(?![a-z])")
_HARMLESS = re.compile(
    r"\b(?:no|without|zero) (?:errors?|failures?|warnings?)\b"
    r"|failed condition check|condition checks? failed"
    r"|\b(?:errors?|err|failed|failures?)[=:] ?\"?(?:<nil>|nil|null|none|false)",
    re.IGNORECASE,
)
_NAMES = re.compile(r"(?<![\w.-])(?:--[\w-]+|(?:[a-z-]+\.)+(?=[a-z])|[\w-]+(?=[=]<\*>))")
_IMPLIED = {
    word: level
    for level, words in (
        (CRITICAL, "fatal panic segfault sigsegv sigabrt oops"),
        (
            ERROR,
            "error fail fails failed failure failures failing exception traceback cannot can't "
            "couldn't unable denied refused unreachable corrupt corrupted crashed "
            "aborted killed oom deadlock unhandled uncaught unrecoverable",
        ),
        (
            WARNING,
            "warn warning deprecated invalid illegal rejected forbidden unauthorized unavailable "
            "unexpected unexpectedly unhealthy degraded retrying exceeded malformed abnormally",
        ),
    )
    for word in words.split()
}
_ERROR_PHRASES = re.compile("could not|timed out|out of memory")


def parse_level(text: str) -> int | None:
    """The level that a field such as "WARN", "E", syslog's "3" or bunyan's "50" stands for."""
    text = text.strip().lower()
    if text.isascii() and text.isdigit() and len(text) <= 2:
        number = int(text)
        if number < len(SYSLOG_PRIORITIES):
            return SYSLOG_PRIORITIES[number]
        return (DEBUG, DEBUG, DEBUG, INFO, WARNING, ERROR, CRITICAL)[min(number // 10, 6)]
    text = text.rstrip("0123456789")
    return LEVEL_WORDS.get(text, LEVEL_LETTERS.get(text))


def infer_level(text: str) -> int:
    level = _worded_level(text)
    return _worded_level(_HARMLESS.sub(" ", _NAMES.sub(" ", text))) if level > INFO else INFO


def _worded_level(text: str) -> int:
    words = " ".join(_WORDS.findall(text)).lower()
    level = max((_IMPLIED[word] for word in _IMPLIED.keys() & words.split()), default=INFO)
    if level < ERROR and (_ERROR_PHRASES.search(words) or error_texts(text.lower())):
        return ERROR
    return level


def severity(level: int) -> str:
    """The three grades of level that never share a cluster."""
    return LEVELS[min(level, ERROR)] if level >= WARNING else LEVELS[INFO]
