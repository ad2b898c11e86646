"""The first pass: one bit per byte, saying where words are and which of them are values.

A word is a run of letters, digits, "_" and "/", with the links . - @ + % ~ inside it, and the
colons of a time or a hardware address. It is a value if it holds a digit or starts with "/".
"""

import numpy as np

from logtopics.jit import inline_step, kernel
from logtopics.scanner.kernels.escapes import clean_line, is_escape
from logtopics.scanner.kernels.machine import (
    byte_at,
    byte_class,
    leading_zeros,
    load_word,
    shift_right,
    store_word,
    trailing_zeros,
)
from logtopics.scanner.kernels.records import PADDING, Workspace

_STRIDE = 56  # of a 64-byte window; the four bytes on either side are context
_STRIDE_BITS = (1 << _STRIDE) - 1

_digits = byte_class(b"09")
_letters = byte_class(b"az", b"AZ", b"_")
_slashes = byte_class(b"/")
_links = byte_class(b"-.", b"@", b"+", b"%", b"~")
_pluses, _exes = byte_class(b"+"), byte_class(b"x")
_dots = byte_class(b".")
_colons = byte_class(b":")
_newlines = byte_class(b"\n")
_suspects = byte_class(b"\x00", b"\x1b", b"#", b"\xc2", b"\xe2")
_braces = byte_class(b"{")


@kernel
def classify(work: Workspace, end: int, json_from: int) -> bool:
    """Clean the text of escapes and fill the bitmaps, up to `end`.

    Gives False, early, if a line from `json_from` on looks like JSON.
    """
    text, block = work.text, PADDING - _STRIDE
    while block < end + 2 * _STRIDE:
        window = block - 4
        digits, slashes, dots = _digits(text, window), _slashes(text, window), _dots(text, window)
        colons, newlines = _colons(text, window), _newlines(text, window)
        plain = digits | _letters(text, window)
        core = plain | slashes
        links = _links(text, window) & (core >> 1) & ~(dots & (dots << 1))
        links &= ~(_pluses(text, window) & (digits >> 1) & (_exes(text, window) >> 2))  # name+0x1f
        pairs = colons & (colons >> 3) & (plain >> 1) & (plain >> 2) & (plain << 1) & (plain >> 4)
        words = core | links | pairs | (pairs << 3)
        stops = digits | newlines | (slashes & ~(plain << 1))
        store_word(work.word_bits, block >> 3, words >> 4)
        store_word(work.stop_bits, block >> 3, stops >> 4)
        suspects = _suspects(text, window) | (_braces(text, window) & newlines << 1)
        suspects = (suspects >> 4) & _STRIDE_BITS
        while suspects:
            position = block + trailing_zeros(suspects)
            suspects &= suspects - 1
            if byte_at(text, position) == ord("{"):
                if position >= json_from:
                    return False
            elif is_escape(text, position):
                clean_line(text, position)
                block = max(block - 2 * _STRIDE, PADDING - 2 * _STRIDE)  # to read it again
                break
        block += _STRIDE
    return True


@inline_step
def next_bit(bits: np.ndarray, position: int, flip: int) -> int:
    """The first set bit from `position` on; with `flip` = -1, the first clear one."""
    while True:
        found = shift_right(load_word(bits, position >> 3) ^ flip, position & 7)
        if found:
            return position + trailing_zeros(found)
        position += _STRIDE


@inline_step
def run_start(bits: np.ndarray, position: int) -> int:
    """Where the run of set bits that holds `position` begins."""
    while True:
        clear = ~load_word(bits, (position >> 3) - 7) << (7 - (position & 7))
        if clear:
            return position + 1 - leading_zeros(clear)
        position -= _STRIDE
