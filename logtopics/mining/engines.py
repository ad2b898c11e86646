"""What plays the part of clusters: the dendrogram's, or the topics when LDA runs alone."""

from collections.abc import Collection, Mapping
from typing import Protocol

import numpy as np

from logtopics.clusters.grouping import Grouper
from logtopics.tokens.shapes import Shape
from logtopics.topics.model import TopicModel


class Clusters(Protocol):
    """Clusters have numbers inside the process, and ids outside it."""

    grouper: Grouper

    @property
    def aliases(self) -> Mapping[str, str]:
        """From the id of a merged cluster to the one in use."""

    def numbers(self, shapes: np.ndarray) -> np.ndarray:
        """Of shapes that have been placed."""

    def id_of(self, number: int) -> str: ...

    def template_of(self, number: int) -> str: ...

    def number_of(self, cluster: str) -> int | None: ...

    def match(self, shape: Shape) -> tuple[str, str] | None:
        """The id and the template of the cluster that a new shape would join."""

    # The topics need none of the rest, since they follow the ledger by themselves.

    def take_in(self, new: list[int], redisplayed: Collection[int], at_once: bool) -> None:
        """Place these shapes."""
        return None

    def advance(self, now: float) -> None:
        """Do what is due by this time of the clock."""
        return None

    def settle(self, only_if_grown: bool = False) -> None:
        """Do what would become due."""
        return None

    def forget(self) -> None:
        """Shapes have gone."""
        return None


class TopicsAsClusters(Clusters):
    def __init__(self, topics: TopicModel, shapes: Mapping[int, Shape], grouper: Grouper) -> None:
        self._topics, self._shapes, self.grouper = topics, shapes, grouper

    @property
    def aliases(self) -> Mapping[str, str]:
        return {}

    def numbers(self, shapes: np.ndarray) -> np.ndarray:
        return np.asarray(self._topics.topic_of[shapes])

    def id_of(self, number: int) -> str:
        return str(number)

    def template_of(self, number: int) -> str:
        """The topic's top words."""
        return self._topics.view.summaries.get(number, "")

    def number_of(self, cluster: str) -> int | None:
        return (
            int(cluster) if cluster.isdecimal() and int(cluster) in self._topics.view.ids else None
        )

    def match(self, shape: Shape) -> tuple[str, str] | None:
        topic = self._topics.infer(shape)
        return (self.id_of(topic), self.template_of(topic)) if self._shapes else None
