"""When one count surges, or stops, against its own past.

Times are minutes. A verdict rests only on what came before it, so a replay gives the verdicts
that the daemon gave as the messages came.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

HOUR, DAY = 60, 1440
WINDOW = 5  # in which messages are counted; as long a calm ends a surge
MEMORY = 28 * DAY
LEAST_PAST = 30
LEAST_MESSAGES = 20  # in a surge, or half as many if they keep coming
TIMES_PEAK = 2
_TIMES_USUAL, _TIMES_FEWER, _DEVIATIONS = (5, 3), 10, 4
_SMALL = 4  # times fewer messages than in the largest minute of a surge
_LEAST_LASTING = 3  # messages in a window, of a problem that goes on
_LEAST_HOURLY_PERIOD = 6 * HOUR  # that history by the hour can show


class Surge(NamedTuple):
    start: int
    noticed: int
    last: int
    messages: int
    expected: float  # in as long a time


class Silence(NamedTuple):
    start: int  # when the first message failed to come
    due: int  # when that became longer than usual
    end: int
    period: int


def ceiling(mean: np.ndarray, dispersion: np.ndarray, is_problem: bool) -> np.ndarray:
    """The count from which it is a surge, if that is also well above its earlier peak.

    The dispersion is the variance over the mean. A count's square root has a deviation of half
    the dispersion's, whatever the mean.
    """
    by_chance = (np.sqrt(mean) + _DEVIATIONS / 2 * np.sqrt(np.maximum(dispersion, 1))) ** 2
    return np.asarray(np.maximum(by_chance, _TIMES_USUAL[is_problem] * mean))


def is_drop(messages: np.ndarray, expected: np.ndarray) -> np.ndarray:
    return np.asarray((expected >= LEAST_MESSAGES) & (messages * _TIMES_FEWER <= expected))


def usual_periods(since: int, until: int, oldest: int) -> list[tuple[int, int]]:
    """In seconds. A drop is one against each: three periods before, the day and the week before."""
    length, past = until - since, since - oldest
    part = min(length, past // 3) // 60 * 60
    periods = [(since - n * part - part, since - n * part) for n in range(3) if part]
    days = (ago for ago in (DAY * 60, 7 * DAY * 60) if part and length <= ago <= past)
    return periods + [(since - ago, until - ago) for ago in days]


def window_sums(minutes: np.ndarray, counts: np.ndarray, window: int) -> np.ndarray:
    """For each minute, the messages in the window that ends with it. Counts may have rows."""
    totals, starts = _running(counts), minutes.searchsorted(minutes - window, "right")
    return np.asarray(totals[..., 1:] - totals.take(starts, axis=-1))


def against_last_hour(
    minutes: np.ndarray, counts: np.ndarray, born: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each minute, the rate in the hour before its window, and whether that has doubled."""
    now, hour = (window_sums(minutes, counts, length) for length in (WINDOW, HOUR + WINDOW))
    past = np.clip(minutes - born + 1 - WINDOW, 0, HOUR)
    rates = (hour - now) / np.maximum(past, 1)
    return rates, (past > WINDOW) & (now >= TIMES_PEAK * WINDOW * rates)


def departing(
    keys: np.ndarray, counts: np.ndarray, start_ups: np.ndarray, born: int, ready: int
) -> np.ndarray:
    """Of many counts at once, the numbers of those that `surges` could find a surge in.

    A key is a count's number << 32 | the minute.
    """
    floors = keys >> 32 << 32  # above all that the counts before it reach
    minutes = keys - floors
    usual = counts * ~np.isin(minutes, start_ups, kind="table")
    sums, usual_sums = window_sums(keys, np.stack([counts, usual]), WINDOW)
    peaks = np.append(0, np.maximum.accumulate(floors + usual_sums))
    cells = np.flatnonzero((sums >= LEAST_MESSAGES / 2) & (minutes >= ready))
    past_end = floors[cells] + _past_end(minutes[cells], born, WINDOW)
    peak = peaks[keys.searchsorted(past_end, "right")] - floors[cells]
    is_high = (peak < LEAST_MESSAGES / 2) | (sums[cells] >= TIMES_PEAK * peak)
    return np.unique(keys[cells[is_high]] >> 32)


