"""Masks: patterns of tokens in which some words are known to make no difference.

The patterns form tries in the cache table: one for every source, and one for each program that
floods. An edge's key is a hash of its node, the punctuation before a token and the token, and
that key is also the node it leads to. A wildcard edge takes any word that `_may_take` allows.
"""

from collections.abc import Iterable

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
from logtopics.tokens.outcomes import POLAR_PREFIXES
from logtopics.tokens.vocabulary import ENDINGS

VALUE, _WILDCARD, _END = 2, 4, 6  # even, so no word has these hashes
START, STOP, HASH, _NODE, CHOICE = range(5)
KEEP, TAKE = 1, 2
EVERY_SOURCE = -1  # a root
PROTECTED, OUTCOME_WORD = 1, 2  # bits in the value of a known word
_STEP = 56
_non_ascii = byte_class(b"\x80\xff")


def _as_numbers(texts: Iterable[str]) -> np.ndarray:
    return np.array([int.from_bytes(text.encode(), "little") for text in texts])


_LONG_PREFIXES = _as_numbers(prefix[:3] for prefix in POLAR_PREFIXES if len(prefix) > 2)
_SHORT_PREFIXES = _as_numbers(prefix for prefix in POLAR_PREFIXES if len(prefix) == 2)
_ENDINGS = _as_numbers(ending[-2:] for ending in ENDINGS)


@step
def apply_masks(work: Workspace, table: np.ndarray, known: np.ndarray, root: int) -> bool:
    """Split the cursor's line into tokens. If a pattern fits, mark its wildcards as values."""
    cursor = work.cursor[0]
    count = cursor.token_count = _split(work, cursor.body, cursor.stop)
    if count and (_fits(work, table, known, EVERY_SOURCE) or _fits(work, table, known, root)):
        _mark_wildcards(work, count)
        return True
    return False


@kernel
def choose(work: Workspace, table: np.ndarray, known: np.ndarray, root: int) -> int:
    """KEEP each token that no wildcard may take. Gives the pattern's hash, or 0 if all are kept."""
    tokens, node, taken = work.tokens, mix(root, MASK_KEY), 0
    for index in range(work.cursor[0].token_count):
        if tokens[index, CHOICE] == TAKE and not _may_take(work, index, table, known, root):
            tokens[index, CHOICE] = KEEP
        taken += tokens[index, CHOICE] == TAKE
        node = _edge(work, node, index)
    return node if taken else 0


@kernel
def add_pattern(work: Workspace, table: np.ndarray, root: int) -> None:
    """Enter the cursor's line, with the wildcards that have been chosen."""
    node = mix(root, MASK_KEY)
    for index in range(work.cursor[0].token_count):
        node = _edge(work, node, index)
        insert(table, node, 0)
    insert(table, _end(work, node), 0)


@step
def _fits(work: Workspace, table: np.ndarray, known: np.ndarray, root: int) -> bool:
    tokens, depth = work.tokens, 0
    tokens[0, _NODE], tokens[0, CHOICE] = mix(root, MASK_KEY), 0
    while depth >= 0:  # depth first, the word itself before the wildcard
        tokens[depth, CHOICE] += 1
        if tokens[depth, CHOICE] > TAKE:
            depth -= 1
            continue
        node = _edge(work, tokens[depth, _NODE], depth)
        if look_up(table, node) == MISSING:
            continue
        if tokens[depth, CHOICE] == TAKE and not _may_take(work, depth, table, known, root):
            continue
        if depth + 1 < work.cursor[0].token_count:
            depth += 1
            tokens[depth, _NODE], tokens[depth, CHOICE] = node, 0
        elif look_up(table, _end(work, node)) != MISSING:
            return True
    return False


@inline_step
def _edge(work: Workspace, node: int, index: int) -> int:
    tokens = work.tokens
    gap = tokens[index - 1, STOP] if index else work.cursor[0].body
    word = _WILDCARD if tokens[index, CHOICE] == TAKE else tokens[index, HASH]
    return mix(hash_span(work.text, gap, tokens[index, START], node), word)


@inline_step
def _end(work: Workspace, node: int) -> int:
    cursor = work.cursor[0]
    return mix(
        hash_span(work.text, work.tokens[cursor.token_count - 1, STOP], cursor.stop, node), _END
    )


@step
def _may_take(work: Workspace, index: int, table: np.ndarray, known: np.ndarray, root: int) -> bool:
    """False for any word that could tell an outcome or a level; when in doubt, Python reads it."""
    text, start, end = work.text, work.tokens[index, START], work.tokens[index, STOP]
    if work.tokens[index, HASH] == VALUE or byte_at(text, end) == ord("="):
        return False
    if root != EVERY_SOURCE and look_up(table, word_key(text, start, end, WORD_KEY)) != MISSING:
        return False
    part, has_lower_case = start, False
    for position in range(start + 1, end + 1):
        before, byte = byte_at(text, position - 1), byte_at(text, position)
        if before >= 128:
            return False
        has_lower_case |= _is_lower(before)
        is_hump = _is_lower(byte + 32) and (
            _is_lower(before) or _is_lower(byte_at(text, position + 1))
        )
        is_link = not (_is_lower(byte | 32) or byte == ord("'"))
        if position == end or is_hump or is_link:
            is_word = position - part > 2 or position - part == end - start
            if is_word and _may_tell(text, part, position, known):
                return False
            part = position + is_link
    return has_lower_case


@inline_step
def _may_tell(text: np.ndarray, start: int, end: int, known: np.ndarray) -> bool:
    value = look_up(known, word_key(text, start, end, WORD_KEY))
    if value != MISSING and value & PROTECTED:
        return True
    head, tail = load_word(text, start) | 0x202020, load_word(text, end - 2) & 0xFFFF | 0x2020
    is_inflected = _is_among(head & 0xFFFF, _SHORT_PREFIXES) and _is_among(tail, _ENDINGS)
    return end - start > 6 and (is_inflected or _is_among(head & 0xFFFFFF, _LONG_PREFIXES))


@inline_step
def _is_among(number: int, numbers: np.ndarray) -> bool:
    found = False
    for other in numbers:
        found |= other == number
    return found


@inline_step
def _is_lower(byte: int) -> bool:
    return ord("a") <= byte <= ord("z")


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
        if work.tokens[index, CHOICE] == TAKE:
            start = work.tokens[index, START]
            work.stop_bits[start >> 3] |= 1 << (start & 7)
            for position in range(start, work.tokens[index, STOP]):
                work.word_bits[position >> 3] |= 1 << (position & 7)
