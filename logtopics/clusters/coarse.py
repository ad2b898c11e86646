"""The two distances with every differing word taken for wording, which is quick for all pairs."""

from collections.abc import Iterable, Sequence

import numpy as np
from rapidfuzz.distance import Indel, Levenshtein
from rapidfuzz.process import cdist

from logtopics.settings import Distance


def coarse_distances(
    rows: Sequence[Iterable[int]], columns: Sequence[Iterable[int]], distance: Distance
) -> np.ndarray:
    """1 - 2 * LCS / (m + n), or the word edits over the longer length."""
    characters: dict[int, str] = {}  # strings compare fastest

    def spelled(words: Iterable[int]) -> str:
        return "".join(characters.setdefault(word, chr(len(characters))) for word in words)

    scorer = (Levenshtein if distance == "wer" else Indel).normalized_distance
    return cdist([*map(spelled, rows)], [*map(spelled, columns)], scorer=scorer, dtype=np.float32)
