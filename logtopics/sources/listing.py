"""Finds the files that the followed patterns stand for, and their rotated generations."""

import glob
import os
import re
import stat
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from fnmatch import translate
from typing import NamedTuple

from logtopics.sources.names import generation, is_excluded, is_glob, printable, walk

Identity = tuple[int, int]  # device and inode
FolderStamp = tuple[int, int, int] | None
Wanted = Callable[[str], object]

_OLD_FOLDER = re.compile("old|archiv|rotat|backup|bak|hist|prev", re.IGNORECASE)


class Entry(NamedTuple):
    path: str
    real_path: str
    source: str  # the printable path of the live file that this is, or is a generation of
    pattern: str  # printable
    live: bool
    wanted: bool  # the pattern matches this very name
    status: os.stat_result

    @property
    def age(self) -> tuple[int, str, int]:
        return generation(os.path.basename(self.path)).age


def identity(status: os.stat_result) -> Identity:
    return status.st_dev, status.st_ino


def folder_stamp(folder: str) -> FolderStamp:
    try:
        status = os.stat(folder)
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_ctime_ns


class Listing:
    def __init__(
        self, patterns: Sequence[str], exclusions: tuple[str, ...], known_sources: Container[str]
    ) -> None:
        self.entries: dict[Identity, Entry] = {}
        self.folders: dict[str, FolderStamp] = {}  # a change to one of them outdates the listing
        self.problems: dict[str, str] = {}  # by pattern or path, printable
        self._exclusions = exclusions
        self._known_sources = known_sources
        self._scanned: dict[str, dict[str, os.DirEntry[str]]] = {}
        self._generations: dict[str, dict[str, list[str]]] = {}
        for pattern in patterns:
            self._pattern = printable(pattern)
            for folder, wanted in self._places(pattern):
                self._add_folder(folder, wanted)
            if not is_glob(pattern) and not os.path.isdir(pattern):
                self._add_named(pattern)

    def paths(self) -> dict[Identity, str]:
        return {key: entry.path for key, entry in self.entries.items()}

    def _places(self, pattern: str) -> Iterator[tuple[str, Wanted]]:
        """Each folder to look in, with a test of the names that are wanted there."""
        pattern = pattern.removesuffix("/**")
        parent, name = os.path.split(pattern)
        trees = [pattern] if os.path.isdir(pattern) else []
        if is_glob(pattern):
            hidden = "" if name.startswith(".") else r"(?!\.)"
            wanted = re.compile(hidden + translate(name)).match
            for folder in self._matching_folders(parent):
                yield folder, wanted
                found = self._scan(folder).values()
                trees += [item.path for item in found if wanted(item.name) and _is_folder(item)]
        elif not trees:
            yield parent, lambda found: found == name
        for tree in trees:
            self._scan(tree)
            for folder, _ in walk(tree, self._exclusions):
                yield folder, lambda found: not found.startswith(".")

    def _matching_folders(self, pattern: str) -> list[str]:
        folders = [pattern]
        if is_glob(pattern):
            self._matching_folders(os.path.dirname(pattern))  # for their stamps
            folders = sorted(map(os.path.normpath, glob.glob(pattern + "/", recursive=True)))
        for folder in folders:
            self.folders.setdefault(folder, folder_stamp(folder))
        return folders

    def _scan(self, folder: str) -> dict[str, os.DirEntry[str]]:
        if folder not in self._scanned:
            self.folders.setdefault(folder, folder_stamp(folder))
            self._scanned[folder] = {}
            try:
                with os.scandir(folder) as found:
                    self._scanned[folder] = {item.name: item for item in found}
            except PermissionError as error:
                self.problems[self._pattern] = f"{printable(folder)}: {error.strerror}"
            except OSError:
                pass  # the folder may appear later
        return self._scanned[folder]

    def _generations_in(self, folder: str) -> dict[str, list[str]]:
        """By live name, the rotated files in a folder and in those that it keeps old logs in."""
        if folder not in self._generations:
            rotated = self._generations.setdefault(folder, {})
            here = self._scan(folder)
            old = [item for item in here.values() if _OLD_FOLDER.search(item.name)]
            readable = [item.path for item in old if os.access(item.path + "/", os.R_OK)]
            for found in (here, *map(self._scan, readable)):
                for name, item in found.items():
                    live_name = generation(name).live_name
                    if live_name != name and (found is here or live_name not in found):
                        rotated.setdefault(live_name, []).append(item.path)
        return self._generations[folder]

    def _add_folder(self, folder: str, wanted: Wanted) -> None:
        found, real_folder = self._scan(folder), os.path.realpath(folder)
        for name, item in found.items():
            if not wanted(name):
                continue
            live_name, source = generation(name).live_name, item.path
            if live_name != name and wanted(live_name):
                live_path = os.path.join(folder, live_name)
                if live_name in found or printable(live_path) in self._known_sources:
                    source = live_path
            live = source == item.path
            if item.is_symlink():
                self._add_link(item.path, source, live)
            else:
                self._add(item.path, os.path.join(real_folder, name), source, live, wanted=True)
        for live_name in self._generations_in(folder):
            if wanted(live_name):
                self._add_generations(folder, live_name, os.path.join(folder, live_name))

    def _add_link(self, path: str, source: str, live: bool) -> None:
        target = os.path.realpath(path)
        self._add(path, target, source, live, wanted=True)
        self._add_generations(*os.path.split(target), source)

    def _add_generations(self, folder: str, live_name: str, source: str) -> None:
        for path in self._generations_in(folder).get(live_name, ()):
            self._add(path, os.path.realpath(path), source, live=False, wanted=False)

    def _add_named(self, path: str) -> None:
        """A file named outright can be read even where its folder cannot be listed."""
        self.problems.pop(self._pattern, None)
        self._add(path, os.path.realpath(path), path, live=True, wanted=True)
        try:
            if not stat.S_ISREG(os.stat(path).st_mode):
                self.problems[self._pattern] = "not a regular file; read pipes with scan"
        except OSError as error:
            self.problems[self._pattern] = str(error.strerror)

    def _add(self, path: str, real_path: str, source: str, live: bool, wanted: bool) -> None:
        if any(is_excluded(name, self._exclusions) for name in {path, source}):
            return
        with suppress(OSError):
            status = os.stat(path)
            rival = self.entries.get(identity(status))
            if stat.S_ISREG(status.st_mode) and (
                not rival or (live, wanted) > (rival.live, rival.wanted)
            ):
                entry = Entry(
                    path, real_path, printable(source), self._pattern, live, wanted, status
                )
                self.entries[identity(status)] = entry


def _is_folder(item: os.DirEntry[str]) -> bool:
    return os.path.isdir(item) if item.is_symlink() else item.is_dir()
