"""Times every interface against Drain3, on one core, and prints the table in docs/speed.md.

python -m benchmarks.speed MESSAGES [--samples FOLDER] [--rows NAME...] [--lines N]

Messages come from the logs in the folder MESSAGES. Web requests, Java frames and journal entries
come from --samples. A rate counts a whole process, less the same command's time on ten lines.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import islice
from pathlib import Path
from statistics import median

from isal import igzip

from benchmarks import footprint, workloads
from tests.daemon import LOGTOPICS, Daemon

PEER_LINES = 200_000
RUNS = 3
RESTART_SHAPES = 44_000
CORES = os.sched_getaffinity(0)
DRAIN = [sys.executable, "-m", "benchmarks.drain"]
EMBEDDED = [sys.executable, "-m", "benchmarks.embedded"]
SCAN, LABEL = [LOGTOPICS, "scan"], [LOGTOPICS, "label"]
_DECODE = """import sys, msgspec
for line in open(sys.argv[1], "rb"): msgspec.json.decode(line)"""
_GUNZIP = """import sys, isal.igzip
with isal.igzip.open(sys.argv[1]) as file:
    while file.read(1 << 20): pass"""


class Bench:
    """Times commands, with scratch files in `folder`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def head(self, path: Path, lines: int) -> Path:
        target = self.folder / f"head-{lines}-{path.name}"
        opener = igzip.open if path.suffix == ".gz" else open
        with opener(path, "rb") as source, opener(target, "wb") as part:
            part.writelines(islice(source, lines))
        return target

    def run(self, command: list, path: Path, **environment: str) -> tuple[float, float]:
        """Seconds and peak megabytes of one process, with its input in the page cache."""
        for file in path.iterdir() if path.is_dir() else [path]:
            subprocess.run(["cat", file], stdout=subprocess.DEVNULL, check=True)
        with (self.folder / "output").open("wb") as output:
            started = time.perf_counter()
            process = subprocess.Popen(
                [*command, path], stdout=output, env=os.environ | environment
            )
            # Not wait4's figure: that starts from the size of this process.
            peak = 0.0
            while process.poll() is None:
                peak = peak_megabytes(process.pid) or peak
                time.sleep(0.005)
            seconds = time.perf_counter() - started
        assert process.returncode == 0, command
        return seconds, peak

    def seconds(self, command: list, path: Path) -> float:
        ten = self.head(path, 10)
        self.run(command, ten)
        start_up = median(self.run(command, ten)[0] for _ in range(RUNS))
        return median(self.run(command, path)[0] for _ in range(RUNS)) - start_up


