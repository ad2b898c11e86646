"""The operator's word on clusters: names, mutes, and requests to forget."""

import sqlite3
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from logtopics.store.schema import Records

if TYPE_CHECKING:
    from logtopics.clusters.catalogue import Entry
    from logtopics.store.writer import Store

FORGOTTEN = "forgotten"  # a section of records, keyed by id, that the pipeline works off


class Mark(NamedTuple):
    name: str | None = None
    muted: bool = False


def read_marks(connection: sqlite3.Connection) -> dict[str, Mark]:
    """By the id that was marked, which may since have become an alias."""
    rows = connection.execute("SELECT id, name, muted FROM marks")
    return {cluster: Mark(name, bool(muted)) for cluster, name, muted in rows}


def read_forgotten(connection: sqlite3.Connection) -> list[str]:
    return list(Records(connection, FORGOTTEN))


def adopt(store: "Store", entries: Iterable["Entry"]) -> None:
    """Take a catalogue's names and mutes, except where this host has its own."""
    rows = [(entry.id, entry.name, entry.muted) for entry in entries if entry.name or entry.muted]
    if rows:
        with store.transaction():
            store.connection.executemany("INSERT OR IGNORE INTO marks VALUES (?, ?, ?)", rows)
