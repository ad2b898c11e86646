"""Globs, wherever a user may write one: sources, exclusions and filters."""

import os
from collections.abc import Callable
from functools import lru_cache

from wcmatch import fnmatch, glob

escape = glob.escape


def is_glob(pattern: str) -> bool:
    return glob.is_magic(pattern) and not os.path.lexists(pattern)


def expand(pattern: str) -> list[str]:
    """The paths on disk that a glob matches. Only ** crosses folders; hidden ones are left out."""
    found = glob.glob(pattern, flags=glob.GLOBSTAR | glob.FOLLOW)
    return sorted(map(os.path.normpath, found))


def covers(pattern: str, path: str) -> bool:
    """Whether a source's file, folder or glob leads to `path`."""
    pattern, path = os.path.abspath(os.path.expanduser(pattern)), os.path.abspath(path)
    if not is_glob(pattern):
        return f"{path}/".startswith(os.path.join(pattern, ""))
    return glob.globmatch(path, [pattern, f"{pattern}/**"], flags=glob.GLOBSTAR | glob.DOTGLOB)


@lru_cache(maxsize=256)
def matcher(patterns: tuple[str, ...], hidden: bool = True) -> Callable[[str], bool]:
    """Tests a name against any of the globs. A slash is a character like any other."""
    return fnmatch.compile(patterns, flags=fnmatch.DOTMATCH if hidden else 0, limit=0).match
