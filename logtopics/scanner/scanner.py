"""Drives the kernels over a chunk: recognise lines, assemble messages, count them."""

import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import msgspec
import numpy as np

from logtopics.formats.clock import Run, SourceClock, mend_years
from logtopics.formats.codes import IGNORED
from logtopics.formats.fields import COLUMNS_DIRECTIVE
from logtopics.formats.times import month_number
from logtopics.formats.user_rules import UserRules
from logtopics.globs import matcher
from logtopics.jit import with_fixed_types
from logtopics.scanner.buffer import Buffer
from logtopics.scanner.cache import Cache
from logtopics.scanner.forms import MOST_ENTRIES, Fold, Forms
from logtopics.scanner.kernels import records
from logtopics.scanner.kernels.assemble import ALL_HEADLESS, assemble
from logtopics.scanner.kernels.recognise import recognise
from logtopics.scanner.kernels.records import LINKS, NO_TIME, PADDING, Cursor, Line
from logtopics.scanner.kernels.single import UNKNOWN, WANTS_EXAMPLE, count_line
from logtopics.scanner.kernels.tally import EXCLUDED, HELD, Tally, find_missing, tally
from logtopics.scanner.partials import Partials, last_pieces
from logtopics.scanner.streams import Carry, HeldLine, OpenMessage
from logtopics.settings import Settings
from logtopics.sources.ending import last_lines
from logtopics.sources.lines import Chunk
from logtopics.tokens.outcomes import Outcomes
from logtopics.tokens.shapes import OVERFLOW, Origin, Shape

_MOST_NAMED = 4  # sources with one doubt
_WORD = re.compile(r"[^\W\d_]{2}")
_FULL_CHUNK = 900_000  # bytes; after a shorter one, no more is likely to follow at once
_recognise, _tally = with_fixed_types(recognise), with_fixed_types(tally)
_count_line = with_fixed_types(count_line)


class Counts(Protocol):
    """Where the scanner counts: the ledger."""

    lines: int
    cut_lines: int
    tally: Tally

    @property
    def shapes(self) -> dict[int, Shape]: ...

    def begin_chunk(self, line_count: int, is_latest: bool, is_dated: bool) -> None: ...

    def end_chunk(self, lines: np.ndarray, text: np.ndarray) -> None: ...

    def series_of(self, shape: Shape, origin: Origin) -> int: ...


class Batch(NamedTuple):
    """The lines of one chunk, valid until the next. Lines held from earlier ones come first."""

    lines: np.ndarray  # LINE
    held_numbers: list[int]
    first_number: int  # in the source, of the first line that was not held
    partials: Partials

    def numbers(self) -> np.ndarray:
        """Of each line, in the source."""
        held = len(self.held_numbers)
        numbers = np.arange(len(self.lines)) + (self.first_number - held)
        numbers[:held] = self.held_numbers
        return numbers


@dataclass(slots=True)
class _Stream:
    label: str  # its name as text: a file name may hold any bytes
    number: int
    clock: SourceClock
    rules: UserRules
    carry: Carry
    is_single: bool = False  # its lines come one at a time, so the kernel must finish their times
    is_dated: bool | None = None  # these two are None until it matters
    has_words: bool | None = None
    last_alone: tuple[bytes, int] | None = None  # a line and its series, newer than the carry


