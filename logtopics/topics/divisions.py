"""Candidate moves, each weighed: splitting a topic, merging two, sharing one out."""

from typing import NamedTuple

import numpy as np

from logtopics.topics import halves
from logtopics.topics.sampler import Sampler
from logtopics.topics.words import MAX_WORDS

# New topics may be mixed more freely than the learned prior expects; these are tried as well.
TRIAL_ALPHAS = (0.3, 2.0)
# The sides were fitted to the very documents that judge them. That adds about so many nats for
# each word that recurs, and up to as much again when documents may mix the sides freely.
FLATTERY = 0.5


class Division(NamedTuple):
    """Words on two sides. With two topics, side 1 holds the second's words."""

    gain: float  # of two topics over one, in nats
    alpha: float  # the prior that the sides share
    topics: list[int]
    tokens: np.ndarray
    side: np.ndarray


class Divider:
    """Good while the chain's documents and weights stay as they are."""

    def __init__(self, sampler: Sampler) -> None:
        self._sampler = sampler
        self.caution = 1.0  # how much of the second part of the flattery is taken off a gain
        self.tokens = sampler.tokens()
        self._word_side = np.zeros((int(sampler.chain.spread.nonzero()[0][-1]) + 1, 2))

    def splits(self) -> list[Division]:
        """A division of each topic that has one, the greatest gain first."""
        groups = self._sampler.open_topics()[:, None]
        topics = self._sampler.chain.topics.take(self.tokens)
        found = self._weigh(groups, self._group_of(groups).take(topics), None)
        return [split for split in reversed(found) if 0 < split.side.sum() < len(split.side)]

    def merges(self, pairs: np.ndarray) -> list[Division]:
        """Disjoint pairs of topics as they are, the least gain first."""
        topics = self._sampler.chain.topics.take(self.tokens)
        second = np.zeros(len(self._sampler.ids), np.bool_)
        second[pairs[:, 1]] = True
        return self._weigh(pairs, self._group_of(pairs).take(topics), second.take(topics))

    def heirs(self, topic: int) -> list[Division]:
        """Every other topic, paired with the words of `topic` in the documents that it leads."""
        chain, size = self._sampler.chain, len(self._sampler.ids)
        topics, documents = chain.topics.take(self.tokens), self.tokens // MAX_WORDS
        held = np.bincount(documents * size + topics, minlength=self._sampler.extent * size)
        claim = held.reshape(-1, size) + chain.alpha
        claim[:, topic] = 0
        others = np.setdiff1d(self._sampler.open_topics(), topic, assume_unique=True)
        owner = np.where(topics == topic, claim.argmax(axis=1)[documents], topics)
        pairs = np.column_stack((others, np.full(len(others), topic)))
        group = self._group_of(others[:, None]).take(owner)
        # All these groups test one topic, so together they are flattered as much as one pair.
        return self._weigh(pairs, group, topics == topic, min(1, 2 / len(others)))

    def _group_of(self, groups: np.ndarray) -> np.ndarray:
        group_of = np.full(len(self._sampler.ids), len(groups), np.uint16)
        group_of[groups] = np.arange(len(groups))[:, None]
        return group_of

    def _weigh(
        self, groups: np.ndarray, group: np.ndarray, side: np.ndarray | None, flattered: float = 1.0
    ) -> list[Division]:
        """`group` and `side` are by token; with no sides given, they are looked for."""
        sampler, order = self._sampler, group.argsort(kind="stable")
        tokens = self.tokens[order]
        sides = self._halves(tokens, group[order], len(groups))
        if side is None:
            uniforms = sampler.rng.random((halves.PASSES, len(tokens)), np.float32)
            halves.divide(sides, sampler.vocabulary_size, uniforms)
        else:
            sides.side[:] = side[order]
        alphas = np.full((len(groups), 1), 2.0 * (sampler.alpha_topics or 0))
        if sampler.alpha_topics is None:
            alphas = np.tile((0.0, *TRIAL_ALPHAS), (len(groups), 1))
            alphas[:, 0] = sampler.chain.alpha[groups].sum(axis=1)
        gains, recurring = np.zeros(alphas.shape), np.empty(len(groups))
        halves.weigh(sides, alphas, sampler.alpha_words, sampler.smoothing, gains, recurring)
        recurring *= flattered
        gains -= recurring[:, None] * (FLATTERY + self.caution * alphas.clip(max=FLATTERY))
        bounds = sides.run_start[sides.first_run].tolist()
        best = np.arange(len(groups)), gains.argmax(axis=1)
        spans = map(slice, bounds, bounds[1:])
        rows = zip(gains[best].tolist(), alphas[best].tolist(), groups.tolist(), spans, strict=True)
        found = [
            Division(gain, alpha, topics, tokens[span], sides.side[span])
            for gain, alpha, topics, span in rows
        ]
        return sorted(found, key=lambda division: division.gain)

    def _halves(self, tokens: np.ndarray, group: np.ndarray, groups: int) -> halves.Halves:
        chain, documents = self._sampler.chain, tokens // MAX_WORDS
        breaks = ((documents[1:] != documents[:-1]) | (group[1:] != group[:-1])).nonzero()[0]
        starts = np.concatenate(([0], breaks + 1, [len(tokens)]))
        return halves.Halves(
            words=chain.words.take(tokens),
            side=np.zeros(len(tokens), np.uint8),
            run_start=starts.astype(np.uint32),
            run_weight=chain.weight[documents[starts[:-1]]] / self._sampler.mean_weight,
            first_run=group[starts[:-1]].searchsorted(np.arange(groups + 1)).astype(np.uint32),
            word_side=self._word_side,
            side_total=np.zeros(2),
            chance=np.empty(MAX_WORDS + 1),
            rising=np.empty((1 + len(TRIAL_ALPHAS), 3, MAX_WORDS + 1)),
        )
