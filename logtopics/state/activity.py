"""Counts over time, from the stored history."""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from logtopics.state.history import is_coarse
from logtopics.state.schema import CELL
from logtopics.state.snapshot import Snapshot

_LONGEST_MEMORY = 36 * 24  # hours: five beats of a weekly job


class Activity(NamedTuple):
    """Messages over time by row, such as a cluster. Minutes and hours count from the epoch."""

    first_hour: int
    hourly: np.ndarray  # [hour, row]
    start: int  # the first minute with any message
    fine_from: int  # from this minute on, the messages are also in the next three
    rows: np.ndarray
    minutes: np.ndarray
    counts: np.ndarray


class Bins(NamedTuple):
    """Equal stretches of time, in whole minutes."""

    start: int  # seconds
    step: int
    size: int

    @property
    def end(self) -> int:
        return self.start + self.step * self.size


def whole_cells(snapshot: Snapshot, since: int, until: int) -> tuple[int, int]:
    """The period, widened to whole minutes, or to whole hours where history is by the hour."""
    first, last = (
        3600 if is_coarse(snapshot.connection, time, time) else 60 for time in (since, until)
    )
    return since // first * first, -(-until // last) * last


def bins_over(snapshot: Snapshot, since: int, until: int, most: int) -> Bins:
    """At most `most` bins that cover the period and end with it."""
    is_hourly = until - since > 3 * 3600 * most or is_coarse(snapshot.connection, since, until)
    unit = 3600 if is_hourly else 60
    first, end = since // unit, max(-(-until // unit), since // unit + 1)
    step = -(-(end - first) // most)
    size = -(-(end - first) // step)
    return Bins((end - size * step) * unit, step * unit, size)


def _hours_of(snapshot: Snapshot, since: int, until: int) -> Iterator[tuple[int, np.ndarray]]:
    """The period's cells, an hour or less at a time, which keeps them in the CPU's cache."""
    query = "SELECT hour, cells FROM history WHERE hour BETWEEN ? AND ? ORDER BY hour"
    for hour, blob in snapshot.connection.execute(query, (since // 3600, (until - 1) // 3600)):
        cells = np.frombuffer(blob, CELL)
        if hour * 3600 < since or (hour + 1) * 3600 > until:
            cells = cells[(cells["minute"] >= since // 60) & (cells["minute"] < until // 60)]
        yield hour, cells


def series_counts(snapshot: Snapshot, since: int, until: int) -> np.ndarray:
    counts = np.zeros(len(snapshot.series), np.int64)
    for _, cells in _hours_of(snapshot, since, until):
        np.add.at(counts, cells["series"].astype(np.intp), cells["count"].astype(np.int64))
    return counts


def binned(
    snapshot: Snapshot, row_of_series: np.ndarray, rows: int, bins: Bins, period: tuple[int, int]
) -> np.ndarray:
    """The period's messages by [row, bin]. Series in row -1 are left out."""
    counts = np.zeros((bins.size, rows + 1), np.int64)
    row_of_series = np.where(row_of_series < 0, rows, row_of_series).astype(np.intp)
    for hour, cells in _hours_of(snapshot, max(period[0], bins.start), min(period[1], bins.end)):
        places = row_of_series.take(cells["series"])
        first, last = ((hour * 3600 + offset - bins.start) // bins.step for offset in (0, 3599))
        if first != last:
            first = 0
            places += (cells["minute"] - bins.start // 60) // (bins.step // 60) * (rows + 1)
        np.add.at(counts[first:].reshape(-1), places, cells["count"].astype(np.int64))
    return counts[:, :rows].T


def read_activity(
    connection: sqlite3.Connection, row_of_series: np.ndarray, rows: int, until: int
) -> Activity:
    """The history before `until`. Series in row -1 are left out."""
    end = -(-until // 60)
    span = (end // 60 - _LONGEST_MEMORY, (end - 1) // 60)
    query = "SELECT {} FROM history WHERE hour BETWEEN ? AND ?"
    first_hour, last_coarse = connection.execute(
        query.format("min(hour), max(CASE WHEN NOT is_fine THEN hour END)"), span
    ).fetchone()
    first_hour = span[1] if first_hour is None else first_hour
    fine_hour = first_hour if last_coarse is None else last_coarse + 1
    places = np.where(row_of_series < 0, rows, row_of_series).astype(np.int32)
    hourly = np.zeros((span[1] + 1 - first_hour, rows + 1), np.float32)
    (size,) = connection.execute(
        query.format("total(length(cells))"), (fine_hour, span[1])
    ).fetchone()
    fine, used = np.empty((3, int(size) // CELL.itemsize), np.int32), 0
    for hour, blob in connection.execute(query.format("hour, cells"), span):
        cells = np.frombuffer(blob, CELL)
        if hour == span[1]:
            cells = cells[cells["minute"] < end]
        own = places.take(cells["series"])
        np.add.at(hourly[hour - first_hour], own, cells["count"].astype(np.float32))
        if hour >= fine_hour:
            fine[:, used : used + len(cells)] = own, cells["minute"], cells["count"]
            used += len(cells)
    own, minutes, counts = fine[:, :used]
    start = int(minutes.min(initial=end)) if last_coarse is None else first_hour * 60
    return Activity(first_hour, hourly[:, :rows], start, fine_hour * 60, own, minutes, counts)
