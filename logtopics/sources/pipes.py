"""Follows standard input and named pipes, whose lines can be read only once."""

import fcntl
import os
import select
import stat
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress

from logtopics.durations import parse_duration
from logtopics.settings import Settings
from logtopics.sources import formats
from logtopics.sources.content import READING
from logtopics.sources.lines import CHUNK_SIZE, LineStream
from logtopics.sources.names import printable
from logtopics.sources.source import Feed, Source, SourceHealth

STDIN, STDIN_SOURCE = "-", "stdin"
_FLOOD_BYTES = 1 << 15
_PAUSE_SECONDS = 1.0  # after which a writer is done with the backlog that it may begin with


class Inlet:
    """The reading end of a pipe. It never blocks, and leaves the flags that it shares alone."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self.is_flooded = False
        self._poller = select.poll()
        self._poller.register(descriptor, select.POLLIN)
        with suppress(OSError):  # it is no pipe, or the user's quota of pipe memory is used up
            fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, CHUNK_SIZE)

    def read_into(self, view: memoryview) -> int | None:
        """As much as is there and fits; None if that is nothing, and 0 at the end."""
        filled, count = 0, None
        while filled < len(view) and count != 0 and self._poller.poll(0):
            count = os.readv(self.descriptor, [view[filled:]])
            filled += count
        self.is_flooded = filled >= _FLOOD_BYTES
        return filled or count


class _Pipe:
    """One writer's stream, from its first byte to its end."""

    def __init__(self, path: str, encoding: str | None) -> None:
        self.inlet = Inlet(os.dup(0) if path == STDIN else os.open(path, READING))
        self.inode = os.fstat(self.inlet.descriptor).st_ino
        self.lines = LineStream(self.inlet.read_into, encoding)
        self.last_burst: float | None = None  # when the first lines came, or a flood of them

    def written_by(self, now: float) -> float | None:
        """`kubectl logs -f` and its like begin with old lines, which come all at once."""
        if self.last_burst is None or self.inlet.is_flooded:
            self.last_burst = now
        return None if now - self.last_burst >= _PAUSE_SECONDS else time.time()


class PipeFollower(Source):
    def __init__(self, records: Mapping[str, bytes], clock: Callable[[], float]) -> None:
        self._clock = clock
        self._pipes: dict[str, _Pipe] = {}
        self._health: dict[str, SourceHealth] = {}
        self._paths: dict[str, str] = {}  # as the user named them, and in full
        self._ended: set[str] = set()
        self._next_look = float("-inf")

    def configure(
        self, names: Sequence[str], settings: Settings, own_paths: Sequence[str]
    ) -> Sequence[str]:
        self._settings, self._next_look = settings, float("-inf")
        self._paths = {
            name: name if name == STDIN else os.path.abspath(os.path.expanduser(name))
            for name in names
        }
        for name in self._health.keys() - self._paths.keys():
            self._close(name)
            del self._health[name]
        self._look(self._clock())
        return [name for name in names if name != STDIN]  # a path may be a file tomorrow

    def poll(self, feed: Feed, touched: Collection[str]) -> None:
        if (now := self._clock()) >= self._next_look:
            self._look(now)
        for name, pipe in list(self._pipes.items()):
            try:
                chunk = pipe.lines.read()
            except OSError as error:
                self._note(name, str(error.strerror))
                chunk, pipe.lines.ended = pipe.lines.rest(), True
            if pipe.lines.kind != formats.TEXT:  # it is read on, so that its writer is not held up
                self._note(name, f"{pipe.lines.kind} data cannot be followed")
            elif chunk:
                self._note(name, self._health[name].error if pipe.lines.ended else None)
                feed(self._health[name].name, chunk, pipe.written_by(now))
            if pipe.lines.ended:
                self._await_next_writer(name)

    def drain(self, feed: Feed) -> None:
        self.poll(feed, ())
        for name, pipe in self._pipes.items():
            if pipe.lines.kind == formats.TEXT and (chunk := pipe.lines.rest()):
                feed(self._health[name].name, chunk, time.time())

    def next_poll(self) -> float:
        return self._next_look

    def is_behind(self, name: str) -> bool:
        flooded = (key for key, pipe in self._pipes.items() if pipe.inlet.is_flooded)
        return any(self._health[key].name == name for key in flooded)

    def descriptors(self) -> Mapping[int, bool]:
        return {pipe.inlet.descriptor: pipe.inlet.is_flooded for pipe in self._pipes.values()}

    def health(self) -> list[SourceHealth]:
        return list(self._health.values())

    def ended(self) -> Collection[str]:
        return self._ended

    def close(self) -> None:
        for name in list(self._pipes):
            self._close(name)

    def _look(self, now: float) -> None:
        """A pipe may be made, removed or made anew at any time."""
        self._next_look = now + parse_duration(self._settings.input.poll_interval)
        for name, path in self._paths.items():
            if name in self._ended:
                continue
            pipe, inode = self._pipes.get(name), _inode_of_pipe(path)
            if pipe and (name == STDIN or pipe.lines.has_begun or inode == pipe.inode):
                continue  # a pipe that has lost its name is read until its writer is done
            self._close(name)
            if inode or name == STDIN:
                self._open(name)
            else:
                self._health.pop(name, None)

    def _open(self, name: str) -> None:
        path = self._paths[name]
        source = STDIN_SOURCE if name == STDIN else printable(path)
        self._health.setdefault(name, SourceHealth(source))
        try:
            self._pipes[name] = _Pipe(path, self._settings.for_source(source).encoding)
        except OSError as error:
            self._note(name, str(error.strerror))

    def _await_next_writer(self, name: str) -> None:
        old, path = self._pipes.pop(name), self._paths[name]
        # Open anew before closing, or a writer that came just now would find no reader.
        if name != STDIN and _inode_of_pipe(os.path.realpath(path)):
            self._open(name)
        elif name == STDIN or _inode_of_pipe(path):  # as from the shell's <(command)
            self._ended.add(name)
        os.close(old.inlet.descriptor)

    def _note(self, name: str, error: str | None) -> None:
        self._health[name] = self._health[name].with_error(error)

    def _close(self, name: str) -> None:
        if pipe := self._pipes.pop(name, None):
            os.close(pipe.inlet.descriptor)


def _inode_of_pipe(path: str) -> int | None:
    with suppress(OSError):  # the follower of files reports it
        status = os.stat(path)
        return status.st_ino if stat.S_ISFIFO(status.st_mode) else None
    return None
