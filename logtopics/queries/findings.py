"""The evidence that a cluster has changed in a period, from its own history."""

import re
from collections import defaultdict
from typing import Literal, NamedTuple

import numpy as np

from logtopics.language.levels import WARNING
from logtopics.language.outcomes import error_texts
from logtopics.queries import activity
from logtopics.queries.clusters import ClusterTable
from logtopics.queries.rates import is_drop, is_surge, rhythm_of
from logtopics.queries.selection import totals
from logtopics.queries.times import length_of, local_time, moment

Kind = Literal["new", "surging", "quiet"]

_HOUR, _DAY = 3600, 86400
_BASELINE = 7 * _DAY
_SEASONS = 7  # earlier hours or days to compare with
_RHYTHM_BINS = 12 * 60  # minutes, and then hours: 30 days
_SUBJECT = re.compile(
    r"(?<![\w@.-])[\w@.-]+\.(?:service|socket|mount|timer|target|path|swap)\b"
    r"|(?:(?<=Failed to start )|(?<=Failed to mount )|(?<=Dependency failed for )).*[^.]"
)


class Finding(NamedTuple):
    kind: Kind
    expected: float  # messages in the period, at the usual rate
    why: str
    period_seconds: int | None = None  # of a regular message


def surge(count: int, expected: float) -> Finding:
    return Finding("surging", expected, f"{count / expected:,.0f} times the usual rate")


def drop(expected: float) -> Finding:
    return Finding("quiet", expected, f"about {expected:,.0f} expected")


class Evidence:
    """Each method gives its findings by the cluster's row."""

    def __init__(self, table: ClusterTable, since: int, until: int) -> None:
        self._table, self._snapshot = table, table.selection.snapshot
        self._since, self._until = since, until
        self._is_known = table.first < since

    def new_clusters(self) -> dict[int, Finding]:
        rows = np.flatnonzero(~self._is_known & (self._table.counts > 0)).tolist()
        first = self._table.first
        return {r: Finding("new", 0, f"first seen {_time(first[r])}") for r in rows}

    def rate_changes(self) -> dict[int, Finding]:
        since, length, counts = self._since, self._until - self._since, self._table.counts
        if length < 60 or not self._is_known.any():
            return {}
        start = max(self._snapshot.oldest, since - max(_BASELINE, length))
        watched = np.maximum(since - np.maximum(self._source_starts(), start), 60)
        mean = self._counts(start, since) * length / watched
        seasons = [usual for season in (_HOUR, _DAY) if (usual := self._usual(season)) is not None]
        # A cluster that was absent from the baseline is taken to have had one message there.
        high = np.max([np.maximum(mean, length / watched), *seasons], axis=0)
        # What came in one burst has not gone quiet: it must have been there all along.
        part = min(length, (since - start) // 3) // 60 * 60
        ends = (since, since - part, since - 2 * part)
        parts = [self._counts(end - part, end) * length / max(part, 60) for end in ends]
        low = np.min([mean, *seasons, *parts], axis=0)
        drops = np.flatnonzero(self._is_known & is_drop(counts, low)).tolist()
        surges = np.flatnonzero(self._is_known & is_surge(counts, high)).tolist()
        return {row: drop(float(mean[row])) for row in drops} | {
            row: surge(int(counts[row]), float(high[row])) for row in surges
        }

    def stops(self) -> dict[int, Finding]:
        """Silent for longer than its rhythm allows, by the hour or by the minute."""
        table, until, findings = self._table, self._until, {}
        habit = np.zeros(len(table.counts))
        for step in (_HOUR, 60):
            bins = activity.latest_bins(self._snapshot, until, step, _RHYTHM_BINS)
            is_active = activity.presence(self._snapshot, table.of_series, len(habit), bins, until)
            rhythm = rhythm_of(is_active, step)
            last = np.where(table.last < until, table.last, bins.end - rhythm.idle)
            silence = until - last
            is_stopped = self._is_known & (silence > np.maximum(rhythm.patience, habit))
            is_stopped &= silence < 2 * rhythm.span
            # What stopped long before the period is no news of it.
            is_stopped &= self._since - last <= np.maximum(
                rhythm.patience, np.minimum(rhythm.span / 4, _DAY)
            )
            for row in np.flatnonzero(is_stopped).tolist():
                period = int(rhythm.period[row])
                usual = f"every {length_of(period)}" if period > step else ""
                usual = usual or f"at least every {length_of(rhythm.longest[row])}"
                why = f"usually {usual}; last seen {_time(last[row])}"
                rate = 1 / (period or rhythm.longest[row])
                findings[row] = Finding("quiet", rate * (until - self._since), why, period or None)
            habit = rhythm.longest - _HOUR  # a quiet night is no stop if most nights are
        return findings

    def _counts(self, since: int, until: int) -> np.ndarray:
        """By row. Where history is by the hour, a part of an hour gets its share."""
        start, end = activity.whole_cells(self._snapshot, since, until)
        counts = activity.series_counts(self._snapshot, start, end)
        share = (until - since) / max(end - start, 1)
        return totals(self._table.of_series, counts, len(self._table.counts)) * share

    def _usual(self, season: int) -> np.ndarray | None:
        """The median count in the same period of earlier hours or days."""
        seasons = min((self._since - self._snapshot.oldest) // season, _SEASONS)
        if self._until - self._since > season or seasons < 2:
            return None
        shifts = range(season, seasons * season + 1, season)
        earlier = [self._counts(self._since - shift, self._until - shift) for shift in shifts]
        return np.asarray(np.sort(earlier, axis=0)[(seasons - 1) // 2])

    def _source_starts(self) -> np.ndarray:
        """By row, when its sources began. Before that, its absence says nothing."""
        names, places = self._snapshot.names_of_series("source")
        series = self._snapshot.series
        starts, by_row = (
            np.full(len(names), self._since),
            np.full(len(self._is_known) + 1, self._since),
        )
        np.minimum.at(starts, places, np.where(series["count"], series["first"], self._since))
        np.minimum.at(by_row, self._table.of_series, starts[places])
        return by_row[:-1]


def new_subjects(table: ClusterTable, is_old: np.ndarray) -> dict[int, Finding]:
    """Known problems about a unit, or with an error text, that their old series never had."""
    rows, shapes = table.of_series, table.selection.snapshot.series["shape"]
    is_old = is_old & np.append(table.levels >= WARNING, False)[rows]
    is_fresh = (table.selection.counts > 0) & np.isin(rows, rows[is_old], kind="table")
    is_fresh &= ~np.isin(shapes, shapes[is_old], kind="table")
    is_old &= np.isin(rows, rows[is_fresh], kind="table")
    known, findings = _subjects(table, shapes[is_old]), {}
    for row, subjects in _subjects(table, shapes[is_fresh]).items():
        if new := sorted(subjects - known[row]):
            listed = ", ".join(new[:3]) + ", …" * (len(new) > 3)
            findings[row] = Finding("new", 0, f"never before with {listed}")
    return findings


def _subjects(table: ClusterTable, shapes: np.ndarray) -> defaultdict[int, set[str]]:
    snapshot = table.selection.snapshot
    subjects: defaultdict[int, set[str]] = defaultdict(set)
    for number, shape in snapshot.shapes(list(set(shapes.tolist()))).items():
        row = int(snapshot.clusters.of_shape[number])
        subjects[row].update(_SUBJECT.findall(shape.text), error_texts(shape.text.lower()))
    return subjects


def _time(seconds: float) -> str:
    return local_time(moment(int(seconds)), seconds=True)
