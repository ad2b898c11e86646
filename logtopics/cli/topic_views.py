"""Topics, for a terminal."""

from collections.abc import Sequence
from itertools import groupby

from logtopics.cli.list_views import branches, counted, overflow_note
from logtopics.cli.terminal import Column, Screen, sparkline
from logtopics.durations import length_of
from logtopics.queries.times import local_time
from logtopics.queries.topics import Occurrence, TopicList, TopicRow


def topic_table(screen: Screen, rows: Sequence[TopicRow], messages: int) -> None:
    ids = [str(row.id) for row in rows]
    screen.table(
        Column("TOPIC", ids, ids, is_number=True),
        Column("COUNT", [f"{row.count:,}" for row in rows], is_number=True),
        Column("SHARE", [f"{row.count / max(messages, 1):.1%}" for row in rows], is_number=True),
        Column("TREND", [sparkline(row.history) for row in rows], "spark", spare=1),
        Column("RAN", list(map(_rhythm, rows)), spare=2),
        Column("TITLE", list(map(_titled, rows))),
    )


def show_topics(screen: Screen, answer: TopicList, period: str) -> None:
    if answer.mixtures is not None:
        _show_mixtures(screen, answer)
    elif answer.tree:
        _show_tree(screen, answer)
    elif answer.timeline is not None:
        _show_timeline(screen, answer.timeline)
    else:
        for row in answer.topics:
            _show_topic(screen, row, answer.messages)
    summary = f"{counted(answer.messages, 'message')} in {counted(len(answer.topics), 'topic')}"
    screen.text(f"{summary}{period}{overflow_note(answer.overflow)}.", "dim")


def _length(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 100 else length_of(seconds)


def _titled(row: TopicRow) -> str:
    return f"({row.name}) {row.title}" if row.name else row.title


def _rhythm(row: TopicRow) -> str:
    if not row.occurrences:
        return ""
    times = "once" if row.occurrences == 1 else f"{row.occurrences:,} times"
    every = f", about every {_length(row.interval)}" if row.interval else ""
    return times + every + (f", for {_length(row.duration)}" if row.duration else "")


def _show_topic(screen: Screen, row: TopicRow, messages: int) -> None:
    screen.line((f"{row.id:>4}  ", str(row.id)), (_titled(row), "bold"))
    seen = " to ".join(dict.fromkeys(map(local_time, (row.first_seen, row.last_seen))))
    amount = f"{counted(row.count, 'message')} ({row.count / max(messages, 1):.1%})"
    when = f"; {_rhythm(row)}; {seen}" if row.occurrences else ""
    screen.line(" " * 6, (sparkline(row.history), "spark"), (f" {amount}{when}", "dim"))
    screen.line((" " * 6 + "words: ", "dim"), " ".join(row.words))
    if row.steps:
        for step in row.steps:
            screen.line((f"{'+' + _length(step.after):>13}  ", "dim"), (step.template, "template"))
    else:
        for leading in row.templates:
            screen.line((f"{leading.count:>13,}  ", "dim"), (leading.template, "template"))
    screen.line()


def _show_timeline(screen: Screen, timeline: list[Occurrence]) -> None:
    if not timeline:
        screen.text("No occurrences are recorded; they need messages with times.")
    has_hosts = len({occurrence.host for occurrence in timeline} - {""}) > 1
    for day, listed in groupby(timeline, lambda occurrence: occurrence.start.astimezone().date()):
        screen.heading(f"{day:%A %F}")
        for one in listed:
            seconds = round((one.end - one.start).total_seconds())
            length = f", {_length(seconds)}" if seconds else ""
            lacks = (
                f"; lacks {counted(len(one.missing), 'usual step')}: {one.missing[0]}"
                if one.missing
                else ""
            )
            screen.line(
                f"{one.start.astimezone():%H:%M} ",
                (f"{one.host} " * has_hosts, "dim"),
                (one.title, str(one.topic)),
                f"{length}, {counted(one.count, 'message')}",
                (lacks, "warning"),
            )


def _show_tree(screen: Screen, answer: TopicList) -> None:
    rows = {row.id: row for row in answer.topics}
    for branch, node in branches([answer.tree] if answer.tree else []):
        count = sum(rows[topic].count for topic in node["topics"] if topic in rows)
        topic, text = node["topics"][0], " ".join(node["words"])
        label = (f"{node['distance']:.2f}", "dim")
        if not node["children"]:
            label, text = (
                (f"topic {topic}", str(topic)),
                _titled(rows[topic]) if topic in rows else text,
            )
        screen.line((branch, "dim"), label, f" ({count:,}) ", text)


def _show_mixtures(screen: Screen, answer: TopicList) -> None:
    titles, mixtures = (
        {row.id: row.name or row.title for row in answer.topics},
        answer.mixtures or [],
    )
    texts = [
        ", ".join(f"{s.share:.0%} topic {s.id} ({titles[s.id]})" for s in mixture.topics[:3])
        for mixture in mixtures
    ]
    screen.table(
        Column(str(answer.by).upper(), [m.name or "-" for m in mixtures], most=screen.width // 3),
        Column("COUNT", [f"{mixture.count:,}" for mixture in mixtures], is_number=True),
        Column("TOPICS", texts),
    )
