"""Finds the files that the followed patterns stand for."""

import errno
import os
import stat
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from typing import NamedTuple

from logtopics import globs
from logtopics.sources.names import generation, is_excluded, printable, walk

Identity = tuple[int, int]  # device and inode
FolderStamp = tuple[int, int, int] | None

_DENIED = os.strerror(errno.EACCES)


class Entry(NamedTuple):
    path: str
    real_path: str
    source: str  # the printable path of the live file that this is, or is a generation of
    pattern: str  # printable
    live: bool
    wanted: bool  # it is to be read even if it is no copy of a known file
    status: os.stat_result

    @property
    def age(self) -> tuple[tuple[int, ...], int]:
        return generation(os.path.basename(self.path)).age, self.status.st_mtime_ns


class Log(NamedTuple):
    """A source's live file, which may be missing just now."""

    paths: tuple[str, ...]  # its own, and that of its target if it is a link
    pattern: str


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
        self.globs: dict[Callable[[str], bool], str] = {}

    def pattern_for(self, name: str) -> str | None:
        matching = (pattern for test, pattern in self.globs.items() if test(name))
        return self.names.get(name) or next(matching, None)


class Listing:
    def __init__(
        self, patterns: Sequence[str], exclusions: tuple[str, ...], known_sources: Container[str]
    ) -> None:
        self.entries: dict[Identity, Entry] = {}
        self.logs: dict[str, Log] = {}  # by source
        self.folders: dict[str, FolderStamp] = {}  # a change to one of them outdates the listing
        self.problems: dict[str, str] = {}  # by printable pattern
        self._exclusions, self._known_sources = exclusions, known_sources
        self._wanted: defaultdict[str, _Wanted] = defaultdict(_Wanted)
        self._scanned: dict[str, dict[str, os.DirEntry[str]]] = {}
        self._unlisted: dict[str, str] = {}  # by folder, the reason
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
        if globs.is_glob(path):
            test = globs.matcher((name,), hidden=False)
            for folder in self._matching_folders(parent, pattern):
                self._wanted[folder].globs.setdefault(test, pattern)
                found = self._scan(folder).values()
                trees = (item.path for item in found if test(item.name) and _is_folder(item))
                self._want_trees(trees, pattern)
        elif os.path.isdir(path):
            self._want_trees([path], pattern)
        else:
            self._wanted[parent].names[name] = pattern
            try:
                if stat.S_ISFIFO(mode := os.stat(path).st_mode):
                    del self._wanted[parent].names[name]  # it has a follower of its own
                elif not stat.S_ISREG(mode):
                    self.problems[pattern] = "neither a regular file nor a pipe"
            except OSError as error:
                self.problems[pattern] = str(error.strerror)

    def _want_trees(self, trees: Iterable[str], pattern: str) -> None:
        for tree in trees:
            errors: list[OSError] = []  # scanning those folders will meet them too, and report them
            folders = [folder for folder, _ in walk(tree, self._exclusions, errors.append)]
            for folder in {tree, *folders, *(error.filename for error in errors)}:
                self._wanted[folder].globs.setdefault(globs.matcher(("*",), hidden=False), pattern)

    def _matching_folders(self, path: str, pattern: str) -> list[str]:
        folders = [path]
        if globs.is_glob(path):
            for parent in self._matching_folders(os.path.dirname(path), pattern):
                self._scan(parent)
                self._report_unlisted(parent, [pattern])
            folders = globs.expand(path + "/")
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
            except FileNotFoundError, NotADirectoryError:
                pass  # the folder may appear later
            except OSError as error:
                self._unlisted[folder] = str(error.strerror)
        return self._scanned[folder]

    def _report_unlisted(self, folder: str, patterns: Iterable[str]) -> None:
        if folder in self._unlisted and not is_excluded(folder, self._exclusions):
            for pattern in patterns:
                self.problems[pattern] = f"{printable(folder)}: {self._unlisted[folder]}"

    def _add_folder(self, folder: str, wanted: _Wanted) -> None:
        found, real_folder = self._scan(folder), os.path.realpath(folder)
        self._report_unlisted(folder, wanted.globs.values())
        # A file named outright can be read even where its folder cannot be listed.
        for name in sorted({*wanted.names, *(found if wanted.globs else ())}):
            path = os.path.join(folder, name)
            logs = {
                os.path.join(folder, live_name): pattern
                for live_name in generation(name).live_names
                if (pattern := wanted.pattern_for(live_name))
            }
            if not (pattern := wanted.pattern_for(name)):
                for log, log_pattern in logs.items():
                    self.logs.setdefault(printable(log), Log((log,), log_pattern))
                continue
            known = (log for log in logs if self._is_known(log, found))
            source = next(reversed([*known]), path)
            is_link = name not in found or found[name].is_symlink()
            target = os.path.realpath(path) if is_link else os.path.join(real_folder, name)
            if source == path and not (name in found and _is_folder(found[name])):
                self.logs[printable(path)] = Log((path, target) if is_link else (path,), pattern)
            self.add(path, target, printable(source), pattern, live=source == path, wanted=True)

    def _is_known(self, log: str, found: Container[str]) -> bool:
        return os.path.basename(log) in found or printable(log) in self._known_sources

    def add(
        self, path: str, real_path: str, source: str, pattern: str, live: bool, wanted: bool
    ) -> Identity | None:
        """List a regular file, unless it is excluded or is listed under a better name."""
        if any(is_excluded(name, self._exclusions) for name in {path, real_path, source}):
            return None
        try:
            status = os.stat(path)
        except FileNotFoundError:
            return None
        except OSError as error:
            self.problems.setdefault(source, str(error.strerror))
            return None
        rival = self.entries.get(identity(status))
        if not stat.S_ISREG(status.st_mode) or (rival and (live, wanted) <= rival[4:6]):
            return None
        folder = os.path.dirname(path)
        if folder not in self.folders:
            self.folders[folder] = folder_stamp(folder)
        entry = Entry(path, real_path, source, pattern, live, wanted, status)
        self.entries[identity(status)] = entry
        return identity(status)


def _is_folder(item: os.DirEntry[str]) -> bool:
    return os.path.isdir(item) if item.is_symlink() else item.is_dir()
