"""Messages by series and time. The page adds these up, so all its figures agree."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

import msgspec
import numpy as np

from logtopics.arrays import joined
from logtopics.queries.clusters import ClusterTable
from logtopics.state import activity
from logtopics.state.history import is_coarse
from logtopics.state.schema import CELL

MOST_CELLS = 200_000  # near the incidents, and as many again for the rest
_STEPS = (1, 5, 15, 60, 180, 360, 720, 1440, 10080)  # minutes; each divides the next


class Series(msgspec.Struct, array_like=True):
    cluster: str | None  # None for overflow
    origin: int
    level: int
    topic: int  # or -1
    count: int  # more than its cells hold, if some messages have no place in the history
    first: int
    last: int
    gaps: list[int]  # minutes from the start of one cell to that of the next; the first from 1970
    counts: list[int]


class Span(NamedTuple):
    """From `start` on, cells begin at multiples of `step`. Both are seconds."""

    start: int
    step: int


def series_of(
    table: ClusterTable,
    is_dated: np.ndarray,
    period: tuple[int, int],
    events: Iterable[datetime],
) -> tuple[list[Series], list[Span]]:
    """By the minute if there is room. Otherwise the hours around the events get the finer cells."""
    selection, snapshot = table.selection, table.selection.snapshot
    is_wanted = selection.wanted & is_dated
    blocks = [
        block.compress(is_wanted[block["series"]])
        for _, block in activity.hours_of(snapshot, *period)
    ]
    cells = joined(blocks, CELL)
    cells = cells.take(_keys(cells, cells["minute"]).argsort())
    hours = np.unique(cells["minute"] // 60)
    hour_of_cell = hours.searchsorted(cells["minute"] // 60)
    is_close, steps = np.zeros(len(hours), bool), np.zeros(len(hours), np.int64)
    for event in events:
        is_close |= abs(hours - event.timestamp() // 3600) <= 1
    for part in (is_close, ~is_close):
        steps[part] = _finest_step(cells.compress(part[hour_of_cell]))
    is_hourly = [is_coarse(snapshot.connection, time, time) for time in (hours * 3600).tolist()]
    steps = np.maximum(steps, np.where(is_hourly, 60, 1))

    begins = np.diff(steps, prepend=0) != 0
    starts = np.maximum.accumulate(np.where(begins, hours * 60, 0))
    minutes = cells["minute"] - cells["minute"] % steps[hour_of_cell]
    keys = _keys(cells, np.maximum(minutes, starts[hour_of_cell]))
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    keys, counts = keys[firsts], np.add.reduceat(cells["count"], firsts, dtype=np.int64)
    bounds = (keys >> 32).searchsorted(np.arange(len(is_wanted) + 1))
    ids, found = [*snapshot.clusters.ids, None], []
    for number in np.flatnonzero(selection.counts).tolist():
        own = slice(bounds[number], bounds[number + 1])
        _, first, _, _, origin, level = snapshot.series[number].item()
        last = int(table.last_of_series[number])
        found.append(
            Series(
                ids[table.of_series[number]],
                origin,
                level,
                int(snapshot.topic_of_series[number]),
                int(selection.counts[number]),
                first if is_dated[number] else 0,
                last if is_dated[number] else 0,
                np.diff(keys[own] & 0xFFFFFFFF, prepend=0).tolist(),
                counts[own].tolist(),
            )
        )
    return found, list(map(Span, (starts[begins] * 60).tolist(), (steps[begins] * 60).tolist()))


def _keys(cells: np.ndarray, minutes: np.ndarray) -> np.ndarray:
    return np.asarray(cells["series"].astype(np.int64) << 32 | minutes)


def _finest_step(cells: np.ndarray) -> int:
    """The cells are in order of series and time."""
    sizes = (
        (step, np.count_nonzero(np.diff(_keys(cells, cells["minute"] // step)))) for step in _STEPS
    )
    return next((step for step, size in sizes if size < MOST_CELLS), _STEPS[-1])
