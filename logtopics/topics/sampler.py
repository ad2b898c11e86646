"""One Markov chain over numbered documents, words and components: the arrays and their upkeep.

A component is a topic of LDA itself. Users see a topic for each group of components.
"""

import numpy as np

from logtopics.topics import folding, gibbs

WORDS = 16384
OPENING_ALPHA = 0.01
_MIN_ALPHA, _MAX_ALPHA = 0.005, 10.0


class Sampler:
    def __init__(
        self, components: int, alpha_words: float, alpha_topics: float | None, seed: int
    ) -> None:
        self.alpha_words, self.alpha_topics = float(alpha_words), alpha_topics
        self.vocabulary_size = 1
        # An odd row length spreads the rows over the processor's cache sets.
        self.word_topics = np.zeros((WORDS, (components + gibbs.LANES) | 1, 2), np.uint32)
        self.chain = gibbs.Chain(
            words=np.zeros(0, np.uint16),
            topics=np.zeros(0, np.uint16),
            start=np.zeros(1, np.uint32),
            weight=np.zeros(0, np.int64),
            entries=self.word_topics.view(gibbs.ENTRY)[:, :, 0],
            spread=np.zeros(WORDS, np.uint32),
            topic_total=np.zeros(components),
            alpha=np.zeros(components),
            inverse=np.zeros(components),
            pull=np.zeros(components),
            running=np.zeros(components + gibbs.LANES),
            random=np.random.default_rng(seed).integers(2**64, size=1, dtype=np.uint64),
        )

    def __len__(self) -> int:
        return len(self.chain.weight)

    @property
    def smoothing(self) -> float:
        return self.alpha_words * max(self.vocabulary_size, 1)

    def open_components(self) -> np.ndarray:
        return np.flatnonzero(self.chain.alpha)

    def open(self) -> int:
        """A component that was not in use; there must be one."""
        component = int(self.chain.alpha.argmin())
        self.chain.alpha[component] = self.alpha_topics or OPENING_ALPHA
        return component

    def by_token(self, by_document: np.ndarray) -> np.ndarray:
        return by_document.repeat(np.diff(self.chain.start))

    def append(
        self, words: np.ndarray, topics: np.ndarray, lengths: np.ndarray, weights: np.ndarray
    ) -> None:
        """Count more documents, under the given assignments."""
        chain = self.chain
        words, topics = words.astype(np.uint16), topics.astype(np.uint16)
        gibbs.count_words(chain, words, topics, weights.repeat(lengths))
        self.chain = chain._replace(
            words=np.append(chain.words, words),
            topics=np.append(chain.topics, topics),
            start=np.append(chain.start, len(chain.words) + lengths.cumsum()).astype(np.uint32),
            weight=np.append(chain.weight, weights),
        )

    def clear(self) -> None:
        """Take all documents out. The components stay open."""
        chain = self.chain
        self.word_topics[: self.vocabulary_size] = chain.spread[:] = chain.topic_total[:] = 0
        empty = {name: getattr(chain, name)[:0] for name in ("words", "topics", "weight")}
        self.chain = chain._replace(start=chain.start[:1], **empty)

    def reweigh(self, document: int, weight: int) -> int:
        """Returns by how many tokens the counts changed."""
        chain, change = self.chain, weight - self.chain.weight[document]
        span = slice(*chain.start[document : document + 2])
        amounts = np.full(span.stop - span.start, change)
        gibbs.count_words(chain, chain.words[span], chain.topics[span], amounts)
        chain.weight[document] = weight
        return abs(int(amounts.sum()))

    def assign(self, topics: np.ndarray) -> None:
        """Move tokens to the given components."""
        chain, moved = self.chain, (topics != self.chain.topics).nonzero()[0]
        words, weights = chain.words[moved], self.by_token(chain.weight)[moved]
        gibbs.count_words(chain, words, chain.topics[moved], -weights)
        chain.topics[:] = topics
        gibbs.count_words(chain, words, chain.topics[moved], weights)
        self.close_empty()

    def sweep(self, times: int = 1, first: int = 0, end: int | None = None) -> None:
        priors = gibbs.Priors(self.alpha_words, self.smoothing)
        gibbs.sample(self.chain, priors, first, len(self) if end is None else end, times)

    def close_empty(self) -> None:
        self.chain.alpha[self.chain.topic_total == 0] = 0

    def learn_alpha(self) -> None:
        """Take a few steps of Minka's fixed point for the prior on mixtures, unless it is given."""
        alpha = self.chain.alpha
        for _ in range(0 if self.alpha_topics else 3):
            above = np.zeros(len(alpha))
            below = gibbs.minka_sums(self.chain, above)
            alpha[:] = (alpha * above / below).clip(_MIN_ALPHA, _MAX_ALPHA) * (alpha > 0)

    def entries(self) -> np.ndarray:
        """The (component, count) pairs of all words, word after word."""
        spread = self.chain.spread[: self.vocabulary_size]
        width = int(spread.max(initial=0))
        return self.word_topics[: len(spread), :width][spread[:, None] > np.arange(width)]

    def topics(self) -> folding.Topics:
        counts = self.word_topics, self.chain.spread, self.chain.topic_total
        return folding.topics_from(
            *counts, self.chain.alpha, self.alpha_words, self.vocabulary_size
        )


def cross_table(
    rows: np.ndarray, columns: np.ndarray, width: int, weights: np.ndarray | None = None
) -> np.ndarray:
    """How often each row comes with each column."""
    rows = rows.astype(np.int64, copy=False)
    cells = np.bincount(rows * width + columns, weights, (rows.max(initial=-1) + 1) * width)
    return cells.reshape(-1, width)
