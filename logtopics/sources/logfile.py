"""One file on disk, under whatever name it has now, read on from a checked position."""

import errno
import os
import time
from collections.abc import Callable
from zlib import crc32

from logtopics.settings import Settings
from logtopics.sources.content import (
    READING,
    CompressedContent,
    Content,
    PlainContent,
    kind_of,
    open_content,
)
from logtopics.sources.fingerprint import HEAD, TAIL, Fingerprint, Head
from logtopics.sources.formats import PLAIN, TEXT
from logtopics.sources.lines import Cut, cut_lines
from logtopics.sources.listing import Entry, identity
from logtopics.sources.names import printable
from logtopics.sources.positions import Position

LINGER = 5.0  # seconds without a change after which a rotated or deleted file counts as complete
_NOTHING = Cut(b"", 0, False, 0)


class Replaced(Exception):
    """The file no longer holds what was read from it."""


class OpenFiles:
    """Keeps the number of descriptors under a limit by closing the least recently used."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.descriptors: dict[LogFile, int] = {}

    def descriptor(self, file: LogFile) -> int:
        descriptor = self.descriptors.pop(file, None)
        if descriptor is None:
            self._make_room()
            descriptor = os.open(file.entry.path, READING)
            if identity(os.fstat(descriptor)) != file.identity:
                os.close(descriptor)
                raise FileNotFoundError(errno.ENOENT, "the file has moved")
        self.descriptors[file] = descriptor
        return descriptor

    def _make_room(self) -> None:
        while len(self.descriptors) >= self.limit:
            spare = [file for file in self.descriptors if not file.archive]
            if not spare:
                return
            # A file that has lost its name could not be opened again.
            next((file for file in spare if file.listed), spare[0]).close()


class LogFile:
    def __init__(
        self, entry: Entry, open_files: OpenFiles, settings: Callable[[], Settings], now: float
    ) -> None:
        self.entry = entry
        self.spelling = PLAIN
        self.read_up_at = float("-inf")  # when it was last known to hold nothing unread
        self._settings, self._spelled_by = settings, settings()
        self.identity = identity(entry.status)
        self.position: Position | None = None  # None while it is empty, binary or a mere copy
        self.listed = True  # False once no name leads to it
        self.compressed = False
        self.archive: CompressedContent | None = None  # while an archive is being read
        self.problem: str | None = None
        self.pending = False  # it may hold unread lines
        self.settled = False  # it has been looked at after LINGER seconds without a change
        self.seen_at = now
        self.began_at: float | None = None  # when it was seen, if its log is new in this run
        self.woke = False  # it has grown after it had settled, which no copy does
        self.size = entry.status.st_size
        self.changed_at = now - max(0.0, time.time() - entry.status.st_ctime)
        self._stamp = _stamp(entry.status)
        self._open_files = open_files

    @property
    def source(self) -> str:
        return self.entry.source

    @property
    def paths(self) -> set[str]:
        return {self.entry.path, self.entry.real_path}

    @property
    def live(self) -> bool:
        return self.listed and self.entry.live

    @property
    def is_open(self) -> bool:
        return self in self._open_files.descriptors

    @property
    def unread(self) -> int:
        if self.archive:
            return max(1, self.size - self.archive.consumed)
        if not self.position or self.compressed:
            return 0 if self.position and self.position.archive_size else self.size
        return max(0, self.size - self.position.place.offset)

    def written_by(self, now: float) -> float | None:
        """None if all that is unread was written just now."""
        modified = self._stamp[1] / 1e9
        is_fresh = now - self.read_up_at <= LINGER and modified >= time.time() - LINGER
        return None if is_fresh and not self.compressed else modified

    def status(self) -> os.stat_result:
        if self.listed:
            return os.stat(self.entry.path)
        return os.fstat(self._open_files.descriptor(self))

    def observe(self, status: os.stat_result, now: float) -> bool:
        """Take note of a stat call's result, and say whether the file has changed."""
        if (stamp := _stamp(status)) == self._stamp:
            return False
        self.woke |= self.settled and status.st_size > self.size > 0
        self._stamp, self.size = stamp, status.st_size
        self.changed_at, self.settled = now, False
        return True

    def content(self) -> Content:
        return open_content(self._open_files.descriptor(self))

    def holds_text(self) -> bool:
        """Whether there is a log to read. If there should be and is not, `problem` says why."""
        try:
            content = self.content()
            self._spelled_by = self._settings()
            encoding = self._spelled_by.for_source(self.source).encoding
            kind, self.spelling = kind_of(content, encoding)
        except FileNotFoundError:
            raise
        except OSError as error:
            self.complain(str(error.strerror))
            return False
        self.compressed = self.compressed if self.position else content.compressed
        self.problem = None
        if kind in (TEXT, None):
            return kind == TEXT
        if self.entry.pattern == printable(self.entry.path):
            self.complain(f"a {kind} file cannot be followed")
        self.close()
        return False

    def complain(self, cause: str) -> None:
        self.problem = cause if self.live else f"{printable(self.entry.path)}: {cause}"

    def is_intact(self) -> bool:
        assert self.position
        content = self.content()
        return content.compressed == self.compressed and self.position.place.found_in(content)

    def read(self, buffer: bytearray, now: float) -> Cut:
        """Take the next lines, and move the position past them. Clears `pending` at the end."""
        quiet = now - self.changed_at >= LINGER
        self.problem = None
        assert self.position
        if not self.position.place.offset or self._spelled_by is not self._settings():
            self.holds_text()  # only a whole line shows the spelling for sure
        if self.compressed:
            cut = self._read_archive(buffer, quiet)
        else:
            content = PlainContent(self._open_files.descriptor(self))
            cut = self._read_lines(content, buffer, complete=quiet and not self.live)
        self.settled = quiet and not self.pending
        self.read_up_at = self.read_up_at if self.pending else now
        return cut

    def close(self) -> None:
        self.archive = None
        if self.is_open:
            os.close(self._open_files.descriptors.pop(self))

    def _read_lines(self, content: Content, buffer: bytearray, complete: bool) -> Cut:
        # The bytes before the position come in the same read as those after it, so a
        # truncation cannot slip in between the check and the reading.
        assert self.position
        place = self.position.place
        base = max(0, place.offset - TAIL)
        start, end = place.offset - base, content.read_into(base, buffer)
        view = memoryview(buffer)
        if end < start or crc32(view[:start]) != place.tail_checksum:
            raise Replaced
        head = place.head
        if not content.compressed:
            first_bytes = content.read(0, HEAD) if base else bytes(view[: min(end, HEAD)])
            if not head.starts(first_bytes):
                raise Replaced
            head = head if len(first_bytes) == head.length else Head.of(first_bytes)
        self.pending = end == len(buffer)
        final = complete and not self.pending and not content.damage
        cut = cut_lines(buffer, start, end, self.position.skipping, final, self.spelling)
        offset = base + cut.end
        if cut.nul_bytes == len(buffer) - start:
            hole = content.skip_hole(offset) - offset
            offset, cut = offset + hole, cut._replace(nul_bytes=cut.nul_bytes + hole)
        tail_checksum = crc32(view[max(0, cut.end - TAIL) : cut.end])
        self.position.place = Fingerprint(head, offset, tail_checksum)
        self.position.skipping, self.position.modified = cut.skipping, self._stamp[1] / 1e9
        return cut

    def _read_archive(self, buffer: bytearray, quiet: bool) -> Cut:
        assert self.position
        if not self.archive:
            if not self.is_intact():
                raise Replaced
            if self.position.archive_size == self.size:
                self.pending = False
                return _NOTHING
            self.archive = CompressedContent(self._open_files.descriptor(self))
        archive, offset, cut = self.archive, self.position.place.offset, _NOTHING
        # What was read before the file was compressed is passed over a step at a time.
        step = min(offset, archive.decoded + len(buffer))
        self.pending = archive.reach(step) == step
        if self.pending and step == offset:
            try:
                cut = self._read_lines(archive, buffer, complete=True)
            except Replaced:  # only its head was like that of the file that was read
                self.position.place, self.position.skipping = Fingerprint.at(archive, 0), False
        if not self.pending:
            self.archive = None
            if quiet or not archive.damage:  # else it may still be being written
                self.position.archive_size = archive.consumed
                if archive.damage:
                    self.position.archive_size = self.size
                    self.complain(archive.damage)
        return cut


def _stamp(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
