"""Follows the journal by cursor, and restarts journalctl when it dies."""

import re
import time
from collections.abc import Callable, Collection, Mapping, Sequence

import msgspec
from msgspec.structs import replace

from logtopics.errors import LogtopicsError
from logtopics.settings import InputSettings, Settings
from logtopics.sources import journalctl
from logtopics.sources.journalctl import JOURNAL_SOURCE, Journalctl
from logtopics.sources.lines import CHUNK_SIZE, LineStream
from logtopics.sources.logfile import LINGER
from logtopics.sources.pipes import Inlet
from logtopics.sources.source import Feed, Source, SourceHealth

_RESTART_SECONDS = (1, 2, 5, 10, 30)
_HEALTHY_AFTER, _CHECK_SECONDS = 2.0, 10.0
_MOST_LINES = 2**31 - 1  # that journalctl takes
_TYPICAL_ENTRY_BYTES = 128  # of a syslog line, by which a size to backfill becomes entries
_BACKLOG_BYTES = CHUNK_SIZE // 4
# Quotes inside a value are escaped, so a message cannot pose as a cursor.
_CURSOR = re.compile(rb'"__CURSOR" ?: ?"([\w=;]+)"')
_REALTIME = re.compile(rb";t=([0-9a-f]+);x=")
_BOOT = re.compile(r";b=([0-9a-f]+)")


class JournalPosition(msgspec.Struct, frozen=True):
    directory: str | None = None
    start: tuple[str, ...] = ()  # journalctl's arguments for as long as there is no cursor
    cursor: str | None = None
    entries_since: int = 0  # read after the cursor's entry; a line that is cut may lose its cursor
    boots: frozenset[str] = frozenset()  # those that had entries at the last start


class JournalFollower(Source):
    def __init__(self, records: Mapping[str, bytes], clock: Callable[[], float]) -> None:
        self._clock = clock
        self._position = JournalPosition()
        if JOURNAL_SOURCE in records:
            self._position = msgspec.msgpack.decode(records[JOURNAL_SOURCE], type=JournalPosition)
        self._committed = self._position
        self._enabled = self._is_behind = False
        self._journalctl: Journalctl | None = None
        self._restart_at = self._next_check = clock()
        self._failures = 0
        self._health = SourceHealth(JOURNAL_SOURCE)

    def begun(self) -> Collection[str]:
        return [JOURNAL_SOURCE] if self._position != JournalPosition() else []

    def configure(
        self, names: Sequence[str], settings: Settings, own_paths: Sequence[str]
    ) -> Sequence[str]:
        self._enabled, directory = JOURNAL_SOURCE in names, settings.input.journal_directory
        if not self._enabled:
            self.close()
        elif not self.begun() or self._position.directory != directory:
            self.close()
            self._position = JournalPosition(directory, _first_start(settings.input))
        return [name for name in names if name != JOURNAL_SOURCE]

    def descriptors(self) -> Mapping[int, bool]:
        return {self._journalctl.output.fileno(): self._is_behind} if self._journalctl else {}

    def next_poll(self) -> float:
        if not self._enabled:
            return float("inf")
        return self._next_check if self._journalctl else self._restart_at

    def is_behind(self, name: str) -> bool:
        return self._is_behind and name == JOURNAL_SOURCE

    def poll(self, feed: Feed, touched: Collection[str]) -> None:
        if not self._journalctl and self._clock() >= self.next_poll():
            self._start()
        if not self._journalctl:
            return
        chunk = bytes(self._lines.read())
        if self._lines.ended:  # and `chunk` is at most a part of an entry
            self._fail(self._journalctl.failure() or "journalctl ended")
            return
        if self._clock() >= self._next_check or (chunk and self._failures):
            self._check(self._journalctl)
        self._is_behind = len(chunk) >= _BACKLOG_BYTES
        if chunk := self._without_repeats(chunk):
            self._failures = 0
            self._advance(chunk)
            first = _REALTIME.search(chunk, 0, chunk.index(b"\n"))
            is_live = first and abs(time.time() - int(first[1], 16) / 1e6) <= LINGER
            feed(JOURNAL_SOURCE, chunk, None if is_live else time.time())

    def health(self) -> list[SourceHealth]:
        written = self._is_behind and _REALTIME.search((self._position.cursor or "").encode())
        lag = max(0.0, time.time() - int(written[1], 16) / 1e6) if written else 0.0
        return [replace(self._health, lag_seconds=lag)] if self._enabled else []

    def changes(self) -> dict[str, bytes | None]:
        if self._position == self._committed:
            return {}
        return {JOURNAL_SOURCE: msgspec.msgpack.encode(self._position)}

    def committed(self) -> None:
        self._committed = self._position

    def close(self) -> None:
        if self._journalctl:
            self._journalctl.close()
        self._journalctl, self._is_behind = None, False

    def _start(self) -> None:
        try:
            self._note_boots()
            # --after-cursor would drop a real entry if the cursor's own had been vacuumed away.
            directory, cursor = self._position.directory, self._position.cursor
            start = ["--no-tail", f"--cursor={cursor}"] if cursor else self._position.start
            self._journalctl = Journalctl(["--follow", *journalctl.selection(directory), *start])
        except LogtopicsError as error:
            self._fail(str(error))
            return
        self._lines = LineStream(Inlet(self._journalctl.output.fileno()).read_into)
        self._next_check = self._clock() + _HEALTHY_AFTER
        self._expected, self._repeats = cursor, self._position.entries_since

    def _note_boots(self) -> None:
        """A volatile journal is all new after a reboot, even if the clock has been set back.

        journalctl would look for the vanished cursor by its time, and skip what is dated earlier.
        """
        position = self._position
        known = position.boots.union(_BOOT.findall(position.cursor or ""))
        present = frozenset(journalctl.boots(position.directory))
        if known and not present:  # it may only be out of reach, so the cursor must stay
            raise LogtopicsError("the journal has no entries that can be read")
        if known and known.isdisjoint(present):
            position = JournalPosition(position.directory, ("--no-tail",))
        self._position = replace(position, boots=present)

    def _check(self, running: Journalctl) -> None:
        """journalctl goes on without the files that it cannot read."""
        self._next_check, directory = self._clock() + _CHECK_SECONDS, self._position.directory
        files = journalctl.journal_files(directory) if running.complaints() else []
        damaged = (said for said in running.complaints() if any(f"{f} " in said for f in files))
        problems = [*journalctl.unreadable_files(directory), *damaged, None]
        self._health = self._health.with_error(problems[0])

    def _fail(self, cause: str) -> None:
        self.close()
        delay = _RESTART_SECONDS[min(self._failures, len(_RESTART_SECONDS) - 1)]
        self._restart_at = self._clock() + delay
        self._health = self._health.with_error(None).with_error(cause)
        self._failures += 1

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
        return (f"--lines={min(size // _TYPICAL_ENTRY_BYTES, _MOST_LINES)}",)
    if seconds is None and size is None:
        return ("--no-tail",)
    return "--no-tail", f"--since=@{max(0.0, time.time() - (seconds or 0)):.6f}"
