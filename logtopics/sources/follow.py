"""Everything that the daemon follows: files and the journal, behind one poll."""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import chain

from logtopics.errors import LogtopicsError
from logtopics.settings import Settings
from logtopics.sources.files import FileFollower
from logtopics.sources.health import SourceHealth
from logtopics.sources.host import SYSLOG_LAYOUTS, host_logs
from logtopics.sources.journal import JournalFollower
from logtopics.sources.journalctl import JOURNAL_SOURCE
from logtopics.sources.lines import Feed


def named_sources(paths: Sequence[str], settings: Settings) -> list[str]:
    """What the command line or else the settings ask for. Nothing means the host's own logs."""
    names = list(paths) or [source.path for source in settings.sources]
    if "-" in names:
        raise LogtopicsError("standard input cannot be followed; read it with logtopics scan -")
    if settings.input.journal or (settings.input.journal_directory and not names):
        names.append(JOURNAL_SOURCE)
    return list(dict.fromkeys(names))


class Follower:
    def __init__(
        self, records: Mapping[str, bytes], clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.files = FileFollower(records, clock)
        self.journal = JournalFollower(records, clock)

    def choose(self, paths: Sequence[str], settings: Settings) -> list[str]:
        """The sources to follow. A choice among the host's logs stands, or they would repeat."""
        if names := named_sources(paths, settings):
            return names
        followed = self.files.positions.beginning.patterns
        if followed and followed <= set(chain(*SYSLOG_LAYOUTS)):
            return sorted(followed)
        return [JOURNAL_SOURCE] if self.journal.has_begun and not followed else host_logs(settings)

    def follow(
        self, sources: Sequence[str], settings: Settings, own_paths: Sequence[str] = ()
    ) -> None:
        patterns = [source for source in sources if source != JOURNAL_SOURCE]
        self.files.configure(patterns, settings, own_paths)
        self.journal.configure(JOURNAL_SOURCE in sources, settings.input)

    def poll(self, feed: Feed, touched: Collection[str] = ()) -> None:
        """Pass on at most a chunk or so of each source, and move the positions past it."""
        self.files.poll(feed, touched)
        self.journal.poll(feed)

    def next_poll(self) -> float:
        return min(self.files.next_poll(), self.journal.next_poll())

    def is_behind(self, source: str) -> bool:
        return self.journal.is_behind if source == JOURNAL_SOURCE else self.files.is_behind(source)

    def health(self) -> list[SourceHealth]:
        return self.files.health() + self.journal.health()

    def changes(self) -> dict[str, bytes | None]:
        """The position records that have changed since `committed` was last called."""
        return self.files.positions.changes() | self.journal.changes()

    def committed(self) -> None:
        self.files.positions.committed()
        self.journal.committed()

    def close(self) -> None:
        self.files.close()
        self.journal.close()
