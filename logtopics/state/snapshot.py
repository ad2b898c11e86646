"""A state as the queries see it. Each part is read when it is first needed."""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from logtopics.durations import parse_duration
from logtopics.errors import LogtopicsError
from logtopics.settings import Settings
from logtopics.sources.names import workload_of
from logtopics.state import clock, history, marks, schema
from logtopics.tokens.shapes import OTHER_ORIGIN, Origin, Shape
from logtopics.topics.occurrences import Timeline
from logtopics.topics.records import open_records
from logtopics.topics.view import TopicView

_DAY = 86400


class Partition(NamedTuple):
    """Shapes sorted into rows: clusters, or topics."""

    ids: list[str]
    templates: list[str]
    of_shape: np.ndarray  # a row, or -1 for overflow


class Snapshot:
    def __init__(self, connection: sqlite3.Connection, is_live: bool = False) -> None:
        self.connection, self.is_live = connection, is_live
        stored = self.records("settings").get("current")
        self.settings = msgspec.json.decode(stored, type=Settings) if stored else Settings()
        stored = self.records("totals").get("lines")
        totals = msgspec.msgpack.decode(stored, type=tuple[int, int]) if stored else (0, 0)
        self.lines, self.cut_lines = totals
        self.series = schema.read_array(connection, "series", schema.SERIES)
        clock.mend_first_seen(self.series, self._cells_since)
        self.messages = int(self.series["count"].sum())
        self.topics_are_clusters = self.settings.engine == "lda"
        self.has_topics = self.settings.engine != "dendrogram"

    def records(self, section: str) -> schema.Records:
        return schema.Records(self.connection, section)

    def use_engine(self, engine: str | None) -> None:
        """Answer as if only this engine had run."""
        if engine in (None, "both", self.settings.engine):
            return
        if self.settings.engine != "both":
            raise LogtopicsError(
                f"this state was kept with --engine {self.settings.engine}; leave --engine out"
            )
        self.topics_are_clusters = self.has_topics = engine == "lda"

    @cached_property
    def clusters(self) -> Partition:
        if self.topics_are_clusters:
            return self.topics
        forgotten = {self.current_id(name) for name in marks.read_forgotten(self.connection)}
        stored = self.connection.execute("SELECT number, id, template FROM clusters")
        rows = [row for row in stored if row[1] not in forgotten]
        of_shape = _rows_of(self._assignments["cluster"], [row[0] for row in rows])
        return Partition([row[1] for row in rows], [row[2] for row in rows], of_shape)

    @cached_property
    def topics(self) -> Partition:
        view = self.topic_view
        ids = view.ids if self.has_topics else []
        titles = [view.summaries[id_] for id_ in ids]
        return Partition(list(map(str, ids)), titles, _rows_of(self._assignments["topic"], ids))

    @cached_property
    def topic_view(self) -> TopicView:
        return TopicView(open_records(self.records("topics")))

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline(self.topic_view.runs, self.series)

    @cached_property
    def cluster_of_series(self) -> np.ndarray:
        return self.clusters.of_shape.take(self.series["shape"])

    @cached_property
    def topic_of_series(self) -> np.ndarray:
        """Topic ids, or -1."""
        topics = self._assignments["topic"].take(self.series["shape"])
        return topics if self.has_topics else np.full_like(topics, -1)

    @cached_property
    def origins(self) -> list[Origin]:
        rows = self.connection.execute("SELECT * FROM origins ORDER BY number").fetchall()
        origins = [OTHER_ORIGIN] * (rows[-1][0] + 1 if rows else 1)
        for number, *fields in rows:
            origins[number] = Origin(*fields)
        return origins

    @cached_property
    def undated_sources(self) -> set[str]:
        """Scanned files in which no time was found."""
        return {schema.encode_key(key).decode(errors="replace") for key in self.records("undated")}

    def names_of_series(self, field: str) -> tuple[list[str], np.ndarray]:
        """The distinct names in a field of the origins, and each series' place among them."""
        places: dict[str, int] = {}
        by_origin = [places.setdefault(name_in(o, field), len(places)) for o in self.origins]
        return list(places), np.take(by_origin, self.series["origin"])

    def shapes(self, numbers: list[int] | None = None) -> dict[int, Shape]:
        if numbers is None:
            rows = self.connection.execute("SELECT * FROM shapes")
        else:
            listed = ",".join(f"{number:d}" for number in numbers)  # too many for parameters
            rows = self.connection.execute(f"SELECT * FROM shapes WHERE number IN ({listed})")
        return {number: Shape(*fields) for number, *fields in rows}

    @property
    def shape_count(self) -> int:
        return int(self.connection.execute("SELECT count(*) FROM shapes").fetchone()[0])

    def displays(self) -> Iterable[tuple[int, str]]:
        return self.connection.execute("SELECT number, display FROM shapes")

    @cached_property
    def aliases(self) -> dict[str, str]:
        return dict(self.connection.execute("SELECT old, new FROM aliases"))

    def current_id(self, cluster: str) -> str:
        return self.aliases.get(cluster, cluster)

    @cached_property
    def row_of(self) -> dict[str, int]:
        """A cluster's row, by its id or a former one."""
        rows = {cluster: row for row, cluster in enumerate(self.clusters.ids)}
        return {old: rows[new] for old, new in self.aliases.items() if new in rows} | rows

    @cached_property
    def marks(self) -> dict[str, marks.Mark]:
        return marks.by_current_id(marks.read_marks(self.connection), self.aliases)

    @cached_property
    def newest(self) -> int:
        """The time of the last message that can be believed."""
        last = self.series["last"]
        if not len(self._hours):
            return clock.latest_of(last) or int(last.max(initial=0))
        start = 60 * clock.last_believed(self._hours, partial(history.cells_of, self.connection))
        end = start + (3600 if history.is_coarse(self.connection, start, start) else 60)
        return int(last.max(initial=start, where=last < end))

    @cached_property
    def oldest(self) -> int:
        """Where the history begins."""
        expired = self.newest - parse_duration(self.settings.limits.retention)
        hours = self._hours[self._hours >= expired // 3600]
        if not len(hours):
            first = self.series["first"][self.series["count"] > 0]
            return int(first.min(initial=self.newest))
        start = 60 * int(history.cells_of(self.connection, int(hours[0]))["minute"].min())
        first = self.series["first"].min(initial=self.newest, where=self.series["count"] > 0)
        return min(max(int(first), start), self.newest)

    @cached_property
    def has_steady_clock(self) -> bool:
        """False for some minutes after the host's clock was set, or the host has booted."""
        return clock.HostClock.read(self.records("totals").get("clock")).is_steady

    @cached_property
    def end(self) -> int:
        """Up to when silence means that nothing was logged."""
        now = int(time.time())
        if self.is_live and self.has_steady_clock and now >= self.oldest:
            return max(now, min(self.newest, clock.latest_plausible()))
        return self.newest

    @cached_property
    def present(self) -> int:
        """What `2h` and `02:10` count back from: now, or the end of logs over a day old."""
        now = int(time.time())
        return self.end if self.is_live or 0 < self.newest < now - _DAY else now

    @cached_property
    def horizon(self) -> int:
        """The end of a period that is left open. What is dated ahead has happened too."""
        return self.end + _DAY

    def _cells_since(self, start: int) -> Iterator[np.ndarray]:
        hours = self._hours[self._hours >= start // 3600].tolist()
        return (history.cells_of(self.connection, hour) for hour in hours)

    @cached_property
    def _hours(self) -> np.ndarray:
        return history.stored_hours(self.connection)

    @cached_property
    def _assignments(self) -> np.ndarray:
        return schema.read_array(self.connection, "assignments", schema.ASSIGNMENT)


@contextmanager
def snapshot_beside_writer(path: Path) -> Iterator[Snapshot]:
    """For the writer's own process: `read_state` closes the file, which would drop its locks."""
    uri = f"{path.absolute().as_uri()}?mode=ro"
    try:
        with closing(sqlite3.connect(uri, uri=True, isolation_level=None)) as connection:
            connection.execute("BEGIN")
            yield Snapshot(connection, is_live=True)
    except sqlite3.OperationalError as error:
        raise LogtopicsError(f"cannot read {path} just now ({error})") from None


def _rows_of(assigned: np.ndarray, numbers: list[int]) -> np.ndarray:
    """Each assigned number's place in `numbers`, or -1."""
    rows = np.full(max(assigned.max(initial=0), *numbers, 0) + 2, -1)
    rows[numbers] = np.arange(len(numbers))
    return rows.take(assigned)


def name_in(origin: Origin, field: str) -> str:
    """A field of the origin, or of its source's workload, or else the "writer"."""
    if field == "writer":  # with no program in the line, the workload or the file names it
        name = origin.program or workload_of(origin.source).workload
        return name or os.path.basename(origin.source).partition(".log")[0]
    return str(getattr(origin if field in Origin._fields else workload_of(origin.source), field))
