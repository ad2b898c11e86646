"""What the kernel can tell about a value, for the forms whose reading depends on it."""

import numpy as np

from logtopics.formats.codes import ID_LENGTH
from logtopics.jit import inline_step
from logtopics.scanner.kernels.hashing import hash_span, mix
from logtopics.scanner.kernels.machine import byte_at, byte_class, load_word, trailing_zeros
from logtopics.scanner.kernels.records import Workspace

_digits = byte_class(b"09")
_zeros = byte_class(b"0")
_lower_case = byte_class(b"az")
_dots = byte_class(b".")
_dashes = byte_class(b"-")
_name_links = byte_class(b"./")
_signs = byte_class(b"@", b"+", b"%", b"~")
_POINT_ZERO = int.from_bytes(b".0", "little")  # as exporters write a whole number
_TIME_WIDTH = len("2026-03-04T12:30:45")  # what follows varies from line to line
_OTHER, _NUMBER, _ZERO, _NEGATIVE, _PATH, _CAPITAL, _NAME = range(7)


@inline_step
def probe(work: Workspace, key: int, kinds: int, looks: int, texts: int) -> int:
    """The key of a variant. Each mask has a bit for each value that is asked about."""
    key = mix(mix(key, texts), kinds + 3 * looks)
    probes = kinds | looks | texts
    while probes:
        index = trailing_zeros(probes)
        probes &= probes - 1
        start, end = work.values[index, 0], work.values[index, 1]
        if (texts >> index) & 1:
            key = hash_span(work.text, start, end, key)
        if (kinds >> index) & 1:
            key = mix(key, value_kind(work.text, start, end))
        if (looks >> index) & 1:
            key = mix(key, _look(work.text, start, end))
    return key


@inline_step
def value_kind(text: np.ndarray, start: int, end: int) -> int:
    """Tells apart zero, the classes of a status, other numbers, and negative ones."""
    first, digits = byte_at(text, start), _digits(text, start)
    end -= 2 * (load_word(text, end - 2) & 0xFFFF == _POINT_ZERO)
    if not digits & 1:
        return _NEGATIVE if first == ord("-") and digits & 2 else _OTHER
    if first == ord("0"):
        zeros = _zeros(text, start)
        is_hex = byte_at(text, start + 1) | 32 == ord("x") and zeros & 4
        stop = start + trailing_zeros(~(zeros | 2 if is_hex else zeros))
        return _ZERO if stop >= end or byte_at(text, stop) == ord("/") else _NUMBER
    return first if end - start == 3 and digits & 7 == 7 and first <= ord("5") else _NUMBER


@inline_step
def _look(text: np.ndarray, start: int, end: int) -> int:
    """All that a header's reader may go by: the make of a name, or where a time has its digits.

    It is as coarse as that allows, since each look is one more line for Python to read.
    """
    size = min(end - start, 62)
    inside = (1 << size) - 1
    digits, first = _digits(text, start) & inside, byte_at(text, start)
    if not digits & 1:
        if digits == inside - 1 and (size == 5 or size == 9):
            return first  # klog's level, before its date
        is_dotted = (_name_links(text, start) & inside) != 0
        if not is_dotted or _signs(text, start) & inside or first == ord("/"):
            is_word = first <= ord("Z") and (size < ID_LENGTH or _lower_case(text, start) & inside)
            return _PATH if first == ord("/") else _CAPITAL if is_word else _OTHER
        return _NAME + (digits >> (size - 1)) + 2 * ((_dashes(text, start) & inside) != 0)
    leading = trailing_zeros(~digits)
    link, others = byte_at(text, start + leading), inside & ~digits
    if leading >= 6:  # 260304, 20260304T123045, or seconds since 1970
        is_time = leading == size or link == ord(".") or leading == 8
        is_time &= not _lower_case(text, start) & inside
    elif link == ord("."):  # 04.03.2026 or 03.04, but no address, version or fraction
        second = others & (others - 1)
        is_time = others == _dots(text, start) & inside and not second & (second - 1)
        is_time &= size >= 8 if second else size == 5 and leading == 2
        is_time |= leading == 4 and size > 10
    else:
        is_clock = link == ord(":") and not _lower_case(text, start) & inside
        is_time = leading < size and (is_clock or link == ord("-") or link == ord("/"))
    if not is_time:
        return _OTHER
    width = min(size, _TIME_WIDTH)
    return ((digits & (1 << width) - 1) << 8 | width) << 8 | (link if others else 0)
