"""The known shapes, and who may add one when room runs short."""

import sqlite3
from collections import Counter

import msgspec

from logtopics.state.registry import Registry
from logtopics.tokens.levels import WARNING
from logtopics.tokens.shapes import OVERFLOW, Shape
from logtopics.tokens.templates import merge_templates


class ShapeTable:
    def __init__(self, connection: sqlite3.Connection, cap: int) -> None:
        self.cap = cap
        rows = connection.execute("SELECT * FROM shapes")
        self.shapes = {number: Shape(*fields) for number, *fields in rows}
        keys = ((number, shape.key) for number, shape in self.shapes.items())
        self._registry = Registry([(OVERFLOW, ("", "", "")), *keys])
        self._shares = Counter(map(_share, self.shapes.values()))
        self.new: list[int] = []  # both for the engines to take
        self.redisplayed: set[int] = set()
        self.unsaved: set[int] = set()

    @property
    def highest_number(self) -> int:
        return self._registry.span - 1

    def find(self, shape: Shape) -> int | None:
        return self._registry.numbers.get(shape.key)

    def number_of(self, shape: Shape, program: str) -> int:
        """The shape's number, new if `program` has room for it, or OVERFLOW."""
        number = self.find(shape)
        if number is None:
            shape = msgspec.structs.replace(shape, program=program)
            if not self._has_room_for(shape):
                return OVERFLOW
            number = self._registry.add(shape.key)
            self.shapes[number] = shape
            self._shares[_share(shape)] += 1
            self.new.append(number)
            self.unsaved.add(number)
        elif (known := self.shapes[number]).display not in (shape.display, known.text):
            display = merge_templates([known.display, shape.display])
            shape.display = display  # the scanner keeps this shape, and will ask again
            if display != known.display:
                known.display = display
                self.redisplayed.add(number)
                self.unsaved.add(number)
        return number

    def remove(self, number: int) -> None:
        self._shares[_share(self.shapes.pop(number))] -= 1
        self._registry.remove(number)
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

    def _has_room_for(self, shape: Shape) -> bool:
        """The last fifth is for programs with few shapes, and the last tenth for their errors."""
        used, share = len(self.shapes) / self.cap, self._shares[_share(shape)] / self.cap
        if used < 0.8:
            return share < 0.5
        return share < 0.01 and used < (1 if shape.level >= WARNING else 0.9)


def _share(shape: Shape) -> tuple[str, bool]:
    return shape.program, shape.level >= WARNING