def surges(
    minutes: np.ndarray,
    counts: np.ndarray,
    start_ups: np.ndarray,
    born: int,
    ready: int,
    is_problem: bool,
    window: int = WINDOW,
) -> Iterator[Surge]:
    """Of a count that has been watched since `born`. What came before `ready` is ordinary.

    No surge is part of what is usual, unless it lasts a day. Those that recur are passed over,
    and so are bursts in the minutes of `start_ups`.
    """
    sums, usual = window_sums(minutes, counts, window), counts.astype(float)
    in_start_up = np.isin(minutes, start_ups)
    usual[in_start_up] = 0
    if is_problem and minutes[0] >= ready:  # its first coming was an incident too
        usual[minutes < minutes[0] + window] = 0
    past_end = _past_end(minutes, born, window)
    past_start = np.maximum(minutes - MEMORY, born)
    first, last = minutes.searchsorted(past_start), minutes.searchsorted(past_end, "right")
    length = past_end - past_start + 1
    is_judged = (minutes >= ready) & (length > min(window / 2, LEAST_PAST))
    keeps_coming = window_sums(minutes, np.ones(len(minutes)), window) >= 3
    is_judged &= keeps_coming | (window_sums(minutes, in_start_up, window) == 0)
    earlier: list[tuple[int, float]] = []
    place = 0
    while True:
        usual_sums = window_sums(minutes, usual, window)
        total, crowd = (
            part[last] - part[first] for part in map(_running, (usual, usual * usual_sums))
        )
        mean = np.maximum(total, 0) * window / np.maximum(length, 1)
        # A message has the mean plus the dispersion in its window.
        limits = ceiling(mean, crowd / np.maximum(total, 1) - mean, is_problem)
        limits = np.maximum(limits, LEAST_MESSAGES / (1 + keeps_coming))
        # One burst of a routine message that is otherwise absent is only how it comes.
        is_high = is_judged & (sums >= limits) & (is_problem | keeps_coming | (total > 0))
        for at in (np.flatnonzero(is_high[place:]) + place).tolist():
            limit = max(limits[at], TIMES_PEAK * usual_sums[first[at] : last[at]].max(initial=0))
            if sums[at] >= limit:
                break
        else:
            return
        begin = max(place, int(minutes.searchsorted(minutes[at] - window, "right")))
        # A minute that is small beside the largest, or close to the usual, is not its beginning.
        rate, largest = mean[at] / window, counts[begin : at + 1].max()
        notable = min(max(largest / _SMALL, rate + _DEVIATIONS * np.sqrt(rate) + 1), largest)
        begin += int(np.argmax(counts[begin : at + 1] >= notable))
        # After a large one, a minute that chance explains does not keep it going.
        by_chance = ceiling(rate, np.ones(1), is_problem)
        peaks = np.maximum.accumulate(np.maximum(sums[begin:] / window, counts[begin:] - by_chance))
        is_raised = counts[begin:] >= limit / window
        if is_problem:  # a mild one has thin minutes, and lasts while its window stays high
            is_raised |= sums[begin:] >= max(_TIMES_USUAL[True] * mean[at], _LEAST_LASTING)
        is_raised &= counts[begin:] >= np.minimum(peaks / _SMALL, by_chance)
        raised = np.flatnonzero(is_raised) + begin
        raised = raised[: run_length(minutes[raised], window)] if len(raised) else np.array([at])
        begin, place = min(int(raised[0]), at), max(int(raised[-1]), at) + 1
        start, end = int(minutes[begin]), int(minutes[place - 1])
        habit = TIMES_PEAK * _habitual(earlier, start, 1 + is_problem)
        if len(beyond := np.flatnonzero(sums[at:place] >= habit)):
            expected = float(mean[at]) * (end + 1 - start) / window
            noticed, messages = int(minutes[at + beyond[0]]), int(counts[begin:place].sum())
            yield Surge(start, noticed, min(end, start + DAY), messages, expected)
        if end - start < DAY:
            # With the minutes on either side, which it may have filled in part.
            usual[slice(*minutes.searchsorted([start - 1, end + 2]))] = 0
            earlier.append((start, float(sums[at:place].max())))
        place = int(minutes.searchsorted(end + window))  # the window must empty first


def run_length(minutes: np.ndarray, window: int = WINDOW) -> int:
    """How many come before the first calm."""
    calms = np.flatnonzero(np.diff(minutes) > window)
    return int(calms[0]) + 1 if len(calms) else len(minutes)


