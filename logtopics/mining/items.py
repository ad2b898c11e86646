"""Between the strings that a program hands over, which may hold newlines, and lines."""

from typing import Any

import numpy as np

from logtopics.mining.labels import Labelled
from logtopics.scanner.kernels.tally import EXCLUDED

_NEVER = np.iinfo(np.int64).max


def as_chunk(items: list) -> bytes:
    """The items as whole lines. May take the newline off the end of each, in place."""
    newline = _newline(items)
    if items[0][-1:] == newline:
        items[:] = [item.removesuffix(newline) for item in items]
    items.append(newline[:0])
    text = newline.join(items)
    items.pop()
    return text.encode(errors="surrogatepass") if isinstance(text, str) else bytes(text)


def first_lines(items: list, line_count: int) -> np.ndarray:
    """The line at which each item starts, in a chunk that turned out to have this many."""
    if line_count == len(items):
        return np.arange(line_count)
    newline = _newline(items)
    return np.cumsum([0, *(item.count(newline) + 1 for item in items[:-1])])


def series_of_items(starts: np.ndarray, parts: list[Labelled]) -> np.ndarray:
    """For the items that start at these lines, the series of each one's first non-blank line."""
    numbers = np.concatenate([part.numbers for part in parts])
    series = np.concatenate([part.series for part in parts])
    if np.array_equal(starts, numbers):
        return series
    places = np.searchsorted(numbers, starts)
    has_text = np.append(numbers, _NEVER)[places] < np.append(starts[1:], _NEVER)
    return np.where(has_text, np.append(series, EXCLUDED)[places], EXCLUDED)


def _newline(items: list) -> Any:
    return "\n" if isinstance(items[0], str) else b"\n"
