"""What the daemon needs of a kind of source."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Protocol

import msgspec

from logtopics.settings import Settings
from logtopics.sources.lines import Chunk

# Takes a source's name, its next lines, and when they were written: None for just now.
Feed = Callable[[str, Chunk, float | None], None]


class SourceHealth(msgspec.Struct, frozen=True):
    """One source's condition. The counts run from the start of the process."""

    name: str  # a path, "journal" or "stdin"; always valid UTF-8
    lag_bytes: int = 0  # written but not yet read
    lag_seconds: float = 0.0  # how long the reader has been behind
    error: str | None = None  # why the source cannot be read just now
    rotations: int = 0
    nul_bytes: int = 0
    read_errors: int = 0
    last_error: str | None = None  # it may have passed

    def with_error(self, error: str | None) -> SourceHealth:
        return msgspec.structs.replace(
            self,
            error=error,
            read_errors=self.read_errors + (error not in (None, self.error)),
            last_error=error or self.last_error,
        )


class Source(Protocol):
    """Follows the sources of one kind. The defaults are for a kind with nothing to say."""

    def configure(
        self, names: Sequence[str], settings: Settings, own_paths: Sequence[str]
    ) -> Sequence[str]:
        """Follow the names of this kind from now on, never `own_paths`. Returns the others."""

    def poll(self, feed: Feed, touched: Collection[str]) -> None:
        """Pass on a chunk or so of each source, and move its position past that.

        `touched` are paths that may have changed.
        """

    def next_poll(self) -> float:
        """When to poll again, if no descriptor and no folder calls for it first."""

    def is_behind(self, name: str) -> bool: ...

    def health(self) -> list[SourceHealth]: ...

    def close(self) -> None: ...

    def descriptors(self) -> Mapping[int, bool]:
        """What to wait for input on, each with whether its writer is ahead of the reading."""
        return {}

    def folders_to_watch(self) -> Mapping[str, int]:
        """Each with its inode, the most important first."""
        return {}

    def begun(self) -> Collection[str]:
        """The names that an earlier run has followed."""
        return ()

    def ended(self) -> Collection[str]:
        """The names that will never have another line."""
        return ()

    def drain(self, feed: Feed) -> None:
        """The daemon stops: pass on what could not be read again after a restart."""
        return

    def changes(self) -> Mapping[str, bytes | None]:
        """The position records that have changed since `committed` was last called."""
        return {}

    def committed(self) -> None:
        return
