"""Numbers with their counts."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Histogram:
    """In no order, and a number may occur more than once."""

    numbers: np.ndarray = field(default_factory=lambda: np.zeros(0, np.float32))
    counts: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int32))

    def __add__(self, other: Histogram) -> Histogram:
        return Histogram(
            np.append(self.numbers, other.numbers), np.append(self.counts, other.counts)
        )

    @property
    def total(self) -> int:
        return int(self.counts.sum())

    def above(self, limit: float) -> int:
        return int(self.counts[self.numbers > limit].sum())

    def quantile(self, share: float) -> float:
        """The least number that this share of them does not exceed. There must be some."""
        order = self.numbers.argsort()
        below = self.counts[order].cumsum()
        return float(self.numbers[order[(below / below[-1]).searchsorted(share)]])
