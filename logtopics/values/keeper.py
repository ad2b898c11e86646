"""Drives the picker over each counted chunk, names the values that earn it, and stores them."""

import sqlite3
from collections import defaultdict, deque
from collections.abc import Callable, Container, Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from logtopics.arrays import joined, with_room
from logtopics.jit import with_fixed_types
from logtopics.scanner.cache import Cache
from logtopics.scanner.kernels.records import PADDING
from logtopics.scanner.kernels.tally import HELD
from logtopics.scanner.scanner import Batch, Scanner
from logtopics.state import clock, values
from logtopics.state.history import HistoryTable, HistoryWriter
from logtopics.state.ledger import Ledger
from logtopics.state.values import VALUE_CELL, StoredPlace
from logtopics.tokens.levels import WARNING
from logtopics.tokens.secrets import secret_spans
from logtopics.tokens.shapes import CUT_MARK
from logtopics.tokens.value_kinds import FEW, Kind, as_word
from logtopics.values.kernels import pick, records
from logtopics.values.kernels.records import FOUND, HIDDEN, NAMED, ROW_WIDTH, UNWANTED, Picker
from logtopics.values.plans import Plans

MOST_PLACES, MOST_NAMES = 60_000, 200_000
UNSAMPLED = 250_000  # messages that a process reads before it samples any
_FRESH_ROWS = 1024
_CANDIDATE_ROWS = 1 << 15
_WELL_SEEN = 1000  # values; more of them tell nothing more about a place
_TAIL = b"\n" * PADDING
_pick = with_fixed_types(pick.pick)


class FirstSight(NamedTuple):
    """A value in a warning or an error, whose place had held only a few others."""

    series: int
    time: int
    place: int
    text: str
    seen: int  # values in that place before it
    distinct: int  # and how many different ones


def _merged(cells: np.ndarray, hour: int = 0, is_fine: bool = True) -> np.ndarray:
    """In place."""
    if not is_fine:
        cells["minute"] = hour * 60
    slots = np.zeros(2 << len(cells).bit_length(), np.int32)
    return cells[: pick.merge_equal(_words(cells), slots)]


