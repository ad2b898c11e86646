"""What is new, surging or gone quiet, against the time before or against another log."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from datetime import datetime
from typing import get_args

import msgspec
import numpy as np

from logtopics.queries.clusters import SPARK_BINS, ClusterRow, ClusterTable, Timeline
from logtopics.queries.findings import (
    Finding,
    Kind,
    against_baseline,
    drops,
    new_clusters,
    new_subjects,
    surges_and_stops,
)
from logtopics.queries.selection import Filters, Selection, totals
from logtopics.queries.times import local_time, moment
from logtopics.queries.value_findings import with_values
from logtopics.state import activity
from logtopics.state.snapshot import Snapshot
from logtopics.tokens.levels import ERROR, LEVELS, WARNING

CONTEXT = 5  # times the period, shown before it
_KINDS: tuple[Kind, ...] = get_args(Kind)
_NOTABLE = 5  # expected messages, for their absence to come before harmless news


class Change(ClusterRow, kw_only=True):
    """Its `count` is of the period, and its `history` starts before that."""

    kind: Kind
    expected: float
    why: str
    period_seconds: int | None


class Changes(msgspec.Struct):
    since: datetime
    until: datetime
    counts: dict[Kind, int]  # before any limit
    muted: int  # changes that were left out
    note: str | None
    timeline: Timeline | None
    changes: list[Change]


def changes_in(snapshot: Snapshot, filters: Filters, with_muted: bool = False) -> Changes:
    selection = Selection(snapshot, _with_start(snapshot, filters))
    since, until = selection.since, max(min(selection.until, snapshot.end + 1), selection.since)
    table, note = ClusterTable(selection), None
    findings = new_clusters(table, since)
    if since <= snapshot.oldest:
        note = f"The history starts at {local_time(moment(snapshot.oldest))}, so nothing earlier "
        note += "is there to compare with; try a later --since."
    elif since > snapshot.end:
        note = f"The last message is from {local_time(moment(snapshot.newest))}, and no daemon "
        note += "is reading; try an earlier --since."
    else:
        findings |= drops(table, since, until) | surges_and_stops(table, since, until)
        findings |= new_subjects(table, snapshot.series["first"] < since)
        findings = with_values(table, findings, since, until)
    clusters = table.describe(rows := np.array(list(findings), int))
    start = max(since - CONTEXT * (until - since), min(snapshot.oldest, since))
    bins = activity.bins_over(snapshot, start, until, SPARK_BINS)
    history = activity.binned(
        snapshot, table.of_series, len(table.counts), bins, (0, selection.until)
    )
    for cluster, counts in zip(clusters, history[rows].tolist(), strict=True):
        cluster.history = counts
    answer = _ranked(clusters, findings.values(), (since, until), with_muted)
    answer.note, answer.timeline = note, Timeline(moment(bins.start), bins.step)
    return answer


def changes_from_baseline(
    snapshot: Snapshot, filters: Filters, sources: Collection[str], with_muted: bool
) -> Changes:
    """The other sources against these. Counts are compared as rates, if the logs have times."""
    selection, series = Selection(snapshot, filters), snapshot.series
    names, places = snapshot.names_of_series("source")
    is_baseline = np.take([name in sources for name in names], places)
    rows, size = selection.rows(snapshot.cluster_of_series), len(snapshot.clusters.ids)
    before = totals(rows, selection.counts * is_baseline, size)
    selection.counts = selection.counts * ~is_baseline
    table = ClusterTable(selection)
    (start, end), period = (_span(series[side]) for side in (is_baseline, ~is_baseline))
    lengths = end - start, period[1] - period[0]
    scale = lengths[1] / lengths[0] if min(lengths) >= 60 else _scale(before, table.counts)
    findings = against_baseline(table, before, scale)
    findings |= new_subjects(table, is_baseline)
    findings = with_values(table, findings, is_baseline=is_baseline)
    clusters = table.describe(np.array(list(findings), int))
    return _ranked(clusters, findings.values(), period, with_muted)


def _span(series: np.ndarray) -> tuple[int, int]:
    used = series[series["count"] > 0]
    return (int(used["first"].min()), int(used["last"].max())) if len(used) else (0, 0)


def _scale(before: np.ndarray, after: np.ndarray) -> float:
    """How much longer one log without times is than another, going by their typical cluster."""
    shared = (before > 0) & (after > 0)
    ratios = np.sort(after[shared] / before[shared]).tolist() or [1.0]
    middle = ratios[(len(ratios) - 1) // 2 : len(ratios) // 2 + 1]
    return float(min(middle, key=lambda ratio: max(ratio, 1 / ratio)))


def _with_start(snapshot: Snapshot, filters: Filters) -> Filters:
    if filters.since:
        return filters
    end = min(Selection(snapshot, filters).until if filters.until else snapshot.end, snapshot.end)
    start = end - min(3600, max(end - snapshot.oldest, 0) // 4)
    until = moment(end).isoformat() if filters.until else None
    return replace(filters, since=moment(start).isoformat(), until=until)


def _ranked(
    clusters: list[ClusterRow],
    findings: Collection[Finding],
    period: tuple[int, int],
    with_muted: bool,
) -> Changes:
    changes = [
        Change(
            *msgspec.structs.astuple(cluster),
            kind=kind,
            expected=round(float(expected), 2),
            why=why,
            period_seconds=seconds,
        )
        for cluster, (kind, expected, why, seconds) in zip(clusters, findings, strict=True)
        if with_muted or not cluster.muted
    ]
    changes.sort(key=_importance)
    kinds = Counter(change.kind for change in changes)
    counts, muted = (
        {k: kinds[k] for k in _KINDS if kinds[k] or k != "slow"},
        len(clusters) - len(changes),
    )
    return Changes(moment(period[0]), moment(period[1]), counts, muted, None, None, changes)


def _importance(change: Change) -> tuple[object, ...]:
    """Errors, then warnings, then what has stopped, then the rest; in each, the new first."""
    level = LEVELS.index(change.level)
    if change.kind == "quiet":  # a problem that has stopped is good news
        is_notable = change.period_seconds or change.expected >= _NOTABLE
        grade = 2 if level < WARNING and is_notable else 4
    elif change.kind == "slow":
        grade = 1
    else:
        grade = 0 if level >= ERROR else 1 if level == WARNING else 3
    size = abs(change.count - change.expected)
    return grade, _KINDS.index(change.kind), -level, -size, change.first_seen, change.id
