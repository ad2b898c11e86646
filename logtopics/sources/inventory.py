"""Keeps track of which files there are, and of which position belongs to which."""

import math
import os
import time
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial

from msgspec.structs import astuple, replace

from logtopics.settings import Settings
from logtopics.sources import lineage
from logtopics.sources.backfill import bytes_to_pass_over
from logtopics.sources.fingerprint import Fingerprint
from logtopics.sources.generations import Neighbourhood
from logtopics.sources.listing import Entry, Identity, Listing, Log, identity
from logtopics.sources.logfile import LogFile, OpenFiles, Replaced
from logtopics.sources.names import is_excluded, is_generation, printable
from logtopics.sources.positions import Position, Positions

_GAP_SECONDS = 60  # after a rotation, in which its generations may still turn up


class Inventory:
    def __init__(self, positions: Positions, on_rotation: Callable[[str], None]) -> None:
        self.files: dict[Identity, LogFile] = {}
        self.listing = Listing((), (), ())
        self.open_files = OpenFiles(1)
        self.outdated = True
        self.complete_at = -math.inf  # when it was last known to miss no file
        self._positions = positions
        self._on_rotation = on_rotation
        self._gap_ends: dict[str, float] = {}
        self._now = 0.0

    def configure(
        self, patterns: Sequence[str], settings: Settings, own_paths: Sequence[str]
    ) -> None:
        self._patterns, self._settings = patterns, settings
        self._pattern_names = frozenset(map(printable, patterns))
        self._exclusions = (*settings.input.exclude_paths, *own_paths)
        self.open_files.limit = settings.input.max_open_files
        self.outdated, self.complete_at = True, -math.inf

    def survey(self, now: float) -> None:
        """Look at the folders afresh, and give every file with unread text a position."""
        self._now, self.outdated = now, False
        times = self._first_followed()
        self._list()
        self._note_past()
        self._match_files(self.listing.entries)
        for key in self.files.keys() - self.listing.entries.keys():
            self._keep_or_release(self.files[key])
        self._check_positions()
        self._recognise_by_inode()
        self._note_gaps(times)
        self._find_generations()
        if self._positions.orphans:  # a copy shows how its log's archives are named
            self._identify(heirs_only=True)
            self._find_generations()
        self._identify(heirs_only=False)
        self._note_past()
        self._note_gaps(self._first_followed())
        self._positions.forget_old_orphans(now)
        self.complete_at = now

    def disown(self, file: LogFile, now: float) -> None:
        """The file has been truncated or replaced; its position may yet fit a copy."""
        assert file.position
        self._positions.orphan(file.position, now, destroyed=True)
        file.position, file.archive, file.pending = None, None, False
        self.outdated = True

    def release(self, file: LogFile, now: float) -> None:
        if file.position:
            deleted = file.is_open and not os.fstat(self.open_files.descriptor(file)).st_nlink
            self._positions.orphan(file.position, now, destroyed=deleted)
        file.position, file.pending = None, False
        file.close()
        del self.files[file.identity]

    def _by_source(self) -> dict[str, list[Position]]:
        positions = defaultdict(list)
        held = (file.position for file in self.files.values() if file.position)
        for position in (*held, *self._positions.orphans):
            positions[position.source].append(position)
        return positions

    def _list(self) -> None:
        """A listing made in the middle of a rotation can miss a file, so see it twice."""
        by_source = self._by_source()
        sources = by_source.keys() | {file.source for file in self.files.values()}
        for _ in range(4):
            previous = self.listing.paths()
            self.listing = Listing(self._patterns, self._exclusions, sources)
            self._neighbourhood = cache(partial(Neighbourhood, exclusions=self._exclusions))
            listed = {inode for _, inode in self.listing.entries}
            for source, positions in by_source.items():
                for position in positions:
                    if self._is_followed(position.pattern, source):
                        self.listing.logs.setdefault(source, Log((source,), position.pattern))
                    if position.inode and position.inode not in listed:
                        self._list_by_inode(source, position)
            for file in self.files.values():  # generations that cannot be read yet
                if file.problem and file.entry.wanted and not (file.position or file.entry.live):
                    self._list_generation(file.entry.path, file.source, file.entry.pattern, True)
            if self.listing.paths() == previous:
                return

    def _list_by_inode(self, source: str, position: Position) -> None:
        """A file stays in sight under any name, in or below the folder of its log."""
        path = os.fsdecode(position.path)
        with suppress(OSError):
            if os.stat(path).st_ino == position.inode:
                self._list_generation(path, source, position.pattern)
                return
        log = self.listing.logs.get(source, Log((), ""))
        for folder in map(os.path.dirname, (path, *log.paths)):
            if found := self._neighbourhood(folder).by_inode.get(position.inode):
                self._list_generation(found, source, position.pattern)
                return

    def _list_generation(
        self, path: str, source: str, pattern: str, wanted: bool = False
    ) -> Identity | None:
        if not self._is_followed(pattern, source):
            return None
        return self.listing.add(path, os.path.realpath(path), source, pattern, False, wanted)

    def _note_past(self) -> None:
        beginning = self._positions.beginning
        waiting = [
            entry
            for key, entry in self.listing.entries.items()
            if key not in self.files or not self.files[key].position
        ]
        inodes = {entry.status.st_ino for entry in waiting}
        past = {inode: size for inode, size in beginning.past.items() if inode in inodes}
        new = (entry for entry in waiting if entry.pattern not in beginning.patterns)
        past |= bytes_to_pass_over(new, self._settings.input)
        past |= {entry.status.st_ino: entry.status.st_size for entry in self._list_past()}
        begun = self._pattern_names - (self.listing.locked_out() - beginning.patterns)
        known = self._first_followed()
        times = {pattern: known.get(pattern, time.time()) for pattern in begun}
        self._positions.set_beginning(replace(beginning, patterns=begun, past=past, times=times))

    def _first_followed(self) -> dict[str, float]:
        beginning = self._positions.beginning  # the first format has no times
        return dict.fromkeys(beginning.patterns, 0.0) | beginning.times

    def _list_past(self) -> Iterator[Entry]:
        """Generations from before the first start are not read, but must be known again later."""
        for source, log in self.listing.logs.items():
            for path in log.paths if log.pattern not in self._positions.beginning.patterns else ():
                for old in self._neighbourhood(os.path.dirname(path)).named_after(path):
                    if key := self._list_generation(old, source, log.pattern, wanted=True):
                        yield self.listing.entries[key]

    def _note_gaps(self, first_followed: Mapping[str, float]) -> None:
        """While a log's live file is not the one last read, generations may have passed unseen."""
        beginning, by_source = self._positions.beginning, self._by_source()
        unbroken = {file.source for file in self.files.values() if file.live and file.position}
        gaps = {
            source: since
            for source, since in beginning.gaps.items()
            if self._now < self._gap_ends.setdefault(source, self._now + _GAP_SECONDS)
        }
        for source in self.listing.logs.keys() - unbroken:
            if (begun := first_followed.get(self.listing.logs[source].pattern)) is not None:
                last_read = max((p.modified for p in by_source.get(source, ())), default=0)
                gaps.setdefault(source, max(begun, last_read))
                self._gap_ends[source] = self._now + _GAP_SECONDS
        self._gap_ends = {source: self._gap_ends[source] for source in gaps}
        self._positions.set_beginning(replace(beginning, gaps=gaps))

    def _find_generations(self) -> None:
        """List the copies of lost files, and the generations of each gap."""
        by_source, gaps = self._by_source(), self._positions.beginning.gaps
        known = {key for key, file in self.files.items() if file.position}
        for source, log in self.listing.logs.items():
            positions = by_source.get(source, [])
            lost = [position for position in positions if position in self._positions.orphans]
            for live_path in log.paths if lost or source in gaps else ():
                near = self._neighbourhood(os.path.dirname(live_path))
                if source in gaps:
                    rotated = [os.fsdecode(p.path) for p in positions if p.rotated]
                    for path in near.named_after(live_path) | near.named_like(rotated, live_path):
                        if (status := near.files[path]).st_mtime >= int(gaps[source]):
                            self._adopt(path, identity(status), source, by_source)
                for path in {path for orphan in lost for path in near.starting_like(orphan, known)}:
                    listed = self._list_generation(path, source, log.pattern)
                    self._match_files([listed] if listed else [])

    def _adopt(self, path: str, key: Identity, source: str, begun: Container[str]) -> None:
        """Have a file read as a generation of `source`, unless it is known to be something else."""
        file, pattern = self.files.get(key), self.listing.logs[source].pattern
        if file and (file.position or (file.live and file.source in begun)):
            return
        if file and file.live:  # it was taken for a log of its own
            del self.listing.entries[key]
        if listed := self._list_generation(path, source, pattern, wanted=True):
            self._match_files([listed])

    def _match_files(self, keys: Iterable[Identity]) -> None:
        for key in keys:
            entry = self.listing.entries[key]
            if key not in self.files:
                self.files[key] = LogFile(entry, self.open_files, lambda: self._settings, self._now)
                self.files[key].read_up_at = self.complete_at
            file = self.files[key]
            if file.position and file.entry.real_path != entry.real_path:
                self._check_move(file, entry)
            entry = self._attributed(entry, file.position)
            moved = file.entry[:-1] != entry[:-1]
            file.entry, file.listed = entry, True
            if file.observe(entry.status, self._now) and file.position:
                file.pending = True
            if moved and file.position:
                self._attach(file, file.position)

    def _check_move(self, file: LogFile, entry: Entry) -> None:
        """What looks like a move may be a new log that got the inode of a deleted one."""
        before, file.entry = file.entry, entry
        with suppress(OSError):  # reading will meet it too, and report it
            if not file.is_intact():
                self.disown(file, self._now)
        file.entry = before

    def _attributed(self, entry: Entry, position: Position | None) -> Entry:
        """A log's content stays that log's, under whatever name it is found."""
        if not position or entry.source == position.source:
            return entry
        if position.path == os.fsencode(entry.real_path) and not position.rotated:
            return entry  # it has not moved, but another pattern or link leads to it now
        if is_generation(position.source, entry.source):
            return entry
        if not self._is_followed(position.pattern, position.source):
            return entry
        return entry._replace(source=position.source, pattern=position.pattern, live=False)

    def _keep_or_release(self, file: LogFile) -> None:
        """No name leads to the file any more, but it is read to its end if it is open."""
        is_followed = self._is_followed(file.entry.pattern, file.source)
        if not (is_followed and file.is_open and (file.position or file.entry.live)):
            return self.release(file, self._now)
        changed = file.observe(os.fstat(self.open_files.descriptor(file)), self._now)
        file.pending |= changed and bool(file.position)
        if file.listed:
            file.listed, file.settled, file.changed_at = False, False, self._now
            file.pending = bool(file.position)

    def _is_followed(self, pattern: str, source: str) -> bool:
        return pattern in self._pattern_names and not is_excluded(source, self._exclusions)

    def _check_positions(self) -> None:
        for file in self.files.values():
            if file.position and not file.settled:
                with suppress(OSError):  # reading will meet it too, and report it
                    if not file.is_intact():
                        self.disown(file, self._now)
        self.outdated = False

    def _recognise_by_inode(self) -> None:
        by_inode = defaultdict(list)
        for orphan in self._positions.orphans:
            by_inode[orphan.inode].append(orphan)
        for file in self.files.values():
            try:
                for orphan in by_inode.get(file.identity[1], ()):
                    if orphan not in self._positions.orphans or file.position:
                        continue
                    if file.holds_text() and orphan.place.found_in(file.content()):
                        self._attach(file, orphan)
                    elif not file.problem and orphan.device == file.identity[0]:
                        self._positions.orphan(orphan, self._now, destroyed=True)
            except OSError:  # it moved before it could be looked at
                self.outdated = True

    def _identify(self, heirs_only: bool) -> None:
        self._recognise_by_inode()
        ends = {}
        moving = set()  # folders in which a rotation is under way, so that a copy may look new
        for file in [file for file in self.files.values() if not file.position]:
            try:
                if file.holds_text() and file.size:
                    ends[file] = lineage.end_of(file)
            except FileNotFoundError:
                moving.add(os.path.dirname(file.source))
            except OSError as error:
                file.complain(str(error.strerror))
        if ends:
            kin = lineage.Kin(self.files.values(), self._positions.orphans)
            for file in kin.originals_first(ends):
                try:
                    if os.path.dirname(file.source) not in moving:
                        self._place(file, ends[file], kin, heirs_only)
                except FileNotFoundError, Replaced:
                    moving.add(os.path.dirname(file.source))
                except OSError as error:
                    file.complain(str(error.strerror))
        self.outdated |= bool(moving)

    def _place(self, file: LogFile, end: Fingerprint, kin: lineage.Kin, heirs_only: bool) -> None:
        if kin.holds(file, end):
            return file.close()
        if not (position := kin.inheritance(file, end)):
            if not file.entry.wanted:
                return file.close()
            if heirs_only:
                return
            position = self._first_position(file)
            if position.source not in kin.begun:
                file.began_at = file.seen_at
            elif not position.place.offset:
                self._on_rotation(position.source)
        if not file.entry.live or position.place.offset:  # a copy holds lines of any age
            file.read_up_at = -math.inf
        self._attach(file, position)
        kin.add(position, file)

    def _first_position(self, file: LogFile) -> Position:
        past = self._positions.beginning.past.get(file.identity[1], 0)
        past = past if past <= file.size else 0
        if past and file.compressed:
            place = lineage.end_of(file)
        else:  # a character early, so that passing over the rest of the line loses no whole line
            width = len(file.spelling.line_ends[0])
            place = Fingerprint.at(file.content(), max(0, past // width - 1) * width)
        if not place.head.length:
            raise Replaced
        position = self._positions.create(file.source, file.entry.pattern, place)
        position.skipping = past > 0
        position.archive_size = file.size if past and file.compressed else 0
        return position

    def _attach(self, file: LogFile, position: Position) -> None:
        entry = file.entry = self._attributed(file.entry, position)
        before = astuple(position)
        position.source, position.pattern = entry.source, entry.pattern
        position.path, position.rotated = os.fsencode(entry.real_path), not entry.live
        position.device, position.inode = file.identity
        position.modified = position.modified or entry.status.st_mtime
        if before != astuple(position):
            self._positions.save(position)
        self._positions.orphans.pop(position, None)
        file.position, file.pending = position, True
