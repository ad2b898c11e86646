"""Counts over time, from the stored history."""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from logtopics.arrays import joined
from logtopics.state.history import is_coarse
from logtopics.state.schema import CELL
from logtopics.state.snapshot import Snapshot


class Activity(NamedTuple):
    """Messages over time by row, such as a cluster. Minutes and hours count from the epoch."""

    hours: np.ndarray  # those that are kept whole, which come before all the rest
    hourly: np.ndarray  # [hour, row]
    rows: np.ndarray  # the rest: a cell for each row and minute with messages, in that order
    minutes: np.ndarray
    counts: np.ndarray
    bounds: np.ndarray  # by row, and one more: where its cells begin

    def cells_of(self, row: int) -> slice:
        return slice(self.bounds[row], self.bounds[row + 1])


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


def hours_of(snapshot: Snapshot, since: int, until: int) -> Iterator[tuple[int, np.ndarray]]:
    """The period's cells, an hour or less at a time, which keeps them in the CPU's cache."""
    query = "SELECT hour, cells FROM history WHERE hour BETWEEN ? AND ? ORDER BY hour"
    for hour, blob in snapshot.connection.execute(query, (since // 3600, (until - 1) // 3600)):
        cells = np.frombuffer(blob, CELL)
        if hour * 3600 < since or (hour + 1) * 3600 > until:
            cells = cells[(cells["minute"] >= since // 60) & (cells["minute"] < until // 60)]
        yield hour, cells


def series_counts(snapshot: Snapshot, since: int, until: int) -> np.ndarray:
    counts = np.zeros(len(snapshot.series), np.int64)
    for _, cells in hours_of(snapshot, since, until):
        np.add.at(counts, cells["series"].astype(np.intp), cells["count"].astype(np.int64))
    return counts


def last_before(snapshot: Snapshot, until: int) -> np.ndarray:
    """By series, its last message before a time, or 0. To the minute, if others came later."""
    first, last = snapshot.series["first"], snapshot.series["last"]
    latest = np.where(last < until, last, np.where(first < until, first, 0))
    for _, cells in hours_of(snapshot, 0, until):
        np.maximum.at(latest, cells["series"].astype(np.intp), cells["minute"] * np.int64(60))
    return latest


def binned(
    snapshot: Snapshot, row_of_series: np.ndarray, rows: int, bins: Bins, period: tuple[int, int]
) -> np.ndarray:
    """The period's messages by [row, bin]. Series in row -1 are left out."""
    counts = np.zeros((bins.size, rows + 1), np.int64)
    row_of_series = np.where(row_of_series < 0, rows, row_of_series).astype(np.intp)
    for hour, cells in hours_of(snapshot, max(period[0], bins.start), min(period[1], bins.end)):
        places = row_of_series.take(cells["series"])
        first, last = ((hour * 3600 + offset - bins.start) // bins.step for offset in (0, 3599))
        if first != last:
            first = 0
            places += (cells["minute"] - bins.start // 60) // (bins.step // 60) * (rows + 1)
        np.add.at(counts[first:].reshape(-1), places, cells["count"].astype(np.int64))
    return counts[:, :rows].T


def read_activity(
    connection: sqlite3.Connection, row_of_series: np.ndarray, rows: int, since: int, until: int
) -> Activity:
    """The history from the hour of `since` to the minute of `until`. Row -1 is left out."""
    query, span = (
        "SELECT {} FROM history WHERE hour BETWEEN ? AND ?",
        (since // 3600, until // 3600),
    )
    stored = connection.execute(query.format("DISTINCT hour, is_fine"), span).fetchall()
    last_whole = max((hour for hour, is_fine in stored if not is_fine), default=-1)
    hours = np.unique(np.array([hour for hour, _ in stored if hour <= last_whole], np.int64))
    hourly = np.zeros((len(hours), rows + 1), np.float32)
    fine = []
    for hour, blob in connection.execute(query.format("hour, cells"), span):
        cells = np.frombuffer(blob, CELL)
        own = row_of_series.take(cells["series"])
        if hour <= last_whole:
            np.add.at(hourly[hours.searchsorted(hour)], own, cells["count"].astype(np.float32))
        else:
            fine.append(cells.compress((own >= 0) & (cells["minute"] <= until // 60)))
    cells = joined(fine, CELL)
    # Sorting keys that carry their places is several times as quick as an argsort.
    first, bits = since // 3600 * 60, len(cells).bit_length()
    width = max(until // 60 - first, 0).bit_length()
    keys = row_of_series.astype(np.int64).take(cells["series"]) << width | cells["minute"] - first
    keys = np.sort(keys << bits | np.arange(len(keys)))
    counts, keys = cells["count"].take(keys & (1 << bits) - 1), keys >> bits
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    keys, sums = keys.take(starts), np.add.reduceat(counts, starts, dtype=float)
    own, minutes = keys >> width, (keys & (1 << width) - 1) + first
    return Activity(
        hours, hourly[:, :rows], own, minutes, sums, own.searchsorted(np.arange(rows + 1))
    )
