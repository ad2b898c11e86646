"""What the logs talk about: topics, when they ran, and who talks about which."""

from datetime import datetime
from typing import Any

import msgspec
import numpy as np

from logtopics.errors import LogtopicsError
from logtopics.queries.selection import Selection, totals
from logtopics.queries.times import moment
from logtopics.state.marks import Mark
from logtopics.state.snapshot import Snapshot
from logtopics.topics.occurrences import RECURRING, Occurrences, Step
from logtopics.topics.titles import leading_programs, title_of

TOP_WORDS = 10
_TEMPLATES = 3


class UsualStep(msgspec.Struct):
    cluster: str
    template: str
    share: float  # of the occurrences that have it
    after: int  # seconds from their start: the median
    latest: int  # and the most


class Template(msgspec.Struct):
    cluster: str
    template: str
    count: int  # in this topic


class TopicRow(msgspec.Struct):
    id: int
    count: int  # of the messages whose main topic it is
    words: list[str]
    weights: list[float]  # each word's share of the topic
    title: str
    name: str | None
    programs: list[str]
    templates: list[Template]  # the commonest
    # Of its occurrences, which messages without times do not have.
    occurrences: int = 0
    first_seen: datetime | None = None
    last_seen: datetime | None = None
    duration: int | None = None  # the median, in seconds
    interval: int | None = None  # likewise, from one start to the next
    steps: list[UsualStep] | None = None
    history: list[int] | None = None


class Occurrence(msgspec.Struct):
    topic: int
    title: str  # or the topic's name
    host: str
    start: datetime
    end: datetime
    count: int
    missing: list[str]  # the templates of the usual steps that it lacks, and is past waiting for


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
    timeline: list[Occurrence] | None = None


def require_topics(snapshot: Snapshot) -> None:
    if not snapshot.has_topics:
        raise LogtopicsError("--engine dendrogram learns no topics; use --engine both or lda")


def list_topics(selection: Selection, words: int = TOP_WORDS, bin_count: int = 0) -> TopicList:
    snapshot = selection.snapshot
    ids = list(map(int, snapshot.topics.ids))
    of_series = snapshot.topics.of_shape.take(snapshot.series["shape"])
    counts = totals(of_series, selection.counts, len(ids))
    rows, found = [], _occurrences(snapshot)
    for place, (topic, count) in enumerate(zip(ids, counts.tolist(), strict=True)):
        rows.append(_row(selection, topic, count, (of_series == place).nonzero()[0], words))
        if topic in found and len(chosen := _selected(selection, found[topic])):
            _add_times(rows[-1], found[topic].start[chosen], found[topic].end[chosen])
    if bin_count:
        history = selection.history(of_series, len(ids), selection.bins(bin_count))
        for row, bins in zip(rows, history.tolist(), strict=True):
            row.history = bins
    if selection.messages < snapshot.messages:
        rows = [row for row in rows if row.count]
    rows.sort(key=lambda row: -row.count)
    return TopicList(selection.messages, selection.messages - int(counts.sum()), rows)


def add_steps(snapshot: Snapshot, rows: list[TopicRow]) -> None:
    """From all that is known of each topic, whatever the filters."""
    found, (ids, templates, _) = _occurrences(snapshot), snapshot.clusters
    for row in rows:
        steps = _steps(snapshot, found[row.id]) if row.id in found else []
        row.steps = [
            UsualStep(ids[s.kind], templates[s.kind], s.share, s.after, s.latest) for s in steps
        ]


def timeline(selection: Selection, rows: list[TopicRow]) -> list[Occurrence]:
    """Each occurrence that has messages in the selection, whole, in order of time."""
    snapshot, listed = selection.snapshot, []
    found, templates = _occurrences(snapshot), snapshot.clusters.templates
    for row in (row for row in rows if row.id in found):
        start, end, messages, pause, runs, of_run = found[row.id]
        missing: dict[int, list[str]] = {}
        for step in _steps(snapshot, found[row.id]):
            for at in step.lacking[end[step.lacking] + pause < snapshot.end].tolist():
                missing.setdefault(at, []).append(templates[step.kind])
        origins = snapshot.series["origin"][runs["series"][of_run.searchsorted(range(len(start)))]]
        for at in _selected(selection, found[row.id]).tolist():
            title, host = row.name or row.title, snapshot.origins[origins[at]].host
            times, lacks = (moment(int(start[at])), moment(int(end[at]))), missing.get(at, [])
            listed.append(Occurrence(row.id, title, host, *times, int(messages[at]), lacks))
    return sorted(listed, key=lambda occurrence: (occurrence.start, occurrence.topic))


def topic_tree(snapshot: Snapshot) -> dict[str, Any] | None:
    ids, _, of_shape = snapshot.topics
    places = of_shape.take(snapshot.series["shape"])
    return snapshot.topic_view.tree(snapshot.timeline.togetherness(places, len(ids)))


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


def _row(selection: Selection, topic: int, count: int, members: np.ndarray, words: int) -> TopicRow:
    """The title is of all the topic's messages, so that it is the same under every filter."""
    snapshot, view = selection.snapshot, selection.snapshot.topic_view
    programs = leading_programs(snapshot.series[members], lambda at: snapshot.origins[at].program)
    ids, templates, _ = snapshot.clusters
    counts = totals(snapshot.cluster_of_series[members], selection.counts[members], len(ids))
    best = (-counts).argsort(kind="stable")[: min(_TEMPLATES, np.count_nonzero(counts))]
    leading = [Template(ids[row], templates[row], int(counts[row])) for row in best]
    title = title_of(programs, view.telling_words(topic))
    top = view.top_words(topic, words)
    return TopicRow(
        topic,
        count,
        words=[word for word, _ in top],
        weights=[round(share, 5) for _, share in top],
        title=title or f"topic {topic}",
        name=snapshot.marks.get(str(topic), Mark()).name,
        programs=programs,
        templates=[] if snapshot.topics_are_clusters else leading,
    )


def _add_times(row: TopicRow, start: np.ndarray, end: np.ndarray) -> None:
    row.occurrences, row.duration = len(start), int(np.median(end - start))
    row.first_seen, row.last_seen = moment(int(start.min())), moment(int(end.max()))
    intervals = np.diff(start)
    if row.occurrences >= RECURRING and (intervals > 0).any():
        row.interval = int(np.median(intervals[intervals > 0]))


def _occurrences(snapshot: Snapshot) -> dict[int, Occurrences]:
    return snapshot.timeline.occurrences(snapshot.topic_of_series)


def _selected(selection: Selection, found: Occurrences) -> np.ndarray:
    """The occurrences that have messages in the selection."""
    runs = found.runs
    is_wanted = selection.wanted[runs["series"]]
    if selection.is_timed:
        is_wanted &= (runs["last"] >= selection.since) & (runs["first"] < selection.until)
    return np.unique(found.of_run[is_wanted])


def _steps(snapshot: Snapshot, found: Occurrences) -> list[Step]:
    return [] if snapshot.topics_are_clusters else found.usual_steps(snapshot.cluster_of_series)
