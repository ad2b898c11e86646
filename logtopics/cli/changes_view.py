"""`changes`, for a terminal."""

from logtopics.cli.list_views import cluster_columns
from logtopics.cli.terminal import Column, Screen
from logtopics.queries.changes import Changes
from logtopics.queries.times import local_time

_WIDE = 200  # on a narrower screen, the template gets a line of its own


def show_changes(screen: Screen, answer: Changes, baseline: str | None) -> None:
    rows, counts = answer.changes, answer.counts
    period = f"From {local_time(answer.since)} to {local_time(answer.until)}"
    found = f"{counts['new']:,} new, {counts['surging']:,} surging, {counts['quiet']:,} gone quiet"
    found += f", {counts['slow']:,} slow" if "slow" in counts else ""
    found = found if rows else "nothing is new, surging or gone quiet"
    if rows or not answer.note:
        screen.text(f"{f'Against {baseline}' if baseline else period}: {found}.", "bold")
    if answer.note:
        screen.text(answer.note, "warning")
    kinds = [row.kind for row in rows]
    why = Column("WHY", [row.why for row in rows], "dim")
    *columns, templates = Column("CHANGE", kinds, kinds), *cluster_columns(screen, rows, why)
    if screen.width >= _WIDE:
        screen.table(*columns, templates)
    else:
        screen.table(*columns, notes=templates.cells)
    if len(rows) < sum(counts.values()):
        screen.text(f"{len(rows):,} shown, and --limit 0 shows all.", "dim")
    if answer.muted:
        screen.text(f"{answer.muted:,} muted left out; --muted lists them.", "dim")
