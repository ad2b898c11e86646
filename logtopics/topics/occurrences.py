"""When each topic ran, which topics run together, and the steps that a recurring one takes.

All of it follows from the runs and from each run's topic, by message time. Needs no numba.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

GAP_SECONDS = 10  # a longer silence ends a burst
BURST_SECONDS = 60  # and so does this length
# A stretch of one series' messages that has no silence longer than BURST_SECONDS, as a rule. One
# that never pauses is cut at that length, and then at twice the length each time.
RUN = np.dtype(
    [
        *((name, "<i8") for name in ("first", "last", "count", "longest")),
        *((name, "<i4") for name in ("series", "host")),
    ]
)
WAITING = -1  # in place of a run's host, until its burst is whole
RECURRING = 3  # times
_USUAL_SHARE = 0.8  # of the occurrences, for a step
_STRAY_SHARE = 1 / 20  # of the usual number of series, below which messages make no occurrence
# A topic may pause for this part of its usual silence, so a daily job can take an hour.
_PAUSE_SHARE, _LONGEST_PAUSE = 1 / 20, 3600
_OFF = 10  # a host is taken to be off in a silence so many times as long as nine in ten
# Time counts as this much longer than it was, so that two topics that never stop correlate.
_SLACK = 1.5
_HOSTS_APART = 2.0**40  # seconds; hosts are laid end to end on one line of time


class Step(NamedTuple):
    kind: int  # as given to `usual_steps`; a cluster, as a rule
    share: float  # of the occurrences that have it
    after: int  # seconds from the start to its first message: the median
    latest: int  # and the most
    lacking: np.ndarray  # the occurrences without it


class Occurrences(NamedTuple):
    """Of one topic; the first three arrays are by occurrence, in order of host and time."""

    start: np.ndarray
    end: np.ndarray
    messages: np.ndarray
    pause: int  # the longest silence that does not end one
    runs: np.ndarray  # RUN
    of_run: np.ndarray

    def usual_steps(self, kind_of_series: np.ndarray) -> list[Step]:
        """The kinds of message that nearly every occurrence has, in their usual order."""
        count, kinds = len(self.start), kind_of_series[self.runs["series"]].astype(np.int64)
        pairs, first = np.unique(kinds * count + self.of_run, return_index=True)
        delays = self.runs["first"][first] - self.start[pairs % count]
        kinds, starts, sizes = np.unique(pairs // count, return_index=True, return_counts=True)
        steps = []
        for at in ((kinds >= 0) & (sizes >= max(RECURRING, _USUAL_SHARE * count))).nonzero()[0]:
            span = slice(starts[at], starts[at] + sizes[at])
            after, latest = int(np.median(delays[span])), int(delays[span].max())
            lacking = np.setdiff1d(np.arange(count), pairs[span] % count, assume_unique=True)
            steps.append(Step(int(kinds[at]), float(sizes[at] / count), after, latest, lacking))
        return sorted(steps, key=lambda step: step.after)


class _Activity(NamedTuple):
    """One topic's runs, in order on the line of time."""

    runs: np.ndarray
    first: np.ndarray
    last: np.ndarray  # the latest end so far

    def stretches(self, pause: float) -> np.ndarray:
        """The runs that come after a longer silence than `pause`."""
        return np.append(0, (self.first[1:] - self.last[:-1] > pause).nonzero()[0] + 1)

    def cover(self, margin: int) -> np.ndarray:
        """float64[interval, (start, end)]"""
        starts = self.stretches(2 * margin)
        ends = np.roll(starts, -1) - 1
        return np.column_stack((self.first[starts] - margin, self.last[ends] + margin))


