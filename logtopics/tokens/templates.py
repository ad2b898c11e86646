"""Makes one template of several: what they share stays, and the rest becomes a wildcard."""

import re
from collections.abc import Iterable
from functools import lru_cache

from rapidfuzz.distance import Indel

from logtopics.tokens.shapes import WILDCARD
from logtopics.tokens.tokeniser import SPACED_WORD, UNSPACED_RUN

_PIECE = re.compile(rf" ?(?:<\*>|{UNSPACED_RUN}|{SPACED_WORD}(?:[-.@/']{SPACED_WORD})*|\S)")
_VALUE = re.escape(WILDCARD)
_JOINED = re.compile(rf"{_VALUE}(?:[:.,/|-]*{_VALUE})+")
_ADJACENT = re.compile(rf"{_VALUE}(?:[-./@:]?{_VALUE})+")


def join_wildcards(text: str) -> str:
    """Values with only punctuation between them are one."""
    return _JOINED.sub(WILDCARD, text)


def merge_templates(texts: Iterable[str]) -> str:
    distinct = frozenset(texts)
    return next(iter(distinct)) if len(distinct) == 1 else _merged(distinct)


@lru_cache(maxsize=1 << 9)  # a new cluster asks for its leaf, its template and its id
def _merged(texts: frozenset[str]) -> str:
    first, *others = sorted(texts, key=lambda text: (-text.count(WILDCARD), len(text), text))
    pieces = _PIECE.findall(first)
    for other in others:
        pieces = _merge(pieces, _PIECE.findall(other))
    merged = _ADJACENT.sub(WILDCARD, "".join(pieces)).strip()
    return re.sub(rf"={_VALUE}(?:={_VALUE})+", f"={WILDCARD}", merged)  # of optional fields


def _merge(ours: list[str], theirs: list[str]) -> list[str]:
    merged: list[str] = []
    position = their_position = 0
    blocks = Indel.editops([p.lstrip() for p in ours], [p.lstrip() for p in theirs])
    for start, their_start, size in blocks.as_matching_blocks():
        shared = ours[start : start + size]
        differing = ours[position:start] or theirs[their_position:their_start]
        if not shared and not "".join(ours[position:] + theirs[their_position:]).strip(" .!"):
            break  # a full stop more or less is no value
        # A wildcard next to the difference can stand for it.
        if differing and WILDCARD not in "".join(merged[-1:] + shared[:1]):
            merged.append(" " * differing[0].startswith(" ") + WILDCARD)
            if (
                shared
                and not shared[0].startswith(" ")
                and shared[0][0].isascii()
                and shared[0][0].isalnum()
            ):
                shared[0] = " " + shared[0]
        elif differing and shared and WILDCARD in shared[0] and differing[0].startswith(" "):
            shared[0] = " " + WILDCARD
        merged += shared
        position, their_position = start + size, their_start + size
    return merged
