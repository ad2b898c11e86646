"""The dendrogram above the clusters."""

from collections import defaultdict
from math import ceil
from typing import NamedTuple

import msgspec

from logtopics.clusters.linkage import cut_of, tree_of
from logtopics.queries.clusters import ClusterTable
from logtopics.queries.regrouping import groups_at
from logtopics.queries.selection import Selection
from logtopics.queries.snapshot import Snapshot

_LARGEST_TREE = 4000  # leaves; memory grows with the square
_LEVELS = 10  # of nesting, at most


class Join(NamedTuple):
    """The groups that hold these two rows become one."""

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


def joins_of(snapshot: Snapshot) -> list[Join]:
    """Lowest first. The leaves are the engine's own, so that `clusters --cut` agrees."""
    blocks: defaultdict[str, list[tuple[str, int]]] = defaultdict(list)
    for group in groups_at(snapshot, 0):
        row = int(snapshot.clusters.of_shape[group.shapes[0]])
        blocks[group.leaf.block].append((group.leaf.pattern, row))
    joins = []
    for leaves in map(sorted, blocks.values()):
        for start in range(0, len(leaves) - 1, _LARGEST_TREE):
            patterns, rows = map(list, zip(*leaves[start : start + _LARGEST_TREE], strict=True))
            for first, second, height, _ in tree_of(patterns, snapshot.settings.clusters).tolist():
                rows.append(rows[int(first)])
                if rows[-1] != rows[int(second)]:
                    joins.append(Join(round(height, 6), rows[-1], rows[int(second)]))
    return sorted(joins)


def cluster_tree(selection: Selection, limit: int | None) -> Tree:
    """Over the largest clusters. Joins within one tenth of the scale share a node."""
    snapshot, table = selection.snapshot, ClusterTable(selection)
    order = table.order()
    nodes = {
        row: Node(0, cluster.count, 1, [], cluster.id, cluster.level, cluster.template)
        for row, cluster in zip(order[:limit].tolist(), table.describe(order[:limit]), strict=True)
    }
    leaders = list(range(len(table.counts)))
    for height, *rows in joins_of(snapshot):
        first, second = (_leader(leaders, row) for row in rows)
        leaders[second] = first
        if second in nodes and first != second:
            joining = nodes.pop(second)
            nodes[first] = _joined(height, nodes[first], joining) if first in nodes else joining
    settings = snapshot.settings.clusters
    roots = sorted(nodes.values(), key=lambda node: -node.count)
    return Tree(settings.distance, round(cut_of(settings), 4), len(order), roots)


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
