"""Which leaves are worth comparing: those that lie close in some sorted order.

This is the sorted neighbourhood method of record linkage. Leaves that differ in one place share
a start or an end, and those that differ in several names share their common words.
"""

from array import array
from bisect import bisect_left, insort
from collections.abc import Callable, Collection, Iterable, Sequence

import numpy as np

from logtopics.clusters.leaves import CLASS_MASK, TRAIT_BITS, Leaf
from logtopics.tokens.tokeniser import NAME

WINDOW = 6  # leaves on either side


def by_common_words(leaf: Leaf) -> tuple[str, bytes, bytes]:
    symbols = array("q", leaf.symbols)
    common = [0 if symbol & CLASS_MASK == NAME else symbol >> TRAIT_BITS for symbol in symbols]
    return leaf.block, array("q", common).tobytes(), leaf.symbols


_ORDERS: tuple[Callable[[Leaf], tuple], ...] = (
    tuple,
    lambda leaf: (leaf.block, leaf.symbols[::-1]),
    by_common_words,
)


def close_pairs(leaves: Sequence[Leaf]) -> np.ndarray:
    """int64[n, 2]: places in `leaves`, the lower first."""
    numbers: dict[str, int] = {}
    blocks = np.array([numbers.setdefault(leaf.block, len(numbers)) for leaf in leaves])
    steps = np.arange(len(leaves))[:, None] + np.arange(1, WINDOW + 1)
    first, step = np.nonzero(steps < len(leaves))
    orders = np.array([_sorted_places(leaves, key) for key in _ORDERS], np.int64)
    one, other = orders[:, first].ravel(), orders[:, first + step + 1].ravel()
    codes = np.minimum(one, other) * len(leaves) + np.maximum(one, other)
    return np.column_stack(divmod(np.unique(codes[blocks[one] == blocks[other]]), len(leaves)))


def _sorted_places(leaves: Sequence[Leaf], key: Callable[[Leaf], tuple]) -> list[int]:
    return sorted(range(len(leaves)), key=list(map(key, leaves)).__getitem__)


class Neighbours:
    """The same orders, kept up as leaves arrive."""

    def __init__(self, leaves: Collection[Leaf]) -> None:
        self._orders = [(key, sorted(leaves, key=key)) for key in _ORDERS]

    def add(self, leaf: Leaf) -> None:
        for key, leaves in self._orders:
            insort(leaves, leaf, key=key)

    def around(self, new: Iterable[Leaf]) -> set[Leaf]:
        """Two windows wide, since the evidence for a pair comes from the neighbours of both."""
        near: set[Leaf] = set()
        for leaf in new:
            for key, leaves in self._orders:
                place = bisect_left(leaves, key(leaf), key=key)
                window = leaves[max(0, place - 2 * WINDOW) : place + 2 * WINDOW]
                near.update(other for other in window if other.block == leaf.block)
        return near