class Timeline:
    """The runs of a model. Series whose numbers have since passed to others are left out."""

    def __init__(self, runs: np.ndarray, series: np.ndarray) -> None:
        is_current = runs["first"] >= series["first"].take(runs["series"])
        runs = runs.compress(is_current & (runs["host"] != WAITING))
        offsets = np.unique(runs["host"], return_inverse=True)[1] * _HOSTS_APART
        order = (runs["first"] + offsets).argsort(kind="stable")
        self.runs, self._offsets = runs.take(order), offsets[order]
        self._bounds = self._uptime = np.zeros(1)
        if len(runs):
            self._bounds = self._activity(np.arange(len(runs))).cover(BURST_SECONDS).ravel()
            steps = np.diff(self._bounds)
            silences = steps[1::2]
            silences[silences > _HOSTS_APART / 2] = 0
            usual = np.quantile(silences, 0.9, method="lower") if len(silences) else 0
            silences.clip(max=_OFF * usual, out=silences)
            self._uptime = np.append(0, steps.cumsum())

    def occurrences(self, topic_of_series: np.ndarray) -> dict[int, Occurrences]:
        """By topic. Series of topic -1 are left out."""
        found = {}
        for topic, activity in self._by_topic(topic_of_series):
            pause, runs = self._pause(activity), activity.runs
            starts = activity.stretches(pause)
            of_run = np.arange(len(starts)).repeat(np.diff(starts, append=len(runs)))
            variety = np.bincount(np.unique(of_run << 32 | runs["series"]) >> 32)
            is_kept = variety >= _STRAY_SHARE * _size_biased_median(variety)
            end = np.maximum.reduceat(runs["last"], starts)[is_kept]
            messages = np.add.reduceat(runs["count"], starts)[is_kept]
            start, stays = runs["first"][starts[is_kept]], is_kept[of_run]
            of_run = (is_kept.cumsum() - 1)[of_run[stays]]
            found[topic] = Occurrences(start, end, messages, pause, runs[stays], of_run)
        return found

    def togetherness(self, topic_of_series: np.ndarray, size: int) -> np.ndarray:
        """For each pair of topics, the correlation of their times, from 0 to 1.

        A run covers a burst's length on either side. Two recurring topics are also compared with
        their pauses covered, which brings a job's end to its beginning.
        """
        tight, loose = {}, {}
        for topic, activity in self._by_topic(topic_of_series):
            tight[topic] = activity.cover(BURST_SECONDS)
            if len(activity.stretches(BURST_SECONDS)) >= RECURRING:
                loose[topic] = activity.cover(self._pause(activity))
        return np.maximum(self._correlations(tight, size), self._correlations(loose, size))  # type: ignore[no-any-return]

    def _activity(self, part: np.ndarray) -> _Activity:
        runs, offsets = self.runs.take(part), self._offsets[part]
        last = np.maximum.accumulate(runs["last"] + offsets)
        return _Activity(runs, runs["first"] + offsets, last)

    def _by_topic(self, topic_of_series: np.ndarray) -> Iterator[tuple[int, _Activity]]:
        topics = topic_of_series[self.runs["series"]].astype(np.int16)
        order = topics.argsort(kind="stable")
        for part in np.split(order, np.diff(topics[order]).nonzero()[0] + 1):
            if len(part) and topics[part[0]] >= 0:
                yield int(topics[part[0]]), self._activity(part)

    def _up_until(self, times: np.ndarray) -> np.ndarray:
        return np.interp(times, self._bounds, self._uptime)  # type: ignore[no-any-return]

    def _pause(self, activity: _Activity) -> int:
        before = np.append(activity.first[0] - _HOSTS_APART / 2, activity.last)
        after = np.append(activity.first, activity.last[-1] + _HOSTS_APART / 2)
        usual = _size_biased_median((self._up_until(after) - self._up_until(before)).clip(0))
        return int(min(max(usual * _PAUSE_SHARE, BURST_SECONDS), _LONGEST_PAUSE))

    def _correlations(self, covers: dict[int, np.ndarray], size: int) -> np.ndarray:
        """Pearson's, over the time for which the hosts were up."""
        common = np.zeros((size, size))
        covers = {topic: self._up_until(cover) for topic, cover in covers.items()}
        bounds = np.concatenate([np.zeros((0, 2)), *covers.values()]).ravel()
        # Each topic has a slot for its starts and one for its ends. `interp` is quick in order.
        slots = np.repeat(np.array([*covers], int), [cover.size for cover in covers.values()])
        order = bounds.argsort()
        bounds, slots = bounds[order], 2 * slots[order] + order % 2
        for topic, cover in covers.items():
            covered = np.append(0, np.diff(cover).cumsum()).repeat(2)[1:-1]  # up to each bound
            sums = np.bincount(slots, np.interp(bounds, cover.ravel(), covered), 2 * size)
            common[topic] = sums[1::2] - sums[::2]
        lengths = common.diagonal()
        common = common - np.outer(lengths, lengths) / max(_SLACK * self._uptime[-1], 1)
        spreads = np.sqrt(common.diagonal().clip(1))
        return (common / np.outer(spreads, spreads)).clip(0, 1)  # type: ignore[no-any-return]


def _size_biased_median(sizes: np.ndarray) -> float:
    """The size of the one in which a unit, taken at random, is likely to lie."""
    sizes = np.sort(sizes)
    return float(sizes[sizes.cumsum().searchsorted(sizes.sum() / 2)])
