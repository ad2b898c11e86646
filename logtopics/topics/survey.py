"""What one pass over the assignments tells: the topic prior, and which topics are close.

Joining topics a and b under the prior alpha_a + alpha_b lowers log p(words, assignments) by

    sum over words of join(n_wa, n_wb, beta) - join(n_a, n_b, V * beta)
    + sum over documents of log BetaBinomial(n_da, n_db | alpha_a, alpha_b)

with join(x, y, c) = lgamma(x + c) + lgamma(y + c) - lgamma(x + y + c) - lgamma(c). That is cheap
for all pairs at once, so it picks the candidates for merging; halves.py then judges them.
"""

import math

import numpy as np

from logtopics.jit import kernel, step
from logtopics.topics.sampler import POSITIONS, Sampler
from logtopics.topics.words import MAX_WORDS

MIN_ALPHA, MAX_ALPHA = 0.005, 10.0
# A gamma prior on alpha, which wanes above so many shapes, keeps a small log's messages whole.
ALPHA_RATE, SMALL_LOG = 150.0, 100


@step
def _join(first: float, second: float, prior: float) -> float:
    apart = math.lgamma(first + prior) + math.lgamma(second + prior)
    return apart - math.lgamma(first + second + prior) - math.lgamma(prior)


@kernel
def _survey_documents(
    topics: np.ndarray,
    length: np.ndarray,
    weight: np.ndarray,
    alpha: np.ndarray,
    scratch: np.ndarray,
    tails: np.ndarray,
    shared: np.ndarray,
) -> None:
    """Add to `tails[k, j]` the weight of documents with over j words in topic k, and to
    `shared[a, b]` or `[b, a]` what a document's term owes to its having both.
    """
    present, in_document = scratch[0], scratch[1]
    for document in range(len(weight)):
        kinds = 0
        for position in range(length[document]):
            topic = topics[document, position]
            present[kinds] = topic
            kinds += in_document[topic] == 0
            tails[topic, in_document[topic]] += weight[document]
            in_document[topic] += 1
        for kind in range(kinds):
            first = present[kind]
            for later in range(kind + 1, kinds):
                second, ratio = present[later], 1.0
                both = alpha[first] + alpha[second]
                for seen in range(in_document[second]):
                    ratio *= (both + seen) / (both + seen + in_document[first])
                shared[first, second] += weight[document] * math.log(ratio)
            in_document[first] = 0


@kernel
def _survey_words(
    word_topics: np.ndarray, spread: np.ndarray, scale: float, prior: float, shared: np.ndarray
) -> None:
    """Add each word's join terms to `shared[a, b]` or `[b, a]`."""
    for word in range(len(spread)):
        entries = word_topics[word]
        for entry in range(spread[word]):
            for other in range(entry):
                term = _join(entries[entry, 1] * scale, entries[other, 1] * scale, prior)
                shared[entries[entry, 0], entries[other, 0]] += term


class Survey:
    """The open topics of a chain that has some."""

    def __init__(self, sampler: Sampler) -> None:
        chain, size = sampler.chain, len(sampler.ids)
        self._sampler, self._scale = sampler, 1 / sampler.mean_weight
        self._topics = sampler.open_topics()
        self._weight = chain.weight[: sampler.extent] * self._scale
        tails, self._shared = np.zeros((size, MAX_WORDS)), np.zeros((size, size))
        scratch = np.zeros((2, size + 1), np.uint32)
        _survey_documents(
            chain.topics, chain.length, self._weight, chain.alpha, scratch, tails, self._shared
        )
        self._seen = POSITIONS[: np.count_nonzero(tails.any(axis=0))]
        self._tails = tails[self._topics, : len(self._seen)]

    def learn_alpha(self) -> None:
        """Take a few steps of Minka's fixed point for the Dirichlet prior of the mixtures."""
        chain = self._sampler.chain
        lengths = np.bincount(chain.length[: len(self._weight)], self._weight, MAX_WORDS + 1)
        longer = lengths[:0:-1].cumsum()[::-1]
        alpha, rate = chain.alpha[self._topics], ALPHA_RATE * min(1, SMALL_LOG / longer[0])
        for _ in range(3):
            above = (self._tails / (alpha[:, None] + self._seen)).sum(axis=1)
            alpha = alpha * above / ((longer / (alpha.sum() + POSITIONS)).sum() + rate)
        chain.alpha[self._topics] = alpha.clip(MIN_ALPHA, MAX_ALPHA)

    def likeliest_filler(self) -> int | None:
        """A topic that is in most documents, or else one that is only ever a small part."""
        reach, words = self._tails[:, 0], self._tails.sum(axis=1)
        if 2 * reach.max() > self._weight.sum():
            return int(self._topics[reach.argmax()])
        part = (words / reach) / (words.sum() / self._weight.sum())
        return int(self._topics[part.argmin()]) if part.min() < 1 / 3 else None

    def close_pairs(self) -> np.ndarray:
        """Disjoint pairs of topics, int64[pair, 2], the cheapest to join first."""
        sampler, chain, topics = self._sampler, self._sampler.chain, self._topics
        words, sizes = self._shared.copy(), np.zeros_like(self._shared)
        _survey_words(sampler.word_topics, chain.spread, self._scale, sampler.alpha_words, words)
        # The topics' sizes take the same term as a word that is in all of them.
        totals = np.column_stack((topics, chain.topic_total[topics])).astype(np.uint32)[None]
        spread = np.array([len(topics)], np.uint32)
        _survey_words(totals, spread, self._scale, sampler.smoothing, sizes)
        alpha = chain.alpha[topics]
        alone = np.log1p(alpha[None, :, None] / (alpha[:, None, None] + self._seen))
        loss = (words - sizes)[topics][:, topics] - (self._tails[:, None] * alone).sum(axis=2)
        loss = loss + loss.T
        np.fill_diagonal(loss, math.inf)
        pairs = np.empty((len(topics) // 2, 2), np.int64)
        for pair in pairs:
            pair[:] = first, second = divmod(int(loss.argmin()), len(topics))
            loss[first] = loss[second] = loss[:, first] = loss[:, second] = math.inf
        return topics[pairs]