def _words(cells: np.ndarray) -> np.ndarray:
    return cells.view(np.int32).reshape(-1, VALUE_CELL.itemsize // 4)


TABLE = HistoryTable(values.HISTORY, VALUE_CELL, _merged, fine_cells=400_000, all_cells=1_500_000)


class ValueKeeper:
    def __init__(self, connection: sqlite3.Connection, ledger: Ledger, scanner: Scanner) -> None:
        self._connection, self._ledger, self._scanner = connection, ledger, scanner
        self.places: dict[int, StoredPlace] = {}
        self.listeners: list[Callable[[np.ndarray], None]] = []  # get the cells of each chunk
        # Of a place in a routine message, by its first value.
        self.is_wanted: Callable[[Kind, str], bool] = lambda *_: True
        self.first_sights: deque[FirstSight] = deque(maxlen=MOST_PLACES)  # for signals to take
        self._numbers: dict[tuple[str, int | str, bool], int] = {}
        self._live = np.zeros(256, records.PLACE)
        for number, place, seen, distinct in values.read_places(connection):
            self._enter(number, place)
            self._live[["seen", "distinct"]][number] = seen, distinct
        self._saved_tallies = self._tallies()
        self._next_number = values.last_place(connection) + 1
        self._live = with_room(self._live, self._next_number)
        self._load_names([row[:2] for row in values.all_names(connection)])
        self._plans = Plans(scanner, self._number_of)
        self._picker = Picker(
            self._live,
            self._plans.plans,
            self._plans.steps,
            self._plans.cache.table,
            self._names.table,
            candidates=np.zeros((_CANDIDATE_ROWS, 2), np.int64),
            paces=np.zeros(0, records.PACE),
            found=np.zeros(records.MOST_FOUND + 1, FOUND),
            fresh=np.zeros(_FRESH_ROWS, FOUND),
            texts=np.zeros(_FRESH_ROWS * ROW_WIDTH, np.uint8),
            cells=np.zeros(1024, VALUE_CELL),
            progress=np.zeros(1, records.PROGRESS),
        )
        self._progress = self._picker.progress[0]
        self._progress["unsampled"] = UNSAMPLED
        self._held_objects: dict[str, dict[int, bytes]] = {}  # by source and line
        self._unsaved_names: defaultdict[int, dict[int, str]] = defaultdict(dict)
        self._dropped_places: set[int] = set()
        self._dropped_names: set[tuple[int, int]] = set()
        self._history: HistoryWriter | None = None
        self._appended_history: HistoryWriter | None = None
        scanner.observers.append(self.take)

    @property
    def unsaved_cells(self) -> np.ndarray:
        return self._picker.cells[: self._progress["cells"]]

    @property
    def is_due(self) -> bool:
        """Whether so much is unsaved that a long read should save on its way."""
        return bool(self._progress["cells"] > TABLE.fine_cells)

    def names_in(self, place: int) -> dict[int, str]:
        """The texts of a place's values, by their hashes."""
        return values.read_names(self._connection, place) | self._unsaved_names.get(place, {})

    def held_by(self, pattern: str, slot: int | str) -> tuple[int, int, Iterable[str]]:
        """Of a warning or an error: its values, how many different ones, and those with a name."""
        number = self._numbers.get((pattern, slot, True), UNWANTED)
        seen, distinct = self._live[["seen", "distinct"]][number].item()
        return seen, distinct, self.names_in(number).values() if distinct <= FEW else ()

    def take(self, source: str, batch: Batch, is_latest: bool) -> None:
        if self._make_room() or self._plans.forms is not self._scanner.forms:
            self._plans = Plans(self._scanner, self._number_of)
        lines, progress, series = batch.lines, self._progress, self._ledger.series
        raw, starts = self._objects_of(source, batch)
        objects = np.frombuffer(raw, np.uint8)
        first_cell, progress["line"] = int(progress["cells"]), 0
        work, miss = self._scanner.buffer.work, records.FULL
        while miss != records.DONE:
            if miss == records.NEW_PLAN:
                head, part = int(progress["line"]), int(progress["part"])
                has_object = (
                    head == part and len(starts) > 0 and _has_fields(_line(raw, starts[head]))
                )
                is_severe = bool(series["level"][lines["series"][head]] >= WARNING)
                self._plans.add(progress["key"], lines, head, part, has_object, is_severe)
            elif miss == records.NEW_FIELD:
                *_, key, _, pattern, name, name_end, start, end = progress.item()
                texts = (
                    part.decode(errors="replace") for part in (raw[name:name_end], raw[start:end])
                )
                self._plans.add_field(key, pattern, *texts)
            else:
                self._name_fresh(lines, raw, starts)
            miss = _pick(work, lines, series, objects, starts, not is_latest, self._with_room())
        self._name_fresh(lines, raw, starts)
        for listener in self.listeners:
            listener(self.unsaved_cells[first_cell:])

    def forget(self, shapes: Container[int]) -> None:
        """Drop the places that only these shapes have. The scanner must forget its forms."""
        patterns: tuple[set[str], set[str]] = set(), set()
        for number, shape in self._ledger.shapes.items():
            patterns[number in shapes].update((shape.text, shape.text.rpartition(" [")[0]))
        gone = patterns[True] - patterns[False]
        self._drop([number for number, place in self.places.items() if place.pattern in gone])

    def _make_room(self) -> bool:
        """When names or places run out, those go that have been counted least of late."""
        if self._name_count < MOST_NAMES and len(self.places) < MOST_PLACES:
            return False
        blocks = values.read_cells(self._connection, 0, clock.latest_plausible() * 2)
        cells = joined([*blocks, self.unsaved_cells], VALUE_CELL)
        age = np.maximum(self._ledger.newest // 60 - cells["minute"], 0) / 1440
        keys = cells["place"].astype(np.int64) << 32 | cells["value"]
        keys, rows = np.unique(keys, return_inverse=True)
        weights = np.bincount(rows, cells["count"] / (1 + age))
        counts = dict(zip(map(_pair, keys.tolist()), weights.tolist(), strict=True))
        if len(self.places) >= MOST_PLACES:
            by_place = np.bincount(keys >> 32, weights, self._next_number)
            self._drop(sorted(self.places, key=by_place.__getitem__)[: MOST_PLACES // 4])
        names = {row[:2] for row in values.all_names(self._connection)} - self._dropped_names
        names.update((place, value) for place, own in self._unsaved_names.items() for value in own)
        ranked = sorted((n for n in names if n[0] in self.places), key=lambda n: -counts.get(n, 0))
        for place, value in ranked[MOST_NAMES * 3 // 4 :]:
            self._dropped_names.add((place, value))
            self._unsaved_names.get(place, {}).pop(value, None)
            self._live["distinct"][place] = FEW + 1  # it no longer remembers them all
        self._load_names(ranked[: MOST_NAMES * 3 // 4])
        return True

    def save(self) -> None:
        """In a transaction, after the ledger's history, whose retention is followed."""
        connection, tallies = self._connection, self._tallies()
        history, self._history = self._history, None
        if not history:
            values.create_tables(connection)
            history = HistoryWriter(connection, TABLE)
        values.delete_places(connection, self._dropped_places)
        values.delete_names(connection, self._dropped_names)
        saved = with_room(self._saved_tallies, len(tallies))[: len(tallies)]
        changed = (tallies != saved).any(1)
        rows, is_stored = np.column_stack((tallies, np.arange(len(tallies)))), saved.any(1)
        new = (row for row in rows[changed & ~is_stored].tolist() if row[2] in self.places)
        values.write_places(connection, ((n, self.places[n], seen, held) for seen, held, n in new))
        values.write_tallies(connection, rows[changed & is_stored].tolist())
        names = sorted(self._unsaved_names.items())
        values.write_names(connection, ((n, *name) for n, own in names for name in own.items()))
        cells = self.unsaved_cells
        cells = _merged(cells[: pick.drop_unnamed(cells, _words(cells), self._with_room())])
        self._progress["cells"] = len(cells)
        history.append(cells, values.oldest_counted(connection), clock.latest_plausible() + 86400)
        self._appended_history = history

    def saved(self) -> None:
        self._history, self._saved_tallies = self._appended_history, self._tallies()
        self._progress["cells"] = 0
        for unsaved in (self._unsaved_names, self._dropped_places, self._dropped_names):
            unsaved.clear()

    def _tallies(self) -> np.ndarray:
        return np.column_stack((np.minimum(self._live["seen"], _WELL_SEEN), self._live["distinct"]))

    def _with_room(self) -> Picker:
        picker, plans, names = self._picker, self._plans, self._names
        if names.size < self._name_count + _FRESH_ROWS:
            names.reserve(self._name_count + 2 * _FRESH_ROWS - names.size)
        paces = with_room(picker.paces, len(self._ledger.series))
        cells = with_room(picker.cells, int(self._progress["cells"]) + 2 * records.MOST_FOUND)
        grown = self._live, plans.plans, plans.steps, plans.cache.table, names.table, paces, cells
        self._picker = Picker(*grown, *picker[len(grown) :])
        return self._picker

    def _load_names(self, names: list[tuple[int, int]]) -> None:
        self._names, self._name_count = Cache(), len(names)
        self._names.reserve(len(names))
        if names:
            pick.enter_names(self._names.table, np.array(names, np.int64), NAMED)

    def _number_of(self, place: StoredPlace, value: str) -> int:
        is_wanted = place.is_severe or self.is_wanted(place.kind, value)
        if is_wanted and place.key not in self._numbers and len(self.places) < MOST_PLACES:
            self._enter(self._next_number, place)
            self._next_number += 1
        return self._numbers.get(place.key, UNWANTED)

    def _enter(self, number: int, place: StoredPlace) -> None:
        self.places[number], self._numbers[place.key], kind = place, number, place.kind
        self._live = with_room(self._live, number + 1)
        flags = kind.is_route, kind.is_numeric, False
        self._live[number] = kind.seconds, as_word(kind.suffix), 0, 0, 0, 0, 0, *flags

    def _drop(self, numbers: list[int]) -> None:
        for number in numbers:
            del self._numbers[self.places.pop(number).key]
            self._unsaved_names.pop(number, None)
        self._live["is_closed"][numbers] = True
        self._dropped_places.update(numbers)

    def _objects_of(self, source: str, batch: Batch) -> tuple[bytearray, np.ndarray]:
        """The batch's lines as they were before their JSON was unwrapped, and their starts."""
        held, new = self._held_objects.pop(source, {}), self._scanner.buffer.objects
        if not held and not new:
            return bytearray(1), np.zeros(0, np.int64)
        earlier = (held.get(number, b"\n") for number in batch.held_numbers)
        text, starts = (
            bytearray().join((*earlier, new, _TAIL)),
            np.empty(len(batch.lines), np.int64),
        )
        pick.find_lines(np.frombuffer(text, np.uint8), len(text) - len(_TAIL), starts)
        numbers = batch.numbers()
        for index in np.flatnonzero(batch.lines["series"] == HELD).tolist():
            self._held_objects.setdefault(source, {})[int(numbers[index])] = _line(
                text, starts[index]
            )
        return text, starts

    def _name_fresh(self, lines: np.ndarray, raw: bytearray, starts: np.ndarray) -> None:
        """Keep the text of each value that has earned a name, unless its line hides it."""
        count, self._progress["fresh"] = int(self._progress["fresh"]), 0
        if not count:
            return
        fresh, plain = self._picker.fresh[:count], self._scanner.buffer.work.text.data
        rows, own = self._picker.texts.data, lines.take(fresh["line"])
        self._name_count += count
        hidden, is_full = [], self._name_count > 2 * MOST_NAMES
        bounds = zip(own["start"].tolist(), own["end"].tolist(), strict=True)
        for row, (found, (first, last)) in enumerate(zip(fresh.tolist(), bounds, strict=True)):
            place, start, end, in_object, line, value, length, seen, distinct = found
            text = str(rows[row * ROW_WIDTH : row * ROW_WIDTH + length], "utf-8", "replace")
            first = int(starts[line]) if in_object else first
            whole = _line(raw, first) if in_object else bytes(plain[first:last])
            if is_full or any(a < end - first and start - first < b for a, b in _secrets(whole)):
                hidden.append((place, value))
                # A number is counted without its text, so a place for secrets takes none.
                if not is_full and (not seen or text.isdecimal()) and not secret_spans(text):
                    self._live["is_closed"][place] = True
                continue
            text += CUT_MARK * (length >= records.TEXT_WIDTH)
            self._unsaved_names[place][value] = text
            if 0 < distinct < FEW:
                self._note_first_sight(lines[own["head"][row]], place, text, seen, distinct)
        if self._dropped_names:
            self._dropped_names.difference_update(fresh[["place", "value"]].tolist())
        if hidden:
            pick.enter_names(self._names.table, np.array(hidden), HIDDEN)

    def _note_first_sight(self, head: np.void, place: int, text: str, *held: int) -> None:
        if self.places[place].is_severe:
            self.first_sights.append(
                FirstSight(int(head["series"]), int(head["time"]), place, text, *held)
            )


@lru_cache(maxsize=1)
def _secrets(line: bytes) -> list[tuple[int, int]]:
    """Of the whole line, since any other value in it may be what announces a secret."""
    return secret_spans(line.decode("latin-1"))


def _has_fields(line: bytes) -> bool:
    """Whether the line is an object, and not one of the journal's or Docker's own."""
    return line[:1] == b"{" and b'"__REALTIME_TIMESTAMP"' not in line and line[:7] != b'{"log":'


def _line(text: bytearray, start: int) -> bytes:
    return bytes(text[start : text.index(b"\n", start) + 1])


def _pair(key: int) -> tuple[int, int]:
    return key >> 32, key & 0xFFFFFFFF
