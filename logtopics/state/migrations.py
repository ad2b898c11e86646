"""Brings a state of an earlier format up to date."""

import re
import sqlite3
import zlib
from collections.abc import Callable, Set
from typing import Any

import msgspec

from logtopics.state import schema
from logtopics.state.examples import read_examples, redact_examples
from logtopics.tokens.secrets import REDACTED, redact, redact_anew, secret_spans
from logtopics.tokens.shapes import WILDCARD
from logtopics.tokens.templates import join_wildcards
from logtopics.tokens.vocabulary import is_common

_WORD = re.compile(r"[^\W_]+")


def is_outdated(connection: sqlite3.Connection) -> bool:
    return bool(connection.execute("PRAGMA user_version").fetchone()[0] < schema.FORMAT_VERSION)


def migrate(connection: sqlite3.Connection) -> None:
    """All or nothing. Format 1 has the same tables, but holds secrets that its writer missed."""
    connection.execute("PRAGMA secure_delete = ON")
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        secrets = _redact_shapes(connection)
        redact_examples(connection)
        for number, template in connection.execute(
            "SELECT number, template FROM clusters"
        ).fetchall():
            row = _cleaned(template, secrets), number
            connection.execute("UPDATE clusters SET template = ? WHERE number = ?", row)
        _redact_records(connection, secrets)
        connection.execute(f"PRAGMA user_version = {schema.FORMAT_VERSION}")
    connection.execute("PRAGMA secure_delete = OFF")
    connection.execute("VACUUM")  # pages that were freed long ago hold them too
    connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _redact_shapes(connection: sqlite3.Connection) -> set[str]:
    """Gives the words, in lower case, that no shape has any more."""
    before: set[str] = set()
    after: set[str] = set()
    for number, *texts in connection.execute("SELECT number, text, display FROM shapes").fetchall():
        # A masked text may have lost what gave a secret away; its examples have not.
        lines = [line for _, _, line in read_examples(connection, number)[:1]]
        hidden = " ".join(line[start:end] for line in lines for start, end in secret_spans(line))
        secrets = {word for word in _words(hidden) if len(word) > 3 and not is_common(word)}
        cleaned = [_cleaned(text, secrets) for text in texts]
        if cleaned != texts:
            query = "UPDATE shapes SET text = ?, display = ? WHERE number = ?"
            connection.execute(query, (*cleaned, number))
            before |= _words(" ".join(texts))
        after |= _words(" ".join(cleaned))
    return before - after


def _redact_records(connection: sqlite3.Connection, secrets: Set[str]) -> None:
    stand_ins = {word: f"{WILDCARD}{number}" for number, word in enumerate(secrets)}

    def in_topic(words: str) -> str:  # a vocabulary's words must stay different
        return _WORD.sub(lambda word: stand_ins.get(word[0], word[0]), words)

    def in_line(line: bytes) -> bytes:
        return redact(line.decode("latin-1")).encode("latin-1")

    cleaners: dict[str, tuple[type, Callable]] = {
        "topics": (str, in_topic),
        "alerts": (str, lambda text: _cleaned(text, secrets)),
        "streams": (bytes, in_line),
    }
    for section, (kind, clean) in cleaners.items():
        has_checksum = section == "topics"
        for key, stored in list(schema.Records(connection, section).items()):
            value = msgspec.msgpack.decode(stored[4 * has_checksum :])
            if (cleaned := _mapped(value, kind, clean)) != value:
                body = msgspec.msgpack.encode(cleaned)
                body = zlib.crc32(body).to_bytes(4) * has_checksum + body
                query = "UPDATE records SET value = ? WHERE section = ? AND key = ?"
                connection.execute(query, (body, section, schema.encode_key(key)))


def _mapped(value: Any, kind: type, change: Callable) -> Any:
    if isinstance(value, dict):
        return {key: _mapped(part, kind, change) for key, part in value.items()}
    if isinstance(value, list):
        return [_mapped(part, kind, change) for part in value]
    return change(value) if isinstance(value, kind) else value


def _cleaned(text: str, secrets: Set[str]) -> str:
    cleaned = redact_anew(text).replace(REDACTED, WILDCARD)
    if secrets:
        cleaned = _WORD.sub(
            lambda word: WILDCARD if word[0].lower() in secrets else word[0], cleaned
        )
    return text if cleaned == text else join_wildcards(cleaned)


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))
