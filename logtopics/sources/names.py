"""File names: what a pattern matches, and how rotation renames a log."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from fnmatch import translate
from functools import lru_cache
from typing import NamedTuple

_DATE = r"(?P<date>(?:19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d++(?:[-_.T:]\d++)*?Z?|1\d{9})"
_NUMBER = r"\.(?P<number>\d{1,4})"
_COMPRESSION = re.compile(r"(?<=.)\.(?:gz|bz2|xz|zstd?)\Z")
_ROTATED = re.compile(
    rf"(?P<stem>.+?)(?:[-_.]{_DATE})?(?:{_NUMBER})?(?P<extension>\.[A-Za-z]+)??"
    r"(?P<aside>\.(?:old|tmp|bak|backup))?",
    re.DOTALL,
)


class Generation(NamedTuple):
    live_name: str  # the name that the log had before it was rotated
    age: tuple[int, str, int]  # sorts oldest first, and the live file last


@lru_cache(maxsize=16384)
def generation(name: str) -> Generation:
    """Understands app.log.1, app.log-20300101, app.1.log and the like, compressed or not."""
    bare = _COMPRESSION.sub("", name)
    parts = _ROTATED.fullmatch(bare)
    if not parts:
        return Generation(name, (3, "", 0))
    live_name = parts["stem"] + (parts["extension"] or "")
    rank = 0 if parts["date"] else 1 if parts["number"] else 2 if live_name != name else 3
    return Generation(live_name, (rank, parts["date"] or "", -int(parts["number"] or 0)))


def is_archive_name(name: str) -> bool:
    return bool(_COMPRESSION.search(name))


def oldest_first(paths: Iterable[str]) -> list[str]:
    """Bring each log's generations together and in order. The logs keep their order."""
    logs: dict[tuple[str, str], list[str]] = {}
    for path in paths:
        folder, name = os.path.split(path)
        logs.setdefault((folder, generation(name).live_name), []).append(path)
    return [
        path
        for generations in logs.values()
        for path in sorted(generations, key=lambda path: generation(os.path.basename(path)).age)
    ]


def is_glob(pattern: str) -> bool:
    return glob.has_magic(pattern) and not os.path.lexists(pattern)


def matches(pattern: str) -> list[str]:
    """What a glob matches. Any other path stands for itself, whether it exists or not."""
    return sorted(glob.glob(pattern, recursive=True)) if is_glob(pattern) else [pattern]


def walk(folder: str, exclusions: tuple[str, ...]) -> Iterator[tuple[str, list[str]]]:
    """Each folder from `folder` down with the names of its files. Hidden ones are left out."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".") and not is_excluded(os.path.join(parent, name), exclusions)
        )
        yield parent, sorted(name for name in names if not name.startswith("."))


def is_excluded(path: str, exclusions: tuple[str, ...]) -> bool:
    """Whether a glob covers the path, a folder above it, or the log that it is a generation of."""
    if not exclusions:
        return False
    path, excludes = os.path.abspath(path), _exclusion_pattern(exclusions).match
    folder, _, name = path.rpartition("/")
    return bool(excludes(path) or excludes(f"{folder}/{generation(name).live_name}"))


@lru_cache(maxsize=4)
def _exclusion_pattern(exclusions: tuple[str, ...]) -> re.Pattern[str]:
    globs = {os.path.expanduser(text).rstrip("/").removeprefix("./") for text in exclusions}
    globs = {text if os.path.isabs(text) else f"*/{text}" for text in globs}
    globs |= {text.replace("/**/", "/") for text in globs}
    return re.compile("|".join(translate(text + below) for text in globs for below in ("", "/*")))


def printable(path: str) -> str:
    """The path as one line of valid UTF-8."""
    if path.isprintable():
        return path
    text = os.fsencode(path).decode(errors="backslashreplace")
    return re.sub(r"[\0-\x1f\x7f-\x9f]", lambda control: f"\\x{ord(control[0]):02x}", text)
