"""Counts by series: the messages of one shape, from one origin, at one level."""

from collections import defaultdict
from collections.abc import Mapping

import msgspec
import numpy as np

from logtopics.arrays import with_room
from logtopics.durations import parse_duration
from logtopics.scanner.kernels.tally import ARRIVAL, LIVE_SERIES, PROGRESS, Tally
from logtopics.settings import LimitSettings
from logtopics.sources.names import without_replica, workload_of
from logtopics.state import clock, schema
from logtopics.state.examples import EXAMPLE_LIMIT, add_examples, disown_examples, thin_out
from logtopics.state.history import HistoryWriter, latest_hours
from logtopics.state.registry import Registry
from logtopics.state.shape_table import ShapeTable
from logtopics.state.writer import Store
from logtopics.tokens.shapes import OTHER_ORIGIN, OVERFLOW, Origin, Shape

_MOST_ORIGINS = 20_000
_LATER_EXAMPLE = 256  # messages; the first examples of a shape come from its first series
_ARRIVAL_ROOM = 4096  # for lines that are counted one by one
_COUNTS = ["count", "first", "last"]


class Ledger:
    def __init__(self, store: Store, limits: LimitSettings, keeps_history: bool) -> None:
        self._store, self.limits, self._keeps_history = store, limits, keeps_history
        connection = store.connection
        totals = store.records("totals").get("lines", msgspec.msgpack.encode((0, 0)))
        self.lines, self.cut_lines = msgspec.msgpack.decode(totals, type=tuple[int, int])
        self.table = ShapeTable(connection, limits.shapes)
        rows = connection.execute("SELECT * FROM origins")
        self.origins = Registry([(0, OTHER_ORIGIN), *((row[0], Origin(*row[1:])) for row in rows)])
        # Its counts lag the kernel's until `take_fresh`.
        self.series = with_room(schema.read_array(connection, "series", schema.SERIES), schema.PAGE)
        self.newest = clock.latest_of(self.series["last"])
        self._host_clock = clock.HostClock.read(store.records("totals").get("clock"))
        self._saved_clock = self._host_clock
        used = [OVERFLOW, *np.flatnonzero(self.series["count"]).tolist()]
        identities = self.series[["shape", "origin", "level"]][used].tolist()
        keys: dict[tuple[int, int, int], int] = {}
        for number, key in zip(used, identities, strict=True):
            is_retired = key in keys or (key[0] == OVERFLOW and number != OVERFLOW)
            keys[_retired(key[0], number) if is_retired else key] = number
        self._series = Registry((number, key) for key, number in keys.items())
        live = np.zeros(len(self.series), LIVE_SERIES)
        live[_COUNTS] = self.series[_COUNTS]
        numbers = np.zeros(len(live), np.int32)
        cells, arrivals = np.zeros(0, schema.CELL), np.zeros(0, ARRIVAL)
        self.tally = Tally(live, numbers, cells, numbers[:0], np.zeros(1, PROGRESS), arrivals)
        self.keeps_arrivals = False  # whoever sets it must call `take_arrivals`
        self._progress = self.tally.progress[0]
        self._progress["keeps_history"] = keeps_history
        self._progress["saved_cells"] = 1  # so that a new series, at cell 0, has none open

        self._history: HistoryWriter | None = None
        self._appended_history: HistoryWriter | None = None
        self._examples: defaultdict[int, list[tuple[int, int, bytes]]] = defaultdict(list)
        self._saved_examples: list[int] = []  # their shapes
        self._unsaved_series = np.zeros(len(live), bool)
        self._unsaved_origins: set[int] = set()
        self._freed_origins: set[int] = set()
        self._dropped_shapes: set[int] = set()
        self._saved_lines = self.lines

    @property
    def shapes(self) -> dict[int, Shape]:
        return self.table.shapes

    @property
    def unsaved_cells(self) -> int:
        return int(self._progress["cells"])

    @property
    def has_unsaved(self) -> bool:
        changed = self.lines != self._saved_lines or self._host_clock.checked() != self._saved_clock
        return bool(changed or self.table.unsaved or self._examples or self._unsaved_series.any())

    def shape_of(self, series: int) -> int:
        """A line that continues a message from long ago may name a series that has gone."""
        return self._series.keys[series][0] if series in self._series.keys else OVERFLOW

    def series_of(self, shape: Shape, origin: Origin) -> int:
        shape_count, numbers = len(self.table.shapes), self._series.numbers
        number = self.table.number_of(shape, origin.program or origin.source)
        if number == OVERFLOW:
            return OVERFLOW
        key = number, self.origins.numbers.get(origin) or self._origin_number(origin), shape.level
        if key not in numbers and len(self._series) >= self.limits.series:
            key = number, 0, shape.level
        if key not in numbers:
            series = self._series_number(key)
            if len(self.table.shapes) == shape_count and self._keeps_history:
                self.tally.series["next_example"][series] = _LATER_EXAMPLE
        return numbers[key]

    def begin_chunk(self, line_count: int, is_latest: bool, is_dated: bool) -> None:
        """Make room for whatever the kernel may record of this many lines.

        If they are the latest for now, the last of each series may become an example.
        """
        progress, tally = self._progress, self.tally
        progress["line"], progress["is_latest"] = 0, is_latest
        if self._keeps_history:
            cells = with_room(tally.cells, self.unsaved_cells + line_count)
            self.tally = tally._replace(cells=cells, examples=with_room(tally.examples, line_count))
        progress["keeps_arrivals"] = self.keeps_arrivals and is_dated
        if self.keeps_arrivals:
            room = with_room(tally.arrivals, max(progress["arrivals"] + line_count, _ARRIVAL_ROOM))
            self.tally = self.tally._replace(arrivals=room)

    def take_arrivals(self) -> np.ndarray:
        """ARRIVAL of the dated messages since the last call; valid until the next chunk."""
        count, self._progress["arrivals"] = self._progress["arrivals"], 0
        return self.tally.arrivals[:count]

    def end_chunk(self, lines: np.ndarray, text: np.ndarray) -> None:
        """Copy out the lines that the kernel picked as examples."""
        count, self._progress["examples"] = self._progress["examples"], 0
        if not count or not self.limits.examples:
            return
        picked, data = lines.take(self.tally.examples[:count]), text.data
        columns = [picked[name].tolist() for name in ("series", "time", "start", "end", "cause")]
        columns.append(np.maximum(picked["exception"], picked["detail"]).tolist())
        for series, moment, start, end, cause, exception in zip(*columns, strict=True):
            shape, origin, _ = self._series.keys[series]
            example = bytes(data[start : min(end, start + EXAMPLE_LIMIT)])
            for link in (exception, cause):
                if link >= 0:
                    start, end = lines[["start", "end"]].item(link)
                    example += b"\n" + data[start : min(end, start + EXAMPLE_LIMIT)]
            if shape != OVERFLOW:
                self._examples[shape].append((moment, origin, example))
                thin_out(self._examples[shape], self.limits.examples)

    def take_fresh(self) -> tuple[np.ndarray, np.ndarray]:
        """The series that got messages since the last call, and how many each."""
        count, self._progress["touched"] = self._progress["touched"], 0
        touched = self.tally.touched[:count].copy()
        if not count:
            return touched, np.zeros(0, np.int64)
        live = self.tally.series.take(touched)
        self.tally.series["fresh"][touched] = 0
        for name in _COUNTS:
            self.series[name][touched] = live[name]
        self._unsaved_series[touched] = True
        self.newest = clock.latest_of(self.newest, live["last"], live["minute"] * 60)
        return touched, live["fresh"]

    def remove_shapes(self, successors: Mapping[int, int]) -> None:
        """Their messages go to their successors. The scanner must forget its forms."""
        for number in np.flatnonzero(np.isin(self.series["shape"], list(successors))).tolist():
            successor = successors[self.series[number]["shape"]]
            self._series.rename(number, _retired(successor, number))
            self.series[number]["shape"] = successor
            self._unsaved_series[number] = True
        for shape in successors:
            self.table.remove(shape)
            self._examples.pop(shape, None)
        self._dropped_shapes.update(successors)

    def dormant_shapes(self) -> set[int]:
        """Those that have not occurred within the retention."""
        recent = self.series["shape"][self.series["last"] >= self._oldest() - 3600]
        return self.shapes.keys() - set(recent.tolist())

    def join_retired_series(self) -> dict[int, int]:
        """Once its history has expired, a removed shape's series joins its like. Gives those."""
        joined = {}
        for number in self._stale_series():
            *_, shape, origin, level = self.series[number].item()
            if shape != OVERFLOW and self._series.keys[number] == _retired(shape, number):
                if successor := self._series.numbers.get((shape, origin, level)):
                    self._merge_series(number, successor)
                    joined[number] = successor
                else:
                    self._series.rename(number, (shape, origin, level))
        return joined

    def fold_stale_series(self) -> bool:
        """If series or origins are running out, free those past the retention. Totals stay."""
        if len(self._series) < self.limits.series // 2 and len(self.origins) < _MOST_ORIGINS // 2:
            return False
        stale = [n for n in self._stale_series() if self._series.keys[n][1] != 0]
        for number in stale:
            *_, shape, _, level = self.series[number].item()
            successor = OVERFLOW if shape == OVERFLOW else self._series_number((shape, 0, level))
            self._merge_series(number, successor)
        for origin in self.origins.keys.keys() - {0, *self.series["origin"].tolist()}:
            self.origins.remove(origin)
            self._unsaved_origins.add(origin)
            self._freed_origins.add(origin)
        return bool(stale)

    def save_history(self) -> None:
        history, self._history = self._history or HistoryWriter(self._store.connection), None
        cells = self.tally.cells[: self.unsaved_cells]
        history.append(cells, self._oldest(), clock.latest_plausible() + 86400)
        self._appended_history = history

    def history_saved(self) -> None:
        # Kept only now: after a rollback, its picture of the table would be wrong.
        self._history = self._appended_history
        self._progress["saved_cells"] += self.unsaved_cells
        self._progress["cells"] = 0

    def save(self, most_examples: float) -> None:
        """New shapes get their examples. Of the others', the longest waiting go first."""
        store, connection = self._store, self._store.connection
        self.table.save(connection)
        for number in self._unsaved_origins:
            connection.execute("DELETE FROM origins WHERE number = ?", (number,))
            if origin := self.origins.keys.get(number):
                connection.execute("INSERT INTO origins VALUES (?, ?, ?, ?, ?)", (number, *origin))
        unsaved = np.flatnonzero(self._unsaved_series)
        store.put_records("series", schema.changed_pages(self.series, unsaved))
        store.put_records("totals", {"lines": msgspec.msgpack.encode((self.lines, self.cut_lines))})
        self._host_clock = self._host_clock.checked()
        store.put_records("totals", {"clock": msgspec.msgpack.encode(self._host_clock)})
        dropped = ((shape,) for shape in self._dropped_shapes)
        connection.executemany("DELETE FROM examples WHERE shape = ?", dropped)
        disown_examples(connection, self._freed_origins)
        due = {}
        for shape, own in self._examples.items():
            if shape in self.table.unsaved or self._freed_origins or most_examples > 0:
                due[shape], most_examples = own, most_examples - len(own)
        add_examples(connection, due, self.limits.examples)
        self._saved_examples = list(due)
        self.save_history()

    def saved(self) -> None:
        self.history_saved()
        self._unsaved_series[:] = False
        for unsaved in (self.table.unsaved, self._unsaved_origins, self._dropped_shapes):
            unsaved.clear()
        for shape in self._saved_examples:
            del self._examples[shape]
        self._freed_origins.clear()
        self._saved_lines, self._saved_clock = self.lines, self._host_clock

    def _stale_series(self) -> list[int]:
        is_stale = (self.series["last"] < self._oldest() - 3600) & (self.series["count"] > 0)
        return list(np.flatnonzero(is_stale).tolist())

    def _merge_series(self, number: int, successor: int) -> None:
        count, first, last = self.series[_COUNTS][number].item()
        kept, kept_first, kept_last = self.series[_COUNTS][successor].item()
        totals = (kept + count, min(first, kept_first or first), max(last, kept_last))
        self.series[_COUNTS][successor] = self.tally.series[_COUNTS][successor] = totals
        self.series[number], self.tally.series[number] = 0, 0
        self._unsaved_series[[number, successor]] = True
        self._series.remove(number)

    def _origin_number(self, origin: Origin) -> int:
        if self._store.is_on_disk and any(workload_of(origin.source)):  # it outlives the pods
            origin = origin._replace(source=without_replica(origin.source))
        if origin not in self.origins.numbers and len(self.origins) < _MOST_ORIGINS:
            self._unsaved_origins.add(self.origins.add(origin))
        return self.origins.numbers.get(origin, 0)

    def _series_number(self, key: tuple[int, int, int]) -> int:
        if key in self._series.numbers:
            return self._series.numbers[key]
        number = self._series.add(key)
        if number >= len(self.series):
            self.series = with_room(self.series, number + 1)
            self._unsaved_series = with_room(self._unsaved_series, len(self.series))
            self.tally = self.tally._replace(
                series=with_room(self.tally.series, len(self.series)),
                touched=with_room(self.tally.touched, len(self.series)),
            )
        self.series[number] = (0, 0, 0, *key)
        return number

    def _oldest(self) -> int:
        if self._keeps_history:
            hours = self.tally.cells["minute"][: self.unsaved_cells] // 60
            hours = hours[np.diff(hours, prepend=0) != 0]
            hours = np.append(latest_hours(self._store.connection), hours)
        else:
            hours = self.series["last"][self.series["count"] > 0] // 3600
        return clock.retained_from(hours, parse_duration(self.limits.retention))


def _retired(shape: int, series: int) -> tuple[int, int, int]:
    """The key of a series that takes no more messages. It keeps its number, and so its history."""
    return shape, -series, 0
