"""Answers the kernels' misses, and remembers the answers. All of it can be dropped at any time."""

from array import array
from bisect import bisect_right
from collections.abc import Callable, Collection, Hashable, Iterable
from itertools import chain
from operator import or_
from typing import NamedTuple

import numpy as np

from logtopics.arrays import with_room
from logtopics.formats.codes import CONTAINER, DAY_AND_NAME, ISO, MAX_VALUES, NO_ZONE
from logtopics.formats.fields import COLUMNS_DIRECTIVE
from logtopics.formats.messages import shape_of
from logtopics.formats.reading import Reader, Reading
from logtopics.formats.writers import Writer, read_writer
from logtopics.scanner.buffer import Buffer
from logtopics.scanner.cache import Cache
from logtopics.scanner.kernels.records import ENVELOPE, FORM, Cursor
from logtopics.scanner.masks import Masks
from logtopics.tokens.levels import WARNING
from logtopics.tokens.outcomes import Outcomes
from logtopics.tokens.shapes import Origin, Shape

_MOST_FORMS = 40_000
MOST_ENTRIES = 500_000
_STRICT_LAYOUTS = (ISO, DAY_AND_NAME)  # nothing else can be read by these

Fold = Callable[[str, str], tuple[str, str]]  # masks the open places in a text and its display


class _Asked(NamedTuple):
    """The values that have selected a variant, by kind, by look and by text: a bit for each."""

    kinds: int = 0
    looks: int = 0
    texts: int = 0


class _Probed:
    """A form with variants, and the texts seen so far in the values that select them."""

    def __init__(
        self, key: int, limits: dict[int, int], varied: dict[int, int], before: _Asked, now: _Asked
    ) -> None:
        self.key, self.limits, self.varied = key, limits, varied
        self.before, self.after = before, _Asked(*map(or_, before, now))
        self.texts: dict[int, set[bytes]] = {index: set() for index in limits}


def _bits(indices: Collection[int]) -> int:
    return sum(1 << at for at in set(indices) if 0 <= at < MAX_VALUES) if indices else 0


