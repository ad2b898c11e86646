"""The tree of topics: those that occur together, or share their words, are close."""

import numpy as np

# Components closer than this are one topic.
CUT = 0.5


def link(word_counts: np.ndarray, togetherness: np.ndarray) -> np.ndarray:
    """SciPy's single linkage of two or more topics, given as float32[topic, word].

    A distance is the lesser of 1 - togetherness and the Hellinger distance of their words.
    """
    from scipy.cluster.hierarchy import linkage

    roots = np.sqrt(word_counts / word_counts.sum(axis=1, keepdims=True).clip(1))
    distance = np.minimum(np.sqrt((1 - roots @ roots.T).clip(0)), 1 - togetherness)
    return linkage(distance[np.triu_indices(len(roots), 1)], "single")  # type: ignore[no-any-return]


def groups(links: np.ndarray) -> np.ndarray:
    """For each leaf, the first leaf of its branch below the cut."""
    group = np.arange(len(links) + 1)
    leaders = group.tolist()
    for first, second, *_ in links[links[:, 2] < CUT].astype(int).tolist():
        kept, lost = sorted((leaders[first], leaders[second]))
        group[group == lost] = kept
        leaders.append(kept)
    return group
