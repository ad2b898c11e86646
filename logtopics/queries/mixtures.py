"""The topics of a message or of a cluster, and of each of its words."""

from collections import defaultdict
from collections.abc import Sequence

import msgspec

from logtopics.state.snapshot import Snapshot
from logtopics.tokens.shapes import TITLE_WORDS
from logtopics.topics.view import MIN_SHARE


class TopicShare(msgspec.Struct):
    id: int
    share: float
    words: list[str]


class WordTopic(msgspec.Struct):
    word: str
    topic: int | None  # None for a word that the model does not know


def topics_of(snapshot: Snapshot, texts: Sequence[tuple[str, int]]) -> list[TopicShare]:
    """The mean mixture of some texts, each with its weight."""
    if not snapshot.has_topics:
        return []
    view, total = snapshot.topic_view, sum(weight for _, weight in texts)
    shares: defaultdict[int, float] = defaultdict(float)
    for text, weight in texts:
        for topic, share in view.mixture(text).items():
            shares[topic] += share * weight / total
    return [
        TopicShare(topic, round(share, 4), [word for word, _ in view.top_words(topic, TITLE_WORDS)])
        for topic, share in sorted(shares.items(), key=lambda item: -item[1])
        if share >= MIN_SHARE
    ]


def words_by_topic(snapshot: Snapshot, text: str) -> list[WordTopic]:
    pairs = snapshot.topic_view.word_topics(text) if snapshot.has_topics else []
    return [WordTopic(word, topic) for word, topic in pairs]
