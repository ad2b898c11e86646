"""Finds the entry of the table that fits a text, in one search however many there are."""

import re
from functools import cache

from logtopics.formats.table import FORMATS, Format, Where

_LONGEST = 4000  # of a text in which a role is looked for


def match_format(place: Where, text: str, start: int) -> tuple[Format, re.Match[str]] | None:
    end = start + _LONGEST if place is Where.MESSAGE else len(text)
    found = _any_of(place).match(text, start, end)
    if not found or not found.lastindex:
        return None
    entry, pattern = _entry(place, found.lastindex - 1)
    match = pattern.match(text, start, end)
    return match and (entry, match)


def _entries(place: Where) -> list[Format]:
    return [entry for entry in FORMATS if entry.place is place]


@cache
def _any_of(place: Where) -> re.Pattern[str]:
    """Each entry ends in an empty group, and has no other."""
    plain = (re.sub(r"\(\?P<\w+>", "(?:", entry.pattern) for entry in _entries(place))
    return re.compile("|".join(f"(?:{pattern})()" for pattern in plain), re.ASCII)


@cache
def _entry(place: Where, index: int) -> tuple[Format, re.Pattern[str]]:
    entry = _entries(place)[index]
    return entry, re.compile(entry.pattern, re.ASCII)
