"""Follows files. A periodic stat is the truth; file events only say where to look first."""

import errno
import os
from collections import deque
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

from msgspec.structs import replace

from logtopics.durations import parse_duration
from logtopics.settings import Settings
from logtopics.sources.inventory import Inventory
from logtopics.sources.lines import CHUNK_SIZE
from logtopics.sources.listing import folder_stamp, identity
from logtopics.sources.logfile import LINGER, LogFile, Replaced
from logtopics.sources.positions import Positions
from logtopics.sources.source import Feed, Source, SourceHealth

_TURN_SECONDS = 0.05
_SURVEY_SECONDS = 60  # in case a folder's times do not show a change
_SURVEY_SHARE = 0.1  # of the time, at most
_COARSEST_FILE_TIME = 2.0
_FILES_PER_GLANCE = 100
_MOST_OPEN_ARCHIVES = 4  # each decompressor holds megabytes


@dataclass(eq=False)
class _Source:
    name: str
    files: list[LogFile] = field(default_factory=list)  # oldest first
    problem: str | None = None  # of the path itself, not of a file
    rotations: int = 0
    nul_bytes: int = 0
    behind_since: float | None = None
    health: SourceHealth = SourceHealth("")  # noqa: RUF009


class FileFollower(Source):
    def __init__(self, records: Mapping[str, bytes], clock: Callable[[], float]) -> None:
        self.positions = Positions(records, clock())
        self.inventory = Inventory(self.positions, self._count_rotation)
        self._clock = clock
        self._buffer = bytearray(CHUNK_SIZE)
        self._sources: dict[str, _Source] = {}
        self._queue: dict[_Source, None] = {}  # those with unread lines, in turn
        self._by_path: dict[str, LogFile] = {}
        self._by_folder: dict[str, deque[LogFile]] = {}
        self._active: set[LogFile] = set()
        self._next_sweep = self._next_survey = self._earliest_survey = float("-inf")

    def configure(
        self, names: Sequence[str], settings: Settings, own_paths: Sequence[str]
    ) -> Sequence[str]:
        absolute = [os.path.abspath(os.path.expanduser(pattern)) for pattern in names]
        self.inventory.configure(absolute, settings, own_paths)
        self._interval = parse_duration(settings.input.poll_interval)
        self._survey(self._clock())
        return ()

    def poll(self, feed: Feed, touched: Collection[str]) -> None:
        now = self._clock()
        if now >= self._next_sweep:
            self._sweep(now)
        for path in touched:
            self._glance(path, now)
        if self.inventory.outdated and now >= self._earliest_survey:
            self._survey(now)
        deadline = self._clock() + _TURN_SECONDS
        for source in list(self._queue):
            del self._queue[source]
            self._take_turn(source, feed, now)
            self._review(source, now)
            if self._clock() > deadline:
                break

    def next_poll(self) -> float:
        if self._queue:
            return float("-inf")
        if self.inventory.outdated:
            return min(self._next_sweep, self._earliest_survey)
        return self._next_sweep

    def is_behind(self, name: str) -> bool:
        return self._sources.get(name) in self._queue

    def health(self) -> list[SourceHealth]:
        return [source.health for source in self._sources.values()]

    def folders_to_watch(self) -> dict[str, int]:
        stamps = self.inventory.listing.folders
        busy = [os.path.dirname(path) for file in self._active for path in file.paths]
        return {folder: stamp[0] for folder in (*busy, *stamps) if (stamp := stamps.get(folder))}

    def begun(self) -> Collection[str]:
        return self.positions.beginning.patterns

    def changes(self) -> Mapping[str, bytes | None]:
        return self.positions.changes()

    def committed(self) -> None:
        self.positions.committed()

    def close(self) -> None:
        for file in self.inventory.files.values():
            file.close()

    def _sweep(self, now: float) -> None:
        self._next_sweep = now + self._interval
        self._active = {file for file in self._active if now - file.changed_at < LINGER}
        for folder in self.inventory.listing.folders:
            self._check_folder(folder)
        for file in list(self.inventory.files.values()):
            self._check(file, now, sweeping=True)
        if now >= self._next_survey:
            self.inventory.outdated = True
        elif not self.inventory.outdated:
            self.inventory.complete_at = now

    def _glance(self, path: str, now: float) -> None:
        if path in self.inventory.listing.folders:
            self._check_folder(path)
            files = self._by_folder.get(path, deque())
            files.rotate(_FILES_PER_GLANCE)
            for file in self._active.intersection(files).union(islice(files, _FILES_PER_GLANCE)):
                self._check(file, now)
        elif path in self._by_path:
            self._check(self._by_path[path], now)
        elif os.path.dirname(path) in self.inventory.listing.folders:
            self._check_folder(os.path.dirname(path))

    def _check_folder(self, folder: str) -> None:
        if folder_stamp(folder) != self.inventory.listing.folders[folder]:
            self.inventory.outdated = True

    def _check(self, file: LogFile, now: float, sweeping: bool = False) -> None:
        if self.inventory.files.get(file.identity) is not file:
            return  # released since the last survey
        try:
            status = file.status()
            if identity(status) != file.identity:
                raise FileNotFoundError
            if not (changed := file.observe(status, now)) and not (file.pending or file.problem):
                file.read_up_at = now
            if changed:
                self._active.add(file)
            elif not sweeping or (file.settled and file.listed and not file.problem):
                return
            elif not file.listed and file.settled:
                self.inventory.release(file, now)
                self.inventory.outdated = True
                return
            # A change within the same tick of the file's clock leaves no trace in its
            # times, so a file is looked into at every sweep until it has settled.
            if file.position:
                file.pending = True
            else:
                file.settled = now - file.changed_at >= LINGER
                self.inventory.outdated |= file.holds_text()
            self._review(self._source(file.source), now)
        except OSError:
            self.inventory.outdated = True

    def _survey(self, now: float) -> None:
        stamps = self.inventory.listing.folders
        self.inventory.survey(now)
        changed = self.inventory.listing.folders != stamps
        self._next_survey = now + (_COARSEST_FILE_TIME if changed else _SURVEY_SECONDS)
        self._earliest_survey = now + (self._clock() - now) / _SURVEY_SHARE
        self._index_files()
        for source in list(self._sources.values()):
            if source.files or source.problem:
                self._review(source, now)
            else:
                del self._sources[source.name]
                self._queue.pop(source, None)

    def _index_files(self) -> None:
        self._by_path, self._by_folder = {}, {}
        for source in self._sources.values():
            source.files, source.problem = [], None
        for file in sorted(self.inventory.files.values(), key=_reading_order):
            self._source(file.source).files.append(file)
            for path in file.paths:
                self._by_path[path] = file
                self._by_folder.setdefault(os.path.dirname(path), deque()).append(file)
        for name, problem in self.inventory.listing.problems.items():
            # Between a rotation and the next write there may be no live file, and that is fine.
            if not self._source(name).files or problem != os.strerror(errno.ENOENT):
                self._source(name).problem = problem

    def _source(self, name: str) -> _Source:
        if name not in self._sources:
            self._sources[name] = _Source(name)
        return self._sources[name]

    def _count_rotation(self, name: str) -> None:
        self._source(name).rotations += 1

    def _take_turn(self, source: _Source, feed: Feed, now: float) -> None:
        """Read the oldest unread file, and go on to the next only if that one is finished."""
        for file in source.files:
            if file.pending:
                if file.compressed and not file.archive and self._archives_are_busy():
                    return
                self._read(source, file, feed, now)
                if file.pending:
                    return

    def _archives_are_busy(self) -> bool:
        open_files = self.inventory.open_files.descriptors
        return sum(bool(file.archive) for file in open_files) >= _MOST_OPEN_ARCHIVES

    def _read(self, source: _Source, file: LogFile, feed: Feed, now: float) -> None:
        position = file.position
        assert position
        before, written_by = (position.place, position.archive_size), file.written_by(now)
        try:
            cut = file.read(self._buffer, now)
        except Replaced:
            self.inventory.disown(file, now)
            return
        except OSError as error:
            file.pending = False
            file.close()
            if isinstance(error, FileNotFoundError):
                self.inventory.outdated = True
            else:
                file.complain(str(error.strerror))
            return
        if before != (position.place, position.archive_size):
            self.positions.save(position)
        if file.settled and file.listed and not file.live:
            file.close()
        source.nul_bytes += cut.nul_bytes
        if cut.chunk:
            feed(source.name, cut.chunk, written_by)

    def _review(self, source: _Source, now: float) -> None:
        """Bring the source's place in the queue and its health up to date."""
        if any(file.pending for file in source.files):
            self._queue.setdefault(source)
        lag = sum(file.unread for file in source.files if file.pending or file.problem)
        if not lag:
            source.behind_since = None
        elif source.behind_since is None:
            source.behind_since = now
        error = next((file.problem for file in source.files if file.problem), source.problem)
        source.health = replace(
            source.health.with_error(error),
            name=source.name,
            lag_bytes=lag,
            lag_seconds=0.0 if source.behind_since is None else now - source.behind_since,
            rotations=source.rotations,
            nul_bytes=source.nul_bytes,
        )


def _reading_order(file: LogFile) -> tuple[object, ...]:
    return file.live, file.entry.age
