"""`changes`, for a terminal."""

from logtopics.cli.incident_views import show_summary
from logtopics.cli.list_views import cluster_columns
from logtopics.cli.terminal import Column, Screen
from logtopics.queries.changes import UNFOLDED, Change, Changes
from logtopics.queries.times import local_time

_WIDE = 200  # on a narrower screen, the template gets a line of its own


def show_changes(screen: Screen, answer: Changes, baselines: tuple[str, ...], folds: bool) -> None:
    rows, counts = answer.changes, answer.counts
    period = f"From {local_time(answer.since)} to {local_time(answer.until)}"
    against = baselines[0] if len(baselines) == 1 else f"{len(baselines)} good runs"
    found = f"{counts['new']:,} new, {counts['surging']:,} surging, {counts['quiet']:,} gone quiet"
    found += f", {counts['slow']:,} slow" if "slow" in counts else ""
    found = found if rows else "nothing is new, surging or gone quiet"
    if rows or not answer.note:
        screen.text(f"{f'Against {against}' if baselines else period}: {found}.", "bold")
    if answer.note:
        screen.text(answer.note, "warning")
    for incident in answer.incidents:
        screen.line()
        show_summary(screen, incident)
        _table(screen, [row for row in rows if row.incident == incident.id])
    rest = [row for row in rows if not row.incident]
    if answer.incidents and rest:
        screen.heading("Other changes")
        rest = rest[:UNFOLDED] if folds else rest
    _table(screen, rest)
    if (shown := len(rest) + sum(bool(row.incident) for row in rows)) < sum(counts.values()):
        screen.text(f"{shown:,} shown, and --limit 0 shows all.", "dim")
    if answer.muted:
        screen.text(f"{answer.muted:,} muted left out; --muted lists them.", "dim")


def _table(screen: Screen, rows: list[Change]) -> None:
    kinds = [row.kind for row in rows]
    why = Column("WHY", [row.why for row in rows], "dim")
    *columns, templates = Column("CHANGE", kinds, kinds), *cluster_columns(screen, rows, why)
    if screen.width >= _WIDE:
        screen.table(*columns, templates)
    else:
        screen.table(*columns, notes=templates.cells)
