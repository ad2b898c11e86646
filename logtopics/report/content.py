"""What the report shows. Its times are text, so that every reader sees the logs' own zone."""

from dataclasses import replace

import msgspec
import numpy as np

from logtopics.durations import length_of
from logtopics.queries.changes import CONTEXT, Changes, changes_in
from logtopics.queries.clusters import ClusterRow, ClusterTable
from logtopics.queries.examples import Examples, latest
from logtopics.queries.selection import Filters, Selection
from logtopics.queries.times import local_time, moment
from logtopics.queries.topics import TopicRow, list_topics
from logtopics.queries.tree import Join, joins_of
from logtopics.state.activity import Bins, bins_over
from logtopics.state.snapshot import Snapshot
from logtopics.tokens.levels import WARNING

_TIMELINE_BINS, _SPARK_BINS = 120, 24
_CLOUD_WORDS = 30
_EXAMPLES, _EXAMPLE_LENGTH = 3, 600


class Sample(msgspec.Struct):
    origin: str
    text: str


class Entry(msgspec.Struct):
    cluster: ClusterRow
    seen: str
    examples: list[Sample]


class Chart(msgspec.Struct):
    title: str
    edges: list[str]  # of the bins
    step: str
    messages: list[int]
    problems: list[int]  # warnings and worse
    topics: list[list[int]]  # in the order of the content's
    changes_from: float  # in bins


class Dendrogram(msgspec.Struct):
    distance: str
    cut: float
    joins: list[Join]  # of places in `entries`


class Content(msgspec.Struct):
    hosts: list[str]
    sources: list[str]
    period: str
    messages: int
    overflow: int
    changes_period: str
    changes: Changes
    charts: list[Chart]
    topics: list[TopicRow]
    entries: list[Entry]
    dendrogram: Dendrogram | None


def content_of(snapshot: Snapshot, filters: Filters) -> Content:
    """`since` says where the changes begin. The rest has the time before it too, to compare."""
    changes = changes_in(snapshot, filters)
    until = changes.until.isoformat() if filters.until else None
    selection = Selection(snapshot, replace(filters, since=None, until=until))
    table = ClusterTable(selection)
    order, topics = table.order(), list_topics(selection, _CLOUD_WORDS).topics
    start, end = moment(snapshot.oldest), moment(min(selection.until, snapshot.end))
    return Content(
        hosts=_names(selection, "host"),
        sources=_names(selection, "source"),
        period=f"{local_time(start)} to {local_time(end)} {end.astimezone().tzname()}",
        messages=selection.messages,
        overflow=selection.messages - int(table.counts.sum()),
        changes_period=f"{local_time(changes.since)} to {local_time(changes.until)}",
        changes=changes,
        charts=_charts(selection, topics, int(changes.since.timestamp())),
        topics=topics,
        entries=_entries(table, order),
        dendrogram=None if snapshot.topics_are_clusters else _dendrogram(snapshot, order),
    )


def _names(selection: Selection, field: str) -> list[str]:
    names, places = selection.snapshot.names_of_series(field)
    return sorted(filter(None, (names[place] for place in np.unique(places[selection.counts > 0]))))


def _charts(selection: Selection, topics: list[TopicRow], since: int) -> list[Chart]:
    """First a close view, if the changes would be lost at the end of the whole history."""
    snapshot, whole = selection.snapshot, selection.bins(_TIMELINE_BINS)
    charts = [_chart("Whole history", selection, topics, whole, since)]
    until = min(selection.until, snapshot.end + 1)
    start = since - CONTEXT * (until - since)
    if (whole.start + whole.end) / 2 < start < until:
        close = bins_over(snapshot, start, until, _TIMELINE_BINS)
        charts.insert(0, _chart("Around the changes", selection, topics, close, since))
    return charts


def _chart(
    title: str, selection: Selection, topics: list[TopicRow], bins: Bins, since: int
) -> Chart:
    snapshot = selection.snapshot
    by_level = selection.history((snapshot.series["level"] >= WARNING).astype(int), 2, bins)
    ids, _, of_shape = snapshot.topics
    by_topic = selection.history(of_shape.take(snapshot.series["shape"]), len(ids), bins)
    return Chart(
        title=title,
        edges=[local_time(moment(time)) for time in range(bins.start, bins.end + 1, bins.step)],
        step=length_of(bins.step),
        messages=by_level.sum(axis=0).tolist(),
        problems=by_level[1].tolist(),
        topics=[by_topic[ids.index(str(topic.id))].tolist() for topic in topics],
        changes_from=(since - bins.start) / bins.step,
    )


def _entries(table: ClusterTable, order: np.ndarray) -> list[Entry]:
    selection, series = table.selection, table.selection.snapshot.series
    history = selection.history(table.of_series, len(table.counts), selection.bins(_SPARK_BINS))
    latest_shapes: list[list[int]] = [[] for _ in table.counts]
    by_time = (-series["last"]).argsort()
    for row, shape in np.column_stack((table.of_series, series["shape"]))[by_time].tolist():
        if row >= 0 and len(latest_shapes[row]) < _EXAMPLES and shape not in latest_shapes[row]:
            latest_shapes[row].append(shape)
    stored, entries = Examples(selection), []
    for row, cluster in zip(order.tolist(), table.describe(order), strict=True):
        cluster.history = history[row].tolist()
        examples = latest((e for n in latest_shapes[row] for e in stored.of_shape(n)), _EXAMPLES)
        samples = [
            Sample(
                " · ".join(filter(None, (local_time(e.time, True), e.source, e.host, e.program))),
                e.text[:_EXAMPLE_LENGTH] + "…" * (len(e.text) > _EXAMPLE_LENGTH),
            )
            for e in examples
        ]
        seen = f"{local_time(cluster.first_seen, True)} to {local_time(cluster.last_seen, True)}"
        entries.append(Entry(cluster, seen, samples))
    return entries


def _dendrogram(snapshot: Snapshot, order: np.ndarray) -> Dendrogram:
    settings = snapshot.settings.clusters
    return Dendrogram(settings.distance, settings.cut, joins_of(snapshot, order))
