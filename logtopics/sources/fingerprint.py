"""Recognises a file's content again. Only checksums are kept, so no log text is stored."""

from itertools import accumulate
from zlib import crc32

import msgspec

from logtopics.sources.content import Content

HEAD = 4096
TAIL = 1024
END = 1 << 62
_HEAD_LINES = 128
_ARCHIVE_PROBE = 1 << 20  # decompressing further just to compare would hold up the reading


class Head(msgspec.Struct, frozen=True, array_like=True):
    """The start of a file: HEAD bytes, or as many as there were."""

    length: int
    checksum: int
    line_checksums: tuple[int, ...]  # up to each line's end, by which a shorter copy is known

    @classmethod
    def of(cls, data: bytes) -> Head:
        lines = data.split(b"\n", _HEAD_LINES)[:-1]
        sums = accumulate(lines, lambda checksum, line: crc32(line, checksum), initial=0)
        return cls(len(data), crc32(data), tuple(sums)[1:])

    def starts(self, data: bytes) -> bool:
        return len(data) >= self.length and crc32(data[: self.length]) == self.checksum

    def agrees_with(self, other: Head) -> bool:
        """Whether the lines that both have are the same."""
        pairs = zip(self.line_checksums, other.line_checksums, strict=False)
        return all(mine == theirs for mine, theirs in pairs)


class Fingerprint(msgspec.Struct, frozen=True, array_like=True):
    """A place in a file, known by the file's head and by the TAIL bytes before the place."""

    head: Head
    offset: int
    tail_checksum: int

    @classmethod
    def at(cls, content: Content, offset: int) -> Fingerprint:
        """At `offset`, or as near to it as the content goes and can be probed."""
        head = content.read(0, HEAD)
        offset = content.reach(min(offset, _probe_limit(content, head)))
        return cls(Head.of(head), offset, _tail_checksum(content, offset))

    def found_in(self, content: Content) -> bool:
        head = content.read(0, HEAD)
        if not self.head.starts(head):
            return False
        if self.offset > _probe_limit(content, head):
            return content.reach(_ARCHIVE_PROBE) == _ARCHIVE_PROBE
        return (
            content.reach(self.offset) == self.offset
            and _tail_checksum(content, self.offset) == self.tail_checksum
        )

    def in_earlier_copy(self, content: Content) -> Fingerprint | None:
        """The nearest place in `content`, if that is this file as it was when it was shorter."""
        place = Fingerprint.at(content, self.offset)
        if place.head.length >= self.head.length:
            same_start = self.head.starts(content.read(0, HEAD))
        else:
            lines = place.head.line_checksums
            same_start = bool(lines) and lines == self.head.line_checksums[: len(lines)]
        same_tail = place.offset < self.offset or place.tail_checksum == self.tail_checksum
        return place if same_start and same_tail else None


def _probe_limit(content: Content, head: bytes) -> int:
    # A head of NULs tells nothing, so then there is no way round decompressing.
    return _ARCHIVE_PROBE if content.compressed and any(head) else END


def _tail_checksum(content: Content, offset: int) -> int:
    start = max(0, offset - TAIL)
    return crc32(content.read(start, offset - start))
