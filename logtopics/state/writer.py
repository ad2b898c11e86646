"""The one writer of a state directory."""

import fcntl
import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from logtopics.errors import LogtopicsError
from logtopics.state import schema
from logtopics.state.schema import Records

_TEMPORARY_FAULTS = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_BUSY)


class StoreFull(LogtopicsError):
    """A commit failed for a reason that may pass. Nothing of it was stored."""


class Store:
    def __init__(self, connection: sqlite3.Connection, path: Path, lock: int | None) -> None:
        self.connection, self.path, self._lock = connection, path, lock

    @classmethod
    def in_memory(cls) -> "Store":
        connection = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        _create(connection)
        return cls(connection, Path("memory"), None)

    @classmethod
    def open(cls, directory: Path) -> "Store":
        path = directory / schema.FILE_NAME
        try:
            directory.mkdir(mode=0o750, parents=True, exist_ok=True)
            lock = os.open(directory / schema.LOCK_NAME, os.O_RDWR | os.O_CREAT, 0o640)
        except OSError as error:
            raise LogtopicsError(
                f"cannot keep state in {directory}: {error.strerror}; choose another --state"
            ) from None
        try:
            _take_lock(lock, directory)
            return cls(_connect(path), path, lock)
        except BaseException:
            os.close(lock)
            raise

    def records(self, section: str) -> Records:
        return Records(self.connection, section)

    def put_records(self, section: str, changes: Mapping[str, bytes | None]) -> None:
        rows = [(section, schema.encode_key(key), value) for key, value in changes.items()]
        self.connection.executemany(
            "INSERT INTO records VALUES (?, ?, ?) "
            "ON CONFLICT (section, key) DO UPDATE SET value = excluded.value",
            (row for row in rows if row[2] is not None),
        )
        self.connection.executemany(
            "DELETE FROM records WHERE section = ? AND key = ?",
            (row[:2] for row in rows if row[2] is None),
        )

    @contextmanager
    def transaction(self, keep_open: bool = False) -> Iterator[None]:
        """All or nothing. With `keep_open`, the next transaction continues this one."""
        try:
            if not self.connection.in_transaction:
                self.connection.execute("BEGIN IMMEDIATE")
            yield
            if not keep_open:
                self.connection.execute("COMMIT")
        except sqlite3.DatabaseError as error:
            self.connection.rollback()
            raise _explain(error, self.path) from None
        except BaseException:
            self.connection.rollback()
            raise

    def others_version(self) -> int:
        """A number that changes when another process, such as `logtopics mute`, has written."""
        return int(self.connection.execute("PRAGMA data_version").fetchone()[0])

    def close(self) -> None:
        self.connection.rollback()
        # Without a writer, a reader that lacks write access cannot open a write-ahead log.
        with suppress(sqlite3.OperationalError):
            self.connection.execute("PRAGMA journal_mode = DELETE")
        self.connection.close()
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None


def _take_lock(lock: int, directory: Path) -> None:
    # A lock on the open file, not on the process; `status` can ask about it without taking it.
    try:
        fcntl.fcntl(lock, fcntl.F_OFD_SETLK, schema.WRITE_LOCK)
    except OSError:
        raise LogtopicsError(
            f"another logtopics is already using the state in {directory}; "
            "stop it, or choose another --state"
        ) from None


def _connect(path: Path) -> sqlite3.Connection:
    try:
        os.close(os.open(path, os.O_RDWR | os.O_CREAT, 0o640))
    except OSError as error:
        raise LogtopicsError(f"cannot write {path}: {error.strerror}; check its owner") from None
    connection = sqlite3.connect(path, isolation_level=None, timeout=5, check_same_thread=False)
    try:
        if not connection.execute("PRAGMA page_count").fetchone()[0]:
            _create(connection)
        schema.check_format(connection, path)
        (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
        if verdict != "ok":
            raise schema.damaged(path, verdict.splitlines()[-1])
        connection.execute("PRAGMA journal_mode = WAL")
        # A power cut may undo the last commits, but counts and positions go back together.
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute(f"PRAGMA journal_size_limit = {32 << 20}")
    except sqlite3.DatabaseError as error:
        connection.close()
        raise _explain(error, path) from None
    return connection


def _create(connection: sqlite3.Connection) -> None:
    connection.executescript(
        f"PRAGMA page_size = 8192; BEGIN; {schema.TABLES}"
        f"PRAGMA application_id = {schema.APPLICATION_ID};"
        f"PRAGMA user_version = {schema.FORMAT_VERSION}; COMMIT"
    )


def _explain(error: sqlite3.DatabaseError, path: Path) -> Exception:
    code = getattr(error, "sqlite_errorcode", 0) & 255
    if code in _TEMPORARY_FAULTS:
        return StoreFull(f"cannot write {path}: {error}; check the free space on its disk")
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return schema.damaged(path, error)
    return LogtopicsError(f"cannot write {path}: {error}; check its owner and its disk")
