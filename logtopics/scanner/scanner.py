"""Drives the kernels over a chunk: recognise lines, assemble messages, count them."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import msgspec
import numpy as np

from logtopics.formats.times import offset_of_hour
from logtopics.formats.user_rules import UserRules
from logtopics.globs import matcher
from logtopics.jit import without_dispatch
from logtopics.scanner.buffer import Buffer
from logtopics.scanner.forms import Fold, Forms
from logtopics.scanner.kernels import records
from logtopics.scanner.kernels.assemble import assemble
from logtopics.scanner.kernels.recognise import recognise
from logtopics.scanner.kernels.records import IGNORED, NO_TIME, PADDING, Cursor, Line
from logtopics.scanner.kernels.single import UNKNOWN, WANTS_EXAMPLE, count_line
from logtopics.scanner.kernels.tally import EXCLUDED, HELD, tally
from logtopics.scanner.partials import Partials, last_pieces
from logtopics.scanner.streams import Carry, HeldLine, OpenMessage
from logtopics.settings import Settings
from logtopics.sources.lines import Chunk
from logtopics.state.clock import mend_years
from logtopics.state.ledger import Ledger
from logtopics.tokens.outcomes import Outcomes
from logtopics.tokens.shapes import OVERFLOW

_FULL_CHUNK = 900_000  # bytes; after a shorter one, no more is likely to follow at once


class Batch(NamedTuple):
    """The lines of one chunk, valid until the next. Lines held from earlier ones come first."""

    lines: np.ndarray  # LINE
    held_numbers: list[int]
    first_number: int  # in the source, of the first line that was not held
    partials: Partials


@dataclass(slots=True)
class _Stream:
    label: str  # its name as text: a file name may hold any bytes
    number: int
    timezone: str | None
    rules: UserRules
    carry: Carry
    clock: int = 0
    last_alone: tuple[bytes, int] | None = None  # a line and its series, newer than the carry


class Scanner:
    def __init__(
        self,
        settings: Settings,
        ledger: Ledger,
        fold: Fold,
        carried: Mapping[str, bytes] | None = None,
    ) -> None:
        self._settings, self._ledger, self._fold = settings, ledger, fold
        self._outcomes = Outcomes(settings.clusters.outcome_words)
        self._buffer = Buffer(self._outcomes)
        self._streams: dict[str, _Stream] = {}
        self._changed: set[str] = set()
        self._clocks: dict[tuple[str | None, int], int] = {}
        self._stream_count = 0
        self._count_line: Callable[..., int] | None = None
        self.forget_forms()
        for name, record in (carried or {}).items():
            self._stream(name).carry = msgspec.msgpack.decode(record, type=Carry)

    def reconfigure(self, settings: Settings) -> None:
        self._settings, streams, self._streams = settings, self._streams, {}
        for name, stream in streams.items():
            self._stream(name).carry = stream.carry
        self.forget_forms()

    def forget_forms(self) -> None:
        self.forms = Forms(self._buffer, self._outcomes, self._fold)

    def feed(
        self, source: str, chunk: Chunk, written_by: float | None = None, is_final: bool = False
    ) -> Batch:
        """Count whole lines. The last message stays open unless `is_final`.

        `written_by`, now by default, dates lines that have no year or no time.
        """
        if self.forms.is_full:
            self.forget_forms()
        stream = self._stream(source)
        if stream.last_alone:
            stream.carry.reopen(*stream.last_alone)
            stream.last_alone = None
        carry, held = stream.carry, stream.carry.held_lines()
        partials = Partials(carry.partials, carry.lines)
        if stream.rules:
            chunk = stream.rules.rewrite(self._buffer.without_escapes(chunk))
        prefix = b"".join(line.text + b"\n" for line in held)
        self._buffer.load(prefix, chunk, partials.join)
        lines = self._recognise(stream, len(prefix), written_by or time.time())
        new_lines = lines[len(held) :]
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
        self._hold(carry, batch, opened, undecided)
        self._ledger.lines += len(new_lines)
        self._changed.add(source)
        return batch

    def count_alone(self, source: str, line: bytes) -> int | None:
        """Count one line as a whole message and give its series, if the cache knows all about it.

        Otherwise nothing happens, and the line must be fed.
        """
        stream, forms = self._streams.get(source), self.forms
        if not stream or stream.rules or not (stream.last_alone or stream.carry.is_simple):
            return None
        buffer, counts = self._buffer, self._ledger.tally
        series = (self._count_line or count_line)(
            line,
            stream.number,
            stream.clock,
            int(time.time()),
            buffer.work,
            forms.cache.table,
            buffer.known,
            forms.forms,
            forms.envelopes,
            counts,
        )
        self._count_line = self._count_line or without_dispatch(count_line)
        if series == UNKNOWN:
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
        del self._streams[source]
        return batch

    def start_afresh(self, source: str) -> None:
        """Let no line continue what the source has sent so far."""
        self._stream(source).carry = Carry()

    def sources(self) -> list[str]:
        return list(self._streams)

    def changed_records(self) -> dict[str, bytes | None]:
        changed, self._changed = self._changed, set()
        streams = self._streams
        return {name: streams[name].carry.encode() if name in streams else None for name in changed}

    def _stream(self, name: str) -> _Stream:
        if name not in self._streams:
            source = self._settings.for_source(name)
            rules = UserRules(source, self._settings.input.exclude_patterns)
            self._stream_count += 1
            label = name.encode(errors="surrogateescape").decode(errors="replace")
            self._streams[name] = _Stream(
                label, self._stream_count, source.timezone, rules, Carry()
            )
        return self._streams[name]

    def _recognise(self, stream: _Stream, held_bytes: int, written_by: float) -> np.ndarray:
        work, carry = self._buffer.work, stream.carry
        day = (stream.timezone, int(written_by // 86400))
        stream.clock = self._clocks.setdefault(day, len(self._clocks))
        work.cursor[0] = 0
        cursor = work.cursor[0]
        cursor["position"], cursor["end"] = PADDING, PADDING + held_bytes
        cursor["source"], cursor["clock"] = stream.number, stream.clock
        if held_bytes:
            self._answer_misses(stream, written_by)
        held = cursor["line_count"]
        cursor["end"], cursor["time"] = self._buffer.end, carry.time or NO_TIME
        self._answer_misses(stream, written_by)
        line_count, last_time = int(cursor["line_count"]), int(cursor["time"])
        self._ledger.cut_lines += int(cursor["cut_lines"])
        if not carry.time:  # lines with no time before them take the first one after them
            times = work.lines["time"][held:line_count]
            undated = line_count - held if last_time == NO_TIME else np.argmax(times != NO_TIME)
            times[:undated] = written_by if last_time == NO_TIME else times[undated]
        carry.time = None if last_time == NO_TIME else last_time
        return work.lines[:line_count]

    def _answer_misses(self, stream: _Stream, written_by: float) -> None:
        work, forms = self._buffer.work, self.forms
        while miss := recognise(
            work, forms.cache.table, self._buffer.known, forms.forms, forms.envelopes
        ):
            at = Cursor._make(work.cursor.item())
            if miss == records.NEW_SKELETON:
                forms.add_skeleton(at)
            elif miss == records.NEW_VARIANT:
                forms.add_variant(at)
            elif miss == records.NEW_ENVELOPE:
                forms.add_envelope(at.key, at.form, work.text[at.body : at.stop].tobytes())
            else:
                forms.cache.put(at.key, offset_of_hour(at.hour, stream.timezone, written_by))

    def _count(self, stream: _Stream, lines: np.ndarray, is_latest: bool) -> None:
        ledger, forms = self._ledger, self.forms
        counts = ledger.begin_chunk(len(lines), is_latest)
        while not tally(lines, stream.number, forms.cache.table, counts):
            progress = counts.progress[0]
            line = Line._make(lines.item(progress["line"]))
            form, envelope, links = line.form, line.envelope, (line.exception, line.cause)
            traces = tuple([int(lines[link]["form"]) for link in links if link >= 0])
            origin = forms.origin_of(stream.label, envelope, form)
            excluded = self._settings.input.exclude_programs
            if excluded and matcher(excluded)(origin.program):
                series = EXCLUDED
            else:
                shape = forms.shape_of(envelope, form, traces)
                series = ledger.series_of(shape, origin)
                if ledger.shape_of(series) == OVERFLOW:
                    forms.note_overflow(stream.number, envelope, ledger.shapes.values())
                else:
                    forms.masks.note_known([shape.text])
            forms.cache.put(progress["key"], series)
            counts = ledger.tally
        ledger.end_chunk(lines, self._buffer.work.text)

    def _hold(self, carry: Carry, batch: Batch, opened: np.ndarray, undecided: int) -> None:
        lines, text, held = batch.lines, self._buffer.work.text, batch.held_numbers

        def hold(index: int) -> HeldLine:
            line = Line._make(lines.item(index))
            number = held[index] if index < len(held) else carry.lines + index - len(held)
            return HeldLine(
                text[line.start : line.end].tobytes(), number, line.time, line.weight, line.role
            )

        carry.open = []
        for row, (head, trace, idle_lines) in enumerate(opened.tolist()):
            if head >= 0:
                line = Line._make(lines.item(head))
                links, series = (line.exception, line.cause), line.series
                exception, cause = (hold(link) if link >= 0 else None for link in links)
                message = OpenMessage(row, trace, idle_lines, series, hold(head), exception, cause)
                carry.open.append(message)
        carry.undecided = hold(undecided) if undecided < len(lines) else None
        carry.lines += len(lines) - len(held)
