"""Decides what an unfamiliar file is: a copy of another, the heir of a lost one, or a new log.

Rotation renames, copies and compresses, and inodes are reused, so neither a name nor an inode
settles it. A file with a rotated name is a copy if its content is that of one of its kin.
"""

import os
from collections import defaultdict
from collections.abc import Iterable

from logtopics.sources.fingerprint import END, HEAD, Fingerprint
from logtopics.sources.logfile import LogFile, Replaced
from logtopics.sources.names import generation
from logtopics.sources.positions import Position


def kin_name(path: str | bytes) -> str:
    return generation(os.path.basename(os.fsdecode(path))).live_name


def end_of(file: LogFile) -> Fingerprint:
    return Fingerprint.at(file.content(), END)


class Kin:
    """The files and lost positions that share a live name, in whatever folder."""

    def __init__(self, files: Iterable[LogFile], orphans: Iterable[Position]) -> None:
        self._holders: dict[Position, LogFile | None] = {}
        self._by_place: defaultdict[str | bytes, list[Position]] = defaultdict(list)
        self._followed_names: set[str] = set()
        for orphan in orphans:
            self.add(orphan, None)
        for file in files:
            self._followed_names.add(os.path.basename(file.source))
            if file.position:
                self.add(file.position, file)
        self.begun = {position.source for position in self._holders}

    def add(self, position: Position, holder: LogFile | None) -> None:
        self._holders[position] = holder
        self._followed_names.add(os.path.basename(position.source))
        for place in (position.source, os.path.dirname(position.path)):
            self._by_place[place].append(position)

    def may_be_copy(self, file: LogFile) -> bool:
        """Files such as job.1.log and job.2.log are logs of their own unless there is a job.log."""
        name = os.path.basename(file.entry.path)
        rotated = kin_name(name) != name and kin_name(name) in self._followed_names
        return file.compressed or rotated or not file.entry.live

    def holds(self, file: LogFile, end: Fingerprint) -> bool:
        """Whether another file that is still there holds all of this one's content."""
        for original in filter(None, map(self._holders.get, self._alike(file, end))):
            try:
                if end.found_in(original.content()):
                    return True
                if not original.is_intact():
                    raise Replaced  # truncated a moment ago, so this may be its copy after all
            except PermissionError:
                continue
        return False

    def inheritance(self, file: LogFile, end: Fingerprint) -> Position | None:
        """The position of the vanished or truncated file that this one is a copy of."""
        orphans = [position for position in self._alike(file, end) if not self._holders[position]]
        orphans.sort(key=lambda orphan: -orphan.place.offset)
        for orphan in orphans:
            if orphan.place.found_in(file.content()):
                if orphan.archive_size and not file.compressed:
                    orphan.place = end
                orphan.archive_size = file.size if orphan.archive_size and file.compressed else 0
                return orphan
        for orphan in orphans:
            if not orphan.archive_size and (place := orphan.place.in_earlier_copy(file.content())):
                orphan.skipping &= place.offset == orphan.place.offset
                orphan.place = place
                return orphan
        return None

    def restored(self, file: LogFile) -> Position | None:
        """The position of a file that a restore or a remount has given a new inode."""
        path = os.fsencode(file.entry.real_path)
        for position in self._by_place[file.source]:
            is_lost = not self._holders[position] and position.inode and position.path == path
            if (
                is_lost
                and position.place.offset >= HEAD
                and position.place.found_in(file.content())
            ):
                return position
        return None

    def _alike(self, file: LogFile, end: Fingerprint) -> list[Position]:
        """A generation's origin is near it. A file that is followed for itself may be from afar."""
        folder = os.fsencode(os.path.dirname(file.entry.real_path))
        near = dict.fromkeys(self._by_place[file.source] + self._by_place[folder])
        positions = self._holders if file.entry.live else near
        return [position for position in positions if position.place.head.agrees_with(end.head)]
