"""Reads a regular file's content by position, whether it is compressed or not."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from logtopics.sources.formats import (
    PLAIN,
    SAMPLE_SIZE,
    DamagedArchive,
    Decompressor,
    Spelling,
    content_kind,
    is_compressed,
    may_become_archive,
    next_data,
)

READING = os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY
_STEP = 1 << 20


class PlainContent:
    compressed = False
    damage: str | None = None

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def read(self, offset: int, size: int) -> bytes:
        return os.pread(self._descriptor, size, offset)

    def read_into(self, offset: int, buffer: bytearray) -> int:
        return os.preadv(self._descriptor, [buffer], offset)

    def reach(self, offset: int) -> int:
        """`offset`, or the content's length if that is less."""
        return min(offset, os.fstat(self._descriptor).st_size)

    def skip_hole(self, offset: int) -> int:
        return next_data(self._descriptor, offset)


class CompressedContent:
    """Going forward is cheap, and so is going back a little. Damage reads as the end."""

    compressed = True

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._rewind()

    def read(self, offset: int, size: int) -> bytes:
        if offset < self._window_start:
            self._rewind()
        self._decode(offset + size, keep_from=offset)
        start = offset - self._window_start
        return bytes(memoryview(self._window)[start : start + size])

    def read_into(self, offset: int, buffer: bytearray) -> int:
        data = self.read(offset, len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def reach(self, offset: int) -> int:
        self._decode(offset, keep_from=offset)
        return min(offset, self.decoded)

    def skip_hole(self, offset: int) -> int:
        return offset

    @property
    def decoded(self) -> int:
        return self._window_start + len(self._window)

    def _rewind(self) -> None:
        head = os.pread(self._descriptor, SAMPLE_SIZE, 0)
        self.damage: str | None = None
        self.consumed = len(head)
        self._decompressor = Decompressor(head, self._read_compressed)
        self._window = bytearray()
        self._window_start = 0

    def _read_compressed(self, size: int) -> bytes:
        data = os.pread(self._descriptor, size, self.consumed)
        self.consumed += len(data)
        return data

    def _decode(self, stop: int, keep_from: int) -> None:
        while self.decoded < stop and not self.damage:
            spent = max(0, min(keep_from, self.decoded) - SAMPLE_SIZE - self._window_start)
            del self._window[:spent]
            self._window_start += spent
            try:
                data = self._decompressor.read(min(stop - self.decoded, _STEP))
            except DamagedArchive as error:
                self.damage = str(error)
                return
            if not data:
                return
            self._window += data


Content = PlainContent | CompressedContent


def open_content(descriptor: int) -> Content:
    compressed = is_compressed(os.pread(descriptor, 8, 0))
    return CompressedContent(descriptor) if compressed else PlainContent(descriptor)


@contextmanager
def open_file(path: str) -> Iterator[Content]:
    descriptor = os.open(path, READING)
    try:
        yield open_content(descriptor)
    finally:
        os.close(descriptor)


def kind_of(content: Content, encoding: str | None) -> tuple[str | None, Spelling]:
    """Text, binary and so on, judged past any leading NULs. None if it is too early to say."""
    offset = 0
    while sample := content.read(offset, 16 * SAMPLE_SIZE):
        if sample != bytes(len(sample)):
            spelling = Spelling.of(sample, encoding)
            return None if may_become_archive(sample) else content_kind(sample, spelling), spelling
        offset = content.skip_hole(offset + len(sample))
    return None, PLAIN
