"""Read-only questions to a topic model. Needs no numba."""

from collections import Counter, defaultdict
from collections.abc import Container
from functools import cached_property
from typing import Any

import numpy as np
lazy from scipy.cluster.hierarchy import linkage

from logtopics.tokens.shapes import TITLE_WORDS, WILDCARD, Shape
from logtopics.topics import folding
from logtopics.topics.catalogue import CATALOGUE_WORDS, Description, Topic
from logtopics.topics.records import NONE, Stored
from logtopics.topics.words import wording_of

MIN_SHARE = 0.01
_TREE_WORDS, _TELLING_WORDS = 8, 5
_MEMBERS = 500  # wordings that speak for a topic that has no component
_DEFAULT_ALPHA = 0.01


class TopicView:
    """Each part of the model is read when it is first needed."""

    def __init__(self, stored: Stored) -> None:
        self._stored, self._header = stored, stored.header
        self._catalogue = stored.get("catalogue", Description)
        self._table = stored.array("wordings")
        self._topic_of = self._table["shared_topic" if self._catalogue else "topic"]
        own = (
            [topic.id for topic in self._catalogue.topics] if self._catalogue else self._header.ids
        )
        self._modelled = set(own) - {NONE}
        self.ids: list[int] = sorted({*own, *np.unique(self._topic_of).tolist()} - {NONE})

    @cached_property
    def runs(self) -> np.ndarray:
        return self._stored.array("runs")

    @cached_property
    def summaries(self) -> dict[int, str]:
        """Each topic's top words, which stand for a template when LDA runs alone."""
        return {k: " ".join(word for word, _ in self.top_words(k, TITLE_WORDS)) for k in self.ids}

    def top_words(self, topic: int, limit: int) -> list[tuple[str, float]]:
        """The likeliest words with their shares of the topic; none for a retired topic."""
        if topic not in self.ids:
            return []
        counts = self._counts[1][self.ids.index(topic)]
        return [
            (self._words[at], float(counts[at] / counts.sum())) for at in self._best(counts, limit)
        ]

    def telling_words(self, topic: int) -> list[str]:
        """Words that the topic has much of and others little, in the order of its messages."""
        shares, prevalence = self._member_words
        scores = Counter(
            {word: share**2 / prevalence[word] for word, share in shares[topic].items()}
        )
        best = dict(scores.most_common(_TELLING_WORDS))
        return [word for word in shares[topic] if word in best]

    def mixture(self, shape: Shape) -> dict[int, float]:
        """A shape's topics, largest first, without those under 1%. The shares add up to 1."""
        if not self.ids:
            return {}
        mixture = self._mixture(wording_of(shape))
        kept = [k for k in (-mixture).argsort(kind="stable") if mixture[k] >= MIN_SHARE]
        kept = kept or [mixture.argmax()]
        return {self.ids[k]: float(mixture[k] / mixture[kept].sum()) for k in kept}

    def word_topics(self, shape: Shape) -> list[tuple[str, int | None]]:
        """Each word of a shape with its likeliest topic there; None for an unknown word."""
        words = wording_of(shape)
        mixture, fixed = self._mixture(words), self._fixed(words)
        chances = ((word, fixed.chances(word)) for word in words if word != WILDCARD)
        return [(w, None if p is None else self.ids[(p * mixture).argmax()]) for w, p in chances]

    def tree(self, togetherness: np.ndarray) -> dict[str, Any] | None:
        """Related topics under common parents, or None while there are no topics.

        A node has `topics` (the ids below it), `words`, `distance` and `children`; a leaf has one
        topic and no children. The linkage is single, and a distance is the lesser of
        1 - togetherness and the Hellinger distance of the words.
        """
        counts = self._counts[1]
        roots = np.sqrt(counts / counts.sum(axis=1, keepdims=True).clip(1))

        def node(topics: list[int], distance: float, children: list[Any]) -> dict[str, Any]:
            best = self._best(roots[np.isin(self.ids, topics)].sum(axis=0), _TREE_WORDS)
            words = [self._words[at] for at in best]
            return {"topics": topics, "words": words, "distance": distance, "children": children}

        nodes = [node([topic], 0.0, []) for topic in self.ids]
        distances = np.minimum(np.sqrt((1 - roots @ roots.T).clip(0)), 1 - togetherness)
        pairs = distances[np.triu_indices(len(nodes), 1)]
        links = linkage(pairs, "single").tolist() if len(pairs) else []
        for first, second, distance, _ in links:
            children = [nodes[int(first)], nodes[int(second)]]
            nodes.append(
                node(sorted(children[0]["topics"] + children[1]["topics"]), distance, children)
            )
        return nodes[-1] if nodes else None

    def description(self, allowed: Container[str]) -> Description:
        """The topics for a catalogue. If words abound, those of least share are left out."""
        counts, topics = self._counts[1], []
        shares = (counts / counts.sum(axis=1, keepdims=True).clip(1)).max(axis=0, initial=0)
        best = (-shares).argsort(kind="stable").tolist()
        kept = np.zeros(len(shares))
        kept[[at for at in best if self._words[at] in allowed][:CATALOGUE_WORDS]] = 1
        for topic, row, alpha in zip(self.ids, counts * kept, self._alpha, strict=True):
            used = (-row).argsort(kind="stable")[: np.count_nonzero(row)]
            words = {self._words[at]: int(row[at]) for at in used}
            if words and (topic in self._modelled or not self._catalogue):
                topics.append(Topic(topic, float(f"{alpha:.3g}"), words))
        return Description(float(f"{self._alpha_words:.3g}"), topics)

    def _best(self, scores: np.ndarray, limit: int) -> list[int]:
        """The words with the highest scores above zero; equals in order of first use."""
        used = scores.nonzero()[0]
        best = used[(-scores[used]).argsort(kind="stable")[: limit + 1]].tolist()
        return [at for at in best if self._words[at] != WILDCARD][:limit]

    def _members(self, topic: int) -> list[tuple[list[str], int]]:
        """The words and the count of a topic's commonest wordings."""
        members = (self._topic_of == topic).nonzero()[0]
        counts = self._table["bursts"][members] + self._table["lines"][members]
        best = (-counts).argsort(kind="stable")[:_MEMBERS]
        pairs = zip(members[best].tolist(), counts[best].clip(1).tolist(), strict=True)
        return [(self._texts[wording].split(" "), weight) for wording, weight in pairs]

    @cached_property
    def _texts(self) -> list[str]:
        return self._stored.lines("texts")

    @cached_property
    def _words(self) -> list[str]:
        return list(self._counts[0])

    @cached_property
    def _places(self) -> np.ndarray:
        """By component, the place of its topic in `ids`."""
        return np.searchsorted(self.ids, self._header.ids)

    @cached_property
    def _counts(self) -> tuple[dict[str, int], np.ndarray]:
        """The number of each word, and float32[topic, word]."""
        listed = {t.id: t.words for t in self._catalogue.topics} if self._catalogue else {}
        for topic in set(self.ids) - self._modelled:
            members = self._members(topic)
            listed[topic] = Counter(word for words, n in members for word in words * n.bit_length())
        known = [] if self._catalogue else self._stored.lines("vocabulary")
        words = dict.fromkeys([*known, *(word for topic in listed.values() for word in topic)])
        numbers = dict(zip(words, range(len(words)), strict=True))
        counts = np.zeros((len(self.ids), len(words)), np.float32)
        if known:
            spread, (component, count) = (
                self._stored.array("spread"),
                self._stored.array("entries").T,
            )
            np.add.at(
                counts, (self._places[component], np.arange(len(spread)).repeat(spread)), count
            )
        for topic, amounts in listed.items():
            counts[self.ids.index(topic), [numbers[word] for word in amounts]] = [*amounts.values()]
        return numbers, counts

    @cached_property
    def _member_words(self) -> tuple[dict[int, dict[str, float]], dict[str, float]]:
        """By topic, the share of its wordings that have each word; and the sums of those."""
        shares: dict[int, dict[str, float]] = {}
        prevalence = defaultdict[str, float](float)
        for topic in self.ids:
            members, shares[topic] = self._members(topic), defaultdict(float)
            total = sum(count for _, count in members)
            for words, count in members:
                for word in dict.fromkeys(words):
                    shares[topic][word] += count / total
                    prevalence[word] += count / total
            shares[topic].pop(WILDCARD, None)
        return shares, prevalence

    @cached_property
    def _alpha(self) -> np.ndarray:
        given = (
            [(topic.id, topic.alpha) for topic in self._catalogue.topics] if self._catalogue else []
        )
        alpha = Counter[int]()
        for topic, part in given or zip(self._header.ids, self._header.alpha, strict=True):
            alpha[topic] += part  # type: ignore[assignment]
        return np.array([alpha[topic] or _DEFAULT_ALPHA for topic in self.ids])

    @property
    def _alpha_words(self) -> float:
        return (self._catalogue or self._header).alpha_words

    def _mixture(self, words: list[str]) -> np.ndarray:
        """As its words were assigned, if they were; or else by the words alone."""
        if (text := " ".join(words)) not in self._texts or self._catalogue:
            return self._fixed(words).fold([words])[0][0]  # type: ignore[no-any-return]
        wording, documents = self._texts.index(text), self._stored.array("documents")
        tokens = self._stored.array("token_wordings") == wording
        if not tokens.any():
            return np.asarray(np.equal(self.ids, self._topic_of[wording]), float)
        weights = documents["count"].repeat(documents["length"])[tokens]
        places = self._places[self._stored.array("token_components")[tokens]]
        return np.bincount(places, weights / weights.sum(), len(self.ids))

    def _fixed(self, words: list[str]) -> folding.Fixed:
        """The topics, cut down to some words."""
        numbers, counts = self._counts
        known = [word for word in dict.fromkeys(words) if word in numbers]
        rows = np.vstack((np.zeros(len(counts)), counts[:, [numbers[word] for word in known]].T))
        spread = np.count_nonzero(rows, axis=1)
        table = folding.rows_from(spread, np.column_stack((rows.nonzero()[1], rows[rows > 0])))
        totals = counts.sum(axis=1)
        topics = folding.topics_from(
            table, spread, totals, self._alpha, self._alpha_words, len(numbers)
        )
        return folding.Fixed(topics, {word: number for number, word in enumerate(known, 1)})
