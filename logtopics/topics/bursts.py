"""Cuts a host's messages into bursts by their own times, and keeps the runs of each series.

Messages wait here until no source can add to their burst. So the bursts do not depend on how
the input comes in chunks, or on which file is read first.
"""

import zlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from logtopics.arrays import with_room
from logtopics.jit import kernel
from logtopics.topics.occurrences import BURST_SECONDS, GAP_SECONDS, RUN
from logtopics.topics.records import ModelHeader

if TYPE_CHECKING:
    from logtopics.state.ledger import Ledger

MOST_RUNS = 1 << 17
_BURST = np.dtype([("start", "i8"), ("end", "i8")], align=True)


@kernel
def _cut(
    times: np.ndarray, hosts: np.ndarray, current: np.ndarray, of_arrival: np.ndarray,
    bursts: np.ndarray,
) -> int:  # fmt: skip
    """Fill `bursts` and `of_arrival` from ascending times. `current[host]` starts at -1."""
    count = 0
    for at in range(len(times)):
        time, number = times[at], current[hosts[at]]
        burst = bursts[max(number, 0)]
        if number < 0 or time > burst.end + GAP_SECONDS or time >= burst.start + BURST_SECONDS:
            number = current[hosts[at]] = count
            bursts[number].start = time
            count += 1
        bursts[number].end, of_arrival[at] = time, number
    return count


@kernel
def _distinct(
    wordings: np.ndarray, bounds: np.ndarray, table: np.ndarray, marks: np.ndarray,
    found: np.ndarray,
) -> None:  # fmt: skip
    """Move each burst's distinct wordings to the front, and count the burst for them.

    `found[burst]` gets where they end, the sum of their keys, and the bursts of the rarest.
    """
    end = 0
    for burst in range(len(found)):
        key, rarest = 0, 1 << 62
        for at in range(bounds[burst], bounds[burst + 1]):
            wording = wordings[at]
            if wording >= 0 and marks[wording] <= burst:
                row, marks[wording], wordings[end] = table[wording], burst + 1, wording
                row.bursts += 1
                key, rarest, end = key + row.key, min(rarest, row.bursts), end + 1
        found[burst, 0], found[burst, 1], found[burst, 2] = end, key, rarest


@kernel
def _extend(
    arrivals: np.ndarray, hosts: np.ndarray, runs: np.ndarray, count: int, latest: np.ndarray
) -> tuple[int, int]:
    """Add arrivals to their series' `latest` runs or to new ones, until there is no room.

    Returns the arrivals taken and the number of runs.
    """
    for at in range(len(arrivals)):
        arrival = arrivals[at]
        run, time = runs[latest[arrival.series]], arrival.time
        is_near = run.first - BURST_SECONDS <= time <= run.last + BURST_SECONDS
        if not (is_near and run.series == arrival.series and run.count):
            if count == len(runs):
                return at, count
            run, latest[arrival.series] = runs[count], count
            run.first, run.last, run.series, run.host = time, time, arrival.series, hosts[at]
            count += 1
        run.first, run.last = min(run.first, time), max(run.last, time)
        run.count += arrival.count
    return len(arrivals), count


@kernel
def _rank(runs: np.ndarray, later: np.ndarray, rank: np.ndarray) -> None:
    """Set `rank[run]` to the number of later runs of its series. `later` starts at zero."""
    for at in range(len(runs) - 1, -1, -1):
        rank[at] = later[runs[at].series]
        later[runs[at].series] += 1


class Closed(NamedTuple):
    """Whole bursts, in order of their start."""

    arrivals: np.ndarray  # ARRIVAL, burst after burst
    hosts: np.ndarray  # by arrival
    bounds: np.ndarray  # [burst + 1], into the arrivals

    def documents(
        self, wordings: np.ndarray, table: np.ndarray
    ) -> Iterator[tuple[int, np.ndarray, int]]:
        """For each burst: its key, its distinct wordings, and in how many bursts the rarest was."""
        found, start = np.empty((len(self.bounds) - 1, 3), np.int64), 0
        _distinct(wordings, self.bounds, table, np.zeros(len(table), np.int32), found)
        for end, key, rarest in zip(*found.T.tolist(), strict=True):
            yield key, wordings[start:end], rarest
            start = end


