"""The two distances, and the dendrogram over them."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

import numpy as np
from rapidfuzz.distance import Indel, Levenshtein
from rapidfuzz.process import cdist

from logtopics.settings import ClusterSettings

# 1 - 2 * LCS / (m + n), and word edits over the longer length.
DISTANCES: dict[str, Any] = {
    "f-measure": Indel.normalized_distance,
    "wer": Levenshtein.normalized_distance,
}
LARGEST_TREE = 2000  # leaves; SciPy needs 8 bytes for each pair of them
_ROWS = 256
_ROUNDING = 1e-6


def cut_of(settings: ClusterSettings) -> float:
    return settings.cut + _ROUNDING


def tree_of(patterns: Sequence[str], settings: ClusterSettings) -> np.ndarray:
    """SciPy's linkage matrix for two or more patterns."""
    from scipy.cluster.hierarchy import linkage  # slow to import, and small logs seldom need it

    square = _distances(patterns, patterns, settings)
    pairs = square[np.triu(np.ones(square.shape, bool), 1)]
    return np.asarray(linkage(pairs, settings.linkage))


def cut_tree(patterns: Sequence[str], settings: ClusterSettings) -> list[list[str]]:
    """The clusters below the cut.

    No cluster spans patterns that no chain of near pairs connects, so each connected part gets
    a small tree of its own, with the same result as one large tree.
    """
    clusters = []
    for part in _connected(sorted(patterns, key=lambda p: (len(p), p)), settings):
        for start in range(0, len(part), LARGEST_TREE):
            leaves = part[start : start + LARGEST_TREE]
            clusters += _flat_clusters(leaves, settings)
    return clusters


def _flat_clusters(leaves: list[str], settings: ClusterSettings) -> list[list[str]]:
    if len(leaves) == 1 or _distances(leaves, leaves, settings).max() <= cut_of(settings):
        return [leaves]
    from scipy.cluster.hierarchy import fcluster

    clusters: dict[int, list[str]] = {}
    labels = fcluster(tree_of(leaves, settings), cut_of(settings), "distance")
    for leaf, label in zip(leaves, labels.tolist(), strict=True):
        clusters.setdefault(label, []).append(leaf)
    return list(clusters.values())


def _distances(
    rows: Sequence[str], columns: Sequence[str], settings: ClusterSettings
) -> np.ndarray:
    return cdist(rows, columns, scorer=DISTANCES[settings.distance], dtype=np.float32)


def _connected(patterns: list[str], settings: ClusterSettings) -> list[list[str]]:
    """`patterns` come shortest first: only those of similar length can be near."""
    cut, lengths = min(cut_of(settings), 1), [len(pattern) for pattern in patterns]
    part_of = np.arange(len(patterns))
    # Two different patterns are at least one edit apart.
    first = bisect_right(lengths, 0.5 / cut - 1) if len(patterns) > 1 else len(patterns)
    for start in range(first, len(patterns), _ROWS):
        rows = patterns[start : start + _ROWS]
        end = bisect_right(lengths, len(rows[-1]) * (1 + cut) / max(1 - cut, _ROUNDING))
        is_near = _distances(rows, patterns[start:end], settings) <= cut
        for row in np.flatnonzero(is_near.sum(axis=1) > 1).tolist():
            joined = np.unique(part_of[start:end][is_near[row]])
            if len(joined) > 1:
                part_of[np.isin(part_of, joined)] = joined[0]
    parts: dict[int, list[str]] = {}
    for pattern, part in zip(patterns, part_of.tolist(), strict=True):
        parts.setdefault(part, []).append(pattern)
    return [sorted(part) for part in parts.values()]