def silences(
    hours: np.ndarray, minutes: np.ndarray, off: np.ndarray, since: int, until: int
) -> Iterator[Silence]:
    """Of a message that came in these whole hours, and after them in these minutes.

    `off` has a row for each time that the host was off: its first and its last minute.
    """
    ticks = np.concatenate([hours * HOUR, minutes, [until]])
    gaps = np.diff(ticks)
    pauses = gaps - HOUR * (np.arange(len(gaps)) < len(hours))  # as short as they may have been
    is_long = (pauses > third_longest_before(pauses) + WINDOW) & (ticks[1:] >= since)
    for at in (np.flatnonzero(is_long[3:]) + 3).tolist():
        last, end = int(ticks[at]), int(ticks[at + 1])
        past = slice(int(ticks.searchsorted(last - MEMORY)), at)
        period = period_of(ticks[max(past.start, len(hours)) : at + 1])
        slack = 0 if period else HOUR
        if slack and last - ticks[past.start] >= DAY:  # no less can show a period of hours
            period = period_of(np.unique(ticks[past.start : at + 1] // HOUR), HOUR)
        if not period or (slack and period < _LEAST_HOURLY_PERIOD):
            continue
        weekends = np.sort(pauses[past][_is_same_time_of_day(last - ticks[past])])[-2:-1]
        usual = np.sort(pauses[past])[:-2]
        pause = max(period, *usual[-1:].tolist(), *weekends.tolist())
        if period <= WINDOW:  # to the minute, what comes at random looks much like a beat
            pause = max(pause, int(_DEVIATIONS**2 * usual.std()))
        wait = pause + max(min(2 * period, 30), period // 8) + WINDOW + slack
        for down, up in off[(off[:, 1] > last) & (off[:, 0] < end)].tolist():
            last = up if down <= last + wait and up >= last + period - WINDOW else last
        end = min(end, last + wait + max(DAY, 2 * period))  # by then it has been retired
        if last + wait <= end >= since:
            yield Silence(last + period, last + wait, end, period)


def third_longest_before(gaps: np.ndarray) -> np.ndarray:
    """For each gap, what is usual among those before it. Two outages change nothing."""
    rest = gaps
    for _ in range(3):
        longest = np.maximum.accumulate(np.append(0, rest))[:-1]
        rest = np.minimum(rest, longest)
    return np.asarray(longest)


def _past_end(minutes: np.ndarray, born: int, window: int) -> np.ndarray:
    """The last hour, or half a shorter life, is left out, or a slow rise would measure itself."""
    return np.asarray(minutes - np.minimum((minutes - born) // 2, max(window, HOUR)))


def _running(counts: np.ndarray) -> np.ndarray:
    totals = counts.cumsum(axis=-1)
    return np.concatenate([np.zeros((*totals.shape[:-1], 1), totals.dtype), totals], axis=-1)


def _is_same_time_of_day(ago: np.ndarray) -> np.ndarray:
    return np.asarray((ago > HOUR) & ((ago + HOUR) % DAY <= 2 * HOUR))


def _habitual(earlier: list[tuple[int, float]], now: int, times: int) -> float:
    """The size of surge that is a habit, going by when the earlier ones began and their sizes.

    A habit has come on so many days at this time of day, on two more at any time, or on a beat.
    """
    recent = [(now - start, size) for start, size in earlier if now - start <= MEMORY]
    if not recent:
        return 0
    ago, sizes = np.array(recent).T

    def reached_on(days: int, is_counted: np.ndarray) -> float:
        by_day = np.zeros(MEMORY // DAY + 1)
        np.maximum.at(by_day, np.rint(ago[is_counted] / DAY).astype(int), sizes[is_counted])
        return float(np.sort(by_day)[-days])

    steps = -np.diff(ago[-3:], append=0)
    has_beat = len(steps) == 3 and np.ptp(steps) <= max(2, steps.min() / 12)
    return max(
        reached_on(times, _is_same_time_of_day(ago)),
        reached_on(times + 2, ago > 0),
        sizes[-3:].min() * has_beat,
    )


def period_of(ticks: np.ndarray, unit: int = 1) -> int:
    """In minutes, or 0 if the ticks, of `unit` minutes each, keep no steady beat.

    It is the median gap, weighted by length, so the many short gaps within one run of a job do not
    hide it.
    """
    if len(ticks) <= 3:
        return 0
    gaps, span = np.sort(ticks[1:] - ticks[:-1]), int(ticks[-1] - ticks[0])
    period = int(gaps[gaps.cumsum().searchsorted(span / 2)])
    tolerance, least = max(period / 12, 1), 3 if period * unit >= DAY - 120 else 6
    if (
        gaps.searchsorted(period + tolerance, "right") - gaps.searchsorted(period - tolerance)
        < least
    ):
        return 0  # as most do, and quickly
    beats = np.rint(gaps / period)
    is_on_time = np.abs(gaps - beats * period) <= tolerance
    is_steady = gaps[is_on_time | (gaps * 8 < period)].sum() >= 0.85 * span
    repeats = np.count_nonzero(is_on_time & (beats == 1))
    return period * unit * bool(is_steady and repeats >= least)
