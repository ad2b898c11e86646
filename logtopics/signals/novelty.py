"""Tells a statement that was never seen from a known one with a new value in it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from logtopics.formats.columns import without_header
from logtopics.metrics.naming import Naming
from logtopics.metrics.privacy import without_names
from logtopics.mining.pipeline import Pipeline
from logtopics.tokens.levels import WARNING
from logtopics.tokens.shapes import OVERFLOW, WILDCARD, Shape
from logtopics.tokens.subjects import subject_of

_LEAST_WORDS = 2  # that must show, for the wording alone to identify a statement
_MOST_NAMES = 4


class Novelty(NamedTuple):
    shape: int
    cluster: str
    subject: str  # if only this is new


class Judge:
    """Judges by the shapes that came before, so a restart or a rebuild changes nothing."""

    def __init__(self, pipeline: Pipeline, naming: Naming) -> None:
        self._pipeline, self._naming = pipeline, naming
        self.new_clusters = 0
        self._catalogued = {
            entry.id: {"", *entry.subjects} for entry in pipeline.catalogue.clusters
        }
        # A shape's number is reused once it is dropped, so the shape is kept beside it.
        self._by_subject: defaultdict[str, dict[int, Shape]] = defaultdict(dict)
        self._by_wording: dict[tuple[str, str, str], tuple[int, Shape]] = {}
        self._indexed = 0
        self._index_all()

    def judge(self, new_shapes: list[int]) -> Iterator[Novelty]:
        """The new warnings and errors among shapes that the engines have just placed."""
        shapes, naming = self._pipeline.ledger.shapes, self._naming
        is_old = np.zeros(self._pipeline.ledger.table.highest_number + 1, bool)
        is_old[self._pipeline.ledger.series["shape"]] = True
        is_old[[OVERFLOW, *new_shapes]] = False
        numbers = naming.cluster_numbers(np.array(new_shapes))
        known = set(numbers[np.isin(numbers, naming.cluster_numbers(is_old.nonzero()[0]))].tolist())
        for number, cluster in zip(new_shapes, numbers.tolist(), strict=True):
            name, shape = naming.id_of(cluster), shapes[number]
            is_known = cluster in known or name in self._catalogued
            self.new_clusters += not is_known
            known.add(cluster)
            if shape.level < WARNING:
                continue
            subject = subject_of(shape.text)
            # A topic is too broad to vouch for a statement.
            is_known &= self._pipeline.dendrogram is not None
            is_familiar = is_known and self._has_had(cluster, subject)
            if self._index(number, shape, subject) and not is_familiar:
                yield Novelty(number, name, subject if is_known else "")
        if self._indexed > 2 * len(shapes) + 1000:
            self._index_all()

    def _has_had(self, cluster: int, subject: str) -> bool:
        if not subject or subject in self._catalogued.get(self._naming.id_of(cluster), ()):
            return True
        shapes, dendrogram = self._pipeline.ledger.shapes, self._pipeline.dendrogram
        return dendrogram is not None and any(
            shapes.get(number) is shape and dendrogram.cluster_of[number] == cluster
            for number, shape in reversed(self._by_subject[subject].items())
        )

    def _index(self, number: int, shape: Shape, subject: str) -> bool:
        """Whether it is the first shape with its wording."""
        self._indexed += 1
        if subject:
            self._by_subject[subject][number] = shape
        key = (shape.facts, subject, self._wording(shape))
        earlier = self._by_wording.get(key)
        if earlier and self._pipeline.ledger.shapes.get(earlier[0]) is earlier[1]:
            return False
        self._by_wording[key] = number, shape
        return True

    def _wording(self, shape: Shape) -> str:
        """The text without its names, if they are a small part of it."""
        dendrogram = self._pipeline.dendrogram
        ends = dendrogram.grouping.header_ends if dendrogram else {}
        text = without_header(shape.text, shape.layout, ends)
        wording = without_names(text)
        words, shown = (sum(WILDCARD not in word for word in t.split()) for t in (text, wording))
        return wording if shown >= max(_LEAST_WORDS, 0.6 * words, words - _MOST_NAMES) else text

    def _index_all(self) -> None:
        self._by_subject.clear()
        self._by_wording.clear()
        self._indexed = 0
        for number, shape in self._pipeline.ledger.shapes.items():
            if shape.level >= WARNING:
                self._index(number, shape, subject_of(shape.text))
