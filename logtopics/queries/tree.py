"""The dendrogram above the clusters."""

from collections.abc import Iterator
from math import ceil
from typing import NamedTuple

import msgspec
import numpy as np

from logtopics.clusters.leaves import Leaf, symbols_of
from logtopics.clusters.linkage import family_joins, leader_of
from logtopics.queries.clusters import ClusterTable
from logtopics.queries.regrouping import clustered_shapes
from logtopics.queries.selection import Selection
from logtopics.state.snapshot import Snapshot

_LEVELS = 10  # of nesting, at most


class Join(NamedTuple):
    """The group that `second` leads joins the one that `first` leads, and goes on under `first`."""

    height: float
    first: int
    second: int


class Node(msgspec.Struct, omit_defaults=True):
    """A leaf is a cluster, with an id and a template."""

    distance: float
    count: int
    clusters: int
    children: list["Node"]
    id: str | None = None
    level: str | None = None
    template: str | None = None


class Tree(msgspec.Struct):
    distance: str
    cut: float
    cluster_count: int  # before any limit
    roots: list[Node]  # what never merges, such as failure and success, has a root each


def joins_of(snapshot: Snapshot, rows: np.ndarray) -> list[Join]:
    """The tree pruned to some clusters, lowest join first, by places in `rows`."""
    places = {row: place for place, row in enumerate(rows.tolist())}
    leaders, joins = list(range(len(snapshot.clusters.ids))), []
    for height, *pair in sorted(_links(snapshot)):
        first, second = (leader_of(leaders, row) for row in pair)
        leaders[second] = first
        if first != second and second in places:
            joining = places.pop(second)
            if places.setdefault(first, joining) != joining:
                joins.append(Join(height, places[first], joining))
    return joins


def cluster_tree(selection: Selection, limit: int | None) -> Tree:
    """Over the largest clusters. Joins within one tenth of the scale share a node."""
    snapshot, table = selection.snapshot, ClusterTable(selection)
    order = table.order()
    nodes = {
        place: Node(0, cluster.count, 1, [], cluster.id, cluster.level, cluster.template)
        for place, cluster in enumerate(table.describe(order[:limit]))
    }
    for height, first, second in joins_of(snapshot, order[:limit]):
        nodes[first] = _joined(height, nodes[first], nodes.pop(second))
    settings = snapshot.settings.clusters
    roots = sorted(nodes.values(), key=lambda node: -node.count)
    return Tree(settings.distance, settings.cut, len(order), roots)


def _links(snapshot: Snapshot) -> Iterator[tuple[float, int, int]]:
    """Heights and clusters, by the tree that `clusters --cut` cuts."""
    (shapes, grouper), (_, templates, row_of) = clustered_shapes(snapshot), snapshot.clusters
    members = {int(row_of[number]): shape for number, shape in shapes.items()}
    rows = {
        Leaf(grouper.leaf_of(shape).block, symbols_of(templates[row])): row
        for row, shape in members.items()
    }
    for height, one, other in family_joins(rows, grouper.settings):
        yield round(height, 6), rows[one], rows[other]


def _joined(height: float, *parts: Node) -> Node:
    children = []
    for part in parts:
        is_level = part.children and ceil(part.distance * _LEVELS) == ceil(height * _LEVELS)
        children += part.children if is_level else [part]
    children.sort(key=lambda node: -node.count)
    return Node(height, sum(p.count for p in parts), sum(p.clusters for p in parts), children)
