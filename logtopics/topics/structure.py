"""How many topics there are: when to split, merge and dissolve them.

Each topic must earn a price in predictive power (see halves.py). A topic is split when its two
halves would earn well over the price, and two are merged when keeping them apart earns less.
"""

import math

import numpy as np

from logtopics.settings import TopicSettings
from logtopics.topics.divisions import Divider, Division
from logtopics.topics.sampler import Sampler
from logtopics.topics.survey import Survey

READABLE_COUNT = 24
BASE_PRICE = 20.0  # nats
BASE_PRICE_PER_WORD = 0.02  # a lower one for small logs, which have little evidence to give
# A split must earn this many times its price, so that ids do not come and go.
MARGIN = 1.2
# While the stream runs, the topics that users have seen are favoured further.
INERTIA, RUNNING_SWAP_MARGIN = 10.0, 1.6
SWEEPS = 2
# Under a small word prior a word seldom leaves its topic, so some sweeps use a flatter one.
FLAT_SWEEPS, FLATTENING = 6, 3.0
# Logs settle in a few rounds. What does not mixes slowly, and gets more and longer ones.
QUICK_ROUNDS, MAX_SETTLING_ROUNDS = 5, 30
SHARPER = 0.015  # nats a word that a round must take off the topics to count as progress
BOLD = -0.6  # a Divider's caution


def topic_cap(settings: TopicSettings) -> int:
    return settings.max_count if settings.count == "auto" else settings.count


def opening_limit(settings: TopicSettings, *, on_trial: bool) -> int:
    """Up to how many topics a new kind of message opens its own.

    Where topics are dear, most new ones are merged again at the next revision. So they are opened
    only `on_trial`, when that revision comes before anybody has seen them.
    """
    cap = topic_cap(settings)
    readable = _readable_count(cap)
    limit = readable * 5 // 4 if on_trial else readable * 2 // 3
    return min(cap, limit) if settings.count == "auto" else cap


