"""A warning or an error is new if none before it was like it, or if it holds a value that is news.

A value is a word of its shape or stands behind a mask. `values.is_news` judges both.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from logtopics.clusters.catalogue import Entry
from logtopics.clusters.statements import Statement
from logtopics.mining.pipeline import Pipeline
from logtopics.signals.values import is_news
from logtopics.tokens.shapes import OVERFLOW, WILDCARD
from logtopics.tokens.templates import merge_templates
from logtopics.tokens.tokeniser import DATA, tokenise
from logtopics.tokens.value_kinds import FEW, label_in
from logtopics.values.fillings import MARK, fillings_of, slot_of, values_in

_MOST_PEERS = 4 * FEW  # shapes, whose values are compared with a new one


class Novelty(NamedTuple):
    shape: int
    value: str = ""  # if only this is new
    place: int | str = 0  # of that value: its wildcard, from 1, or its field
    template: str = ""  # that has this wildcard


class Novelties:
    """Goes by the shapes that came before, so a restart or a rebuild changes nothing."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._told: set[int] = set()  # shapes that were news since the values were last judged
        self._catalogued = {entry.id: entry for entry in pipeline.catalogue.clusters}
        self._statements: dict[int, Statement] = {}  # by shape
        self._shapes: defaultdict[Statement, list[int]] = defaultdict(list)
        self._indexed_under: object = None

    def among(self, new_shapes: list[int]) -> Iterator[Novelty]:
        """Of warnings and errors that the engines have just placed, oldest first."""
        if not new_shapes:
            return
        pipeline, shapes = self._pipeline, self._pipeline.ledger.shapes
        self._index(set(new_shapes))
        cluster_of = pipeline.assignments()["cluster"]
        earlier = cluster_of.copy()
        earlier[new_shapes] = -1
        for shape in new_shapes:
            statement = pipeline.grouper.statement_of(shapes[shape])
            peers = self._peers(statement, cluster_of[shape], earlier)
            self._enter(shape, statement)
            earlier[shape] = cluster_of[shape]
            is_known = peers or self._entry(shape)
            if novelty := self._new_word(shape, peers) if is_known else Novelty(shape):
                self._told.add(shape)
                yield novelty

    def among_values(self) -> Iterator[tuple[Novelty, int, int]]:
        """Of the masked values seen since the last call, each with its series and its time."""
        pipeline, ledger = self._pipeline, self._pipeline.ledger
        told, self._told = self._told, set()
        messages: set[tuple[int, int, int]] = set()  # each is news once, whatever it brings
        while pipeline.values and pipeline.values.first_sights:
            self._index(set())
            series, time, number, text, seen, distinct = pipeline.values.first_sights.popleft()
            shape, place = ledger.shape_of(series), pipeline.values.places.get(number)
            is_told = shape in told and time <= ledger.series["first"][series]
            if not place or shape == OVERFLOW or is_told or (series, time, seen) in messages:
                continue
            if not is_news(place.pattern, place.kind.label, text, seen, distinct):
                continue
            cluster_of = pipeline.assignments()["cluster"]
            peers = self._peers(self._statements.get(shape), cluster_of[shape], cluster_of)
            if len(peers) > _MOST_PEERS:
                continue
            peers = [peer for peer in peers if self._pattern(peer) != place.pattern]
            template, key = self._template(shape, peers), place.slot
            if isinstance(key, int):
                fillings = fillings_of(template, ledger.shapes[shape], place.pattern) or []
                marks = ((at, MARK.findall(own)) for at, own in enumerate(fillings, 1))
                key = next((at for at, own in marks if key in map(slot_of, own)), 0)
            novelty = Novelty(shape, text, key, template)
            if self._is_news(novelty, peers, time, seen, distinct):
                messages.add((series, time, seen))
                yield novelty, series, time

    def _peers(
        self, statement: Statement | None, cluster: int, cluster_of: np.ndarray
    ) -> list[int]:
        """The shapes of its cluster, or with its wording. A topic is too broad to vouch for it."""
        peers = np.flatnonzero((cluster_of == cluster) & (cluster >= 0))[: _MOST_PEERS + 1].tolist()
        for wording in (statement, statement.with_logins_as_names()) if statement else ():
            peers += self._shapes.get(wording, [])[: _MOST_PEERS + 1]
        return sorted(set(peers))

    def _new_word(self, shape: int, peers: list[int]) -> Novelty | None:
        """The first in a new shape that is news."""
        ledger, statements = self._pipeline.ledger, map(self._statements.get, (shape, *peers))
        # Anyone can put any word in the place of an account.
        if len(peers) > _MOST_PEERS or any(s.has_account for s in statements if s):
            return None
        template, display = self._template(shape, peers), ledger.shapes[shape].display
        time = int(ledger.series["first"][ledger.series["shape"] == shape].min(initial=2**62))
        data = {token.text for token in tokenise(display) if token.setting & DATA}
        words = zip(values_in(template, display) or [], template.split(WILDCARD)[1:], strict=False)
        for position, (word, after) in enumerate(words, 1):
            novelty = Novelty(shape, word, position, template)
            is_value = WILDCARD not in word and not after.startswith("=")
            if is_value and data.isdisjoint(word.split()) and self._is_news(novelty, peers, time):
                return novelty
        return None

    def _is_news(
        self, novelty: Novelty, peers: list[int], time: int, seen: int = 0, distinct: int = 0
    ) -> bool:
        """By what the catalogue and the peers have held there."""
        (shape, value, place, template), pipeline = novelty, self._pipeline
        label = place if isinstance(place, str) else label_in(template.split(WILDCARD)[place - 1])
        if not is_news(template, label, value, sys.maxsize, 1):  # whatever they have held
            return False
        if entry := self._entry(shape):
            if entry.knows(value):
                return False
            seen, distinct = seen + 1, distinct + 1
        held: dict[int, str] = {}  # by shape
        masked: set[tuple[str, int | str]] = set()
        for peer in peers:
            own, pattern = pipeline.ledger.shapes[peer], self._pattern(peer)
            if isinstance(place, str):
                masked.add((pattern, place))
            elif place and (fillings := fillings_of(template, own, pattern)):
                marks = MARK.findall(fillings[place - 1])
                masked.update((pattern, slot_of(mark)) for mark in marks)
                if not marks:
                    held[peer] = fillings[place - 1]
        known = set(held.values())
        for own_seen, own_distinct, texts in (
            (pipeline.values.held_by(*at) for at in masked) if pipeline.values else ()
        ):
            if own_distinct > FEW:
                return False
            seen += own_seen
            known.update(texts)
        seen += self._messages(list(held), time) if held and value not in known else 0
        return value not in known and is_news(template, label, value, seen, distinct + len(known))

    def _messages(self, shapes: list[int], time: int) -> int:
        """About how many they had by then. A replay has counted the later ones too."""
        series = self._pipeline.ledger.series
        own = series.compress(np.isin(series["shape"], shapes, kind="table"))
        past = np.clip((time + 1 - own["first"]) / (own["last"] + 1 - own["first"]), 0, 1)
        return int(np.ceil(own["count"] @ past))

    def _entry(self, shape: int) -> Entry | None:
        return self._catalogued.get(self._pipeline.clusters.id_of(self._pipeline.cluster_of(shape)))

    def _template(self, shape: int, peers: list[int]) -> str:
        pipeline = self._pipeline
        texts = [pipeline.ledger.shapes[number].display for number in (shape, *peers)]
        entry = self._entry(shape)
        return merge_templates([*texts, entry.template] if entry else texts)

    def _pattern(self, shape: int) -> str:
        """Its text without the exceptions that follow it."""
        text, facts = self._pipeline.ledger.shapes[shape].key[:2]
        pattern, _, notes = text.rpartition(" [")
        return (
            pattern if pattern and notes.removesuffix("]").split(", ")[0] in facts.split() else text
        )

    def _index(self, new_shapes: set[int]) -> None:
        """Anew, if shapes have gone or their header has been learned since the last time."""
        shapes, grouper = self._pipeline.ledger.shapes, self._pipeline.grouper
        if (basis := (grouper.header_ends, self._pipeline.removals)) != self._indexed_under:
            self._indexed_under = basis
            self._statements.clear()
            self._shapes.clear()
            for number, shape in shapes.items():
                if shape.is_problem and number not in new_shapes:
                    self._enter(number, grouper.statement_of(shape))

    def _enter(self, shape: int, statement: Statement) -> None:
        self._statements[shape] = statement
        self._shapes[statement].append(shape)