class Generated(Bench):
    def __init__(self, maker: Callable[[], workloads.Maker], folder: Path, lines: int) -> None:
        self.maker, self.folder, self.lines = maker, folder, lines
        self.log = cache(self._log)

    def _log(self, kind: str, lines: int) -> Path:
        path = self.folder / f"{kind}-{lines}.log"
        workloads.write(self.maker(), kind, lines, path, PEER_LINES)
        return path

    def versus(
        self,
        name: str,
        path: Path,
        lines: int,
        seconds: float,
        peer_lines: int = PEER_LINES,
        note: str = "",
    ) -> None:
        peer_lines = min(peer_lines, lines)
        peer = peer_lines / self.seconds(DRAIN, self.head(Path(f"{path}.bare"), peer_lines))
        rate = lines / seconds
        row(name + note, f"**{rate / peer:.3g}×**", f"{rate:,.0f}", f"{peer:,.0f}")

    def rate(self, name: str, kind: str, command: list = SCAN, share: float = 1) -> None:
        lines = int(self.lines * share)
        path = self.log(kind, lines)
        self.versus(name, path, lines, self.seconds(command, path))

    def decoded(self, name: str, kind: str, decoder: str, share: float = 1) -> None:
        lines = int(self.lines * share)
        path = read = self.log(kind, lines)
        if decoder == _GUNZIP:
            read = Path(f"{path}.gz")
            subprocess.run(["gzip", "-1", "--keep", "--force", path], check=True)
        seconds, alone = (
            self.seconds(SCAN, read),
            self.seconds([sys.executable, "-c", decoder], read),
        )
        self.versus(
            name, path, lines, seconds, note=f", in {seconds / alone:.2f} times the decoder's time"
        )

    def random_words(self) -> None:
        path = self.log("random_words", self.lines)
        note = f", in {self.run(SCAN, path)[1]:.0f} MB"
        self.versus("Random words", path, self.lines, self.seconds(SCAN, path), 5000, note)

    def daemon(self) -> None:
        path = self.log("syslog", self.lines)
        seconds = median(self.catch_up(path, self.lines) for _ in range(RUNS))
        self.versus("The daemon catching up, with commits and scrapes", path, self.lines, seconds)

    def catch_up(self, path: Path, lines: int) -> float:
        """From the start to the last commit, scraped twenty times a second."""
        times = []
        for log, count in ((self.head(path, 10), 10), (path, lines)):
            subprocess.run(["cat", log], stdout=subprocess.DEVNULL, check=True)
            with tempfile.TemporaryDirectory(dir=self.folder) as state:
                started = time.perf_counter()
                with Daemon(state, log) as daemon, on_the_other_cores():
                    while footprint.counter(daemon, footprint.LINES) < count:
                        time.sleep(0.05)
                    daemon.stop()
                times.append(time.perf_counter() - started)
        return times[1] - times[0]

    def trickle(self) -> None:
        with tempfile.TemporaryDirectory(dir=self.folder) as state:
            share, delay = footprint.trickle(Path(state), self.log("syslog", self.lines), 60)
        row(
            "A trickle of 1,000 lines/s",
            f"{share:.1%} of a core; {delay * 1000:.0f} ms at p99",
        )

    def start_up(self) -> None:
        small = self.log("syslog", 2000)
        with tempfile.TemporaryDirectory(dir=self.folder) as empty:
            first = self.run(SCAN, small, NUMBA_CACHE_DIR=empty)[0]
        warm = median(self.run(SCAN, small)[0] for _ in range(5))
        row("`scan` of 2,000 lines; the first run ever", f"{warm:.2f} s; {first:.1f} s")

    def restart(self) -> None:
        """Until the daemon serves again."""
        log, folder = self.statements(RESTART_SHAPES), self.folder / "restart"
        with Daemon(folder, log, config="[limits]\nshapes = 200000") as daemon:
            daemon.wait_for(footprint.LINES, 10 * RESTART_SHAPES, seconds=1800)
            daemon.stop()
            started = time.perf_counter()
            daemon.start()
            row(
                f"A restart with {RESTART_SHAPES:,} shapes",
                f"{time.perf_counter() - started:.1f} s",
            )

    def growth(self) -> None:
        whole = self.log("syslog", self.lines)
        self.compare("lines", self.head(whole, self.lines // 10), whole)
        self.compare("files", *(self.files(whole, count) for count in (100, 1000)))
        self.compare("clusters", *(self.statements(count) for count in (2000, 20_000)))

    def compare(self, what: str, small: Path, large: Path) -> None:
        (before, low), (after, high) = (
            min(self.run(SCAN, path) for _ in range(RUNS)) for path in (small, large)
        )
        row(
            f"Ten times the {what}",
            f"{before:.1f} s to {after:.1f} s; {low:.0f} MB to {high:.0f} MB",
        )

    def files(self, source: Path, count: int) -> Path:
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        with source.open("rb") as lines:
            for number in range(count):
                (folder / f"app{number}.log").write_bytes(b"".join(islice(lines, 1000)))
        return folder

    def statements(self, count: int) -> Path:
        path = self.folder / f"statements-{count}.log"
        path.write_text("".join(f"{line}\n" for line in self.maker().statements(count)) * 10)
        return path

    def rows(self) -> dict[str, Callable[[], None]]:
        return {
            "syslog": lambda: self.rate("`scan` of raw syslog", "syslog"),
            "daemon": self.daemon,
            "incidents": lambda: self.rate("`incidents`", "syslog", [LOGTOPICS, "incidents"]),
            "label": lambda: self.rate("`label` to a file", "syslog", LABEL),
            "bulk": lambda: self.rate("Python API in bulk", "syslog", [*EMBEDDED, "bulk"]),
            "single": lambda: self.rate(
                "Python API, a line at a time", "syslog", [*EMBEDDED, "single"], 0.3
            ),
            "gzip": lambda: self.decoded("gzip", "syslog", _GUNZIP),
            "access": lambda: self.rate("Access logs", "access"),
            "logfmt": lambda: self.rate("logfmt", "logfmt"),
            "traces": lambda: self.rate("Stack traces", "traces"),
            "learned": lambda: self.rate("A learned header", "learned"),
            "json": lambda: self.decoded("JSON lines", "json", _DECODE),
            "journal": lambda: self.decoded("Journal JSON", "journal", _DECODE, 0.2),
            "fresh": lambda: self.rate("A fresh word in every line", "fresh_word"),
            "random": self.random_words,
            "trickle": self.trickle,
            "start": self.start_up,
            "restart": self.restart,
            "growth": self.growth,
        }


@contextmanager
def on_the_other_cores() -> Iterator[None]:
    """The scraper's own work is not the daemon's."""
    measured = os.sched_getaffinity(0)
    os.sched_setaffinity(0, CORES - measured or measured)
    try:
        yield
    finally:
        os.sched_setaffinity(0, measured)


def peak_megabytes(pid: int) -> float:
    _, found, rest = Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")
    return int(rest.split()[0]) * 1024 / 1e6 if found else 0.0


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("messages", type=Path)
    parser.add_argument("--samples", type=Path)
    parser.add_argument("--rows", nargs="+")
    parser.add_argument("--lines", type=int, default=10_000_000)
    options = parser.parse_args()
    os.sched_setaffinity(0, {max(CORES)})
    row("Work", "Times Drain3", "Lines a second", "Drain3's")
    row(*["---"] * 4)
    with tempfile.TemporaryDirectory() as folder:
        samples = options.samples or options.messages
        bench = Generated(
            lambda: workloads.Maker(options.messages, samples), Path(folder), options.lines
        )
        for name, measure in bench.rows().items():
            if name in (options.rows or [name]):
                measure()


if __name__ == "__main__":
    main()
