"""The stored values. A state from before they were kept has none of these tables."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from logtopics.tokens.value_kinds import Kind

HISTORY = "value_history"
_TABLES = (
    "TABLE IF NOT EXISTS value_places "
    "(number INTEGER PRIMARY KEY AUTOINCREMENT, pattern, slot, is_severe, kind, seen, held)",
    "TABLE IF NOT EXISTS value_names "
    "(place, value, text, PRIMARY KEY (place, value)) WITHOUT ROWID",
    f"TABLE IF NOT EXISTS {HISTORY} (hour INTEGER NOT NULL, is_fine NOT NULL, cells NOT NULL)",
    f"INDEX IF NOT EXISTS {HISTORY}_by_hour ON {HISTORY} (hour, is_fine, length(cells))",
)
# The messages of a series and a minute that hold one value. `value` and `route` are hashes, or 0
# for one that has no name. `number` is NaN for a word, and in seconds for a duration.
VALUE_CELL = np.dtype(
    [
        *((name, "<i4") for name in "count series minute place value route_place route".split()),
        ("number", "<f4"),
    ]
)


class StoredPlace(NamedTuple):
    pattern: str  # the text of its messages, when they were read
    slot: int | str  # which of that text's wildcards, from 0, or a field's key
    kind: Kind
    is_severe: bool = False  # what routine messages hold there says nothing of what errors do

    @property
    def key(self) -> tuple[str, int | str, bool]:
        return self.pattern, self.slot, self.is_severe


def create_tables(connection: sqlite3.Connection) -> None:
    for table in _TABLES:
        connection.execute(f"CREATE {table}")


def has_values(connection: sqlite3.Connection) -> bool:
    query = "SELECT 1 FROM sqlite_master WHERE name = ?"
    return bool(connection.execute(query, (HISTORY,)).fetchone())


def read_places(connection: sqlite3.Connection) -> Iterator[tuple[int, StoredPlace, int, int]]:
    """Each with its number, the values that it has seen, and how many different ones."""
    decode, kinds = msgspec.msgpack.Decoder(Kind).decode, {}
    rows = connection.execute("SELECT * FROM value_places") if has_values(connection) else ()
    for number, pattern, slot, is_severe, kind, seen, held in rows:
        if kind not in kinds:
            kinds[kind] = decode(kind)
        yield number, StoredPlace(pattern, slot, kinds[kind], bool(is_severe)), seen, held


def last_place(connection: sqlite3.Connection) -> int:
    """No number is used twice, since the history may still hold it."""
    query = "SELECT total(seq) FROM sqlite_sequence WHERE name = 'value_places'"
    return int(connection.execute(query).fetchone()[0]) if has_values(connection) else 0


def oldest_counted(connection: sqlite3.Connection) -> int:
    """Values are kept for as long as the counts of their messages are."""
    return int(connection.execute("SELECT min(hour) FROM history").fetchone()[0] or 0) * 3600


def write_places(
    connection: sqlite3.Connection, places: Iterable[tuple[int, StoredPlace, int, int]]
) -> None:
    encode = msgspec.msgpack.encode
    connection.executemany(
        "INSERT OR REPLACE INTO value_places VALUES (?, ?, ?, ?, ?, ?, ?)",
        ((n, *place.key, encode(place.kind), *rest) for n, place, *rest in places),
    )


def write_tallies(connection: sqlite3.Connection, rows: Iterable[Sequence[int]]) -> None:
    """Each row has the values that a stored place has seen, how many differed, and its number."""
    connection.executemany("UPDATE value_places SET seen = ?, held = ? WHERE number = ?", rows)


def delete_places(connection: sqlite3.Connection, numbers: Iterable[int]) -> None:
    rows = [(number,) for number in numbers]
    connection.executemany("DELETE FROM value_places WHERE number = ?", rows)
    connection.executemany("DELETE FROM value_names WHERE place = ?", rows)


def read_names(connection: sqlite3.Connection, place: int) -> dict[int, str]:
    query = "SELECT value, text FROM value_names WHERE place = ?"
    return dict(connection.execute(query, (place,))) if has_values(connection) else {}


def all_names(connection: sqlite3.Connection) -> Iterable[tuple[int, int, str]]:
    return connection.execute("SELECT * FROM value_names") if has_values(connection) else ()


def write_names(connection: sqlite3.Connection, names: Iterable[tuple[int, int, str]]) -> None:
    connection.executemany("INSERT OR REPLACE INTO value_names VALUES (?, ?, ?)", names)


def delete_names(connection: sqlite3.Connection, names: Iterable[tuple[int, int]]) -> None:
    connection.executemany("DELETE FROM value_names WHERE place = ? AND value = ?", names)


def read_cells(connection: sqlite3.Connection, since: int, until: int) -> Iterator[np.ndarray]:
    """An hour or less at a time, oldest first."""
    if has_values(connection):
        yield from read_blocks(connection, HISTORY, VALUE_CELL, since, until)


def read_blocks(
    connection: sqlite3.Connection, table: str, dtype: np.dtype, since: int, until: int
) -> Iterator[np.ndarray]:
    query = f"SELECT cells FROM {table} WHERE hour BETWEEN ? AND ? ORDER BY hour"
    for (blob,) in connection.execute(query, (since // 3600, (until - 1) // 3600)):
        yield within(np.frombuffer(blob, dtype), since, until)


def within(cells: np.ndarray, since: int, until: int) -> np.ndarray:
    if (
        not len(cells)
        or since // 60 <= cells["minute"].min() <= cells["minute"].max() < until // 60
    ):
        return cells
    return cells.compress((cells["minute"] >= since // 60) & (cells["minute"] < -(-until // 60)))


def is_hourly(connection: sqlite3.Connection, time: int) -> bool:
    query = f"SELECT 1 FROM {HISTORY} WHERE hour = ? AND NOT is_fine"
    return has_values(connection) and bool(connection.execute(query, (time // 3600,)).fetchone())


def fine_from(connection: sqlite3.Connection) -> int:
    """The time from which all values are kept by the minute."""
    query = f"SELECT max(hour) + 1 FROM {HISTORY} WHERE NOT is_fine"
    return 3600 * int((has_values(connection) and connection.execute(query).fetchone()[0]) or 0)
