"""What is new, surging or gone quiet, against the time before or against good runs."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from typing import get_args

import msgspec
import numpy as np

from logtopics.durations import length_of
from logtopics.queries.clusters import SPARK_BINS, ClusterRow, ClusterTable, Timeline
from logtopics.queries.incidents import Baselines, IncidentRow, incident_row, selected, unmuted
from logtopics.queries.reasons import Kind, Reason
from logtopics.queries.selection import Filters, Selection, totals
from logtopics.queries.times import local_time, moment
from logtopics.queries.value_findings import with_values
from logtopics.signals import trends
from logtopics.signals.baselines import Comparison, incidents_of_run
from logtopics.signals.detector import Detector, findings_of
from logtopics.signals.findings import Finding
from logtopics.signals.incidents import Incident, gather, why
from logtopics.state import activity
from logtopics.state.marks import read_mutes
from logtopics.state.snapshot import Snapshot
from logtopics.tokens.levels import ERROR, LEVELS, WARNING

CONTEXT = 5  # times the period, shown before it
UNFOLDED = 3  # rows of a kind; more are folded into one
_KINDS: tuple[Kind, ...] = get_args(Kind)
_NOTABLE = 5  # expected messages, for their absence to come before harmless news


class Change(ClusterRow, kw_only=True):
    """Its `count` is of the period, and its `history` starts before that."""

    kind: Kind
    expected: float
    why: str
    period_seconds: int | None
    incident: str | None
    folded: tuple[str, ...] = ()  # the other clusters that it stands for


class Changes(msgspec.Struct):
    since: datetime
    until: datetime
    counts: dict[Kind, int]  # before any limit
    muted: int  # changes that were left out
    note: str | None
    timeline: Timeline | None
    incidents: list[IncidentRow]
    changes: list[Change]


def changes_in(snapshot: Snapshot, filters: Filters, with_muted: bool = False) -> Changes:
    selection = Selection(snapshot, _with_start(snapshot, filters))
    since, until = selection.since, max(min(selection.until, snapshot.end + 1), selection.since)
    table, note, found = ClusterTable(selection), None, findings_of(snapshot, since)
    reasons = _new_parts(table, (f for f in found if since <= f.time < selection.until))
    for row in np.flatnonzero((table.first >= since) & (table.counts > 0)).tolist():
        first = local_time(moment(int(table.first[row])), seconds=True)
        reasons[row] = Reason("new", 0, f"first seen {first}")
    if since <= snapshot.oldest:
        note = f"The history starts at {local_time(moment(snapshot.oldest))}, so nothing earlier "
        note += "is there to compare with; try a later --since."
    elif since > snapshot.end:
        note = f"The last message is from {local_time(moment(snapshot.newest))}, and no daemon "
        note += "is reading; try an earlier --since."
    else:
        drops = _drops(table, since, until)
        thinned = {row: drop for row, drop in drops.items() if table.counts[row]}  # not stopped
        reasons = drops | _trends(table, since, until) | thinned | reasons
        reasons = _of_parts(table, found, since, until) | with_values(table, reasons, since, until)
    incidents = selected(selection, gather(unmuted(snapshot, found)))
    answer = _answer(table, reasons, incidents, (since, until), with_muted)
    start = max(since - CONTEXT * (until - since), min(snapshot.oldest, since))
    bins = activity.bins_over(snapshot, start, until, SPARK_BINS)
    history = activity.binned(
        snapshot, table.of_series, len(table.counts), bins, (0, selection.until)
    )
    for change in answer.changes:
        change.history = history[snapshot.row_of[change.id]].tolist()
    answer.note, answer.timeline = note, Timeline(moment(bins.start), bins.step)
    return answer


def changes_from_baselines(
    snapshot: Snapshot, filters: Filters, baselines: Baselines, with_muted: bool, folds: bool
) -> Changes:
    selection, (names, places) = Selection(snapshot, filters), snapshot.names_of_series("source")
    comparison = Comparison(snapshot, selection.rows(snapshot.cluster_of_series), baselines)
    is_baseline = np.isin(names, list(set().union(*baselines)))[places]
    selection.counts = selection.counts * ~is_baseline
    table, found, expected = ClusterTable(selection), comparison.findings(), comparison.expected
    is_absent = comparison.runs.counts[:-1].all(axis=0) & (table.counts == 0)
    reasons = {row: _drop(expected[row]) for row in np.flatnonzero(is_absent).tolist()}
    reasons |= {row: _drop(expected[row]) for row in comparison.drops().tolist()}
    reasons |= {snapshot.row_of[f.cluster]: _surge(f) for f in found if f.kind == "surging"}
    for row, reason in reasons.items():
        before = round(comparison.runs.counts[:-1, row].mean())
        reasons[row] = reason._replace(why=f"{reason.why}; {before:,} in the baseline")
    reasons |= _new_parts(table, found)
    for row in np.flatnonzero((expected == 0) & (table.counts > 0)).tolist():
        reasons[row] = Reason("new", 0, "not in the baseline")
    reasons = with_values(table, reasons, is_baseline=is_baseline)
    incidents = incidents_of_run(unmuted(snapshot, found))
    answer = _answer(table, reasons, incidents, comparison.runs.period, with_muted)
    if folds:
        missing = [snapshot.clusters.ids[row] for row in comparison.missing.tolist()]
        _fold(answer, missing[:1], [c for c in answer.changes if c.kind == "quiet"], "quiet")
        routine = [c for c in answer.changes if c.kind == "new" and not c.incident]
        _fold(answer, [], routine, "new ones, in no incident")
    return answer


def _fold(answer: Changes, leading: list[str], alike: list[Change], what: str) -> None:
    if len(alike) > UNFOLDED:
        first = min(alike, key=lambda change: change.id not in leading)
        first.folded = tuple(change.id for change in alike if change is not first)
        first.why += f"; and {len(first.folded):,} more {what}"
        folded = set(first.folded)
        answer.changes = [change for change in answer.changes if change.id not in folded]


def _new_parts(table: ClusterTable, found: Iterable[Finding]) -> dict[int, Reason]:
    """Known problems with a value or a wording that they never had."""
    snapshot, parts = table.selection.snapshot, dict[int, list[Finding]]()
    for finding in found:
        row = snapshot.row_of.get(finding.cluster)
        if finding.kind == "new" and row is not None and table.counts[row]:
            parts.setdefault(row, []).append(finding)
    reasons = {}
    for row, own in parts.items():
        new = sorted({finding.part or finding.template for finding in own})
        listed = "; ".join(new[:UNFOLDED]) + "; …" * (len(new) > UNFOLDED)
        reasons[row] = Reason("new", 0, f"never before with {listed}", None, tuple(own))
    return reasons


def _of_parts(
    table: ClusterTable, found: list[Finding], since: int, until: int
) -> dict[int, Reason]:
    """What a cluster's count over the period does not show."""
    kinds: dict[str, Kind] = {"surging": "surging", "slow": "slow", "missing": "quiet"}
    reasons = {}
    for finding in found:
        row = table.selection.snapshot.row_of.get(finding.cluster, -1)
        is_part = finding.kind in kinds and (finding.part or finding.kind != "surging")
        if (
            is_part
            and finding.end >= since
            and finding.time < until
            and row >= 0
            and row in table.of_series
        ):
            text = ": ".join(filter(None, (finding.value, why(finding))))
            reasons[row] = Reason(kinds[finding.kind], finding.expected, text, None, (finding,))
    return reasons


