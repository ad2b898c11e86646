"""What time it is, when neither one message's time nor one reading of the host's clock is trusted.

All times are seconds since 1970, and an hour or a minute is counted from then too.
"""

import time
from collections.abc import Callable, Iterable

import msgspec
import numpy as np

from logtopics.arrays import joined
from logtopics.formats.clock import WRONG_YEAR
from logtopics.state.schema import CELL

WITNESS_HOURS = 24  # of messages, before a leap ahead makes history expire
_SKEW = 300  # by which clocks may differ; also how long a step of the host's must last
_MOST_STRAYS = 3  # messages


class HostClock(msgspec.Struct, frozen=True, array_like=True):
    """When the host booted, by its clock. That moves if the clock is set, and with a new boot."""

    boot: float
    stepped_at: float = -_SKEW  # seconds after the boot

    @classmethod
    def read(cls, stored: bytes | None) -> HostClock:
        return msgspec.msgpack.decode(stored, type=cls) if stored else cls(time.time() - _uptime())

    def checked(self) -> HostClock:
        """Itself, unless the clock has stepped since."""
        boot = time.time() - _uptime()
        return self if abs(boot - self.boot) < _SKEW else HostClock(boot, _uptime())

    @property
    def is_steady(self) -> bool:
        return _uptime() - self.checked().stepped_at >= _SKEW


def latest_plausible() -> int:
    return int(time.time()) + _SKEW


def latest_of(*times: np.ndarray | int) -> int:
    """The latest that is not in the future, or 0."""
    limit = latest_plausible()
    return max(int(np.max(part, initial=0, where=np.less_equal(part, limit))) for part in times)


def retained_from(hours: np.ndarray, retention: float) -> int:
    """Where history begins, given the latest hours that have messages.

    Retention counts back from the last hour as if the latest few had followed without a gap. That
    is exact for a steady log, and lets a wrong clock age the history by an hour an hour at most.
    """
    hours = np.unique(hours[hours * 3600 <= latest_plausible()])
    if not len(hours):
        return 0
    witnesses = min(WITNESS_HOURS, len(hours) // 2 + 1)
    return int((hours[-witnesses] + witnesses - 1) * 3600 - retention)


def last_believed(hours: np.ndarray, cells_of: Callable[[int], np.ndarray]) -> int:
    """The last minute of a history with these hours, leaving out what was dated wrongly.

    That is what lies in the future after a gap, and a last few messages that lie in the future or
    after a gap far longer than the log's usual ones.
    """
    limit = latest_plausible() // 60
    ahead = np.flatnonzero((np.diff(hours) > 1) & (hours[1:] * 60 > limit))
    hours = hours[: ahead[0] + 1] if len(ahead) else hours
    cells = joined(map(cells_of, hours[-_MOST_STRAYS - 1 :].tolist()), CELL)
    minutes = np.unique(cells["minute"])
    from_end = np.bincount(minutes.searchsorted(cells["minute"]), cells["count"])[::-1].cumsum()
    strays = min(_MOST_STRAYS, (from_end[-1] + len(hours)) // 20)  # a short log has none
    last, *doubtful = minutes[-1 - np.count_nonzero(from_end <= strays) :].tolist()
    gaps = np.append(np.diff(hours[hours * 60 <= last]), 1)
    longest_gap = 2 * 60 * np.quantile(gaps, 0.95, method="lower")
    for minute in doubtful:
        if minute - last > longest_gap or last <= limit < minute:
            break
        last = minute
    return int(last)


def mend_first_seen(series: np.ndarray, cells_since: Callable[[int], Iterable[np.ndarray]]) -> None:
    """If a few messages are dated a year before all the rest, their shape began with its next."""
    used = np.flatnonzero(series["count"])
    first = series["first"][used]
    if len(first) < 2 or np.ptp(first) < WRONG_YEAR:
        return
    start = int(np.sort(first)[: _MOST_STRAYS + 1][-1]) - WRONG_YEAR
    for number in used[first < start].tolist():
        is_alike = series["shape"] == series["shape"][number]
        parts = (cells[is_alike.take(cells["series"])] for cells in cells_since(start))
        own = joined(parts, CELL)
        if len(own) and series["count"][is_alike].sum() - own["count"].sum() <= _MOST_STRAYS:
            series["first"][number] = 60 * int(own["minute"].min())


def _uptime() -> float:
    return time.clock_gettime(time.CLOCK_BOOTTIME)
