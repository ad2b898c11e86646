"""Reads a time from bytes, guided by a layout.

A layout is up to eight codes packed in a word, first code lowest: Y year, y two-digit year,
m month, b month name, d day, H hour, M minute, S second, and E for seconds since the epoch.
"""

import numpy as np

from logtopics.jit import inline_step, step
from logtopics.scanner.kernels.hashing import MISSING, hash_span
from logtopics.scanner.kernels.machine import byte_at, byte_class, load_word, trailing_zeros
from logtopics.scanner.kernels.records import NO_ZONE

YEARLESS = 1904  # a leap year before any log, standing in for a year that was not written


def pack_layout(codes: str) -> int:
    return int.from_bytes(codes.encode(), "little")


ISO, SYSLOG, EPOCH = pack_layout("YmdHMS"), pack_layout("bdHMS"), pack_layout("E")
ANY, _DAY_FIRST = -1, pack_layout("dbYHMS")
_LENGTH, _HASH, _SECONDS = range(3)
_digits = byte_class(b"09")
_MONTHS = np.array(
    [pack_layout("janfebmaraprmayjunjulaugsepoctnovdec"[at : at + 3]) for at in range(0, 36, 3)]
)
_UTC, _AM, _PM = pack_layout(" UTC"), pack_layout(" AM"), pack_layout(" PM")


@inline_step
def is_digit(byte: int) -> bool:
    return ord("0") <= byte <= ord("9")


@step
def read_number(text: np.ndarray, position: int, most_digits: int) -> tuple[int, int]:
    """The number at `position`, and where it ends."""
    number, limit = 0, position + most_digits
    while position < limit and is_digit(byte_at(text, position)):
        number = number * 10 + byte_at(text, position) - ord("0")
        position += 1
    return number, position


@inline_step
def read_time(text: np.ndarray, position: int, layout: int, last: np.ndarray) -> tuple[int, int]:
    """Seconds since 1970 on the writer's clock (or MISSING), and its zone (or NO_ZONE).

    `last` remembers the previous reading, since neighbouring lines mostly share their second.
    """
    if layout == ANY:
        layout = _layout_at(text, position)
    if layout == EPOCH:
        seconds, end = read_number(text, position, 10)
        return (seconds if end == position + 10 else MISSING), 0
    if hash_span(text, position, position + last[_LENGTH] + 1, layout) != last[_HASH]:
        last[_SECONDS], end = _read_clock(text, position, layout)
        last[_LENGTH], last[_HASH] = end - position, hash_span(text, position, end + 1, layout)
    seconds = int(last[_SECONDS])
    zone, end = _read_zone(text, position + last[_LENGTH])
    half = load_word(text, end) & 0xFFFFFF
    if (half == _AM or half == _PM) and seconds != MISSING:
        seconds += 43200 * (int(half == _PM) - int(seconds % 86400 >= 43200))
    return seconds, zone


@step
def _read_clock(text: np.ndarray, position: int, layout: int) -> tuple[int, int]:
    """The date and time of day as seconds (or MISSING), and where they end."""
    year, month, day, clock = YEARLESS, 0, 0, 0
    while layout:
        code = layout & 255
        layout >>= 8
        if code == ord("b"):
            position += byte_at(text, position) < ord("A")
            month = _month_number((load_word(text, position) & 0xFFFFFF) | 0x202020)
            position += 3
            continue
        for _ in range(3):
            if is_digit(byte_at(text, position)) or byte_at(text, position) == ord("\n"):
                break
            position += 1
        number, end = read_number(text, position, 4 if code == ord("Y") else 2)
        if end == position:
            return MISSING, end
        position = _after_fraction(text, end) if code == ord("S") and layout else end
        if code == ord("Y"):
            year = number if number >= 1970 else 0
        elif code == ord("y"):
            year = 2000 + number
        elif code == ord("m"):
            month = number
        elif code == ord("d"):
            day = number
        else:
            clock += number * (3600 if code == ord("H") else 60 if code == ord("M") else 1)
    if month > 12 >= day:  # can only be the other way round
        month, day = day, month
    if not (year and year < 2200 and 1 <= month <= 12 and 1 <= day <= 31 and clock <= 86400):
        return MISSING, position
    return _days_since_epoch(year, month, day) * 86400 + clock, position


@inline_step
def _layout_at(text: np.ndarray, position: int) -> int:
    """Which of the usual layouts a field that is known to be a time has."""
    if not is_digit(byte_at(text, position)):
        return SYSLOG
    if byte_at(text, position + 3) >= ord("A"):
        return _DAY_FIRST
    return EPOCH if is_digit(byte_at(text, position + 4)) else ISO


@inline_step
def _after_fraction(text: np.ndarray, position: int) -> int:
    if byte_at(text, position) == ord(".") or byte_at(text, position) == ord(","):
        return position + 1 + trailing_zeros(~_digits(text, position + 1))
    return position


@inline_step
def _month_number(name: int) -> int:
    month = 0
    for index in range(12):
        month += (index + 1) * (_MONTHS[index] == name)
    return month


@inline_step
def _read_zone(text: np.ndarray, position: int) -> tuple[int, int]:
    position = _after_fraction(text, position)
    if byte_at(text, position) == ord("Z") or load_word(text, position) & 0xFFFFFFFF == _UTC:
        return 0, position + 1
    spaced = byte_at(text, position) == ord(" ")
    sign = byte_at(text, position + spaced)
    if sign != ord("+") and sign != ord("-"):
        return NO_ZONE, position
    digits = position + spaced + 1
    hours, end = read_number(text, digits, 2)
    minutes, end = read_number(text, end + (byte_at(text, end) == ord(":")), 2)
    if end - digits < (4 if spaced else 2) or hours > 14 or minutes % 15:
        return NO_ZONE, position
    return (hours * 3600 + minutes * 60) * (1 if sign == ord("+") else -1), end


@inline_step
def _days_since_epoch(year: int, month: int, day: int) -> int:
    # Counted in years that start in March, which puts the leap day last.
    year -= month <= 2
    day_of_year = (153 * (month + (9 if month <= 2 else -3)) + 2) // 5 + day - 1
    return year * 365 + year // 4 - year // 100 + year // 400 + day_of_year - 719468
