"""Word counts by topic as a plain table, for reading rather than sampling."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class WordCounts(NamedTuple):
    words: Sequence[str]  # by word number
    word: np.ndarray  # [entry], ascending
    topic: np.ndarray  # [entry]: topic places
    amount: np.ndarray  # [entry]

    def top_words(self, topic: int, limit: int) -> list[tuple[str, float]]:
        """A topic's likeliest words with their shares of it; equals in order of first use."""
        entries = (self.topic == topic).nonzero()[0]
        shares = self.amount[entries] / self.amount[entries].sum()
        best = (-shares).argsort(kind="stable")[:limit]
        return [(self.words[self.word[entries[at]]], float(shares[at])) for at in best]


def counts_from(words: Sequence[str], spread: np.ndarray, entries: np.ndarray) -> WordCounts:
    """`entries` holds `spread[word]` (topic, count) pairs for each word in turn."""
    return WordCounts(words, np.arange(len(spread)).repeat(spread), entries[:, 0], entries[:, 1])


def rows_from(spread: np.ndarray, entries: np.ndarray) -> np.ndarray:
    """A row of (topic, count) pairs for each word, as the sampler keeps them."""
    width = int(spread.max(initial=1))
    word_topics = np.zeros((len(spread), width, 2), np.uint32)
    word_topics[spread[:, None] > np.arange(width)] = entries
    return word_topics
