"""64-bit hashes, and the open-addressed table that maps them to numbers.

A table is int64[2**n, 2] of key and value, at most half full. Key 0 marks a free row.
"""

import numpy as np

from logtopics.jit import inline_step, kernel, step
from logtopics.scanner.kernels.machine import byte_at, folded_product, load_word

MISSING = -(1 << 62)

# Each holds a newline, so no word of a line can cancel it.
_A, _B, _C = 0x2D358DCCAA0A78A5, 0x4B33A60AD433D4A3, 0x5A0A1DE1AA47ED97
_KEEP = np.array([255] * 32 + [0] * 32, np.uint8)

# Salts that keep the kinds of key in one table apart.
ENVELOPE_KEY, SKELETON_KEY, HOUR_KEY, SERIES_KEY, MASK_KEY, WORD_KEY, MONTH_KEY = range(101, 108)


@inline_step
def mix(left: int, right: int) -> int:
    return folded_product(left ^ _A, right ^ _B) | 1


@inline_step
def hash_span(text: np.ndarray, start: int, end: int, salt: int) -> int:
    state = salt ^ _C
    while True:
        keep = 32 - min(end - start, 32)
        a = load_word(text, start) & load_word(_KEEP, keep)
        b = load_word(text, start + 8) & load_word(_KEEP, keep + 8)
        c = load_word(text, start + 16) & load_word(_KEEP, keep + 16)
        d = load_word(text, start + 24) & load_word(_KEEP, keep + 24)
        state = folded_product(a ^ _A, b ^ state) + folded_product(c ^ _B, d ^ state)
        start += 32
        if start >= end:
            return state | 1


@inline_step
def look_up(table: np.ndarray, key: int) -> int:
    last = len(table) * 16 - 16
    row = (key >> 16) & last  # in bytes
    while load_word(table, row) != key:
        if load_word(table, row) == 0:
            return MISSING
        row = (row + 16) & last
    return load_word(table, row + 8)


@kernel
def insert(table: np.ndarray, key: int, value: int) -> None:
    last = len(table) - 1
    row = (key >> 20) & last
    while table[row, 0] != key and table[row, 0] != 0:
        row = (row + 1) & last
    table[row, 0] = key
    table[row, 1] = value


@kernel
def insert_rows(table: np.ndarray, rows: np.ndarray) -> None:
    for row in range(len(rows)):
        if rows[row, 0] != 0:
            insert(table, rows[row, 0], rows[row, 1])


@step
def word_key(text: np.ndarray, start: int, end: int, salt: int) -> int:
    """A hash that ignores ASCII case."""
    state = salt
    for position in range(start, end):
        state = state * 1099511628211 + (byte_at(text, position) | 32)
    return mix(state, WORD_KEY)


@kernel
def insert_words(table: np.ndarray, text: np.ndarray, words: np.ndarray) -> None:
    """Enter each row of `words` (start, end, value) under its `word_key`."""
    for row in range(len(words)):
        insert(table, word_key(text, words[row, 0], words[row, 1], WORD_KEY), words[row, 2])
