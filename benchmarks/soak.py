"""Writes numbered lines through rotations while the daemon is killed again and again.

python -m benchmarks.soak [--any-name]

Each block of 500 lines has a program name of its own, so the stored count of every block is
checked, and a line lost in one place cannot hide behind a line repeated in another.
"""

import argparse
import gzip
import os
import random
import shutil
import sqlite3
import string
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from logtopics.sources.formats import zstd
from logtopics.state import schema
from tests.daemon import Daemon, wait_until

BLOCK = 500
TYPES = ["", ".log", ".txt"]
COMPRESSIONS = {".gz": gzip, ".zst": zstd}
ROUND_SECONDS = 1.5  # longer than the pause between commits


def program(line: int) -> str:
    return "job" + f"{line // BLOCK:06}".translate(str.maketrans("0123456789", "ghjkmnpqrs"))


class Writer:
    """A program that logs, and rotates its log in every way, to names drawn at random."""

    def __init__(self, log: Path, seed: int, any_name: bool) -> None:
        self.log, self.random, self.any_name = log, random.Random(seed), any_name
        self.file = log.open("ab", buffering=0)
        self.lines = self.rotations = 0

    def write_round(self, lines: int) -> None:
        batches = lines // BLOCK
        rotate_at = self.random.randrange(batches)
        for batch in range(batches):
            if batch == rotate_at:
                self.rotate()
            else:
                self.write_block()
            time.sleep(ROUND_SECONDS / 2 / batches)

    def write_block(self) -> None:
        header = f"{time.strftime('%b %e %T')} host {program(self.lines)}:"
        numbers = range(self.lines, self.lines + BLOCK)
        text = "".join(f"{header} finished item {number}\n" for number in numbers).encode()
        cut = self.random.randrange(len(text))
        self.file.write(text[:cut])
        self.file.write(text[cut:])
        self.lines += BLOCK

    def archive_name(self) -> Path:
        number, choice = self.rotations + 1, self.random.choice
        names = [f"app.log-{number}", f"app-31-01-2030-{number}.log", f"app.{number:04}.log"]
        if self.any_name:
            names = ["".join(self.random.choices(string.ascii_lowercase, k=9)) + choice(TYPES)]
        folder = self.log.parent / choice(["", "old", f"2030-{number % 12:02}", "x/y"])
        folder.mkdir(parents=True, exist_ok=True)
        return folder / choice(names)

    def rotate(self) -> None:
        for number in range(self.rotations, 0, -1):
            for suffix in ("", *COMPRESSIONS):
                if os.path.exists(f"{self.log}.{number}{suffix}"):
                    os.rename(f"{self.log}.{number}{suffix}", f"{self.log}.{number + 1}{suffix}")
        rotated = Path(f"{self.log}.1") if self.random.random() < 0.25 else self.archive_name()
        if self.random.random() < 0.5:
            self.log.rename(rotated)
            new_file = self.log.open("ab", buffering=0)
            self.write_block()  # still through the old descriptor
            self.file.close()
            self.file = new_file
        else:
            self.write_block()
            shutil.copy(self.log, rotated)
            os.truncate(self.log, 0)
        if self.random.random() < 0.5:
            suffix, method = self.random.choice(list(COMPRESSIONS.items()))
            with rotated.open("rb") as plain, method.open(f"{rotated}{suffix}", "wb") as packed:
                shutil.copyfileobj(plain, packed)
            rotated.unlink()
        self.rotations += 1


def stored_counts(state: Path) -> Counter[str]:
    with closing(sqlite3.connect(f"file:{state / schema.FILE_NAME}?mode=ro", uri=True)) as store:
        store.execute("BEGIN")
        programs = dict(store.execute("SELECT number, program FROM origins"))
        series = schema.read_array(store, "series", schema.SERIES)
    counts: Counter[str] = Counter()
    for count, origin in series[["count", "origin"]].tolist():
        counts[programs.get(origin, "")] += count
    return +counts


def soak(folder: Path, lines: int, rounds: int, seed: int, any_name: bool) -> tuple[int, int, int]:
    """One rotation and one kill a round. Returns the lines written, lost and repeated."""
    (folder / "logs").mkdir()
    chance, writer = random.Random(seed), Writer(folder / "logs/app.log", seed, any_name)
    with Daemon(folder / "daemon", writer.log.parent if any_name else writer.log) as daemon:
        for round_number in range(rounds):
            writing = threading.Thread(target=writer.write_round, args=(lines // rounds,))
            if round_number:  # a fifth of the kills come during start-up
                daemon.start(wait=chance.random() < 0.8)
            writing.start()
            time.sleep(chance.uniform(0, ROUND_SECONDS))
            assert daemon.process.poll() is None, daemon.output
            daemon.kill()
            writing.join()
        writer.file.close()
        daemon.start()
        totals = [-1]

        def has_caught_up() -> bool:
            time.sleep(2)
            totals.append(stored_counts(daemon.state).total())
            return totals[-1] == totals[-2]

        wait_until(has_caught_up, 600)
        daemon.stop()
    expected = Counter({program(line): BLOCK for line in range(0, writer.lines, BLOCK)})
    stored = stored_counts(daemon.state)
    return writer.lines, (expected - stored).total(), (stored - expected).total()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=5_000_000)
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--any-name", action="store_true", help="and follow the whole folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        written, lost, repeated = soak(Path(folder), **vars(options))
    print(f"{written:,} lines, {options.rounds} rotations, {options.rounds} kills: ", end="")
    print(f"{lost:,} lost, {repeated:,} repeated")
    sys.exit(bool(lost or repeated))


if __name__ == "__main__":
    main()
