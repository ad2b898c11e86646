"""Messages by series and time. The page adds these up, so all its figures agree."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

import msgspec
import numpy as np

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
    onsets: Iterable[datetime],
) -> tuple[list[Series], list[Span]]:
    """By the minute if there is room. Otherwise the hours around the onsets get the finer cells."""
    selection, snapshot = table.selection, table.selection.snapshot
    is_wanted = selection.wanted & is_dated
    blocks = [
        block[is_wanted[block["series"]]] for _, block in activity.hours_of(snapshot, *period)
    ]
    cells = np.concatenate([np.zeros(0, CELL), *blocks])
    hours, hour_of_cell = np.unique(cells["minute"] // 60, return_inverse=True)
    is_close, steps = np.zeros(len(hours), bool), np.zeros(len(hours), np.int64)
    for onset in onsets:
        is_close |= abs(hours - onset.timestamp() // 3600) <= 1
    for part in (is_close, ~is_close):
        steps[part] = _finest_step(cells[part[hour_of_cell]])
    is_hourly = [is_coarse(snapshot.connection, time, time) for time in (hours * 3600).tolist()]
    steps = np.maximum(steps, np.where(is_hourly, 60, 1))

    begins = np.diff(steps, prepend=0) != 0
    starts = np.maximum.accumulate(np.where(begins, hours * 60, 0))
    minutes = cells["minute"] - cells["minute"] % steps[hour_of_cell]
    keys, counts = _merged(cells, np.maximum(minutes, starts[hour_of_cell]))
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


def _finest_step(cells: np.ndarray) -> int:
    for step in _STEPS:
        if len(cells) <= MOST_CELLS:
            break
        keys = np.sort(cells["series"].astype(np.int64) << 32 | cells["minute"] // step)
        if np.count_nonzero(np.diff(keys)) < MOST_CELLS:
            break
    return step


def _merged(cells: np.ndarray, minutes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    keys, places = np.unique(cells["series"].astype(np.int64) << 32 | minutes, return_inverse=True)
    return keys, np.bincount(places, cells["count"]).astype(np.int64)
