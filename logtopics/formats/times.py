"""The ways that logs write a time, and what a time without a zone or a year means."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from logtopics.scanner.kernels.records import NO_ZONE
from logtopics.scanner.kernels.timestamps import YEARLESS, pack_layout

MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
WEEKDAY = "(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)"
# Only names that mean one offset everywhere. Any other is taken for local time.
ZONES = {"UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3}
ZONES |= {"MSK": 3, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "EDT": -4, "EST": -5}
ZONES |= {"MDT": -6, "MST": -7, "PDT": -7, "PST": -8}
ZONE = f"(?:{'|'.join(ZONES)}|CST|CDT|BST|IST)"

_CLOCK = r"\d\d?:\d\d?:\d\d?(?:[.,:]\d+)?"
_LAYOUTS = (
    ("YmdHMS", r"\d{4}[-/.]\d\d?[-/.]\d\d?(?:[T _:-]| - |, )\d\d?[:.]\d\d[:.]\d\d(?:[.,:]\d+)?"),
    ("YmdHMS", rf"20\d{{6}}[-T _](?:{_CLOCK}|\d{{6}}(?:\.\d+)?)"),
    ("YmdHM", r"\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d"),
    ("Ymd", r"\d{4}[-/.]\d\d[-/.]\d\d"),
    ("dbYHMS", rf"\d\d?[-/ ]{MONTH}[-/ ]\d{{4}}[: ]{_CLOCK}"),
    ("bdHMSY", rf"{MONTH} +\d\d? {_CLOCK} 20\d\d(?=[\]:]| |$)"),
    ("bdYHMS", rf"{MONTH} +\d\d?,? \d{{4}} {_CLOCK}"),
    ("bdHMS", rf"{MONTH} +\d\d? {_CLOCK}"),
    ("dmYHMS", rf"(?:1[3-9]|[23]\d)/\d\d?/\d{{4}},? {_CLOCK}"),
    ("mdYHMS", rf"\d\d?/\d\d?/\d{{4}},? {_CLOCK}"),
    ("dmYHMS", rf"\d\d?[-.]\d\d?[-.]\d{{4}},? {_CLOCK}"),
    ("ymdHMS", rf"\d\d[-/.]\d\d[-/.]\d\d {_CLOCK}|\d\d[01]\d[0-3]\d +(?:[0-2]\d{{5}}|{_CLOCK})"),
    ("mdHMS", rf"\d\d[-/.]\d\d {_CLOCK}"),
    ("E", r"1\d{9}(?:\d{3}|\d{6}|\d{9}|\.\d+)?"),
    ("", _CLOCK),
)
_TIME = re.compile(
    rf"(?:{WEEKDAY},? )?(?:{'|'.join(f'({pattern})' for _, pattern in _LAYOUTS)})"
    rf"(?: [AP]M)?(?:Z|[+-]\d\d(?::?\d\d)?| [+-]\d\d:?\d\d)?(?: ({ZONE})(?: 20\d\d)?)?(?![\w.])",
    re.ASCII,
)
_EPOCH = datetime(1970, 1, 1)
_CLOCK_SKEW = 2 * 86400


class Stamp(NamedTuple):
    start: int  # of the first part that the layout reads
    end: int
    layout: int  # 0 if it holds no date
    zone: int = NO_ZONE


def match_time(text: str, position: int) -> Stamp | None:
    match = _TIME.match(text, position)
    if not match:
        return None
    *parts, zone = match.groups()
    index = next(index for index, part in enumerate(parts) if part)
    offset = ZONES[zone] * 3600 if zone in ZONES else NO_ZONE
    return Stamp(match.start(index + 1), match.end(), pack_layout(_LAYOUTS[index][0]), offset)


def offset_of_hour(hour: int, timezone: str | None, written_by: float) -> int:
    """What to take from a clock reading in this hour since 1970 to get the time it stands for.

    A reading with no year gets the latest one that is not after `written_by`.
    """
    reading = _EPOCH + timedelta(hours=hour)
    local = reading.replace(tzinfo=ZoneInfo(timezone) if timezone else None)
    if reading.year == YEARLESS:
        latest = written_by + _CLOCK_SKEW
        year = (_EPOCH + timedelta(seconds=latest)).year
        local = next(
            dated
            for candidate in range(year, year - 10, -1)
            if (dated := _in_year(local, candidate)) and dated.timestamp() <= latest
        )
    return hour * 3600 - int(local.timestamp())


def _in_year(moment: datetime, year: int) -> datetime | None:
    try:
        return moment.replace(year=year)
    except ValueError:  # 29 February
        return None
