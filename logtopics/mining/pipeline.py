"""The way of a line: scanner, ledger, the two engines, store. Every interface drives this."""

import time
from collections.abc import Collection
from typing import NamedTuple, Protocol

import msgspec
import numpy as np

from logtopics.clusters.catalogue import Catalogue, read_catalogue
from logtopics.clusters.engine import Dendrogram
from logtopics.clusters.rebuilds import Rebuilds
from logtopics.scanner.scanner import Batch, Scanner
from logtopics.settings import Settings
from logtopics.sources.lines import Chunk
from logtopics.state import marks, schema
from logtopics.state.ledger import Ledger
from logtopics.state.staging import Changes, Staging
from logtopics.state.writer import Store
from logtopics.tokens.shapes import OVERFLOW, TITLE_WORDS
from logtopics.topics.model import TopicModel

_CELLS_IN_MEMORY = 2_000_000
_SYNC_SECONDS = 0.5  # at most between syncs, for a caller of `maintain`
_EXPIRY_SECONDS = 600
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
        self, settings: Settings, store: Store, online: bool = True, keeps_history: bool = True
    ) -> None:
        self.settings, self.store, self._online = settings, store, online
        self.observers: list[Observer] = []
        self.catalogue = read_catalogue(settings.catalogue) if settings.catalogue else Catalogue()
        self.dendrogram: Dendrogram | None = None
        self.topics: TopicModel | None = None
        self._rebuilds: Rebuilds | None = None
        self._next_sync = self._next_expiry = 0.0
        self._last_message = self._last_idle = time.monotonic()
        self._others_version = -1
        self._titles: dict[int, str] | None = None
        with schema.reading(store.path):
            self.ledger = Ledger(store, settings.limits, keeps_history)
            self.scanner = Scanner(settings, self.ledger, store.records("streams"))
            self._staging = Staging(store)
            # While the dendrogram is off, shapes keep their clusters for its return.
            self._resting_clusters = self._staging.assignments["cluster"].copy()
            self._start_engines()
        marks.adopt(store, self.catalogue.clusters)
        self.marks = marks.read_marks(store.connection)
        self._staging.add_settings(msgspec.json.encode(self.settings))

    def warm_up(self) -> None:
        """Compile the kernels, or load them, on a scratch state."""
        settings = Settings(engine=self.settings.engine, topics=self.settings.topics)
        scratch = Pipeline(settings, Store.in_memory())
        scratch.feed("", b'{"msg": "warming up"}\nwarming up the kernels\n')
        scratch.finish()
        scratch.close()

    def feed(self, source: str, chunk: Chunk, written_by: float | None = None) -> Batch:
        """Count whole lines. `written_by`, now by default, dates those without a year or time."""
        batch = self.scanner.feed(source, chunk, written_by)
        if not self._online and self.ledger.unsaved_cells > _CELLS_IN_MEMORY:
            with self.store.transaction(keep_open=True):
                self.ledger.save_history()
            self.ledger.history_saved()
        return batch

    def flush(self, source: str) -> Batch | None:
        """Count the source's last message without waiting for more lines."""
        return self.scanner.flush(source)

    def sync(self) -> None:
        """Bring the engines, and then the observers, up to date with the scanner."""
        ledger, table = self.ledger, self.ledger.table
        series, counts = ledger.take_fresh()
        started = time.monotonic()
        if not len(series):
            self._let_time_pass(series, started)
            return
        self._last_message = self._last_idle = started
        new, table.new = table.new, []
        redisplayed, table.redisplayed = table.redisplayed, set()
        if self._rebuilds:
            self._rebuilds.take_in(new, redisplayed, at_once=not self._online)
        if self.topics:
            self._titles = None
            self.topics.add(new, [ledger.shapes[number].text for number in new])
            by_shape = np.bincount(ledger.series["shape"][series], counts).astype(np.int64)
            by_shape[OVERFLOW] = 0
            shapes = np.flatnonzero(by_shape)
            self.topics.observe(shapes, by_shape[shapes], ledger.newest)
        for observer in self.observers:
            observer.update(Update(series, counts, new))
        self._next_sync = time.monotonic() + _SYNC_SECONDS

    def maintain(self) -> None:
        """Housekeeping, cheap enough for every turn of a loop."""
        clock = time.monotonic()
        if clock >= self._next_sync:
            self.sync()
        if self._rebuilds:
            self._rebuilds.advance(clock)
        self.tidy()

    def tidy(self) -> None:
        """Drop what the operator has had forgotten and, now and then, what has gone stale."""
        clock = time.monotonic()
        if (version := self.store.others_version()) != self._others_version:
            self._others_version = version
            self._follow_operator()
        if clock >= self._next_expiry:
            self._next_expiry = clock + _EXPIRY_SECONDS
            self.sync()
            self._drop_shapes(self.ledger.stale_shapes())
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
            self._titles = None

    def rebuild(self) -> None:
        """Rebuild the tree now, if shapes have come or gone since the last time."""
        self.sync()
        if self._rebuilds:
            self._rebuilds.settle()

    def sync_in_step(self) -> None:
        """`sync`, with rebuilds timed by growth and not by the clock, so that runs repeat."""
        self.sync()
        if self._rebuilds:
            self._rebuilds.settle_if_grown()

    def topic_titles(self) -> dict[int, str]:
        """Each topic's top words, which stand for a template when LDA runs alone."""
        if self._titles is None:
            top = self.topics.top_words(TITLE_WORDS) if self.topics else {}
            self._titles = {topic: " ".join(word for word, _ in top[topic]) for topic in top}
        return self._titles

    def commit(self, records: Changes | None = None) -> None:
        """Store all that changed, and `records`, or nothing. After StoreFull, call it again."""
        self.sync()
        self._staging.add(records or {})
        self._staging.add({"streams": self.scanner.changed_records()})
        if self.topics:
            self._staging.add({"topics": self.topics.changed_records()})
        for observer in self.observers:
            self._staging.add(observer.changed_records())
        self._staging.add_assignments(self.assignments())
        dendrogram = self.dendrogram
        if not (
            self._staging or self.ledger.has_unsaved or (dendrogram and dendrogram.has_unsaved)
        ):
            return
        with self.store.transaction():
            self.ledger.save()
            if dendrogram:
                dendrogram.save(self.store.connection)
            self._staging.save()
        self._staging.saved()
        self.ledger.saved()
        if dendrogram:
            dendrogram.saved()

    def assignments(self) -> np.ndarray:
        """ASSIGNMENT by shape number, as of the last `sync`."""
        length = max(self.ledger.table.highest_number + 1, len(self._staging.assignments))
        current = np.full(-(-length // schema.PAGE) * schema.PAGE, -1, schema.ASSIGNMENT)
        numbers = self.dendrogram.cluster_of[:length] if self.dendrogram else self._resting_clusters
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

    def close(self) -> None:
        """Abandon a rebuild that is under way. The store stays open."""
        if self._rebuilds:
            self._rebuilds.abandon()

    def _start_engines(self) -> None:
        settings, shapes = self.settings, self.ledger.shapes
        if settings.engine != "lda":
            self.dendrogram = Dendrogram(settings.clusters, shapes, self.catalogue)
            self.dendrogram.load(self.store.connection, self._resting_clusters)
            self._rebuilds = Rebuilds(self.dendrogram, shapes)
            if shapes:
                self._rebuilds.rebuild_now()
        if settings.engine != "dendrogram":
            self.topics = TopicModel(settings.topics, settings.seed, self.store.records("topics"))
            if self.catalogue.topics:
                self.topics.adopt(self.catalogue.topics)
            # The state may have been kept with this engine off.
            known = set(np.flatnonzero(self.topics.topic_of >= 0).tolist())
            self.topics.forget(sorted(known - shapes.keys()))
            missing = sorted(shapes.keys() - known)
            self.topics.add(missing, [shapes[number].text for number in missing])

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
            numbers = [number for name in forgotten if (number := self.dendrogram.number_of(name))]
            self._drop_shapes(np.flatnonzero(np.isin(self.dendrogram.cluster_of, numbers)).tolist())
            self._staging.add({marks.FORGOTTEN: dict.fromkeys(forgotten)})

    def _drop_shapes(self, shapes: Collection[int]) -> None:
        if not shapes:
            return
        self.ledger.drop_shapes(shapes)
        self._resting_clusters[[n for n in shapes if n < len(self._resting_clusters)]] = -1
        self.scanner.forget_forms()
        if self._rebuilds:
            self._rebuilds.forget(shapes)
        if self.topics:
            self.topics.forget(list(shapes))
