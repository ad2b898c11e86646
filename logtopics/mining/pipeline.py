"""The way of a line: scanner, ledger, the two engines, store. Every interface drives this."""

import math
import time
from collections.abc import Hashable, Mapping
from itertools import product
from string import ascii_lowercase
from typing import NamedTuple, Protocol

import msgspec
import numpy as np

from logtopics.clusters import places
from logtopics.clusters.catalogue import Catalogue, read_catalogue
from logtopics.clusters.grouping import Grouper
from logtopics.clusters.rebuilds import LiveDendrogram
from logtopics.mining.engines import Clusters, TopicsAsClusters
from logtopics.mining.housekeeping import fold_shapes, shed_shapes
from logtopics.scanner.scanner import Batch, Scanner
from logtopics.settings import Settings
from logtopics.sources.lines import Chunk
from logtopics.state import marks, schema
from logtopics.state.cluster_table import ClusterTable
from logtopics.state.ledger import Ledger
from logtopics.state.staging import Changes, Staging
from logtopics.state.writer import Store
from logtopics.tokens.outcomes import Outcomes
from logtopics.tokens.shapes import OVERFLOW, Shape
from logtopics.topics.catalogue import parse_description
from logtopics.topics.model import TopicModel
lazy from logtopics.values.keeper import ValueKeeper  # a plain scan starts sooner without it

_CELLS_IN_MEMORY = 2_000_000
_SYNC_SECONDS = 0.5  # at most between syncs, for a caller of `maintain`
_EXPIRY_SECONDS = 600
_BACKLOG_EXPIRY_SECONDS = 10  # once a day of messages has passed
_IDLE_STEP_SECONDS = 30


class Update(NamedTuple):
    """What the engines have just taken in."""

    series: np.ndarray  # numbers into `ledger.series`
    counts: np.ndarray  # new messages of each
    new_shapes: list[int]


class Observer(Protocol):
    def update(self, update: Update) -> None: ...

    def changed_records(self) -> Changes:
        """To be stored with the next commit."""
        ...


