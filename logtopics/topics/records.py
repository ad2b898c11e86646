"""The stored form of the model: small records, so that few need rewriting.

Each is a CRC-32 and then MessagePack.

header      the topics and their priors
traffic     the clock and the alert signals
catalogue   the adopted topics, if any
words/N     a page of the vocabulary, with each word's counts by topic
shapes/N    a page of shapes: their words, assignments, damped counts and main topics
"""

import zlib
from collections.abc import Mapping
from typing import TypeVar

import msgspec

from logtopics.errors import LogtopicsError

VERSION = 1
WORDS_PER_PAGE = 256
SHAPES_PER_PAGE = 32

Record = TypeVar("Record")


class _Format(msgspec.Struct):
    version: int = VERSION


class ModelHeader(_Format):
    # By topic place; a place that is not in use has id -1.
    ids: list[int] = []
    alpha: list[float] = []
    totals: list[float] = []
    alpha_words: float = 0.01
    mean_weight: float = 1.0
    vocabulary_size: int = 0
    word_pages: int = 0
    shape_pages: int = 0
    next_id: int = 0
    arrivals: int = 0
    unsettled: float = 0.0


class WordPage(msgspec.Struct, array_like=True):
    words: list[str]  # "" for a free number
    spread: bytes  # <u4[word]: the number of topics that hold it
    entries: bytes  # <u4[entry, (topic place, count)], word after word


class ShapePage(msgspec.Struct, array_like=True):
    documents: list[str]  # words joined by spaces; "" for a free number
    columns: list[bytes]  # the arrays of shapes.COLUMNS
    assignments: list[bytes]  # <u2[word]: topic places; empty outside the reservoir


def encode(record: object) -> bytes:
    body = msgspec.msgpack.encode(record)
    return _checksum(body) + body


def read(records: Mapping[str, bytes], key: str, kind: type[Record]) -> Record:
    stored = records.get(key, b"")
    if stored[:4] != _checksum(stored[4:]):
        raise LogtopicsError(
            f"the stored topic model is damaged (record {key}); "
            "restore the state from a backup, or move it aside to start afresh"
        )
    return msgspec.msgpack.decode(stored[4:], type=kind)


def _checksum(body: bytes) -> bytes:
    """The kernels trust stored numbers as array indices, and SQLite does not check its blobs."""
    return zlib.crc32(body).to_bytes(4)


def read_header(records: Mapping[str, bytes]) -> ModelHeader:
    if "header" not in records:
        return ModelHeader()
    if (version := read(records, "header", _Format).version) != VERSION:
        raise LogtopicsError(
            f"the stored topic model has format {version} and this logtopics reads "
            f"{VERSION}; use the release that wrote it, or move the state aside to start afresh"
        )
    return read(records, "header", ModelHeader)


def read_word_pages(records: Mapping[str, bytes], header: ModelHeader) -> list[WordPage]:
    return [read(records, f"words/{page}", WordPage) for page in range(header.word_pages)]
