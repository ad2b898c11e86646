"""When a count is a surge or a drop, and when a silence is too long. Arrays in, arrays out."""

from typing import NamedTuple

import numpy as np

_SURGE_FACTOR, _LEAST_SURGE, _DEVIATIONS = 3, 10, 5
_DROP_FACTOR, _LEAST_EXPECTED = 10, 20
_REGULAR_GAPS, _IRREGULAR_GAPS, _FORGIVING_GAPS = 3, 15, 20


class Rhythm(NamedTuple):
    """By row, in seconds."""

    period: np.ndarray  # the mean gap where gaps are regular, and else zero
    longest: np.ndarray  # of the usual gaps
    patience: np.ndarray  # a longer silence is a stop; infinite while there is too little to go by
    span: np.ndarray  # from the first active bin to the last
    idle: np.ndarray  # since the end of the last active bin


def is_surge(count: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Several times the usual count, and far beyond chance."""
    least = np.maximum(_SURGE_FACTOR * expected, expected + _DEVIATIONS * np.sqrt(expected))
    return np.asarray(count >= np.maximum(least, _LEAST_SURGE))


def is_drop(count: np.ndarray, expected: np.ndarray) -> np.ndarray:
    return np.asarray((expected >= _LEAST_EXPECTED) & (count * _DROP_FACTOR <= expected))


def rhythm_of(is_active: np.ndarray, step: int) -> Rhythm:
    """From whether each row had a message in each bin of `step` seconds: bool[bin, row]."""
    idle, bins, longest, second, span = np.zeros((5, is_active.shape[1]), np.int16)
    has_begun = np.zeros(is_active.shape[1], bool)
    for active in is_active:
        idle += has_begun
        gap = idle * active
        np.maximum(second, np.minimum(gap, longest), out=second)
        np.maximum(longest, gap, out=longest)
        idle -= gap
        span += gap
        bins += active
        has_begun |= active
    gaps = np.maximum(bins - 1, 0)
    # One long gap among many was an outage, and not the habit.
    usual = np.where(gaps >= _FORGIVING_GAPS, second, longest) * float(step)
    period = span * float(step) / np.maximum(gaps, 1)
    is_regular = (gaps >= _REGULAR_GAPS) & (usual <= 1.1 * period + step)
    # Bins that are all active may be a passing burst, so they must be many.
    is_regular &= (period >= 2 * step) | (gaps >= _IRREGULAR_GAPS)
    slack = np.maximum(np.minimum(2 * period, 3600), period / 25)
    patience = np.where(gaps >= _IRREGULAR_GAPS, 3 * (usual + step), np.inf)
    patience = np.where(is_regular, usual + np.maximum(slack, step), patience)
    return Rhythm(period * is_regular, usual, patience, span * float(step), idle * float(step))
