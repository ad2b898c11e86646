"""Scores `logtopics label` on labelled logs, beside Drain3.

python -m benchmarks.accuracy FOLDER [--sets NAME...]

The folder holds NAME.log with raw lines, and NAME.labels with the true template of each line.
"""

import argparse
import json
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from math import log
from pathlib import Path
from statistics import fmean

METHODS = {
    "F-measure": ["--engine", "dendrogram"],
    "WER": ["--engine", "dendrogram", "--distance", "wer"],
    "F-measure, online": ["--online"],
    "F-measure, cut 0": ["--engine", "dendrogram", "--cut", "0"],
    "LDA": ["--engine", "lda"],
}


def groups(labels: Sequence[Hashable]) -> set[frozenset[int]]:
    lines = defaultdict(set)
    for line, label in enumerate(labels):
        lines[label].add(line)
    return set(map(frozenset, lines.values()))


def entropy(labels: Sequence[Hashable]) -> float:
    return -sum(n / len(labels) * log(n / len(labels)) for n in Counter(labels).values())


def scores(found: Sequence[Hashable], true: Sequence[str]) -> tuple[float, float, float]:
    """GA, FGA and normalised mutual information."""
    ours, theirs = groups(found), groups(true)
    exact = ours & theirs
    apart = entropy(found) + entropy(true)
    shared = apart - entropy(list(zip(found, true, strict=True)))
    return (
        sum(map(len, exact)) / len(true),
        2 * len(exact) / (len(ours) + len(theirs)),
        2 * shared / apart if apart else 1.0,
    )


def labelled(path: Path, flags: list[str]) -> list[str]:
    command = [sys.executable, "-m", "logtopics", "label", str(path), *flags]
    rows = [json.loads(row) for row in subprocess.check_output(command).splitlines()]
    merged = {old: new for row in rows for old, new in row.get("merged", {}).items()}
    return [merged.get(row["cluster"], row["cluster"]) for row in rows]


def drained(path: Path) -> list[int]:
    from benchmarks.drain import new_miner  # the tests use this file without Drain3

    miner, lines = new_miner(masks=False), path.read_text("latin-1").rstrip("\n").split("\n")
    return [miner.add_log_message(line.rstrip())["cluster_id"] for line in lines]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sets", nargs="+")
    parser.add_argument("--flags", default="", help='more flags for label, such as "--cut 0.1"')
    arguments = parser.parse_args()
    names = arguments.sets or sorted(path.stem for path in arguments.folder.glob("*.labels"))
    print("GA / FGA / NMI\n")
    print("| Set |", " | ".join([*METHODS, "Drain3"]), "|\n" + "|---" * (len(METHODS) + 2) + "|")
    table = []
    for name in names:
        path = arguments.folder / f"{name}.log"
        true = path.with_suffix(".labels").read_text("latin-1").rstrip("\n").split("\n")
        found = [labelled(path, flags + arguments.flags.split()) for flags in METHODS.values()]
        table.append([scores(labels, true) for labels in (*found, drained(path))])
        print_row(name, table[-1])
    print_row(
        "**Mean**", [map(fmean, zip(*column, strict=True)) for column in zip(*table, strict=True)]
    )


def print_row(name: str, cells: Sequence) -> None:
    texts = (" / ".join(f"{score:.3f}" for score in cell) for cell in cells)
    print(f"| {name} |", " | ".join(texts), "|", flush=True)


if __name__ == "__main__":
    main()
