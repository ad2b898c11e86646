"""What is in the logs: clusters, with their counts."""

from collections import defaultdict
from datetime import datetime

import msgspec
import numpy as np

from logtopics.queries.selection import Selection, totals
from logtopics.queries.times import moment
from logtopics.state import activity
from logtopics.state.marks import Mark
from logtopics.tokens.levels import LEVELS

SPARK_BINS = 12

_UNMARKED = Mark()


class Value(msgspec.Struct, gc=False):
    value: str
    count: int


class ClusterRow(msgspec.Struct, gc=False):
    id: str
    count: int
    template: str
    level: str  # the highest
    program: str  # that wrote the most
    programs: list[Value]
    topic: int | None
    first_seen: datetime
    last_seen: datetime
    name: str | None
    muted: bool
    history: list[int] | None = None


class Timeline(msgspec.Struct):
    """Where the bins of a `history` lie."""

    start: datetime
    step_seconds: int


class ClusterList(msgspec.Struct):
    lines: int
    messages: int
    overflow: int
    since: datetime | None
    until: datetime | None
    cluster_count: int  # before any limit
    timeline: Timeline | None
    clusters: list[ClusterRow]


class ClusterTable:
    """The selection's figures for every cluster, as columns."""

    def __init__(self, selection: Selection) -> None:
        self.selection, snapshot = selection, selection.snapshot
        series, size = snapshot.series, len(snapshot.clusters.ids)
        self.of_series = rows = selection.rows(snapshot.cluster_of_series)
        self.counts = totals(rows, selection.counts, size)
        self.first = -_largest(rows, -series["first"], size)
        self.last_of_series = series["last"]
        if selection.filters.until:
            self.last_of_series = activity.last_before(snapshot, selection.until)
        self.last = _largest(rows, self.last_of_series, size)
        self.levels = _largest(rows, series["level"], size)

    def order(self, by: str = "count") -> np.ndarray:
        """The rows that have messages."""
        keys = {
            "count": -self.counts,
            "rarity": self.counts,
            "age": -self.first,
            "recent": -self.last,
            "level": -self.levels,
        }
        ids = np.array(self.selection.snapshot.clusters.ids, str)
        order = np.lexsort((ids, -self.levels, -self.counts, keys[by]))
        return order[self.counts[order] > 0]

    def describe(self, rows: np.ndarray) -> list[ClusterRow]:
        snapshot = self.selection.snapshot
        (ids, templates, _), marks = snapshot.clusters, snapshot.marks
        programs, program_of_series = snapshot.names_of_series("program")
        writers = self.writers("program")
        columns = (
            *(self.counts, self.levels, self._commonest(program_of_series)),
            *(self._commonest(snapshot.topic_of_series + 1) - 1, self.first, self.last),
        )
        return [
            ClusterRow(
                ids[row],
                count,
                templates[row],
                LEVELS[level],
                programs[program],
                writers[row],
                topic if topic >= 0 else None,
                moment(first),
                moment(last),
                *marks.get(ids[row], _UNMARKED),
            )
            for row, count, level, program, topic, first, last in zip(
                rows.tolist(), *(column[rows].tolist() for column in columns), strict=True
            )
        ]

    def writers(self, field: str) -> defaultdict[int, list[Value]]:
        """By cluster: its programs, hosts or sources with their own counts, the largest first."""
        names, places = self.selection.snapshot.names_of_series(field)
        used = np.flatnonzero(self.selection.counts)
        pairs, at = np.unique(self.of_series[used] * len(names) + places[used], return_inverse=True)
        counts = totals(at, self.selection.counts[used], len(pairs))
        order, writers = (-counts).argsort(kind="stable"), defaultdict(list)
        for pair, count in zip(pairs[order].tolist(), counts[order].tolist(), strict=True):
            if name := names[pair % len(names)]:
                writers[pair // len(names)].append(Value(name, count))
        return writers

    def _commonest(self, values: np.ndarray) -> np.ndarray:
        """By cluster, the value with the most messages. Past messages break ties."""
        used = np.flatnonzero(self.of_series >= 0)
        width = int(values.max(initial=0)) + 1
        pairs, places = np.unique(self.of_series[used] * width + values[used], return_inverse=True)
        weights = self.selection.counts[used] + self.selection.snapshot.series["count"][used] * 1e-9
        sums, rows = np.bincount(places, weights), pairs // width
        most, commonest = np.zeros(len(self.counts)), np.zeros(len(self.counts), np.int64)
        np.maximum.at(most, rows, sums)
        winners = sums == most[rows]
        commonest[rows[winners]] = pairs[winners] % width
        return commonest


def list_clusters(
    selection: Selection, sort: str = "count", limit: int | None = None, bin_count: int = 0
) -> ClusterList:
    table = ClusterTable(selection)
    order = table.order(sort)
    shown, timeline = order[:limit], None
    rows = table.describe(shown)
    if bin_count:
        bins = selection.bins(bin_count)
        timeline = Timeline(moment(bins.start), bins.step)
        history = selection.history(table.of_series, len(table.counts), bins)
        for row, counts in zip(rows, history[shown].tolist(), strict=True):
            row.history = counts
    return ClusterList(
        lines=selection.snapshot.lines,
        messages=selection.messages,
        overflow=selection.messages - int(table.counts.sum()),
        since=moment(selection.since) if selection.filters.since else None,
        until=moment(selection.until) if selection.filters.until else None,
        cluster_count=len(order),
        timeline=timeline,
        clusters=rows,
    )


def _largest(rows: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    largest = np.full(size + 1, -(2**62))
    np.maximum.at(largest, rows, values.astype(np.int64))
    return largest[:size]
