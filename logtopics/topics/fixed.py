"""Topics held still, to label or score documents without learning from them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from logtopics.jit import kernel
from logtopics.topics import folding
from logtopics.topics.counts import rows_from
from logtopics.topics.sampler import padded
from logtopics.topics.vocabulary import UNKNOWN, Vocabulary

Documents = Sequence[Sequence[str]]

_fold_in = kernel(folding.fold_in)


class FixedTopics(NamedTuple):
    topics: folding.Topics
    vocabulary: Vocabulary

    def number(self, documents: Documents) -> tuple[np.ndarray, np.ndarray]:
        return padded([self.vocabulary.look_up(words) for words in documents])

    def fold_in(self, words: np.ndarray, length: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each document's mixture, and its surprise in bits per word. Needs an open topic."""
        size = len(self.topics.alpha)
        mixtures, surprise = np.empty((len(length), size)), np.empty(len(length))
        _fold_in(self.topics, words, length, np.empty(size), mixtures, surprise)
        return mixtures, surprise

    def complete(self, documents: Documents) -> np.ndarray:
        """Document completion: the log probabilities of every second word, under mixtures that
        are fitted to the other words. Words outside the vocabulary are passed over.
        """
        topics = self.topics
        mixtures = self.fold_in(*self.number([words[::2] for words in documents]))[0]
        pull = mixtures * topics.inverse
        hidden = self.number([words[1::2] for words in documents])[0]
        document, words = (hidden != UNKNOWN).nonzero()[0], hidden[hidden != UNKNOWN]
        chance = topics.alpha_words * pull.sum(axis=1)[document]
        for entry in range(int(topics.spread.max())):
            used = topics.spread[words] > entry
            topic, count = topics.word_topics[words[used], entry].T
            chance[used] += count * pull[document[used], topic]
        return np.log(chance)  # type: ignore[no-any-return]


def fixed_topics(
    counts: Sequence[Mapping[str, int]], alpha: Sequence[float], alpha_words: float
) -> FixedTopics:
    """From the word counts of each topic."""
    vocabulary = Vocabulary(sum(map(len, counts)) + 1)
    words, places, amounts = flatten(counts, vocabulary)
    spread = np.bincount(words).astype(np.uint32)
    entries = np.column_stack((places, amounts))[words.argsort(kind="stable")]
    totals = np.bincount(places, amounts, len(counts))
    topics = folding.topics_from(
        rows_from(spread, entries), spread, totals, np.array(alpha), alpha_words, len(vocabulary)
    )
    return FixedTopics(topics, vocabulary)


def flatten(
    counts: Sequence[Mapping[str, int]], vocabulary: Vocabulary
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Word numbers, topic places and counts, side by side. Enters the words in `vocabulary`."""
    words = np.array(vocabulary.enter([word for topic in counts for word in topic]), np.uint16)
    places = np.arange(len(counts), dtype=np.uint16).repeat([len(topic) for topic in counts])
    return words, places, np.array([count for topic in counts for count in topic.values()])
