"""Arrays that grow."""

import numpy as np


def with_room(array: np.ndarray, length: int) -> np.ndarray:
    """The array itself if it has `length` rows, or else a longer copy padded with zeros."""
    if length <= len(array):
        return array
    longer = np.zeros((max(length, 2 * len(array)), *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer
