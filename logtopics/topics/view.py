"""Read-only questions to a stored topic model. Needs no numba."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from logtopics.topics import folding
from logtopics.topics.counts import WordCounts, counts_from, rows_from
from logtopics.topics.records import read_header, read_word_pages
from logtopics.topics.words import document_of, words_of

MIN_SHARE = 0.01
TREE_WORDS = 8


class TopicView:
    """`ids` costs one record; all else reads the vocabulary once, 64 records at most."""

    def __init__(self, records: Mapping[str, bytes]) -> None:
        self._records = records
        self._header = read_header(records)
        self._places = {id_: place for place, id_ in enumerate(self._header.ids) if id_ >= 0}
        self.ids = sorted(self._places)

    def top_words(self, topic: int, limit: int) -> list[tuple[str, float]]:
        """The likeliest words with their shares of the topic; none for a retired topic."""
        return self._counts.top_words(self._places[topic], limit) if topic in self._places else []

    def mixture(self, text: str) -> dict[int, float]:
        """A shape's topics, largest first, without those under 1%. The shares add up to 1."""
        if not self.ids:
            return {}
        mixture = self._fold_in(document_of(text))[0]
        kept = [k for k in (-mixture).argsort(kind="stable") if mixture[k] >= MIN_SHARE]
        kept = kept or [mixture.argmax()]
        return {self._header.ids[k]: float(mixture[k] / mixture[kept].sum()) for k in kept}

    def word_topics(self, text: str) -> list[tuple[str, int | None]]:
        """Each word of a shape with its likeliest topic there; None for an unknown word."""
        words = words_of(text)
        if not self.ids or not words:
            return [(word, None) for word in words]
        mixture, topics = self._fold_in(words)
        found: list[tuple[str, int | None]] = []
        for word, entries, size in zip(words, topics.word_topics, topics.spread, strict=True):
            counts = np.bincount(entries[:size, 0], entries[:size, 1], len(mixture))
            place = ((counts + topics.alpha_words) * topics.inverse * mixture).argmax()
            found.append((word, self._header.ids[place] if size else None))
        return found

    def tree(self) -> dict[str, Any] | None:
        """Related topics under common parents, or None while there are no topics.

        A node has `topics` (the ids below it), `words`, `distance` and `children`; a leaf has one
        topic and no children. Distance is the mean Hellinger distance, from 0 to 1.
        """
        if not self.ids:
            return None
        counts = self._counts
        shares = np.zeros((len(self._header.ids), len(counts.words)), np.float32)
        shares[counts.topic, counts.word] = counts.amount
        shares = shares[[self._places[topic] for topic in self.ids]]
        shares /= shares.sum(axis=1, keepdims=True).clip(1)
        roots = np.sqrt(shares)
        distance = np.sqrt((1 - roots @ roots.T).clip(0))
        np.fill_diagonal(distance, np.inf)
        nodes = [self._node([topic], shares[at], 0.0, []) for at, topic in enumerate(self.ids)]
        for _ in self.ids[1:]:
            first, second = sorted(divmod(int(distance.argmin()), len(nodes)))
            children = [nodes[first], nodes[second]]
            sizes = [len(child["topics"]) for child in children]
            roots[first] = np.average(roots[[first, second]], axis=0, weights=sizes)
            topics = sorted(children[0]["topics"] + children[1]["topics"])
            nodes[first] = self._node(topics, roots[first], distance[first, second], children)
            joined = np.average(distance[[first, second]], axis=0, weights=sizes)
            distance[first] = distance[:, first] = joined
            distance[second] = distance[:, second] = np.inf
        return nodes[0]

    def _node(
        self, topics: list[int], scores: np.ndarray, distance: float, children: list[dict[str, Any]]
    ) -> dict[str, Any]:
        used = scores.nonzero()[0]
        best = used[(-scores[used]).argsort(kind="stable")[:TREE_WORDS]]
        words = [self._counts.words[word] for word in best]
        return {"topics": topics, "words": words, "distance": float(distance), "children": children}

    @cached_property
    def _counts(self) -> WordCounts:
        pages = read_word_pages(self._records, self._header)
        return counts_from(
            [word for page in pages for word in page.words],
            np.frombuffer(b"".join(page.spread for page in pages), "<u4"),
            np.frombuffer(b"".join(page.entries for page in pages), "<u4").reshape(-1, 2),
        )

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self._counts.words)}

    def _fold_in(self, words: list[str]) -> tuple[np.ndarray, folding.Topics]:
        """The mixture of some words, and the topics cut down to one row for each of them."""
        counts, header = self._counts, self._header
        numbers = np.array([self._numbers.get(word, -1) for word in words])
        starts, ends = counts.word.searchsorted([numbers, numbers + 1])
        at = np.concatenate([np.arange(*span) for span in zip(starts, ends, strict=True)])
        topics = folding.topics_from(
            rows_from(ends - starts, np.column_stack((counts.topic[at], counts.amount[at]))),
            ends - starts,
            np.array(header.totals),
            np.array(header.alpha),
            header.alpha_words * header.mean_weight,
            header.vocabulary_size,
        )
        pull, mixtures = np.empty(len(header.ids)), np.empty((1, len(header.ids)))
        positions, length = np.arange(len(words))[None], np.array([len(words)])
        folding.fold_in(topics, positions, length, pull, mixtures, np.empty(1))
        return mixtures[0], topics
