"""Topics, for a terminal."""

from collections.abc import Sequence

from logtopics.cli.list_views import branches, counted, overflow_note
from logtopics.cli.terminal import Column, Screen, sparkline
from logtopics.queries.topics import Mixture, TopicList, TopicRow


def topic_table(screen: Screen, rows: Sequence[TopicRow], messages: int) -> None:
    ids = [str(row.id) for row in rows]
    screen.table(
        Column("TOPIC", ids, ids, is_number=True),
        Column("COUNT", [f"{row.count:,}" for row in rows], is_number=True),
        Column("SHARE", [f"{row.count / max(messages, 1):.1%}" for row in rows], is_number=True),
        Column("TREND", [sparkline(row.history) for row in rows], "spark", spare=1),
        Column("WORDS", [" ".join(row.words) for row in rows]),
    )


def show_topics(screen: Screen, answer: TopicList, period: str) -> None:
    if answer.mixtures is not None:
        _mixture_table(screen, answer.mixtures, answer)
    elif answer.tree:
        counts = {row.id: row.count for row in answer.topics}
        for branch, node in branches([answer.tree]):
            label = f"{node['distance']:.2f}" if node["children"] else f"topic {node['topics'][0]}"
            style = "dim" if node["children"] else str(node["topics"][0])
            count = sum(counts.get(topic, 0) for topic in node["topics"])
            screen.line((branch, "dim"), (label, style), f" ({count:,}) ", " ".join(node["words"]))
    else:
        topic_table(screen, answer.topics, answer.messages)
    summary = f"{counted(answer.messages, 'message')} in {counted(len(answer.topics), 'topic')}"
    screen.text(f"{summary}{period}{overflow_note(answer.overflow)}.", "dim")


def _mixture_table(screen: Screen, mixtures: list[Mixture], answer: TopicList) -> None:
    titles = {row.id: " ".join(row.words[:3]) for row in answer.topics}
    texts = [
        ", ".join(f"{s.share:.0%} topic {s.id} ({titles[s.id]})" for s in mixture.topics[:3])
        for mixture in mixtures
    ]
    screen.table(
        Column(str(answer.by).upper(), [m.name or "-" for m in mixtures], most=screen.width // 3),
        Column("COUNT", [f"{mixture.count:,}" for mixture in mixtures], is_number=True),
        Column("TOPICS", texts),
    )
