"""Replays months of pods that come and go on one Kubernetes node, through the running daemon.

python -m benchmarks.churn [flags of `logtopics run`]

Each day brings new pods, whose files replace those of the day before. Each week a release
rewords a part of every workload's statements. It fails on any overflow, on any message under
cluster="other", on a line that is not counted once, and on memory that keeps growing.
"""

import argparse
import random
import shutil
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from benchmarks.footprint import counter, megabytes
from logtopics.state.reader import read_state
from logtopics.state.snapshot import Snapshot
from logtopics.tokens.vocabulary import listed_words
from tests.daemon import Daemon, append, wait_until

DAY = 86400
WORKLOADS, STATEMENTS, REWORDED = 30, 40, 0.5  # statements of each, and their share in a week
LINES_PER_POD = 50
GENERATED = "bcdfghjklmnpqrstvwxz2456789"
WORDS = sorted(word for word in listed_words() if len(word) > 3)
ENDINGS = ("", "in {n} ms", "for {name}", "from 10.0.{n}.7", "id={id}", "on {pod}", "{n} of 300")
FLAT = 1.05  # the last third's peak over that of the third before it, when the history is full


class Workload:
    def __init__(self, number: int, draw: random.Random) -> None:
        self._draw = draw
        self._folder = f"team{number % 5}_{draw.choice(WORDS)}-{draw.choice(WORDS)}"
        self._statements = [self._statement() for _ in range(STATEMENTS)]
        self._version = self._generated(10)

    def release(self) -> None:
        self._version = self._generated(10)
        for place in self._draw.sample(range(STATEMENTS), int(REWORDED * STATEMENTS)):
            self._statements[place] = self._statement()

    def run_pod(self, logs: Path, start: float) -> Path:
        pod = f"{self._folder}-{self._version}-{self._generated(5)}"
        folder = logs / f"{pod}_{uuid.UUID(int=self._draw.getrandbits(128))}"
        (folder / "app").mkdir(parents=True)
        append(folder / "app/0.log", self._lines(pod.partition("_")[2], start))
        return folder

    def _lines(self, pod: str, start: float) -> Iterator[str]:
        draw = self._draw
        for second in sorted(draw.sample(range(DAY), LINES_PER_POD)):
            name = "".join(draw.choices("abcdefghijklmnopqrstuvwxyz", k=7))
            values = {"n": draw.randrange(250), "id": f"{draw.getrandbits(64):x}", "pod": pod}
            message = draw.choice(self._statements).format(name=name, **values)
            moment = datetime.fromtimestamp(start + second, UTC)
            yield f"{moment:%Y-%m-%dT%H:%M:%S}.000000001Z stdout F {message}"

    def _statement(self) -> str:
        (level,) = self._draw.choices(("INFO", "WARN", "ERROR"), (16, 3, 1))
        words = self._draw.sample(WORDS, self._draw.randint(3, 6))
        return " ".join((level, *words, self._draw.choice(ENDINGS)))

    def _generated(self, length: int) -> str:
        return "".join(self._draw.choices(GENERATED, k=length))


def has_stored(daemon: Daemon, lines: int) -> bool:
    """Asks the state, since constant scraping would be most of the daemon's work."""
    time.sleep(0.2)
    with read_state(daemon.state) as connection:
        return Snapshot(connection).lines >= lines


def replay(folder: Path, days: int, pods_a_day: int, flags: list[str]) -> list[str]:
    """Gives what went wrong."""
    draw, logs = random.Random(0), folder / "pods"
    workloads = [Workload(number, draw) for number in range(WORKLOADS)]
    start, written, resident, pods, other = int(time.time()) - days * DAY, 0, [], [], 0.0
    logs.mkdir()
    print("day     lines  clusters  shapes  sources  series  other  overflow   MB")
    with Daemon(folder, logs, *flags) as daemon:
        for day in range(days):
            for workload in workloads if day and day % 7 == 0 else ():
                workload.release()
            for pod in pods:
                shutil.rmtree(pod)
            pods = [
                workloads[number % WORKLOADS].run_pod(logs, start + day * DAY)
                for number in range(pods_a_day)
            ]
            written += pods_a_day * LINES_PER_POD
            wait_until(partial(has_stored, daemon, written), 600)
            resident.append(megabytes(daemon, "VmRSS"))
            if day % 7 == 6 or day == days - 1:
                daemon.wait_for("logtopics_messages_total", written)
                status, series = daemon.query("status"), counter(daemon, "logtopics_series")
                other = max(
                    other, daemon.total("logtopics_cluster_messages_total", cluster="other")
                )
                print(
                    f"{day + 1:3} {written:9,} {status['clusters']:9,} "
                    f"{status['caps']['shapes']['used']:7,} {len(status['sources']):8,} "
                    f"{series:7,.0f} {other:6,.0f} {status['overflow']:9,} {resident[-1]:4.0f}",
                    flush=True,
                )
        daemon.stop()
        status = daemon.query("status")
    middle, last = max(resident[days // 3 : -days // 3]), max(resident[-days // 3 :])
    print(f"peak of {middle:.0f} MB in the second third, and {last:.0f} MB in the last")
    faults = {
        "overflow": status["overflow"],
        'messages under cluster="other"': other,
        "lines lost or repeated": status["messages"] != written,
        "memory that grows": last > FLAT * middle,
    }
    return [fault for fault, is_found in faults.items() if is_found]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=90)
    parser.add_argument("--pods", type=int, default=150, help="new ones a day")
    options, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        if faults := replay(Path(folder), options.days, options.pods, flags):
            sys.exit(f"failed: {', '.join(faults)}")


if __name__ == "__main__":
    main()
