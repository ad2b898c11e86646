"""Keeps the runs of each series, and gathers those that begin together into bursts.

A message costs one step of `_extend`. All else is done for runs, which wait until no source can
add to their burst. So bursts do not depend on chunks, or on which file is read first.
"""

import zlib
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from logtopics.arrays import with_room
from logtopics.jit import kernel
from logtopics.tokens.shapes import Origin
from logtopics.topics.occurrences import BURST_SECONDS, GAP_SECONDS, RUN, WAITING
from logtopics.topics.records import NONE, Front, ModelHeader

if TYPE_CHECKING:
    from logtopics.state.ledger import Ledger

MOST_RUNS = 1 << 17
_NEVER = 1 << 62
_LONGEST_SILENCE = 16 * BURST_SECONDS
# `head` is its latest run, from which links lead back to the others.
_SPAN = np.dtype([("start", "i8"), ("end", "i8"), ("head", "i4"), ("host", "i4")], align=True)


@kernel
def _extend(
    arrivals: np.ndarray, runs: np.ndarray, count: int, latest: np.ndarray, silence: int
) -> int:
    """Add each arrival to its series' `latest` run or to a new one. Returns the number of runs."""
    for arrival in arrivals:
        series, time = np.uint32(arrival.series), arrival.time
        run = runs[latest[series]]
        first, last = min(run.first, time), max(run.last, time)
        is_near = last - first - (run.last - run.first) <= silence
        goes_on = is_near & (run.series == series) & (latest[series] < count)
        if goes_on & (last - first < run.longest):
            run.first, run.last = first, last
            run.count += arrival.count
        else:
            new, latest[series] = runs[np.uint32(count)], count
            new.longest = max(silence, 2 * run.longest * goes_on)
            new.first, new.last, new.count = time, time, arrival.count
            new.series, new.host = series, WAITING
            count += 1
    return count


@kernel
def _thin(runs: np.ndarray, surplus: np.ndarray, latest: np.ndarray) -> int:
    """Drop the oldest `surplus[series]` runs of each series. Returns how many are left."""
    count = np.uint32(0)
    for at in range(len(runs)):
        series = np.uint32(runs[at].series)
        runs[count], latest[series] = runs[at], count
        surplus[series] -= 1
        count = np.uint32(count + (surplus[series] < 0))
    return count  # type: ignore[return-value]


@kernel
def _cut(
    runs: np.ndarray, order: np.ndarray, host_of: np.ndarray, current: np.ndarray,
    links: np.ndarray, spans: np.ndarray,
) -> int:  # fmt: skip
    """Fill `spans` and `links` from runs in `order` of their start. `current[host]` is NONE."""
    count = 0
    for at in order:
        time, host = runs[at].first, host_of[runs[at].series]
        span = spans[max(current[host], 0)]
        if current[host] < 0 or time > min(span.end + GAP_SECONDS, span.start + BURST_SECONDS - 1):
            span, current[host] = spans[count], count
            span.start, span.head, span.host = time, NONE, host
            count += 1
        span.end, span.head, links[at] = time, at, span.head
    return count


@kernel
def _close(
    runs: np.ndarray, links: np.ndarray, spans: np.ndarray, wording_of: np.ndarray,
    table: np.ndarray, marks: np.ndarray, members: np.ndarray, found: np.ndarray,
) -> None:  # fmt: skip
    """Give the runs their host, and count each burst for its distinct wordings.

    `members` gets each (wording, its bursts so far), and `found[burst]` gets where they end,
    the sum of their keys and the bursts of the rarest.
    """
    end = 0
    for burst in range(len(spans)):
        at, key, rarest = spans[burst].head, 0, 1 << 62
        while at >= 0:
            runs[at].host, wording, at = spans[burst].host, wording_of[runs[at].series], links[at]
            if wording >= 0 and marks[wording] <= burst:
                row, marks[wording] = table[wording], burst + 1
                row.bursts += 1
                members[end, 0], members[end, 1] = wording, row.bursts
                key, rarest, end = key + row.key, min(rarest, row.bursts), end + 1
        found[burst, 0], found[burst, 1], found[burst, 2] = end, key, rarest


class Hosts:
    """Numbers for hosts. A line that names none is from the first host that any line named."""

    def __init__(self, header: ModelHeader) -> None:
        self._header = header
        self._origins: dict[int, Origin] = {}

    def of_series(self, ledger: Ledger) -> tuple[np.ndarray, np.ndarray]:
        """The numbers, and each series' place among them."""
        if self._origins != ledger.origins.keys:
            self._origins = dict(ledger.origins.keys)
            number_of, numbers = cache(self._number), np.zeros(ledger.origins.span, np.int32)
            for at, origin in self._origins.items():
                numbers[at] = at and number_of(origin.host)
            self._numbers, self._places = np.unique(numbers, return_inverse=True)
        return self._numbers, self._places.take(ledger.series["origin"], mode="clip")

    def _number(self, host: str) -> int:
        name = host.partition(".localdomain")[0]
        if name in ("", "localhost"):
            return 0
        self._header.host = self._header.host or name
        return 0 if name == self._header.host else zlib.crc32(name.encode()) >> 1


