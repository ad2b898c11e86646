"""Topic mixtures of documents under fixed topics. No randomness: equal input, equal answer.

Queries run `fold_in` as it stands, without numba; the model compiles the same function.
"""

import math
from typing import NamedTuple

import numpy as np

ITERATIONS = 6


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
    length: np.ndarray,
    pull: np.ndarray,
    mixtures: np.ndarray,
    surprise: np.ndarray,
) -> None:
    """Fill `mixtures[document]` by expectation maximisation, and `surprise` in bits per word.

    Unknown words say nothing about the mixture. `pull[topic]` is scratch.
    """
    for document in range(len(length)):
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
            for position in range(length[document]):
                word = words[document, position]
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
        surprise[document] = bits / length[document]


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
