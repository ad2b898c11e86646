"""The messages that a query is about."""

from dataclasses import dataclass
from os.path import abspath, basename

import numpy as np

from logtopics.errors import LogtopicsError
from logtopics.globs import matcher
from logtopics.queries.times import parse_time
from logtopics.sources.names import Workload, without_replica
from logtopics.state import activity, values
from logtopics.state.snapshot import Snapshot, name_in
from logtopics.tokens.levels import LEVELS
from logtopics.tokens.shapes import Origin

ORIGIN_FIELDS = ("program", "host", "source", *Workload._fields)

_FILTERED = {"program": "writer"}  # the name that an incident gives


@dataclass(frozen=True)
class Filters:
    """As typed. Several values of one kind are alternatives."""

    since: str | None = None
    until: str | None = None
    level: str | None = None  # the lowest
    program: tuple[str, ...] = ()
    host: tuple[str, ...] = ()
    source: tuple[str, ...] = ()
    namespace: tuple[str, ...] = ()
    workload: tuple[str, ...] = ()
    container: tuple[str, ...] = ()
    topic: tuple[int, ...] = ()
    text: str | None = None


class Selection:
    """`wanted` is by series, whatever the time; `counts` are those series' in the period."""

    def __init__(self, snapshot: Snapshot, filters: Filters) -> None:
        self.snapshot, self.filters = snapshot, filters
        self.wanted = _wanted(snapshot, filters)
        self.is_timed = bool(filters.since or filters.until)
        self.since, self.until = _period(snapshot, filters)
        counts = snapshot.series["count"]
        if self.is_timed:
            counts = activity.series_counts(snapshot, self.since, self.until)
        self.counts = counts * self.wanted
        self.messages = int(self.counts.sum())

    def rows(self, row_of_series: np.ndarray) -> np.ndarray:
        """The same rows, with -1 for the series that are not wanted."""
        return np.where(self.wanted, row_of_series, -1)

    def bins(self, most: int) -> activity.Bins:
        """Over as much of the period as the logs cover."""
        since = max(self.since, self.snapshot.oldest)
        until = max(min(self.until, self.snapshot.end + 1), since + 1)
        return activity.bins_over(self.snapshot, since, until, most)

    def history(self, row_of_series: np.ndarray, rows: int, bins: activity.Bins) -> np.ndarray:
        period = (self.since, self.until) if self.is_timed else (bins.start, bins.end)
        return activity.binned(self.snapshot, self.rows(row_of_series), rows, bins, period)


def totals(rows: np.ndarray, counts: np.ndarray, size: int) -> np.ndarray:
    """The sum of `counts` in each row. Row -1 is left out."""
    sums = np.zeros(size + 1, np.int64)
    np.add.at(sums, rows, counts)
    return sums[:size]


def passes(filters: Filters, origin: Origin, level: int) -> bool:
    """For a message that is read again, and so has no stored series."""
    return level >= LEVELS.index(filters.level or LEVELS[0]) and all(
        _is_named(name_in(origin, _FILTERED.get(field, field)), globs, field)
        for field in ORIGIN_FIELDS
        if (globs := getattr(filters, field))
    )


def _period(snapshot: Snapshot, filters: Filters) -> tuple[int, int]:
    since, until = snapshot.oldest, snapshot.horizon
    if filters.since:
        since = parse_time(filters.since, snapshot.present)
    if filters.until:
        until = parse_time(filters.until, snapshot.present, since if filters.since else None)
    if filters.since and filters.until and until <= since:
        raise LogtopicsError("--until is not after --since; swap them")
    return activity.whole_cells(snapshot, since, until)


def _wanted(snapshot: Snapshot, filters: Filters) -> np.ndarray:
    wanted: np.ndarray = snapshot.series["count"] > 0
    if filters.level:
        wanted &= snapshot.series["level"] >= LEVELS.index(filters.level)
    if filters.topic:
        wanted &= np.isin(snapshot.topic_of_series, filters.topic)
    if filters.text:
        wanted &= _has_text(snapshot, filters.text.casefold(), _period(snapshot, filters))
    for field in ORIGIN_FIELDS:
        if globs := getattr(filters, field):
            names, places = snapshot.names_of_series(_FILTERED.get(field, field))
            wanted &= np.take([_is_named(name, globs, field) for name in names], places)
    return wanted


def _is_named(name: str, globs: tuple[str, ...], field: str) -> bool:
    spellings = {name.casefold()}
    if field == "source":
        spellings.add(basename(name).casefold())
        globs += tuple(map(abspath, globs))
        if name in map(without_replica, globs):  # a state knows a pod's file by its workload
            return True
    globs = tuple(map(str.casefold, globs))
    return any(spelling in globs or matcher(globs)(spelling) for spelling in spellings)


def _has_text(snapshot: Snapshot, text: str, period: tuple[int, int]) -> np.ndarray:
    """By series: whether its template has the text, or a value does in the period."""
    in_template = [text in template.casefold() for template in snapshot.clusters.templates]
    shapes = [number for number, display in snapshot.displays() if text in display.casefold()]
    found = np.isin(snapshot.series["shape"], shapes)
    found |= np.take([*in_template, False], snapshot.cluster_of_series)
    named = [row[:2] for row in values.all_names(snapshot.connection) if text in row[2].casefold()]
    keys = [place << 32 | value for place, value in named]
    for cells in values.read_cells(snapshot.connection, *period) if keys else ():
        is_held = np.isin(cells["place"].astype(np.int64) << 32 | cells["value"], keys)
        found[cells["series"][is_held]] = True
    return found
