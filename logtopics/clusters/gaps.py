"""The spans in which pairs of leaves differ, and how varied the places of those spans are.

Arrays have a column for each gap. Those about its fillers have two rows, one for either leaf.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from logtopics.clusters import alignment
from logtopics.clusters.leaves import CAPITALISED, CLASS_MASK, OPEN, TRAIT_BITS, VALUE, Leaf
from logtopics.settings import Distance
from logtopics.tokens.tokeniser import KEY, NAME

PLENTY = 16  # fillers of one place; more are no further evidence
_LAST = np.iinfo(np.int64).max


class Symbols:
    """Some leaves, end to end."""

    def __init__(self, leaves: Sequence[Leaf]) -> None:
        self.symbols = np.frombuffer(b"".join([*(leaf.symbols for leaf in leaves), bytes(8)]), "i8")
        self.lengths = np.array([len(leaf.symbols) // 8 for leaf in leaves])
        self.starts = np.concatenate(([0], np.cumsum(self.lengths)))
        self.words, self.kinds = self.symbols >> TRAIT_BITS, self.symbols & CLASS_MASK
        self.is_word, self.is_common = self.kinds != VALUE, self.kinds > NAME
        numbers: dict[str, int] = {}
        self.blocks = np.array([numbers.setdefault(leaf.block, len(numbers)) for leaf in leaves])

    def have(self, trait: int) -> np.ndarray:
        return np.asarray(self.symbols & trait != 0)


class Gaps:
    def __init__(self, of: Symbols, pairs: np.ndarray, distance: Distance) -> None:
        self.of, self.pair_count, longest = of, len(pairs), of.lengths.max() + 1
        gaps = np.empty((np.sum(of.lengths[pairs].min(axis=1) + 1), 5), np.int64)
        table = np.empty((longest, longest), np.int32)
        substitution = alignment.EDIT * (1 if distance == "wer" else 2)
        gaps = gaps[: alignment.find_gaps(of.words, of.starts, pairs, substitution, table, gaps)]
        self.pair = gaps[:, alignment.PAIR].copy()
        self._pair_starts = _running_sums(np.bincount(self.pair, minlength=len(pairs)))
        self.start = gaps[:, [alignment.START, alignment.OTHER_START]].T
        self.stop = gaps[:, [alignment.STOP, alignment.OTHER_STOP]].T
        self.length = self.stop - self.start
        self.leaf = pairs[self.pair].T
        self._bounds = of.starts[self.leaf[0]], of.starts[self.leaf[0] + 1]
        self.is_first, self.is_last = (
            self.start[0] == self._bounds[0],
            self.stop[0] == self._bounds[1],
        )
        self.words, self.common_words = self.count(of.is_word), self.count(of.is_common)
        self.shared_words = self.shared(of.is_word)[1]
        self.is_fields = (self.count(of.kinds == KEY) == self.words).all(0) & self.words.any(0)

    def count(self, amounts: np.ndarray) -> np.ndarray:
        """Sums over either filler."""
        sums = _running_sums(amounts)
        return np.asarray(sums[self.stop] - sums[self.start])

    def shared(self, amounts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Sums over what the pair shares: before each gap, and in all."""
        sums, (first, end) = _running_sums(amounts), self._bounds
        in_gaps = _running_sums(sums[self.stop[0]] - sums[self.start[0]])
        earlier = in_gaps[self._pair_starts[self.pair]]
        in_pair = in_gaps[self._pair_starts[self.pair + 1]] - earlier
        before = sums[self.start[0]] - sums[first] - (in_gaps[:-1] - earlier)
        return before, sums[end] - sums[first] - in_pair

    def by_pair(self, amounts: np.ndarray) -> np.ndarray:
        return np.bincount(self.pair, amounts, self.pair_count)

    @cached_property
    def places(self) -> dict[str, tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """By kind of evidence: each gap's place, its fillers, and which of those count."""
        of, hashes, block = self.of, _mix(self.of.words, 1), self.of.blocks[self.leaf[0]]
        before, around = self.shared(hashes)
        place, start, end = (
            _mix(around, before, block),
            _mix(before, block),
            _mix(around - before, block),
        )
        fillers, capitals, is_any = self.count(hashes), of.have(CAPITALISED), self.length >= 0
        is_title = capitals[self.start] & (self.count(capitals) > 1) & self.is_last
        return {
            "fillers": (place, fillers, is_any),
            "words": (place, fillers, self.length <= 1),
            "names": (place, fillers, (self.common_words == 0) & (self.length > 0)),
            "titles": (start, of.words[self.start], is_title),
            "continuations": (start, of.words[self.start], is_any),
            "openings": (end, of.words[self.stop - 1], is_any),
            "fields": (_mix(start, self.is_last), self.leaf, is_any & self.is_fields),
        }


class Evidence:
    """How many different things have filled each place, among some pairs."""

    def __init__(self, gaps: Gaps) -> None:
        self._fillers = {}  # the places, sorted, and how many each has had
        for kind, (place, fillers, counts) in gaps.places.items():
            places = np.broadcast_to(place, counts.shape)[counts]
            _, first = np.unique(_mix(places, fillers[counts]), return_index=True)
            places, sizes = np.unique(places[first], return_counts=True)
            self._fillers[kind] = np.append(places, _LAST), np.append(sizes, 0)

    def doublings(self, gaps: Gaps) -> dict[str, np.ndarray]:
        """By kind: how often the fillers of each gap's place have doubled, from two to PLENTY."""
        is_open, found = gaps.count(gaps.of.have(OPEN)).any(0), {}
        for kind, (place, _, _) in gaps.places.items():
            places, sizes = self._fillers[kind]
            rows = np.searchsorted(places, place)
            count = sizes[rows] * (places[rows] == place)
            if kind not in ("titles", "fields"):
                count[is_open] = PLENTY
            found[kind] = np.log2(np.clip(count, 2, PLENTY) / 2)
        return found


def _running_sums(amounts: np.ndarray) -> np.ndarray:
    sums = np.zeros(len(amounts) + 1, np.int64)
    np.cumsum(amounts, out=sums[1:])
    return sums


def _mix(*parts: np.ndarray | int) -> np.ndarray:
    """A hash; int64 arithmetic wraps around."""
    state = np.zeros(1, np.int64)
    for part in parts:
        state = (state ^ part) * 0x5851F42D4C957F2D
        state ^= state >> 29
    return state
