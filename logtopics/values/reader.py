"""The values of a cluster in a period, by message time, from a state or from a running pipeline."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from logtopics.arrays import joined
from logtopics.state import history, schema, values
from logtopics.state.snapshot import Snapshot
from logtopics.state.values import VALUE_CELL, StoredPlace
from logtopics.tokens.shapes import WILDCARD, Shape
from logtopics.tokens.value_kinds import FEW, Kind, is_code, label_in
from logtopics.values.fillings import MARK, fillings_of, slot_of, values_in
from logtopics.values.histogram import Histogram

if TYPE_CHECKING:  # it imports numba
    from logtopics.mining.pipeline import Pipeline


@dataclass
class Place:
    """One wildcard or field of a cluster, in one period. A duration's numbers are in seconds."""

    key: int | str  # the wildcard's position, from 1, or the field's key
    kind: Kind
    messages: int  # of the cluster; those beyond `counts` hold rarer values, or none
    counts: Counter[str] = field(default_factory=Counter)
    numbers: Histogram = field(default_factory=Histogram)
    by_route: dict[str, Histogram] = field(default_factory=dict)  # of a duration

    @property
    def is_quantity(self) -> bool:
        return self.numbers.total > 0 and 2 * self.numbers.total >= self.counts.total()

    @property
    def is_identifier(self) -> bool:
        """Its values are many, and have not repeated."""
        is_single = max(self.counts.values(), default=1) == 1
        return is_single and self.messages > 2 * FEW > self.counts.total() and not self.is_quantity