class Pipeline:
    """Online, the engines follow the stream. Otherwise they run once, at `finish`."""

    def __init__(
        self,
        settings: Settings,
        store: Store,
        online: bool = True,
        keeps_history: bool = True,
        keeps_values: bool = True,
    ) -> None:
        self.settings, self.store, self._online = settings, store, online
        self.observers: list[Observer] = []
        self.catalogue = Catalogue()
        if settings.catalogue:
            self.catalogue = read_catalogue(settings.catalogue, settings.clusters.outcome_words)
        self.dendrogram: LiveDendrogram | None = None
        self.topics: TopicModel | None = None
        self._next_sync = 0.0
        self._expired_at = (float("-inf"), 0.0)  # by the clock, and by message time
        self._last_message = self._last_idle = time.monotonic()
        self._others_version = -1
        self._folded_size = 0
        self.removals = 0  # how often shapes have been taken out of the table
        outcomes = Outcomes(settings.clusters.outcome_words)
        with schema.reading(store.path):
            self.places = places.Places(settings.clusters, outcomes, store.records(places.SECTION))
            self.ledger = Ledger(store, settings.limits, keeps_history)
            self.ledger.table.statement_of = self._statement_of
            streams = store.records("streams")
            self.scanner = Scanner(settings, self.ledger, outcomes, self.places.fold_shape, streams)
            self.values: ValueKeeper | None = None
            if keeps_history and keeps_values:
                self.values = ValueKeeper(store.connection, self.ledger, self.scanner)
            self._staging = Staging(store)
            # While the dendrogram is off, shapes keep their clusters for its return.
            self._table = ClusterTable(store.connection, self._staging.assignments["cluster"])
            shared = {e.id: marks.Mark(e.name, e.muted) for e in self.catalogue.clusters}
            topics = (
                parse_description(self.catalogue.topics).topics if self.catalogue.topics else []
            )
            marks.adopt(store, shared | {str(topic.id): marks.Mark(topic.name) for topic in topics})
            self.marks = marks.read_marks(store.connection)
            self.clusters = self._start_engines(
                Grouper(settings.clusters, outcomes, self.places, {})
            )
        self.ledger.table.set_dormant(self.ledger.dormant_shapes())
        self._staging.add_settings(msgspec.json.encode(self.settings))

    @property
    def grouper(self) -> Grouper:
        return self.clusters.grouper

    def warm_up(self) -> None:
        """Compile the kernels, or load them, on a scratch state."""
        settings = Settings(engine=self.settings.engine, topics=self.settings.topics)
        scratch = Pipeline(settings, Store.in_memory())
        scratch.feed("", b'{"msg": "warming up"}\nwarming up with password=kernels\n')
        names = product(b"xz", ascii_lowercase.encode())  # enough of them for a mask
        scratch.feed("", b"".join(b"warming up for q%c%c\n" % name for name in names))
        scratch.feed("", b"2020-01-01 00:00:00 warming up\n2020-01-01 00:10:00 ready\n")
        scratch.finish()
        scratch.commit()

    def feed(self, source: str, chunk: Chunk, written_by: float | None = None) -> Batch:
        """Count whole lines. `written_by`, now by default, dates those without a year or time."""
        batch = self.scanner.feed(source, chunk, written_by)
        if self.topics:
            self.topics.arrive(source)
        has_many_values = self.values and self.values.is_due
        if not self._online and (self.ledger.unsaved_cells > _CELLS_IN_MEMORY or has_many_values):
            with self.store.transaction(keep_open=True):
                self.ledger.save_history()
                if self.values:
                    self.values.save()
            self.ledger.history_saved()
            if self.values:
                self.values.saved()
        return batch

    def flush(self, source: str) -> Batch | None:
        """Count the source's last message without waiting for more lines."""
        batch = self.scanner.flush(source)
        if self.topics:
            self.topics.arrive(source, is_behind=False)
        return batch

    def close_source(self, source: str, written_by: float | None = None) -> Batch:
        """The source has ended: count all that is left."""
        self._staging.add({"undated": {source: b"" if self.scanner.is_undated(source) else None}})
        batch = self.scanner.close(source, written_by)
        self.flush(source)
        return batch

    def sync(self) -> None:
        """Bring the engines, and then the observers, up to date with the scanner."""
        ledger, table = self.ledger, self.ledger.table
        series, counts = ledger.take_fresh()
        started = time.monotonic()
        if not len(series):
            self._let_time_pass(series, started)
            return
        self._last_message = self._last_idle = started
        if self.topics:
            self.topics.observe(series, counts, ledger.newest)
        new, table.new = table.new, []
        redisplayed, table.redisplayed = table.redisplayed, set()
        self.clusters.take_in(new, redisplayed, at_once=not self._online)
        for observer in self.observers:
            observer.update(Update(series, counts, new))
        self._next_sync = time.monotonic() + _SYNC_SECONDS

    def maintain(self) -> None:
        """Housekeeping, cheap enough for every turn of a loop."""
        clock = time.monotonic()
        if clock >= self._next_sync:
            self.sync()
        if self.topics:
            self.topics.let_time_pass()
        self.clusters.advance(clock)
        self.tidy()

    def tidy(self) -> None:
        """Drop what the operator has had forgotten and, now and then, what has gone stale."""
        clock = time.monotonic()
        if (version := self.store.others_version()) != self._others_version:
            self._others_version = version
            self._follow_operator()
        last, newest = self._expired_at
        is_backlog = self._online and self.ledger.newest > newest + 86400
        if clock >= last + (_BACKLOG_EXPIRY_SECONDS if is_backlog else _EXPIRY_SECONDS):
            self.sync()
            self._expired_at = clock, self.ledger.newest
            self._make_room()
            joined = self.ledger.join_retired_series() if self._online else {}
            if joined and self.topics:
                self.topics.join_series(joined)
            if self.ledger.fold_stale_series():
                self.scanner.forget_forms()

    def finish(self) -> None:
        """The input has ended: count what is open, and let both engines settle."""
        for source in self.scanner.sources():
            self.scanner.close(source)
        self.sync()
        self.rebuild()
        if self.topics:
            self.topics.settle()

    def rebuild(self) -> None:
        """Rebuild the tree now, if shapes have come or gone since the last time."""
        self.sync()
        self.clusters.settle()

    def sync_in_step(self) -> None:
        """`sync`, with rebuilds timed by growth and not by the clock, so that runs repeat."""
        self.sync()
        self.clusters.settle(only_if_grown=True)

    def commit(self, records: Changes | None = None, most_examples: float = math.inf) -> None:
        """Store all that changed, and `records`, or nothing. After StoreFull, call it again."""
        self.sync()
        self._staging.add(records or {})
        self._staging.add({"streams": self.scanner.changed_records()})
        self._staging.add({places.SECTION: self.places.changed_records()})
        if self.topics:
            self._staging.add({"topics": self.topics.changed_records()})
        for observer in self.observers:
            self._staging.add(observer.changed_records())
        self._staging.add_assignments(self.assignments())
        if not (self._staging or self.ledger.has_unsaved or self._table.has_unsaved):
            return
        with self.store.transaction():
            self.ledger.save(most_examples)
            if self.values:
                self.values.save()
            self._table.save(self.store.connection)
            self._staging.save()
        for part in (self._staging, self.ledger, self._table):
            part.saved()
        if self.values:
            self.values.saved()

    def cluster_of(self, shape: int) -> int:
        """Its number, for a shape that has been placed."""
        return int(self.clusters.numbers(np.array(shape)))

    def assignments(self) -> np.ndarray:
        """ASSIGNMENT by shape number, as of the last `sync`."""
        length = max(self.ledger.table.highest_number + 1, len(self._staging.assignments))
        current = np.full(-(-length // schema.PAGE) * schema.PAGE, -1, schema.ASSIGNMENT)
        numbers = self._table.cluster_of[:length]
        current["cluster"][: len(numbers)] = np.where(numbers > 0, numbers, -1)
        if self.topics:
            ids = self.topics.topic_of[:length]
            current["topic"][: len(ids)] = ids
        return current

    def reconfigure(self, settings: Settings) -> None:
        """Apply what can change while running: the sources' rules, exclusions and limits."""
        self.settings = msgspec.structs.replace(
            self.settings, sources=settings.sources, input=settings.input, limits=settings.limits
        )
        self.ledger.limits, self.ledger.table.cap = settings.limits, settings.limits.shapes
        self.scanner.reconfigure(self.settings)
        self._staging.add_settings(msgspec.json.encode(self.settings))

    def _start_engines(self, grouper: Grouper) -> Clusters:
        settings, shapes = self.settings, self.ledger.shapes
        if settings.engine != "lda":
            self.dendrogram = LiveDendrogram(
                grouper, shapes, self._table, self.catalogue, lambda: self.marks
            )
            has_new_rules = self._staging.add_tree_settings(settings.clusters)
            has_unplaced = np.count_nonzero(self._table.cluster_of) < len(shapes)
            if shapes and (has_new_rules or has_unplaced or self.catalogue.clusters):
                self.dendrogram.rebuild(may_split=has_new_rules)
        if settings.engine != "dendrogram":
            self.topics = TopicModel(
                settings, self.ledger, self.store.records("topics"), self._online
            )
            if self.catalogue.topics:
                self.topics.adopt(self.catalogue.topics)
            if not self.dendrogram:
                return TopicsAsClusters(self.topics, shapes, grouper)
        assert self.dendrogram
        return self.dendrogram

    def _statement_of(self, shape: Shape) -> tuple[Hashable, bool]:
        statement = self.grouper.statement_of(shape)
        return statement.without_fields(), statement.is_plain

    def _let_time_pass(self, nothing: np.ndarray, clock: float) -> None:
        """In a silence, the topic model's view of "recently" must still move on."""
        if self.topics and self._online and clock >= self._last_idle + _IDLE_STEP_SECONDS:
            self._last_idle = clock
            self.topics.observe(nothing, nothing, self.ledger.newest + clock - self._last_message)

    def _follow_operator(self) -> None:
        self.marks = marks.read_marks(self.store.connection)
        forgotten = marks.read_forgotten(self.store.connection)
        if forgotten and self.dendrogram:
            self.sync()
            numbers = [number for name in forgotten if (number := self._table.number_of(name))]
            shapes = np.flatnonzero(np.isin(self._table.cluster_of, numbers)).tolist()
            self._remove_shapes(dict.fromkeys(shapes, OVERFLOW))
            self._staging.add({marks.FORGOTTEN: dict.fromkeys(forgotten)})

    def _make_room(self) -> None:
        ledger, table = self.ledger, self.ledger.table
        self._table.make_room(table.highest_number)
        cluster_numbers = self._table.cluster_of.tolist()

        def cluster_of(shape: int) -> Hashable:
            return cluster_numbers[shape] or (not self.dendrogram and table.shapes[shape].facts)

        if len(table.shapes) > max(self._folded_size * 1.25, table.cap // 10):
            before = dict(table.shapes)
            self._remove_shapes(fold_shapes(ledger, self.places, cluster_of))
            if self.topics:
                self.topics.reword(
                    [n for n, shape in table.shapes.items() if shape is not before[n]]
                )
            self._folded_size = len(table.shapes)
        if table.has_refused:  # what overflowed may fit now
            self.scanner.forget_forms()
        table.set_dormant(ledger.dormant_shapes())
        marked = set(map(self._table.number_of, self.marks))
        self._remove_shapes(shed_shapes(ledger, cluster_of, marked))

    def _remove_shapes(self, successors: Mapping[int, int]) -> None:
        if not successors:
            return
        self.removals += 1
        if self.values:
            self.values.forget({n for n, successor in successors.items() if successor == OVERFLOW})
        self.ledger.remove_shapes(successors)
        self._table.remove(successors)
        self.scanner.forget_forms()
        self.clusters.forget()
        if self.topics:
            self.topics.forget(successors)
