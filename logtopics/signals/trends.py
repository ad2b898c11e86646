"""Which clusters surge or drop against their own past, and which regular ones have stopped.

All times are those of the messages, so it does not matter when they were read.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from logtopics.state.activity import Activity

WINDOW = 300  # seconds, in which the daemon looks for a surge
_LEAST_MESSAGES = 20  # for a surge, or expected for a drop
_TIMES_USUAL, _TIMES_PEAK, _TIMES_FEWER = 5, 2, 10
_SURGE_MEMORY = 8 * 24  # hours: a weekly burst is no surge
_LEAST_PAST = 30  # minutes
_LEAST_SILENCE = 5
_LEAST_HOURLY_PERIOD = 6 * 60  # that history by the hour can show
_DAY = 24 * 60
_SLICE = 100_000  # cells worked on at once, which keeps the daemon's memory flat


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


def is_surge(messages: np.ndarray, expected: np.ndarray) -> np.ndarray:
    return np.asarray(messages >= np.maximum(_TIMES_USUAL * expected, _LEAST_MESSAGES))


def is_drop(messages: np.ndarray, expected: np.ndarray) -> np.ndarray:
    return np.asarray((expected >= _LEAST_MESSAGES) & (messages * _TIMES_FEWER <= expected))


def surges(activity: Activity, since: int, until: int) -> list[Surge]:
    """Rows far above both their usual rate and their peak."""
    begin, end = since // 60, -(-until // 60)
    if not 0 < min(end - begin, _LEAST_PAST) <= begin - activity.start:
        return []
    # The last hour is left out of the past, or a surge would soon be its own measure. A row
    # younger than that is measured against all of its past, once that is a full window.
    past_end = begin - min(60, max(begin - activity.start - _LEAST_PAST, 0) // 2)
    is_old, is_known = (
        _totals(activity, activity.start, stop) > 0 for stop in (past_end, begin - WINDOW // 60 + 1)
    )
    return [
        *_surges_over(activity, is_old, begin, end, past_end),
        *_surges_over(activity, is_known & ~is_old, begin, end, begin),
    ]


def _surges_over(
    activity: Activity, is_wanted: np.ndarray, begin: int, end: int, past_end: int
) -> list[Surge]:
    if not is_wanted.any():
        return []
    length, past_start = end - begin, max(activity.start, (past_end // 60 - _SURGE_MEMORY) * 60)
    messages = _totals(activity, begin, end)
    expected = _totals(activity, past_start, past_end) * (length / (past_end - past_start))
    rows = np.flatnonzero(is_wanted & is_surge(messages, expected))
    if not len(rows):
        return []
    peaks = np.maximum(_peaks(activity, rows, past_start, past_end, length), expected[rows])
    return [
        Surge(row, int(messages[row]), float(expected[row]), peak)
        for row, peak in zip(rows.tolist(), peaks.tolist(), strict=True)
        if messages[row] >= _TIMES_PEAK * peak
    ]


def usual_periods(since: int, until: int, oldest: int) -> list[tuple[int, int]]:
    """A drop must be one against each: three periods before, the day before, the week before."""
    length, past = until - since, since - oldest
    part = min(length, past // 3) // 60 * 60
    periods = [(since - n * part - part, since - n * part) for n in range(3) if part]
    days = (ago for ago in (_DAY * 60, 7 * _DAY * 60) if part and length <= ago <= past)
    return periods + [(since - ago, until - ago) for ago in days]


def silences(activity: Activity, since: int, until: int) -> list[Silence]:
    """Rows that kept a steady beat and have missed it, unless they were retired before `since`."""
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
    is_quiet &= (period > 0) & (due <= end) & (since // 60 < due + np.maximum(_DAY, 2 * period))
    return [
        Silence(row, int(period[row]) * 60, int(last[row]) * 60, int(due[row]) * 60)
        for row in np.flatnonzero(is_quiet).tolist()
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
