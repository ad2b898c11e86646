"""Which clusters surge against their own past, and which regular ones have stopped.

All times are those of the messages, so it does not matter when they were read.
"""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from logtopics.state.schema import CELL

LEAST_SURGE = 20  # messages
_TIMES_USUAL, _TIMES_PEAK = 5, 2
_SURGE_MEMORY = 8 * 24  # hours: a weekly burst is no surge
_LEAST_PAST = 30  # minutes
_LEAST_SILENCE = 5
_LEAST_HOURLY_PERIOD = 6 * 60  # that history by the hour can show
_DAY = 24 * 60
_SLICE = 100_000  # cells worked on at once, which keeps the daemon's memory flat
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


class Surge(NamedTuple):
    row: int
    messages: int
    expected: float  # in a window as long, at the earlier rate
    peak: float  # the most in any earlier window as long


class Silence(NamedTuple):
    row: int
    period: int  # seconds
    last: int  # the time of its last message, to the minute or the hour
    due: int  # when the silence became longer than usual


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


def surges(activity: Activity, since: int, until: int, past_end: int | None = None) -> list[Surge]:
    """Rows far above both their usual rate and their peak. Their past ends at `past_end`."""
    begin, end = since // 60, -(-until // 60)
    past_stop = begin if past_end is None else past_end // 60
    past_start = max(activity.start, (past_stop // 60 - _SURGE_MEMORY) * 60)
    length, past_length = end - begin, past_stop - past_start
    if length <= 0 or past_length < min(length, _LEAST_PAST):
        return []
    messages = _totals(activity, begin, end)
    expected = _totals(activity, past_start, past_stop) * (length / past_length)
    is_known = _totals(activity, activity.start, past_stop) > 0
    rows = np.flatnonzero(is_known & (messages >= np.maximum(_TIMES_USUAL * expected, LEAST_SURGE)))
    if not len(rows):
        return []
    peaks = np.maximum(_peaks(activity, rows, past_start, past_stop, length), expected[rows])
    return [
        Surge(row, int(messages[row]), float(expected[row]), peak)
        for row, peak in zip(rows.tolist(), peaks.tolist(), strict=True)
        if messages[row] >= _TIMES_PEAK * peak
    ]


def silences(activity: Activity, until: int) -> list[Silence]:
    """Rows that kept a steady beat, and at `until` have missed it."""
    end, present = until // 60, activity.hourly > 0
    width = present.shape[1]
    last_hour = activity.first_hour + len(present) - 1 - present[::-1].argmax(axis=0)
    last = np.append(np.where(last_hour * 60 < activity.fine_from, last_hour * 60 + 59, 0), end)
    for part in _slices(activity):
        np.maximum.at(last, activity.rows[part], activity.minutes[part].astype(last.dtype))
    last = last[:width]
    silence, empty_hours = end - last, _usual_absence(present)
    is_quiet = present.any(axis=0) & (silence > np.maximum(_LEAST_SILENCE, empty_hours * 60))

    rows = np.flatnonzero(is_quiet & (silence >= _LEAST_HOURLY_PERIOD))
    slow, quick = (_Beats(*np.zeros((2, width), np.int64)) for _ in range(2))
    for group in np.array_split(rows, len(rows) * len(present) // _SLICE + 1):
        places, hours = np.nonzero(present[:, group].T)
        _find_beats(slow, group[places], hours + activity.first_hour, 60, last - activity.start)
    observed = last - max(activity.start, activity.fine_from)
    for cells in _cells_of(activity, np.flatnonzero(is_quiet)):
        _find_beats(quick, activity.rows[cells], activity.minutes[cells], 1, observed)

    period = np.where(
        quick.period > 0, quick.period, slow.period * (slow.period >= _LEAST_HOURLY_PERIOD)
    )
    pause = np.maximum(period, np.maximum(quick.usual_pause, empty_hours * 60))
    grace = np.maximum(np.minimum(2 * period, 30), period // 8) + _LEAST_SILENCE
    due = last + pause + grace + 60 * (quick.period == 0)
    return [
        Silence(row, int(period[row]) * 60, int(last[row]) * 60, int(due[row]) * 60)
        for row in np.flatnonzero(is_quiet & (period > 0) & (due <= end)).tolist()
    ]


def _totals(activity: Activity, begin: int, end: int) -> np.ndarray:
    """By row. Where history is by the hour, an hour counts in the period in which it ends."""
    first, last = (max(minute // 60 - activity.first_hour, 0) for minute in (begin, end))
    totals = activity.hourly[first:last].sum(axis=0, dtype=np.float64)
    for edge, sign in ((begin, -1), (end, 1)):
        part = np.flatnonzero((activity.minutes >= edge // 60 * 60) & (activity.minutes < edge))
        totals += (
            sign * np.bincount(activity.rows[part], activity.counts[part], len(totals) + 1)[:-1]
        )
    return np.asarray(totals)


def _peaks(activity: Activity, rows: np.ndarray, begin: int, end: int, length: int) -> np.ndarray:
    """The most messages that each row had in `length` minutes."""
    first, last = (max(minute // 60 - activity.first_hour, 0) for minute in (begin, end))
    hourly = activity.hourly[first:last, rows].astype(np.float64)
    if length >= 60:
        peaks = _highest_sum(hourly, -(-length // 60))
        tail = _totals(activity, max(begin, end - length), end)[rows]
        return np.asarray(np.maximum(peaks, tail))
    # What an hour has over the one before may all have come in one burst.
    coarse = hourly[: max(activity.fine_from // 60 - activity.first_hour - first, 0)]
    bursts = coarse - np.minimum(coarse, np.roll(coarse, 1, axis=0)) * (1 - length / 60)
    peaks = np.zeros(activity.hourly.shape[1])
    peaks[rows] = bursts.max(axis=0, initial=0)
    for cells in _cells_of(activity, rows):
        cells = cells[(activity.minutes[cells] >= begin) & (activity.minutes[cells] < end)]
        keys = activity.rows[cells].astype(np.int64) << 32 | activity.minutes[cells]
        order = keys.argsort()
        keys, sums = keys[order], np.append(0, activity.counts[cells[order]].cumsum(dtype=float))
        np.maximum.at(peaks, keys >> 32, sums[keys.searchsorted(keys + length)] - sums[:-1])
    return np.asarray(peaks[rows])


def _slices(activity: Activity) -> list[slice]:
    return [slice(start, start + _SLICE) for start in range(0, len(activity.rows), _SLICE)]


def _cells_of(activity: Activity, rows: np.ndarray) -> Iterator[np.ndarray]:
    """The places of these rows' cells, in small groups. All of a row's are in one group."""
    is_wanted = np.zeros(activity.hourly.shape[1] + 1, bool)
    is_wanted[rows] = True
    parts = [
        (np.flatnonzero(is_wanted.take(activity.rows[part])) + part.start).astype(np.int32)
        for part in _slices(activity)
    ]
    groups = -(-sum(map(len, parts)) // _SLICE)
    keys = [(activity.rows[part] % groups).astype(np.int16) for part in parts] if groups else []
    for group in range(groups):
        yield np.concatenate([part[key == group] for part, key in zip(parts, keys, strict=True)])


def _highest_sum(hourly: np.ndarray, hours: int) -> np.ndarray:
    sums = hourly.cumsum(axis=0)
    sums[hours:] -= sums[:-hours].copy()
    return np.asarray(sums.max(axis=0, initial=0))


def _usual_absence(present: np.ndarray) -> np.ndarray:
    """By row, the second longest run of empty hours between two that are not."""
    longest, second, run = np.zeros((3, present.shape[1]), np.int16)
    run -= len(present)  # the hours before its first message are no absence
    for hour in present:
        ended = run * hour
        second = np.maximum(second, np.minimum(longest, ended))
        longest = np.maximum(longest, ended)
        run = (run + 1) * ~hour
    return second.astype(np.int64)


class _Beats(NamedTuple):
    """By row, in minutes."""

    period: np.ndarray  # 0 if it has none
    usual_pause: np.ndarray  # the longest gap that is not alone, such as the weekend


def _find_beats(
    found: _Beats, rows: np.ndarray, ticks: np.ndarray, unit: int, observed: np.ndarray
) -> None:
    """Fill in `found` from the ticks, of `unit` minutes each, in which rows had messages.

    The period is the median gap, weighted by length, so the many short gaps within one run of a
    job do not hide it.
    """
    keys = np.sort(rows.astype(np.int64) << 32 | ticks)
    steps = np.diff(keys)
    is_gap = (steps > 0) & (np.diff(keys >> 32) == 0)
    keys = np.sort(keys[1:][is_gap] >> 32 << 32 | steps[is_gap])
    if not len(keys):
        return
    width = len(observed)
    rows, gaps = keys >> 32, keys & 0xFFFFFFFF
    span, number = np.bincount(rows, gaps, width), np.bincount(rows, minlength=width)
    middle = gaps.cumsum().searchsorted(span.cumsum() - span / 2)
    period = gaps[middle.clip(max=len(gaps) - 1)]
    own = period[rows]
    beats = np.rint(gaps / own)
    is_on_time = np.abs(gaps - beats * own) <= np.maximum(own / 12, 1)
    steady = np.bincount(rows, gaps * (is_on_time | (gaps * 8 < own)), width)
    repeats = np.bincount(rows, is_on_time & (beats == 1), width)
    period, minutes = period * unit, span * unit
    is_regular = (
        (repeats >= np.where(period >= _DAY - 120, 3, 6))
        & (steady >= 0.85 * span)
        # A spell of activity, however steady, is not yet a habit.
        & (minutes >= np.clip(observed / 2, _LEAST_PAST, _DAY / 4))
    )
    second_longest = gaps[(number.cumsum() - 2).clip(0)]
    found.period[is_regular] = period[is_regular]
    found.usual_pause[is_regular] = second_longest[is_regular] * unit
