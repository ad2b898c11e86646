"""Times the interfaces on real logs as they were written, and prints that table of docs/speed.md.

python -m benchmarks.real_logs FOLDER...

Each folder's *.log files, at any depth, are one input.
"""

import argparse
import json
import os
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks import footprint
from benchmarks.speed import CORES, DRAIN, RUNS, SCAN, Bench, on_the_other_cores, row
from logtopics.formats.headers import read_header
from logtopics.tokens.outcomes import Outcomes
from tests.daemon import LOGTOPICS, Daemon

_MESSAGE_KEYS = ("MESSAGE", "msg", "message")


def bare_message(line: str, outcomes: Outcomes) -> str:
    """What Drain3 gets in its best case."""
    if line.startswith("{") and line.endswith("}"):
        fields = json.loads(line)
        line = next((str(fields[key]) for key in _MESSAGE_KEYS if key in fields), line)
        return line.partition("\n")[0]
    return line[read_header(line, outcomes).end :]


def catch_up(files: list[Path], lines: int, scratch: Path) -> tuple[float, float]:
    """The daemon's seconds from ready to the last commit, and its peak megabytes."""
    with (
        tempfile.TemporaryDirectory(dir=scratch) as state,
        Daemon(state, *files) as daemon,
        on_the_other_cores(),
    ):
        started = time.perf_counter()
        while footprint.counter(daemon, footprint.LINES) < lines:
            time.sleep(0.1)
        peak = footprint.megabytes(daemon, "VmHWM")
        daemon.stop()
        return time.perf_counter() - started, peak


def measure(bench: Bench, folder: Path) -> None:
    files, outcomes = sorted(folder.rglob("*.log")), Outcomes()
    lines = [line for file in files for line in file.read_text("latin-1").split("\n")[:-1]]
    bare = bench.folder / "bare"
    bare.write_text("".join(f"{bare_message(line, outcomes)}\n" for line in lines), "utf-8")
    peer, ten = bench.seconds(DRAIN, bare), bench.head(files[0], 10)

    def seconds(*command: object) -> float:
        def run(*paths: Path) -> float:
            with tempfile.TemporaryDirectory(dir=bench.folder) as state:
                filled = [state if part is Path else part for part in command]
                return bench.run([*filled, *paths[1:]], paths[0])[0]

        return median(run(*files) for _ in range(RUNS)) - min(run(ten) for _ in range(RUNS))

    scan = seconds(*SCAN)
    daemon, peak = min(catch_up(files, len(lines), bench.folder) for _ in range(RUNS))
    row(
        f"{folder.name}: {len(files)} files, {len(lines):,} lines",
        f"{peer:.1f} s",
        f"{scan:.1f} s, **{peer / scan:.2g}×**",
        f"{seconds(*SCAN, '--state', Path):.1f} s",
        f"{seconds(LOGTOPICS, 'incidents'):.1f} s",
        f"{daemon:.1f} s, {peak:.0f} MB",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    options = parser.parse_args()
    os.sched_setaffinity(0, {max(CORES)})
    row("Input", "Drain3", "`scan`", "`scan --state`", "`incidents`", "The daemon")
    row(*["---"] * 6)
    with tempfile.TemporaryDirectory() as scratch:
        for folder in options.folders:
            measure(Bench(Path(scratch)), folder)


if __name__ == "__main__":
    main()
