"""File names: what is excluded, and what a name suggests about rotation and about a workload.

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


# The kubelet's two layouts. A * stands where `without_replica` has put one.
_NAMESPACE, _POD = r"(?P<namespace>[a-z\d-]{1,63})", r"(?P<pod>[a-z\d.-]{1,253}\*?)"
_CONTAINER, _ROTATED = r"(?P<container>[a-z\d-]{1,63})", r"\.log(?:\.[\w.-]+)?"
_POD_LOGS = (
    (
        rf"(?P<root>.*/pods/|(?:.*/)?(?=[^/]*_(?:[a-f\d-]{{32,36}}|\*)/))"
        rf"{_NAMESPACE}_{_POD}_[^/_]+/{_CONTAINER}/(?:\d+|\*){_ROTATED}",
        "{root}{namespace}_{name}*_*/{container}/*.log",
    ),
    (
        rf"(?P<root>.*/containers/|(?:.*/)?(?=[^/]*-(?:[a-f\d]{{64}}|\*)\.log))"
        rf"{_POD}_{_NAMESPACE}_{_CONTAINER}-(?:[a-f\d]+|\*){_ROTATED}",
        "{root}{name}*_{namespace}_{container}-*.log",
    ),
)
_GENERATED = "[bcdfghjklmnpqrstvwxz2456789]"  # the alphabet of Kubernetes' random names
_REPLICA = (
    rf"-(?:(?=[a-f]*\d)[a-f\d]{{5,10}}|{_GENERATED}{{6,10}})-[a-z\d]{{5}}",  # Deployment
    rf"-\d+-{_GENERATED}{{5}}",  # CronJob, indexed Job
    rf"-{_GENERATED}{{5}}",  # DaemonSet, Job
    r"-\d+",  # StatefulSet
    rf"(?:-[a-f\d]{{1,10}})?{_GENERATED}{{5}}(?<=.{{63}})",  # any of them, cut to the longest name
)


class Workload(NamedTuple):
    """Its fields are the names of the filters and of the labels."""

    namespace: str = ""
    workload: str = ""
    container: str = ""

    def labels(self) -> dict[str, str]:
        return self._asdict() if self.workload else {}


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


def workload_of(path: str) -> Workload:
    """Empty, unless the path is that of a container's log in Kubernetes."""
    return _read_pod_path(path)[0]


def without_replica(path: str) -> str:
    """One name for a container's logs in all pods of its workload: a glob that matches them."""
    return _read_pod_path(path)[1]


@lru_cache(maxsize=1024)
def _read_pod_path(path: str) -> tuple[Workload, str]:
    for pattern, shared in _POD_LOGS if path.count("_") >= 2 else ():
        if parts := re.fullmatch(pattern, path):
            name = re.sub(rf"(?<=.)(?:{'|'.join(_REPLICA)}|\*)\Z", "", parts["pod"])
            workload = Workload(parts["namespace"], name, parts["container"])
            return workload, shared.format(name=name, **parts.groupdict())
    return Workload(), path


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
    replicas = globs.expand(name) if any(workload_of(name)) else ()
    own = (path for path in replicas if without_replica(path) == name)
    return {name, os.fsdecode(raw.replace(b"\0", b"")), *globs.expand(replaced), *own}
