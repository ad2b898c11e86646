"""The one writer of a state directory."""

import fcntl
import logging
import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from logtopics.errors import LogtopicsError
from logtopics.state import schema
from logtopics.state.migrations import is_outdated, migrate
from logtopics.state.schema import Records

_TEMPORARY_FAULTS = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_BUSY)

_log = logging.getLogger(__name__)


class StoreFull(LogtopicsError):
    """A commit failed for a reason that may pass. Nothing of it was stored."""


class Store:
    def __init__(self, connection: sqlite3.Connection, path: Path, lock: int | None) -> None:
        self.connection, self.path, self._lock = connection, path, lock
        self._inodes = [] if lock is None else _inodes(path)

    @classmethod
    def in_memory(cls) -> Store:
        connection = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        _create(connection)
        return cls(connection, Path("memory"), None)

    @classmethod
    def open(cls, directory: Path) -> Store:
        path, lock = directory / schema.FILE_NAME, _lock(directory)
        try:
            return cls(_connect(path), path, lock)
        except BaseException:
            os.close(lock)
            raise

    @property
    def is_on_disk(self) -> bool:
        return self._lock is not None

    def restore_if_deleted(self) -> None:
        """SQLite writes on into files that have lost their names. Give it named ones again."""
        if self._lock is None or (found := _inodes(self.path)) == self._inodes:
            return
        if found[0] not in (None, self._inodes[0]):
            raise StoreFull(f"cannot write {self.path}: it has been replaced; restart to use it")
        fresh = self.path.with_name(f"{schema.FILE_NAME}.new")
        try:
            if found[-1] != self._inodes[-1]:
                old_lock, self._lock = self._lock, _lock(self.path.parent)
                os.close(old_lock)
                self._inodes[-1] = os.fstat(self._lock).st_ino
            os.close(os.open(fresh, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o640))
            with closing(sqlite3.connect(fresh)) as copy:
                self.connection.backup(copy)
        except (OSError, sqlite3.Error, LogtopicsError) as error:
            raise StoreFull(f"cannot write {self.path} again after its deletion: {error}") from None
        self.connection.close()
        for suffix in ("-wal", "-shm"):
            Path(f"{self.path}{suffix}").unlink(missing_ok=True)
        fresh.replace(self.path)
        _connect(self.path, self.connection)  # the same object, as others hold it too
        self._inodes = _inodes(self.path)
        _log.warning("the state in %s was deleted, and has been written again", self.path.parent)

    def post_trouble(self, trouble: str) -> None:
        """For `status`, which cannot learn from the database that it cannot be written."""
        if self._lock is not None:
            _post(self._lock, trouble)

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

    def replace_by(self, other: Store) -> None:
        self.connection.execute("PRAGMA journal_mode = DELETE")  # takes any page size
        other.connection.backup(self.connection)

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


def _lock(directory: Path) -> int:
    try:
        directory.mkdir(mode=0o750, parents=True, exist_ok=True)
        lock = os.open(directory / schema.LOCK_NAME, os.O_RDWR | os.O_CREAT, 0o640)
    except OSError as error:
        raise LogtopicsError(
            f"cannot keep state in {directory}: {error.strerror}; choose another --state"
        ) from None
    # A lock on the open file, not on the process; `status` can ask about it without taking it.
    try:
        fcntl.fcntl(lock, fcntl.F_OFD_SETLK, schema.WRITE_LOCK)
    except OSError:
        os.close(lock)
        raise LogtopicsError(
            f"another logtopics is already using the state in {directory}; "
            "stop it, or choose another --state"
        ) from None
    _post(lock, "")
    return lock


def _post(lock: int, trouble: str) -> None:
    """Always the same room, which is taken while the disk still has some."""
    with suppress(OSError):  # the daemon's output and its metrics tell of the trouble too
        os.pwrite(lock, os.fsencode(trouble)[:1024].ljust(1024), 0)


def _inodes(path: Path) -> list[int | None]:
    """Of the database, its write-ahead log and the lock."""
    inodes: list[int | None] = []
    for file in (path, f"{path}-wal", path.with_name(schema.LOCK_NAME)):
        try:
            inodes.append(os.stat(file).st_ino)
        except OSError:
            inodes.append(None)
    return inodes


def _connect(path: Path, closed: sqlite3.Connection | None = None) -> sqlite3.Connection:
    try:
        os.close(os.open(path, os.O_RDWR | os.O_CREAT, 0o640))
    except OSError as error:
        raise LogtopicsError(f"cannot write {path}: {error.strerror}; check its owner") from None
    connection = closed or sqlite3.Connection.__new__(sqlite3.Connection)
    sqlite3.Connection.__init__(connection, path, isolation_level=None, check_same_thread=False)
    try:
        if not connection.execute("PRAGMA page_count").fetchone()[0]:
            _create(connection)
        schema.check_format(connection, path)
        (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
        if verdict != "ok":
            raise schema.damaged(path, verdict.splitlines()[-1])
        if is_outdated(connection):
            with schema.reading(path):
                migrate(connection)
        connection.execute("PRAGMA journal_mode = WAL")
        # A power cut may undo the last commits, but counts and positions go back together.
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute(f"PRAGMA journal_size_limit = {32 << 20}")
        connection.execute("PRAGMA user_version").fetchone()  # opens the write-ahead log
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
