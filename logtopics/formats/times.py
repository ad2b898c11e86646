"""The ways that logs write a time."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

lazy from babel.dates import get_month_names

from logtopics.formats.codes import DAY_FIRST, MONTH_FIRST, NO_ZONE, YEAR_FIRST, pack_layout

MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
WEEKDAY = "(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)"
# Only names that mean one offset everywhere. Any other is taken for local time.
ZONES = {"UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3}
ZONES |= {"MSK": 3, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "EDT": -4, "EST": -5}
ZONES |= {"MDT": -6, "MST": -7, "PDT": -7, "PST": -8}
ZONE = f"(?:{'|'.join(ZONES)}|CST|CDT|BST|IST)"
# Where two of them give a name to different months, the earlier one counts.
_LANGUAGES = "en de fr es pt it nl ru pl uk tr sv da no fi cs sk hu ro el bg id ca".split()


def _any_of(words: str) -> str:
    """A pattern for UTF-8 words in text that was read as Latin-1."""
    return f"(?:{'|'.join(words.encode().decode('latin-1').split(','))})"


_MORNING, _AFTERNOON = _any_of("上午,午前,오전"), _any_of("下午,午後,오후")
_CLOCK = r"\d\d?:\d\d?:\d\d?(?:[.,:]\d+)?"
_NAME = r"[A-Za-z\x80-\xff]{3,20}\.?"  # of a month, if `month_number` knows it
_CJK_DAY = rf"\d\d?{_any_of('月,월')} {{0,2}}\d\d?{_any_of('日,일')}?"
_CJK_CLOCK = (
    rf"(?:(?:{_MORNING}|{_AFTERNOON}) ?)?"
    rf"(?:{_CLOCK}|\d\d?{_any_of('時,时,시')} ?\d\d?{_any_of('分,분')} ?\d\d?{_any_of('秒,초')})"
)
_LAYOUTS = (
    ("YmdHMS", r"\d{4}[-/.]\d\d?[-/.]\d\d?(?:[T\t _:-]| - |, )\d\d?[:.]\d\d[:.]\d\d(?:[.,:]\d+)?"),
    ("YmdHMS", rf"20\d{{6}}[-T _](?:{_CLOCK}|\d{{6}}(?:\.\d+)?)"),
    ("YmdHMS", r"20\d\d[01]\d[0-3]\d[0-2]\d[0-5]\d[0-5]\d"),
    ("YmdHM", r"\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d"),
    ("Ymd", r"\d{4}[-/.]\d\d[-/.]\d\d"),
    ("YmdHMS", rf"\d{{4}}{_any_of('年,년')} ?{_CJK_DAY} ?{_CJK_CLOCK}"),
    ("mdYHMS", rf"{_CJK_DAY}, \d{{4}} {_CLOCK}"),
    ("mdHMS", rf"{_CJK_DAY} {_CJK_CLOCK}"),
    ("YbdHMS", rf"\d{{4}}[-/ ]{_NAME}[-/ ]\d\d? {_CLOCK}"),
    ("dbYHMS", rf"\d\d?(?:[-/ ]|\. ){_NAME}[-/ ]\d{{4}}(?:[: ]|::|, ){_CLOCK}"),
    ("bdHMSY", rf"{_NAME} +\d\d? {_CLOCK} 20\d\d(?=[\]:]| |$)"),
    ("bdYHMS", rf"{_NAME} +\d\d?,? \d{{4}},? {_CLOCK}"),
    ("bdHMS", rf"{_NAME}(?: +|-)\d\d? {_CLOCK}"),
    (f"{MONTH_FIRST}HMS", rf"\d\d?/\d\d?/\d{{4}},? {_CLOCK}"),
    (f"{DAY_FIRST}HMS", rf"\d\d?[-.]\d\d?[-.]\d{{4}},? {_CLOCK}"),
    (f"{MONTH_FIRST}HM", r"\d\d?/\d\d?/\d{4},? \d\d?:\d\d"),
    (f"{DAY_FIRST}HM", r"\d\d?[-.]\d\d?[-.]\d{4},? \d\d?:\d\d"),
    (f"{YEAR_FIRST}HMS", rf"\d\d[-/.]\d\d[-/.]\d\d,? {_CLOCK}"),
    (f"{MONTH_FIRST}HMS", rf"\d\d?/\d\d?/\d\d,? {_CLOCK}"),
    ("ymdHMS", rf"\d\d[01]\d[0-3]\d +(?:[0-2]\d{{5}}|{_CLOCK})"),
    ("mdHMS", rf"\d\d[-/.]\d\d {_CLOCK}"),
    ("E", r"1\d{9}(?:\d{3}|\d{6}|\d{9}|\.\d+)?|1\.\d+e\+09"),
    ("", _CLOCK),
)
_TIME = re.compile(
    rf"(?:{WEEKDAY},? )?(?:{'|'.join(f'({pattern})' for _, pattern in _LAYOUTS)})"
    rf"(?: ?[AaPp](?:[Mm]|\. ?[Mm]\.)| {_MORNING}| {_AFTERNOON})?"
    rf"(?:Z|[+-]\d\d(?::?\d\d)?| [+-]\d\d:?\d\d)?(?: ({ZONE})(?: 20\d\d)?)?(?![\w.])",
    re.ASCII,
)
# Spares most words the search above.
_MAY_BE_TIME = re.compile(rf"\d|(?:{WEEKDAY},? )?(?:\d|{_NAME}[ -]+\d\d?,? \d)", re.ASCII)
_MONTH_NAME = re.compile(r"[A-Za-z\x80-\xff]+")
_HALVES = {"A": re.compile(_MORNING), "P": re.compile(_AFTERNOON)}


class Stamp(NamedTuple):
    start: int  # of the first part that the layout reads
    end: int
    layout: int  # 0 if it holds no date
    zone: int = NO_ZONE


def match_time(text: str, position: int) -> Stamp | None:
    match = _MAY_BE_TIME.match(text, position) and _TIME.match(text, position)
    if not match:
        return None
    index, zone = next(filter(match.group, range(1, len(_LAYOUTS) + 1))), match[len(_LAYOUTS) + 1]
    layout = _LAYOUTS[index - 1][0]
    if "b" in layout and not month_number(_MONTH_NAME.findall(match[index])[0].encode("latin-1")):
        return None
    if not match[0].isascii():
        layout += "".join(half for half, words in _HALVES.items() if words.search(match[0]))
    offset = ZONES[zone] * 3600 if zone in ZONES else NO_ZONE
    return Stamp(match.start(index), match.end(), pack_layout(layout), offset)


@lru_cache(maxsize=1 << 8)
def month_number(name: bytes) -> int:
    """From 1, or 0 for what is no month's name."""
    text = name.decode(errors="replace")
    if re.fullmatch(MONTH, text):
        return MONTH.index(text) // 4 + 1
    return _month_names().get(text.lower(), 0)


@cache
def _month_names() -> dict[str, int]:
    """CLDR's names, and then their first three letters, which is how the C library cuts them."""
    names = [
        (name.lower().rstrip("."), number)
        for language in _LANGUAGES
        for width in ("abbreviated", "wide")
        for context in ("format", "stand-alone")
        for number, name in get_month_names(width, context, language).items()
    ]
    return dict(reversed([*names, *((name[:3], number) for name, number in names)]))
