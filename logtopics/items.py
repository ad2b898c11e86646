"""Between the strings that a program hands over, which may hold newlines, and lines."""

from typing import Any

import numpy as np

from logtopics.labels import Labelled
from logtopics.scanner.kernels.tally import EXCLUDED

_NEVER = np.iinfo(np.int64).max


def as_chunk(items: list) -> tuple[bytes, np.ndarray]:
    """The items as lines, and the line at which each starts."""
    newline: Any = "\n" if isinstance(items[0], str) else b"\n"
    is_ended = items[0][-1:] == newline
    text = newline[:0].join(items) if is_ended else newline.join([*items, newline[:0]])
    chunk = text.encode(errors="ignore") if isinstance(text, str) else text
    is_newline = np.frombuffer(chunk, np.uint8) == ord("\n")
    if np.count_nonzero(is_newline) == len(items):
        if not is_ended:
            return chunk, np.arange(len(items))
        ends = np.fromiter(map(len, items), np.int64, len(items)).cumsum() - 1
        if len(chunk) == len(text) and is_newline[ends].all() and np.diff(ends).all():
            return chunk, np.arange(len(items))
    items = [item.removesuffix(newline) for item in items]
    if not any(newline in item for item in items):
        return as_chunk(items)
    parts = [item.split(newline) for item in items]
    starts = np.cumsum([0, *map(len, parts[:-1])])
    return as_chunk([line for part in parts for line in part])[0], starts


def series_of_items(starts: np.ndarray, parts: list[Labelled]) -> np.ndarray:
    """For the items that start at these lines, the series of each one's first non-blank line."""
    numbers = np.concatenate([part.numbers for part in parts])
    series = np.concatenate([part.series for part in parts])
    if np.array_equal(starts, numbers):
        return series
    places = np.searchsorted(numbers, starts)
    has_text = np.append(numbers, _NEVER)[places] < np.append(starts[1:], _NEVER)
    return np.where(has_text, np.append(series, EXCLUDED)[places], EXCLUDED)
