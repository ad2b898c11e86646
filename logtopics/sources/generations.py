"""Finds where rotation has put a log's generations, whatever their names and subfolders."""

import os
import re
from collections import defaultdict, deque
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import islice, takewhile
from operator import eq

from logtopics.sources.content import open_file
from logtopics.sources.fingerprint import HEAD, Head
from logtopics.sources.listing import Identity, identity
from logtopics.sources.names import are_peers, generation, is_archive_name, is_excluded, unnumbered
from logtopics.sources.positions import Position

_MOST_NAMES_BELOW = 20_000  # a log may lie at the top of any tree


class Neighbourhood:
    """The files in a log's folder and, nearest and latest first, in the folders below it."""

    def __init__(self, folder: str, exclusions: tuple[str, ...]) -> None:
        self.files: dict[str, os.stat_result] = {}
        self._folder, self._exclusions = folder, exclusions
        waiting, room = deque([folder]), _MOST_NAMES_BELOW
        while waiting and room > 0:
            parent = waiting.popleft()
            found = list(_contents(parent, None if parent == folder else room))
            room -= len(found) if parent != folder else 0
            for item, status in sorted(found, key=lambda item: -item[1].st_mtime):
                if item.is_file():
                    self.files[item.path] = status
                elif item.is_dir() and not is_excluded(item.path, exclusions):
                    may_loop = item.is_symlink() and parent != folder
                    waiting += [] if may_loop else [item.path]
        self.by_inode = {status.st_ino: path for path, status in reversed(self.files.items())}
        self._unopened = sorted(self.files, key=lambda path: self.files[path].st_mtime)
        self._by_first_line: defaultdict[tuple[int, ...], list[str]] = defaultdict(list)

    def named_after(self, log: str) -> set[str]:
        return self._by_live_name.get(os.path.basename(log), set())

    def named_like(self, generations: Iterable[str], log: str) -> set[str]:
        """The files that differ from a known generation only in what is not from the log's name."""
        series = set()
        for path in generations:
            # The target of a link that has moved is named like a live file.
            if is_archive_name(path) or not are_peers(path, log):
                pairs = zip(_words(path), _words(log), strict=False)
                shared = tuple(word for word, _ in takewhile(lambda pair: eq(*pair), pairs))
                series |= {(scheme, shared) for scheme in self._schemes(path)}
        return {
            path
            for scheme, shared in series
            for path in self._by_scheme.get((scheme, shared[:1]), ())
            if _words(path)[: len(shared)] == shared
        }

    def starting_like(self, lost: Position, known: Container[Identity]) -> list[str]:
        """The files that may be copies of the one that a position was in."""
        # Some compressors keep a file's time only to the second.
        while self._unopened and self.files[self._unopened[-1]].st_mtime >= int(lost.modified):
            status = self.files[path := self._unopened.pop()]
            # The daemon's database is excluded, and merely opening it would drop its locks.
            if identity(status) in known or is_excluded(os.path.realpath(path), self._exclusions):
                continue
            head = _head(path, (status.st_ino, status.st_size, status.st_ctime_ns))
            for key in {head.line_checksums[:1], ()} if head and head.length else ():
                self._by_first_line[key].append(path)
        return self._by_first_line[lost.place.head.line_checksums[:1]]

    @cached_property
    def _by_live_name(self) -> dict[str, set[str]]:
        """A file may be a generation of several logs, up to the closest fit that is there."""
        named = defaultdict(set)
        for path in self.files:
            folder, name = os.path.split(path)
            for live_name in generation(name).live_names:
                is_beside = f"{folder}/{live_name}" in self.files
                if folder == self._folder or not is_beside:
                    named[live_name].add(path)
                is_there = is_beside or f"{self._folder}/{live_name}" in self.files
                if is_there and not generation(live_name).live_names:
                    break
        return named

    @cached_property
    def _by_scheme(self) -> dict[tuple[str, tuple[str, ...]], list[str]]:
        series = defaultdict(list)
        for path in self.files:
            for scheme in self._schemes(path):
                for first_word in ((), _words(path)[:1]):
                    series[scheme, first_word].append(path)
        return series

    @cached_property
    def _first_words(self) -> set[str]:
        return {_words(path)[0] for path in self.files if not is_archive_name(path)}

    def _schemes(self, path: str) -> list[str]:
        """All but the numbers; and for an archive that is named after nothing, just its folder."""
        scheme = unnumbered(path.removeprefix(self._folder))
        is_free = is_archive_name(path) and _words(path)[0] not in self._first_words
        return [scheme, os.path.dirname(scheme)] if is_free else [scheme]


@lru_cache(maxsize=1024)
def _head(path: str, stamp: object) -> Head | None:
    with suppress(OSError), open_file(path) as content:  # most neighbours are none of ours
        return Head.of(content.read(0, HEAD))
    return None


def _words(path: str) -> tuple[str, ...]:
    return tuple(re.split(r"[-_.]", os.path.basename(path)))


def _contents(folder: str, most: int | None) -> Iterator[tuple[os.DirEntry[str], os.stat_result]]:
    with suppress(OSError), os.scandir(folder) as found:
        for item in islice(found, most):
            with suppress(OSError):  # gone since
                if not item.name.startswith("."):
                    yield item, item.stat()