def _trends(table: ClusterTable, since: int, until: int) -> dict[int, Reason]:
    snapshot, reasons = table.selection.snapshot, {}
    detector = Detector(snapshot, since, until - 1, table.of_series)
    for stop in detector.stops():
        row = snapshot.row_of[stop.cluster]
        seen = local_time(moment(min(stop.time - stop.period, int(table.last[row]))))
        text = f"usually every {length_of(stop.period)}; last seen {seen}"
        reasons[row] = Reason("quiet", (until - since) / stop.period, text, stop.period)
    # A surge too gentle to show in a few minutes may show in the whole period.
    for window in sorted({max((until - since) // 60, trends.WINDOW), trends.WINDOW}, reverse=True):
        reasons |= {snapshot.row_of[f.cluster]: _surge(f, since) for f in detector.surges(window)}
    return reasons


def _drops(table: ClusterTable, since: int, until: int) -> dict[int, Reason]:
    periods = trends.usual_periods(since, until, table.selection.snapshot.oldest)
    if not periods:
        return {}
    usual = np.min([_rates(table, *period) for period in periods], axis=0) * (until - since)
    rows = np.flatnonzero(trends.is_drop(table.counts, usual)).tolist()
    return {row: _drop(usual[row]) for row in rows}


def _surge(finding: Finding, since: int = 0) -> Reason:
    count, expected = finding.count, finding.expected
    if expected >= 1:
        return Reason("surging", expected, f"{count / expected:,.0f} times the usual rate")
    start = local_time(moment(finding.time)) if finding.time < since else "now"
    return Reason("surging", expected, f"rare until {start}")


def _drop(expected: float) -> Reason:
    return Reason("quiet", expected, f"about {expected:,.0f} expected")


def _rates(table: ClusterTable, since: int, until: int) -> np.ndarray:
    """Messages a second, by row."""
    snapshot = table.selection.snapshot
    start, end = activity.whole_cells(snapshot, since, until)
    counts = activity.series_counts(snapshot, start, end)
    return np.asarray(totals(table.of_series, counts, len(table.counts)) / (end - start))


def _with_start(snapshot: Snapshot, filters: Filters) -> Filters:
    if filters.since:
        return filters
    end = min(Selection(snapshot, filters).until if filters.until else snapshot.end, snapshot.end)
    start = end - min(3600, max(end - snapshot.oldest, 0) // 4)
    until = moment(end).isoformat() if filters.until else None
    return replace(filters, since=moment(start).isoformat(), until=until)


def _answer(
    table: ClusterTable,
    reasons: dict[int, Reason],
    incidents: list[Incident],
    period: tuple[int, int],
    with_muted: bool,
) -> Changes:
    snapshot, changes = table.selection.snapshot, []
    mutes = read_mutes(snapshot.connection, snapshot.aliases)
    incident_of = {snapshot.current_id(f.cluster): i.id for i in incidents for f in i.findings}
    clusters = table.describe(np.array(list(reasons), int))
    for cluster, (kind, expected, text, seconds, parts) in zip(
        clusters, reasons.values(), strict=True
    ):
        own, texts = mutes.get(cluster.id, ()), [(f.template, f.value) for f in parts]
        cluster.muted = all(
            any(mute.covers(*part) for mute in own) for part in texts or [(cluster.template, "")]
        )
        if with_muted or not cluster.muted:
            changes.append(
                Change(
                    *msgspec.structs.astuple(cluster),
                    kind=kind,
                    expected=round(float(expected), 2),
                    why=text,
                    period_seconds=seconds,
                    incident=incident_of.get(cluster.id),
                )
            )
    changes.sort(key=_importance)
    kinds = Counter(change.kind for change in changes)
    counts = {kind: kinds[kind] for kind in _KINDS if kinds[kind] or kind != "slow"}
    muted = len(clusters) - len(changes)
    rows = [incident_row(snapshot, incident) for incident in incidents]
    return Changes(moment(period[0]), moment(period[1]), counts, muted, None, None, rows, changes)


def _importance(change: Change) -> tuple[object, ...]:
    """Incidents first. Errors, warnings, what has stopped, then the rest; the new first."""
    level = LEVELS.index(change.level)
    if change.kind == "quiet":  # a problem that has stopped is good news
        is_notable = change.period_seconds or change.expected >= _NOTABLE
        grade = 2 if level < WARNING and is_notable else 4
    elif change.kind == "slow":
        grade = 1
    else:
        grade = 0 if level >= ERROR else 1 if level == WARNING else 3
    size, kind = abs(change.count - change.expected), _KINDS.index(change.kind)
    return not change.incident, grade, kind, -level, -size, change.first_seen, change.id
