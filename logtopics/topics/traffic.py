"""The flow of messages: how surprising it has been lately, and how its topic mix has moved.

Messages enter a recent window and drain from it into the usual one, so a change is not its own
baseline. Each window is one array: messages by topic id, then their number and summed surprise.
"""

import math

import msgspec
import numpy as np

from logtopics.jit import kernel
from logtopics.topics.shapes import Shapes

ID_LIMIT = 2048
MESSAGES, BITS = ID_LIMIT, ID_LIMIT + 1
RECENT_SECONDS = 300.0
USUAL_SECONDS = 86_400.0
NEW_SECONDS = 900.0
# One wrong time, or a long stop, may age the model by no more than this.
MAX_STEP_SECONDS = 86_400.0
# The recent window is padded with this many usual messages, so that a few prove nothing.
PADDING = 50.0
BASELINE_MESSAGES = 200.0


class TrafficRecord(msgspec.Struct):
    clock: float = 0.0
    latest: float | None = None
    faded_at: float = 0.0
    cells: list[int] = []
    recent: list[float] = []
    usual: list[float] = []


@kernel
def _tally(
    shapes: np.ndarray,
    counts: np.ndarray,
    columns: tuple[np.ndarray, ...],
    clock: float,
    new_for: float,
    recent: np.ndarray,
    doubled: np.ndarray,
) -> int:
    """Add a batch to `recent` and to each shape's heat; list the shapes whose heat doubled.

    A shape's first message is scored as it was before it was learned, and so are those of the
    next `new_for` seconds, unless that is negative.
    """
    topic, heat, surprise, first_surprise, new_until = columns
    heat_bits = heat.view(np.int64)
    found, messages, bits = 0, 0.0, 0.0
    for at in range(len(shapes)):
        shape, count = shapes[at], counts[at]
        if not 0 <= shape < len(topic) or topic[shape] < 0:
            continue
        novelty = max(first_surprise[shape] - surprise[shape], 0.0)
        if heat[shape] == 0:
            new_until[shape] = clock + new_for
            bits += novelty * (new_for < 0)
        bits += count * (surprise[shape] + novelty * (clock <= new_until[shape]))
        messages += count
        recent[topic[shape]] += count
        exponent = heat_bits[shape] >> 52
        heat[shape] += count
        if heat_bits[shape] >> 52 != exponent:
            doubled[found] = shape
            found += 1
    recent[MESSAGES] += messages
    recent[BITS] += bits
    return found


class Traffic:
    def __init__(self, record: TrafficRecord) -> None:
        self.clock = record.clock  # seconds of message time since the first message
        self.faded_at = record.faded_at
        self._latest = record.latest
        self._recent, self._usual = self._windows = np.zeros((2, ID_LIMIT + 2))
        self._windows[:, record.cells] = record.recent, record.usual

    def record(self) -> TrafficRecord:
        cells = (self._recent + self._usual > 1e-9).nonzero()[0]
        windows = self._windows[:, cells].tolist()
        return TrafficRecord(self.clock, self._latest, self.faded_at, cells.tolist(), *windows)

    def observe(
        self, table: Shapes, shapes: np.ndarray, counts: np.ndarray, now: float
    ) -> np.ndarray:
        """Take in a batch, and return the shapes whose heat has passed a power of two."""
        shapes, counts = np.array(shapes, np.int64), np.array(counts, np.int64)
        self._drain(self._advance(now), int(counts.sum()))
        columns = (table.topic, table.heat, table.surprise, table.first_surprise, table.new_until)
        doubled = np.empty(len(shapes), np.int64)
        is_baseline = self._usual[MESSAGES] < BASELINE_MESSAGES
        new_for = -1.0 if is_baseline else min(NEW_SECONDS, self.clock / 10)
        found = _tally(shapes, counts, columns, self.clock, new_for, self._recent, doubled)
        if is_baseline:
            self._usual += self._recent
            self._recent[:] = 0
        return doubled[:found]

    def relabel(self, table: Shapes, shapes: np.ndarray, topics: np.ndarray) -> None:
        """Let the past follow shapes to their new topics: a change of model is no shift."""
        counted = table.heat[shapes] > 0
        if not counted.any():
            return
        shapes, new = shapes[counted], topics[counted]
        old = table.topic[shapes]
        # A shape's part of its topic's past is taken to be its part of the heat.
        established = table.heat * (table.new_until < self.clock)
        for window, heat in ((self._recent, table.heat), (self._usual, established)):
            by_topic = np.bincount(table.topic + 1, heat)[1:]
            amounts = window[old] * heat[shapes] / by_topic[old].clip(1e-300)
            np.subtract.at(window, old, amounts)
            np.add.at(window, new, amounts)
        self._windows.clip(0, out=self._windows)

    @property
    def surprise(self) -> float:
        bits = self._recent[BITS] + PADDING * self.usual_surprise
        return float(bits / (self._recent[MESSAGES] + PADDING))

    @property
    def usual_surprise(self) -> float:
        return float(self._usual[BITS] / self._usual[MESSAGES]) if self._usual[MESSAGES] else 0.0

    @property
    def shift(self) -> float:
        """The Jensen-Shannon divergence of the recent mix from the usual one, from 0 to 1."""
        recent, usual = self._windows[:, :ID_LIMIT]
        if not usual.any():
            return 0.0
        usual = usual / usual.sum()
        recent = (recent + PADDING * usual) / (recent.sum() + PADDING)
        return max(0.0, _entropy((recent + usual) / 2) - (_entropy(recent) + _entropy(usual)) / 2)

    def _advance(self, now: float) -> float:
        if not math.isfinite(now) or (self._latest is not None and now <= self._latest):
            return 0.0
        seconds = 0.0 if self._latest is None else min(now - self._latest, MAX_STEP_SECONDS)
        self._latest = now
        self.clock += seconds
        return seconds

    def _drain(self, seconds: float, arriving: int) -> None:
        """Age both windows. Until there is much history, recent means its last tenth."""
        usual = self._usual[MESSAGES]
        age = max(seconds / RECENT_SECONDS, arriving / max(usual / 10, BASELINE_MESSAGES))
        drained = self._recent * -math.expm1(-age)
        self._recent -= drained
        if usual > 2 * BASELINE_MESSAGES:
            self._usual *= max(math.exp(-seconds / USUAL_SECONDS), 2 * BASELINE_MESSAGES / usual)
        self._usual += drained


def _entropy(shares: np.ndarray) -> float:
    shares = shares[shares > 0]
    return float(-(shares * np.log2(shares)).sum())
