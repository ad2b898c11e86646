"""The dendrogram above the clusters."""

import re
from collections.abc import Iterator
from math import ceil

import msgspec

from logtopics.clusters.leaves import Leaf, symbols_of
from logtopics.clusters.linkage import family_joins, leader_of
from logtopics.queries.clusters import ClusterTable
from logtopics.queries.regrouping import clustered_shapes
from logtopics.queries.selection import Selection
from logtopics.state.snapshot import Snapshot
from logtopics.tokens.templates import merge_templates

_LEVELS = 10  # of nesting, at most
_WORD = re.compile(r"[^\W\d_]{2}")


class Node(msgspec.Struct, omit_defaults=True):
    """A leaf is a cluster, with an id. A branch's template is the wording that its leaves share."""

    distance: float
    count: int
    clusters: int
    children: list[Node]
    id: str | None = None
    level: str | None = None
    template: str | None = None


class Tree(msgspec.Struct):
    distance: str
    cut: float
    cluster_count: int  # before any limit
    roots: list[Node]  # what never merges, such as failure and success, has a root each


def cluster_tree(selection: Selection, limit: int | None) -> Tree:
    """Over the largest clusters. Joins within one tenth of the scale share a node."""
    snapshot, table = selection.snapshot, ClusterTable(selection)
    order = table.order()
    nodes = {
        row: Node(0, cluster.count, 1, [], cluster.id, cluster.level, cluster.template)
        for row, cluster in zip(order.tolist(), table.describe(order[:limit]), strict=False)
    }
    leaders = list(range(len(snapshot.clusters.ids)))
    for height, *pair in sorted(_links(snapshot)):
        first, second = (leader_of(leaders, row) for row in pair)
        leaders[second] = first
        if node := nodes.pop(second, None):
            nodes[first] = _joined(height, nodes[first], node) if first in nodes else node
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
    shared = merge_templates(part.template or "" for part in parts)
    count, clusters = sum(p.count for p in parts), sum(p.clusters for p in parts)
    return Node(
        height, count, clusters, children, template=shared if _WORD.search(shared) else None
    )