class Forms:
    def __init__(self, buffer: Buffer, outcomes: Outcomes, fold: Fold) -> None:
        self._buffer, self._outcomes, self._fold = buffer, outcomes, fold
        self._reader = Reader(outcomes, buffer.unwrap_line)
        self.cache = Cache()
        self.series = Cache()  # apart, since it grows with the sources and is cheap to fill again
        self.masks = Masks(self.cache, buffer)
        self.forms = np.zeros(1024, FORM)
        self.envelopes = np.zeros(256, ENVELOPE)
        self.readings: list[Reading] = []
        self.edges: list[array[int]] = []  # of each reading's line: 0, and those of its masks
        self.writers = [Writer()]
        self._writer_numbers: dict[object, int] = {}
        self._probed: dict[int, _Probed] = {}
        self._shapes: dict[tuple[object, ...], Shape] = {}
        self._columns: dict[str, int] = {"": 0}
        self._column_names: list[str] = []
        self._last_read: tuple[bytes, int] = (b"", -1)

    @property
    def is_full(self) -> bool:
        return (
            len(self.readings) > _MOST_FORMS or self.cache.size - self.masks.familiar > MOST_ENTRIES
        )

    def add_envelope(self, key: int, kind: int, text: bytes) -> None:
        writer = read_writer(kind, text, self._outcomes)
        number = len(self.writers)
        self.writers.append(writer or Writer())
        self.envelopes = with_room(self.envelopes, number + 1)
        if writer:
            identity = text if kind == CONTAINER else (writer.host, writer.program)
            same_writer = self._writer_numbers.setdefault(identity, number)
            family = self._writer_numbers.setdefault((writer.program, writer.level), number)
            is_severe = (writer.level or 0) >= WARNING
            self.envelopes[number] = same_writer, family, kind != CONTAINER, is_severe, True
        self.cache.put(key, number)

    def add_skeleton(self, miss: Cursor) -> None:
        body, values = self._body(miss)
        reading = self._read(miss.key, body, values, {}, _Asked())

        def reread(masked: list[tuple[int, int]]) -> Hashable:
            again, _ = self._reader.read(body, sorted(values + masked), {}, self._column_names)
            return _answer(self._folded(again))

        if miss.token_count:
            self.masks.observe(miss, _answer(reading), reread)

    def add_variant(self, miss: Cursor) -> None:
        (body, values), key, form = self._body(miss), miss.key, miss.form
        probed = self._probed[form]
        for index, texts in probed.texts.items():
            texts.add(body[slice(*values[index])])
        varied = {at: most for at, most in probed.limits.items() if len(probed.texts[at]) > most}
        if varied:
            self._read(probed.key, body, values, probed.varied | varied, probed.before)
        elif self._last_read == (body, form):
            self.cache.put(key, form)
        else:
            self._read(key, body, values, probed.varied, probed.after)

    def use_columns(self, names: str) -> int:
        """Read the lines that follow by these names. Gives the number that stands for them."""
        self._column_names = names.split()
        return self._columns.setdefault(names, len(self._columns))

    def shape_of(self, envelope: int, form: int, links: tuple[int, ...]) -> Shape:
        """The message whose first line has this form. `links` are the forms of its LINKS, or -1."""
        writer = self.writers[envelope]
        key = (form, links, writer.level, writer.is_own_level, bool(envelope))
        if not (shape := self._shapes.get(key)):
            lines = (self.readings[line] if line >= 0 else None for line in links)
            shape = shape_of(writer if envelope else None, self.readings[form], *lines)
            self._shapes[key] = shape
        return shape

    def note_overflow(self, source: int, envelope: int, known: Iterable[Shape]) -> None:
        root = source << 32 | int(self.envelopes[envelope]["family"])
        self.masks.note_overflow(root, (shape.text for shape in known))

    def origin_of(self, source: str, envelope: int, form: int) -> Origin:
        own, writer = self.readings[form], self.writers[envelope]
        return Origin(source, writer.host or own.host, writer.program or own.program, writer.unit)

    def _body(self, miss: Cursor) -> tuple[bytes, list[tuple[int, int]]]:
        work, start, end = self._buffer.work, miss.body, miss.stop
        spans = work.values[: miss.value_count].tolist()
        return work.text[start:end].tobytes(), [(low - start, high - start) for low, high in spans]

    def _read(
        self,
        key: int,
        body: bytes,
        values: list[tuple[int, int]],
        varied: dict[int, int],
        asked: _Asked,
    ) -> Reading:
        """Enter the line's form under `key`, with probes for what has not been asked on the way."""
        reading, probes = self._reader.read(body, values, varied, self._column_names)
        self._folded(reading)
        limits = {at: most for at, most in probes.texts.items() if not asked.texts >> at & 1}
        looks, times = _bits(probes.looks), _bits(probes.times)
        if reading.header.stamp and reading.header.stamp.layout in _STRICT_LAYOUTS:
            looks &= ~times
        else:
            looks, times = looks | times, 0
        asks = _Asked(_bits(probes.kinds) & ~asked.kinds, looks & ~asked.looks, _bits(limits))
        form = self._add(reading, values, asks, times)
        if any(asks) or times:
            self._probed[form] = _Probed(key, limits, varied, asked, asks)
            self._last_read = body, form
        self.cache.put(key, form)
        return reading

    def _folded(self, reading: Reading) -> Reading:
        reading.text, reading.display = self._fold(reading.text, reading.display)
        return reading

    def _add(
        self, reading: Reading, values: list[tuple[int, int]], asks: _Asked, times: int
    ) -> int:
        form, header = len(self.readings), reading.header
        self.readings.append(reading)
        self.edges.append(array("i", chain((0,), *values)))
        self.forms = with_room(self.forms, form + 1)
        layout, zone, offset, value = 0, NO_ZONE, 0, 0
        if stamp := header.stamp:
            value = bisect_right(values, stamp.start, key=lambda span: span[1])
            if value < min(len(values), MAX_VALUES) and abs(stamp.start - values[value][0]) < 100:
                layout, zone, offset = stamp.layout, stamp.zone, stamp.start - values[value][0]
        has_header = bool(header.layout or layout or header.is_record)
        self.forms[form] = (
            *(asks.kinds, asks.looks, times, asks.texts),
            *(layout, zone, offset, value if layout else 0),
            *(reading.repeat_value, reading.role, has_header),
            *(header.takes_lines, reading.final_level, reading.tells_failure),
            reading.names_exception,
            reading.text.startswith(COLUMNS_DIRECTIVE),
        )
        return form


def _answer(reading: Reading) -> Hashable:
    levels = reading.level, reading.implied_level, reading.status
    return reading.text, reading.name, reading.program, reading.host, reading.role, *levels