def _readable_count(cap: int) -> int:
    return max(READABLE_COUNT, cap * 3 // 8)


class Revision:
    """Moves on a chain that has documents, while none come or go."""

    def __init__(self, sampler: Sampler, settings: TopicSettings) -> None:
        self._sampler = sampler
        self._fixed = settings.count != "auto"
        self._cap = topic_cap(settings)
        self._inertia, self._swap_margin = (
            (0.0, MARGIN) if self._fixed else (INERTIA, RUNNING_SWAP_MARGIN)
        )
        self._divider = Divider(sampler)
        sampler.mean_weight = float(sampler.chain.topic_total.sum() / len(self._divider.tokens))
        self._base_price = min(BASE_PRICE, BASE_PRICE_PER_WORD * len(self._divider.tokens))

    def revise(self, *, fill: bool = False, effort: int = 1) -> None:
        """One round. With `fill`, a fixed count is reached even against the evidence."""
        # A given prior cannot shrink for an idle topic, so then all are in use from the start.
        fill = self._fixed and (fill or self._sampler.alpha_topics is not None)
        survey = self._sweep(SWEEPS)
        if self._dissolve(survey.likeliest_filler()):
            survey = self._sweep(1)
        self._split_all(self._merge_all(survey, fill), fill)
        self._sampler.sweep(self._sampler.documents(), effort * FLAT_SWEEPS, FLATTENING)
        self._sweep(1)

    def settle(self) -> None:
        """Converge: boldly first, since many overlapping topics show little gain in any one
        split until the others are made; then with the usual care, which prunes.
        """
        self._inertia, self._swap_margin = 0.0, MARGIN
        rounds, best, patience = 0, math.inf, 2
        for caution in (BOLD, 1.0):
            self._divider.caution, idle = caution, 0
            while idle < patience and rounds < MAX_SETTLING_ROUNDS:
                self.revise(fill=rounds > 0, effort=1 if rounds <= QUICK_ROUNDS + 1 else 4)
                entropy = self._word_entropy()
                idle = 0 if entropy < best - SHARPER else idle + 1
                rounds, best = rounds + 1, min(best, entropy)
            patience = 1 if rounds <= QUICK_ROUNDS else 2
        self._merge_all(self._sweep(SWEEPS), self._fixed)
        for _ in range(self._cap.bit_length()):
            if self._fixed and self._count() < self._cap:
                self._split_all([], fill=True)

    def _count(self) -> int:
        return int(np.count_nonzero(self._sampler.chain.alpha))

    def _word_entropy(self) -> float:
        """Nats to name a word, given its topic."""
        chain = self._sampler.chain
        topic, count = self._sampler.entries().T
        return float((count * np.log(chain.topic_total[topic] / count)).sum() / count.sum())

    def _sweep(self, times: int) -> Survey:
        sampler = self._sampler
        sampler.sweep(sampler.documents(), times)
        sampler.close_empty_topics()
        survey = Survey(sampler)
        if sampler.alpha_topics is None:
            survey.learn_alpha()
        return survey

    def _price(self, count: int) -> float:
        """What the last of `count` topics must earn.

        Real logs would support hundreds of topics. Halving one of k equal topics earns at most
        ln 2 / k a word, so a price that overtakes this at the readable count holds it there.
        """
        if self._fixed:
            return 0.0
        per_word = math.log(2) / count * (count / _readable_count(self._cap)) ** 8
        return self._base_price + len(self._divider.tokens) * per_word

    def _dissolve(self, topic: int | None) -> bool:
        """Share out a topic of filler words, which no merge with one other topic can remove."""
        if topic is None or self._count() < 3:
            return False
        heirs = self._divider.heirs(topic)
        if sum(heir.gain for heir in heirs) >= self._price(self._count()):
            return False
        for heir in heirs:
            self._sampler.move(heir.tokens[heir.side == 1], heir.topics[0])
        self._sampler.close_empty_topics()
        return True

    def _merge_all(self, survey: Survey, fill: bool) -> list[Division]:
        """Make the merges that pay or that the cap demands. Returns the next best ones."""
        slack = min(self._inertia, self._base_price)
        while (count := self._count()) > 1:
            merges = self._divider.merges(survey.close_pairs())
            for done, merge in enumerate(merges):
                left = count - done
                if left <= self._cap and (fill or merge.gain >= self._price(left) - slack):
                    return merges[done:]
                self._merge(merge)
            survey = self._sweep(1)
        return []

    def _split_all(self, merges: list[Division], fill: bool) -> None:
        """Make the splits that pay. With no room, a split must pay for a merge that makes some."""
        count, busy = self._count(), set[int]()
        for split in self._divider.splits():
            if split.topics[0] in busy:
                continue
            busy.update(split.topics)
            merge = next((merge for merge in merges if busy.isdisjoint(merge.topics)), None)
            gain = split.gain - self._inertia
            if count < self._cap and (fill or gain > MARGIN * self._price(count + 1)):
                count += 1
            elif merge and gain > self._swap_margin * max(merge.gain, 0) + self._base_price:
                busy.update(merge.topics)
                self._merge(merge)
            else:
                break
            self._split(split)

    def _merge(self, division: Division) -> None:
        sampler, alpha = self._sampler, self._sampler.chain.alpha
        lost, kept = sorted(division.topics, key=sampler.chain.topic_total.item)
        sampler.move(division.tokens[division.side == division.topics.index(lost)], kept)
        alpha[kept] = sampler.alpha_topics or alpha[kept] + alpha[lost]
        sampler.close_empty_topics()

    def _split(self, division: Division) -> None:
        sampler, chain = self._sampler, self._sampler.chain
        pair = [division.topics[0], int(chain.alpha.argmin())]
        sampler.move(division.tokens[division.side == 1], pair[1])
        shares = chain.topic_total[pair] / chain.topic_total[pair].sum()
        chain.alpha[pair] = sampler.alpha_topics or division.alpha * shares
