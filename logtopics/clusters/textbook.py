"""The two distances with every word at unit cost."""

from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Indel, Levenshtein
from rapidfuzz.process import cdist

from logtopics.clusters.leaves import Leaf
from logtopics.settings import Distance


def textbook_distances(
    rows: Sequence[Leaf], columns: Sequence[Leaf], distance: Distance
) -> np.ndarray:
    """1 - 2 * LCS / (m + n), or the word edits over the longer length."""
    characters: dict[int, str] = {}  # strings compare fastest

    def spelled(leaf: Leaf) -> str:
        return "".join(characters.setdefault(w, chr(len(characters))) for w in leaf.words())

    scorer = (Levenshtein if distance == "wer" else Indel).normalized_distance
    return cdist([*map(spelled, rows)], [*map(spelled, columns)], scorer=scorer, dtype=np.float32)
