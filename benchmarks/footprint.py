"""What the running daemon costs: memory on a big log, and CPU when idle or under a trickle.

python -m benchmarks.footprint idle
python -m benchmarks.footprint trickle big.log
python -m benchmarks.footprint memory big.log

benchmarks.workloads makes the logs.
"""

import argparse
import ctypes
import re
import statistics
import tempfile
import threading
import time
from itertools import islice
from pathlib import Path

from tests.daemon import Daemon, append

LINES = "logtopics_lines_total"
IDLE_FILES = 1000
TRICKLE_RATE = 1000


def cpu_seconds(daemon: Daemon) -> float:
    clock = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(daemon.process.pid, ctypes.byref(clock))
    return time.clock_gettime(clock.value)


def kernel_figure(daemon: Daemon, file: str, name: str) -> int:
    text = Path(f"/proc/{daemon.process.pid}/{file}").read_text()
    return int(re.findall(rf"^{name}:\s+(\d+)", text, re.MULTILINE)[0])


def megabytes(daemon: Daemon, name: str) -> float:
    return kernel_figure(daemon, "status", name) * 1024 / 1e6


def counter(daemon: Daemon, name: str) -> float:
    """Much cheaper than parsing the whole scrape."""
    return sum(map(float, re.findall(rf"^{name}(?:{{.*}})? (\S+)$", daemon.scrape(), re.MULTILINE)))


def idle(folder: Path, seconds: float) -> None:
    (folder / "logs").mkdir()
    for number in range(IDLE_FILES):
        append(folder / f"logs/service{number}.log", [f"service {number} started"])
    with Daemon(folder, folder / "logs/*.log") as daemon:
        daemon.wait_for(LINES, IDLE_FILES)
        time.sleep(8)  # until the files count as settled
        cpu, written = cpu_seconds(daemon), kernel_figure(daemon, "io", "wchar")
        time.sleep(seconds)
        share = (cpu_seconds(daemon) - cpu) / seconds
        written = kernel_figure(daemon, "io", "wchar") - written
    print(f"idle with {IDLE_FILES:,} files: {share:.2%} of a core, {written} bytes written")


def write_steadily(log: Path, lines: list[bytes], times: list[float]) -> None:
    """One write for each line, as a logging program does."""
    start = time.monotonic()
    with log.open("ab", buffering=0) as file:
        for number, line in enumerate(lines):
            time.sleep(max(0.0, start + number / TRICKLE_RATE - time.monotonic()))
            file.write(line)
            times.append(time.monotonic())


def trickle(folder: Path, source: Path, seconds: float) -> tuple[float, float]:
    """The share of a core, and the seconds until a line is in /metrics at p99.

    They are measured one after the other, since constant scraping costs CPU too.
    """
    log, count, past = folder / "app.log", int(seconds * TRICKLE_RATE), 500_000
    with source.open("rb") as file:
        log.write_bytes(b"".join(islice(file, past)))
        for_cpu, for_delay = list(islice(file, count)), list(islice(file, count))
    with Daemon(folder, log) as daemon:
        while counter(daemon, LINES) < past:
            time.sleep(0.25)
        time.sleep(5)  # until the work that follows a catch-up is done
        cpu = cpu_seconds(daemon)
        write_steadily(log, for_cpu, [])
        share = (cpu_seconds(daemon) - cpu) / seconds
        written: list[float] = []
        shown: list[float] = []
        writer = threading.Thread(target=write_steadily, args=(log, for_delay, written))
        writer.start()
        while len(shown) < count:
            lines = int(counter(daemon, LINES)) - past - count
            shown += [time.monotonic()] * (lines - len(shown))
            time.sleep(0.01)
        writer.join()
    return share, statistics.quantiles(map(float.__sub__, shown, written), n=100)[-1]


def memory(folder: Path, log: Path) -> None:
    with log.open("rb") as file:
        total = sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 20), b""))
    peak_at_half, lines = None, 0.0
    with Daemon(folder, log) as daemon:
        while lines < total:
            time.sleep(0.25)
            lines = counter(daemon, LINES)
            if lines >= total / 2:
                peak_at_half = peak_at_half or megabytes(daemon, "VmHWM")
        time.sleep(3)  # for the last commit and rebuild
        peak = megabytes(daemon, "VmHWM")
    print(f"{total:,} lines: peak of {peak_at_half:.0f} MB halfway, {peak:.0f} MB at the end")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=["idle", "trickle", "memory"])
    parser.add_argument("log", nargs="?", type=Path)
    parser.add_argument("--seconds", type=float, default=60)
    options = parser.parse_args()
    if options.case != "idle" and not options.log:
        parser.error(f"{options.case} needs a log")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with Daemon(folder / "compile", folder / "nothing.log"):
            pass  # compiling takes memory that no later start needs
        if options.case == "idle":
            idle(folder, options.seconds)
        elif options.case == "trickle":
            share, delay = trickle(folder, options.log, options.seconds)
            print(f"{TRICKLE_RATE:,} lines a second: {share:.2%} of a core, ", end="")
            print(f"in /metrics within {delay * 1000:.0f} ms at p99")
        else:
            memory(folder, options.log)


if __name__ == "__main__":
    main()
