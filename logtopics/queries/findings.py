"""Puts into words how clusters have changed, by their rows. The tests are those of `signals`."""

from collections import defaultdict
from typing import Literal, NamedTuple

import numpy as np

from logtopics.queries.clusters import ClusterTable
from logtopics.queries.selection import totals
from logtopics.queries.times import length_of, local_time, moment
from logtopics.signals import trends
from logtopics.state import activity
from logtopics.tokens.levels import WARNING
from logtopics.tokens.subjects import subject_of

Kind = Literal["new", "surging", "slow", "quiet"]


class Finding(NamedTuple):
    kind: Kind
    expected: float  # messages in the period, at the usual rate
    why: str
    period_seconds: int | None = None  # of a regular message


def new_clusters(table: ClusterTable, since: int) -> dict[int, Finding]:
    rows = np.flatnonzero((table.first >= since) & (table.counts > 0))
    return {
        row: Finding("new", 0, f"first seen {local_time(moment(first), seconds=True)}")
        for row, first in zip(rows.tolist(), table.first[rows].tolist(), strict=True)
    }


def new_subjects(table: ClusterTable, is_old: np.ndarray) -> dict[int, Finding]:
    """Known problems about a unit, or with an error text, that their old series never had."""
    rows, shapes = table.of_series, table.selection.snapshot.series["shape"]
    is_old = is_old & np.append(table.levels >= WARNING, False)[rows]
    is_fresh = (table.selection.counts > 0) & np.isin(rows, rows[is_old], kind="table")
    is_fresh &= ~np.isin(shapes, shapes[is_old], kind="table")
    is_old &= np.isin(rows, rows[is_fresh], kind="table")
    known, findings = _subjects(table, shapes[is_old]), {}
    for row, subjects in _subjects(table, shapes[is_fresh]).items():
        if new := sorted(subjects - known[row] - {""}):
            listed = "; ".join(new[:3]) + "; …" * (len(new) > 3)
            findings[row] = Finding("new", 0, f"never before with {listed}")
    return findings


def surges_and_stops(table: ClusterTable, since: int, until: int) -> dict[int, Finding]:
    snapshot = table.selection.snapshot
    history = activity.read_activity(snapshot.connection, table.of_series, len(table.counts), until)
    findings = {}
    for row, period, last, _ in trends.silences(history, since, until):
        if table.first[row] < since:  # otherwise it is new
            seen = local_time(moment(min(last, int(table.last[row]))))
            why = f"usually every {length_of(period)}; last seen {seen}"
            findings[row] = Finding("quiet", (until - since) / period, why, period)
    for row, count, expected, _ in trends.surges(history, since, until):
        findings[row] = _surge(count, expected)
    return findings


def drops(table: ClusterTable, since: int, until: int) -> dict[int, Finding]:
    periods = trends.usual_periods(since, until, table.selection.snapshot.oldest)
    if not periods:
        return {}
    usual = np.min([_rates(table, *period) for period in periods], axis=0) * (until - since)
    rows = np.flatnonzero(trends.is_drop(table.counts, usual)).tolist()
    return {row: _drop(float(usual[row])) for row in rows}


def against_baseline(table: ClusterTable, before: np.ndarray, scale: float) -> dict[int, Finding]:
    """`before` holds the counts of a log that is `scale` times shorter."""
    counts, expected = table.counts, before * scale
    is_quiet = trends.is_drop(counts, expected) | (counts == 0) & (expected >= 0.5)
    is_surge = trends.is_surge(counts, expected)
    findings = {}
    for row in np.flatnonzero(is_quiet | is_surge | (before == 0)).tolist():
        count, usual = int(counts[row]), float(expected[row])
        if before[row]:
            finding = _drop(usual) if is_quiet[row] else _surge(count, usual)
            findings[row] = finding._replace(why=f"{finding.why}; {before[row]:,} in the baseline")
        elif count:
            findings[row] = Finding("new", 0, "not in the baseline")
    return findings


def _surge(count: int, expected: float) -> Finding:
    why = f"{count / expected:,.0f} times the usual rate" if expected >= 1 else "rare until now"
    return Finding("surging", expected, why)


def _drop(expected: float) -> Finding:
    return Finding("quiet", expected, f"about {expected:,.0f} expected")


def _rates(table: ClusterTable, since: int, until: int) -> np.ndarray:
    """Messages a second, by row."""
    snapshot = table.selection.snapshot
    start, end = activity.whole_cells(snapshot, since, until)
    counts = activity.series_counts(snapshot, start, end)
    return np.asarray(totals(table.of_series, counts, len(table.counts)) / (end - start))


def _subjects(table: ClusterTable, shapes: np.ndarray) -> defaultdict[int, set[str]]:
    snapshot = table.selection.snapshot
    subjects: defaultdict[int, set[str]] = defaultdict(set)
    for number, shape in snapshot.shapes(list(set(shapes.tolist()))).items():
        subjects[int(snapshot.clusters.of_shape[number])].add(subject_of(shape.text))
    return subjects
