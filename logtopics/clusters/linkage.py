"""The dendrogram: up to the default cut over the leaves, and above it over the templates."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby

import numpy as np
lazy from scipy.cluster.hierarchy import linkage  # slow to import, and small logs seldom need it

from logtopics.clusters.coarse import coarse_distances
from logtopics.clusters.distance import edit_distances, least_distances, log_odds
from logtopics.clusters.gaps import Evidence, Gaps, Symbols
from logtopics.clusters.leaves import Leaf
from logtopics.clusters.neighbours import by_common_words, close_pairs
from logtopics.settings import EVEN_ODDS, ClusterSettings

_LARGEST_BATCH = 3000  # leaves that are compared together; it bounds the memory
_LARGEST_TREE = 64  # leaves with every pair measured; the trees are then joined by one leaf each
_ROUNDING = 1e-6


def cut_tree(leaves: Iterable[Leaf], settings: ClusterSettings) -> list[list[Leaf]]:
    """The clusters at the cut, or at the default one if that is lower.

    No cluster spans leaves that no chain of near pairs connects, so each connected part gets
    a small tree of its own.
    """
    cut, clusters = min(settings.cut, EVEN_ODDS), []
    for batch in _batches(leaves):
        parts = [[place] for place in range(len(batch))]
        if len(pairs := close_pairs(batch)):
            gaps = Gaps(Symbols(batch), pairs, settings.distance)
            evidence = Evidence(gaps)
            is_near = least_distances(gaps, log_odds(gaps, evidence)) <= cut
            parts = _cut_parts(_connected(len(batch), pairs[is_near]), gaps.of, evidence, settings)
        clusters += [[batch[place] for place in part] for part in parts]
    return clusters


def family_joins(
    templates: Iterable[Leaf], settings: ClusterSettings
) -> Iterator[tuple[float, Leaf, Leaf]]:
    """The tree above the default cut: each join's height, and a leaf of either branch."""
    for _, block in groupby(sorted(templates), key=lambda leaf: leaf.block):
        for leaves in _batches(block):
            if len(leaves) < 2:
                continue
            # Leaves that are no neighbours have no evidence for a cost below one.
            weights = [leaf.weights() for leaf in leaves]
            texts = [
                [*[word] * times for word, times in zip(leaf.words(), own, strict=True)]
                for leaf, own in zip(leaves, weights, strict=True)
            ]
            square = coarse_distances(texts, texts, settings.distance)
            square = np.maximum(square, 2 * EVEN_ODDS)
            gaps = Gaps(Symbols(leaves), pairs := close_pairs(leaves), settings.distance)
            odds = log_odds(gaps, Evidence(gaps))
            least = np.maximum(least_distances(gaps, odds), EVEN_ODDS + 2 * _ROUNDING)
            by_symbol = np.array([*own for own in (*weights, [0])])
            edits = edit_distances(gaps, odds, by_symbol, settings.distance)
            square[*pairs.T] = np.maximum(least, edits)
            distances = square[np.triu(np.ones(square.shape, bool), 1)]
            for first, second, height, _ in _tree(distances, settings).tolist():
                leaves.append(leaves[int(first)])
                yield height, leaves[-1], leaves[int(second)]


def families(templates: Collection[Leaf], settings: ClusterSettings) -> list[list[Leaf]]:
    """The branches of that tree at the cut."""
    leaves, joins = sorted(templates), family_joins(templates, settings)
    place = {leaf: number for number, leaf in enumerate(leaves)}
    links = [(place[a], place[b]) for height, a, b in joins if height <= settings.cut + _ROUNDING]
    return [
        [leaves[number] for number in part] for part in _connected(len(leaves), np.array(links))
    ]


def _batches(leaves: Iterable[Leaf]) -> Iterator[list[Leaf]]:
    """Whole blocks, unless a block is larger than a batch."""
    batch: list[Leaf] = []
    for _, members in groupby(sorted(leaves, key=by_common_words), key=lambda leaf: leaf.block):
        block = list(members)
        for start in range(0, len(block), _LARGEST_BATCH):
            if len(batch) + len(part := block[start : start + _LARGEST_BATCH]) > _LARGEST_BATCH:
                yield batch
                batch = []
            batch += part
    yield from filter(None, [batch])


def leader_of(leaders: list[int], member: int) -> int:
    """The root of a member in a union-find forest, whose paths it shortens on the way."""
    while leaders[member] != member:
        leaders[member] = leaders[leaders[member]]
        member = leaders[member]
    return member


def _connected(size: int, links: np.ndarray) -> list[list[int]]:
    leaders = list(range(size))
    for one, other in links.tolist():
        leaders[leader_of(leaders, one)] = leader_of(leaders, other)
    parts = defaultdict(list)
    for member in range(size):
        parts[leader_of(leaders, member)].append(member)
    return list(parts.values())


def _cut_parts(
    parts: list[list[int]], symbols: Symbols, evidence: Evidence, settings: ClusterSettings
) -> list[list[int]]:
    """Cut the tree of each part. The pairs of all the trees are measured at once."""
    cut, done = min(settings.cut, EVEN_ODDS), [part for part in parts if len(part) <= 2]
    waiting = [[[leaf] for leaf in part] for part in parts if len(part) > 2]  # parts, by cluster
    while waiting:
        trees = [
            (number, part[start : start + _LARGEST_TREE])
            for number, part in enumerate(waiting)
            for start in range(0, len(part), _LARGEST_TREE)
        ]
        pairs = [_all_pairs([cluster[0] for cluster in clusters]) for _, clusters in trees]
        gaps = Gaps(symbols, np.concatenate(pairs), settings.distance)
        distances = least_distances(gaps, log_odds(gaps, evidence))
        bounds = np.cumsum([len(own) for own in pairs])[:-1]
        joined: list[list[list[int]]] = [[] for _ in waiting]
        for (number, clusters), own in zip(trees, np.split(distances, bounds), strict=True):
            for branch in _branches(len(clusters), own, cut, settings):
                joined[number].append([leaf for place in branch for leaf in clusters[place]])
        parts_before, waiting = waiting, []
        for before, after in zip(parts_before, joined, strict=True):
            if len(before) > _LARGEST_TREE and len(after) < len(before):
                waiting.append(after)
            else:
                done += after
    return done


def _all_pairs(leaves: list[int]) -> np.ndarray:
    return np.array(leaves, np.int64)[np.column_stack(np.triu_indices(len(leaves), 1))]


def _branches(
    size: int, distances: np.ndarray, cut: float, settings: ClusterSettings
) -> list[list[int]]:
    if distances.max(initial=0) <= cut:
        return [list(range(size))]
    branches = {leaf: [leaf] for leaf in range(size)}
    for node, (first, second, height, _) in enumerate(_tree(distances, settings).tolist(), size):
        if height <= cut:
            branches[node] = branches.pop(first) + branches.pop(second)
    return list(branches.values())


def _tree(distances: np.ndarray, settings: ClusterSettings) -> np.ndarray:
    return np.asarray(linkage(distances, settings.linkage))