@dataclass
class ValueReader:
    """Make a new one when the pipeline has read more."""

    connection: sqlite3.Connection
    series: np.ndarray  # SERIES
    shapes: Callable[[list[int]], Mapping[int, Shape]]
    places: Mapping[int, StoredPlace]
    names_in: Callable[[int], Mapping[int, str]]
    unsaved_values: np.ndarray = field(default_factory=lambda: np.zeros(0, VALUE_CELL))
    unsaved_counts: np.ndarray = field(default_factory=lambda: np.zeros(0, schema.CELL))

    @classmethod
    def of_snapshot(cls, snapshot: Snapshot) -> ValueReader:
        connection = snapshot.connection
        places = {number: place for number, place, *_ in values.read_places(connection)}
        names_in = cache(partial(values.read_names, connection))
        return cls(connection, snapshot.series, snapshot.shapes, places, names_in)

    @classmethod
    def of_pipeline(cls, pipeline: Pipeline) -> ValueReader:
        """With what it has not committed yet. For the pipeline's own thread."""
        ledger, keeper = pipeline.ledger, pipeline.values
        assert keeper, "this pipeline keeps no values"
        return cls(
            *(pipeline.store.connection, ledger.series, lambda _: ledger.shapes),
            *(keeper.places, cache(keeper.names_in), keeper.unsaved_cells),
            ledger.tally.cells[: ledger.unsaved_cells],
        )

    def between(self, since: int, until: int, wanted: np.ndarray | None = None) -> Period:
        """Widened to whole minutes, or to whole hours where values are kept by the hour.

        `wanted`, by series, spares the memory and the time for the others.
        """
        first, last = (3600 if self.is_hourly(time) else 60 for time in (since, until))
        return Period(self, since // first * first, -(-until // last) * last, wanted)

    def is_hourly(self, time: int) -> bool:
        connection = self.connection
        return values.is_hourly(connection, time) or history.is_coarse(connection, time, time)


class Period:
    """It is read once, whatever the number of clusters that are asked about."""

    def __init__(
        self, reader: ValueReader, since: int, until: int, wanted: np.ndarray | None
    ) -> None:
        self._reader, self.since, self.until, self._wanted = reader, since, until, wanted

    @cached_property
    def counts(self) -> np.ndarray:
        """Messages by series."""
        reader, counts = self._reader, np.zeros(len(self._reader.series), np.int64)
        for cells in self._blocks("history", reader.unsaved_counts):
            np.add.at(counts, cells["series"].astype(np.intp), cells["count"].astype(np.int64))
        return counts

    @cached_property
    def timed_series(self) -> np.ndarray:
        """Those that say how long something took."""
        return np.unique(self._cells["series"][np.isin(self._cells["place"], self._timed_places)])

    def series_beyond(self, earlier: Period) -> np.ndarray:
        """Those with a word or a code that its place did not hold in the other period."""
        places, cells = self._reader.places, self._cells[self._cells["value"] != 0]
        keys = _keys(cells["place"], cells["value"])
        is_new = ~np.isin(keys, _keys(earlier._cells["place"], earlier._cells["value"]))
        codes = [number for number, place in places.items() if is_code(place.kind.label)]
        is_new &= np.isnan(cells["number"]) | np.isin(cells["place"], codes)
        return np.unique(cells["series"][is_new])

    def timings(self, series: np.ndarray) -> Histogram:
        """All the durations of these series together, which is quick."""
        cells = self._cells_of(series)
        cells = cells[np.isin(cells["place"], self._timed_places, kind="table")]
        return Histogram(cells["number"], cells["count"])

    def places(
        self, template: str, series: np.ndarray, counts: np.ndarray | None = None
    ) -> list[Place]:
        """Of the cluster with these series: each wildcard in order, and then the fields.

        `counts`, by series, stand in for the period's when the words of shapes are counted.
        """
        reader, shape_of = self._reader, self._reader.series["shape"]
        by_shape = np.bincount(
            shape_of[series], (self.counts if counts is None else counts)[series]
        )
        shapes, messages = reader.shapes(np.flatnonzero(by_shape).tolist()), int(by_shape.sum())
        found: dict[int | str, Place] = {
            position: Place(position, Kind(label_in(before)), messages)
            for position, before in enumerate(template.split(WILDCARD)[:-1], 1)
        }
        for number in np.flatnonzero(by_shape).tolist():
            words = values_in(template, shapes[number].display) if number in shapes else None
            for position, word in enumerate(words or (), 1):
                if word.count(WILDCARD) != 1:
                    found[position].counts[word] += int(by_shape[number])
        cells = self._cells_of(series)
        fillings = cache(lambda number, pattern: fillings_of(template, shapes[number], pattern))
        for key, own in _grouped(_keys(cells["place"], shape_of[cells["series"]])):
            stored, shape = reader.places.get(key >> 32), key & 0xFFFFFFFF
            if not stored or not by_shape[shape] or shape not in shapes:
                continue
            if target := _target(stored, fillings(shape, stored.pattern)):
                name, before, after = target
                place = found.setdefault(name, Place(name, stored.kind, messages))
                self._add(place, key >> 32, cells.take(own), before, after)
        return list(found.values())

    def _add(self, place: Place, number: int, cells: np.ndarray, before: str, after: str) -> None:
        reader, kind = self._reader, self._reader.places[number].kind
        names, (hashes, rows) = reader.names_in(number), np.unique(cells["value"], False, True)
        counts = np.bincount(rows, cells["count"]).tolist()
        for value, count in zip(hashes.tolist(), counts, strict=True):
            if value in names:
                place.counts[before + names[value] + after] += int(count)
        cells = cells.compress(~np.isnan(cells["number"]))
        if not len(cells) and place.numbers.total:
            return
        if not place.numbers.total or cells["count"].sum() > place.numbers.total:
            if bool(kind.seconds) != bool(place.kind.seconds):
                place.numbers = Histogram()
            place.kind = kind
        if (kind.seconds and place.kind.seconds) or kind.unit == place.kind.unit:
            place.numbers += Histogram(cells["number"], cells["count"])
        if not len(routed := cells.compress(cells["route"])):
            return
        for key, own in _grouped(_keys(routed["route_place"], routed["route"])):
            if route := reader.names_in(key >> 32).get(key & 0xFFFFFFFF):
                numbers = Histogram(routed["number"][own], routed["count"][own])
                place.by_route[route] = place.by_route.get(route, Histogram()) + numbers

    @cached_property
    def _cells(self) -> np.ndarray:
        reader = self._reader
        if not values.has_values(reader.connection):
            return values.within(reader.unsaved_values, self.since, self.until)
        return joined(self._blocks(values.HISTORY, reader.unsaved_values), values.VALUE_CELL)

    @cached_property
    def _timed_places(self) -> np.ndarray:
        places, used = self._reader.places, np.unique(self._cells["place"]).tolist()
        return np.array([n for n in used if n in places and places[n].kind.is_timing], np.int32)

    @cached_property
    def _rows(self) -> dict[int, np.ndarray]:
        return dict(_grouped(self._cells["series"]))

    def _cells_of(self, series: np.ndarray) -> np.ndarray:
        rows = [self._rows[number] for number in series.tolist() if number in self._rows]
        return self._cells.take(np.concatenate(rows)) if rows else self._cells[:0]

    def _blocks(self, table: str, unsaved: np.ndarray) -> Iterator[np.ndarray]:
        connection = self._reader.connection
        stored = values.read_blocks(connection, table, unsaved.dtype, self.since, self.until)
        for cells in chain(stored, [values.within(unsaved, self.since, self.until)]):
            yield (
                cells
                if self._wanted is None
                else cells.compress(self._wanted.take(cells["series"]))
            )


def _target(place: StoredPlace, fillings: list[str] | None) -> tuple[int | str, str, str] | None:
    """Where a stored place is shown, and the text on either side of its values there."""
    if isinstance(place.slot, str):
        return place.slot, "", ""
    for position, filling in enumerate(fillings or (), 1):
        marks = MARK.findall(filling)
        if len(marks) == 1 and WILDCARD not in filling and slot_of(marks[0]) == place.slot:
            before, after = filling.split(marks[0])
            return position, before, after
    # What a wider wildcard has swallowed is still of use, if it is a route or a duration.
    if place.kind.is_route or place.kind.is_timing:
        return "route" if place.kind.is_route else place.kind.label or "duration", "", ""
    return None


def _keys(high: np.ndarray, low: np.ndarray) -> np.ndarray:
    return np.asarray(high.astype(np.int64) << 32 | low)


def _grouped(keys: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each key, with the rows that have it."""
    order = keys.argsort(kind="stable")
    distinct, starts = np.unique(keys[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, starts[1:]), strict=False)
