"""Answers the picker's misses: where the lines of a form have their places."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from logtopics.arrays import with_room
from logtopics.formats.times import MONTH, WEEKDAY
from logtopics.scanner.cache import Cache
from logtopics.scanner.scanner import Scanner
from logtopics.state.values import StoredPlace
from logtopics.tokens.shapes import WILDCARD
from logtopics.tokens.value_kinds import EXCEPTION, Kind, kind_of
from logtopics.values.kernels.records import MOST_FOUND, PLAN, STEP, UNWANTED
from logtopics.values.locating import Body, Located, is_wanted

_MOST_FIELDS = 32  # of one pattern
_LONGEST_KEY = 64
_CODE_KEYS, _LINE_NUMBER = ("caller", "source", "file"), re.compile(r"\.[a-z]+:\d+$")
_DATE = re.compile(rf"\d{{4}}[-/]\d\d[-/]\d\d|\d\d:\d\d:\d\d|(?:\d+[ /])?(?:{MONTH}|{WEEKDAY})\b")


class _Pattern(NamedTuple):
    text: str
    is_severe: bool

    def place(self, slot: int | str, kind: Kind) -> StoredPlace:
        return StoredPlace(self.text, slot, kind, self.is_severe)


class Plans:
    """Valid as long as the scanner's forms are. `number_of` gives a place its number."""

    def __init__(self, scanner: Scanner, number_of: Callable[[StoredPlace, str], int]) -> None:
        self._scanner, self._number_of = scanner, number_of
        self.forms, self.cache = scanner.forms, Cache()
        self.plans, self.steps = np.zeros(256, PLAN), np.zeros(1024, STEP)
        self._step_count = 0
        self._numbers: dict[tuple[int, int, bool, bool], int] = {}
        self._patterns: list[_Pattern] = []
        self._pattern_numbers: dict[_Pattern, int] = {}
        self._fields: defaultdict[_Pattern, set[str]] = defaultdict(set)

    def add(
        self, key: int, lines: np.ndarray, head: int, part: int, has_object: bool, is_severe: bool
    ) -> None:
        """For a message's first line, or for the `part` of it that names its exception."""
        forms = lines["form"]
        identity = int(forms[head]), int(forms[part]), has_object, is_severe
        if identity not in self._numbers:
            pattern = _Pattern(self.forms.readings[identity[0]].text, is_severe)
            steps = self._steps(pattern, Body(self._scanner, lines, part), head != part)
            if pattern not in self._pattern_numbers:
                self._pattern_numbers[pattern] = len(self._patterns)
                self._patterns.append(pattern)
            number, first = len(self._numbers), self._step_count
            self._numbers[identity], self._step_count = number, first + len(steps)
            self.steps = with_room(self.steps, self._step_count)
            self.plans = with_room(self.plans, number + 1)
            self.steps[first : self._step_count] = steps
            self.plans[number] = first, self._step_count, self._pattern_numbers[pattern], has_object
        self.cache.put(key, self._numbers[identity])

    def add_field(self, key: int, number: int, name: str, value: str) -> None:
        """A field of a JSON object."""
        pattern = self._patterns[number]
        is_shown = re.search(rf" {re.escape(name)}=(?:<\*>|[1-5]xx)", pattern.text)
        is_kept = is_wanted(name) and len(name) <= _LONGEST_KEY and not is_shown
        self.cache.put(key, self._field(pattern, name, value) if is_kept else UNWANTED)

    def _steps(self, pattern: _Pattern, body: Body, is_exception: bool) -> list[tuple[int, ...]]:
        wildcards, fields = (
            Located([], {EXCEPTION: body.message()[0]}) if is_exception else body.locate()
        )
        places, in_request = [], False
        literals = pattern.text.split(WILDCARD)
        for slot, span in enumerate(wildcards[:MOST_FOUND]):
            if span and not _DATE.match(value := body.decoded(*span)):
                kind = kind_of(literals[slot], value, literals[slot + 1], in_request)
                in_request |= kind.is_route
                places.append((self._number_of(pattern.place(slot, kind), value), span))
        places += [
            (self._field(pattern, key, body.decoded(*span)), span) for key, span in fields.items()
        ]
        return [(place, *body.anchors(*span)) for place, span in places if place != UNWANTED]

    def _field(self, pattern: _Pattern, key: str, value: str) -> int:
        kind = kind_of(f"{key}=", value)
        is_clock = _DATE.match(value) or (key == "time" and not kind.seconds)
        is_line_of_code = key in _CODE_KEYS and _LINE_NUMBER.search(value)  # each deploy moves it
        known = self._fields[pattern]
        if is_clock or is_line_of_code or (key not in known and len(known) >= _MOST_FIELDS):
            return UNWANTED
        known.add(key)
        return self._number_of(pattern.place(key, kind), value)
