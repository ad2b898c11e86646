"""The topics of a message or of a cluster, and of each of its words."""

from collections import defaultdict
from collections.abc import Sequence

import msgspec

from logtopics.state.snapshot import Snapshot
from logtopics.tokens.shapes import Shape
from logtopics.topics.view import MIN_SHARE


class TopicShare(msgspec.Struct):
    id: int
    share: float
    words: list[str]


class WordTopic(msgspec.Struct):
    word: str
    topic: int | None  # None for a word that the model does not know


def topics_of(snapshot: Snapshot, shapes: Sequence[tuple[Shape, int]]) -> list[TopicShare]:
    """The mean mixture of some shapes, each with its weight."""
    if not snapshot.has_topics:
        return []
    view, total = snapshot.topic_view, sum(weight for _, weight in shapes)
    shares: defaultdict[int, float] = defaultdict(float)
    for shape, weight in shapes:
        for topic, share in view.mixture(shape).items():
            shares[topic] += share * weight / total
    return [
        TopicShare(topic, round(share, 4), view.summaries[topic].split())
        for topic, share in sorted(shares.items(), key=lambda item: -item[1])
        if share >= MIN_SHARE
    ]


def words_by_topic(snapshot: Snapshot, shape: Shape) -> list[WordTopic]:
    pairs = snapshot.topic_view.word_topics(shape) if snapshot.has_topics else []
    return [WordTopic(word, topic) for word, topic in pairs]
