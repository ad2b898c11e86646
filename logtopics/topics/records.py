"""The stored form of the model: a header, and arrays in pages so that few need rewriting.

Each record is a CRC-32 and then its body.

header        MessagePack: the components, their topics and priors, and the pages of each array
catalogue     MessagePack: the adopted topics, if any
traffic       MessagePack: the clock and the alert signals
ARRAY/N       a page of one of ARRAYS, or of lines of text: `vocabulary` or `texts`
"""

import copy
import zlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec
import numpy as np

from logtopics.errors import LogtopicsError
from logtopics.tokens.shapes import WILDCARD
from logtopics.topics.occurrences import RUN

VERSION = 2
ID_LIMIT = 2048
NONE = -1  # in place of a topic, a component or a wording
_PAGE_BYTES = 8192

# A wording is what the shapes with the same words share.
WORDING = np.dtype(
    [
        ("key", "<i8"),  # a hash of its words
        ("lines", "<i8"),  # its messages that were documents by themselves
        ("bursts", "<i8"),  # that it was in
        ("new_until", "<f8"),  # up to this clock time, its messages are new
        ("first_surprise", "<f4"),  # bits per word before it was learned
        ("surprise", "<f4"),
        ("topic", "<i2"),  # id of the main topic
        ("shared_topic", "<i2"),  # the same by the catalogue, if one is adopted
        ("length", "<i2"),  # in words
        ("level", "<i1"),
        ("is_learned", "<i1"),  # or else its topic is a guess from its words
    ]
)
DOCUMENT = np.dtype(
    [("key", "<i8"), ("count", "<i8"), ("priority", "<f8"), ("seen", "<i8"), ("length", "<i8")]
)
ARRAYS: dict[str, Any] = {
    "wordings": WORDING,
    "wording_of": "<i4",  # by shape
    "documents": DOCUMENT,
    "token_words": "<u2",
    "token_components": "<u2",
    "token_wordings": "<i4",
    "spread": "<u4",  # by word: the number of components that hold it
    "entries": ("<u4", 2),  # (component, count), word after word
    "runs": RUN,
    "usual": "<f4",  # messages by wording
}


class Front(NamedTuple):
    """How far a source has been read."""

    time: int
    is_behind: bool  # more may follow at once


class _Format(msgspec.Struct):
    version: int = VERSION


class ModelHeader(_Format):
    ids: list[int] = []  # by component: its topic, or NONE
    alpha: list[float] = []
    alpha_words: float = 0.01
    random: int | None = None
    next_id: int = 0
    offered: int = 0  # documents, repeats included
    revised_at: int = 0  # that number at the last revision
    unsettled: float = 0  # tokens counted or taken out since
    opened: int = 0  # components since
    cursor: int = 0  # the next document to be resampled
    host: str = ""
    fronts: dict[str, Front] = {}
    pages: dict[str, int] = {}


