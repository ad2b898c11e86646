"""Tells a warning or error that was never seen from a known one with a new name in it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from logtopics.clusters.catalogue import hashed
from logtopics.clusters.statements import Statement
from logtopics.mining.pipeline import Pipeline
from logtopics.tokens.levels import WARNING
from logtopics.tokens.shapes import OVERFLOW

_FEW_WORDINGS = 16  # in a cluster; with more, another word in it is no surprise
_MOST_SHAPES = 200


class Novelty(NamedTuple):
    shape: int
    cluster: str
    subject: str = ""  # if only this is new
    is_new_word: bool = False  # in a known cluster, whose template may hide it


class Novelties:
    """Goes by the shapes that came before, so a restart or a rebuild changes nothing."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self.new_clusters = 0
        self._catalogued = {entry.id: entry.subjects for entry in pipeline.catalogue.clusters}
        self._statements: dict[int, Statement] = {}  # by shape
        self._seen: set[Statement] = set()
        self._with_subject: defaultdict[str, list[int]] = defaultdict(list)
        self._indexed_under: object = None

    def among(self, new_shapes: list[int]) -> Iterator[Novelty]:
        """Of shapes that the engines have just placed."""
        ledger, clusters = self._pipeline.ledger, self._pipeline.clusters
        is_known = np.zeros(ledger.table.highest_number + 1, bool)
        is_known[ledger.series["shape"]] = True
        is_known[[OVERFLOW, *new_shapes]] = False
        cluster_of = np.full(len(is_known), -1)  # of the shapes that are known so far
        cluster_of[is_known] = clusters.numbers(np.flatnonzero(is_known))
        numbers = clusters.numbers(np.array(new_shapes))
        known = set(numbers[np.isin(numbers, cluster_of)].tolist())
        if any(ledger.shapes[number].level >= WARNING for number in new_shapes):
            self._index(np.flatnonzero(is_known).tolist())
        for shape, cluster in zip(new_shapes, numbers.tolist(), strict=True):
            self.new_clusters += not (
                cluster in known or clusters.id_of(cluster) in self._catalogued
            )
            if ledger.shapes[shape].level >= WARNING:
                yield from self._novelty(shape, cluster, cluster in known, cluster_of)
            known.add(cluster)
            cluster_of[shape] = cluster

    def _novelty(
        self, shape: int, cluster: int, is_known: bool, cluster_of: np.ndarray
    ) -> Iterator[Novelty]:
        statement = self._pipeline.grouper.statement_of(self._pipeline.ledger.shapes[shape])
        name, subject, is_seen = (
            self._pipeline.clusters.id_of(cluster),
            statement.subject,
            statement in self._seen,
        )
        self._enter(shape, statement)
        if is_seen:
            return
        # A topic is too broad to vouch for a statement.
        if not (self._pipeline.dendrogram and (is_known or name in self._catalogued)):
            yield Novelty(shape, name)
        elif subject:
            is_familiar = cluster in cluster_of[self._with_subject[subject]]
            if not is_familiar and hashed(subject) not in self._catalogued.get(name, ()):
                yield Novelty(shape, name, subject)
        elif name not in self._catalogued:
            members = np.flatnonzero(cluster_of == cluster)[: _MOST_SHAPES + 1].tolist()
            others = {self._statements[n] for n in members if n in self._statements}
            is_few = len(members) <= _MOST_SHAPES and len(others) < _FEW_WORDINGS
            # Anyone can put any word in the place of an account.
            is_closed = is_few and not any(other.has_account for other in others)
            if is_closed and any(map(statement.differs_in_a_word, others)):
                yield Novelty(shape, name, is_new_word=True)

    def _index(self, known: list[int]) -> None:
        """Anew, if shapes have gone or their header has been learned since the last time."""
        shapes, grouper = self._pipeline.ledger.shapes, self._pipeline.grouper
        if (basis := (grouper.header_ends, self._pipeline.removals)) != self._indexed_under:
            self._indexed_under = basis
            for index in (self._statements, self._seen, self._with_subject):
                index.clear()
            for number in known:
                if shapes[number].level >= WARNING:
                    self._enter(number, grouper.statement_of(shapes[number]))

    def _enter(self, shape: int, statement: Statement) -> None:
        self._statements[shape] = statement
        self._seen.add(statement)
        self._with_subject[statement.subject].append(shape)
