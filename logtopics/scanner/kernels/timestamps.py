"""Reads a time from bytes, guided by a layout.

A layout is up to eight codes packed in a word, first code lowest: Y year, y two-digit year,
m month, b month name, d day, H hour, M minute, S second, and E for seconds since the epoch.
"""

import numpy as np

from logtopics.jit import inline_step, step
from logtopics.scanner.kernels.hashing import MISSING
from logtopics.scanner.kernels.machine import byte_at, load_word
from logtopics.scanner.kernels.records import NO_ZONE

YEARLESS = 1904  # a leap year before any log, standing in for a year that was not written


def pack_layout(codes: str) -> int:
    return int.from_bytes(codes.encode(), "little")


ISO, SYSLOG, EPOCH = pack_layout("YmdHMS"), pack_layout("bdHMS"), pack_layout("E")
_ANY_LAYOUT = np.array([ISO, EPOCH, pack_layout("dbYHMS"), pack_layout("bdHMSY"), SYSLOG])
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


@step
def read_time(text: np.ndarray, position: int, layout: int) -> tuple[int, int]:
    """Seconds since 1970 on the writer's clock (or MISSING), and its zone (or NO_ZONE)."""
    if layout == EPOCH:
        seconds, end = read_number(text, position, 10)
        return (seconds if end == position + 10 else MISSING), 0
    year, month, day, clock, zone = YEARLESS, 0, 0, 0, NO_ZONE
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
            return MISSING, zone
        position = end
        if code == ord("Y"):
            year = number if number >= 1970 else 0
        elif code == ord("y"):
            year = 2000 + number
        elif code == ord("m"):
            month = number
        elif code == ord("d"):
            day = number
        else:
            clock = clock * 60 + number
            if code == ord("S"):
                zone, position = _read_zone(text, position)
                half = load_word(text, position) & 0xFFFFFF
                if half == _AM or half == _PM:
                    clock = clock % 43200 + 43200 * (half == _PM)
    if not (year and year < 2200 and 1 <= month <= 12 and 1 <= day <= 31 and clock <= 86400):
        return MISSING, zone
    return _days_since_epoch(year, month, day) * 86400 + clock, zone


@step
def read_any_time(text: np.ndarray, position: int) -> tuple[int, int]:
    for index in range(len(_ANY_LAYOUT)):
        layout = _ANY_LAYOUT[index]
        if layout == ISO and is_digit(byte_at(text, position + 4)):
            continue  # an epoch could pass for a date without separators
        seconds, zone = read_time(text, position, layout)
        if seconds != MISSING:
            return seconds, zone
    return MISSING, NO_ZONE


@inline_step
def _month_number(name: int) -> int:
    month = 0
    for index in range(12):
        month += (index + 1) * (_MONTHS[index] == name)
    return month


@inline_step
def _read_zone(text: np.ndarray, position: int) -> tuple[int, int]:
    if byte_at(text, position) == ord(".") or byte_at(text, position) == ord(","):
        position = read_number(text, position + 1, 9)[1]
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
