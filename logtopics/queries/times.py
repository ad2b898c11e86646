"""Times as people type and read them."""

import re
from datetime import UTC, date, datetime, time, timedelta

from logtopics.durations import parse_duration
from logtopics.errors import LogtopicsError

_DAYS_AGO = {"today": 0, "yesterday": 1}
_LATEST = 2**37  # in the year 6325; a log may claim any time


def parse_time(text: str, present: int, not_before: int | None = None) -> int:
    """Seconds since 1970. A time with no zone is local.

    A time of day is the last such before `present`, or the first after `not_before`.
    """
    try:
        return int(_parse(text.strip(), present, not_before))
    except ValueError, OverflowError, OSError:
        raise LogtopicsError(
            f"cannot read the time {text!r}; type it like 2h, yesterday, 02:10 or 2030-01-31T02:10"
        ) from None


def moment(seconds: int) -> datetime:
    return datetime.fromtimestamp(min(max(seconds, 0), _LATEST), UTC)


def local_time(when: datetime | None, seconds: bool = False) -> str:
    if when is None:
        return ""
    return when.astimezone().isoformat(" ", "seconds")[: 19 if seconds else 16]


def _parse(text: str, present: int, not_before: int | None) -> float:
    day, _, clock = text.lower().partition(" ")
    if text == "now":
        return present
    if day in _DAYS_AGO:
        that_day = date.today() - timedelta(_DAYS_AGO[day])
        return datetime.combine(that_day, _time_of_day(clock or "00:00")).timestamp()
    if re.match(r"\d\d?:", text):
        anchor = present if not_before is None else not_before
        found = datetime.combine(date.fromtimestamp(anchor), _time_of_day(text))
        if not_before is None:
            return (found - timedelta(found.timestamp() > anchor)).timestamp()
        return (found + timedelta(found.timestamp() <= anchor)).timestamp()
    if re.match(r"\d{4}-", text):
        return datetime.fromisoformat(text).timestamp()
    if syslog := re.fullmatch(r"([A-Za-z]{3}) +(\d\d?)(?: (.+))?", text):
        return _last_such_day(f"{syslog[1]} {syslog[2]}", syslog[3] or "00:00", present)
    return max(present - parse_duration(text.removeprefix("-").removesuffix(" ago")), 0)


def _time_of_day(text: str) -> time:
    return time.fromisoformat(text if text[2:3] == ":" else f"0{text}")


def _last_such_day(day: str, clock: str, present: int) -> float:
    today = date.fromtimestamp(present)
    found = datetime.strptime(f"2000 {day}", "%Y %b %d")  # a leap year has every day
    year = today.year - ((found.month, found.day) > (today.month, today.day))
    return datetime.combine(found.replace(year=year), _time_of_day(clock)).timestamp()
