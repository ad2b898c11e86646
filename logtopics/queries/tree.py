"""The dendrogram above the clusters."""

from collections import defaultdict
from collections.abc import Iterator
from math import ceil
from typing import NamedTuple

import msgspec
import numpy as np

from logtopics.clusters.linkage import cut_of, tree_of
from logtopics.queries.clusters import ClusterTable
from logtopics.queries.regrouping import groups_at
from logtopics.queries.selection import Selection
from logtopics.state.snapshot import Snapshot

_LARGEST_TREE = 4000  # leaves; memory grows with the square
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
        first, second = (_leader(leaders, row) for row in pair)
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
    return Tree(settings.distance, round(cut_of(settings), 4), len(order), roots)


def _links(snapshot: Snapshot) -> Iterator[tuple[float, int, int]]:
    """Heights and clusters. The leaves are the engine's own, so that `clusters --cut` agrees."""
    blocks: defaultdict[str, list[tuple[str, int]]] = defaultdict(list)
    for group in groups_at(snapshot, 0):
        row = int(snapshot.clusters.of_shape[group.shapes[0]])
        blocks[group.leaf.block].append((group.leaf.pattern, row))
    for leaves in map(sorted, blocks.values()):
        for start in range(0, len(leaves) - 1, _LARGEST_TREE):
            part = leaves[start : start + _LARGEST_TREE]
            patterns, rows = [pattern for pattern, _ in part], [row for _, row in part]
            for first, second, height, _ in tree_of(patterns, snapshot.settings.clusters).tolist():
                rows.append(rows[int(first)])
                yield round(height, 6), rows[-1], rows[int(second)]


def _leader(leaders: list[int], row: int) -> int:
    while leaders[row] != row:
        leaders[row] = leaders[leaders[row]]
        row = leaders[row]
    return row


def _joined(height: float, *parts: Node) -> Node:
    children = []
    for part in parts:
        is_level = part.children and ceil(part.distance * _LEVELS) == ceil(height * _LEVELS)
        children += part.children if is_level else [part]
    children.sort(key=lambda node: -node.count)
    return Node(height, sum(p.count for p in parts), sum(p.clusters for p in parts), children)
