"""Decides what an unfamiliar file is: a copy of another, the heir of a lost one, or a new log.

Rotation renames, copies and compresses, and inodes are reused, so neither a name nor an inode
settles it: a file is a copy if all its content is that of another. But two live logs may start
alike, so a plain file that could be a log of its own needs more to speak for it.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import count

from logtopics.sources.content import open_file
from logtopics.sources.fingerprint import END, HEAD, Fingerprint, Head
from logtopics.sources.lines import CHUNK_SIZE
from logtopics.sources.logfile import LogFile, Replaced
from logtopics.sources.names import are_peers, is_archive_name, is_generation, unnumbered
from logtopics.sources.positions import Position

_ALIKE_BY_CHANCE = 256  # bytes: as much as "backup done" or a banner says


def end_of(file: LogFile) -> Fingerprint:
    return Fingerprint.at(file.content(), END)


class Kin:
    """The files and lost positions that a stranger may be a copy of."""

    def __init__(self, files: Iterable[LogFile], orphans: Iterable[Position]) -> None:
        self._holders: dict[Position, LogFile | None] = {}
        self._by_first_line: defaultdict[tuple[int, ...], list[Position]] = defaultdict(list)
        self._series: set[tuple[str, str]] = set()  # how each source's generations are named
        for orphan in orphans:
            self.add(orphan, None)
        for file in files:
            if file.position:
                self.add(file.position, file)
        self.begun = {position.source for position in self._holders}

    def add(self, position: Position, holder: LogFile | None) -> None:
        self._holders[position] = holder
        if position.rotated:
            self._series.add((position.source, _series(position.path)))
        self._by_first_line[position.place.head.line_checksums[:1]].append(position)

    def originals_first(self, ends: Mapping[LogFile, Fingerprint]) -> list[LogFile]:
        def rank(file: LogFile) -> tuple[bool, int, bool]:
            is_known_log = file.entry.live and file.source in self.begun
            return not is_known_log, -ends[file].offset, _is_generation(file)

        return sorted(ends, key=rank)

    def holds(self, file: LogFile, end: Fingerprint) -> bool:
        """Whether another file that is still there holds all of this one's content."""
        for position in self._alike(file, end):
            original = self._holders[position]
            if not original or self._is_twin(file, original, position):
                continue
            with suppress(PermissionError):
                if end.found_in(original.content()):
                    return True
                if not original.is_intact():
                    raise Replaced  # truncated a moment ago, so this may be its copy after all
        return False

    def inheritance(self, file: LogFile, end: Fingerprint) -> Position | None:
        """The position of the vanished or truncated file that this one is a copy of."""
        if restored := self._restored(file, end):
            return restored
        orphans = [
            position
            for position in self._alike(file, end)
            if not self._holders[position]
            # A new log may start as a deleted one did; a log that lives on has been rotated.
            if self._is_rotated(file, position)
            or end.offset >= HEAD
            or os.path.exists(position.source)
        ]
        orphans.sort(key=lambda orphan: -orphan.place.offset)
        for orphan in orphans:
            if orphan.place.found_in(file.content()):
                if orphan.archive_size and not file.compressed:
                    orphan.place = end
                orphan.archive_size = file.size if orphan.archive_size and file.compressed else 0
                return orphan
        for orphan in orphans if file.entry.wanted else ():
            if not orphan.archive_size and (place := orphan.place.in_earlier_copy(file.content())):
                orphan.skipping &= place.offset == orphan.place.offset
                orphan.place = place
                return orphan
        return None

    def _is_twin(self, file: LogFile, other: LogFile, position: Position) -> bool:
        """Whether the file is a log of its own even if the other holds all of it."""
        if self._is_rotated(file, position):
            return False
        if file.woke or position.source not in self.begun:
            return True
        came_together = other.began_at is not None and file.seen_at - other.began_at < 1
        # Until it has settled, it may be a copy that is being written.
        return file.settled and (came_together or file.size <= _ALIKE_BY_CHANCE)

    def _is_rotated(self, file: LogFile, original: Position) -> bool:
        return _is_generation(file) or (original.source, _series(file.entry.path)) in self._series

    def _restored(self, file: LogFile, end: Fingerprint) -> Position | None:
        """The position of a file that a restore or a remount has given a new inode."""
        path = os.fsencode(file.entry.real_path)
        for position in self._by_first_line[end.head.line_checksums[:1]]:
            is_lost = not self._holders[position] and position.inode and position.path == path
            place = position.place
            if is_lost and place.offset >= HEAD and place.found_in(file.content()):
                return position
        return None

    def _alike(self, file: LogFile, end: Fingerprint) -> list[Position]:
        """The positions in files that start as this one does, and that are not its peers."""
        first_line = end.head.line_checksums[:1]
        same_start = self._by_first_line[first_line] + self._by_first_line[()]
        positions = same_start if first_line else self._holders
        return [
            position
            for position in positions
            if position.place.head.agrees_with(end.head) and _may_stem_from(file, position)
        ]


def _series(path: str | bytes) -> str:
    return unnumbered(os.path.basename(os.fsdecode(path)))


def _is_generation(file: LogFile) -> bool:
    return file.compressed or (file.entry.wanted and not file.entry.live)


def _may_stem_from(file: LogFile, position: Position) -> bool:
    path = file.entry.path
    if not file.entry.live:  # its log is known, and a replica's may say the same
        is_beside = os.path.dirname(position.path) == os.fsencode(os.path.dirname(path))
        if position.source != file.source and not is_beside:
            return False
    elif not file.compressed and file.source == position.source:
        return False
    return file.compressed or not are_peers(path, position.source)


def without_copies(paths: Sequence[str]) -> list[str]:
    """Of files that are read once: all but the generations whose whole content another holds."""
    by_first_line, heads = defaultdict(list), {}
    for path in paths:
        with suppress(OSError), open_file(path) as content:  # reading will report it
            head = Head.of(content.read(0, HEAD))
            if head.length > _ALIKE_BY_CHANCE:
                by_first_line[head.line_checksums[:1]].append(path)
                heads[path] = head
    copies = set()
    for alike in by_first_line.values():
        for path in sorted(alike, key=is_archive_name, reverse=True):
            others = (other for other in alike if other != path and other not in copies)
            if any(heads[path].agrees_with(heads[o]) and _is_copy(path, o) for o in others):
                copies.add(path)
    return [path for path in paths if path not in copies]


def _is_copy(path: str, original: str) -> bool:
    if not (is_archive_name(path) or is_generation(path, original)):
        return False
    folders = os.path.dirname(os.path.abspath(path)), os.path.dirname(os.path.abspath(original))
    if os.path.commonpath(folders) not in folders:  # the logs of two hosts or replicas
        return False
    with suppress(OSError), open_file(path) as copy, open_file(original) as content:
        for offset in count(0, CHUNK_SIZE):
            if not (block := copy.read(offset, CHUNK_SIZE)):
                return True
            if block != content.read(offset, len(block)):
                break
    return False
