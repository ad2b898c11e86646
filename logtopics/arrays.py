"""Arrays that grow. numpy copies records a field at a time, and as bytes 30 times as fast."""

from collections.abc import Iterable

import numpy as np


def with_room(array: np.ndarray, length: int) -> np.ndarray:
    """The array itself if it has `length` rows, or else a longer copy padded with zeros."""
    if length <= len(array):
        return array
    longer = np.zeros((max(length, 2 * len(array)), *array.shape[1:]), array.dtype)
    _as_bytes(longer)[: len(array)] = _as_bytes(array)
    return longer


def joined(parts: Iterable[np.ndarray], record: np.dtype) -> np.ndarray:
    """A new array of the parts, which are all of this type. There may be none."""
    return np.concatenate([*map(_as_bytes, (np.empty(0, record), *parts))]).view(record)


def _as_bytes(array: np.ndarray) -> np.ndarray:
    return array.view(f"V{array.itemsize}") if array.dtype.names else array
