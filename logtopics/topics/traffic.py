"""The flow of messages: how surprising it has been lately, and how its topic mix has moved.

Messages enter a recent window and drain from it into the usual one, so a change is not its own
baseline. Both count by wording, so a revision of the topics is no shift.
"""

import math

import msgspec
import numpy as np

from logtopics.arrays import with_room
from logtopics.topics.records import Stored

RECENT_SECONDS = 300.0
USUAL_SECONDS = 86_400.0  # and the most by which one wrong time, or a long stop, ages the windows
NEW_SECONDS = 900.0
# The recent window is padded with this many usual messages, so that a few prove nothing.
PADDING = 50.0
_LEAST_PADDING = 0.1  # of a level that is seldom seen, so that its surprise fades
BASELINE_MESSAGES = 200.0


class _Record(msgspec.Struct):
    clock: float = 0.0  # seconds of message time since the first message
    latest: float | None = None


class Traffic:
    def __init__(self, stored: Stored) -> None:
        self._record = stored.get("traffic", _Record) or _Record()
        self._usual = stored.array("usual").astype(float)
        # By wording: the recent messages, and those of them that came while it was new.
        self._recent = np.zeros((len(self._usual), 2))
        self._unsaved = self._recent_total = 0.0

    def changed_parts(self) -> dict[str, object]:
        """The usual window, each time that a twentieth of it is new. The recent one is not kept."""
        if 20 * self._unsaved <= self._usual.sum():
            return {}
        self._unsaved = 0.0
        return {"traffic": self._record, "usual": self._usual.astype("<f4")}

    def can_wait(self, messages: int, now: float) -> bool:
        """Whether a batch is too small and too early to move the signals."""
        is_early = 30 * (now - (self._record.latest or 0)) < RECENT_SECONDS
        return is_early and 30 * messages < self._recent_total

    def observe(self, table: np.ndarray, counts: np.ndarray, now: float) -> None:
        """Take in a batch, counted by wording.

        A wording's first message is new, and so are those of the next quarter of an hour, or less
        in a young model.
        """
        self._usual, self._recent = (with_room(w, len(counts)) for w in (self._usual, self._recent))
        self._drain(self._advance(now), counts.sum())
        is_baseline = self._usual.sum() < BASELINE_MESSAGES
        until, clock = table["new_until"][: len(counts)], self._record.clock
        is_first = (until == 0) & (counts > 0)
        until[is_first] = -1.0 if is_baseline else clock + min(NEW_SECONDS, clock / 10) + 1e-3
        self._recent[: len(counts), 0] += counts
        self._recent[: len(counts), 1] += counts * (clock <= until)
        if is_baseline:
            self._move(1.0)
        self._recent_total = float(self._recent[:, 0].sum())

    def forget(self, wordings: np.ndarray) -> None:
        wordings = wordings[wordings < len(self._usual)]
        self._recent[wordings] = self._usual[wordings] = 0
        self._unsaved = math.inf

    def signals(self, table: np.ndarray, topics: np.ndarray) -> tuple[float, float, float]:
        """Bits per word of recent messages, the same of usual ones, and the shift of the mix."""
        size = min(len(table), len(self._usual))
        table, usual, (recent, new) = table[:size], self._usual[:size], self._recent[:size].T
        if not (total := usual.sum()):
            return 0.0, 0.0, 0.0
        bits = float(usual @ table["surprise"] / total)
        excess = new * (table["first_surprise"] - bits).clip(0)
        # By level, or else a few errors would be lost among thousands of ordinary lines.
        padding = usual * (PADDING / total)
        messages = np.bincount(table["level"], recent + padding) + _LEAST_PADDING
        surprise = bits + float((np.bincount(table["level"], excess) / messages).max())
        before, now = (
            np.bincount(topics[:size] + 1, w / w.sum()) for w in (usual, recent + padding)
        )
        shift = _entropy((now + before) / 2) - (_entropy(now) + _entropy(before)) / 2
        return surprise, bits, max(0.0, shift)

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
            self._usual *= max(math.exp(-seconds / USUAL_SECONDS), 2 * BASELINE_MESSAGES / usual)
        age = max(seconds / RECENT_SECONDS, arriving / max(usual / 10, BASELINE_MESSAGES))
        self._move(-math.expm1(-age))

    def _move(self, share: float) -> None:
        self._unsaved += share * float(self._recent[:, 0].sum())
        self._usual += share * self._recent[:, 0]
        self._recent *= 1 - share


def _entropy(shares: np.ndarray) -> float:
    shares = shares[shares > 0]
    return float(-(shares * np.log2(shares)).sum())
