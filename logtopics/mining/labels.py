"""From a line to its cluster, template and topic."""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from logtopics.arrays import with_room
from logtopics.mining.pipeline import Pipeline
from logtopics.scanner.kernels.tally import EXCLUDED, HELD
from logtopics.scanner.scanner import Batch
from logtopics.tokens.shapes import OVERFLOW


class Label(NamedTuple):
    """With LDA alone, the topic is the cluster. What was excluded or overflowed has neither."""

    cluster: str | None
    template: str | None
    topic: int | None


def label_of(pipeline: Pipeline, shape: int) -> Label:
    if shape == OVERFLOW:
        return Label(None, None, None)
    clusters, topics = pipeline.clusters, pipeline.topics
    number = pipeline.cluster_of(shape)
    topic = int(topics.topic_of[shape]) if topics else None
    return Label(clusters.id_of(number), clusters.template_of(number), topic)


class BySeries[Made](dict[int, Made]):
    """What `make` gives for each series, made when first asked for."""

    def __init__(self, make: Callable[[int], Made]) -> None:
        self._make = make
        self._made, self._is_made = np.zeros(0, object), np.zeros(0, bool)

    def __missing__(self, series: int) -> Made:
        self[series] = self._make(series)
        return self[series]

    def take(self, series: np.ndarray) -> list[Made]:
        """Five times as fast as asking for each."""
        rows = series - EXCLUDED
        self._made = with_room(self._made, rows.max(initial=0) + 1)
        self._is_made = with_room(self._is_made, len(self._made))
        for row in set(rows[~self._is_made.take(rows)].tolist()):
            self._made[row], self._is_made[row] = self[row + EXCLUDED], True
        return list(self._made.take(rows).tolist())


def series_labels(pipeline: Pipeline) -> BySeries[Label]:
    """Good until the engines move on."""
    shape_of, of_shape = pipeline.ledger.shape_of, cache(partial(label_of, pipeline))
    return BySeries(lambda series: of_shape(shape_of(series)))


class Labelled(NamedTuple):
    numbers: np.ndarray  # of the non-blank lines, from 0
    series: np.ndarray  # negative for a line that was excluded


class LineFollower:
    """For one source. A line comes out once its message is counted, and in order."""

    def __init__(self) -> None:
        self._numbers = self._heads = self._series = np.zeros(0, np.int64)
        self.heads = self._heads  # of the lines that came out last: where their messages begin

    @property
    def waiting_heads(self) -> np.ndarray:
        return self._heads

    def take(self, batch: Batch | None) -> Labelled:
        if batch is not None:
            self._append(batch)
        waiting = np.flatnonzero(self._series == HELD)
        ready = waiting[0] if len(waiting) else len(self._series)
        done = Labelled(self._numbers[:ready], self._series[:ready])
        self.heads = self._heads[:ready]
        self._numbers, self._heads = self._numbers[ready:], self._heads[ready:]
        self._series = self._series[ready:]
        return done

    def _append(self, batch: Batch) -> None:
        lines, held = batch.lines, len(batch.held_numbers)
        numbers = batch.numbers()
        heads = lines["head"].astype(np.int64)
        series = np.where(heads >= 0, lines["series"].take(heads), EXCLUDED)
        head_numbers = numbers.take(heads)
        for index in range(held):
            self._resolve(numbers[index], series[index], head_numbers[index])
        is_new = (lines["end"] > lines["start"]) & (numbers >= batch.first_number)
        for index, first in batch.partials.pieces.items():
            series[held + index], head_numbers[held + index] = HELD, first
        new = slice(held, None) if is_new[held:].all() else is_new
        self._numbers = np.concatenate((self._numbers, numbers[new]))
        self._heads = np.concatenate((self._heads, head_numbers[new]))
        self._series = np.concatenate((self._series, series[new]))
        for index, first in batch.partials.wholes.items():
            self._resolve(first, series[held + index], head_numbers[held + index])

    def _resolve(self, awaited: int, series: int, head: int) -> None:
        waiting = self._heads == awaited
        self._series[waiting], self._heads[waiting] = series, head
