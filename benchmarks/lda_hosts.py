"""How stable the topics of real hosts are, and whether they find the boots.

python -m benchmarks.lda_hosts LOG...

Agreement is the share of clusters that have the same topic under the best one-to-one pairing of
topics, as a mean over pairs of seeds. A cluster belongs to a boot if all its messages come within
five minutes of the kernel's first line, or a minute before it.
"""

import argparse
from itertools import combinations, product
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from benchmarks.lda_corpora import share_right
from logtopics.cli.files import open_pipeline
from logtopics.settings import Settings
from logtopics.topics import model

FIRST_LINE_OF_A_BOOT = "Linux version"
LINES_AT_A_TIME = 25


class Result(NamedTuple):
    topics: np.ndarray  # by cluster: that of most of its messages
    count: int
    boot_share: float  # in the three largest topics of the boots
    clusters: np.ndarray  # by message


def learn(file: Path, seed: int, online: bool, clusters: np.ndarray | None = None) -> Result:
    """Online, the log comes a few lines at a time, and then falls silent."""
    with open_pipeline(Settings(seed=seed), None, online) as pipeline:
        messages, ledger, lines = [], pipeline.ledger, file.read_bytes().splitlines(keepends=True)
        step, written = LINES_AT_A_TIME if online else len(lines), file.stat().st_mtime
        for start in range(0, len(lines), step):
            batch = pipeline.feed("log", b"".join(lines[start : start + step]), written)
            messages.append(batch.lines[["time", "series"]][batch.lines["series"] > 0])
            pipeline.sync()
        with patch.object(model, "GAP_SECONDS", 0):
            pipeline.topics.let_time_pass() if online else pipeline.finish()
        pipeline.rebuild()
        timed, assigned = np.concatenate(messages), pipeline.assignments()
        shapes = ledger.series["shape"][timed["series"]]
        first_lines = [
            n for n, shape in ledger.shapes.items() if FIRST_LINE_OF_A_BOOT in shape.text
        ]
    if clusters is None:
        clusters = np.unique(assigned["cluster"][shapes], return_inverse=True)[1]
    topics = np.unique(assigned["topic"][shapes], return_inverse=True)[1]
    table = np.zeros((clusters.max() + 1, topics.max() + 1))
    np.add.at(table, (clusters, topics), 1)
    since_boot = timed["time"][:, None] - timed["time"][np.isin(shapes, first_lines)]
    elsewhere = ~((since_boot >= -60) & (since_boot <= 300)).any(axis=1)
    at_boots = np.sort(table[np.bincount(clusters, elsewhere) == 0].sum(axis=0))
    share = at_boots[-3:].sum() / at_boots.sum() if at_boots.any() else np.nan
    return Result(table.argmax(axis=1), table.shape[1], share, clusters)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", type=Path, nargs="+")
    parser.add_argument("--seeds", type=int, default=4)
    given = parser.parse_args()
    print("| Log | Topics | Daemon | Agreement | Daemon | With each other | Boot | Daemon |")
    print("|---" * 8 + "|")
    for file in given.logs:
        clusters = learn(file, 0, online=False).clusters  # their numbers differ online
        seeds = range(given.seeds)
        both = [[learn(file, seed, online, clusters) for seed in seeds] for online in (False, True)]
        pairings = [*(combinations(runs, 2) for runs in both), product(*both)]
        shares = [np.mean([share_right(a.topics, b.topics) for a, b in p]) for p in pairings]
        shares += [np.mean([run.boot_share for run in runs]) for runs in both]
        cells = [f"{np.mean([run.count for run in runs]):.0f}" for runs in both]
        cells += ["" if np.isnan(share) else f"{share:.0%}" for share in shares]
        print(f"| {file.stem} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
