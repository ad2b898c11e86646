"""The stored format. Any change here needs a new version and a migration."""

import fcntl
import sqlite3
import struct
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import msgspec
import numpy as np

from logtopics.errors import LogtopicsError

FORMAT_VERSION = 2
APPLICATION_ID = int.from_bytes(b"lgtp")
FILE_NAME, LOCK_NAME = "state.db", "daemon.lock"
WRITE_LOCK = struct.pack("hhqqi", fcntl.F_WRLCK, 0, 0, 0, 0)  # a struct flock for the whole file

TABLES = """
CREATE TABLE records (section TEXT, key BLOB, value BLOB NOT NULL, PRIMARY KEY (section, key));
CREATE TABLE origins (number INTEGER PRIMARY KEY, source, host, program, unit);
CREATE TABLE shapes (number INTEGER PRIMARY KEY, text, facts, layout, display, level, program);
CREATE TABLE clusters (number INTEGER PRIMARY KEY, id TEXT NOT NULL, template TEXT NOT NULL);
CREATE TABLE aliases (old TEXT PRIMARY KEY, new TEXT NOT NULL);
CREATE TABLE marks (id TEXT PRIMARY KEY, name TEXT, muted INTEGER NOT NULL DEFAULT 0);
CREATE TABLE examples (shape INTEGER PRIMARY KEY, examples BLOB NOT NULL);
CREATE TABLE history (hour INTEGER NOT NULL, is_fine INTEGER NOT NULL, cells BLOB NOT NULL);
CREATE INDEX history_by_hour ON history (hour, is_fine, length(cells));
"""

# Arrays are stored as records of PAGE rows, in a section each, so a commit writes what changed.
PAGE = 128
# The messages of one shape from one origin at one level. A free row has a count of zero.
SERIES = np.dtype(
    [
        ("count", "<i8"),
        ("first", "<i8"),
        ("last", "<i8"),
        ("shape", "<i4"),
        ("origin", "<i4"),
        ("level", "<i4"),
    ]
)
# By shape: a cluster's number and a topic's id, or -1.
ASSIGNMENT = np.dtype([("cluster", "<i4"), ("topic", "<i4")])
# In a row of history that is not fine, the minute is the hour's first.
CELL = np.dtype([("series", "<i4"), ("minute", "<i4"), ("count", "<i4")])

Example = tuple[int, int, str]  # time, origin, text; a shape's are a MessagePack list


class Records(Mapping[str, bytes]):
    """One section of the records table, read on demand."""

    def __init__(self, connection: sqlite3.Connection, section: str) -> None:
        self._connection, self._section = connection, section

    def __getitem__(self, key: str) -> bytes:
        query = "SELECT value FROM records WHERE section = ? AND key = ?"
        row = self._connection.execute(query, (self._section, encode_key(key))).fetchone()
        if row is None:
            raise KeyError(key)
        return bytes(row[0])

    def __iter__(self) -> Iterator[str]:
        query = "SELECT key FROM records WHERE section = ? ORDER BY key"
        rows = self._connection.execute(query, (self._section,)).fetchall()
        return (key.decode(errors="surrogateescape") for (key,) in rows)

    def __len__(self) -> int:
        return sum(1 for _ in self)


def encode_key(key: str) -> bytes:
    """Keys hold file names, which need not be UTF-8."""
    return key.encode(errors="surrogateescape")


def changed_pages(array: np.ndarray, rows: np.ndarray) -> dict[str, bytes | None]:
    """The records that hold these rows. The array's length is a multiple of PAGE."""
    pages = np.unique(rows // PAGE).tolist()
    return {f"{page:06}": array[page * PAGE : (page + 1) * PAGE].tobytes() for page in pages}


def read_array(connection: sqlite3.Connection, section: str, dtype: np.dtype) -> np.ndarray:
    query = "SELECT value FROM records WHERE section = ? ORDER BY key"
    pages = (page for (page,) in connection.execute(query, (section,)))
    return np.frombuffer(bytearray().join(pages), dtype)


def check_format(connection: sqlite3.Connection, path: Path) -> None:
    (application,) = connection.execute("PRAGMA application_id").fetchone()
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if application != APPLICATION_ID:
        raise LogtopicsError(f"{path} is not a logtopics state; choose another --state")
    if version > FORMAT_VERSION:
        raise LogtopicsError(
            f"{path} has format {version}, and this logtopics reads up to {FORMAT_VERSION}; "
            "upgrade logtopics"
        )


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Report stored data that cannot be decoded as damage."""
    try:
        yield
    except (sqlite3.DatabaseError, msgspec.DecodeError) as error:
        raise damaged(path, error) from None


def damaged(path: Path, problem: object) -> LogtopicsError:
    return LogtopicsError(
        f"{path} is damaged ({problem}) and was left untouched; restore it from a backup, "
        "or move it away to start afresh"
    )
