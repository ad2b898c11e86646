"""Stored messages of a cluster, with where they came from."""

from collections.abc import Iterable
from datetime import datetime

import msgspec

from logtopics.queries.selection import ORIGIN_FIELDS, Selection
from logtopics.queries.times import moment
from logtopics.state.examples import read_examples
from logtopics.tokens.shapes import OTHER_ORIGIN


class Example(msgspec.Struct):
    time: datetime
    source: str
    host: str
    program: str
    text: str


class Examples:
    """Those that pass the selection's filters."""

    def __init__(self, selection: Selection) -> None:
        self._selection, series = selection, selection.snapshot.series
        self._wanted = series["shape"][selection.wanted], series["origin"][selection.wanted]

    def of_shape(self, shape: int) -> list[Example]:
        selection, origins = self._selection, self._selection.snapshot.origins
        stored = read_examples(selection.snapshot.connection, shape)
        if selection.filters.since:
            stored = [example for example in stored if example[0] >= selection.since]
        if selection.filters.until:
            stored = [example for example in stored if example[0] < selection.until]
        if any(getattr(selection.filters, field) for field in ORIGIN_FIELDS):
            wanted = set(self._wanted[1][self._wanted[0] == shape].tolist())
            stored = [example for example in stored if example[1] in wanted]
        return [
            Example(moment(time), *(origins[n] if n < len(origins) else OTHER_ORIGIN)[:3], text)
            for time, n, text in stored
        ]


def latest(examples: Iterable[Example], count: int) -> list[Example]:
    """Oldest first, as in a log."""
    ordered = sorted(examples, key=lambda example: example.time)
    return ordered[max(len(ordered) - count, 0) :]