class Burst(NamedTuple):
    key: int
    rarest: int  # the bursts that its rarest wording has been in
    members: np.ndarray  # int64[member, (wording, the bursts that it has been in)]


def _are_out_of_reach(spans: np.ndarray, fronts: Iterable[Front]) -> np.ndarray:
    """A source that is behind may add to any span after its front, and others only near it."""
    times, are_behind = np.array([*fronts, (_NEVER, True)], np.int64).T
    times, earliest = np.sort(times), times[are_behind > 0].min()
    nearest = times[times.searchsorted(spans["start"] - GAP_SECONDS)]
    return np.asarray(spans["end"] + GAP_SECONDS < np.minimum(nearest, earliest))


class RunLog:
    def __init__(self, stored: np.ndarray) -> None:
        self._room = np.zeros(MOST_RUNS, RUN)
        self._room[: len(stored)] = stored
        self._latest = np.zeros(stored["series"].max(initial=0) + 1, np.uint32)
        no_surplus = np.zeros(len(self._latest), np.int64)
        self._count = _thin(self._room[: len(stored)], no_surplus, self._latest)
        self._silence = BURST_SECONDS  # the longest that does not end a run
        self._closed = 0  # no run before this one is waiting

    @property
    def runs(self) -> np.ndarray:
        return self._room[: self._count]

    @property
    def is_full(self) -> bool:
        return 8 * self._count > 7 * MOST_RUNS

    def has_runs(self, series: np.ndarray) -> np.ndarray:
        latest = self._latest.take(series, mode="clip")
        return (self._room["series"][latest] == series) & (latest < self._count)  # type: ignore[no-any-return]

    def extend(self, arrivals: np.ndarray, series_count: int) -> np.ndarray:
        """Returns the arrivals for which there may be no room."""
        self._latest, free = with_room(self._latest, series_count), MOST_RUNS - self._count
        self._count = _extend(arrivals[:free], self._room, self._count, self._latest, self._silence)
        return arrivals[free:]

    def thin(self) -> None:
        """Free half of the room: the series with the most runs lose their oldest.

        If a run began more often than every other second, longer silences end none from now on.
        """
        starts = self.runs["first"][MOST_RUNS // 2 :]
        silence = int(self._silence * 2 * len(starts) / (np.ptp(starts) + 1))
        self._silence = min(max(silence, BURST_SECONDS), _LONGEST_SILENCE)
        counts = np.bincount(self.runs["series"], minlength=len(self._latest))
        with_more = len(counts) - np.bincount(counts).cumsum()  # series, by number of runs
        most = with_more.cumsum().searchsorted(MOST_RUNS // 2, "right")
        surplus = (counts - most).clip(0)
        surplus -= (surplus > 0).cumsum() <= MOST_RUNS // 2 - (counts - surplus).sum()
        self._count, self._closed = _thin(self.runs, surplus, self._latest), 0

    def close(
        self,
        fronts: Iterable[Front],
        hosts: tuple[np.ndarray, np.ndarray],
        wording_of: np.ndarray,
        table: np.ndarray,
    ) -> list[Burst]:
        """The bursts to which no source can add, in order. Hosts and wordings are by series."""
        runs = self.runs[self._closed :]
        order = (runs["host"] == WAITING).nonzero()[0]
        order = order[runs["first"][order].argsort(kind="stable")]
        names, places = hosts
        links, spans = np.empty(len(runs), np.int32), np.empty(len(order), _SPAN)
        spans = spans[: _cut(runs, order, places, np.full(len(names), NONE), links, spans)]
        spans["host"] = names[spans["host"]]
        spans = spans[_are_out_of_reach(spans, fronts)]
        members, found = np.empty((len(order), 2), np.int64), np.empty((len(spans), 3), np.int64)
        _close(
            runs, links, spans, wording_of, table, np.zeros(len(table), np.int32), members, found
        )
        self._closed += int(np.append(runs["host"] == WAITING, True).argmax())
        ends, keys, rarest = found.T.tolist()
        parts = zip(keys, rarest, [0, *ends], ends, strict=False)
        return [Burst(key, n, members[start:end]) for key, n, start, end in parts if start < end]
