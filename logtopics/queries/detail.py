"""All that is known of one cluster."""

import msgspec
import numpy as np

from logtopics.queries.clusters import ClusterRow, ClusterTable, Timeline, Value
from logtopics.queries.examples import Example, Examples, latest
from logtopics.queries.mixtures import TopicShare, WordTopic, topics_of, words_by_topic
from logtopics.queries.nearest import Neighbour, nearest_clusters
from logtopics.queries.selection import Selection, totals
from logtopics.queries.times import moment
from logtopics.queries.values import Field, Values, Wildcard

_BINS = 48
_SAMPLED_SHAPES = 20  # of the largest and of the latest, whose examples are read
_MIXED_SHAPES = 5


class Detail(ClusterRow, kw_only=True):
    timeline: Timeline
    former_ids: list[str]
    shapes: int
    hosts: list[Value]
    sources: list[Value]
    examples: list[Example]
    wildcards: list[Wildcard]
    fields: list[Field]  # that the template does not show
    topics: list[TopicShare]
    words: list[WordTopic]
    nearest: list[Neighbour]


def detail_of(selection: Selection, row: int, example_count: int) -> Detail:
    """The cluster must have a series that passes the filters."""
    snapshot, table = selection.snapshot, ClusterTable(selection)
    (summary,) = table.describe(np.array([row]))
    is_member, bins = table.of_series == row, selection.bins(_BINS)
    summary.history = selection.history(np.where(is_member, 0, -1), 1, bins)[0].tolist()

    members = np.flatnonzero(is_member & (selection.counts > 0))
    shape_of = snapshot.series["shape"][members]
    counts = totals(shape_of, selection.counts[members], shape_of.max(initial=0) + 1)
    largest = (-counts).argsort(kind="stable")[: min(np.count_nonzero(counts), _SAMPLED_SHAPES)]
    recent = shape_of[(-snapshot.series["last"][members]).argsort()[:_SAMPLED_SHAPES]]
    shapes, stored = snapshot.shapes(largest.tolist()), Examples(selection)
    examples = {n: stored.of_shape(n) for n in np.union1d(largest, recent).tolist()}
    weighed = [(n, shapes[n], int(counts[n])) for n in largest.tolist()]
    texts = [(shape.display, [e.text for e in examples[n]]) for n, shape, _ in weighed]
    wildcards, fields = Values(selection, [row]).describe(row, texts)
    return Detail(
        *msgspec.structs.astuple(summary),
        timeline=Timeline(moment(bins.start), bins.step),
        former_ids=sorted(old for old, new in snapshot.aliases.items() if new == summary.id),
        shapes=int(np.count_nonzero(counts)),
        hosts=table.writers("host")[row],
        sources=table.writers("source")[row],
        examples=latest((e for found in examples.values() for e in found), example_count),
        wildcards=wildcards,
        fields=fields,
        topics=topics_of(snapshot, [(s, count) for _, s, count in weighed[:_MIXED_SHAPES]]),
        words=words_by_topic(snapshot, weighed[0][1]) if weighed else [],
        nearest=nearest_clusters(snapshot, summary.template, but=row),
    )
