"""Findings on a part of a cluster: one value that surges, or one route that has become slow."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np
from msgspec.structs import replace

from logtopics.arrays import joined
from logtopics.signals import trends, values
from logtopics.signals.findings import Finding
from logtopics.signals.subjects import Subjects
from logtopics.signals.trends import DAY, HOUR, WINDOW
from logtopics.state.snapshot import Snapshot
from logtopics.state.values import VALUE_CELL, fine_from, read_cells
from logtopics.tokens.levels import WARNING
from logtopics.tokens.value_kinds import EXCEPTION, Kind, is_chosen_by_strangers, is_code
from logtopics.values.reader import Place, ValueReader

_SLOW_WINDOW = 3  # minutes, most of whose messages must be slow
_LEAST_FOR_A_SHARE = 5  # messages
_MOST_EXPLAINED = 5  # of the findings that begin in one minute; a page has no room for more
_ENOUGH_BEFORE = 100  # messages
_OTHER, _CODE, _TIMING = 1, 2, 3  # what a place holds
_EXCEPTION_MESSAGE = re.compile(r"^(?:Caused by: |---> |\[\S+\] )*\S+?(?:: (.+)| \((.+)\):)")
_MIXER = 0x2545F4914F6CDD1D


class Parts:
    """Goes by the values that are kept by the minute, from `start` on."""

    def __init__(
        self,
        snapshot: Snapshot,
        subjects: Subjects,
        start: int,
        since: int,
        until: int,
        least_past: int,
        start_ups: np.ndarray,
    ) -> None:
        self._snapshot, self._subjects, self._since, self._until = snapshot, subjects, since, until
        self._least_past, self._start_ups = least_past, start_ups
        self._reader = ValueReader.of_snapshot(snapshot)
        self._start = max(start, fine_from(snapshot.connection))

    def findings(self) -> Iterator[Finding]:
        words, timings = self._cells()
        # A value in a warning or an error surges if its share of its cluster has grown too.
        for row, cell, surge in self._surges(*self._grouped(words, "value")):
            pattern, _, kind, _ = self._reader.places[int(cell["place"])]
            value = self._reader.names_in(int(cell["place"])).get(int(cell["value"]))
            if value and (kind.is_route or not is_chosen_by_strangers(pattern, kind.label)):
                now, before = self._places(row, surge.start, surge.start, surge.noticed)
                for text, place in values.risen(now, before, value)[:1]:
                    yield _about(
                        self._subjects.surge("surging", row, surge, self._until), text, place
                    )
        # Slow messages are counted like errors, in the minutes in which they are the most.
        for own, field in ((timings.compress(timings["route"]), "route"), (timings, "place")):
            keys, cells = self._grouped(own, field)
            # The geometric mean of the time before stands in for its median.
            first, past = keys.searchsorted(keys >> 32 << 32), keys.searchsorted(keys - WINDOW)
            logs = cells["count"] * np.log(np.maximum(cells["number"], 1e-6), dtype=float)
            totals = (np.append(0, part.cumsum()) for part in (logs, cells["count"]))
            total, count = (part[past] - part[first] for part in totals)
            limits = values.paging_limit(np.exp(total / np.maximum(count, 1)))
            is_slow = (count > 0) & (cells["number"] > limits)
            minutes = (np.diff(keys, prepend=-1) > 0).cumsum()
            is_slow &= np.bincount(minutes, cells["count"] * (is_slow - 0.5))[minutes] >= 0
            for row, _, surge in self._surges(keys[is_slow], cells.compress(is_slow)):
                yield from self._confirmed(row, surge)

    def explain(self, findings: list[Finding]) -> None:
        """Give each the value that stands out in it, if one does. Batch work is only listed."""
        batches, explained = [], Counter[int]()
        for finding in sorted(findings, key=lambda f: (-f.level, f.template)):
            start, end = finding.time // 60, min(finding.end // 60, finding.time // 60 + WINDOW)
            is_few = finding.count < _LEAST_FOR_A_SHARE
            if is_few or finding.time < self._start or explained[start] == _MOST_EXPLAINED:
                continue
            explained[start] += 1
            now, before = self._places(self._snapshot.row_of[finding.cluster], start, start, end)
            batches += [finding] * (_is_rare_routine(finding) and values.is_batch(now))
            standouts = values.standing_out(now, before)
            if finding.level >= WARNING:  # what most of them have, whatever they had before
                standouts += values.standing_out(now, [])
            for place, value, share, _ in standouts:
                is_telling = finding.level >= WARNING or values.tells_of_routine(place.kind, value)
                if is_telling and share > 0.5:
                    _about(finding, value, place).share = round(share, 2)
                    break
        for finding in filter(_is_rare_routine, findings):
            finding.alerts = not any(
                b.program == finding.program and b.time <= finding.end and finding.time <= b.end
                for b in batches
            )

    def counted(self, new_values: Iterable[Finding]) -> Iterator[Finding]:
        """Copies of them, with the messages of their first minutes."""
        for finding in new_values:
            row, start = self._snapshot.row_of.get(finding.cluster), finding.time // 60
            if row is not None and finding.time >= self._start:
                places = self._between(row, start, start + WINDOW)
                counts = (place.counts[finding.value] for place in places)
                yield replace(finding, count=max([1, *counts]))

    def _confirmed(self, row: int, surge: trends.Surge) -> Iterator[Finding]:
        first = max(surge.noticed, surge.start + 1)
        for minute in range(first, min(first + WINDOW, surge.last + 1)):
            since = max(surge.start, minute + 1 - _SLOW_WINDOW)
            found = values.slowdowns(*self._places(row, surge.start, since, minute))
            for slow in (found := [slow for slow in found if _is_worth_a_page(slow)]):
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
        """From one minute to another, and in the hour or the day before the start."""
        before = self._between(row, start - HOUR, start)
        if not before or before[0].messages < _ENOUGH_BEFORE:
            before = self._between(row, start - DAY, start)
        return self._between(row, first, last + 1), before

    def _between(self, row: int, since: int, until: int) -> list[Place]:
        is_own, template = self._subjects.rows == row, self._snapshot.clusters.templates[row]
        period = self._reader.between(60 * since, 60 * until, is_own)
        return period.places(template, np.flatnonzero(is_own))

    def _cells(self) -> tuple[np.ndarray, np.ndarray]:
        """The named words and codes of problems, and the durations."""
        places, subjects = self._reader.places, self._subjects
        roles = np.zeros(max(places, default=0) + 2, np.int8)
        roles[list(places)] = [_role_of(place.kind) for place in places.values()]
        is_problem = subjects.is_problem[subjects.rows] & (subjects.rows >= 0)
        words, timings = [], []
        for cells in read_cells(self._snapshot.connection, self._start, self._until + 1):
            role, is_word = roles.take(cells["place"], mode="clip"), np.isnan(cells["number"])
            is_named = is_problem.take(cells["series"]) & (cells["value"] != 0) & (role > 0)
            words.append(cells.compress(is_named & (is_word | (role == _CODE))))
            timed = cells.compress((role == _TIMING) & ~is_word)
            timings.append(timed.compress(subjects.rows.take(timed["series"]) >= 0))
        return joined(words, VALUE_CELL), joined(timings, VALUE_CELL)

    def _grouped(self, cells: np.ndarray, field: str) -> tuple[np.ndarray, np.ndarray]:
        """Sorted by their keys: a number for each row, place and `field`, << 32 | the minute."""
        places = self._subjects.rows[cells["series"]] << 32 | cells["place"]
        groups = np.unique(places * _MIXER + cells[field], return_inverse=True)[1]
        order = (keys := groups << 32 | cells["minute"]).argsort()
        return keys[order], cells.take(order)

    def _surges(
        self, keys: np.ndarray, cells: np.ndarray
    ) -> Iterator[tuple[int, np.void, trends.Surge]]:
        """Each with its row and one of its cells."""
        starts = np.flatnonzero(np.diff(keys, prepend=-1))
        keys, counts = keys[starts], np.add.reduceat(cells["count"], starts, dtype=float)
        groups, minutes, born = keys >> 32, cells["minute"][starts].astype(int), self._start // 60
        ready = born + self._least_past
        suspects = trends.departing(keys, counts, self._start_ups, born, ready)
        recent = np.bincount(groups, counts * (minutes >= self._since // 60 - 2 * WINDOW))
        for group in suspects[recent[suspects] >= trends.LEAST_MESSAGES / 2].tolist():
            own = slice(*groups.searchsorted([group, group + 1]))
            cell = cells[starts[own.start]]
            for surge in trends.surges(
                minutes[own], counts[own], self._start_ups, born, ready, True
            ):
                if surge.last >= self._since // 60:
                    yield int(self._subjects.rows[cell["series"]]), cell, surge


@lru_cache(maxsize=1 << 12)
def _role_of(kind: Kind) -> int:
    return _TIMING if kind.is_timing else _CODE if is_code(kind.label) else _OTHER


def _is_rare_routine(finding: Finding) -> bool:
    return finding.level < WARNING and finding.expected < 1


def _is_worth_a_page(slow: values.Slowdown) -> bool:
    """Among quick and slow routes, the median may jump from one to the other by chance."""
    return slow.quantile == 0.5 and bool(slow.seconds > values.paging_limit(slow.usual_upper))


def _about(finding: Finding, value: str, place: Place) -> Finding:
    finding.value, finding.place = value, "route" if place.kind.is_route else place.key
    finding.frame = finding.template
    if place.key == EXCEPTION:  # its class is among the facts
        finding.value = _EXCEPTION_MESSAGE.sub(r"\1\2", value)
    return finding
