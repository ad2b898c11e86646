"""One Markov chain over numbered documents, words and topics: the arrays and their upkeep."""

from collections.abc import Sequence
from itertools import chain as concatenated

import numpy as np

from logtopics.topics import folding, gibbs
from logtopics.topics.words import MAX_WORDS

UNNAMED = -1
OPENING_ALPHA = 0.01
POSITIONS = np.arange(MAX_WORDS, dtype=np.uint32)


class Sampler:
    """Topics are known here by their place in the arrays; `ids[place]` is what users see."""

    def __init__(
        self,
        *,
        documents: int,
        words: int,
        topics: int,
        alpha_words: float,
        alpha_topics: float | None,
        rng: np.random.Generator,
    ) -> None:
        self.alpha_words = float(alpha_words)
        self.alpha_topics = alpha_topics
        self.rng = rng
        self.vocabulary_size = 1
        self.mean_weight = 1.0  # of a word, as of the last revision
        self.extent = 0  # no document lies at or above this place
        self.anchored = 0  # so many topics, from the first, stay open even when empty
        self.ids = np.full(topics, UNNAMED, np.int32)
        # An odd row length spreads the rows over the processor's cache sets.
        self.word_topics = np.zeros((words, (topics + gibbs.LANES) | 1, 2), np.uint32)
        self.chain = gibbs.Chain(
            words=np.zeros((documents, MAX_WORDS), np.uint16),
            topics=np.zeros((documents, MAX_WORDS), np.uint16),
            length=np.zeros(documents, np.uint32),
            weight=np.zeros(documents, np.int64),
            entries=self.word_topics.view(gibbs.ENTRY)[:, :, 0],
            spread=np.zeros(words, np.uint32),
            topic_total=np.zeros(topics),
            alpha=np.zeros(topics),
            changed_documents=np.zeros(documents, np.bool_),
            changed_words=np.zeros(words, np.bool_),
            inverse=np.zeros(topics),
            pull=np.zeros(topics),
            running=np.zeros(topics + gibbs.LANES),
            random=rng.integers(2**64, size=1, dtype=np.uint64),
        )

    @property
    def smoothing(self) -> float:
        return self.alpha_words * max(self.vocabulary_size, 1)

    @property
    def priors(self) -> gibbs.Priors:
        mean = self.mean_weight
        return gibbs.Priors(self.alpha_words * mean, self.smoothing * mean, 1 / mean)

    def documents(self) -> np.ndarray:
        return self.chain.length[: self.extent].nonzero()[0]

    def open_topics(self) -> np.ndarray:
        return self.chain.alpha.nonzero()[0]

    def places_by_id(self) -> dict[int, int]:
        return dict(sorted((id_, at) for at, id_ in enumerate(self.ids.tolist()) if id_ != UNNAMED))

    def store(self, documents: np.ndarray, words: np.ndarray, length: np.ndarray) -> None:
        """Fill free places with documents of weight zero, which are in no count yet."""
        self.chain.words[documents] = words
        self.chain.length[documents] = length
        self.chain.changed_documents[documents] = True
        self.extent = max(self.extent, int(documents.max()) + 1)

    def arrive(self, documents: np.ndarray, weights: np.ndarray, topic_limit: int) -> None:
        """Draw first topics for stored documents. New kinds open topics, up to `topic_limit`."""
        self.chain.weight[documents] = weights
        alpha = float(self.alpha_topics or OPENING_ALPHA)
        openings = topic_limit - int(np.count_nonzero(self.chain.alpha))
        gibbs.sample(self.chain, self.priors, documents, True, openings, alpha)
        self.sweep(documents)

    def sweep(self, documents: np.ndarray, times: int = 1, flattening: float = 1.0) -> None:
        """`flattening` multiplies the word prior, which lets words leave a poor topic sooner."""
        alpha_words, smoothing, scale = self.priors
        priors = gibbs.Priors(alpha_words * flattening, smoothing * flattening, scale)
        for _ in range(times):
            gibbs.sample(self.chain, priors, documents, False, 0, 0.0)

    def reweigh(self, documents: np.ndarray, weights: np.ndarray | int) -> None:
        """Count documents, under the topics that their words have, at new weights."""
        chain = self.chain
        length = chain.length[documents]
        used = length[:, None] > POSITIONS
        amounts = (weights - chain.weight[documents]).repeat(length)
        gibbs.count_words(
            chain, chain.words[documents][used], chain.topics[documents][used], amounts
        )
        chain.weight[documents] = weights

    def remove(self, documents: np.ndarray) -> None:
        self.reweigh(documents, 0)
        self.chain.length[documents] = 0

    def tokens(self) -> np.ndarray:
        """Where the words of all documents are in the flattened `words` and `topics`."""
        return (self.chain.length[: self.extent, None] > POSITIONS).ravel().nonzero()[0]

    def move(self, tokens: np.ndarray, topic: int) -> None:
        """Give another topic to some of `tokens()`."""
        topics = np.full(len(tokens), topic, np.uint16)
        chain, documents = self.chain, tokens // MAX_WORDS
        words, weights = chain.words.take(tokens), chain.weight[documents]
        gibbs.count_words(chain, words, chain.topics.take(tokens), -weights)
        gibbs.count_words(chain, words, topics, weights)
        chain.topics.put(tokens, topics)
        chain.changed_documents[documents] = True

    def close_empty_topics(self) -> None:
        empty = self.chain.topic_total == 0
        empty[: self.anchored] = False
        self.chain.alpha[empty] = 0
        self.ids[empty] = UNNAMED

    def entries(self, words: slice = slice(None)) -> np.ndarray:
        """The (topic, count) pairs of some words, word after word."""
        spread = self.chain.spread[words]
        width = int(spread.max())
        return self.word_topics[words, :width][spread[:, None] > np.arange(width)]

    def topics(self) -> folding.Topics:
        chain = self.chain
        return folding.topics_from(
            self.word_topics,
            chain.spread,
            chain.topic_total,
            chain.alpha,
            self.alpha_words * self.mean_weight,
            self.vocabulary_size,
        )


def padded(documents: Sequence[Sequence[int]]) -> tuple[np.ndarray, np.ndarray]:
    """Numbered documents as the kernels take them: words by position, and lengths."""
    length = np.fromiter(map(len, documents), np.uint32, len(documents))
    words = np.zeros((len(documents), MAX_WORDS), np.uint16)
    words[length[:, None] > POSITIONS] = np.fromiter(concatenated(*documents), np.uint16)
    return words, length
