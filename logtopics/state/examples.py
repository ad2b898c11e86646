"""The first message of each shape and a few recent ones, without their secrets."""

import re
import sqlite3
from collections.abc import Mapping, Sequence, Set
from typing import Any

import msgspec

from logtopics.state.schema import Example
from logtopics.tokens.secrets import redact, redact_anew, redact_cut

EXAMPLE_LIMIT = 1000  # bytes of a line

_CUT = " …"
_ENVELOPE = re.compile(r"^\x1e([^\x1e]*)\x1e[^\x1e]*\x1e", re.MULTILINE)
_SEPARATORS = str.maketrans({"\x1d": "\n", "\x1f": " "})
_decode = msgspec.msgpack.Decoder(list[Example]).decode


def read_examples(connection: sqlite3.Connection, shape: int) -> list[Example]:
    row = connection.execute("SELECT examples FROM examples WHERE shape = ?", (shape,)).fetchone()
    return _decode(row[0]) if row else []


def add_examples(
    connection: sqlite3.Connection,
    arrivals: Mapping[int, Sequence[tuple[int, int, bytes]]],
    most: int,
) -> None:
    rows = []
    for shape, raw in arrivals.items():
        kept = read_examples(connection, shape)
        kept += [(time, origin, _readable(text)) for time, origin, text in raw]
        thin_out(kept, most)
        rows.append((shape, msgspec.msgpack.encode(kept)))
    connection.executemany("INSERT OR REPLACE INTO examples VALUES (?, ?)", rows)


def thin_out(examples: list[Any], most: int) -> None:
    """The first stays, since it shows how something began."""
    del examples[1 : max(len(examples) - most + 1, 1)]


def disown_examples(connection: sqlite3.Connection, origins: Set[int]) -> None:
    """These origins' numbers are about to be used for others."""
    if not origins:
        return
    for shape, encoded in connection.execute("SELECT * FROM examples").fetchall():
        stored = _decode(encoded)
        kept = [(time, 0 if origin in origins else origin, text) for time, origin, text in stored]
        if kept != stored:
            row = (shape, msgspec.msgpack.encode(kept))
            connection.execute("INSERT OR REPLACE INTO examples VALUES (?, ?)", row)


def redact_examples(connection: sqlite3.Connection) -> None:
    """Apply today's redaction to all stored examples."""
    for shape, encoded in connection.execute("SELECT * FROM examples").fetchall():
        stored = _decode(encoded)
        kept = [(time, origin, _redacted_anew(text)) for time, origin, text in stored]
        if kept != stored:
            row = (shape, msgspec.msgpack.encode(kept))
            connection.execute("INSERT OR REPLACE INTO examples VALUES (?, ?)", row)


def _redacted_anew(text: str) -> str:
    # Cuts were not always marked, and a stored line has lost its envelope and its known secrets.
    may_be_cut = len(text.encode()) >= EXAMPLE_LIMIT * 3 // 4 and _CUT not in text
    text = redact_anew(text)
    return redact_cut(text) + _CUT if may_be_cut else text


def _readable(raw: bytes) -> str:
    lines = ((line.decode(errors="backslashreplace"), len(line)) for line in raw.split(b"\n"))
    text = "\n".join(
        redact_cut(line) + _CUT if size >= EXAMPLE_LIMIT else redact(line) for line, size in lines
    )
    return text if text.isprintable() else _ENVELOPE.sub("", text).translate(_SEPARATORS)
