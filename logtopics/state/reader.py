"""Opens a state for queries, which need read access only and never disturb its writer."""

import fcntl
import os
import sqlite3
import struct
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from logtopics.errors import LogtopicsError
from logtopics.state import schema
from logtopics.state.migrations import is_outdated, migrate


@contextmanager
def read_state(directory: Path) -> Iterator[sqlite3.Connection]:
    """One commit's view of the state. Leave soon: a daemon cannot start while it is held."""
    path = directory / schema.FILE_NAME
    _check_readable(path)
    uri = f"{path.absolute().as_uri()}?mode=ro"
    connection = sqlite3.connect(uri, uri=True, isolation_level=None)
    with schema.reading(path), closing(connection):
        try:
            connection.execute("BEGIN")
            schema.check_format(connection, path)
        except sqlite3.OperationalError as error:
            raise LogtopicsError(
                f"cannot read {path} just now ({error}); try again, or as the state's owner"
            ) from None
        if not is_outdated(connection):
            yield connection
            return
        with closing(copy_to_memory(connection)) as copy:
            migrate(copy)
            yield copy


def copy_to_memory(connection: sqlite3.Connection) -> sqlite3.Connection:
    copy = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    connection.backup(copy)
    return copy


def has_writer(directory: Path) -> bool:
    """Whether a daemon holds the state. Asking takes no lock, so it cannot keep one out."""
    try:
        with open(directory / schema.LOCK_NAME, "rb") as lock:
            answer = fcntl.fcntl(lock, fcntl.F_OFD_GETLK, schema.WRITE_LOCK)
    except OSError:  # a copied state may have no lock file
        return False
    return bool(struct.unpack_from("h", answer)[0] != fcntl.F_UNLCK)


def trouble_of_writer(directory: Path) -> str | None:
    """Why the daemon's last commit failed, if it did."""
    try:
        return os.fsdecode((directory / schema.LOCK_NAME).read_bytes().strip()) or None
    except OSError:  # a copied state may have no lock file
        return None


def _check_readable(path: Path) -> None:
    try:
        os.close(os.open(path, os.O_RDONLY))
    except PermissionError:
        raise LogtopicsError(
            f"cannot read {path}: Permission denied; join its group, or use sudo"
        ) from None
    except OSError:
        raise LogtopicsError(
            f"there is no state in {path.parent}; name a log file, start `logtopics run`, "
            "or choose another --state"
        ) from None
