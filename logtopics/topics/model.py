"""The online topic model: shapes come in, and each has a main topic at all times."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
import numpy as np

from logtopics.settings import TopicSettings
from logtopics.topics import storage
from logtopics.topics.catalogue import Catalogue, Description, describe, parse_description
from logtopics.topics.counts import WordCounts, counts_from
from logtopics.topics.fixed import FixedTopics
from logtopics.topics.learner import Learner
from logtopics.topics.records import WORDS_PER_PAGE, encode, read, read_header, read_word_pages
from logtopics.topics.shapes import OUTSIDE, Shapes
from logtopics.topics.traffic import Traffic, TrafficRecord
from logtopics.topics.words import document_of

HALF_LIFE_SECONDS = 7 * 86_400.0
FADE_SECONDS = 6 * 3600.0


class TopicModel:
    def __init__(
        self, settings: TopicSettings, seed: int, records: Mapping[str, bytes] = {}
    ) -> None:
        self._settings = settings
        self._header = header = read_header(records)
        self._rng = np.random.default_rng([seed, header.arrivals])
        self._shapes = Shapes()
        traffic = read(records, "traffic", TrafficRecord) if header.ids else TrafficRecord()
        self._traffic = Traffic(traffic)
        self._unsaved: set[str] = set()
        adopted = "catalogue" in records
        catalogue = Catalogue(read(records, "catalogue", Description)) if adopted else None
        words = [word for page in read_word_pages(records, header) for word in page.words]
        self._learner = self._new_learner(catalogue, words)
        storage.restore_shapes(records, header, self._shapes, self._learner.reservoir)
        self._learner.respect_cap()

    @property
    def topic_of(self) -> np.ndarray:
        """Main topic ids by shape number; -1 if not in use. `add` may replace the array."""
        return self._shapes.topic

    @property
    def surprise(self) -> float:
        """Bits per word of recent messages."""
        return self._traffic.surprise

    @property
    def usual_surprise(self) -> float:
        return self._traffic.usual_surprise

    @property
    def shift(self) -> float:
        """How far the recent topic mix lies from the usual one, from 0 to 1."""
        return self._traffic.shift

    def add(self, shapes: Sequence[int], texts: Sequence[str]) -> None:
        """Learn new shapes. One whose number is in use replaces the old."""
        if not len(shapes):
            return
        table, header, numbers = self._shapes, self._header, np.array(shapes, np.int64)
        table.reach(max(shapes))
        self.forget([shape for shape in shapes if table.documents[shape]])
        for shape, text in zip(shapes, texts, strict=True):
            table.documents[shape] = " ".join(document_of(text))
        table.luck[numbers] = 1 / (self._rng.standard_exponential(len(shapes)) + 1e-9)
        header.arrivals += len(shapes)
        self._learner.learn(numbers)

    def observe(self, shapes: np.ndarray, counts: np.ndarray, now: float) -> None:
        """Count a batch of messages of known shapes, the newest of them from `now`."""
        traffic = self._traffic
        doubled = traffic.observe(self._shapes, shapes, counts, float(now))
        if len(shapes):
            self._unsaved.add("traffic")
        if len(doubled):
            self._learner.reweigh(doubled)
        if len(shapes) and (age := traffic.clock - traffic.faded_at) >= FADE_SECONDS:
            traffic.faded_at = traffic.clock
            self._learner.fade(0.5 ** (age / HALF_LIFE_SECONDS))

    def settle(self) -> None:
        """Converge, and label every shape by the result. For the end of a one-off scan."""
        self._learner.settle()

    def forget(self, shapes: Sequence[int]) -> None:
        documents = self._shapes.documents
        known = {shape for shape in shapes if shape < len(documents) and documents[shape]}
        if known:
            self._learner.forget(np.array(sorted(known), np.int64))

    def infer(self, text: str) -> int:
        """The main topic that a shape would have. Changes nothing; 0 before there is a topic."""
        learner, documents = self._learner, [document_of(text)]
        if learner.catalogue:
            return learner.catalogue.ids[int(learner.catalogue.places(documents)[0])]
        if not len(learner.reservoir):
            return 0
        fixed = self.fixed()
        return int(learner.sampler.ids[fixed.fold_in(*fixed.number(documents))[0].argmax()])

    def fixed(self) -> FixedTopics:
        """The topics as they are now, to score held-out documents; good until the next change."""
        return self._learner.fixed()

    def top_words(self, limit: int) -> dict[int, list[tuple[str, float]]]:
        """Each topic's likeliest words with their shares of it, by ascending id."""
        counts = self._counts()
        named = self._learner.sampler.places_by_id()
        return {topic: counts.top_words(place, limit) for topic, place in named.items()}

    def changed_records(self) -> dict[str, bytes | None]:
        """The records that have changed since the last call."""
        learner = self._learner
        changed: dict[str, bytes | None] = {
            **storage.changed_records(self._header, self._shapes, learner.reservoir)
        }
        if changed or "traffic" in self._unsaved:
            changed["traffic"] = encode(self._traffic.record())
        if learner.catalogue and "catalogue" in self._unsaved:
            changed["catalogue"] = encode(learner.catalogue.description)
        self._unsaved.clear()
        return changed

    def export(self) -> dict[str, Any]:
        """The topics as plain data for `adopt`: ids, priors, and top words with their counts."""
        catalogue = self._learner.catalogue
        described = (
            catalogue.description if catalogue else describe(self._learner.sampler, self._counts())
        )
        return dict(msgspec.to_builtins(described))

    def adopt(self, description: Any) -> None:
        """Label by an exported set of topics from now on. The same set again changes nothing."""
        parsed, current = parse_description(description), self._learner.catalogue
        if not parsed.topics or (current and current.description == parsed):
            return
        self._unsaved.add("catalogue")
        self._header.ids, self._header.alpha = [], []
        self._shapes.place[:] = OUTSIDE
        self._learner = self._new_learner(Catalogue(parsed))
        self._learner.sampler.chain.changed_words[: self._header.word_pages * WORDS_PER_PAGE] = True
        self._learner.learn(self._shapes.known())

    def _new_learner(self, catalogue: Catalogue | None, words: Sequence[str] = ()) -> Learner:
        return Learner(
            self._settings, self._rng, self._header, self._shapes, self._traffic, catalogue, words
        )

    def _counts(self) -> WordCounts:
        sampler, words = self._learner.sampler, self._learner.reservoir.vocabulary.words
        return counts_from(words, sampler.chain.spread, sampler.entries())
