"""Tells from a file's first bytes what it holds, and undoes compression."""

import bz2
import codecs
import errno
import lzma
import os
import re
from collections.abc import Callable
from compression import zstd
from typing import Any, NamedTuple

from isal import igzip_lib

SAMPLE_SIZE = 4096
TEXT, JOURNAL, BINARY, COMPRESSED = "text", "binary journal", "binary", "compressed"

_BLOCK = 256 * 1024
_DECOMPRESSORS: dict[bytes, Callable[[], Any]] = {
    b"\x1f\x8b": lambda: igzip_lib.IgzipDecompressor(flag=igzip_lib.DECOMP_GZIP),
    b"\xfd7zXZ\0": lzma.LZMADecompressor,
    b"\x28\xb5\x2f\xfd": zstd.ZstdDecompressor,
    b"\x50\x2a\x4d\x18": zstd.ZstdDecompressor,  # pzstd begins with a skippable frame
    **{b"BZh%d" % level: bz2.BZ2Decompressor for level in range(1, 10)},
}
_DECODING_ERRORS: Any = (OSError, igzip_lib.IsalError, lzma.LZMAError, zstd.ZstdError)
_BINARY_MAGIC = re.compile(
    rb"\x7fELF|\x89PNG|%PDF-|PK\x03\x04|SQLite format 3\0|\x04\x22\x4d\x18"
    rb"|.{257}ustar[\0 ]",
    re.DOTALL,
)
# Where that parts a nested array, the scanner joins the pieces again.
_BETWEEN_OBJECTS = ('},{"', '}, {"')
_ONE_LINE_ARRAY = re.compile(r'\ufeff?\[ *\{ *"[^\n]*?\}, ?\{"')
# Control codes that logs have no use for, and runs of NULs in the middle of a line.
_NOT_TEXT = bytes([*range(0x02, 0x07), *range(0x0E, 0x1B), 0x7F])
_HOLE = re.compile(rb"(?<![\n\0])\0++(?!\r?\n)")


class DamagedArchive(Exception):
    """Compressed data ends early or makes no sense."""


def is_compressed(head: bytes) -> bool:
    return head.startswith(tuple(_DECOMPRESSORS))


def may_become_archive(content: bytes) -> bool:
    return any(magic.startswith(content) for magic in _DECOMPRESSORS)


class Spelling(NamedTuple):
    """How text is written. The default is what the scanner takes: UTF-8 with line feeds."""

    encoding: str = "utf-8"
    ends_in_cr: bool = False
    is_array: bool = False  # of JSON objects on one line, each of which becomes a line

    @classmethod
    def of(cls, head: bytes, stated: str | None) -> Spelling:
        """Only UTF-16 shows itself; any other encoding must be stated."""
        encoding = codecs.lookup(stated or "utf-8").name.removesuffix("-sig")
        if encoding in ("utf-16", "utf-32"):  # pieces from the middle have no byte order mark
            is_big = head.startswith((codecs.BOM_UTF16_BE, b"\0"))
            encoding += "-be" if is_big else "-le"
        elif not encoding.startswith(("utf-16", "utf-32")):
            if re.match(rb"\xff\xfe(?!\0\0)|(?:[\t-~]\0){8}", head):
                encoding = "utf-16-le"
            elif re.match(rb"\xfe\xff|(?:\0[\t-~]){8}", head):
                encoding = "utf-16-be"
        text = head.decode(encoding, "ignore") if b"\r" in head or b"[" in head[:8] else ""
        ends_in_cr = "\n" not in text and text.count("\r") > 1
        return cls(encoding, ends_in_cr, bool(_ONE_LINE_ARRAY.match(text)))

    @property
    def line_ends(self) -> list[bytes]:
        """Each starts with the last character of a line."""
        ends = ("\n", *"\r" * self.ends_in_cr, *_BETWEEN_OBJECTS * self.is_array)
        return [end.encode(self.encoding) for end in ends]

    def to_plain(self, data: bytes | bytearray) -> bytes:
        """Bytes that mean nothing in the encoding stay distinct, as escapes."""
        if self.encoding != "utf-8":
            data = data.decode(self.encoding, "backslashreplace").encode(errors="backslashreplace")
        if self.ends_in_cr:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        for between in map(str.encode, _BETWEEN_OBJECTS * self.is_array):
            data = data.replace(between, b"}\n" + between[1:])
        return bytes(data)


PLAIN = Spelling()


def content_kind(head: bytes, spelling: Spelling) -> str:
    """What content that starts with `head` is."""
    if head.startswith(b"LPKSHHRH"):
        return JOURNAL
    if is_compressed(head):
        return COMPRESSED
    if _BINARY_MAGIC.match(head):
        return BINARY
    sample = spelling.to_plain(head).lstrip(b"\0")[:SAMPLE_SIZE]
    oddities = len(sample) - len(sample.translate(None, _NOT_TEXT))
    oddities += len(_HOLE.findall(sample)) if b"\0" in sample else 0
    return BINARY if oddities > max(2, (len(sample) - sample.count(0)) / 25) else TEXT


def next_data(descriptor: int, offset: int) -> int:
    """Where the hole at `offset` ends. Sparse files can be terabytes long."""
    size = os.fstat(descriptor).st_size
    try:
        return os.lseek(descriptor, offset, os.SEEK_DATA)
    except OSError as error:
        if error.errno != errno.ENXIO:
            raise
        return max(offset, size)


class Decompressor:
    """Reads the content of an archive, which may be several archives joined together."""

    def __init__(self, head: bytes, read: Callable[[int], bytes]) -> None:
        self._create = next(new for magic, new in _DECOMPRESSORS.items() if head.startswith(magic))
        self._decoder = self._create()
        self._read = read
        self._unread = head

    def read(self, size: int) -> bytes:
        """Up to `size` bytes, and none only at the end."""
        while True:
            if self._decoder.eof and not self._start_next_member():
                return b""
            starved = False
            if self._decoder.needs_input and not self._unread:
                self._unread = self._read(_BLOCK)
                starved = not self._unread
            data, self._unread = self._unread, b""
            try:
                content: bytes = self._decoder.decompress(data, min(size, _BLOCK))
            except _DECODING_ERRORS as error:
                raise DamagedArchive(f"the compressed data is damaged ({error})") from None
            if content:
                return content
            if starved and not self._decoder.eof:
                raise DamagedArchive("the compressed data ends early")

    def _start_next_member(self) -> bool:
        rest = self._decoder.unused_data.lstrip(b"\0")
        while not rest:
            if not (block := self._read(_BLOCK)):
                return False
            rest = block.lstrip(b"\0")
        self._decoder, self._unread = self._create(), rest
        return True
