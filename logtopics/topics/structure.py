"""How many components there are: split and merge moves, judged as in halves.py."""

import math
from typing import NamedTuple

import numpy as np

from logtopics.topics import halves
from logtopics.topics.sampler import Sampler, cross_table

# A split must gain so many nats and a merge may lose none, so that components do not come and go.
SPLIT_GAIN = 10.0
SWAP_MARGIN = 1.2  # with no room, a split must gain this many times what a merge loses
# New components may be mixed more freely than the learned prior expects; this is tried as well.
TRIAL_ALPHA = 0.3
SWEEPS = 3  # before the moves, and again after them
FORCED_ROUNDS, MAX_ROUNDS = 5, 20
PROGRESS = 0.01  # nats a token that a round must gain for another to follow


class Division(NamedTuple):
    """Tokens on two sides. With two components, side 1 holds the second's."""

    gain: float  # of two components over one, in nats
    alpha: float  # the prior that the sides share
    components: list[int]
    tokens: np.ndarray
    side: np.ndarray


class Revision:
    """Moves on a chain that has documents, while none come or go.

    It ends with `limit` components at most, and with `least` if it can make so many.
    """

    def __init__(self, sampler: Sampler, limit: int, least: int) -> None:
        self._sampler, self._limit, self._least = sampler, limit, least
        self._documents = sampler.by_token(np.arange(len(sampler), dtype=np.int32))

    def revise(self, rounds: int) -> None:
        """So many rounds, unless two running gain next to nothing."""
        idle = 0
        for _ in range(rounds):
            idle = 0 if self._round() > PROGRESS * len(self._documents) else idle + 1
            if idle == 2:
                break
        self._merge_all()

    def search(self) -> None:
        """Force some splits first: many overlapping topics show no gain in any one of them.

        They go past the limit, since it is easier to merge well than to split well.
        """
        size = len(self._sampler.chain.alpha)
        forced = Revision(self._sampler, size, size)
        for _ in range(FORCED_ROUNDS + 2 * bool(self._least)):
            forced._round()
        self.revise(MAX_ROUNDS)
        if self._least:  # the last sweeps may have emptied a component
            self._split_all([])

    def _round(self) -> float:
        """Returns what its moves gained."""
        self._sweep()
        merges, gained = self._merge_all()
        gained += self._split_all(merges)
        self._sweep()
        return gained

    def _sweep(self) -> None:
        self._sampler.sweep(SWEEPS)
        self._sampler.close_empty()
        self._sampler.learn_alpha()

    def _merge_all(self) -> tuple[list[Division], float]:
        """Make the merges that gain or that the limit demands. Returns the next best ones."""
        sampler, gained = self._sampler, 0.0
        while (count := len(sampler.open_components())) > 1:
            merges, topics = self.weigh(self._close_pairs()), sampler.chain.topics.copy()
            # Few at a time, since the last of the disjoint pairs are poor ones.
            forced = math.ceil((count - self._limit) / 4)
            due = max(min(sum(merge.gain < 0 for merge in merges), count - self._least), forced)
            if due <= 0:
                return merges, gained
            for merge in merges[:due]:
                self._merge(merge, topics)
                gained += abs(merge.gain)
            sampler.assign(topics)
        return [], gained

    def _split_all(self, merges: list[Division]) -> float:
        """Make the splits that gain. With no room, a split must pay for a merge that makes some."""
        sampler, alpha, gained = self._sampler, self._sampler.chain.alpha, 0.0
        topics, busy = sampler.chain.topics.copy(), set[int]()
        for split in reversed(self.weigh(sampler.open_components()[:, None])):
            share = split.side.mean()
            if split.components[0] in busy or not 0 < share < 1:
                continue
            busy.update(split.components)
            if (count := np.count_nonzero(alpha)) < self._limit:
                if count >= self._least and split.gain < SPLIT_GAIN:
                    break
                gained += math.inf if count < self._least else split.gain
            else:
                merge = next((m for m in merges if busy.isdisjoint(m.components)), None)
                if not merge or split.gain < SWAP_MARGIN * max(merge.gain, 0) + SPLIT_GAIN:
                    break
                busy.update(merge.components)
                self._merge(merge, topics)
                gained += split.gain - merge.gain
            pair = [split.components[0], sampler.open()]
            topics[split.tokens[split.side == 1]] = pair[1]
            alpha[pair] = sampler.alpha_topics or split.alpha * np.array([1 - share, share])
        sampler.assign(topics)
        return gained

    def _merge(self, merge: Division, topics: np.ndarray) -> None:
        alpha, (kept, lost) = self._sampler.chain.alpha, merge.components
        topics[merge.tokens] = kept
        alpha[kept], alpha[lost] = self._sampler.alpha_topics or alpha[kept] + alpha[lost], 0

    def _close_pairs(self) -> np.ndarray:
        """Disjoint pairs of components that share the most words or documents."""
        chain, components = self._sampler.chain, self._sampler.open_components()
        size, overlap = len(chain.alpha), 0.0
        for rows in (chain.words, self._documents):
            table = cross_table(rows, chain.topics, size)[:, components].astype(np.float32)
            roots = np.sqrt(table / table.sum(axis=0))
            overlap = overlap + roots.T @ roots
        loss = -np.asarray(overlap)
        np.fill_diagonal(loss, math.inf)
        pairs = np.empty((len(components) // 2, 2), np.int64)
        for pair in pairs:
            pair[:] = first, second = divmod(int(loss.argmin()), len(components))
            loss[first] = loss[second] = loss[:, first] = loss[:, second] = math.inf
        return components[pairs]

    def weigh(self, groups: np.ndarray) -> list[Division]:
        """Pairs of components as they are, or a new division of single ones; least gain first."""
        sampler, chain = self._sampler, self._sampler.chain
        group_of = np.full(len(chain.alpha), len(groups), np.uint16)
        group_of[groups] = np.arange(len(groups))[:, None]
        group = group_of.take(chain.topics)
        tokens = group.argsort(kind="stable")
        sides = self._halves(tokens, group[tokens], len(groups))
        if groups.shape[1] == 1:
            rng = np.random.default_rng(chain.random)
            uniforms = rng.random((halves.PASSES, len(tokens)), np.float32)
            halves.divide(sides, sampler.vocabulary_size, uniforms)
        else:
            sides.side[:] = np.isin(np.arange(len(chain.alpha)), groups[:, 1])[chain.topics[tokens]]
        alphas = np.full((len(groups), 1), 2.0 * (sampler.alpha_topics or 0))
        if sampler.alpha_topics is None:
            alphas = np.tile((0.0, TRIAL_ALPHA), (len(groups), 1))
            alphas[:, 0] = chain.alpha[groups].sum(axis=1)
        gains = np.zeros(alphas.shape)
        halves.weigh(sides, alphas, sampler.alpha_words, sampler.smoothing, gains)
        bounds = sides.run_start[sides.first_run].tolist()
        best = np.arange(len(groups)), gains.argmax(axis=1)
        spans = map(slice, bounds, bounds[1:])
        rows = zip(gains[best].tolist(), alphas[best].tolist(), groups.tolist(), spans, strict=True)
        found = [
            Division(gain, alpha, group, tokens[at], sides.side[at])
            for gain, alpha, group, at in rows
        ]
        return sorted(found, key=lambda division: division.gain)

    def _halves(self, tokens: np.ndarray, group: np.ndarray, groups: int) -> halves.Halves:
        sampler, documents = self._sampler, self._documents[tokens]
        breaks = ((documents[1:] != documents[:-1]) | (group[1:] != group[:-1])).nonzero()[0]
        starts = np.concatenate(([0], breaks + 1, [len(tokens)]))
        return halves.Halves(
            words=sampler.chain.words.take(tokens),
            side=np.zeros(len(tokens), np.uint8),
            run_start=starts.astype(np.uint32),
            run_weight=sampler.chain.weight[documents[starts[:-1]]].astype(float),
            first_run=group[starts[:-1]].searchsorted(np.arange(groups + 1)).astype(np.uint32),
            word_side=np.zeros((sampler.vocabulary_size, 2)),
            side_total=np.zeros(2),
        )
