"""Findings on a part of a cluster: one value that surges, or one route that has become slow."""

from collections.abc import Callable, Iterator
from functools import cache, lru_cache

import numpy as np

from logtopics.signals import trends, values
from logtopics.signals.findings import Finding
from logtopics.signals.subjects import Subjects
from logtopics.signals.trends import DAY, WINDOW
from logtopics.state.snapshot import Snapshot
from logtopics.state.values import VALUE_CELL, StoredPlace, fine_from, read_cells
from logtopics.tokens.value_kinds import Kind, is_chosen_by_strangers, is_code
from logtopics.values.reader import Place, ValueReader

_SLOW_WINDOW = 3  # minutes, most of whose messages must be slow
_LEAST_FOR_A_SHARE = 5  # messages
_NOWHERE = StoredPlace("", 0, Kind(""))


class Parts:
    """Goes by the values that are kept by the minute, from `start` on."""

    def __init__(self, snapshot: Snapshot, subjects: Subjects, start: int, since: int, until: int):
        self._snapshot, self._subjects, self._since, self._until = snapshot, subjects, since, until
        self._reader = ValueReader.of_snapshot(snapshot)
        self._between = cache(self._reader.between)
        self._tested: dict[Callable[[Kind], bool], np.ndarray] = {}  # the places that pass
        self._recent = since - 2 * WINDOW * 60
        self._start = max(start, fine_from(snapshot.connection))

    def _cells(self, is_wanted: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """The wanted ones, of the rows that have had enough of them of late."""
        connection, rows = self._snapshot.connection, self._subjects.rows
        recent = np.zeros(len(self._subjects.first))
        for cells in read_cells(connection, max(self._start, self._recent), self._until + 1):
            cells = cells[is_wanted(cells)]
            np.add.at(recent, rows[cells["series"]], cells["count"])
        is_busy = (recent[rows] >= trends.LEAST_MESSAGES / 2) & (rows >= 0)
        blocks = read_cells(connection, self._start, self._until + 1) if is_busy.any() else ()
        busy = (cells[is_busy[cells["series"]]] for cells in blocks)
        return np.concatenate(
            [np.empty(0, VALUE_CELL), *(cells[is_wanted(cells)] for cells in busy)]
        )

    def _is_word(self, cells: np.ndarray) -> np.ndarray:
        """A named word or code in a problem."""
        is_problem = self._subjects.is_problem[self._subjects.rows[cells["series"]]]
        is_named = is_problem & (cells["value"] != 0)
        return np.asarray(is_named & (np.isnan(cells["number"]) | self._are(cells, _is_code)))

    def _is_timing(self, cells: np.ndarray) -> np.ndarray:
        return np.asarray(~np.isnan(cells["number"]) & self._are(cells, _is_timing))

    def _are(self, cells: np.ndarray, test: Callable[[Kind], bool]) -> np.ndarray:
        if test not in self._tested:
            self._tested[test] = np.array(
                [n for n, p in self._reader.places.items() if test(p.kind)], int
            )
        return np.isin(cells["place"], self._tested[test], kind="table")

    def surges(self, least_past: int, start_ups: np.ndarray) -> Iterator[Finding]:
        """Of a value in a warning or an error, whose share of its cluster has grown too."""
        for row, cells in self._groups(self._cells(self._is_word), "value"):
            pattern, _, kind = self._reader.places.get(int(cells["place"][0]), _NOWHERE)
            if is_chosen_by_strangers(pattern, kind.label) and not kind.is_route:
                continue
            value = self._reader.names_in(int(cells["place"][0])).get(int(cells["value"][0]))
            for surge in self._surges(cells, least_past, start_ups) if value else ():
                finding = self._subjects.surge("surging", row, surge, self._until)
                now, before = self._places(row, surge.start, surge.start, surge.noticed)
                for text, place in values.risen(now, before, value or "")[:1]:
                    yield _about(finding, text, place)

    def slowdowns(self, least_past: int, start_ups: np.ndarray) -> Iterator[Finding]:
        """Slow messages are counted like errors. It is a slowdown when they are the most."""
        timings = self._cells(self._is_timing)
        routed = timings[timings["route"] != 0]
        for row, cells in (*self._groups(routed, "route"), *self._groups(timings, "place")):
            # The geometric mean of the time before stands in for its median.
            past = cells["minute"].searchsorted(cells["minute"] - WINDOW)
            logs = cells["count"] * np.log(np.maximum(cells["number"], 1e-6), dtype=float)
            total, count = (np.append(0, part.cumsum())[past] for part in (logs, cells["count"]))
            usual = np.exp(total / np.maximum(count, 1))
            slow = cells[(count > 0) & (cells["number"] > values.TIMES_SLOWER * usual)]
            for surge in self._surges(slow, least_past, start_ups) if len(slow) else ():
                yield from self._confirmed(row, surge)

    def explain(self, finding: Finding) -> None:
        """Give it the value that stands out in it, if one does."""
        row = self._snapshot.row_of[finding.cluster]
        if finding.count >= _LEAST_FOR_A_SHARE and finding.time >= self._start:
            start, end = finding.time // 60, min(finding.end // 60, finding.time // 60 + WINDOW)
            standouts = values.standing_out(*self._places(row, start, start, end))
            for standout in [standout for standout in standouts if standout.share > 0.5][:1]:
                _about(finding, standout.value, standout.place).share = round(standout.share, 2)

    def _confirmed(self, row: int, surge: trends.Surge) -> Iterator[Finding]:
        first = max(surge.noticed, surge.start + 1)
        for minute in range(first, min(first + WINDOW, surge.last + 1)):
            since = max(surge.start, minute + 1 - _SLOW_WINDOW)
            found = values.slowdowns(*self._places(row, surge.start, since, minute))
            for slow in (found := [slow for slow in found if slow.quantile == 0.5]):
                finding = self._subjects.surge(
                    "slow", row, surge._replace(noticed=minute), self._until
                )
                finding.value, finding.place = slow.route or "", "route"
                finding.note = str(slow._replace(route=None))
                finding.expected = finding.count * slow.usual_seconds / slow.seconds
                yield finding
            if found:
                return

    def _places(
        self, row: int, start: int, first: int, last: int
    ) -> tuple[list[Place], list[Place]]:
        """From one minute to another, and in the day before the start."""
        template = self._snapshot.clusters.templates[row]
        series = np.flatnonzero(self._subjects.rows == row)
        now, before = (
            self._between(60 * since, 60 * until).places(template, series)
            for since, until in ((first, last + 1), (start - DAY, start))
        )
        return now, before

    def _groups(self, cells: np.ndarray, field: str) -> Iterator[tuple[int, np.ndarray]]:
        """In order of time, for each row, place and `field` that has enough recent messages."""
        rows = self._subjects.rows[cells["series"]]
        order = np.lexsort((cells["minute"], cells[field], cells["place"], rows))
        cells, rows = cells.take(order), rows[order]
        changes = (
            np.diff(part, prepend=part[:1] - 1) != 0
            for part in (rows, cells["place"], cells[field])
        )
        starts = np.flatnonzero(np.any(list(changes), axis=0))
        recent = np.append(0, (cells["count"] * (cells["minute"] >= self._recent // 60)).cumsum())
        ends = np.append(starts[1:], len(cells))[: len(starts)]
        is_enough = recent[ends] - recent[starts] >= trends.LEAST_MESSAGES / 2
        for start, end in zip(starts[is_enough].tolist(), ends[is_enough].tolist(), strict=True):
            yield int(rows[start]), cells[start:end]

    def _surges(
        self, cells: np.ndarray, least_past: int, start_ups: np.ndarray
    ) -> list[trends.Surge]:
        minutes, places = np.unique(cells["minute"].astype(np.int64), return_inverse=True)
        counts, born = np.bincount(places, cells["count"]), self._start // 60
        found = trends.surges(minutes, counts, start_ups, born, born + least_past, is_problem=True)
        return [surge for surge in found if surge.last >= self._since // 60]


@lru_cache(maxsize=1 << 12)
def _is_timing(kind: Kind) -> bool:
    return kind.is_timing


@lru_cache(maxsize=1 << 12)
def _is_code(kind: Kind) -> bool:
    return is_code(kind.label)


def _about(finding: Finding, value: str, place: Place) -> Finding:
    finding.value, finding.place = value, "route" if place.kind.is_route else place.key
    finding.frame = finding.template
    return finding
