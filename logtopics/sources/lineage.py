"""Decides what an unfamiliar file is: one seen before, a copy of one, or a new log.

Rotation renames, copies and compresses, and inodes are reused, so neither a name nor an inode
settles it. A file is the same file if its inode and its content agree. A file with a rotated
name is a copy if its content is that of its kin: the files that share its live name.
"""

import os
from collections.abc import Iterable

from logtopics.sources.fingerprint import END, HEAD, Fingerprint
from logtopics.sources.logfile import LogFile, Replaced
from logtopics.sources.names import generation
from logtopics.sources.positions import Position


def kin_name(path: str | bytes) -> str:
    return generation(os.path.basename(os.fsdecode(path))).live_name


def end_of(file: LogFile) -> Fingerprint:
    return Fingerprint.at(file.content(), END)


def may_be_copy(file: LogFile, followed_names: set[str]) -> bool:
    """Files such as job.1.log and job.2.log are logs of their own unless there is a job.log."""
    name = os.path.basename(file.entry.path)
    rotated = kin_name(name) != name and kin_name(name) in followed_names
    return file.compressed or rotated or not file.entry.live


def is_copy(end: Fingerprint, kin: Iterable[LogFile]) -> bool:
    """Whether a file that is still there holds all of the content that ends at `end`."""
    for original in kin:
        if original.position and original.position.place.head.agrees_with(end.head):
            try:
                if end.found_in(original.content()):
                    return True
                if not original.is_intact():
                    raise Replaced  # truncated a moment ago, so this may be its copy after all
            except PermissionError:
                continue
    return False


def inherit(file: LogFile, end: Fingerprint, orphans: Iterable[Position]) -> Position | None:
    """The position of the vanished or truncated file that this one is a copy of."""
    alike = [orphan for orphan in orphans if orphan.place.head.agrees_with(end.head)]
    alike.sort(key=lambda orphan: -orphan.place.offset)
    for orphan in alike:
        if orphan.place.found_in(file.content()):
            if orphan.archive_size and not file.compressed:
                orphan.place = end
            orphan.archive_size = file.size if orphan.archive_size and file.compressed else 0
            return orphan
    for orphan in alike:
        if not orphan.archive_size and (place := orphan.place.in_earlier_copy(file.content())):
            orphan.skipping &= place.offset == orphan.place.offset
            orphan.place = place
            return orphan
    return None


def find_restored(file: LogFile, orphans: Iterable[Position]) -> Position | None:
    """The position of a file that a restore or a remount has given a new inode."""
    path = os.fsencode(file.entry.real_path)
    for orphan in orphans:
        convincing = orphan.inode and orphan.path == path and orphan.place.offset >= HEAD
        if convincing and orphan.place.found_in(file.content()):
            return orphan
    return None
