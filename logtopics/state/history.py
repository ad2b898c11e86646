"""Counts over time: by the minute while there is room, and by the hour before that."""

import sqlite3
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from logtopics.arrays import joined
from logtopics.state import clock
from logtopics.state.schema import CELL

FINE_CELLS = 500_000
ALL_CELLS = 6_000_000
_MOST_FRAGMENTS = 64  # rows of one hour, before they are merged
_LARGEST_COUNT = np.iinfo(np.int32).max


class HistoryTable(NamedTuple):
    name: str
    cell: np.dtype  # with a minute
    merge: Callable[[np.ndarray, int, bool], np.ndarray]  # an hour's cells, finely or not
    fine_cells: int
    all_cells: int


class HistoryWriter:
    """Use inside a transaction, and make a new one after a rollback."""

    def __init__(self, connection: sqlite3.Connection, table: HistoryTable | None = None) -> None:
        self._connection = connection
        self._table = table or HistoryTable("history", CELL, _merge, FINE_CELLS, ALL_CELLS)
        self._sizes: Counter[int] = Counter()  # cells by hour
        self._rows: Counter[int] = Counter()
        self._coarse: set[int] = set()
        query = f"SELECT hour, is_fine, length(cells) FROM {self._table.name}"
        for hour, is_fine, size in connection.execute(query):
            self._sizes[hour] += size // self._table.cell.itemsize
            self._rows[hour] += 1
            if not is_fine:
                self._coarse.add(hour)

    def append(self, cells: np.ndarray, oldest: int, newest: int) -> None:
        """Add cells, and drop the hours before `oldest`. Times after `newest` are not trusted."""
        arriving = {hour: part for hour, part in _by_hour(cells) if hour >= oldest // 3600}
        sizes = self._sizes + Counter({hour: len(part) for hour, part in arriving.items()})
        fine = total = 0
        # The most recent hours get the room first.
        for hour in sorted(sizes, key=lambda hour: (hour * 3600 > newest, -hour)):
            if hour < oldest // 3600 or total > self._table.all_cells:
                self._delete(hour)
                continue
            is_fine = hour not in self._coarse and fine < self._table.fine_cells
            if hour in arriving or (not is_fine and hour not in self._coarse):
                self._add(hour, is_fine, arriving.get(hour, cells[:0]))
            fine += self._sizes[hour] * is_fine
            total += self._sizes[hour]

    def _add(self, hour: int, is_fine: bool, cells: np.ndarray) -> None:
        name, cell, merge, *_ = self._table
        if not is_fine or self._rows[hour] >= _MOST_FRAGMENTS:
            stored = cells_of(self._connection, hour, name, cell)
            cells = merge(joined((stored, cells), cell), hour, is_fine)
            self._delete(hour)
        self._connection.execute(
            f"INSERT INTO {name} VALUES (?, ?, ?)", (hour, is_fine, cells.tobytes())
        )
        self._sizes[hour] += len(cells)
        self._rows[hour] += 1
        if not is_fine:
            self._coarse.add(hour)

    def _delete(self, hour: int) -> None:
        if self._rows.pop(hour, 0):
            self._connection.execute(f"DELETE FROM {self._table.name} WHERE hour = ?", (hour,))
        del self._sizes[hour]
        self._coarse.discard(hour)


def stored_hours(connection: sqlite3.Connection) -> np.ndarray:
    rows = connection.execute("SELECT DISTINCT hour FROM history ORDER BY hour")
    return np.array([hour for (hour,) in rows], np.int64)


def latest_hours(connection: sqlite3.Connection) -> np.ndarray:
    """As many as `clock.retained_from` looks at."""
    query = "SELECT DISTINCT hour FROM history WHERE hour <= ? ORDER BY hour DESC LIMIT ?"
    rows = connection.execute(query, (clock.latest_plausible() // 3600, 2 * clock.WITNESS_HOURS))
    return np.array([hour for (hour,) in rows], np.int64)


def is_coarse(connection: sqlite3.Connection, since: int, until: int) -> bool:
    """Whether any of the period is kept by the hour."""
    query = "SELECT 1 FROM history WHERE hour BETWEEN ? AND ? AND NOT is_fine"
    return bool(connection.execute(query, (since // 3600, until // 3600)).fetchone())


def cells_of(
    connection: sqlite3.Connection, hour: int, table: str = "history", cell: np.dtype = CELL
) -> np.ndarray:
    rows = connection.execute(f"SELECT cells FROM {table} WHERE hour = ?", (hour,))
    return np.frombuffer(b"".join(cells for (cells,) in rows), cell)


def _by_hour(cells: np.ndarray) -> list[tuple[int, np.ndarray]]:
    if not len(cells):
        return []
    hours = cells["minute"] // 60
    if (hours[1:] < hours[:-1]).any():
        order = np.argsort(hours, kind="stable")
        hours, cells = hours[order], cells.take(order)
    starts = np.flatnonzero(np.diff(hours, prepend=hours[0] - 1))
    return list(zip(hours[starts].tolist(), np.split(cells, starts[1:]), strict=True))


def _merge(cells: np.ndarray, hour: int, is_fine: bool) -> np.ndarray:
    """One cell for each series, and for each minute if `is_fine`, sorted by series."""
    if is_fine:
        keys, places = np.unique(cells["series"] * 60 + cells["minute"] % 60, return_inverse=True)
        counts = np.bincount(places, cells["count"])
    else:
        counts = np.bincount(cells["series"], cells["count"])
        present = np.flatnonzero(counts)
        keys, counts = present * 60, counts[present]
    merged = np.empty(len(keys), CELL)
    merged["series"], merged["minute"] = keys // 60, hour * 60 + keys % 60
    merged["count"] = np.minimum(counts, _LARGEST_COUNT)
    return merged
