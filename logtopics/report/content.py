"""What the report shows."""

import time
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, replace

import msgspec
import numpy as np

from logtopics.queries.changes import Changes, changes_from_baselines, changes_in
from logtopics.queries.clusters import ClusterRow, ClusterTable
from logtopics.queries.examples import Example, Examples, latest
from logtopics.queries.incidents import Baselines, list_incidents
from logtopics.queries.selection import Filters, Selection
from logtopics.queries.times import moment
from logtopics.queries.topics import list_topics
from logtopics.queries.tree import Tree, cluster_tree
from logtopics.queries.values import Field, Values
from logtopics.report.counts import Series, Span, series_of
from logtopics.report.stories import Story, story_of
from logtopics.state.activity import whole_cells
from logtopics.state.snapshot import Snapshot
from logtopics.tokens.shapes import Origin

_CLOUD_WORDS, _RECENT_EXAMPLES, _MOST_STORIES = 16, 2, 100
_DAY = 86400


class Entry(msgspec.Struct):
    cluster: ClusterRow
    examples: list[Example]  # the earliest that is kept, and then the latest
    values: list[Field]


class Topic(msgspec.Struct):
    id: int
    count: int
    title: str
    name: str | None
    words: list[str]
    weights: list[float]


class Content(msgspec.Struct):
    hosts: list[str]
    sources: list[str]
    undated: list[str]  # those of the sources that have no times
    filters: dict[str, object]  # as given, but times are in seconds since 1970
    baselines: int
    period: tuple[int, int] | None  # of the history
    offsets: list[tuple[int, int]]  # of local time, from each change on
    messages: int
    overflow: int
    incident_count: int  # before the limit
    incidents: list[Story]
    changes: Changes | None
    topics: list[Topic]
    entries: list[Entry]
    dendrogram: Tree | None
    origins: list[Origin]
    series: list[Series]
    spans: list[Span]
    note: str = ""


def content_of(snapshot: Snapshot, filters: Filters, baselines: Baselines = ()) -> Content:
    """`since` says where incidents and changes begin. The rest has the time before, to compare."""
    asked = Selection(snapshot, filters)
    stated = {name: value for name, value in asdict(filters).items() if value}
    stated |= {name: getattr(asked, name) for name in ("since", "until") if name in stated}
    is_own = ~_is_from(snapshot, set().union(*baselines)) & (snapshot.series["count"] > 0)
    is_dated = is_own & ~_is_from(snapshot, snapshot.undated_sources)
    period = _period(asked, is_dated)
    shown = replace(filters, since=None, until=filters.until and moment(asked.until).isoformat())
    shown = _only(shown, snapshot, asked.wanted & is_own) if baselines else shown
    selection = Selection(snapshot, shown)
    table, is_used = ClusterTable(selection), selection.counts > 0
    hosts = _names(snapshot, "host", is_used)

    changes, incidents = None, []
    if baselines:
        changes = changes_from_baselines(snapshot, filters, baselines, False, folds=False)
        incidents = changes.incidents
    elif period and not (snapshot.undated_sources and asked.since >= period[1]):
        if snapshot.undated_sources:  # the times that they were lent must not look like events
            filters = replace(filters, until=moment(period[1]).isoformat())
            asked = Selection(snapshot, _only(filters, snapshot, asked.wanted & is_dated))
        changes, incidents = changes_in(snapshot, asked.filters), list_incidents(asked).incidents
    incidents = [i for i in incidents if not filters.host or i.host in ("", *hosts)]
    passed = set(asked.rows(snapshot.cluster_of_series).tolist())
    stories = [story_of(incident, selection, passed) for incident in incidents[-_MOST_STORIES:]]
    stories = [story for story in stories if story.steps]
    bounds = [bound for story in stories for bound in (story.start, story.end)]
    if changes:
        changes.incidents = []
        bounds.append(changes.since)

    series, spans = series_of(table, is_dated, period or (0, 0), bounds)
    origins = sorted({own.origin for own in series})
    for own in series:
        own.origin = bisect_left(origins, own.origin)
    earliest = min((own.first for own in series if own.first), default=0)
    topics = list_topics(selection, _CLOUD_WORDS).topics
    return Content(
        hosts=hosts,
        sources=_names(snapshot, "source", is_used),
        undated=_names(snapshot, "source", is_used & ~is_dated),
        filters=stated,
        baselines=len(baselines),
        period=period,
        offsets=list(_offsets(earliest or period[0], period[1])) if period else [],
        messages=selection.messages,
        overflow=selection.messages - int(table.counts.sum()),
        incident_count=len(stories) + len(incidents[:-_MOST_STORIES]),
        incidents=stories,
        changes=changes,
        topics=msgspec.convert(topics, list[Topic], from_attributes=True),
        entries=_entries(table),
        dendrogram=None if snapshot.topics_are_clusters else cluster_tree(selection, None),
        origins=[snapshot.origins[number] for number in origins],
        series=series,
        spans=spans,
    )


def _is_from(snapshot: Snapshot, sources: set[str]) -> np.ndarray:
    names, places = snapshot.names_of_series("source")
    return np.take([name in sources for name in names], places)


def _names(snapshot: Snapshot, field: str, is_used: np.ndarray) -> list[str]:
    names, places = snapshot.names_of_series(field)
    return sorted(filter(None, (names[place] for place in np.unique(places[is_used]))))


def _only(filters: Filters, snapshot: Snapshot, is_used: np.ndarray) -> Filters:
    """With the sources of these series alone. No source has an empty name."""
    return replace(filters, source=tuple(_names(snapshot, "source", is_used)) or ("",))


def _period(asked: Selection, is_dated: np.ndarray) -> tuple[int, int] | None:
    """In whole cells. It goes on to the logs' end, whatever the filters, so a silence shows."""
    snapshot, series = asked.snapshot, asked.snapshot.series[is_dated]
    if not (asked.wanted & is_dated).any():
        return None
    start = max(snapshot.oldest, int(series["first"].min()))
    last = snapshot.end if snapshot.is_live else min(snapshot.end, int(series["last"].max()))
    start, end = whole_cells(snapshot, start, min(asked.until, last + 1))
    return (start, end) if start < end else None


def _offsets(since: int, until: int) -> Iterator[tuple[int, int]]:
    def offset(seconds: int) -> int:
        return time.localtime(seconds).tm_gmtoff

    yield 0, offset(since)
    for day in range(since, until, _DAY):
        if (new := offset(day + _DAY)) != offset(day):
            second = bisect_left(range(day, day + _DAY), True, key=lambda t: offset(t) == new)
            yield day + second, new


def _entries(table: ClusterTable) -> list[Entry]:
    selection, series, rows = table.selection, table.selection.snapshot.series, table.order()
    members = defaultdict(list)
    for number in np.flatnonzero(selection.counts).tolist():
        members[table.of_series[number]].append(number)
    examples, values, entries = Examples(selection), Values(selection, rows.tolist()), []
    for row, cluster in zip(rows.tolist(), table.describe(rows), strict=True):
        own = series[members[row]]
        ends = own["first"].argmin(), *own["last"].argsort()[-_RECENT_EXAMPLES:]
        shapes = set(own["shape"].take(ends).tolist())
        kept = [line for shape in shapes for line in examples.of_shape(shape)]
        kept = latest(kept, len(kept))
        entries.append(Entry(cluster, kept[:1] + kept[1:][-_RECENT_EXAMPLES:], values.telling(row)))
    return entries
