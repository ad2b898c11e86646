"""The operator's word on clusters: names, mutes, and requests to forget."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from logtopics.errors import LogtopicsError
from logtopics.state import schema
from logtopics.state.schema import Records

if TYPE_CHECKING:
    from logtopics.state.writer import Store

FORGOTTEN = "forgotten"  # a section of records, keyed by id, that the pipeline works off
_CATALOGUE = "catalogue"


class Mark(NamedTuple):
    name: str | None = None
    muted: bool = False


def read_marks(connection: sqlite3.Connection) -> dict[str, Mark]:
    """By the id that was marked, which may since have become an alias."""
    shared = Records(connection, _CATALOGUE).get("marks")
    marks = msgspec.msgpack.decode(shared, type=dict[str, Mark]) if shared else {}
    rows = connection.execute("SELECT id, name, muted FROM marks")
    return marks | {cluster: Mark(name, bool(muted)) for cluster, name, muted in rows}


def by_current_id(marks: Mapping[str, Mark], aliases: Mapping[str, str]) -> dict[str, Mark]:
    """A cluster's own mark comes before one that it inherited in a merge."""
    inherited_first = sorted(marks, key=lambda marked: marked not in aliases)
    return {aliases.get(marked, marked): marks[marked] for marked in inherited_first}


def read_forgotten(connection: sqlite3.Connection) -> list[str]:
    return list(Records(connection, FORGOTTEN))


def adopt(store: "Store", shared: Mapping[str, Mark]) -> None:
    """Take a catalogue's names and mutes in place of the last one's. This host's own prevail."""
    marks = {cluster: mark for cluster, mark in shared.items() if mark != Mark()}
    encoded = msgspec.msgpack.encode(marks) if marks else None
    if encoded != store.records(_CATALOGUE).get("marks"):
        with store.transaction():
            store.put_records(_CATALOGUE, {"marks": encoded})


@contextmanager
def editing(directory: Path) -> Iterator[sqlite3.Connection]:
    """One short transaction beside a running daemon, which then notices it."""
    path = directory / schema.FILE_NAME
    try:
        uri = f"{path.absolute().as_uri()}?mode=rw"
        with closing(sqlite3.connect(uri, uri=True, timeout=30)) as connection, connection:
            yield connection
    except sqlite3.OperationalError as error:
        raise LogtopicsError(f"cannot write {path}: {error}; run this as its owner") from None


def copy_marks(source: sqlite3.Connection, target: sqlite3.Connection) -> None:
    for cluster, *mark in source.execute("SELECT * FROM marks").fetchall():
        write_mark(target, cluster, Mark(*mark))


def write_mark(connection: sqlite3.Connection, cluster: str, mark: Mark) -> None:
    connection.execute("INSERT OR REPLACE INTO marks VALUES (?, ?, ?)", (cluster, *mark))


def forget(connection: sqlite3.Connection, cluster: str) -> None:
    aliases = "SELECT old FROM aliases WHERE new = :id"
    connection.execute(f"DELETE FROM marks WHERE id = :id OR id IN ({aliases})", {"id": cluster})
    connection.execute(
        "INSERT OR REPLACE INTO records VALUES (?, ?, ?)",
        (FORGOTTEN, schema.encode_key(cluster), b""),
    )
