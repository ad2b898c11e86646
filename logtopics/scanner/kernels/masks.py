"""Learned masks: patterns of tokens in which some words are known to be values.

The patterns form a trie in the cache table. An edge's key is mix(node, token hash), and that
key is also the node it leads to. A wildcard edge takes any word but a protected one.
"""

import numpy as np

from logtopics.jit import inline_step, kernel, step
from logtopics.scanner.kernels.classify import next_bit
from logtopics.scanner.kernels.hashing import (
    MASK_KEY,
    MISSING,
    WORD_KEY,
    hash_span,
    insert,
    look_up,
    mix,
    word_key,
)
from logtopics.scanner.kernels.machine import (
    byte_at,
    byte_class,
    load_word,
    shift_right,
    trailing_zeros,
)
from logtopics.scanner.kernels.records import MAX_TOKENS, Workspace

VALUE, WILDCARD, _END = 2, 4, 6  # even, so no word has these hashes
START, STOP, HASH, _NODE, _TRIED = range(5)
_STEP = 56
_non_ascii = byte_class(b"\x80\xff")
PROTECTED = 1  # bit in the value of a known word


@step
def apply_masks(work: Workspace, table: np.ndarray, known: np.ndarray, root: int) -> bool:
    """Split the cursor's line into tokens. If a pattern fits, mark its wildcards as values."""
    cursor, tokens = work.cursor[0], work.tokens
    count = cursor.token_count = _split(work, cursor.body, cursor.stop)
    if count == 0:
        return False
    depth = 0
    tokens[0, _NODE], tokens[0, _TRIED] = mix(root, MASK_KEY), 0
    while depth >= 0:  # depth first, the word itself before the wildcard
        tokens[depth, _TRIED] += 1
        attempt = tokens[depth, _TRIED]
        if attempt > 2:
            depth -= 1
            continue
        node = mix(tokens[depth, _NODE], tokens[depth, HASH] if attempt == 1 else WILDCARD)
        if look_up(table, node) == MISSING:
            continue
        if attempt == 2 and is_protected(
            work.text, tokens[depth, START], tokens[depth, STOP], known
        ):
            continue
        if depth + 1 < count:
            depth += 1
            tokens[depth, _NODE], tokens[depth, _TRIED] = node, 0
        elif look_up(table, mix(node, _END)) != MISSING:
            _mark_wildcards(work, count)
            return True
    return False


@kernel
def add_pattern(table: np.ndarray, root: int, hashes: np.ndarray) -> None:
    node = mix(root, MASK_KEY)
    for index in range(len(hashes) + 1):
        node = mix(node, hashes[index] if index < len(hashes) else _END)
        insert(table, node, root)


@step
def is_protected(text: np.ndarray, start: int, end: int, known: np.ndarray) -> bool:
    """Whether a word, or a part of it (as in job_failed or NotReady), tells an outcome."""
    part = start
    for position in range(start + 1, end + 1):
        byte = byte_at(text, position)
        is_hump = ord("A") <= byte <= ord("Z") and byte_at(text, position - 1) >= ord("a")
        is_link = not (ord("a") <= byte | 32 <= ord("z") or byte >= 128)
        if position == end or is_hump or is_link:
            if position - part > 2 or position - part == end - start:
                value = look_up(known, word_key(text, part, position, WORD_KEY))
                if value != MISSING and value & PROTECTED:
                    return True
            part = position + is_link
    return False


@inline_step
def _split(work: Workspace, position: int, end: int) -> int:
    """Fill `tokens`. A line with too many has none."""
    tokens, stop = work.tokens, position - 1
    for count in range(MAX_TOKENS):
        start = _next_token_edge(work, position, 0)
        if start >= end:
            return count
        position = min(_next_token_edge(work, start, -1), end)
        if stop < start:
            stop = next_bit(work.stop_bits, start, 0)
        tokens[count, START], tokens[count, STOP] = start, position
        tokens[count, HASH] = VALUE if stop < position else hash_span(work.text, start, position, 0)
    return 0


@inline_step
def _next_token_edge(work: Workspace, position: int, flip: int) -> int:
    """Like `next_bit`, for words in any script."""
    while True:
        words = shift_right(load_word(work.word_bits, position >> 3), position & 7)
        found = ((words | _non_ascii(work.text, position)) ^ flip) & (1 << _STEP) - 1
        if found:
            return position + trailing_zeros(found)
        position += _STEP


@inline_step
def _mark_wildcards(work: Workspace, count: int) -> None:
    for index in range(count):
        if work.tokens[index, _TRIED] == 2:
            start = work.tokens[index, START]
            work.stop_bits[start >> 3] |= 1 << (start & 7)
            for position in range(start, work.tokens[index, STOP]):
                work.word_bits[position >> 3] |= 1 << (position & 7)
