"""Message levels: their spellings, and the level that a wording implies."""

import errno
import re
from bisect import bisect_right
from functools import lru_cache

from logtopics.sieve import Phrases
from logtopics.tokens.outcomes import ERROR_CODE, ERROR_TEXTS, error_texts
from logtopics.tokens.tokeniser import PROGRESS_REPORT

DEBUG, INFO, NOTICE, WARNING, ERROR, CRITICAL = range(6)
LEVELS = ("debug", "info", "notice", "warning", "error", "critical")

_SPELLINGS = {
    DEBUG: "debug dbg trace trc verbose fine finer finest",
    INFO: "info inf information informational log detail hint statement context",
    NOTICE: "notice note",
    WARNING: "warning warn wrn",
    ERROR: "error err erro eror severe",
    CRITICAL: "critical crit fatal ftl panic dpanic alert emerg emergency",
}
LEVEL_WORDS = {word: level for level, words in _SPELLINGS.items() for word in words.split()}
LEVEL_LETTERS = {"v": DEBUG, "d": DEBUG, "i": INFO, "w": WARNING, "e": ERROR, "f": CRITICAL}
SYSLOG_PRIORITIES = (CRITICAL, CRITICAL, CRITICAL, ERROR, WARNING, NOTICE, INFO, DEBUG)
# The numbers at which info, notice, warning, error and critical begin.
_SCALES = {
    "severitynumber": (9, 13, 13, 17, 21),  # OpenTelemetry
    "levelno": (20, 30, 30, 40, 50),  # Python
    "severity": (200, 300, 400, 500, 600),  # Google Cloud
    "bunyan": (30, 40, 40, 50, 60),
    "monolog": (200, 250, 300, 400, 500),
}

_WORDS = re.compile(r"[A-Za-z][a-z']+|[A-Z]+(?![a-z])")
_HARMLESS = re.compile(
    r"\b(?:no|without|zero) (?:errors?|failures?|warnings?)\b"
    r"|\b(?:not|non)[ -]fatal\b|failed condition check|condition checks? failed"
    r"|\b(?:errors?|err|failed|failures?)[=:] ?\"?(?:<nil>|nil|null|none|false)",
    re.IGNORECASE,
)
# Options, dotted names and the keys of settings. A key may end in an outcome: write_failed: 5.
_NAMES = re.compile(
    r"(?<![\w.-])(?:--[\w-]+|[\w-]+(?==<\*>)"
    r"|[\w.]{1,80}[_.](?=[a-z]+ ?[=:] ?(?:<\*>|true\b|false\b))|(?:[a-z-]+\.)+(?=[a-z]))"
)
_IMPLIED = {
    word: level
    for level, words in (
        (CRITICAL, "fatal panic panicked segfault sigsegv sigabrt sigbus sigill sigfpe oops"),
        (
            ERROR,
            "error fail fails failed failure failures failing exception traceback cannot can't "
            "couldn't unable denied refused unreachable corrupt corrupted crashed died "
            "aborted killed oom oomkilled deadlock deadlocked unhandled uncaught unrecoverable",
        ),
        (
            WARNING,
            "warn warning deprecated invalid illegal rejected forbidden unauthorized unavailable "
            "unexpected unexpectedly unhealthy degraded retrying exceeded malformed abnormally "
            "bounced undeliverable unresponsive",
        ),
    )
    for word in words.split()
}
_PHRASES: dict[str, list[tuple[str, int]]] = {}  # by last word, so that most need no search
for _level, _listed in (
    (
        ERROR,
        "could not,timed out,out of memory,segmentation fault,core dumped,dumped core,crash loop,"
        "stack overflow,soft lockup,hard lockup,protection fault,null pointer,pull back off,"
        "terminate called",
    ),
    (
        WARNING,
        "no reply,no response,no answer,not expected,not responding,by sigkill,signal sigkill,"
        "no server available,no servers available,status deferred,reason evicted,gave up,giving up",
    ),
):
    for _phrase in _listed.split(","):
        _PHRASES.setdefault(_phrase.split()[-1], []).append((_phrase, _level))
# Any of these may decide a level, alone or with its neighbours.
LEVEL_SIGNS = {*_IMPLIED, *LEVEL_WORDS} - {"log", "context", "detail"}
LEVEL_SIGNS |= {w for found in _PHRASES.values() for phrase, _ in found for w in phrase.split()}
_ERROR_CODES = set(filter(ERROR_CODE.fullmatch, dir(errno))) - {
    "EAGAIN",
    "EWOULDBLOCK",
    "EINPROGRESS",
    "EINTR",
}
_SIGN_SIEVE = Phrases({*_IMPLIED, *_PHRASES, *ERROR_TEXTS, *map(str.lower, _ERROR_CODES)})


def parse_level(text: str, key: str = "") -> int | None:
    """The level that a field such as "WARN", "E", syslog's "3" or bunyan's "50" stands for."""
    text = text.strip().lower()
    if not (text.isascii() and text.isdigit() and len(text) <= 3):
        text = text.rstrip("0123456789").rstrip("+-")  # DEBUG2, or slog's ERROR+2
        return LEVEL_WORDS.get(text, LEVEL_LETTERS.get(text))
    number, key = int(text), key.lower().replace("_", "")
    if key == "severitynumber" and not number:
        return None
    if key not in _SCALES or (key == "severity" and number < 100):
        if number < len(SYSLOG_PRIORITIES):
            return SYSLOG_PRIORITIES[number]
        key = "bunyan" if number < 100 else "monolog"
    return bisect_right(_SCALES[key], number)


def transport_level(level: int | None) -> int | None:
    """Info states nothing: it is the priority of all that a service prints."""
    return None if level == INFO else level


def infer_level(text: str) -> int:
    return _level_of_suspect(text) if _SIGN_SIEVE.passing(text.lower()) else INFO


@lru_cache(maxsize=1 << 12)
def _level_of_suspect(text: str) -> int:
    if (level := _worded_level(text)) == INFO or PROGRESS_REPORT.fullmatch(text):
        return INFO
    plain = _HARMLESS.sub(" ", _NAMES.sub(" ", text))
    return level if plain == text else _worded_level(plain)


def _worded_level(text: str) -> int:
    wording = " ".join(_WORDS.findall(text)).lower()
    words, level = wording.split(), INFO
    for word in _IMPLIED.keys() & words:
        level = max(level, _IMPLIED[word])
    for word in _PHRASES.keys() & words:
        level = max([level, *(found for phrase, found in _PHRASES[word] if phrase in wording)])
    if level >= ERROR:
        return level
    if "E" in text and _ERROR_CODES.intersection(ERROR_CODE.findall(text)):
        return ERROR
    return ERROR if error_texts(text.lower()) else level


def severity(level: int) -> str:
    """The three grades of level that never share a cluster."""
    return LEVELS[min(level, ERROR)] if level >= WARNING else LEVELS[INFO]
