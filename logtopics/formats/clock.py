"""What a source's clock readings mean: the order of its dates, its years, and its offset.

The kernel gives readings as seconds since 1970 on the writer's clock, in runs of one hour each.
It finishes those that have a year and a zone by itself.
"""

from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from itertools import pairwise
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from logtopics.formats.codes import DAY_FIRST, MONTH_FIRST, NO_ZONE, UNORDERED, YEAR_FIRST, YEARLESS

_EPOCH = datetime(1970, 1, 1)
_HOUR, _DAY = 3600, 86400
WRONG_YEAR = 300 * _DAY
_CLOCK_SKEW = 2 * _DAY  # between a writer's clock and the file's
_DISORDER = 60 * _DAY  # how much later than a file's last line another may be
_ZONE_STEP, _FARTHEST_ZONE = 1800, 14 * _HOUR
_PROMPT = 20  # seconds within which a live line arrives
_STEP_BACK = 600  # seconds: more than this, in the hour that repeats, starts its second turn
_ORDERS = {"day-first": DAY_FIRST, "month-first": MONTH_FIRST}
_ORDER_NAMES = {DAY_FIRST: "day", MONTH_FIRST: "month", YEAR_FIRST: "year"}


class Run(NamedTuple):
    hour: int
    zone: int
    first: int  # of its readings
    last: int
    key: int  # in the kernel's cache


