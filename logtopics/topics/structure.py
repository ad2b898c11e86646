"""How many topics there are: split and merge moves, and the learned topic prior.

Each topic must earn a price in log probability (see evidence.py). A topic is split when its two
halves would earn well over the price, and two are merged when keeping them apart earns less.
"""

import math
from typing import NamedTuple

import numpy as np

from logtopics.settings import TopicSettings
from logtopics.topics import evidence
from logtopics.topics.sampler import POSITIONS, UNNAMED, Sampler
from logtopics.topics.words import MAX_WORDS

READABLE_COUNT = 24
BASE_PRICE = 20.0  # nats
CROWDING = 0.9
# A split must earn this many times what a merge would give up, so that ids do not come and go.
MARGIN = 1.2
MIN_ALPHA, MAX_ALPHA = 0.002, 10.0
SWEEPS = 4


class Division(NamedTuple):
    gain: float
    topic: int
    tokens: np.ndarray
    side: np.ndarray


class Structure:
    def __init__(self, sampler: Sampler, settings: TopicSettings) -> None:
        self._sampler = sampler
        self._fixed = settings.count != "auto"
        self._cap = topic_cap(settings)
        self._readable = max(READABLE_COUNT, self._cap * 3 // 8)
        self.opening_limit = self._cap if self._fixed else min(self._cap, self._readable * 4 // 3)
        self._word_side = np.zeros((len(sampler.chain.spread), 2))
        self._words = 0
        self._priors = evidence.Priors(1.0, 1.0, 1.0)

    def revise(self, *, fill: bool = False) -> int:
        """One round of sweeps, merges and splits. Returns the number of moves.

        With `fill`, a fixed count is reached even where the evidence is for fewer topics.
        """
        sampler = self._sampler
        documents, tokens = sampler.documents(), sampler.tokens()
        if not len(tokens):
            return 0
        sampler.sweep(documents, SWEEPS)
        self._words = len(tokens)
        scale = len(tokens) / sampler.chain.topic_total.sum()
        self._priors = evidence.Priors(sampler.alpha_words, sampler.smoothing, scale)
        moves = 0
        while True:
            merges = self._merges()
            count = len(sampler.open_topics())
            merged = 0
            for gain, pair in merges:
                if count - merged > self._cap or (
                    gain < self._price(count - merged) and not (fill and self._fixed)
                ):
                    self._merge(tokens, *pair)
                    merged += 1
            moves += merged
            if merged < max(1, len(merges)):
                break
        moves += self._split_all(tokens, merges[merged:], fill and self._fixed)
        sampler.sweep(documents, 2 if moves else 0)
        sampler.close_empty_topics()
        return moves

    def _price(self, count: int) -> float:
        """What the last of `count` topics must earn.

        Real logs would support hundreds of topics. Halving one of k equal topics earns at most
        ln 2 / k a word, so a price that overtakes this at the readable count holds it there.
        """
        if self._fixed:
            return 0.0
        per_word = CROWDING / self._readable * (count / self._readable) ** 3
        return BASE_PRICE + self._words * per_word

    def _merges(self) -> list[tuple[float, tuple[int, int]]]:
        """Disjoint pairs of topics with the gain of keeping each apart, least first."""
        sampler, chain = self._sampler, self._sampler.chain
        sampler.close_empty_topics()
        topics, size = sampler.open_topics(), len(chain.alpha)
        tails, shared = np.zeros((size, MAX_WORDS)), np.zeros((size, size))
        evidence.survey(chain, self._priors, np.empty(MAX_WORDS, np.uint16), tails, shared)
        tails, alpha = tails[topics], chain.alpha[topics]
        gains = shared[np.ix_(topics, topics)]
        seen = POSITIONS[: np.count_nonzero(tails.any(axis=0))]
        tails = tails[:, : len(seen)]
        own = alpha[:, None, None] + seen
        gains -= (tails[:, None, :] * np.log1p(alpha[None, :, None] / own)).sum(axis=2)
        gains = gains + gains.T
        if sampler.alpha_topics is None:
            chain.alpha[topics] = self._learned_alpha(alpha, tails)
        np.fill_diagonal(gains, math.inf)
        pairs = []
        for _ in range(len(topics) // 2):
            first, second = divmod(int(gains.argmin()), len(topics))
            pairs.append((float(gains[first, second]), (int(topics[first]), int(topics[second]))))
            gains[first] = gains[second] = gains[:, first] = gains[:, second] = math.inf
        return pairs

    def _learned_alpha(self, alpha: np.ndarray, tails: np.ndarray) -> np.ndarray:
        """A few steps of Minka's fixed point for the Dirichlet prior of the mixtures."""
        chain = self._sampler.chain
        lengths = np.bincount(chain.length, chain.weight * self._priors.scale, MAX_WORDS + 1)
        longer = lengths[:0:-1].cumsum()[::-1]
        for _ in range(3):
            above = (tails / (alpha[:, None] + POSITIONS[: tails.shape[1]])).sum(axis=1)
            alpha = alpha * above / (longer / (alpha.sum() + POSITIONS)).sum()
        return alpha.clip(MIN_ALPHA, MAX_ALPHA)

    def _merge(self, tokens: np.ndarray, first: int, second: int) -> None:
        """Join two topics under the id of the larger, if it has one."""
        sampler, chain = self._sampler, self._sampler.chain
        lost, kept = sorted(
            (first, second), key=lambda k: (sampler.ids[k] != UNNAMED, chain.topic_total[k])
        )
        moved = tokens[chain.topics.take(tokens) == lost]
        sampler.move(moved, np.full(len(moved), kept, np.uint16))
        chain.alpha[kept] = sampler.alpha_topics or chain.alpha[kept] + chain.alpha[lost]
        chain.alpha[lost], sampler.ids[lost] = 0, UNNAMED

    def _split_all(
        self, tokens: np.ndarray, merges: list[tuple[float, tuple[int, int]]], fill: bool
    ) -> int:
        """Make the splits that pay. At the cap, a split must pay for the merge that makes room."""
        count, moves, busy = len(self._sampler.open_topics()), 0, set()
        for division in self._divisions(tokens):
            if division.topic in busy:
                continue
            busy.add(division.topic)
            merge = next((merge for merge in merges if busy.isdisjoint(merge[1])), None)
            if count < self._cap and (fill or division.gain > MARGIN * self._price(count + 1)):
                count += 1
            elif merge and division.gain > MARGIN * max(merge[0], 0) + BASE_PRICE:
                busy.update(merge[1])
                self._merge(tokens, *merge[1])
            else:
                break
            self._split(division)
            moves += 1
        return moves

    def _divisions(self, tokens: np.ndarray) -> list[Division]:
        """A proposal to split each topic, best first."""
        sampler, chain = self._sampler, self._sampler.chain
        topics = chain.topics.take(tokens)
        order = topics.argsort(kind="stable")
        tokens, topics = tokens[order], topics[order]
        documents = tokens // MAX_WORDS
        breaks = ((documents[1:] != documents[:-1]) | (topics[1:] != topics[:-1])).nonzero()[0]
        starts = np.concatenate(([0], breaks + 1, [len(tokens)]))
        halves = evidence.Halves(
            words=chain.words.take(tokens),
            run_start=starts,
            run_weight=chain.weight[documents[starts[:-1]]] * self._priors.scale,
            first_run=topics[starts[:-1]].searchsorted(np.arange(len(chain.alpha) + 1)),
            side=np.zeros(len(tokens), np.uint8),
            word_side=self._word_side,
            side_total=np.zeros(2),
        )
        uniforms = sampler.rng.random((evidence.PASSES, len(tokens)), np.float32)
        gains = np.empty(len(chain.alpha))
        alpha = chain.alpha * (2 if sampler.alpha_topics else 1)
        evidence.propose_splits(halves, alpha, self._priors, uniforms, gains)
        bounds = starts[halves.first_run].tolist()
        spans = {k: slice(*bounds[k : k + 2]) for k in np.isfinite(gains).nonzero()[0].tolist()}
        divisions = [Division(gains[k], k, tokens[at], halves.side[at]) for k, at in spans.items()]
        return sorted(divisions, key=lambda division: -division.gain)

    def _split(self, division: Division) -> None:
        """Move one side to a new topic. The id stays with most of the oldest third."""
        sampler, chain = self._sampler, self._sampler.chain
        documents = division.tokens // MAX_WORDS
        oldest = sampler.arrival[documents].argsort(kind="stable")[: len(documents) // 3 + 1]
        staying = np.bincount(division.side[oldest], chain.weight[documents[oldest]]).argmax()
        moved = division.tokens[division.side != staying]
        new = int(chain.alpha.argmin())
        sampler.move(moved, np.full(len(moved), new, np.uint16))
        pair = [division.topic, new]
        shares = chain.topic_total[pair] / chain.topic_total[pair].sum()
        chain.alpha[pair] = sampler.alpha_topics or chain.alpha[division.topic] * shares


def topic_cap(settings: TopicSettings) -> int:
    return settings.max_count if settings.count == "auto" else settings.count
