"""File names: what is excluded, and what a name suggests about rotation.

Content decides what is a copy. A name only orders generations, and vouches for those that were
written and rotated unseen, of which no content is known.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from logtopics import globs

_COMPRESSION = re.compile(r"(?<=.)\.(?:gz|bz2|xz|zstd?)\Z")
_STAMPED = re.compile(
    r"(?P<stem>.+?)(?P<stamp>(?:[-_.]\d[\d:TZ]*+)++|\.old)(?P<extension>\.[A-Za-z]+)?", re.DOTALL
)


class Generation(NamedTuple):
    live_names: tuple[str, ...]  # what the log may have been called, the longest first
    age: tuple[int, ...]  # sorts oldest first, and a live file last


@lru_cache(maxsize=16384)
def generation(name: str) -> Generation:
    """A rotated name is the live one with a stamp of numbers, at its end or before its type."""
    bare = _COMPRESSION.sub("", name)
    unpacked = [bare] if bare != name else []
    if not (parts := _STAMPED.fullmatch(bare)):
        return Generation(tuple(unpacked), (2 if unpacked else 3,))
    stem, stamp, extension = parts.groups("")
    if extension == ".old":  # as in Xorg.0.log.old, where the number is part of the name
        stem, stamp, extension = stem + stamp, extension, ""
    is_appended = not extension and bool(re.search(r"\.[A-Za-z]+\Z", stem))
    live_names = [
        stem + stamp[:cut] + extension
        for cut in reversed(range(len(stamp)))
        if stamp[cut] in "-_."
        # A plain worker-2.log is a log of its own; a dot or a whole date marks a generation.
        if unpacked or is_appended or stamp[cut] == "." or sum(map(str.isdigit, stamp[cut:])) >= 8
    ]
    numbers = [int(number) for number in re.findall(r"\d+", stamp)]
    counts_down = stamp[0] == "." and len(numbers) == 1 and numbers[0] < 10_000
    age = (1, -numbers[0]) if counts_down else (0, *numbers)
    return Generation((*unpacked, *live_names), age if live_names else (3,))


def is_generation(path: str, live_path: str) -> bool:
    return os.path.basename(live_path) in generation(os.path.basename(path)).live_names


def unnumbered(path: str) -> str:
    """What the names of one series have in common, be they archives or the logs of workers."""
    return re.sub(r"[a-f\d]*\d[a-f\d]*", "#", _COMPRESSION.sub("", path))


def are_peers(path: str, other: str) -> bool:
    return unnumbered(os.path.basename(path)) == unnumbered(os.path.basename(other))


def is_archive_name(name: str) -> bool:
    return bool(_COMPRESSION.search(name))


def oldest_first(paths: Iterable[str]) -> list[str]:
    """Bring each log's generations together and in order. The logs keep their order."""
    logs: dict[tuple[str, str], list[str]] = {}
    for path in paths:
        folder, name = os.path.split(path)
        logs.setdefault((folder, _shortest(name)), []).append(path)
    return [
        path
        for generations in logs.values()
        for path in sorted(generations, key=lambda path: generation(os.path.basename(path)).age)
    ]


def _shortest(name: str) -> str:
    return (name, *generation(name).live_names)[-1]


def walk(
    folder: str, exclusions: tuple[str, ...], on_error: Callable[[OSError], None]
) -> Iterator[tuple[str, list[str]]]:
    """Each folder from `folder` down with the names of its files. Hidden ones are left out."""
    for parent, folders, names in os.walk(folder, onerror=on_error):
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
    folder, _, name = os.path.abspath(path).rpartition("/")
    excludes = globs.matcher(_exclusion_globs(exclusions))
    return any(excludes(f"{folder}/{each}") for each in (name, *generation(name).live_names))


@lru_cache(maxsize=4)
def _exclusion_globs(exclusions: tuple[str, ...]) -> tuple[str, ...]:
    found = {os.path.expanduser(text).rstrip("/").removeprefix("./") for text in exclusions}
    found = {text if os.path.isabs(text) else f"*/{text}" for text in found}
    found |= {text.replace("/**/", "/") for text in found}
    return tuple(text + below for text in found for below in ("", "/*"))


def printable(path: str) -> str:
    """The path as one line of valid UTF-8."""
    if path.isprintable():
        return path
    text = os.fsencode(path).decode(errors="backslashreplace")
    return re.sub(r"[\0-\x1f\x7f-\x9f]", lambda control: f"\\x{ord(control[0]):02x}", text)


def paths_shown_as(name: str) -> set[str]:
    """The paths that a source's name may stand for, as it has lost what is not printable."""
    raw = re.sub(rb"\\x([0-9a-f]{2})", lambda code: bytes([int(code[1], 16)]), name.encode())
    replaced = globs.escape(name).replace("\ufffd", "*")
    return {name, os.fsdecode(raw.replace(b"\0", b"")), *globs.expand(replaced)}
