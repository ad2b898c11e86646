"""What a place holds, going by the words around it and by its first value."""

import re

import msgspec

from logtopics.tokens.shapes import WILDCARD
from logtopics.tokens.vocabulary import HOST_WORDS, HTTP_METHOD, NAMING_WORDS, UNITS, parts_of

FEW = 16  # different values, all of which a place remembers
EXCEPTION = "exception"  # the field that holds the line of a trace which names its root cause
MOST_DIGITS = 12  # of a quantity; a longer number is an identifier

SECONDS = {
    unit: scale
    for units, scale in {
        "s sec secs second seconds": 1.0,
        "ms msec msecs millis milliseconds": 1e-3,
        "us µs μs usec usecs micros microseconds": 1e-6,
        "ns nsec nanos nanoseconds": 1e-9,
        "m min mins minute minutes": 60.0,
        "h hour hours": 3600.0,
    }.items()
    for unit in units.split()
}
_NUMBER = re.compile(rf"-?\d{{1,{MOST_DIGITS}}}(?:\.(\d+))?(?:e-0\d)?(\D{{0,7}})")
_GO_DURATION = re.compile(r"(?:\d+[hm])+[\d.]+(s)")
_NEXT_WORD = re.compile(r" ?([^\W\d]+)\b(?![=/])")
_LAST_WORD = re.compile(r"([^\W\d][\w.-]*)[\s=:\"'(\[#]*$")
_HUMP = re.compile("[a-z][A-Z]")
_METHOD = re.compile(rf"\b{HTTP_METHOD} $")
_ROUTES = {"path", "route", "uri", "url", "endpoint"}
_SERVER_TIMINGS = {"time", "rt", "urt"}
_TIMINGS = _SERVER_TIMINGS | {"duration", "latency", "elapsed", "took"}
_LIMITS = {"timeout", "interval", "every", "ttl", "uptime", "age", "max", "limit", "expires"}
_IDENTIFIERS = {"id", "pid", "ppid", "uid", "gid", "tid", "port", "process", "session"}
_CODES = {"status", "code", "rc", "errno", "signal"}
_STRANGERS = (NAMING_WORDS - HOST_WORDS).union(
    "from by for client remote rhost ruser agent referer referrer".split()
)
_LOGIN = re.compile(r"\b(?:user|password|login|authenticat\w+)\b(?!=)|preauth", re.IGNORECASE)


class Kind(msgspec.Struct, array_like=True, frozen=True, gc=False):
    label: str  # a field's key, or the word before a wildcard
    unit: str = ""
    suffix: str = ""  # the unit, if it is written as part of the value
    seconds: float = 0.0  # in one unit of a duration; 1 if the log does not say
    is_route: bool = False

    @property
    def is_numeric(self) -> bool:
        """Whether a number here is a quantity."""
        return bool(self.unit) or _last_part(self.label) not in _IDENTIFIERS

    @property
    def is_timing(self) -> bool:
        """Whether it says how long something took, and is no setting."""
        return bool(self.seconds) and _LIMITS.isdisjoint(parts_of(self.label))


def kind_of(before: str, value: str, after: str = "", in_request: bool = False) -> Kind:
    label = label_in(before)
    parts = parts_of(label)
    if not (number := _NUMBER.fullmatch(value)):
        if _GO_DURATION.fullmatch(value):
            return Kind(label, "s", "s", 1.0)
        return Kind(label, is_route=bool(_METHOD.search(before)) or _last_part(label) in _ROUTES)
    fraction, suffix = number.groups()
    word = found[1] if (found := _NEXT_WORD.match(after)) else ""
    named = [unit for unit in (word, *parts[1:][-1:], label * (label == "bytes")) if _is_unit(unit)]
    unit = suffix or next(iter(named), "")
    if suffix and not _is_unit(suffix) and suffix not in ("m", "h", "%"):
        return Kind(label)
    is_timing = not _TIMINGS.isdisjoint(parts[-2:]) and float(value.removesuffix(suffix)) < 1e9
    # Web servers and their libraries write seconds as a fraction, and name no unit.
    # JavaScript's, with their camel case, write milliseconds so.
    if not unit and fraction:
        is_servers = is_timing and not _SERVER_TIMINGS.isdisjoint(parts) and not _HUMP.search(label)
        unit = "s" * (is_servers or (in_request and len(fraction) == 3))
    if unit in ("m", "h") and not is_timing:
        return Kind(label, unit, suffix)
    return Kind(label, unit, suffix, SECONDS.get(unit, float(is_timing and not unit)))


def label_in(before: str) -> str:
    """The word that names what follows this text."""
    found = _LAST_WORD.search(before[-48:].rpartition(WILDCARD)[2])
    return found[1] if found else ""


def is_code(label: str) -> bool:
    """Whether a number here names an outcome."""
    return _last_part(label) in _CODES


def is_chosen_by_strangers(template: str, label: str) -> bool:
    """As a user's name is, a client's address, or anything in a message about a login."""
    return not _STRANGERS.isdisjoint(parts_of(label)) or bool(_LOGIN.search(template))


def as_word(text: str) -> int:
    return int.from_bytes(text.encode()[:7], "little")


def _is_unit(word: str) -> bool:
    return (word in SECONDS and word not in ("m", "h")) or word.lower() in UNITS


def _last_part(label: str) -> str:
    return "".join(parts_of(label)[-1:])
