"""How much of what the files already hold is passed over when a pattern is first followed."""

import time
from collections.abc import Iterable

from logtopics.settings import InputSettings
from logtopics.sources.listing import Entry
from logtopics.sources.names import is_archive_name


def bytes_to_pass_over(entries: Iterable[Entry], settings: InputSettings) -> dict[int, int]:
    """By inode."""
    seconds, size = settings.backfill_bounds()
    past: dict[int, int] = {}
    kept_of_source: dict[str, int] = {}
    for entry in sorted(entries, key=lambda entry: entry.age, reverse=True):
        kept = entry.status.st_size
        if seconds and entry.status.st_mtime < time.time() - seconds:
            kept = 0
        elif size is not None:
            room = size - kept_of_source.get(entry.source, 0)
            kept = 0 if is_archive_name(entry.path) else min(kept, room)
        kept_of_source[entry.source] = kept_of_source.get(entry.source, 0) + kept
        if kept < entry.status.st_size:
            past[entry.status.st_ino] = entry.status.st_size - kept
    return past
