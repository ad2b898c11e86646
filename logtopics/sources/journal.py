"""Follows the journal by cursor, and restarts journalctl when it dies."""

import fcntl
import os
import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from logtopics.errors import LogtopicsError
from logtopics.settings import InputSettings
from logtopics.sources.health import SourceHealth
from logtopics.sources.journalctl import JOURNAL_SOURCE, Journalctl, selection
from logtopics.sources.lines import CHUNK_SIZE, Feed, LineStream
from logtopics.sources.names import printable

_RESTART_SECONDS = (1, 2, 5, 10, 30)
_HEALTHY_AFTER = 2.0
_TYPICAL_ENTRY_BYTES = 128  # of a syslog line, by which a size to backfill becomes entries
_BACKLOG_BYTES = CHUNK_SIZE // 4
# Quotes inside a value are escaped, so a message cannot pose as a cursor.
_CURSOR = re.compile(rb'"__CURSOR" ?: ?"([\w=;]+)"')
_REALTIME = re.compile(r";t=([0-9a-f]+)")


class JournalPosition(msgspec.Struct, frozen=True):
    directory: str | None = None
    start: tuple[str, ...] = ()  # journalctl's arguments for as long as there is no cursor
    cursor: str | None = None
    entries_since: int = 0  # read after the cursor's entry; a line that is cut may lose its cursor


class JournalFollower:
    def __init__(self, records: Mapping[str, bytes], clock: Callable[[], float]) -> None:
        self.is_behind = False
        self._clock = clock
        self._position = JournalPosition()
        if JOURNAL_SOURCE in records:
            self._position = msgspec.msgpack.decode(records[JOURNAL_SOURCE], type=JournalPosition)
        self._committed = self._position
        self._enabled = False
        self._journalctl: Journalctl | None = None
        self._started_at = self._restart_at = clock()
        self._failures = self._read_errors = 0
        self._error: str | None = None

    @property
    def has_begun(self) -> bool:
        return self._position != JournalPosition()

    def configure(self, enabled: bool, settings: InputSettings) -> None:
        self._enabled = enabled
        if not enabled:
            self.close()
        elif not self.has_begun or self._position.directory != settings.journal_directory:
            self.close()
            self._position = JournalPosition(settings.journal_directory, _first_start(settings))

    def descriptor(self) -> int | None:
        """What becomes readable when there is something to poll for."""
        return self._journalctl.output.fileno() if self._journalctl else None

    def next_poll(self) -> float:
        return self._restart_at if self._enabled and not self._journalctl else float("inf")

    def poll(self, feed: Feed) -> None:
        if self._clock() >= self.next_poll():
            self._start()
        if not self._journalctl:
            return
        chunk = bytes(self._lines.read())
        if self._lines.ended:  # and `chunk` is at most a part of an entry
            self._fail(self._journalctl.failure() or "journalctl ended")
            return
        if chunk or self._clock() - self._started_at > _HEALTHY_AFTER:
            self._error = None
        self.is_behind = len(chunk) >= _BACKLOG_BYTES
        if chunk := self._without_repeats(chunk):
            self._failures = 0
            self._advance(chunk)
            feed(JOURNAL_SOURCE, chunk, None)

    def health(self) -> list[SourceHealth]:
        written = _REALTIME.search(self._position.cursor or "") if self.is_behind else None
        lag = max(0.0, time.time() - int(written[1], 16) / 1e6) if written else 0.0
        health = SourceHealth(JOURNAL_SOURCE, 0, lag, self._error, read_errors=self._read_errors)
        return [health] if self._enabled else []

    def changes(self) -> dict[str, bytes | None]:
        if self._position == self._committed:
            return {}
        return {JOURNAL_SOURCE: msgspec.msgpack.encode(self._position)}

    def committed(self) -> None:
        self._committed = self._position

    def close(self) -> None:
        if self._journalctl:
            self._journalctl.close()
        self._journalctl, self.is_behind = None, False

    def _start(self) -> None:
        # --after-cursor would drop a real entry if the cursor's own had been vacuumed away.
        directory, cursor = self._position.directory, self._position.cursor
        start = ["--no-tail", f"--cursor={cursor}"] if cursor else self._position.start
        try:
            self._journalctl = Journalctl(["--follow", *selection(directory), *start])
        except LogtopicsError as error:
            self._fail(str(error))
            return
        descriptor = self._journalctl.output.fileno()
        os.set_blocking(descriptor, False)
        with suppress(PermissionError):  # the user's quota of pipe memory is used up
            fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, CHUNK_SIZE)
        self._lines = LineStream(self._journalctl.read_into)
        self._started_at = self._clock()
        self._expected, self._repeats = cursor, self._position.entries_since

    def _fail(self, cause: str) -> None:
        self.close()
        delay = _RESTART_SECONDS[min(self._failures, len(_RESTART_SECONDS) - 1)]
        self._restart_at = self._clock() + delay
        self._error = printable(cause)
        self._failures += 1
        self._read_errors += 1

    def _without_repeats(self, chunk: bytes) -> bytes:
        if chunk and self._expected:
            first = _CURSOR.search(chunk, 0, chunk.index(b"\n"))
            # A cut line that shows no cursor here may have shown it before: fields are unordered.
            still_there = not first or first[1].decode() == self._expected
            self._expected, self._repeats = None, self._repeats + 1 if still_there else 0
        while chunk and self._repeats:
            chunk, self._repeats = chunk[chunk.index(b"\n") + 1 :], self._repeats - 1
        return chunk

    def _advance(self, chunk: bytes) -> None:
        end, entries = len(chunk) - 1, 0
        while end >= 0:
            start = chunk.rfind(b"\n", 0, end) + 1
            if cursor := _CURSOR.search(chunk, start, end):
                self._position = replace(
                    self._position, cursor=cursor[1].decode(), entries_since=entries
                )
                return
            end, entries = start - 1, entries + 1
        entries += self._position.entries_since
        self._position = replace(self._position, entries_since=entries)


def _first_start(settings: InputSettings) -> tuple[str, ...]:
    seconds, size = settings.backfill_bounds()
    if size:
        return (f"--lines={size // _TYPICAL_ENTRY_BYTES}",)
    if seconds is None and size is None:
        return ("--no-tail",)
    return "--no-tail", f"--since=@{max(0.0, time.time() - (seconds or 0)):.6f}"
