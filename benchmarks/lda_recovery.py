"""Whether the installed commands find topics that were planted. Medians of five seeds.

python -m benchmarks.lda_recovery planted
python -m benchmarks.lda_recovery subjects
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.lda_corpora import planted, recovered, share_right, subjects
from logtopics.state.writer import Store
from logtopics.topics.records import open_records
from logtopics.topics.view import TopicView

SEEDS = range(1, 6)


def logtopics(lines: list[str], *arguments: object) -> str:
    command = [sys.executable, "-m", "logtopics", *map(str, arguments), "-"]
    return subprocess.check_output(command, input="\n".join(lines) + "\n", text=True)


def scanned(lines: list[str], topics: int | str, seed: int) -> tuple[int, list]:
    """The number of topics, and every topic's words."""
    with tempfile.TemporaryDirectory() as state:
        logtopics(
            lines, "scan", "--engine=lda", "--topics", topics, "--seed", seed, "--state", state
        )
        store = Store.open(Path(state))
        records = dict(store.records("topics"))
        store.close()
    view = TopicView(open_records(records))
    return len(view.ids), [view.top_words(k, 10_000) for k in view.ids]


def planted_run(topics: int, seed: int, priors: dict[str, float]) -> list[int]:
    lines, words, truth = planted(topics, seed, **priors)
    count, found = scanned(lines, "auto", seed)
    tuned = json.loads(logtopics(lines, "tune", "--format=json", "--seed", seed))["recommended"]
    given = scanned(lines, topics, seed)[1]
    return [recovered(truth, words, given), recovered(truth, words, found), count, tuned]


def subject_run(count: int, seed: int, filler: float) -> list[float]:
    lines, labels = subjects(count, seed, filler=filler)
    shares = []
    for when in ([], ["--online"]):
        for topics in (count, "auto"):
            output = logtopics(lines, "label", "--engine=lda", "--topics", topics, *when)
            shares.append(
                share_right(labels, [json.loads(o)["topic"] for o in output.splitlines()])
            )
    return shares


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", choices=["planted", "subjects"])
    parser.add_argument("--topics", type=int, nargs="+")
    parser.add_argument("--alpha-words", type=float, default=0.02, help="for planted")
    parser.add_argument("--alpha-topics", type=float, default=0.1, help="for planted")
    given = parser.parse_args()
    if given.corpus == "planted":
        priors = {"alpha_words": given.alpha_words, "alpha_topics": given.alpha_topics}
        print("| Planted | Recovered, count given | Recovered, `auto` | `auto` count | `tune` |")
        print("|---" * 5 + "|")
        for topics in given.topics or (5, 10, 20):
            medians = np.median([planted_run(topics, seed, priors) for seed in SEEDS], axis=0)
            print(f"| {topics} |", *(f"{median:.0f} |" for median in medians), flush=True)
        return
    print("| Subjects | Filler | Count given | `auto` | Online, count given | Online, `auto` |")
    print("|---" * 6 + "|")
    for count in given.topics or (3, 6):
        for filler in (0.25, 0.4):
            medians = np.median([subject_run(count, seed, filler) for seed in SEEDS], axis=0)
            print(f"| {count} | {filler:.0%} |", *(f"{m:.1%} |" for m in medians), flush=True)


if __name__ == "__main__":
    main()
