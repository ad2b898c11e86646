"""Everything that the daemon follows, behind one poll."""

import time
from collections.abc import Callable, Collection, Mapping, Sequence

from logtopics.settings import Settings
from logtopics.sources.files import FileFollower
from logtopics.sources.host import host_logs, is_host_choice, named_sources
from logtopics.sources.journal import JournalFollower
from logtopics.sources.pipes import PipeFollower
from logtopics.sources.source import Feed, Source, SourceHealth

Kind = Callable[[Mapping[str, bytes], Callable[[], float]], Source]
# Each takes the names that are its own, and leaves the rest to the next.
KINDS: tuple[Kind, ...] = (JournalFollower, PipeFollower, FileFollower)


class Follower:
    def __init__(
        self, records: Mapping[str, bytes], clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.kinds = [kind(records, clock) for kind in KINDS]
        self._names: Sequence[str] = ()

    def choose(self, paths: Sequence[str], settings: Settings) -> list[str]:
        """The sources to follow. A choice among the host's logs stands, or they would repeat."""
        if names := named_sources(paths, settings):
            return names
        begun = next((sorted(names) for kind in self.kinds[::-1] if (names := [*kind.begun()])), [])
        return begun if is_host_choice(begun) else host_logs(settings)

    def follow(
        self, names: Sequence[str], settings: Settings, own_paths: Sequence[str] = ()
    ) -> None:
        self._names = names
        for kind in self.kinds:
            names = kind.configure(names, settings, own_paths)

    def poll(self, feed: Feed, touched: Collection[str] = ()) -> None:
        for kind in self.kinds:
            kind.poll(feed, touched)

    def drain(self, feed: Feed) -> None:
        for kind in self.kinds:
            kind.drain(feed)

    def next_poll(self) -> float:
        return min(kind.next_poll() for kind in self.kinds)

    def descriptors(self) -> Mapping[int, bool]:
        return {key: ahead for kind in self.kinds for key, ahead in kind.descriptors().items()}

    def folders_to_watch(self) -> Mapping[str, int]:
        return {key: inode for kind in self.kinds for key, inode in kind.folders_to_watch().items()}

    def is_behind(self, name: str) -> bool:
        return any(kind.is_behind(name) for kind in self.kinds)

    def has_ended(self) -> bool:
        ended = {name for kind in self.kinds for name in kind.ended()}
        return bool(ended) and ended.issuperset(self._names)

    def health(self) -> list[SourceHealth]:
        return [health for kind in self.kinds for health in kind.health()]

    def changes(self) -> dict[str, bytes | None]:
        return {key: record for kind in self.kinds for key, record in kind.changes().items()}

    def committed(self) -> None:
        for kind in self.kinds:
            kind.committed()

    def close(self) -> None:
        for kind in self.kinds:
            kind.close()
