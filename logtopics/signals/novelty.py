"""Tells a warning or error that was never seen from a known one with a new name in it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from logtopics.clusters.catalogue import hashed
from logtopics.clusters.statements import Statement
from logtopics.mining.pipeline import Pipeline
from logtopics.signals.values import is_news
from logtopics.tokens.levels import WARNING
from logtopics.tokens.shapes import OVERFLOW, WILDCARD
from logtopics.tokens.templates import merge_templates
from logtopics.tokens.value_kinds import FEW, label_in
from logtopics.values.fillings import MARK, fillings_of, slot_of, values_in

_FEW_WORDINGS = 16  # in a cluster; with more, another word in it is no surprise
_MOST_SHAPES = 200
_MOST_PEERS = 4 * FEW  # shapes, whose values are compared with a new one


class Novelty(NamedTuple):
    shape: int
    cluster: str
    subject: str = ""  # if only this is new
    is_new_word: bool = False  # in a known cluster, whose template may hide it
    place: int | str = 0  # where the subject is a value: its wildcard, from 1, or its field
    template: str = ""  # that has this wildcard


class Novelties:
    """Goes by the shapes that came before, so a restart or a rebuild changes nothing."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self.new_clusters = 0
        self._told: set[int] = set()  # shapes that were news since the values were last judged
        self._catalogued = {entry.id: entry.subjects for entry in pipeline.catalogue.clusters}
        self._statements: dict[int, Statement] = {}  # by shape
        self._seen: defaultdict[Statement, list[int]] = defaultdict(list)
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
                found = list(self._novelty(shape, cluster, cluster in known, cluster_of))
                if not found or found[0].is_new_word:  # then name the word, if its place is known
                    found = list(self._new_words(shape, cluster, cluster_of)) or found
                self._told.update(novelty.shape for novelty in found)
                yield from found
            known.add(cluster)
            cluster_of[shape] = cluster

    def among_values(self) -> Iterator[tuple[Novelty, int, int]]:
        """Of the masked values seen since the last call, each with its series and its time."""
        pipeline, ledger = self._pipeline, self._pipeline.ledger
        told, self._told = self._told, set()
        messages: set[tuple[int, int, int]] = set()  # each is news once, whatever it brings
        while pipeline.values and pipeline.values.first_sights:
            series, time, number, text, seen, distinct = pipeline.values.first_sights.popleft()
            shape, place = ledger.shape_of(series), pipeline.values.places.get(number)
            is_told = shape in told and time <= ledger.series["first"][series]
            if not place or shape == OVERFLOW or is_told or (series, time, seen) in messages:
                continue
            if not is_news(place.pattern, place.kind.label, text, seen, distinct):
                continue
            shapes = np.array(list(ledger.shapes))
            cluster = int(pipeline.clusters.numbers(np.array(shape)))
            is_peer = (pipeline.clusters.numbers(shapes) == cluster) & bool(pipeline.dendrogram)
            peers = [n for n in shapes[is_peer].tolist() if self._pattern(n) != place.pattern]
            template, key = self._template([shape, *peers[:_MOST_PEERS]]), place.slot
            if isinstance(key, int):
                fillings = fillings_of(template, ledger.shapes[shape], place.pattern) or []
                marks = ((at, MARK.findall(own)) for at, own in enumerate(fillings, 1))
                key = next((at for at, own in marks if key in map(slot_of, own)), 0)
            if len(peers) <= _MOST_PEERS and self._is_news(
                template, key, text, peers, seen, distinct
            ):
                novelty = Novelty(
                    shape, pipeline.clusters.id_of(cluster), text, False, key, template
                )
                messages.add((series, time, seen))
                yield novelty, series, time

    def _new_words(self, shape: int, cluster: int, cluster_of: np.ndarray) -> Iterator[Novelty]:
        """The first word of a new shape that its place has never held, if that is news."""
        pipeline, statement = self._pipeline, self._statements[shape]
        peers = set(self._seen[statement][: _MOST_PEERS + 2]) - {shape}
        if pipeline.dendrogram:
            peers.update(np.flatnonzero(cluster_of == cluster)[: _MOST_PEERS + 1].tolist())
        if not 0 < len(peers) <= _MOST_PEERS or statement.has_account:
            return
        template, name = self._template([shape, *peers]), pipeline.clusters.id_of(cluster)
        words = values_in(template, pipeline.ledger.shapes[shape].display) or []
        following = template.split(WILDCARD)[1:]
        for position, (word, after) in enumerate(zip(words, following, strict=False), 1):
            is_value = WILDCARD not in word and not after.startswith("=")
            if is_value and self._is_news(template, position, word, peers):
                yield Novelty(shape, name, word, False, position, template)
                return

    def _is_news(
        self,
        template: str,
        place: int | str,
        value: str,
        peers: Iterable[int],
        seen: int = 0,
        distinct: int = 0,
    ) -> bool:
        """By what the peers have held there, as words of their own or behind a mask."""
        ledger, keeper = self._pipeline.ledger, self._pipeline.values
        held: set[str] = set()
        masked: set[tuple[str, int | str]] = set()
        for peer in peers:
            shape, pattern = ledger.shapes[peer], self._pattern(peer)
            if isinstance(place, str):
                masked.add((pattern, place))
            elif place and (fillings := fillings_of(template, shape, pattern)):
                marks = MARK.findall(fillings[place - 1])
                masked.update((pattern, slot_of(mark)) for mark in marks)
                if not marks:
                    held.add(fillings[place - 1])
                    seen += int(ledger.series["count"][ledger.series["shape"] == peer].sum())
        for own_seen, own_distinct, texts in (
            (keeper.held_by(*at) for at in masked) if keeper else ()
        ):
            seen, distinct = seen + own_seen, distinct + own_distinct * (own_distinct > FEW)
            held.update(texts)
        label = place if isinstance(place, str) else label_in(template.split(WILDCARD)[place - 1])
        return value not in held and is_news(template, label, value, seen, distinct + len(held))

    def _template(self, shapes: list[int]) -> str:
        return merge_templates(self._pipeline.ledger.shapes[shape].display for shape in shapes)

    def _pattern(self, shape: int) -> str:
        """Its text without the exceptions that follow it."""
        text, facts = self._pipeline.ledger.shapes[shape].key[:2]
        pattern, _, notes = text.rpartition(" [")
        return (
            pattern if pattern and notes.removesuffix("]").split(", ")[0] in facts.split() else text
        )

    def _novelty(
        self, shape: int, cluster: int, is_known: bool, cluster_of: np.ndarray
    ) -> Iterator[Novelty]:
        statement = self._pipeline.grouper.statement_of(self._pipeline.ledger.shapes[shape])
        name, subject, is_seen = (
            self._pipeline.clusters.id_of(cluster),
            statement.subject,
            bool(self._seen.get(statement) or self._seen.get(statement.with_logins_as_names())),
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
        self._seen[statement].append(shape)
        self._with_subject[statement.subject].append(shape)
