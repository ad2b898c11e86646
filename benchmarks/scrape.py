"""How long a scrape of 2,000 clusters takes while the daemon reads at full speed.

python -m benchmarks.scrape
"""

import random
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.footprint import LINES, counter
from logtopics.tokens.vocabulary import listed_words
from tests.daemon import Daemon, append, wait_until

CLUSTERS = 2000
BACKLOG_LINES = 12_000_000
ROUND = 100_000


def lines_of(statements: list[str], count: int, rng: random.Random) -> list[str]:
    stamp = time.strftime("%b %d %H:%M:%S")
    return [
        f"{stamp} host app[{rng.randrange(9999)}]: {statements[n % CLUSTERS]} {rng.random()}"
        for n in range(count)
    ]


def measure(folder: Path) -> None:
    rng, words = random.Random(0), sorted(listed_words())
    statements = [" ".join(rng.sample(words, 7)) for _ in range(CLUSTERS)]
    append(folder / "first.log", lines_of(statements, ROUND, rng))
    text = "\n".join(lines_of(statements, ROUND, rng)) + "\n"
    with open(folder / "backlog", "w") as backlog:
        backlog.writelines([text] * (BACKLOG_LINES // ROUND))
    with Daemon(folder, folder / "*.log") as daemon:
        wait_until(lambda: counter(daemon, LINES) == ROUND, 120)
        (folder / "backlog").rename(folder / "backlog.log")
        wait_until(lambda: counter(daemon, LINES) > ROUND)
        began, times = time.perf_counter(), []
        while True:
            started = time.perf_counter()
            scrape = daemon.scrape()
            times.append(1000 * (time.perf_counter() - started))
            if f"\n{LINES} {ROUND + BACKLOG_LINES}\n" in scrape:
                break
            time.sleep(0.03)
        rate = BACKLOG_LINES / (time.perf_counter() - began) / 1e6
    print(
        f"{len(times)} scrapes of {scrape.count('logtopics_cluster_info{'):,} clusters "
        f"at {rate:.1f} M lines/s: median {statistics.median(times):.0f} ms, "
        f"longest {max(times):.0f} ms"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(scratch))
