"""Incidents, for a terminal."""

from logtopics.cli.terminal import Column, Screen
from logtopics.durations import length_of, parse_duration
from logtopics.queries.incidents import IncidentList, IncidentRow
from logtopics.queries.times import local_time
from logtopics.state.snapshot import Snapshot


def show_incidents(screen: Screen, answer: IncidentList, note: str) -> None:
    count, period = (
        answer.incident_count,
        f"{local_time(answer.since)} to {local_time(answer.until)}",
    )
    if answer.until.timestamp():
        screen.text(f"From {period}: {count or 'no'} incident{'s' * (count != 1)}.", "bold")
    if note:
        screen.text(note, "warning")
    for incident in answer.incidents:
        screen.line()
        show_summary(screen, incident)
    if len(answer.incidents) < count:
        screen.text(f"The last {len(answer.incidents):,} shown, and --limit 0 shows all.", "dim")


def show_summary(screen: Screen, incident: IncidentRow) -> None:
    start, end = local_time(incident.start), local_time(incident.end)
    period = start + f" to {end.removeprefix(start[:11])}" * (end != start)
    level = incident.level, incident.level
    screen.line((incident.id, "id"), f"  {period}  ", level, f"  {incident.host}")
    screen.text(incident.summary, indent=2)


def show_incident(screen: Screen, incident: IncidentRow) -> None:
    show_summary(screen, incident)
    screen.text(f"Noticed at {local_time(incident.noticed, seconds=True)}.", "dim", indent=2)
    screen.line()
    rows = incident.findings
    kinds, levels = [row.kind for row in rows], [row.level for row in rows]
    screen.table(
        Column("TIME", [local_time(row.time, seconds=True)[11:] for row in rows]),
        Column("FINDING", kinds, kinds),
        Column("ID", [row.cluster for row in rows], "id"),
        Column("LEVEL", levels, levels, spare=1),
        Column("PROGRAM", [row.program for row in rows], most=24),
        Column("WHY", [", ".join(filter(None, (row.value, row.why))) for row in rows], "dim"),
        notes=[row.template for row in rows],
    )


def learning_note(snapshot: Snapshot) -> str:
    """For logs too short to be judged."""
    period = parse_duration(snapshot.settings.metrics.learning_period)
    if snapshot.newest - snapshot.oldest >= period:
        return ""
    return (
        f"The first {length_of(period)} is learned from, and these logs end before that; "
        "try --learn 5m, or name a good run with --baseline."
    )
