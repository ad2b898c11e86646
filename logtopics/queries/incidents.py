"""The incidents of a state, of replayed files, or of a run against good ones."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime

import msgspec
import numpy as np

from logtopics.errors import LogtopicsError
from logtopics.queries.selection import Selection
from logtopics.queries.times import moment
from logtopics.signals.baselines import Comparison, incidents_of_run
from logtopics.signals.detector import findings_of
from logtopics.signals.findings import Finding, Kind
from logtopics.signals.incidents import Incident, gather, summary_of, why
from logtopics.state.marks import read_mutes
from logtopics.state.snapshot import Snapshot
from logtopics.tokens.levels import LEVELS

Baselines = Sequence[Collection[str]]  # the sources of each good run


class FindingRow(msgspec.Struct, omit_defaults=True):
    kind: Kind
    cluster: str
    time: datetime
    level: str
    program: str
    template: str
    count: int
    why: str
    value: str | None = None


class IncidentRow(msgspec.Struct):
    id: str
    start: datetime
    noticed: datetime  # when it would first have alerted
    end: datetime
    host: str
    level: str  # the highest
    summary: str
    findings: list[FindingRow]


class IncidentList(msgspec.Struct):
    since: datetime
    until: datetime
    incident_count: int  # before any limit
    incidents: list[IncidentRow]


def list_incidents(selection: Selection, baselines: Baselines = ()) -> IncidentList:
    snapshot = selection.snapshot
    if baselines:
        comparison = Comparison(snapshot, selection.rows(snapshot.cluster_of_series), baselines)
        since, until = comparison.runs.period
        found = incidents_of_run(unmuted(snapshot, comparison.findings()))
    else:
        since, until = selection.since, min(selection.until, snapshot.end)
        found = selected(selection, gather(unmuted(snapshot, findings_of(snapshot, since))))
    rows = [incident_row(snapshot, incident) for incident in found]
    return IncidentList(moment(since), moment(until), len(rows), rows)


def find_incident(snapshot: Snapshot, text: str, baselines: Baselines = ()) -> IncidentRow:
    """By its id, an id under which a part of it was told, or the start of either."""
    if baselines:
        found = Comparison(snapshot, snapshot.cluster_of_series, baselines).findings()
        incidents = incidents_of_run(unmuted(snapshot, found))
    else:
        incidents = gather(unmuted(snapshot, findings_of(snapshot)))
    matches = [incident for incident in incidents if incident.id.startswith(text)] or [
        incident
        for incident in incidents
        if any(finding.incident.startswith(text) for finding in incident.findings)
    ]
    if len(matches) > 1:
        raise LogtopicsError(f"{text!r} starts {len(matches)} incidents; type more of it")
    if not matches:
        raise LogtopicsError(f"no incident has the id {text!r}; `logtopics incidents` lists them")
    return incident_row(snapshot, matches[0])


def unmuted(snapshot: Snapshot, findings: list[Finding]) -> list[Finding]:
    mutes = read_mutes(snapshot.connection, snapshot.aliases)
    return [finding for finding in findings if not finding.is_muted(mutes, snapshot.aliases)]


def selected(selection: Selection, incidents: list[Incident]) -> list[Incident]:
    """Those that reach into the period, with a finding that passes the filters."""
    snapshot, filters = selection.snapshot, selection.filters
    rows, lowest = snapshot.cluster_of_series, LEVELS.index(filters.level or LEVELS[0])
    wanted = selection.wanted
    if lowest:  # a finding may be graver than its messages
        wanted = Selection(snapshot, replace(filters, level=None)).wanted
    ids = np.array([*snapshot.clusters.ids, ""])
    hidden = set(ids[np.setdiff1d(rows, rows[wanted])].tolist())

    def passes(finding: Finding) -> bool:
        return finding.level >= lowest and snapshot.current_id(finding.cluster) not in hidden

    return [
        incident
        for incident in incidents
        if (not filters.since or incident.end >= selection.since)
        and (not filters.until or incident.findings[0].time < selection.until)
        and any(map(passes, incident.alerting))
    ]


def incident_row(snapshot: Snapshot, incident: Incident) -> IncidentRow:
    findings = incident.findings
    # A time that is known only to the minute takes the seconds of the finding before it.
    times = np.maximum.accumulate([finding.time for finding in findings]).tolist()
    rows = [
        FindingRow(
            f.kind,
            snapshot.current_id(f.cluster),
            moment(time),
            LEVELS[f.level],
            f.program,
            f.template,
            f.count,
            why(f),
            f.value or None,
        )
        for f, time in zip(findings, times, strict=True)
    ]
    start = next(time for f, time in zip(findings, times, strict=True) if f.alerts)
    return IncidentRow(
        incident.id,
        moment(start),
        moment(max(incident.noticed, start)),
        moment(max(incident.end, start)),
        host=max(finding.host for finding in findings),
        level=LEVELS[max(finding.level for finding in incident.alerting)],
        summary=summary_of(incident),
        findings=rows,
    )
