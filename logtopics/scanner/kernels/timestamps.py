"""Reads a time from bytes, guided by a layout. formats/codes.py explains those."""

import numpy as np

from logtopics.formats.codes import (
    DAY_AND_NAME,
    DAY_FIRST,
    EPOCH,
    ISO,
    MONTH_FIRST,
    NO_ZONE,
    SYSLOG,
    UNORDERED,
    YEARLESS,
    pack_layout,
)
from logtopics.jit import inline_step, step
from logtopics.scanner.kernels.hashing import MISSING, MONTH_KEY, hash_span, look_up
from logtopics.scanner.kernels.machine import byte_at, byte_class, load_word, trailing_zeros
from logtopics.scanner.kernels.records import Workspace

ANY = -1  # as a layout
UNKNOWN_MONTH = MISSING + 1  # as a time: the cursor has the name, for Python to look up
_SLASHED, _DOTTED = pack_layout(f"{MONTH_FIRST}HMS"), pack_layout(f"{DAY_FIRST}HMS")
_LONGEST_GAP = len("日 下午 ".encode())  # between two numbers of a time
_LENGTH, _HASH, _SECONDS = range(3)
_digits = byte_class(b"09")
_MONTHS = np.array(
    [pack_layout("janfebmaraprmayjunjulaugsepoctnovdec"[at : at + 3]) for at in range(0, 36, 3)]
)
_UTC = pack_layout(" UTC")
_letters = byte_class(b"az", b"AZ", b"\x80\xff")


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
def read_time(work: Workspace, table: np.ndarray, position: int, layout: int) -> tuple[int, int]:
    """Seconds since 1970 on the writer's clock (or MISSING), and its zone (or NO_ZONE)."""
    # Neighbouring lines mostly share their second, so the previous reading is remembered.
    text, last = work.text, work.last_time
    if layout == ANY:
        layout = _layout_at(text, position)
    if layout == EPOCH:
        return _read_epoch(text, position), 0
    if hash_span(text, position, position + last[_LENGTH] + 1, layout) != last[_HASH]:
        seconds, end = _read_clock(text, position, layout, table, work.cursor)
        if seconds == UNKNOWN_MONTH:
            return seconds, NO_ZONE
        last[_SECONDS], last[_LENGTH] = seconds, end - position
        last[_HASH] = hash_span(text, position, end + 1, layout)
    seconds = int(last[_SECONDS])
    zone, end = _read_zone(text, position + last[_LENGTH])
    end += byte_at(text, end) == ord(" ")
    half = byte_at(text, end) | 32
    if (half == ord("a") or half == ord("p")) and seconds != MISSING and _ends_half(text, end + 1):
        seconds = _in_half(seconds, half == ord("p"))
    return seconds, zone


@inline_step
def _read_epoch(text: np.ndarray, position: int) -> int:
    if byte_at(text, position + 1) == ord("."):  # 1.7726274e+09
        decimals, end = read_number(text, position + 2, 9)
        for _ in range(position + 11 - end):
            decimals *= 10
        end += trailing_zeros(~_digits(text, end))
        is_time = byte_at(text, position) == ord("1") and byte_at(text, end) | 32 == ord("e")
        return 1_000_000_000 + decimals if is_time else MISSING
    seconds, end = read_number(text, position, 10)
    return seconds if end == position + 10 else MISSING


@step
def _ends_half(text: np.ndarray, position: int) -> bool:
    """Whether the rest of "PM" or "p.m." is here."""
    if byte_at(text, position) == ord("."):
        position += 1 + (byte_at(text, position + 1) == ord(" "))
    is_last = not (_letters(text, position) | _digits(text, position)) & 2
    return bool(byte_at(text, position) | 32 == ord("m") and is_last)


@inline_step
def _in_half(seconds: int, is_afternoon: bool) -> int:
    hour = seconds % 86400 // 3600
    return seconds if hour > 12 else seconds + 43200 * (int(is_afternoon) - int(hour == 12))


@step
def _read_clock(
    text: np.ndarray, position: int, layout: int, table: np.ndarray, cursor: np.ndarray
) -> tuple[int, int]:
    """The date and time of day as seconds (or MISSING), and where they end."""
    year, month, day, clock, unordered = YEARLESS, 0, 0, 0, 0
    while layout:
        code = layout & 255
        layout >>= 8
        if code == ord("b"):
            month, position = _read_month(text, position, table, cursor)
            if month == MISSING:
                return UNKNOWN_MONTH, position
            continue
        if code == ord("A") or code == ord("P"):
            clock = _in_half(clock, code == ord("P"))
            continue
        number, end = _next_number(text, position, 4 if code == ord("Y") else 2)
        if is_digit(code):
            second, end = _next_number(text, end, 2)
            third, end = _next_number(text, end, 4)
            unordered = (code - ord("0")) * UNORDERED + number * 1_000_000 + second * 10_000 + third
            number = min(number, second, third)
        if number < 0:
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
        elif not is_digit(code):
            clock += number * (3600 if code == ord("H") else 60 if code == ord("M") else 1)
    if unordered and clock < 86400:
        return unordered * 86400 + clock, position
    if month > 12 >= day:  # can only be the other way round
        month, day = day, month
    if not (year and year < 2200 and 1 <= month <= 12 and 1 <= day <= 31 and clock <= 86400):
        return MISSING, position
    return _days_since_epoch(year, month, day) * 86400 + clock, position


@inline_step
def _next_number(text: np.ndarray, position: int, most_digits: int) -> tuple[int, int]:
    """-1 if there is none nearby."""
    for _ in range(_LONGEST_GAP + 1):
        byte = byte_at(text, position)
        if is_digit(byte):
            return read_number(text, position, most_digits)
        if byte < ord(" ") and byte != ord("\t"):
            break
        position += 1
    return -1, position


@inline_step
def _read_month(
    text: np.ndarray, position: int, table: np.ndarray, cursors: np.ndarray
) -> tuple[int, int]:
    position += byte_at(text, position) == ord(".")
    position += ord(" ") <= byte_at(text, position) < ord("A")
    end = position + min(trailing_zeros(~_letters(text, position)), 20)
    month = _month_number((load_word(text, position) & 0xFFFFFF) | 0x202020)
    if end - position < 3 or (month and end - position == 3):
        return month, end
    key = hash_span(text, position, end, MONTH_KEY)
    month = look_up(table, key)
    if month == MISSING:
        cursors[0].key, cursors[0].body, cursors[0].stop = key, position, end
    return month, end


@inline_step
def _layout_at(text: np.ndarray, position: int) -> int:
    """Which of the usual layouts a field that is known to be a time has."""
    digits = trailing_zeros(~_digits(text, position))
    link = byte_at(text, position + digits)
    if not digits:
        return SYSLOG
    if digits == 4 or digits == 8 or digits == 14:
        return ISO
    if digits > 4 or (digits == 1 and link == ord(".") and _digits(text, position) & 28 == 28):
        return EPOCH
    if not is_digit(byte_at(text, position + digits + 1)):
        return DAY_AND_NAME
    return _SLASHED if link == ord("/") else _DOTTED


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
