"""Reads one value: as a number, and as a text without its ids."""

import numpy as np

from logtopics.jit import inline_step, step
from logtopics.scanner.kernels.machine import byte_at, byte_class, load_word, store_word
from logtopics.scanner.kernels.timestamps import is_digit
from logtopics.tokens.shapes import WILDCARD
from logtopics.tokens.value_kinds import MOST_DIGITS, SECONDS, as_word
from logtopics.values.kernels.records import TEXT_WIDTH

_SUFFIXES = np.array([as_word(unit) for unit in SECONDS if len(unit.encode()) < 8])
_SCALES = np.array([scale for unit, scale in SECONDS.items() if len(unit.encode()) < 8])
_WILDCARD, _WILDCARD_LENGTH = as_word(WILDCARD), len(WILDCARD)
_PROTOCOL = as_word(" HTTP/")
_ID_DIGITS = 4
_BREAKS = np.array([byte in b"/ \t\"'(),:;=[]" for byte in range(256)])
_slashes, _spaces, _digits = byte_class(b"/"), byte_class(b" "), byte_class(b"09")


@inline_step
def read_quantity(text: np.ndarray, position: int, end: int, suffix: int, seconds: float) -> float:
    """The number, in seconds if it is a duration such as 1m30s. NaN if it is none."""
    is_negative = byte_at(text, position) == ord("-")
    position += is_negative
    total = 0.0
    while position < end:
        number, start = _read_decimal(text, position, end, seconds > 0)
        position = start
        while position < end and not is_digit(byte_at(text, position)):
            position += 1
        if number < 0 or position - start > 7:
            return np.nan
        unit = load_word(text, start) & (1 << 8 * (position - start)) - 1
        if position == end and (unit == suffix or (unit == 0 and total == 0)):
            total += number * (seconds or 1.0)
        elif seconds:
            total += number * _scale(unit)
        else:
            return np.nan
    return -total if is_negative else total


@inline_step
def _read_decimal(text: np.ndarray, start: int, end: int, has_groups: bool) -> tuple[float, int]:
    """The number, or -1, and its end. With `has_groups`, commas may part its thousands."""
    position, number, scale = start, 0.0, 1.0
    while position < end and is_digit(byte_at(text, position)):
        number, position = number * 10 + (byte_at(text, position) & 15), position + 1
        if has_groups and byte_at(text, position) == ord(","):
            position += position + 3 < end and _digits(text, position + 1) & 15 == 7
    is_padded = position - start > 1 and byte_at(text, start) == ord("0")
    if is_padded or not 0 < position - start <= MOST_DIGITS:
        return -1.0, position
    if position + 1 < end and byte_at(text, position) == ord("."):
        position += 1
        while position < end and is_digit(byte_at(text, position)):
            number, position = number * 10 + (byte_at(text, position) & 15), position + 1
            scale *= 10
    if position + 4 == end and load_word(text, position) & 0xFFFFFF == 0x302D65:  # e-0, in 2e-05
        scale, position = scale * 10.0 ** (byte_at(text, end - 1) & 15), end
    return number / scale, position


@step
def _scale(unit: int) -> float:
    for index in range(len(_SUFFIXES)):
        if _SUFFIXES[index] == unit:
            return float(_SCALES[index])
    return np.nan


@inline_step
def has_parts(text: np.ndarray, start: int, end: int) -> bool:
    """Whether it is a path or a phrase, unlike HTTP/1.1."""
    inside = (1 << min(end - start, 62)) - 1
    slashes = _slashes(text, start) & inside
    return bool(slashes & 1 or slashes & (slashes - 1) or _spaces(text, start) & inside)


@step
def looks_like_id(text: np.ndarray, start: int, end: int) -> bool:
    """Longer than a quantity, largely digits, and no address or path."""
    digits = 0
    for position in range(start, end):
        byte = byte_at(text, position)
        if byte == ord(".") or _BREAKS[byte]:
            return False
        digits += is_digit(byte)
    return end - start > MOST_DIGITS and 5 * digits >= 2 * (end - start)


@step
def write_without_ids(
    text: np.ndarray, position: int, end: int, out: np.ndarray, first: int
) -> tuple[int, int]:
    """Write a path, up to its query, or a phrase. Gives where writing and reading end."""
    length, in_path, in_host = first, False, False
    while position < end and length < first + TEXT_WIDTH:
        part, digits, leading = length, 0, 0
        byte = byte_at(text, position)
        while position < end and not _BREAKS[byte] and length < first + TEXT_WIDTH:
            if in_path and byte == ord("?"):
                end = position
                break
            leading += is_digit(byte) and leading == length - part
            digits += is_digit(byte)
            out[np.uint64(length)] = byte
            length, position = length + 1, position + 1
            byte = byte_at(text, position)
        size = length - part
        is_number = leading and (leading == size or out[part + leading] == ord("."))
        if not in_host and (is_number or (digits >= _ID_DIGITS and 5 * digits >= size)):
            store_word(out, part, _WILDCARD)
            length = part + _WILDCARD_LENGTH
        if in_path and load_word(text, position) & 0xFFFFFFFFFFFF == _PROTOCOL:
            end = position
        if position < end and _BREAKS[byte]:
            opens_host = byte == ord("/") and length > first and out[length - 1] == byte
            in_host = opens_host or (in_host and byte == ord(":"))
            out[length], in_path = byte, byte == ord("/") or (in_path and byte != ord(" "))
            length, position = length + 1, position + 1
    return length, position