class SourceClock:
    def __init__(self, timezone: str | None, date_order: str | None) -> None:
        self._timezone = timezone
        self._stated_order = _ORDERS.get(date_order or "")
        self.order: int | None = None  # once the dates have shown it
        self.offset: int | None = None  # from UTC, if live lines have shown one of their own
        self.doubt = ""  # about the order of the dates
        self._horizons: dict[float, float] = {}  # the latest reading in a file of that date

    def foresee(self, runs: Sequence[Run], written_by: float) -> None:
        """Take in the runs of a file's last lines, before its first ones are dated."""
        if runs and (last := self._readings(runs, written_by)[-1]):
            self._horizons = {written_by: (last - _EPOCH).total_seconds() + _DISORDER}

    def settle(
        self, lines: np.ndarray, runs: Sequence[Run], written_by: float, is_live: bool, before: int
    ) -> list[int]:
        """Turn the lines' readings into times. Gives what that added to each run.

        `before` is the time of the line before them.
        """
        shifts, repeats = [], []
        for run, reading in zip(runs, self._readings(runs, written_by), strict=True):
            if not reading:
                shifts.append(before - run.first)
                continue
            shift = int((reading - _EPOCH).total_seconds()) - run.hour * _HOUR
            offset = run.zone
            if offset == NO_ZONE:
                usual, again = _offsets(reading, self._timezone)
                own = self._live_offset(run, shift, written_by, usual) if is_live else self.offset
                offset = usual if own is None else own
                if own is None and usual > again:
                    repeats.append((len(shifts), usual - again))
            shifts.append(shift - offset)
        times = lines["time"]
        if any(shifts):
            times += np.array([*shifts, 0]).take(lines["run"])
        for number, later in repeats:
            (places,) = np.nonzero(lines["run"] == number)
            steps = np.diff(times[places], prepend=before)
            is_back = (steps < -_STEP_BACK) & (steps > -later - _STEP_BACK)
            is_back[0] |= later <= before - runs[number].hour * _HOUR - shifts[number] < 2 * later
            times[places[np.logical_or.accumulate(is_back)]] += later
        return shifts

    def _live_offset(self, run: Run, shift: int, now: float, usual: int) -> int | None:
        """From how far the run's readings are ahead of their arrival."""
        first, last = run.first + shift - now, run.last + shift - now
        offset = round(last / _ZONE_STEP) * _ZONE_STEP
        if abs(offset) <= _FARTHEST_ZONE and max(abs(first - offset), abs(last - offset)) < _PROMPT:
            zone = ZoneInfo(self._timezone) if self._timezone else None
            present = datetime.fromtimestamp(now, UTC).astimezone(zone).utcoffset()
            is_usual = present == timedelta(seconds=offset)
            if is_usual or not zone:  # a stated zone holds
                self.offset = None if is_usual else offset
                return offset
        is_closer = self.offset is not None and abs(last - self.offset) < abs(last - usual)
        return self.offset if is_closer else None

    def _readings(self, runs: Sequence[Run], written_by: float) -> list[datetime | None]:
        """The start of each run's hour on the writer's clock, or None if there is no such date."""
        unordered = [run.hour // 24 for run in runs if run.hour >= UNORDERED * 24]
        orders = self._orders(unordered, written_by) if unordered else []
        limit = written_by + _CLOCK_SKEW
        latest = _EPOCH + timedelta(seconds=min(limit, self._horizons.get(written_by, limit)))
        readings: list[datetime | None] = []
        following = None
        for run in reversed(runs):
            if run.hour >= UNORDERED * 24:
                day = next(filter(None, (_date(run.hour // 24, order) for order in orders)), None)
                readings.append(datetime.combine(day, time(run.hour % 24)) if day else None)
                continue
            reading = _EPOCH + timedelta(hours=run.hour)
            if reading.year == YEARLESS:
                # The last line gets the latest year it can, and each other one its successor's.
                following = _nearest(reading, following) if following else _latest(reading, latest)
                reading = following if following <= latest else _latest(reading, latest)
            readings.append(reading)
        return readings[::-1]

    def _orders(self, numbers: list[int], written_by: float) -> list[int]:
        """The orders of day, month and year, the one that these dates speak for first."""
        today, assumed = (_EPOCH + timedelta(seconds=written_by)).date(), numbers[0] // UNORDERED
        distinct = list(dict.fromkeys(numbers))
        dates = {order: [_date(number, order) for number in distinct] for order in _ORDER_NAMES}

        def evidence(order: int) -> tuple[int, int, int, bool]:
            """Against an order: impossible dates, future ones, leaps in time, and old age."""
            ages = [(today - day).days for day in dates[order] if day]
            leaps = sum(abs(one - other) for one, other in pairwise(ages))
            future = sum(age * _DAY < -_CLOCK_SKEW for age in ages)
            is_old = not ages or abs(ages[-1]) * _DAY > _CLOCK_SKEW
            return len(distinct) - len(ages), future, leaps, is_old

        ranked = sorted(_ORDER_NAMES, key=lambda order: (evidence(order), order != assumed))
        best, rival = ranked[:2]
        known = self._stated_order or self.order
        if known and (self._stated_order or evidence(known)[0] <= evidence(best)[0]):
            return [known, *ranked]
        if evidence(best) != evidence(rival):
            self.order, self.doubt = best, ""
        elif dates[best] != dates[rival]:
            self.doubt = (
                f"its dates fit two orders, and were read with the {_ORDER_NAMES[best]} first"
            )
        return ranked


def mend_years(lines: np.ndarray, written_by: float) -> None:
    """Date a source's message like the one before it, if it alone is in another year."""
    if len(lines) < 2 or np.ptp(lines["time"]) < WRONG_YEAR:
        return
    heads = np.flatnonzero(lines["head"] == np.arange(len(lines)))
    times = lines["time"][heads]
    # The last has none after it, so an earlier one or its arrival is the second witness.
    last_witness = times[-3] if len(times) > 2 else int(written_by)
    before, own, after = times[:-1], times[1:], np.append(times[2:], last_witness)
    is_stray = (abs(after - before) < _DAY) & (abs(own - before) >= WRONG_YEAR)
    # Where most lines are wrong, the one that is right must stay so.
    is_stray &= abs(before - written_by) < abs(own - written_by)
    lines["time"][heads[1:][is_stray]] = before[is_stray]


def _offsets(reading: datetime, timezone: str | None) -> tuple[int, int]:
    """From UTC, the first and the second time that a zone's clocks show this."""
    local = reading.replace(tzinfo=ZoneInfo(timezone) if timezone else None)
    seconds = (reading - _EPOCH).total_seconds()
    return int(seconds - local.timestamp()), int(seconds - local.replace(fold=1).timestamp())


def _date(number: int, order: int) -> date | None:
    first, second, third = number // 10**6 % 100, number // 10**4 % 100, number % 10**4
    year, month, day = {
        MONTH_FIRST: (third, first, second),
        DAY_FIRST: (third, second, first),
        YEAR_FIRST: (first, second, third),
    }[order]
    year += 2000 * (year < 100)
    try:
        return date(year, month, day) if 1970 < year < 2200 else None
    except ValueError:
        return None


def _in_years(reading: datetime, last: int) -> list[datetime]:
    """In the last years up to this one that have its day: 29 February can be eight years off."""
    is_leap_day = (reading.month, reading.day) == (2, 29)
    years = (
        [y for y in range(last - 8, last + 1) if y % 4 == 0 and y != 2100] if is_leap_day else []
    )
    return [reading.replace(year=year) for year in years or range(last - 2, last + 1)]


def _latest(reading: datetime, limit: datetime) -> datetime:
    return max(moment for moment in _in_years(reading, limit.year) if moment <= limit)


def _nearest(reading: datetime, neighbour: datetime) -> datetime:
    return min(_in_years(reading, neighbour.year + 1), key=lambda moment: abs(moment - neighbour))
