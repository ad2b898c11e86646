"""Cuts bytes into chunks of whole lines, without copying them in the usual case."""

from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from typing import NamedTuple

from logtopics.settings import LINE_LIMIT
from logtopics.sources.formats import PLAIN, SAMPLE_SIZE, TEXT, Spelling, content_kind

CHUNK_SIZE = 1 << 20
_PROBES = 2049  # in a full chunk, one for each disk sector
_KEPT_OF_LONG_LINE = LINE_LIMIT + 8  # past the limit, so that the scanner counts the cut

Chunk = bytes | memoryview
ReadInto = Callable[[memoryview], int | None]


class Cut(NamedTuple):
    chunk: Chunk  # may be empty
    end: int  # where the bytes left for next time begin
    skipping: bool  # whether those bytes continue a line that was cut short
    nul_bytes: int


def cut_lines(
    buffer: bytearray, start: int, end: int, skipping: bool, final: bool, spelling: Spelling
) -> Cut:
    """Take the whole lines of buffer[start:end], and the unfinished one too if `final`."""
    if spelling != PLAIN:
        return _cut_spelled(buffer, start, end, skipping, final, spelling)
    if skipping:
        newline = buffer.find(b"\n", start, end)
        if newline < 0:
            return Cut(b"", end, True, 0)
        start = newline + 1
    if buffer.startswith(BOM_UTF8, start, end):
        start += len(BOM_UTF8)
    stop = buffer.rfind(b"\n", start, end) + 1
    if final or (not stop and end == len(buffer) and end - start > len(buffer) // 2):
        stop = end
    if stop <= start:
        return Cut(b"", start, False, 0)
    chunk: Chunk = memoryview(buffer)[start:stop]
    if _has_hole(buffer, start, stop):
        chunk = bytes(chunk).translate(None, b"\0")
    nul_bytes = stop - start - len(chunk)
    if not chunk or chunk[-1] == ord("\n"):
        return Cut(chunk, stop, False, nul_bytes)
    if final:
        return Cut(b"".join((chunk, b"\n")), stop, False, nul_bytes)
    if len(chunk) < _KEPT_OF_LONG_LINE:
        return _cut_at_hole(buffer, start, stop)
    return Cut(b"".join((chunk[:_KEPT_OF_LONG_LINE], b"\n")), stop, True, nul_bytes)


def _cut_spelled(
    buffer: bytearray, start: int, end: int, skipping: bool, final: bool, spelling: Spelling
) -> Cut:
    """Cuts before converting, so that the end is a place in the file."""
    stop, width = start, len(spelling.line_ends[0])
    for line_end in spelling.line_ends:
        at = buffer.rfind(line_end, start, end)
        while at >= 0 and (at - start) % width:  # it straddles two characters
            at = buffer.rfind(line_end, start, at + width - 1)
        stop = max(stop, at + width if at >= 0 else start)
    is_too_long = stop == start and end == len(buffer) and end - start > len(buffer) // 2
    if final or is_too_long:
        stop = end if final else end - (end - start) % width
    plain = bytearray(spelling.to_plain(buffer[start:stop]))
    cut = cut_lines(plain, 0, len(plain), skipping, True, PLAIN)
    return cut._replace(end=stop, skipping=cut.skipping or (is_too_long and bool(cut.chunk)))


def _has_hole(buffer: bytearray, start: int, stop: int) -> bool:
    """Probes, to spare a pass over the bytes. The scanner takes a few stray NULs for blanks."""
    return not buffer[stop - 1] or 0 in buffer[start : stop : 1 + (stop - start) // _PROBES]


def _cut_at_hole(buffer: bytearray, start: int, stop: int) -> Cut:
    """A full buffer holds NULs but no newline: leave any text that follows them for later."""
    stop = buffer.rfind(0, start, stop) + 1
    before = bytes(buffer[start:stop]).translate(None, b"\0")
    return Cut(before + b"\n" if before else b"", stop, False, stop - start - len(before))


class LineStream:
    """Chunks from something that can be read only once. A chunk is valid until the next read."""

    def __init__(self, read_into: ReadInto, encoding: str | None = None) -> None:
        self.ended = self.has_begun = False
        self.kind = TEXT
        self._encoding = encoding
        self._spelling: Spelling | None = None  # until a first line has shown it
        self._read_into = read_into
        self._buffer = bytearray(CHUNK_SIZE)
        self._left = slice(0, 0)
        self._skipping = False

    def read(self) -> Chunk:
        """The lines that one read completes. A read that returns None would have blocked."""
        return self._take(self._read_into)

    def rest(self) -> Chunk:
        """The unfinished line, as if the stream ended here."""
        return self._take(lambda view: 0)

    def _take(self, read_into: ReadInto) -> Chunk:
        view = memoryview(self._buffer)
        kept = self._left.stop - self._left.start
        view[:kept] = view[self._left]
        count = read_into(view[kept:])
        self.ended = count == 0
        end = kept + (count or 0)
        self.has_begun |= bool(end)
        if not (spelling := self._spelling):
            head = bytes(view[: min(end, 16 * SAMPLE_SIZE)])
            spelling = Spelling.of(head, self._encoding)
            self.kind = content_kind(head, spelling)
        cut = cut_lines(self._buffer, 0, end, self._skipping, self.ended, spelling)
        self._spelling = spelling if cut.end else self._spelling
        self._left, self._skipping = slice(cut.end, end), cut.skipping
        return cut.chunk

    def __iter__(self) -> Iterator[Chunk]:
        while not self.ended:
            if chunk := self.read():
                yield chunk
