"""The ids and the text under which clusters, topics and programs are exported."""

from functools import lru_cache

import numpy as np

from logtopics.metrics.privacy import Privacy
from logtopics.mining.pipeline import Pipeline
from logtopics.settings import MetricSettings
from logtopics.state.marks import Mark, by_current_id
from logtopics.tokens.shapes import OVERFLOW, TITLE_WORDS, WILDCARD
from logtopics.topics.words import words_of

_SHAPES_PER_TOPIC = 20


class Naming:
    """With LDA alone, the topics are the clusters."""

    def __init__(self, pipeline: Pipeline, settings: MetricSettings) -> None:
        self._pipeline = pipeline
        self.privacy = Privacy(settings)
        self.text = lru_cache(maxsize=2 * settings.max_series)(self.privacy.text)
        self.titles: dict[int, str] = {}

    def cluster_numbers(self, shapes: np.ndarray) -> np.ndarray:
        """-1 for overflow."""
        numbers, placed = np.full(len(shapes), -1), shapes != OVERFLOW
        numbers[placed] = self._pipeline.clusters.numbers(shapes[placed])
        return numbers

    def id_of(self, number: int) -> str:
        return self._pipeline.clusters.id_of(number)

    def current_id(self, cluster: str) -> str:
        return self._pipeline.clusters.aliases.get(cluster, cluster)

    def marks(self) -> dict[str, Mark]:
        return by_current_id(self._pipeline.marks, self._pipeline.clusters.aliases)

    def template(self, cluster: str) -> str | None:
        """None once the cluster is gone."""
        if dendrogram := self._pipeline.dendrogram:
            number = dendrogram.number_of(cluster)
            return self.text(dendrogram.template_of(number)) if number else None
        return self.titles.get(int(cluster))

    def template_of_shape(self, shape: int) -> str:
        if dendrogram := self._pipeline.dendrogram:
            return self.text(dendrogram.template_of(dendrogram.table.cluster_of[shape]))
        return self.text(self._pipeline.ledger.shapes[shape].display)

    def program(self, origin: int, shape: int) -> str:
        _, host, program, _ = self._pipeline.ledger.origins.keys[origin]
        return self.privacy.program(program, is_tag=bool(host))

    def retitle_topics(self) -> None:
        """A top word has no place to judge it by, so it shows if it does in the topic's shapes."""
        topics, series = self._pipeline.topics, self._pipeline.ledger.series
        if not topics:
            return
        top = {t: [word for word, _ in words] for t, words in topics.top_words(TITLE_WORDS).items()}
        if self.privacy.mode == "common":
            counts = np.bincount(series["shape"], series["count"])
            counts[OVERFLOW] = 0
            shapes = np.argsort(-counts)[: np.count_nonzero(counts)]
            ids = topics.topic_of[shapes]
            for topic, words in top.items():
                largest = shapes[ids == topic][:_SHAPES_PER_TOPIC].tolist()
                texts = {self.template_of_shape(shape) for shape in largest}
                shown = {word for text in texts for word in words_of(text)}
                top[topic] = [word if word in shown else WILDCARD for word in words]
        has_text = self.privacy.mode != "none"
        self.titles = {topic: " ".join(words) * has_text for topic, words in top.items()}
