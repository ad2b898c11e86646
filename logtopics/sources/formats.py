"""Tells from a file's first bytes what it holds, and undoes compression."""

import bz2
import errno
import lzma
import os
import re
import sys
from collections.abc import Callable
from typing import Any

from isal import igzip_lib

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

SAMPLE_SIZE = 4096
TEXT, JOURNAL, BINARY = "text", "binary journal", "binary"
UTF16_LE, UTF16_BE = "UTF-16LE", "UTF-16BE"
CR_ENDED = "CR-terminated"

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
    rb"\x7fELF|\x89PNG|%PDF-|PK\x03\x04|SQLite format 3\0|\x04\x22\x4d\x18|\xff\xfe\0\0"
    rb"|.{257}ustar[\0 ]",
    re.DOTALL,
)
# Control codes that logs have no use for, and runs of NULs in the middle of a line.
_NOT_TEXT = re.compile(rb"[\x02-\x06\x0e-\x1a\x7f]|(?<![\n\0])\0++(?!\r?\n)")


class DamagedArchive(Exception):
    """Compressed data ends early or makes no sense."""


def is_compressed(head: bytes) -> bool:
    return head.startswith(tuple(_DECOMPRESSORS))


def may_become_archive(content: bytes) -> bool:
    return any(magic.startswith(content) for magic in _DECOMPRESSORS)


def content_kind(head: bytes) -> str:
    """What uncompressed content that starts with `head` is."""
    if head.startswith(b"LPKSHHRH"):
        return JOURNAL
    if _BINARY_MAGIC.match(head):
        return BINARY
    if head.startswith(b"\xff\xfe") or re.match(rb"(?:[\t-~]\0){8}", head):
        return UTF16_LE
    if head.startswith(b"\xfe\xff") or re.match(rb"(?:\0[\t-~]){8}", head):
        return UTF16_BE
    sample = head.lstrip(b"\0")[:SAMPLE_SIZE]
    oddities = len(_NOT_TEXT.findall(sample))
    if oddities > max(2, (len(sample) - sample.count(0)) / 25):
        return BINARY
    return CR_ENDED if b"\n" not in head and head.count(b"\r") > 1 else TEXT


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
