"""Cuts the envelope off a line: the part that a log transport put in front of the message.

This only proposes where. Whether it is an envelope is for formats/writers.py to say, once.
"""

import numpy as np

from logtopics.formats.codes import (
    BARE,
    CONTAINER,
    DOUBTFUL,
    MARK,
    REWRITTEN,
    SYSLOG_3164,
    SYSLOG_3339,
)
from logtopics.jit import inline_step
from logtopics.scanner.kernels.machine import (
    WINDOW,
    byte_at,
    byte_class,
    load_word,
    shift_right,
    trailing_zeros,
)
from logtopics.scanner.kernels.timestamps import is_digit

_STDOUT, _STDERR = (int.from_bytes(name, "little") for name in (b"stdout ", b"stderr "))

_blanks = byte_class(b" ", b"\n")
_brackets = byte_class(b"[")
_digits = byte_class(b"09")
# A bit for each byte of "Mar  4 12:30:45": where it has blanks, and the one place that may.
_TIME_BLANKS, _DAY_PADDING, _TIME_BITS = 1 << 3 | 1 << 6, 1 << 4, (1 << 15) - 1
_marks = byte_class(bytes([MARK]), b"\n")


@inline_step
def split_envelope(text: np.ndarray, start: int) -> tuple[int, int, int, int, int]:
    """The envelope's kind, the span that names the writer, and where time and body start."""
    bare = (BARE, start, start, start, start)
    if byte_at(text, start) == MARK:
        writer_end = _next_mark(text, start + 1)
        if byte_at(text, writer_end) != MARK:
            return bare
        time_end = _next_mark(text, writer_end + 1)
        if byte_at(text, time_end) != MARK:
            return bare
        return REWRITTEN, start + 1, writer_end, writer_end + 1, time_end + 1

    blanks = _blanks(text, start)
    if byte_at(text, start + 9) == ord(":") and byte_at(text, start + 12) == ord(":"):
        has_blanks = blanks & _TIME_BITS & ~_DAY_PADDING == _TIME_BLANKS
        if not has_blanks or not _spaces_at(text, start + 3, start + 6):
            return bare
        if byte_at(text, start + 4) == ord("\n") or is_digit(byte_at(text, start)):
            return bare
        kind, time_end = SYSLOG_3164, start + 15 + trailing_zeros(shift_right(blanks, 15))
    elif byte_at(text, start + 10) == ord("T") and byte_at(text, start + 13) == ord(":"):
        time_end = start + trailing_zeros(blanks)
        if time_end < start + 19 or byte_at(text, start + 4) != ord("-"):
            return bare
        has_offset = time_end > start + 23 and not (
            is_digit(byte_at(text, time_end - 5)) and is_digit(byte_at(text, time_end - 3))
        )
        kind = SYSLOG_3339 if has_offset and byte_at(text, time_end - 1) != ord("Z") else DOUBTFUL
    else:
        return bare

    host = time_end + 1
    host_end = host + trailing_zeros(_blanks(text, host))
    if not _spaces_at(text, time_end, host_end) or host_end == host:
        return bare
    stream = load_word(text, host) & 0xFFFFFFFFFFFFFF
    if (stream == _STDOUT or stream == _STDERR) and byte_at(text, host + 7) == ord("F"):
        return CONTAINER, host, host_end, start, host + 8 + (byte_at(text, host + 8) == ord(" "))

    tag_end = host_end + 1 + trailing_zeros(_brackets(text, host_end + 1))
    header_end = host_end + 1 + trailing_zeros(_blanks(text, host_end + 1))
    if byte_at(text, header_end - 1) != ord(":") or header_end > host_end + WINDOW:
        return bare
    if host_end + 2 + trailing_zeros(~_digits(text, host_end + 1)) == header_end:
        return bare  # a sequence number, which would make a writer of every line
    # The writer keeps its "[" or ":", which tells whether a pid followed.
    writer_end = min(tag_end + 1, header_end)
    return kind, host, writer_end, start, header_end + (byte_at(text, header_end) == ord(" "))


@inline_step
def _spaces_at(text: np.ndarray, first: int, second: int) -> bool:
    return bool(byte_at(text, first) == ord(" ") and byte_at(text, second) == ord(" "))


@inline_step
def _next_mark(text: np.ndarray, position: int) -> int:
    while not _marks(text, position):
        position += WINDOW
    return position + trailing_zeros(_marks(text, position))
