"""Topic mixtures of words under fixed topics. No randomness: equal input, equal answer.

Queries run `fold_in` as it stands, without numba; the model compiles the same function.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

ITERATIONS = 6
UNKNOWN = 0  # the number of every word that is not in the vocabulary

Documents = Sequence[Sequence[str]]


class Topics(NamedTuple):
    """Word counts by topic, laid out as in gibbs.py."""

    word_topics: np.ndarray  # uint32[word, entry, (topic, count)]
    spread: np.ndarray  # uint32[word], zero for an unknown word
    inverse: np.ndarray  # float64[topic]: 1 / (words in the topic + V * alpha_words)
    alpha: np.ndarray  # float64[topic], zero for a topic that is not open
    alpha_words: float
    unknown_surprise: float  # in bits


def fold_in(
    topics: Topics,
    words: np.ndarray,
    start: np.ndarray,
    pull: np.ndarray,
    mixtures: np.ndarray,
    surprise: np.ndarray,
) -> None:
    """Fill `mixtures[document]` by expectation maximisation, and `surprise` in bits per word.

    Unknown words say nothing about the mixture. `pull[topic]` is scratch.
    """
    for document in range(len(mixtures)):
        mixture, mass = mixtures[document], 0.0
        for topic in range(len(pull)):
            mixture[topic] = topics.alpha[topic]
        for iteration in range(ITERATIONS + 1):
            mass = all_pull = spill = bits = 0.0
            for topic in range(len(pull)):
                pull[topic] = mixture[topic] * topics.inverse[topic]
                mass += mixture[topic]
                all_pull += pull[topic]
                mixture[topic] = topics.alpha[topic]
            for token in range(start[document], start[document + 1]):
                word = words[token]
                entries, size = topics.word_topics[word], topics.spread[word]
                if size == 0:
                    bits += topics.unknown_surprise
                    continue
                odds = topics.alpha_words * all_pull
                for entry in range(size):
                    odds += entries[entry, 1] * pull[entries[entry, 0]]
                share = 1 / odds
                for entry in range(size):
                    mixture[entries[entry, 0]] += (
                        entries[entry, 1] * pull[entries[entry, 0]] * share
                    )
                spill += topics.alpha_words * share
                if iteration == ITERATIONS:
                    bits += math.log2(mass * share)
            for topic in range(len(pull)):
                mixture[topic] += spill * pull[topic]
        for topic in range(len(pull)):
            mixture[topic] /= mass
        surprise[document] = bits / (start[document + 1] - start[document])


def topics_from(
    word_topics: np.ndarray,
    spread: np.ndarray,
    totals: np.ndarray,
    alpha: np.ndarray,
    alpha_words: float,
    vocabulary_size: int,
) -> Topics:
    smoothing = alpha_words * max(vocabulary_size, 1)
    unknown_surprise = math.log2((totals.sum() + smoothing) / alpha_words)
    inverse = 1 / (totals + smoothing)
    return Topics(word_topics, spread, inverse, alpha * (totals > 0), alpha_words, unknown_surprise)


def rows_from(spread: np.ndarray, entries: np.ndarray) -> np.ndarray:
    """`entries` holds `spread[word]` (topic, count) pairs for each word in turn."""
    width = int(spread.max(initial=1))
    word_topics = np.zeros((len(spread), width, 2), np.uint32)
    word_topics[spread[:, None] > np.arange(width)] = entries
    return word_topics


class Fixed(NamedTuple):
    """Topics held still, to label or score documents without learning from them."""

    topics: Topics
    vocabulary: Mapping[str, int]
    fold_in: Callable[..., None] = fold_in

    def fold(self, documents: Documents) -> tuple[np.ndarray, np.ndarray]:
        """Each document's mixture, and its surprise in bits per word; zeros with no topics."""
        size, number_of = len(self.topics.alpha), self.vocabulary.get
        words = np.array([number_of(w, UNKNOWN) for words in documents for w in words], np.int64)
        start = np.cumsum([0, *map(len, documents)])
        mixtures, surprise = np.zeros((len(documents), size)), np.zeros(len(documents))
        if self.topics.alpha.any():
            self.fold_in(self.topics, words, start, np.empty(size), mixtures, surprise)
        return mixtures, surprise

    def chances(self, word: str) -> np.ndarray | None:
        """p(word | topic) by topic; None for an unknown word."""
        topics, number = self.topics, self.vocabulary.get(word, UNKNOWN)
        topic, count = topics.word_topics[number, : topics.spread[number]].T
        counts = np.bincount(topic, count, len(topics.alpha))
        return (counts + topics.alpha_words) * topics.inverse if len(topic) else None

    def complete(self, documents: Documents) -> np.ndarray:
        """Document completion: the log probabilities of every second word, under mixtures that
        are fitted to the other words. Words outside the vocabulary are passed over.
        """
        mixtures = self.fold([words[::2] for words in documents])[0]
        hidden = ((at, self.chances(w)) for at, words in enumerate(documents) for w in words[1::2])
        return np.log([mixtures[at] @ chances for at, chances in hidden if chances is not None])


def fixed_topics(
    counts: Sequence[Mapping[str, int]], alpha: Sequence[float], alpha_words: float
) -> Fixed:
    """From the word counts of each topic."""
    vocabulary = {"": UNKNOWN}
    words = [vocabulary.setdefault(word, len(vocabulary)) for topic in counts for word in topic]
    places = np.arange(len(counts)).repeat([len(topic) for topic in counts])
    amounts = np.array([count for topic in counts for count in topic.values()], np.int64)
    spread = np.bincount(np.array(words, np.int64), minlength=1).astype(np.uint32)
    rows = rows_from(spread, np.column_stack((places, amounts))[np.argsort(words, kind="stable")])
    totals = np.bincount(places, amounts, len(counts))
    topics = topics_from(rows, spread, totals, np.array(alpha), alpha_words, len(vocabulary) - 1)
    return Fixed(topics, vocabulary)
