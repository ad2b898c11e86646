"""The flow of messages: how surprising it has been lately, and how its topic mix has moved.

Messages enter a recent window and drain from it into the usual one, so a change is not its own
baseline. Both count by wording, so a revision of the topics is no shift.
"""

import math

import msgspec
import numpy as np

from logtopics.arrays import with_room
from logtopics.topics.records import ID_LIMIT, Stored

RECENT_SECONDS = 300.0
USUAL_SECONDS = 86_400.0  # and the most by which one wrong time, or a long stop, ages the windows
NEW_SECONDS = 900.0
# The recent window is padded with this many usual messages, so that a few prove nothing.
PADDING = 50.0
BASELINE_MESSAGES = 200.0


class _Record(msgspec.Struct):
    clock: float = 0.0  # seconds of message time since the first message
    latest: float | None = None
    usual_bits: float = 0.0


class Traffic:
    def __init__(self, stored: Stored) -> None:
        self._record = stored.get("traffic", _Record) or _Record()
        self._usual = stored.array("usual").astype(float)
        self._recent, self._recent_bits = np.zeros(len(self._usual)), 0.0
        self._unsaved = 0.0

    def changed_parts(self) -> dict[str, object]:
        """The usual window, each time that a twentieth of it is new. The recent one is not kept."""
        if 20 * self._unsaved <= self._usual.sum():
            return {}
        self._unsaved = 0.0
        return {"traffic": self._record, "usual": self._usual.astype("<f4")}

    def observe(self, table: np.ndarray, counts: np.ndarray, now: float) -> None:
        """Take in a batch, counted by wording.

        A wording's first message is scored as it was before it was learned, and so are those of
        the next quarter of an hour, or less in a young model.
        """
        self._usual, self._recent = (with_room(w, len(counts)) for w in (self._usual, self._recent))
        self._drain(self._advance(now), counts.sum())
        wordings, clock = counts.nonzero()[0], self._record.clock
        is_baseline = self._usual.sum() < BASELINE_MESSAGES
        is_first = table["new_until"][wordings] == 0
        new_for = -1.0 if is_baseline else min(NEW_SECONDS, clock / 10)
        table["new_until"][wordings[is_first]] = clock + new_for + 1e-3
        rows, counts = table.take(wordings), counts[wordings]
        new_messages = np.maximum(is_first, counts * (clock <= rows["new_until"]))
        novelty = (rows["first_surprise"] - rows["surprise"]).clip(0)
        self._recent_bits += float(counts @ rows["surprise"] + new_messages @ novelty)
        self._recent[wordings] += counts
        if is_baseline:
            self._move(1.0)

    def forget(self, wordings: np.ndarray) -> None:
        wordings, (recent, usual) = wordings[wordings < len(self._usual)], self._means()
        self._recent[wordings] = self._usual[wordings] = 0
        self._recent_bits = recent * float(self._recent.sum())
        self._record.usual_bits = usual * float(self._usual.sum())
        self._unsaved = math.inf

    def surprise(self) -> tuple[float, float]:
        """Bits per word of the recent messages, and of the usual ones."""
        usual = self._means()[1]
        return (self._recent_bits + PADDING * usual) / float(self._recent.sum() + PADDING), usual

    def shift(self, topics: np.ndarray) -> float:
        """The Jensen-Shannon divergence of the recent mix from the usual one, from 0 to 1."""
        size = min(len(topics), len(self._usual))
        recent, usual = (
            np.bincount(topics[:size] % (ID_LIMIT + 1), window[:size])
            for window in (self._recent, self._usual)
        )
        if not usual.any():
            return 0.0
        usual = usual / usual.sum()
        recent = (recent + PADDING * usual) / (recent.sum() + PADDING)
        return max(0.0, _entropy((recent + usual) / 2) - (_entropy(recent) + _entropy(usual)) / 2)

    def _means(self) -> tuple[float, float]:
        recent, usual = float(self._recent.sum()), float(self._usual.sum())
        return recent and self._recent_bits / recent, usual and self._record.usual_bits / usual

    def _advance(self, now: float) -> float:
        record = self._record
        if record.latest is not None and now <= record.latest:
            return 0.0
        seconds = 0.0 if record.latest is None else min(now - record.latest, USUAL_SECONDS)
        record.latest, record.clock = now, record.clock + seconds
        return seconds

    def _drain(self, seconds: float, arriving: float) -> None:
        """Age both windows. Until there is much history, recent means its last tenth."""
        usual = float(self._usual.sum())
        if usual > 2 * BASELINE_MESSAGES:
            kept = max(math.exp(-seconds / USUAL_SECONDS), 2 * BASELINE_MESSAGES / usual)
            self._usual *= kept
            self._record.usual_bits *= kept
        age = max(seconds / RECENT_SECONDS, arriving / max(usual / 10, BASELINE_MESSAGES))
        self._move(-math.expm1(-age))

    def _move(self, share: float) -> None:
        self._unsaved += share * float(self._recent.sum())
        self._usual += share * self._recent
        self._record.usual_bits += share * self._recent_bits
        self._recent *= 1 - share
        self._recent_bits *= 1 - share


def _entropy(shares: np.ndarray) -> float:
    shares = shares[shares > 0]
    return float(-(shares * np.log2(shares)).sum())
