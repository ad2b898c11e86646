"""Drives the topic model through the real pipeline, and invents hosts for it."""

import random
from datetime import UTC, datetime

from logtopics.mining.labels import LineFollower
from logtopics.state.snapshot import Snapshot
from logtopics.state.writer import Store
from tests.mining import as_chunk, new_pipeline

START, MINUTE, HOUR, DAY = 1_740_960_000, 60, 3600, 86_400  # from a midnight

BOOT = [
    "kernel: Booting the kernel image",
    "kernel: Memory zones initialised",
    "kernel: Probing the disk controller",
    "systemd[1]: Mounted the root volume",
    "systemd[1]: Reached target network",
    "sshd[9]: Server listening for clients",
]
LOGIN = ["sshd[5]: Accepted publickey", "systemd-logind[3]: New session opened"]
BACKUP = ["backup[7]: Dumping the tables", "uploader[8]: Archive sent offsite"]
MAIL = "mailer[4]: Queue flushed"


class Host:
    def __init__(self, online=True, engine="both", **flags):
        self.store, self.flags = Store.in_memory(), {"online": online, "engine": engine}
        self.series = {}
        self._start(flags)

    @property
    def model(self):
        return self.pipeline.topics

    def feed(self, lines, batch=100, source="log"):
        """Returns the topic that each line had on arrival."""
        topics = []
        for start in range(0, len(lines), batch):
            part, follower = lines[start : start + batch], LineFollower()
            counted = follower.take(self.pipeline.feed(source, as_chunk(part))).series.tolist()
            counted += follower.take(self.pipeline.flush(source)).series.tolist()
            self.series |= zip(map(_message, part), counted, strict=True)
            if self.flags["online"]:
                self.pipeline.sync()
                topics += self.topics(part)
        return topics

    def topics(self, lines):
        series = [self.series[_message(line)] for line in lines]
        return self.model.topic_of[self.pipeline.ledger.series["shape"][series]].tolist()

    def records(self):
        self.pipeline.commit()
        return dict(self.store.records("topics"))

    def restart(self, **flags):
        self.pipeline.commit()
        self._start(flags)

    def snapshot(self):
        self.pipeline.commit()
        return Snapshot(self.store.connection)

    def _start(self, flags):
        self.pipeline = new_pipeline(store=self.store, **(self.flags | flags))


def _message(line):
    return line.split(" ", 2)[2] if line[:1].isdigit() else line


def stamped(events, host="box"):
    """Lines in order of time, from (seconds after START, message)."""
    return [
        f"{datetime.fromtimestamp(START + int(time), UTC).isoformat()} {host} {message}"
        for time, message in sorted(events, key=lambda event: event[0])
    ]


def quiet_host(days=8, unfinished=()):
    """Events: a nightly backup of nine minutes, mail by the half hour, logins and some boots."""
    rng, events = random.Random(1), []
    for day in range(days):
        events += [(day * DAY + half * 1800 + 700, MAIL) for half in range(48)]
        events.append((day * DAY + 2 * HOUR, BACKUP[0]))
        events += [(day * DAY + 2 * HOUR + 9 * MINUTE, BACKUP[1])] * (day not in unfinished)
        for time in (day * DAY + rng.uniform(8 * HOUR, 20 * HOUR) for _ in range(3)):
            events += [(time + step, line) for step, line in enumerate(LOGIN)]
        if day % 2 == 0:
            events += [(day * DAY + 5 * HOUR + 4 * step, line) for step, line in enumerate(BOOT)]
    return events
