"""Keeps track of which files there are, and of which position belongs to which."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache

from logtopics.settings import InputSettings
from logtopics.sources import lineage
from logtopics.sources.backfill import bytes_to_pass_over
from logtopics.sources.fingerprint import Fingerprint
from logtopics.sources.listing import Entry, Identity, Listing, identity
from logtopics.sources.logfile import LogFile, OpenFiles, Replaced
from logtopics.sources.names import is_excluded, printable
from logtopics.sources.positions import Beginning, Position, Positions

Inodes = Callable[[str], dict[int, str]]


class Inventory:
    def __init__(self, positions: Positions, on_rotation: Callable[[str], None]) -> None:
        self.files: dict[Identity, LogFile] = {}
        self.listing = Listing((), (), ())
        self.open_files = OpenFiles(1)
        self.outdated = True
        self._positions = positions
        self._on_rotation = on_rotation
        self._unsought = list(positions.orphans)
        self._now = 0.0

    def configure(
        self, patterns: Sequence[str], settings: InputSettings, own_paths: Sequence[str]
    ) -> None:
        self._patterns, self._settings = patterns, settings
        self._pattern_names = frozenset(map(printable, patterns))
        self._exclusions = (*settings.exclude_paths, *own_paths)
        self.open_files.limit = settings.max_open_files
        self.outdated = True

    def survey(self, now: float) -> None:
        """Look at the folders afresh, and give every file with unread text a position."""
        self._now, self.outdated = now, False
        self._list()
        self._note_past()
        self._match_files_to_listing()
        self._check_positions()
        unfamiliar = [file for file in self.files.values() if not file.position]
        unsure = self._recognise_by_inode(unfamiliar)
        self._identify_all([file for file in unfamiliar if not file.position], unsure)
        self._note_past()
        self._positions.forget_old_orphans(now)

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

    def _list(self) -> None:
        """A listing made in the middle of a rotation can miss a file, so see it twice."""
        sources = {file.source for file in self.files.values()}
        sources |= {orphan.source for orphan in self._positions.orphans}
        for _ in range(4):
            previous = self.listing.paths()
            self.listing = Listing(self._patterns, self._exclusions, sources)
            if self.listing.paths() == previous:
                return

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
        past |= bytes_to_pass_over(new, self._settings)
        begun = self._pattern_names - (self.listing.locked_out() - beginning.patterns)
        self._positions.set_beginning(Beginning(begun, past))

    def _match_files_to_listing(self) -> None:
        for key, entry in self.listing.entries.items():
            if key not in self.files:
                self.files[key] = LogFile(entry, self.open_files, self._now)
            file = self.files[key]
            moved = file.entry[:-1] != entry[:-1]
            file.entry, file.listed, file.rescued = entry, True, False
            if file.observe(entry.status, self._now) and file.position:
                file.pending = True
            if moved and file.position:
                self._attach(file, file.position)
        inodes = cache(_inodes_in)
        for key in self.files.keys() - self.listing.entries.keys():
            self._keep_or_release(self.files[key], inodes)
        while self._unsought:
            self._seek(self._unsought.pop(), inodes)

    def _keep_or_release(self, file: LogFile, inodes: Inodes) -> None:
        """No pattern leads to the file any more, but it is read to its end if it can be."""
        if not self._is_followed(file.entry.pattern, file.source):
            return self.release(file, self._now)
        if file.is_open:
            changed = file.observe(os.fstat(self.open_files.descriptor(file)), self._now)
            file.pending |= changed and bool(file.position)
        else:
            found = file.position and _find(file.position, inodes)
            if not found or identity(found.status) != file.identity:
                return self.release(file, self._now)
            file.entry, file.rescued = found, True
        if file.listed:
            file.listed, file.settled, file.changed_at = False, False, self._now
            file.pending = bool(file.position)

    def _seek(self, position: Position, inodes: Inodes) -> None:
        """Look for a file that left the patterns' sight while the daemon was down."""
        if position.inode and self._is_followed(position.pattern, position.source):
            entry = _find(position, inodes)
            if entry and identity(entry.status) not in self.files:
                file = LogFile(entry, self.open_files, self._now)
                file.listed, file.rescued = False, True
                self.files[file.identity] = file

    def _is_followed(self, pattern: str, source: str) -> bool:
        return pattern in self._pattern_names and not is_excluded(source, self._exclusions)

    def _check_positions(self) -> None:
        for file in self.files.values():
            if file.position and not file.settled:
                with suppress(OSError):  # reading will meet it too, and report it
                    if not file.is_intact():
                        self.disown(file, self._now)
        self.outdated = False

    def _recognise_by_inode(self, files: Iterable[LogFile]) -> set[str]:
        """Returns the kin names of files that moved before they could be looked at."""
        by_inode = defaultdict(list)
        for orphan in self._positions.orphans:
            by_inode[orphan.inode].append(orphan)
        unsure = set()
        for file in files:
            try:
                for orphan in by_inode.get(file.identity[1], ()):
                    if orphan not in self._positions.orphans or file.position:
                        continue
                    if file.holds_text() and orphan.place.found_in(file.content()):
                        self._attach(file, orphan)
                    elif not file.problem and orphan.device == file.identity[0]:
                        self._positions.orphan(orphan, self._now, destroyed=True)
            except OSError:
                unsure.add(lineage.kin_name(file.entry.real_path))
                self.outdated = True
        return unsure

    def _identify_all(self, unfamiliar: list[LogFile], unsure: set[str]) -> None:
        strangers, kin, orphans = defaultdict(list), defaultdict(list), defaultdict(list)
        for file in unfamiliar:
            if file.rescued:
                self.release(file, self._now)
            else:
                strangers[lineage.kin_name(file.entry.real_path)].append(file)
        for file in self.files.values():
            kin[lineage.kin_name(file.entry.real_path)].append(file)
        for orphan in self._positions.orphans:
            orphans[lineage.kin_name(orphan.path)].append(orphan)
        for name in strangers.keys() - unsure:
            try:
                self._identify(strangers[name], lineage.Kin(kin[name], orphans[name]))
            except (OSError, Replaced):  # a rotation is under way
                self.outdated = True

    def _identify(self, strangers: list[LogFile], kin: lineage.Kin) -> None:
        logs = [file for file in strangers if file.holds_text() and file.size]
        ends = {file: lineage.end_of(file) for file in logs if kin.may_be_copy(file)}
        # Originals come before their copies: live files first, then the longest.
        suspects = sorted(ends, key=lambda file: (-ends[file].offset, file.compressed))
        for file in [*(file for file in logs if file not in ends), *suspects]:
            if file in ends and kin.holds(file, ends[file]):
                file.close()
                continue
            position = kin.inheritance(file, ends[file]) if file in ends else kin.restored(file)
            if not position:
                position = self._first_position(file)
                if position.source in kin.begun and not position.place.offset:
                    self._on_rotation(position.source)
            self._attach(file, position)
            kin.add(position, file)

    def _first_position(self, file: LogFile) -> Position:
        past = self._positions.beginning.past.get(file.identity[1], 0)
        past = past if past <= file.size else 0
        if past and file.compressed:
            place = lineage.end_of(file)
        else:  # a byte early, so that passing over the rest of the line loses no whole line
            place = Fingerprint.at(file.content(), max(0, past - 1))
        if not place.head.length:
            raise Replaced
        position = self._positions.create(file.source, file.entry.pattern, place)
        position.skipping = past > 0
        position.archive_size = file.size if past and file.compressed else 0
        return position

    def _attach(self, file: LogFile, position: Position) -> None:
        entry = file.entry
        before = position.source, position.pattern, position.path, position.device, position.inode
        position.source, position.pattern = entry.source, entry.pattern
        position.path = os.fsencode(entry.real_path)
        position.device, position.inode = file.identity
        if before != (position.source, position.pattern, position.path, *file.identity):
            self._positions.save(position)
        self._positions.orphans.pop(position, None)
        file.position, file.pending = position, True


def _inodes_in(folder: str) -> dict[int, str]:
    try:
        with os.scandir(folder) as found:
            return {
                item.inode(): item.path for item in found if item.is_file(follow_symlinks=False)
            }
    except OSError:
        return {}


def _find(position: Position, inodes: Inodes) -> Entry | None:
    """The file with the position's inode, under any name, in the folder where it was."""
    if path := inodes(os.path.dirname(os.fsdecode(position.path))).get(position.inode):
        with suppress(OSError):
            return Entry(path, path, position.source, position.pattern, False, False, os.stat(path))
    return None