class Scanner:
    def __init__(
        self,
        settings: Settings,
        ledger: Counts,
        outcomes: Outcomes,
        fold: Fold,
        carried: Mapping[str, bytes] | None = None,
    ) -> None:
        self._settings, self._ledger, self._fold = settings, ledger, fold
        self._outcomes, self.buffer = outcomes, Buffer(outcomes)
        # Each gets a counted batch, its source, and whether it is the latest for now.
        self.observers: list[Callable[[str, Batch, bool], None]] = []
        self._streams: dict[str, _Stream] = {}
        self._changed: set[str] = set()
        self.doubts: dict[str, list[str]] = {}  # about the closed sources: which ones, for each
        self._stream_count = 0
        self.forget_forms()
        for name, record in (carried or {}).items():
            self._stream(name, msgspec.msgpack.decode(record, type=Carry))

    def reconfigure(self, settings: Settings) -> None:
        self._settings, streams, self._streams = settings, self._streams, {}
        for name, stream in streams.items():
            self._stream(name, stream.carry)
        self.forget_forms()

    def forget_forms(self) -> None:
        self.forms = Forms(self.buffer, self._outcomes, self._fold)

    def feed(
        self, source: str, chunk: Chunk, written_by: float | None = None, is_final: bool = False
    ) -> Batch:
        """Count whole lines. The last message stays open unless `is_final`.

        `written_by` dates lines that have no year or no time. None means that they have just been
        written, so that their arrival tells the offset of their clock.
        """
        if self.forms.is_full:
            self.forget_forms()
        if not self._streams or self.forms.series.size > MOST_ENTRIES:
            self.forms.series = Cache()
        stream = self._stream(source)
        if stream.last_alone:
            stream.carry.reopen(*stream.last_alone)
            stream.last_alone = None
        carry, held = stream.carry, stream.carry.held_lines()
        if written_by and not carry.lines and not stream.rules:
            self._foresee(stream, last_lines(source, len(chunk)), written_by)
        partials = Partials(carry.partials, carry.lines)
        partials.expect(chunk)
        if stream.rules:
            chunk = stream.rules.rewrite(self.buffer.without_escapes(chunk))
        prefix = b"".join(line.text + b"\n" for line in held)
        self.buffer.load(prefix, chunk, partials)
        lines, runs = self._recognise(stream, len(prefix))
        new_lines = lines[len(held) :]
        self._date(stream, new_lines, runs, written_by)
        self._ledger.cut_lines += int(self.buffer.work.cursor[0]["cut_lines"])
        if stream.rules:
            stream.rules.mark(new_lines)
        if partials.pieces:
            new_lines["role"][list(partials.pieces)] = IGNORED

        opened = carry.restore(lines, held)
        first = len(held) - bool(carry.undecided)
        forms = self.forms
        undecided = assemble(lines, first, forms.forms, forms.envelopes, opened, is_final)
        mend_years(lines, written_by or time.time())
        if not is_final:
            for head in (*opened["head"].tolist(), undecided):
                if 0 <= head < len(lines) and lines[head]["series"] == -1:
                    lines[head]["series"] = HELD
        self._count(stream, lines, is_latest=len(chunk) < _FULL_CHUNK)
        batch = Batch(lines, [line.number for line in held], carry.lines, partials)
        for observe in self.observers:
            observe(source, batch, len(chunk) < _FULL_CHUNK)
        self._hold(carry, batch, opened, undecided)
        self._ledger.lines += len(new_lines)
        self._changed.add(source)
        return batch

    def count_alone(self, source: str, line: bytes) -> int | None:
        """Count one line as a whole message and give its series, if the cache knows all about it.

        Otherwise nothing happens, and the line must be fed.
        """
        stream, forms = self._streams.get(source), self.forms
        if (
            not stream
            or stream.rules
            or self.observers
            or not (stream.last_alone or stream.carry.is_simple)
        ):
            return None
        buffer, counts = self.buffer, self._ledger.tally
        series = _count_line(
            line,
            stream.number,
            forms.use_columns(stream.carry.columns) if stream.carry.columns else 0,
            int(time.time()),
            buffer.work,
            forms.cache.table,
            forms.series.table,
            buffer.known,
            forms.forms,
            forms.envelopes,
            counts,
        )
        if series == UNKNOWN:
            stream.is_single = True
            return None
        if series & WANTS_EXAMPLE:
            self._ledger.end_chunk(buffer.work.lines[:1], buffer.work.text)
        self._ledger.lines += 1
        stream.last_alone = line, series >> 1
        return series >> 1

    def flush(self, source: str) -> Batch | None:
        """Count the source's open messages. Later lines can still continue them."""
        stream = self._streams.get(source)
        if not stream:
            return None
        batch = self.feed(source, b"", is_final=True) if stream.carry.is_waiting else None
        stream.carry.time = None
        return batch

    def close(self, source: str, written_by: float | None = None) -> Batch:
        """The source has ended: count all that is left, and forget it."""
        pieces = last_pieces(self._stream(source).carry.partials)
        batch = self.feed(source, pieces, written_by, is_final=True)
        if pieces:  # they were no lines of the source
            self._ledger.lines -= pieces.count(b"\n")
            batch.lines["end"][-pieces.count(b"\n") :] = 0
        for doubt in self.doubts_about(source, has_ended=True):
            sources = self.doubts.setdefault(doubt, [])
            sources += [self._streams[source].label][: _MOST_NAMED - len(sources)]
        del self._streams[source]
        return batch

    def is_undated(self, source: str) -> bool:
        """Whether its messages have been lent the time of the file's last change."""
        return self._stream(source).is_dated is False

    def doubts_about(self, source: str, has_ended: bool = False) -> list[str]:
        """Where the reading of a source may be wrong, and the setting that would help."""
        stream, doubts = self._streams[source], []
        if stream.clock.doubt:
            doubts.append(
                f"{stream.clock.doubt}; --date-order, or a source's date_order, says which"
            )
        if stream.is_dated is False:
            doubts.append(
                "no date was found, so messages have the time of the file's last change; "
                "a source's `header` can point at one"
            )
        if stream.has_words is False and has_ended:
            doubts.append(
                "no message has any wording, only values; if this is a log, check --encoding "
                "and the source's `header`"
            )
        return doubts

    def start_afresh(self, source: str) -> None:
        """Let no line continue what the source has sent so far."""
        self._stream(source).carry = Carry()

    def expect_messages(self, source: str) -> None:
        """Let no line of the next chunk continue a message only because it has no header."""
        self._stream(source).carry.headless = ALL_HEADLESS

    def sources(self) -> list[str]:
        return list(self._streams)

    def changed_records(self) -> dict[str, bytes | None]:
        changed, self._changed = self._changed, set()
        streams = self._streams
        return {name: streams[name].carry.encode() if name in streams else None for name in changed}

    def _stream(self, name: str, carry: Carry | None = None) -> _Stream:
        if name not in self._streams:
            source = self._settings.for_source(name)
            rules = UserRules(source, self._settings.input.exclude_patterns)
            self._stream_count += 1
            label = name.encode(errors="surrogateescape").decode(errors="replace")
            carry, clock = carry or Carry(), SourceClock(source.timezone, source.date_order)
            clock.order, clock.offset = carry.date_order, None if source.timezone else carry.offset
            self._streams[name] = _Stream(label, self._stream_count, clock, rules, carry)
        return self._streams[name]

    def _foresee(self, stream: _Stream, ending: bytes, written_by: float) -> None:
        if ending:
            self.buffer.load(b"", ending, Partials({}, 1))
            stream.clock.foresee(self._recognise(stream, 0)[1], written_by)
            stream.carry.columns = ""

    def _recognise(self, stream: _Stream, held_bytes: int) -> tuple[np.ndarray, list[Run]]:
        """The lines in the buffer, and the runs of those that were not held."""
        work = self.buffer.work
        work.cursor[0] = 0
        cursor = work.cursor[0]
        cursor["position"], cursor["end"] = PADDING, PADDING + held_bytes
        cursor["source"] = stream.number
        cursor["columns"] = self.forms.use_columns(stream.carry.columns)
        if held_bytes:
            self._answer_misses(stream)
        cursor["end"], cursor["time"] = self.buffer.end, NO_TIME
        cursor["run"], cursor["run_count"] = -1, 0
        self._answer_misses(stream)
        runs = work.runs[: cursor["run_count"]].tolist()
        return work.lines[: cursor["line_count"]], list(map(Run._make, runs))

    def _answer_misses(self, stream: _Stream) -> None:
        work, forms = self.buffer.work, self.forms
        while miss := _recognise(
            work, forms.cache.table, self.buffer.known, forms.forms, forms.envelopes
        ):
            at = Cursor._make(work.cursor.item())
            if miss == records.NEW_SKELETON:
                forms.add_skeleton(at)
            elif miss == records.NEW_VARIANT:
                forms.add_variant(at)
            elif miss == records.NEW_ENVELOPE:
                forms.add_envelope(at.key, at.form, work.text[at.body : at.stop].tobytes())
            elif miss == records.NEW_MONTH:
                forms.cache.put(at.key, month_number(work.text[at.body : at.stop].tobytes()))
            else:
                names = work.text[at.body : at.stop].tobytes().decode("latin-1")
                stream.carry.columns = names.partition(COLUMNS_DIRECTIVE)[2]
                work.cursor["columns"] = forms.use_columns(stream.carry.columns)

    def _date(
        self, stream: _Stream, lines: np.ndarray, runs: list[Run], written_by: float | None
    ) -> None:
        """Finish the times. A line with none takes that of the line before it, or else after it."""
        if not len(lines):
            return
        carry, clock, times = stream.carry, stream.clock, lines["time"]
        now = written_by or time.time()
        if runs:
            shifts = clock.settle(lines, runs, now, not written_by, carry.time or int(now))
            carry.date_order, carry.offset = clock.order, clock.offset
            for run, shift in zip(runs, shifts, strict=True) if stream.is_single else ():
                self.forms.cache.put(run.key, shift)
        if times[-1] == NO_TIME:
            times[:] = carry.time or now
            if written_by and not carry.time:
                stream.is_dated = bool(stream.is_dated)
            return
        if times[0] == NO_TIME:
            undated = np.argmax(times != NO_TIME)
            times[:undated] = carry.time or times[undated]
        carry.time, stream.is_dated = int(times[-1]), True

    def _count(self, stream: _Stream, lines: np.ndarray, is_latest: bool) -> None:
        ledger, cache = self._ledger, self.forms.series
        ledger.begin_chunk(len(lines), is_latest, is_dated=stream.carry.time is not None)
        while not _tally(lines, stream.number, cache.table, ledger.tally):
            rows, seen = np.empty((len(lines), 6), np.int64), Cache(len(lines)).table
            rows = rows[: find_missing(lines, stream.number, cache.table, seen, rows)]
            found = [self._series_of(stream, *row) for row in rows[:, 1:].tolist()]
            cache.put_all(rows[:, 0], found)
        ledger.end_chunk(lines, self.buffer.work.text)

    def _series_of(self, stream: _Stream, envelope: int, form: int, *links: int) -> int:
        ledger, forms, excluded = self._ledger, self.forms, self._settings.input.exclude_programs
        origin = forms.origin_of(stream.label, envelope, form)
        if excluded and matcher(excluded)(origin.program):
            return EXCLUDED
        shape = forms.shape_of(envelope, form, links)
        stream.has_words = stream.has_words or bool(_WORD.search(shape.text))
        series = ledger.series_of(shape, origin)
        if series == OVERFLOW:
            forms.note_overflow(stream.number, envelope, ledger.shapes.values())
        elif forms.masks.has_flood:
            forms.masks.note_known([shape.text])
        return series

    def _hold(self, carry: Carry, batch: Batch, opened: np.ndarray, undecided: int) -> None:
        lines, text, held = batch.lines, self.buffer.work.text, batch.held_numbers

        def hold(index: int) -> HeldLine:
            line = Line._make(lines.item(index))
            number = held[index] if index < len(held) else carry.lines + index - len(held)
            return HeldLine(
                text[line.start : line.end].tobytes(), number, line.time, line.weight, line.role
            )

        carry.open = []
        for row, (head, trace, idle_lines, _) in enumerate(opened.tolist()):
            if head >= 0:
                line = Line._make(lines.item(head))
                links = (hold(at) if (at := getattr(line, link)) >= 0 else None for link in LINKS)
                carry.open.append(
                    OpenMessage(row, trace, idle_lines, line.series, hold(head), *links)
                )
        carry.headless = int(opened["headless"][0])
        carry.undecided = hold(undecided) if undecided < len(lines) else None
        carry.lines += len(lines) - len(held)
