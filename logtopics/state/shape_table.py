"""The known shapes, and who may add one when room runs short."""

import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Hashable

import msgspec

from logtopics.state.registry import Registry
from logtopics.tokens.levels import WARNING
from logtopics.tokens.shapes import OVERFLOW, Shape
from logtopics.tokens.templates import merge_templates

_ERROR_BURST, _ERROR_SECONDS = 10, 60  # a program's allowance of new errors, once there is no room

Share = tuple[str, bool]  # a program, and whether its warnings and errors are meant


class ShapeTable:
    """Dormant shapes, which have not occurred within the retention, take no room from the rest."""

    def __init__(self, connection: sqlite3.Connection, cap: int) -> None:
        self.cap = cap
        rows = connection.execute("SELECT * FROM shapes")
        self.shapes = {number: Shape(*fields) for number, *fields in rows}
        keys = ((number, shape.key) for number, shape in self.shapes.items())
        self._registry = Registry([(OVERFLOW, ("", "", "")), *keys])
        # A key that the shapes of one statement share, and whether it is in common words.
        self.statement_of: Callable[[Shape], tuple[Hashable, bool]] = lambda shape: (
            shape.key,
            True,
        )
        self._by_statement: dict[Hashable, int] | None = None  # made when room first runs out
        self._allowance_used: dict[tuple[str, bool], float] = {}  # up to a time of the clock
        self.set_dormant(set())
        self.new: list[int] = []  # both for the engines to take
        self.redisplayed: set[int] = set()
        self.unsaved: set[int] = set()

    @property
    def highest_number(self) -> int:
        return self._registry.span - 1

    def find(self, shape: Shape) -> int | None:
        return self._registry.numbers.get(shape.key)

    def number_of(self, shape: Shape, program: str) -> int:
        """The shape's number, new if `program` has room for it.

        With no room, it is that of a known shape of the same statement, or OVERFLOW.
        """
        number = self.find(shape)
        if number is None:
            return self._admit(msgspec.structs.replace(shape, program=program))
        if (known := self.shapes[number]).display not in (shape.display, known.text):
            display = merge_templates([known.display, shape.display])
            shape.display = display  # the scanner keeps this shape, and will ask again
            if display != known.display:
                known.display = display
                self.redisplayed.add(number)
                self.unsaved.add(number)
        return number

    def set_dormant(self, dormant: set[int]) -> None:
        self.dormant, self.has_refused = dormant, False
        self._shares = Counter(share_of(s) for n, s in self.shapes.items() if n not in dormant)

    def reword(self, number: int, text: str, display: str) -> None:
        shape = msgspec.structs.replace(self.shapes[number], text=text, display=display)
        self.shapes[number] = shape
        self._registry.rename(number, shape.key)
        self.unsaved.add(number)

    def remove(self, number: int) -> None:
        self._shares[share_of(self.shapes.pop(number))] -= number not in self.dormant
        self._registry.remove(number)
        self._by_statement = None
        self.dormant.discard(number)
        self.redisplayed.discard(number)
        self.unsaved.add(number)

    def save(self, connection: sqlite3.Connection) -> None:
        kept = self.unsaved & self.shapes.keys()
        connection.executemany(
            "INSERT OR REPLACE INTO shapes VALUES (?, ?, ?, ?, ?, ?, ?)",
            ((number, *msgspec.structs.astuple(self.shapes[number])) for number in kept),
        )
        gone = ((number,) for number in self.unsaved - kept)
        connection.executemany("DELETE FROM shapes WHERE number = ?", gone)

    def _admit(self, shape: Shape) -> int:
        if not self._has_room_for(shape):
            self.has_refused = True
            if self._by_statement is None:
                self._by_statement = {self.statement_of(s)[0]: n for n, s in self.shapes.items()}
            statement, is_plain = self.statement_of(shape)
            number = self._by_statement.get(statement, OVERFLOW)
            if number != OVERFLOW or not self._spends_allowance(shape, is_plain):
                return number
        number = self._registry.add(shape.key)
        self.shapes[number] = shape
        self._shares[share_of(shape)] += 1
        if self._by_statement is not None:
            self._by_statement[self.statement_of(shape)[0]] = number
        self.new.append(number)
        self.unsaved.add(number)
        return number

    def _has_room_for(self, shape: Shape) -> bool:
        """No share may outgrow what is still free, so a flood always leaves room for the next.

        The last tenth is for warnings and errors.
        """
        free = self.cap - len(self.shapes) + len(self.dormant)
        reserved = self.cap // 10 * (shape.level < WARNING)
        return self._shares[share_of(shape)] < free and free > reserved

    def _spends_allowance(self, shape: Shape, is_plain: bool) -> bool:
        """A flood of gibberish has an allowance of its own."""
        now, holder = time.monotonic(), (shape.program, is_plain)
        used = max(self._allowance_used.get(holder, now), now) + _ERROR_SECONDS
        is_allowed = shape.level >= WARNING and used <= now + _ERROR_BURST * _ERROR_SECONDS
        if is_allowed := is_allowed and len(self.shapes) - len(self.dormant) < 2 * self.cap:
            self._allowance_used[holder] = used
        return is_allowed


def share_of(shape: Shape) -> Share:
    return shape.program, shape.level >= WARNING
