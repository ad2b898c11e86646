"""Clusters and the first screen of `scan`, for a terminal."""

from collections.abc import Iterator, Sequence
from typing import Any

from logtopics.cli.terminal import Column, Screen, sparkline
from logtopics.queries.clusters import ClusterList, ClusterRow
from logtopics.queries.selection import ORIGIN_FIELDS, Selection
from logtopics.queries.times import local_time, moment
from logtopics.queries.topics import TopicList
from logtopics.tokens.levels import ERROR, LEVELS, WARNING
lazy from logtopics.cli.topic_views import topic_table  # which builds on this module

_SCAN_ROWS = 10


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def why_empty(selection: Selection) -> str:
    snapshot, filters = selection.snapshot, selection.filters
    if not snapshot.messages:
        cure = "`logtopics status` shows the sources" if snapshot.is_live else "the logs are empty"
        return f"No messages have been read; {cure}."
    if not selection.wanted.any():
        for field in ORIGIN_FIELDS:
            if getattr(filters, field):
                names = sorted(filter(None, snapshot.names_of_series(field)[0][1:]))
                known = ", ".join(names[:15]) + ", …" * (len(names) > 15) or "none"
                return f"No message passes these filters. Known {field}s: {known}."
        return f"None of the {counted(snapshot.messages, 'message')} passes these filters."
    span = f"{local_time(moment(snapshot.oldest))} to {local_time(moment(snapshot.newest))}"
    which = (
        "messages"
        if selection.wanted.sum() == (snapshot.series["count"] > 0).sum()
        else "such messages"
    )
    return f"No {which}{period_of(selection)}. The history runs from {span}."


def period_of(selection: Selection) -> str:
    since = f" since {local_time(moment(selection.since))}" if selection.filters.since else ""
    until = f" until {local_time(moment(selection.until))}" if selection.filters.until else ""
    return since + until


def titled(row: ClusterRow) -> str:
    tags = ", ".join(filter(None, (row.name, "muted" * row.muted)))
    return f"({tags}) {row.template}" if tags else row.template


def cluster_columns(screen: Screen, rows: Sequence[ClusterRow], *extra: Column) -> list[Column]:
    levels, room = [row.level for row in rows], max(screen.width // 7, 10)
    return [
        Column("ID", [row.id for row in rows], "id"),
        Column("COUNT", [f"{row.count:,}" for row in rows], is_number=True),
        Column("LEVEL", levels, levels, spare=1),
        Column("PROGRAM", [_programs(row, room) for row in rows], most=room, spare=2),
        Column("TREND", [sparkline(row.history) for row in rows], "spark", spare=3),
        *extra,
        Column("TEMPLATE", list(map(titled, rows)), "template"),
    ]


def _programs(row: ClusterRow, room: int) -> str:
    """Of a shared cluster, each with its own count, or else how many they are."""
    if not row.programs or row.programs[0].count == row.count:
        return row.program
    each = [f"{program.value} {program.count:,}" for program in row.programs]
    choices = (", ".join(each[:n]) + f", +{len(each) - n}" * (n < len(each)) for n in (3, 2, 1))
    return next((text for text in choices if len(text) <= room), counted(len(each), "program"))


def show_clusters(screen: Screen, answer: ClusterList, sort: str, period: str) -> None:
    rows = answer.clusters
    extra = []
    if sort == "age":
        extra = [Column("FIRST SEEN", [local_time(row.first_seen) for row in rows])]
    elif sort == "recent":
        extra = [Column("LAST SEEN", [local_time(row.last_seen) for row in rows])]
    screen.table(*cluster_columns(screen, rows, *extra))
    summary = f"{counted(answer.messages, 'message')} in {counted(answer.cluster_count, 'cluster')}"
    summary += period + overflow_note(answer.overflow)
    if len(rows) < answer.cluster_count:
        summary += f"; {len(rows):,} shown, and --limit 0 shows all"
    screen.text(summary + ".", "dim")


def branches(nodes: list[dict[str, Any]]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Every node of a forest, with the lines that lead to it."""
    pending = [("", "", node) for node in reversed(nodes)]
    while pending:
        branch, stem, node = pending.pop()
        yield branch, node
        for place, child in enumerate(reversed(node["children"])):
            pending.append(
                (stem + ("├─" if place else "└─"), stem + ("│ " if place else "  "), child)
            )


def show_scan(screen: Screen, clusters: ClusterList, topics: TopicList, only_topics: bool) -> None:
    rows = clusters.clusters
    totals = [counted(clusters.lines, "line"), counted(clusters.messages, "message")]
    totals += [counted(len(rows), "cluster"), counted(len(topics.topics), "topic")]
    screen.text(
        ", ".join(totals[: 3 + bool(topics.topics)]) + overflow_note(clusters.overflow), "bold"
    )
    problems = [row for row in rows if LEVELS.index(row.level) >= WARNING]
    problems.sort(key=lambda row: -max(LEVELS.index(row.level), WARNING))
    if not only_topics:
        _section(screen, "Largest clusters", rows)
        _section(screen, "Errors and warnings", _with_rarest(problems), len(problems))
    if topics.topics:
        screen.heading("Topics" + _part(len(topics.topics)))
        topic_table(screen, topics.topics[:_SCAN_ROWS], topics.messages)


def _with_rarest(problems: list[ClusterRow]) -> list[ClusterRow]:
    """The worst and commonest, but with room for the errors that they would crowd out."""
    errors = [row for row in problems[_SCAN_ROWS - 3 :] if LEVELS.index(row.level) >= ERROR]
    return problems[: _SCAN_ROWS - 3] + errors[-3:] if len(errors) > 3 else problems


def _section(screen: Screen, title: str, rows: list[ClusterRow], total: int = 0) -> None:
    if rows:
        screen.heading(title + _part(total or len(rows)))
        screen.table(*cluster_columns(screen, rows[:_SCAN_ROWS]))


def _part(total: int) -> str:
    return f" ({_SCAN_ROWS} of {total:,})" if total > _SCAN_ROWS else ""


def overflow_note(count: int) -> str:
    return f"; {count:,} more than the caps allow, or forgotten, count as overflow" if count else ""
