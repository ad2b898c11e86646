"""Finds the files that the followed patterns stand for, and their rotated generations."""

import errno
import glob
import os
import re
import stat
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from contextlib import suppress
from fnmatch import translate
from typing import NamedTuple

from logtopics.sources.names import generation, is_excluded, is_glob, printable, walk

Identity = tuple[int, int]  # device and inode
FolderStamp = tuple[int, int, int] | None

_OLD_FOLDER = re.compile("old|archiv|rotat|backup|bak|hist|prev", re.IGNORECASE)
_DENIED = os.strerror(errno.EACCES)
_ANY_NAME = re.compile(r"(?!\.)")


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


class _Wanted:
    """The names that are wanted in one folder, each with the pattern that wants it."""

    def __init__(self) -> None:
        self.names: dict[str, str] = {}
        self.globs: dict[re.Pattern[str], str] = {}

    def pattern_for(self, name: str) -> str | None:
        matching = (pattern for test, pattern in self.globs.items() if test.match(name))
        return self.names.get(name) or next(matching, None)


class Listing:
    def __init__(
        self, patterns: Sequence[str], exclusions: tuple[str, ...], known_sources: Container[str]
    ) -> None:
        self.entries: dict[Identity, Entry] = {}
        self.folders: dict[str, FolderStamp] = {}  # a change to one of them outdates the listing
        self.problems: dict[str, str] = {}  # by printable pattern
        self._exclusions, self._known_sources = exclusions, known_sources
        self._wanted: defaultdict[str, _Wanted] = defaultdict(_Wanted)
        self._scanned: dict[str, dict[str, os.DirEntry[str]]] = {}
        self._denied: set[str] = set()
        self._generations: dict[str, dict[str, list[str]]] = {}
        for pattern in patterns:
            self._want(pattern.removesuffix("/**"), printable(pattern))
        for folder, wanted in self._wanted.items():
            self._add_folder(folder, wanted)

    def paths(self) -> dict[Identity, str]:
        return {key: entry.path for key, entry in self.entries.items()}

    def locked_out(self) -> set[str]:
        """The patterns that a folder's permissions keep from finding anything."""
        denied = {pattern for pattern, problem in self.problems.items() if _DENIED in problem}
        return denied - {entry.pattern for entry in self.entries.values()}

    def _want(self, path: str, pattern: str) -> None:
        parent, name = os.path.split(path)
        if is_glob(path):
            test = re.compile(("" if name.startswith(".") else _ANY_NAME.pattern) + translate(name))
            for folder in self._matching_folders(parent):
                self._wanted[folder].globs.setdefault(test, pattern)
                found = self._scan(folder).values()
                trees = (item.path for item in found if test.match(item.name) and _is_folder(item))
                self._want_trees(trees, pattern)
        elif os.path.isdir(path):
            self._want_trees([path], pattern)
        else:
            self._wanted[parent].names[name] = pattern
            try:
                if not stat.S_ISREG(os.stat(path).st_mode):
                    self.problems[pattern] = "not a regular file; read pipes with scan"
            except OSError as error:
                self.problems[pattern] = str(error.strerror)

    def _want_trees(self, trees: Iterable[str], pattern: str) -> None:
        for tree in trees:
            for folder in {tree, *(folder for folder, _ in walk(tree, self._exclusions))}:
                self._wanted[folder].globs.setdefault(_ANY_NAME, pattern)

    def _matching_folders(self, path: str) -> list[str]:
        folders = [path]
        if is_glob(path):
            self._matching_folders(os.path.dirname(path))  # for their stamps
            folders = sorted(map(os.path.normpath, glob.glob(path + "/", recursive=True)))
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
            except PermissionError:
                self._denied.add(folder)
            except OSError:
                pass  # the folder may appear later
        return self._scanned[folder]

    def _generations_in(self, folder: str) -> dict[str, list[str]]:
        """By live name, the rotated files in a folder and in those that it keeps old logs in."""
        if folder not in self._generations:
            rotated = self._generations.setdefault(folder, {})
            here = self._scan(folder)
            old = [item.path for item in here.values() if _is_old_folder(item)]
            for found in (here, *map(self._scan, old)):
                for name, item in found.items():
                    live_name = generation(name).live_name
                    if live_name != name and (found is here or live_name not in found):
                        rotated.setdefault(live_name, []).append(item.path)
        return self._generations[folder]

    def _add_folder(self, folder: str, wanted: _Wanted) -> None:
        found, real_folder = self._scan(folder), os.path.realpath(folder)
        if folder in self._denied and not is_excluded(folder, self._exclusions):
            for glob_pattern in wanted.globs.values():
                self.problems[glob_pattern] = f"{printable(folder)}: {_DENIED}"
        # A file named outright can be read even where its folder cannot be listed.
        for name in sorted({*wanted.names, *(found if wanted.globs else ())}):
            if not (pattern := wanted.pattern_for(name)):
                continue
            path = source = os.path.join(folder, name)
            if (live_name := generation(name).live_name) != name and wanted.pattern_for(live_name):
                live_path = os.path.join(folder, live_name)
                if live_name in found or printable(live_path) in self._known_sources:
                    source = live_path
            if name in found and not found[name].is_symlink():
                self._add(path, os.path.join(real_folder, name), source, pattern, wanted=True)
            else:
                target = os.path.realpath(path)
                self._add(path, target, source, pattern, wanted=True)
                self._add_generations(target, source, pattern)
        for live_name in self._generations_in(folder):
            if pattern := wanted.pattern_for(live_name):
                live_path = os.path.join(folder, live_name)
                self._add_generations(live_path, live_path, pattern)

    def _add_generations(self, live_path: str, source: str, pattern: str) -> None:
        folder, live_name = os.path.split(live_path)
        for path in self._generations_in(folder).get(live_name, ()):
            self._add(path, os.path.realpath(path), source, pattern, wanted=False)

    def _add(self, path: str, real_path: str, source: str, pattern: str, wanted: bool) -> None:
        if any(is_excluded(name, self._exclusions) for name in {path, real_path, source}):
            return
        with suppress(OSError):
            status, live = os.stat(path), path == source
            rival = self.entries.get(identity(status))
            is_best_name = not rival or (live, wanted) > (rival.live, rival.wanted)
            if is_best_name and stat.S_ISREG(status.st_mode):
                entry = Entry(path, real_path, printable(source), pattern, live, wanted, status)
                self.entries[identity(status)] = entry


def _is_folder(item: os.DirEntry[str]) -> bool:
    return os.path.isdir(item) if item.is_symlink() else item.is_dir()


def _is_old_folder(item: os.DirEntry[str]) -> bool:
    return _is_folder(item) and bool(_OLD_FOLDER.search(item.name))
