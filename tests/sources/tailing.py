"""A follower driven by hand: no threads, no sleeping, and a clock that the test moves."""

import gzip
from collections import defaultdict

from logtopics.settings import InputSettings, Settings
from logtopics.sources.follow import Follower
from logtopics.sources.logfile import LINGER


def numbered(first, stop):
    return [f"event {number} happened" for number in range(first, stop)]


def append(path, lines):
    with open(path, "a") as file:
        file.writelines(line + "\n" for line in lines)


def compress(path, method=gzip.compress, suffix=".gz"):
    path.with_name(path.name + suffix).write_bytes(method(path.read_bytes()))
    path.unlink()


class Tail:
    """Like the store, it keeps lines and positions only together, and only when committed."""

    def __init__(self, *patterns, **settings):
        self.patterns = [str(pattern) for pattern in patterns]
        self.settings = Settings(input=InputSettings(**settings))
        self.now = 0.0
        self.records = {}
        self.committed = []
        self.start()

    def start(self):
        self.read = list(self.committed)
        self.follower = Follower(self.records, lambda: self.now)
        self.follow(*self.patterns)
        self.commit()

    def follow(self, *patterns):
        self.patterns = [str(pattern) for pattern in patterns]
        self.follower.follow(self.patterns, self.settings)

    def feed(self, source, chunk, written_by):
        self.written_by = written_by
        assert bytes(chunk).endswith(b"\n")
        self.read += [(source, line) for line in bytes(chunk).decode().split("\n")[:-1]]

    def poll_once(self, seconds=1.0):
        self.now += seconds
        self.follower.poll(self.feed)

    def poll(self, seconds=1.0):
        """One periodic look at the files, and then whatever turns the backlog takes."""
        self.poll_once(seconds)
        for _ in range(100):
            if self.follower.next_poll() > self.now:
                return self.lines
            self.follower.poll(self.feed)
        raise AssertionError("the follower does not come to rest")

    def settle(self):
        for _ in range(4):
            self.poll(LINGER)
        return self.lines

    def commit(self):
        merged = self.records | self.follower.changes()
        self.records = {key: value for key, value in merged.items() if value is not None}
        self.committed = list(self.read)
        self.follower.committed()

    def kill(self):
        self.follower.close()

    def stop(self):
        self.commit()
        self.kill()

    def restart(self):
        self.stop()
        self.start()

    @property
    def lines(self):
        return [line for _, line in self.read]

    @property
    def by_source(self):
        lines = defaultdict(list)
        for source, line in self.read:
            lines[source].append(line)
        return dict(lines)

    @property
    def open_paths(self):
        return {
            file.entry.real_path
            for file in self.follower.kinds[-1].inventory.open_files.descriptors
        }

    def health(self, source):
        return {health.name: health for health in self.follower.health()}[str(source)]
