"""The ids and the text under which clusters, topics and programs are exported."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from logtopics.metrics.privacy import Privacy
from logtopics.mining.pipeline import Pipeline
from logtopics.settings import MetricSettings
from logtopics.state.marks import Mark, by_current_id
from logtopics.tokens.levels import LEVELS
from logtopics.tokens.shapes import OVERFLOW, WILDCARD
from logtopics.topics.titles import leading_programs, title_of
from logtopics.topics.words import words_of

_SHAPES_PER_TOPIC = 20


class Naming:
    """With LDA alone, the topics are the clusters."""

    def __init__(self, pipeline: Pipeline, settings: MetricSettings) -> None:
        self._pipeline = pipeline
        self.privacy = Privacy(settings)
        self.text = lru_cache(maxsize=2 * settings.max_series)(self.privacy.text)
        self._program = lru_cache(maxsize=1 << 12)(self.privacy.program)
        self.words: dict[int, str] = {}  # both by topic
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
        return self.words.get(int(cluster))

    def template_of_shape(self, shape: int) -> str:
        if dendrogram := self._pipeline.dendrogram:
            return self.text(dendrogram.template_of(dendrogram.table.cluster_of[shape]))
        return self.text(self._pipeline.ledger.shapes[shape].display)

    def program(self, origin: int, shape: int) -> str:
        _, host, program, _ = self._pipeline.ledger.origins.keys[origin]
        return self._program(program, is_tag=bool(host))

    def retitle_topics(self) -> None:
        topics, ledger = self._pipeline.topics, self._pipeline.ledger
        if not topics:
            return
        series = ledger.series[(ledger.series["count"] > 0) & (ledger.series["shape"] != OVERFLOW)]
        ids, self.words, self.titles = topics.topic_of[series["shape"]], {}, {}
        for topic, summary in topics.view.summaries.items():
            own, telling = series[ids == topic], topics.view.telling_words(topic)
            is_shown = self._shown_in(own)
            programs = leading_programs(own, lambda origin: self.program(origin, OVERFLOW))
            self.words[topic] = " ".join(w if is_shown(w) else WILDCARD for w in summary.split())
            self.titles[topic] = title_of(programs, list(filter(is_shown, telling)))
            if self.privacy.mode == "none":
                self.words[topic] = self.titles[topic] = ""

    def _shown_in(self, series: np.ndarray) -> Callable[[str], bool]:
        """A topic's word has no place to judge it by, so it shows if it does in its templates."""
        if self.privacy.mode != "common":
            return bool
        counts = np.bincount(series["shape"], series["count"])
        largest = np.argsort(-counts)[: min(np.count_nonzero(counts), _SHAPES_PER_TOPIC)].tolist()
        texts = {self.template_of_shape(shape) for shape in largest}
        return {*LEVELS, *(word for text in texts for word in words_of(text))}.__contains__
