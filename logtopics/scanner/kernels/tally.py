"""Counts finished messages by series and minute, and picks some as examples."""

from typing import NamedTuple

import numpy as np

from logtopics.jit import inline_step, kernel
from logtopics.scanner.kernels.hashing import MISSING, SERIES_KEY, insert, look_up, mix
from logtopics.scanner.kernels.machine import unsigned

HELD, EXCLUDED = -2, -3  # in place of a line's series: still open; not to be counted
_EXAMPLE_SECONDS = 60  # between the latest examples of a series; each is searched for secrets

LIVE_SERIES = np.dtype(
    [
        ("count", "i8"),
        ("first", "i8"),
        ("last", "i8"),
        ("fresh", "i8"),  # messages since the engines last looked
        ("next_example", "i8"),  # the count at which to keep one
        ("example_time", "i8"),
        ("minute", "i8"),
        ("cell", "i8"),  # where that minute is being counted
    ],
    align=True,
)
# A message that has a time of its own.
ARRIVAL = np.dtype([("time", "<i8"), ("series", "<i4"), ("count", "<i4")])
PROGRESS = np.dtype(
    [
        (name, "i8")
        for name in (
            "line",
            "touched",
            "cells",
            "examples",
            "keeps_history",
            "is_latest",
            "saved_cells",
            "arrivals",
            "keeps_arrivals",
        )
    ],
    align=True,
)


class Tally(NamedTuple):
    series: np.ndarray  # LIVE_SERIES
    touched: np.ndarray  # int32: the series with fresh messages
    cells: np.ndarray  # history's CELL, with room for one more per line
    examples: np.ndarray  # int32: lines to keep, with room for all
    progress: np.ndarray  # PROGRESS[1]
    arrivals: np.ndarray  # ARRIVAL, with room for one more per line


@kernel
def tally(lines: np.ndarray, source: int, table: np.ndarray, counts: Tally) -> bool:
    """Count the heads from `progress.line` on. False if that line's series is not in the cache."""
    progress = counts.progress[0]
    for index in range(progress.line, len(lines)):
        line = lines[unsigned(index)]
        if line.head != index or line.series != -1:
            continue
        number = look_up(table, _key(lines, index, source)) if line.weight else EXCLUDED
        if number == MISSING:
            progress.line = index
            return False
        line.series = number
        if number == EXCLUDED:
            continue
        series = counts.series[unsigned(number)]
        if series.fresh == 0:
            counts.touched[progress.touched] = number
            progress.touched += 1
        series.first = min(series.first, line.time) if series.count else line.time
        series.last = max(series.last, line.time)
        series.count += line.weight
        series.fresh += line.weight
        if progress.keeps_arrivals:
            _note_arrival(counts, number, line.time, line.weight)
        if progress.keeps_history:
            _remember(counts, number, line.time, line.weight)
            if series.count >= series.next_example:  # ever fewer as a series grows
                series.next_example = series.count + 1 if series.count < 3 else 4 * series.count
                _pick(counts, number, index, line.time)
    if progress.keeps_history and progress.is_latest:
        for index in range(len(lines) - 1, -1, -1):
            line = lines[index]
            is_new = line.series >= 0 and line.weight
            if is_new and line.time >= counts.series[line.series].example_time + _EXAMPLE_SECONDS:
                _pick(counts, line.series, index, line.time)
    return True


@kernel
def find_missing(
    lines: np.ndarray, source: int, table: np.ndarray, seen: np.ndarray, rows: np.ndarray
) -> int:
    """Fill a row for each series that `table` lacks: its key, envelope, form and linked forms.

    `seen` is an empty table with room for the lines. Gives the number of rows.
    """
    count = 0
    for index in range(len(lines)):
        line, key = lines[index], _key(lines, index, source)
        is_due = line.head == index and line.series == -1 and line.weight
        if is_due and look_up(seen, key) == MISSING and look_up(table, key) == MISSING:
            insert(seen, key, 0)
            row, count = rows[count], count + 1
            row[0], row[1], row[2], row[3] = (
                key,
                line.envelope,
                line.form,
                _form(lines, line.exception),
            )
            row[4], row[5] = _form(lines, line.cause), _form(lines, line.detail)
    return count


@inline_step
def _key(lines: np.ndarray, index: int, source: int) -> int:
    line = lines[unsigned(index)]
    forms = (_form(lines, line.cause) << 42) + (_form(lines, line.exception) << 21) + line.form
    if line.detail >= 0:
        forms = mix(forms, lines[line.detail].form)
    return mix(forms, (source << 40) + (line.envelope << 8) + SERIES_KEY)


@inline_step
def _form(lines: np.ndarray, index: int) -> int:
    return int(lines[unsigned(index)].form) if index >= 0 else -1


@inline_step
def _pick(counts: Tally, number: int, index: int, time: int) -> None:
    progress, series = counts.progress[0], counts.series[number]
    series.example_time = max(series.example_time, time)
    counts.examples[progress.examples] = index
    progress.examples += 1


@inline_step
def _note_arrival(counts: Tally, number: int, time: int, weight: int) -> None:
    progress = counts.progress[0]
    arrival = counts.arrivals[unsigned(progress.arrivals)]
    arrival.time, arrival.series, arrival.count = time, number, weight
    progress.arrivals += 1


@inline_step
def _remember(counts: Tally, number: int, time: int, weight: int) -> None:
    progress, series = counts.progress[0], counts.series[unsigned(number)]
    minute = time // 60
    # Cells are numbered for good; those below `saved_cells` have left the array.
    is_new = (series.minute != minute) | (series.cell < progress.saved_cells) | (weight > 1)
    # No branch: a message is about as likely as not to be the first of its minute.
    spare = counts.cells[unsigned(progress.cells)]
    spare.series, spare.minute, spare.count = number, minute, 0
    place = progress.cells if is_new else series.cell - progress.saved_cells
    series.minute, series.cell = minute, progress.saved_cells + place
    progress.cells += is_new
    counts.cells[unsigned(place)].count += weight
