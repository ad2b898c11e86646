"""The pipeline, for programs that want to embed it."""

import os
import sqlite3
import time
from collections.abc import Iterable
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from logtopics.errors import LogtopicsError
from logtopics.mining.items import as_chunk, first_lines, series_of_items
from logtopics.mining.labels import Label, LineFollower, label_of, series_labels
from logtopics.mining.lookup import Lookup
from logtopics.mining.pipeline import Pipeline
from logtopics.settings import Distance, Settings, load_settings
from logtopics.signals.keeper import Keeper
from logtopics.state import schema
from logtopics.state.marks import copy_marks
from logtopics.state.reader import copy_to_memory, read_state
from logtopics.state.writer import Store

__all__ = ["ClusterSummary", "Label", "Miner", "TopicSummary"]

_SOURCE = "api"
_BATCH = 12288  # lines
_LINES_BETWEEN_COMMITS = 1 << 22
_TOPIC_WORDS = 10


class ClusterSummary(NamedTuple):
    id: str
    count: int  # type: ignore[assignment]
    template: str


class TopicSummary(NamedTuple):
    id: int
    count: int  # type: ignore[assignment]
    words: list[str]


class Miner:
    """Learns clusters and topics from lines, in memory. Use it from one thread at a time."""

    def __init__(
        self,
        *,
        engine: Literal["both", "lda", "dendrogram"] | None = None,
        distance: Distance | None = None,
        topics: int | Literal["auto"] | None = None,
        seed: int | None = None,
        config: str | os.PathLike[str] | None = None,
        keep_values: bool = False,
    ) -> None:
        """The arguments override the settings in the TOML file `config`.

        With `keep_values`, a saved state has the values of its messages, and `add` is slower.
        """
        flags = {
            "engine": engine,
            "clusters.distance": distance,
            "topics.count": topics,
            "seed": seed,
        }
        settings = load_settings(Path(config) if config else None, flags)
        self._start(settings, Store.in_memory(), keep_values)

    @classmethod
    def load(cls, directory: str | os.PathLike[str], keep_values: bool = False) -> Miner:
        """Continue, in memory, from what `save`, `scan --state` or the daemon stored."""
        with read_state(Path(directory)) as stored:
            store = Store(copy_to_memory(stored), Path("memory"), None)
        if "current" not in store.records("settings"):
            raise LogtopicsError(f"the state in {directory} is empty; start a new Miner")
        miner = cls.__new__(cls)
        miner._start(
            msgspec.json.decode(store.records("settings")["current"], type=Settings),
            store,
            keep_values,
        )
        miner._directories.add(Path(directory).resolve())
        return miner

    def add(self, line: str | bytes) -> Label:
        """Learn from one line, or from a message with its stack trace, and label it."""
        data = line.encode(errors="surrogatepass") if isinstance(line, str) else bytes(line)
        series = self._scanner.count_alone(_SOURCE, data.removesuffix(b"\n"))
        if series is None:
            return self.add_many([data])[0]
        if self._ledger.lines >= self._commit_at:
            self._commit()
        return self._labels[series]

    def add_many(self, lines: Iterable[str] | Iterable[bytes]) -> list[Label]:
        """One label for each item. Lines of a stack trace get their message's."""
        if isinstance(lines, str | bytes):
            raise TypeError("add_many takes several lines; for one, use add")
        follower, items = LineFollower(), iter(lines)
        starts, parts = [np.zeros(0, np.int64)], []
        try:
            while batch := list(islice(items, _BATCH)):
                self._scanner.expect_messages(_SOURCE)
                fed = self._pipeline.feed(_SOURCE, as_chunk(batch), time.time())
                line_count = len(fed.lines) - len(fed.held_numbers)
                starts.append(first_lines(batch, line_count) + fed.first_number)
                parts.append(follower.take(fed))
                if self._ledger.lines >= self._commit_at:
                    self._commit()
        finally:  # should `lines` raise, what it gave is still learned
            parts.append(follower.take(self._pipeline.flush(_SOURCE)))
            if self._ledger.table.new or self._ledger.table.redisplayed:
                self._sync()
        return self._labels.take(series_of_items(np.concatenate(starts), parts))

    def match(self, line: str | bytes) -> Label | None:
        """The label that a line would get, or None if it would found a cluster. Learns nothing."""
        return self._lookup.label(as_chunk([line]))

    def values(self, line: str | bytes) -> list[str] | None:
        """The line's text at each <*> of the template that `match` gives it, or None."""
        return self._lookup.values(as_chunk([line]))

    def resolve(self, cluster: str) -> str:
        """The id that a cluster goes by now, should it have been merged into another."""
        return self._pipeline.clusters.aliases.get(cluster, cluster)

    def clusters(self) -> list[ClusterSummary]:
        """Largest first, after rebuilding the tree if there are new shapes."""
        self._pipeline.rebuild()
        self._labels = series_labels(self._pipeline)
        totals: dict[tuple[str, str], int] = {}
        for label, count in self._counted():
            key = (str(label.cluster), str(label.template))
            totals[key] = totals.get(key, 0) + count
        found = (
            ClusterSummary(name, count, template) for (name, template), count in totals.items()
        )
        return sorted(found, key=lambda cluster: (-cluster.count, cluster.id))

    def topics(self) -> list[TopicSummary]:
        """Largest first."""
        self._sync()
        if not self._pipeline.topics:
            return []
        view = self._pipeline.topics.view
        top = {topic: view.top_words(topic, _TOPIC_WORDS) for topic in view.ids}
        totals = dict.fromkeys(top, 0)
        for label, count in self._counted():
            totals[label.topic or 0] += count
        found = (TopicSummary(id_, totals[id_], [word for word, _ in top[id_]]) for id_ in top)
        return sorted(found, key=lambda topic: (-topic.count, topic.id))

    def save(self, directory: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write a state that `load` and the command line's --state can read."""
        path = Path(directory).resolve()
        if (path / schema.FILE_NAME).exists() and not (overwrite or path in self._directories):
            raise LogtopicsError(f"{path} holds another state; pass overwrite=True to replace it")
        self._pipeline.commit()
        with closing(Store.open(path)) as target:
            try:
                if path in self._directories:  # names and mutes may have been set since
                    copy_marks(target.connection, self._pipeline.store.connection)
                target.replace_by(self._pipeline.store)
            except sqlite3.Error as error:
                raise LogtopicsError(f"cannot write {path}: {error}; check its disk") from None
        self._directories.add(path)

    def _start(self, settings: Settings, store: Store, keep_values: bool) -> None:
        self._pipeline = Pipeline(settings, store, keeps_values=keep_values)
        self._scanner, self._ledger = self._pipeline.scanner, self._pipeline.ledger
        self._pipeline.observers.append(Keeper(self._pipeline))
        self._pipeline.tidy()
        self._lookup = Lookup(self._pipeline, _SOURCE)
        self._labels = series_labels(self._pipeline)
        self._directories: set[Path] = set()
        self._commit_at = self._ledger.lines + _LINES_BETWEEN_COMMITS

    def _sync(self) -> None:
        self._pipeline.sync_in_step()
        self._labels = series_labels(self._pipeline)

    def _commit(self) -> None:
        """Into the store in memory, which is what keeps the history bounded."""
        self._pipeline.tidy()
        self._sync()
        self._pipeline.commit()
        self._commit_at = self._ledger.lines + _LINES_BETWEEN_COMMITS

    def _counted(self) -> Iterable[tuple[Label, int]]:
        counts = np.bincount(self._ledger.series["shape"], self._ledger.series["count"])
        return ((label_of(self._pipeline, n), int(counts[n])) for n in self._ledger.shapes)
