"""Counts over time, from the stored history."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from logtopics.state.schema import CELL
from logtopics.state.snapshot import Snapshot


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
    query = "SELECT 1 FROM history WHERE hour = ? AND NOT is_fine"
    first, last = (
        3600 if snapshot.connection.execute(query, (time // 3600,)).fetchone() else 60
        for time in (since, until)
    )
    return since // first * first, -(-until // last) * last


def bins_over(snapshot: Snapshot, since: int, until: int, most: int) -> Bins:
    """At most `most` bins that cover the period and end with it."""
    query = "SELECT 1 FROM history WHERE hour BETWEEN ? AND ? AND NOT is_fine"
    is_coarse = snapshot.connection.execute(query, (since // 3600, until // 3600)).fetchone()
    unit = 3600 if is_coarse or until - since > 3 * 3600 * most else 60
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
