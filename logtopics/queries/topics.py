"""What the logs talk about: topics, and who talks about which."""

from typing import Any

import msgspec
import numpy as np

from logtopics.errors import LogtopicsError
from logtopics.queries.selection import Selection, totals
from logtopics.state.snapshot import Snapshot

TOP_WORDS = 10


class TopicRow(msgspec.Struct):
    id: int
    count: int  # of the messages whose main topic it is
    words: list[str]
    weights: list[float]  # each word's share of the topic
    history: list[int] | None = None


class Share(msgspec.Struct):
    id: int
    share: float


class Mixture(msgspec.Struct):
    name: str
    count: int
    topics: list[Share]


class TopicList(msgspec.Struct, omit_defaults=True):
    messages: int
    overflow: int
    topics: list[TopicRow]
    by: str | None = None
    mixtures: list[Mixture] | None = None
    tree: dict[str, Any] | None = None


def require_topics(snapshot: Snapshot) -> None:
    if not snapshot.has_topics:
        raise LogtopicsError("--engine dendrogram learns no topics; use --engine both or lda")


def list_topics(selection: Selection, words: int = TOP_WORDS, bin_count: int = 0) -> TopicList:
    snapshot = selection.snapshot
    ids = list(map(int, snapshot.topics.ids))
    of_series = snapshot.topics.of_shape.take(snapshot.series["shape"])
    counts = totals(of_series, selection.counts, len(ids))
    rows = []
    for topic, count in zip(ids, counts.tolist(), strict=True):
        top = snapshot.topic_view.top_words(topic, words)
        rows.append(TopicRow(topic, count, [w for w, _ in top], [round(s, 5) for _, s in top]))
    if bin_count:
        history = selection.history(of_series, len(ids), selection.bins(bin_count))
        for row, bins in zip(rows, history.tolist(), strict=True):
            row.history = bins
    if selection.messages < snapshot.messages:
        rows = [row for row in rows if row.count]
    rows.sort(key=lambda row: -row.count)
    return TopicList(selection.messages, selection.messages - int(counts.sum()), rows)


def mixtures_by(selection: Selection, field: str) -> list[Mixture]:
    """For each program, host or source, the share of its messages in each topic."""
    snapshot = selection.snapshot
    names, name_of_series = snapshot.names_of_series(field)
    ids, _, of_shape = snapshot.topics
    topic_of_series = of_shape.take(snapshot.series["shape"])
    cells = np.where(topic_of_series < 0, -1, name_of_series * len(ids) + topic_of_series)
    counts = totals(cells, selection.counts, len(names) * len(ids)).reshape(len(names), len(ids))
    mixtures = []
    for name, row in zip(names, counts, strict=True):
        if total := int(row.sum()):
            largest = (-row).argsort(kind="stable")[: np.count_nonzero(row)]
            shares = [Share(int(ids[place]), int(row[place]) / total) for place in largest]
            mixtures.append(Mixture(name, total, shares))
    return sorted(mixtures, key=lambda mixture: (-mixture.count, mixture.name))
