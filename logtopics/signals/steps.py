"""When a recurring job began, and a step that always follows did not. Times are minutes.

A job shows as two routine clusters of one program that come one for one. They must have done so
too often for chance: on a beat, or at odd times but close together.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from logtopics.signals.trends import DAY, HOUR, WINDOW
from logtopics.state.activity import Activity

_LEAST_RUNS = 3  # that had the step, on a slow beat
_SURE_RUNS = 8  # on a beat that minutes blur, or at odd times
_MOST_A_MINUTE = 12  # runs; more is traffic, and no job
_MOST_LAPSES = 3  # after which the step is taken to be optional
_MOST_OPENINGS = 4  # clusters that may begin a step's job


class Lapse(NamedTuple):
    start: int  # when the step should have come
    due: int  # when it was later than ever
    end: int  # the same, for the last of the runs that follow on without it
    runs: int
    period: int
    opened: int  # when the first of those runs began


def pairs(
    activity: Activity, programs: np.ndarray, start_ups: np.ndarray, since: int
) -> Iterator[tuple[int, int]]:
    """The rows that may be an opening and its step, by their first runs. Program -1 is left out."""
    bounds, sizes = activity.bounds, np.diff(activity.bounds)
    rows = np.flatnonzero((sizes >= _LEAST_RUNS) & (programs[: len(sizes)] >= 0))
    wanted = bounds[rows, None] + np.arange(_SURE_RUNS)
    cells = np.minimum(wanted, bounds[rows + 1, None] - 1)
    minutes, counts = activity.minutes[cells], activity.counts[cells[:, 1:-1]]
    gaps = np.diff(minutes)
    periods = np.median(gaps[:, : _LEAST_RUNS - 1], axis=1)
    is_job = (periods >= WINDOW) | (np.ptp(gaps, axis=1) + np.ptp(counts, axis=1) <= 1)
    is_job &= (counts.max(axis=1) <= _MOST_A_MINUTE) & ~np.isin(minutes[:, 1], start_ups)
    is_recent = activity.minutes[bounds[rows + 1] - 1] >= since - np.minimum(periods, DAY) - HOUR
    for program in np.unique(programs[rows[is_job & is_recent]]).tolist():
        own = np.flatnonzero(is_job & (programs[rows] == program))
        own = own[np.argsort(-sizes[rows[own]], kind="stable")]
        taken = np.zeros(len(rows), int)
        for opening in own[is_recent[own]].tolist():
            # The history may begin between a run's opening and its step.
            fits = np.zeros(len(own), bool)
            for skipped in (0, 1):
                delays = (
                    minutes[own, skipped : skipped + _LEAST_RUNS] - minutes[opening, :_LEAST_RUNS]
                )
                fits |= ((delays >= 0) & (delays <= max(periods[opening] / 2, 1))).all(axis=1)
            steps = own[fits & (own != opening) & (taken[own] < _MOST_OPENINGS)]
            taken[steps] += 1
            yield from ((int(rows[opening]), step) for step in rows[steps].tolist())


def lapses(openings: np.ndarray, steps: np.ndarray, until: int) -> Iterator[Lapse]:
    """Given each message's minute. The nth step goes with the nth opening, if they are a pair."""
    steps = steps[steps >= openings[0]]
    found: list[Lapse] = []
    paired = period = 0
    while len(found) <= _MOST_LAPSES:
        came = np.append(steps, np.full(len(openings), until))[: len(openings)]
        delays = came - openings
        longest, shortest = (f.accumulate(delays)[:-1] for f in (np.maximum, np.minimum))
        waits = longest + np.maximum(longest - shortest, 1)
        late = np.flatnonzero((delays[1:] > waits) & (np.arange(1, len(delays)) >= _LEAST_RUNS))
        if not len(late):
            break
        at = int(late[0])
        period = period or _period_of(openings[: at + 2], int(longest[at]))
        if not period or shortest[at] < 0 or longest[at] > max(period // 2, 1):
            break
        # One that stays away makes the following ones seem late too, so several go at once.
        opened, wait = int(openings[at + 1]), int(waits[at])
        runs = max(int(openings.searchsorted(came[at + 1] - wait)) - at - 1, 1)
        start, due = opened + int(longest[at]), opened + wait + 1
        end = int(openings[at + runs]) + wait + 1 if period < HOUR else due
        if at > paired or not found:
            found.append(Lapse(start, due, end, runs, period, opened))
        paired, openings = at, np.delete(openings, slice(at + 1, at + 1 + runs))
    yield from found[:_MOST_LAPSES]


def _period_of(openings: np.ndarray, delay: int) -> int:
    """Of the runs up to the first lapse, or 0 if they are too few to show a job."""
    recent = openings[-2 * _SURE_RUNS :]
    beats, period = np.linspace(recent[0], recent[-1], len(recent), retstep=True)
    is_on_beat = np.abs(recent - beats).max() < max(period / 6, 1)
    if period < WINDOW:
        is_job = is_on_beat and len(recent) >= _SURE_RUNS and np.ptp(openings) >= WINDOW
    else:
        is_job = is_on_beat or (len(recent) > _SURE_RUNS and WINDOW * delay <= period)
    return max(round(period), 1) * bool(is_job)
