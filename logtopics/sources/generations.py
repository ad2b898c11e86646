"""Finds where rotation has put a log's generations, whatever their names and subfolders."""

import os
import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice, takewhile
from typing import NamedTuple

from logtopics.sources.content import open_file
from logtopics.sources.fingerprint import HEAD, Head
from logtopics.sources.names import are_peers, generation, is_archive_name, is_excluded, unnumbered
from logtopics.sources.positions import Position

_MOST_NAMES_BELOW = 20_000  # a log may lie at the top of any tree


class Neighbour(NamedTuple):
    path: str
    status: os.stat_result


class Neighbourhood:
    """The files in a log's folder and, nearest and latest first, in the folders below it."""

    def __init__(self, folder: str, exclusions: tuple[str, ...]) -> None:
        self.files: list[Neighbour] = []
        self._folder, self._exclusions = folder, exclusions
        waiting, room = deque([folder]), _MOST_NAMES_BELOW
        while waiting and room > 0:
            parent = waiting.popleft()
            found = list(_contents(parent, None if parent == folder else room))
            room -= len(found) if parent != folder else 0
            found.sort(key=lambda item: -item[1].st_mtime)
            for item, status in found:
                if item.is_file():
                    self.files.append(Neighbour(item.path, status))
                elif item.is_dir() and not is_excluded(item.path, exclusions):
                    is_loop = item.is_symlink() and parent != folder
                    waiting += [] if is_loop else [item.path]
        self.by_inode = {file.status.st_ino: file for file in reversed(self.files)}
        plain = (file.path for file in self.files if not is_archive_name(file.path))
        self._first_words = set(map(_first_word, plain))
        self._paths = {file.path for file in self.files}
        self._by_live_name: defaultdict[str, set[str]] = defaultdict(set)
        for path in self._paths:
            for live_name in self._live_names(path):
                self._by_live_name[live_name].add(path)
        self.files.sort(key=lambda file: -file.status.st_mtime)

    def written_since(self, moment: float) -> Iterator[Neighbour]:
        return takewhile(lambda file: file.status.st_mtime >= moment, self.files)

    def named_after(self, log: str) -> set[str]:
        return self._by_live_name[os.path.basename(log)]

    def _live_names(self, path: str) -> Iterator[str]:
        """The logs that a file may be a generation of, up to the closest fit that is there."""
        folder, name = os.path.split(path)
        for live_name in generation(name).live_names:
            is_beside = f"{folder}/{live_name}" in self._paths
            if folder == self._folder or not is_beside:
                yield live_name
            is_there = is_beside or f"{self._folder}/{live_name}" in self._paths
            if is_there and not generation(live_name).live_names:
                return

    def kinship(self, log: str, generations: Iterable[str]) -> Callable[[str], bool]:
        """Tests whether a file is named after the log, or as its known generations are."""
        # The target of a link that has moved is named like a live file.
        known = (path for path in generations if is_archive_name(path) or not are_peers(path, log))
        schemes, named = set[str]().union(*map(self._schemes, known)), self.named_after(log)
        return lambda path: path in named or bool(schemes and schemes & self._schemes(path))

    def starts_like(self, file: Neighbour, positions: Iterable[Position]) -> bool:
        """Whether the file may be a copy of one that these positions were in."""
        path, status = file
        heads = [p.place.head for p in positions if status.st_mtime >= int(p.modified)]
        # The daemon's database is excluded, and merely opening it would drop its locks.
        if not heads or is_excluded(os.path.realpath(path), self._exclusions):
            return False
        head = _head(path, (status.st_ino, status.st_size, status.st_ctime_ns))
        return bool(head and head.length and any(map(head.agrees_with, heads)))

    def _schemes(self, path: str) -> set[str]:
        """What one log's archives share: all but the numbers, or the folder if names are free."""
        folder, name = os.path.split(unnumbered(path.removeprefix(self._folder)))
        is_free = is_archive_name(path) and _first_word(path) not in self._first_words
        return {f"{folder}/{name}", folder} if is_free else {f"{folder}/{name}"}


@lru_cache(maxsize=1024)
def _head(path: str, stamp: object) -> Head | None:
    with suppress(OSError), open_file(path) as content:  # most neighbours are none of ours
        return Head.of(content.read(0, HEAD))
    return None


def _first_word(path: str) -> str:
    return re.split(r"[-_.]", os.path.basename(path))[0]


def _contents(folder: str, most: int | None) -> Iterator[tuple[os.DirEntry[str], os.stat_result]]:
    with suppress(OSError), os.scandir(folder) as found:
        for item in islice(found, most):
            with suppress(OSError):  # gone since
                if not item.name.startswith("."):
                    yield item, item.stat()