class Stored:
    """Reads the records of a model, and tells which must be rewritten."""

    def __init__(self, records: Mapping[str, bytes]) -> None:
        self._records = records
        self._bodies: dict[str, bytes] = {}  # as they are stored
        self._held: Mapping[str, Any] = {}
        self.version = self.read("header", _Format).version if "header" in records else VERSION
        if self.version > VERSION:
            raise LogtopicsError(
                f"the stored topic model has format {self.version} and this logtopics reads up to "
                f"{VERSION}; use the release that wrote it, or move the state aside to start afresh"
            )
        self.header = self.get("header", ModelHeader) or ModelHeader()

    def holding(self, parts: Mapping[str, object]) -> Stored:
        """The model as it would read back after `changes(parts)`."""
        current = copy.copy(self)
        current._records, current._held = {}, parts
        return current

    def get[Record](self, key: str, kind: type[Record]) -> Record | None:
        return self.read(key, kind) if key in self._records else self._held.get(key)

    def read[Record](self, key: str, kind: type[Record]) -> Record:
        return msgspec.msgpack.decode(self._body(key), type=kind)

    def array(self, name: str) -> np.ndarray:
        held: np.ndarray | None = self._held.get(name)
        return np.frombuffer(self._paged(name), ARRAYS[name]) if held is None else held

    def lines(self, name: str) -> list[str]:
        held: list[str] | None = self._held.get(name)
        return self._paged(name).decode().split("\n")[:-1] if held is None else held

    def changes(self, parts: Mapping[str, object]) -> dict[str, bytes | None]:
        """The records to write for the header and some arrays, lists of lines and structs."""
        bodies: dict[str, bytes | memoryview] = {}
        for name, part in parts.items():
            if isinstance(part, list):
                part = np.frombuffer("\n".join([*part, ""]).encode(), np.uint8)
            if not isinstance(part, np.ndarray):
                bodies[name] = msgspec.msgpack.encode(part)
                continue
            data = part.ravel().view(np.uint8).data
            pages = -(-len(data) // _PAGE_BYTES)
            for page in range(max(pages, self.header.pages.get(name, 0))):
                bodies[f"{name}/{page}"] = data[page * _PAGE_BYTES : (page + 1) * _PAGE_BYTES]
            self.header.pages[name] = pages
        bodies["header"] = msgspec.msgpack.encode(self.header)
        changed = {}
        for key, body in bodies.items():
            stored = self._bodies.get(key)
            if stored is None or len(stored) != len(body) or not stored.startswith(body):
                changed[key] = self._bodies[key] = bytes(body)
        return {key: checksum(body) + body if body else None for key, body in changed.items()}

    def _paged(self, name: str) -> bytearray:
        pages = range(self.header.pages.get(name, 0))
        return bytearray().join(self._body(f"{name}/{page}") for page in pages)

    def _body(self, key: str) -> bytes:
        stored = self._records.get(key, b"")
        if not stored or stored[:4] != checksum(stored[4:]):
            raise LogtopicsError(
                f"the stored topic model is damaged (record {key}); "
                "restore the state from a backup, or move it aside to start afresh"
            )
        self._bodies[key] = stored[4:]
        return self._bodies[key]


class _FirstHeader(msgspec.Struct):
    word_pages: int = 0
    shape_pages: int = 0


class FirstFormat(Stored):
    """Of a model of format 1, each shape's words, count and topic are kept."""

    def __init__(self, records: Mapping[str, bytes]) -> None:
        super().__init__(records)
        old, self.header = (
            self.read("header", _FirstHeader),
            ModelHeader(next_id=self.header.next_id),
        )
        keys = [f"shapes/{page}" for page in range(old.shape_pages)]
        self._obsolete = ["traffic", *keys] + [f"words/{page}" for page in range(old.word_pages)]
        pages = [self.read(key, tuple[list[str], list[bytes], object]) for key in keys]
        texts = [text.replace("(no-words)", WILDCARD) for page in pages for text in page[0]]
        table = np.zeros(len(texts), WORDING)
        for column, (name, kind) in enumerate((("topic", "<i4"), ("lines", "<f8"))):
            table[name] = np.frombuffer(b"".join(page[1][column] for page in pages), kind)
        table["shared_topic"] = table["topic"]
        of_shape = np.where(table["topic"] < 0, NONE, np.arange(len(table), dtype="<i4"))
        self._held = {"texts": texts, "wordings": table, "wording_of": of_shape}
        self._records = {key: records[key] for key in ("catalogue",) if key in records}

    def changes(self, parts: Mapping[str, object]) -> dict[str, bytes | None]:
        obsolete, self._obsolete = self._obsolete, []
        return dict.fromkeys(obsolete) | super().changes(parts)


def open_records(records: Mapping[str, bytes]) -> Stored:
    stored = Stored(records)
    return stored if stored.version == VERSION else FirstFormat(records)


def checksum(body: bytes) -> bytes:
    """The kernels trust stored numbers as array indices, and SQLite does not check its blobs."""
    return zlib.crc32(body).to_bytes(4)


def weights_of(counts: np.ndarray) -> np.ndarray:
    """A document weighs as much as its count has binary digits."""
    return np.frexp(counts)[1].astype(np.int64).clip(1)
