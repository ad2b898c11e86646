"""The operator's word on clusters: names, mutes, and requests to forget."""

import glob
import re
import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

import msgspec

from logtopics.errors import LogtopicsError
from logtopics.state import schema
from logtopics.state.schema import Records
from logtopics.tokens.shapes import WILDCARD
lazy from logtopics.state.writer import Store

FORGOTTEN = "forgotten"  # a section of records, keyed by id, that the pipeline works off
_CATALOGUE, _MUTES = "catalogue", "mutes"


class Mark(NamedTuple):
    name: str | None = None
    muted: bool = False


class Mute(NamedTuple):
    """What was muted of a cluster, which may since have come to hold more."""

    template: str = WILDCARD
    value: str = ""  # any, if empty
    until: int = 0  # for good, if 0

    @property
    def is_in_force(self) -> bool:
        return not self.until or time.time() < self.until

    def covers(self, text: str, value: str = "") -> bool:
        pattern = "*".join(map(glob.escape, _squeezed(self.template).split(WILDCARD)))
        as_a_word = rf"(?<![\w.@/-]){re.escape(self.value)}(?![.@/-]?\w)"
        has_value = not self.value or bool(re.search(as_a_word, f"{value} {text}"))
        return self.is_in_force and has_value and fnmatchcase(_squeezed(text), pattern)


def read_marks(connection: sqlite3.Connection) -> dict[str, Mark]:
    """By the id that was marked, which may since have become an alias."""
    shared = Records(connection, _CATALOGUE).get("marks")
    marks = msgspec.msgpack.decode(shared, type=dict[str, Mark]) if shared else {}
    rows = connection.execute("SELECT id, name, muted FROM marks")
    marks |= {cluster: Mark(name, bool(muted)) for cluster, name, muted in rows}
    for cluster, mutes in _stored_mutes(connection).items():
        is_muted = any(mute.covers(mute.template) for mute in mutes)
        marks[cluster] = marks.get(cluster, Mark())._replace(muted=is_muted)
    return marks


def read_mutes(connection: sqlite3.Connection, aliases: Mapping[str, str]) -> dict[str, list[Mute]]:
    """By current id. A mute from a catalogue or an earlier release is of the whole cluster."""
    whole = {cluster: [Mute()] for cluster, mark in read_marks(connection).items() if mark.muted}
    mutes: dict[str, list[Mute]] = {}
    for cluster, own in (whole | _stored_mutes(connection)).items():
        mutes.setdefault(aliases.get(cluster, cluster), []).extend(own)
    return mutes


def by_current_id(marks: Mapping[str, Mark], aliases: Mapping[str, str]) -> dict[str, Mark]:
    """A cluster's own mark comes before one that it inherited in a merge."""
    inherited_first = sorted(marks, key=lambda marked: marked not in aliases)
    return {aliases.get(marked, marked): marks[marked] for marked in inherited_first}


def read_forgotten(connection: sqlite3.Connection) -> list[str]:
    return list(Records(connection, FORGOTTEN))


def adopt(store: Store, shared: Mapping[str, Mark]) -> None:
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


def write_mark(connection: sqlite3.Connection, cluster: str, mark: Mark) -> None:
    connection.execute("INSERT OR REPLACE INTO marks VALUES (?, ?, ?)", (cluster, *mark))


def write_name(connection: sqlite3.Connection, cluster: str, name: str | None) -> None:
    aliases = dict(connection.execute("SELECT old, new FROM aliases"))
    write_mutes(connection, cluster, read_mutes(connection, aliases).get(cluster, []))
    write_mark(connection, cluster, Mark(name))


def write_mutes(connection: sqlite3.Connection, cluster: str, mutes: list[Mute]) -> None:
    """In place of all that it had, also under its former ids."""
    aliases = dict(connection.execute("SELECT old, new FROM aliases WHERE new = ?", (cluster,)))
    marks = read_marks(connection)
    name = by_current_id(marks, aliases).get(cluster, Mark()).name
    for marked in (cluster, *aliases.keys() & marks.keys()):
        write_mark(connection, marked, Mark(name))
        key = (_MUTES, schema.encode_key(marked))
        connection.execute("DELETE FROM records WHERE section = ? AND key = ?", key)
        if mutes and marked == cluster:
            encoded = msgspec.msgpack.encode(mutes)
            connection.execute("INSERT INTO records VALUES (?, ?, ?)", (*key, encoded))


def copy_marks(source: sqlite3.Connection, target: sqlite3.Connection) -> None:
    mutes = _stored_mutes(source)
    for cluster, name, muted in source.execute("SELECT * FROM marks").fetchall():
        write_mutes(target, cluster, mutes.get(cluster, []))
        write_mark(target, cluster, Mark(name, muted))


def forget(connection: sqlite3.Connection, cluster: str) -> None:
    write_mutes(connection, cluster, [])
    aliases = "SELECT old FROM aliases WHERE new = :id"
    connection.execute(f"DELETE FROM marks WHERE id = :id OR id IN ({aliases})", {"id": cluster})
    connection.execute(
        "INSERT OR REPLACE INTO records VALUES (?, ?, ?)",
        (FORGOTTEN, schema.encode_key(cluster), b""),
    )


def _stored_mutes(connection: sqlite3.Connection) -> dict[str, list[Mute]]:
    stored = Records(connection, _MUTES).items()
    return {cluster: msgspec.msgpack.decode(mutes, type=list[Mute]) for cluster, mutes in stored}


def _squeezed(text: str) -> str:
    """Without what a template is free to differ in."""
    return "".join(text.split()).rstrip(".!")