class Waiting:
    """The arrivals whose bursts may still grow, and how far each source has got."""

    def __init__(self, ledger: "Ledger", header: ModelHeader, stored: np.ndarray) -> None:
        self._ledger, self._header = ledger, header
        self._room, self.count = stored.copy(), len(stored)

    @property
    def arrivals(self) -> np.ndarray:
        return self._room[: self.count]

    def add(self, arrivals: np.ndarray) -> None:
        start, self.count = self.count, self.count + len(arrivals)
        self._room = with_room(self._room, self.count)
        self._room[start : self.count].view(np.uint8)[:] = arrivals.view(np.uint8)

    def take(self, keep: int | None = None) -> Closed:
        """The bursts that no source can add to; or else all but the last `keep` arrivals or so."""
        arrivals = self.arrivals.take(self.arrivals["time"].argsort(kind="stable"))
        names, hosts = self._hosts(arrivals["series"])
        of_arrival, bursts = np.empty(len(hosts), np.int32), np.empty(len(hosts), _BURST)
        bursts = bursts[
            : _cut(arrivals["time"], hosts, np.full(len(names), -1), of_arrival, bursts)
        ]
        is_open = np.zeros(len(bursts), bool)
        if keep is None:
            for time, is_behind in set(self._header.fronts.values()):
                reaches = is_behind | (bursts["start"] - GAP_SECONDS <= time)
                is_open |= reaches & (time <= bursts["end"] + GAP_SECONDS)
        elif keep:
            is_open[of_arrival[-keep:].min() or len(bursts) :] = True
        stays = is_open[of_arrival]
        self.count = int(stays.sum())
        self._room[: self.count] = arrivals.compress(stays)
        leaving = (~stays).nonzero()[0]
        leaving = leaving[of_arrival[leaving].argsort(kind="stable")]
        bounds = np.diff(of_arrival[leaving], prepend=-1, append=-1).nonzero()[0]
        bounds = bounds if len(bounds) else np.zeros(1, np.int64)
        return Closed(arrivals.take(leaving), names[hosts[leaving]], bounds)

    def _hosts(self, series: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Numbers for the hosts, and each series' place among them.

        A line that names no host is from the first host that any line named.
        """
        ledger, header = self._ledger, self._header
        origins = ledger.series["origin"].take(series)
        numbers = np.zeros(origins.max(initial=0) + 1, np.int32)
        for origin in np.bincount(origins).nonzero()[0].tolist():
            name = ledger.origins.keys[origin].host.partition(".localdomain")[0]
            if origin and name not in ("", "localhost"):
                header.host = header.host or name
                numbers[origin] = 0 if name == header.host else zlib.crc32(name.encode()) >> 1
        names, places = np.unique(numbers, return_inverse=True)
        return names, places.take(origins)


class RunLog:
    """When room runs out, the series with the most runs lose their oldest."""

    def __init__(self, stored: np.ndarray) -> None:
        self._room, self._latest = np.zeros(MOST_RUNS, RUN), np.zeros(0, np.int32)
        self._count = 0
        self.replace(stored)

    @property
    def runs(self) -> np.ndarray:
        return self._room[: self._count]

    def replace(self, runs: np.ndarray) -> None:
        self._room[: len(runs)], self._room[len(runs) : self._count] = runs, 0
        self._latest = np.zeros(runs["series"].max(initial=0) + 1, np.int32)
        self._latest[runs["series"]], self._count = np.arange(len(runs)), len(runs)

    def extend(self, arrivals: np.ndarray, hosts: np.ndarray) -> None:
        while len(arrivals):
            self._latest = with_room(self._latest, int(arrivals["series"].max()) + 1)
            taken, self._count = _extend(arrivals, hosts, self._room, self._count, self._latest)
            arrivals, hosts = arrivals[taken:], hosts[taken:]
            if len(arrivals):
                rank = np.empty(MOST_RUNS, np.int32)
                _rank(self._room, np.zeros_like(self._latest), rank)
                most = np.bincount(rank).cumsum().searchsorted(MOST_RUNS // 2)
                self.replace(self._room.compress(rank <= most)[-MOST_RUNS * 3 // 4 :])
