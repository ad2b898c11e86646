"""When a recurring job began, and a step that always follows did not. Times are minutes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from logtopics.signals.trends import HOUR

LEAST_RUNS = 3  # that had the step
MOST_A_MINUTE = 4  # runs; more is traffic, and no job
_MOST_LAPSES = 3  # after which the step is taken to be optional


class Lapse(NamedTuple):
    start: int  # when the step should have come
    due: int  # when it was later than ever
    end: int  # the same, for the last of the runs that follow on without it
    runs: int


def lapses(openings: np.ndarray, steps: np.ndarray, period: int, until: int) -> Iterator[Lapse]:
    """Given each message's minute. The nth step goes with the nth opening, if they are a pair."""
    steps = steps[steps >= openings[0]]
    found: list[Lapse] = []
    paired = 0
    while len(found) <= _MOST_LAPSES:
        came = np.append(steps, np.full(len(openings), until))[: len(openings)]
        delays = came - openings
        longest, shortest = (f.accumulate(delays)[:-1] for f in (np.maximum, np.minimum))
        waits = longest + np.maximum(longest - shortest, 1)
        late = np.flatnonzero((delays[1:] > waits) & (np.arange(1, len(delays)) >= LEAST_RUNS))
        if not len(late):
            break
        at = int(late[0])
        if shortest[at] < 0 or longest[at] > max(period // 2, 1):
            break
        # One that stays away makes the following ones seem late too, so several go at once.
        opened, wait = int(openings[at + 1]), int(waits[at])
        runs = max(int(openings.searchsorted(came[at + 1] - wait)) - at - 1, 1)
        start, due = opened + int(longest[at]), opened + wait + 1
        end = int(openings[at + runs]) + wait + 1 if period < HOUR else due
        if at > paired or not found:
            found.append(Lapse(start, due, end, runs))
        paired, openings = at, np.delete(openings, slice(at + 1, at + 1 + runs))
    yield from found[:_MOST_LAPSES]
