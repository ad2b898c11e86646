"""Fits the costs of the dendrogram's distance, and scores each set with itself left out.

python -m benchmarks.fit_costs FOLDER [SELF_LABELLED_FOLDER] [--write]

The folders hold NAME.log and NAME.labels. The sets of the second count for less, since their
labels are less sure. The statements of own_set.py always take part.
"""

import argparse
from collections import Counter
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy.optimize import minimize

from benchmarks import own_set
from benchmarks.accuracy import scores
from logtopics.clusters import distance
from logtopics.clusters.gaps import Evidence, Gaps, Symbols
from logtopics.clusters.neighbours import close_pairs
from logtopics.formats.columns import learn_header_ends
from logtopics.mining.labels import LineFollower
from logtopics.mining.pipeline import Pipeline
from logtopics.settings import Settings
from logtopics.state.writer import Store

SELF_LABELLED_WEIGHT, OWN_WEIGHT, ALONE_WEIGHT = 0.25, 0.3, 4.0
RIDGE = 0.01
# The chance that a label says "one statement" or "two" whatever the pair looks like.
NOISE_FOR_ONE, NOISE_FOR_TWO = 0.01, 0.09
HEADING = """\
# What each sign adds to the log-odds that a gap between two shapes is wording, and not a value.
# "By context" is times log2(1 + the common words that the two share, up to 7). "Varied" is times
# log2(half the different fillers of the place, up to 16). Made by benchmarks/fit_costs.py.
"""


class LabelledSet:
    def __init__(self, name, lines, labels, weight):
        self.name, self.lines, self.labels = name, lines, labels
        self.system = name.split("_")[0]  # linux and linux_full are of one system
        pipeline = Pipeline(Settings(engine="dendrogram"), Store.in_memory(), online=False)
        follower, ledger = LineFollower(), pipeline.ledger
        parts = [follower.take(pipeline.feed("log", lines))]
        parts.append(follower.take(pipeline.scanner.close("log")))
        self.shapes = ledger.shapes
        self.shape_of_line = [ledger.shape_of(s) for part in parts for s in part.series.tolist()]
        self.grouper = pipeline.grouper._replace(
            header_ends=learn_header_ends(self.shapes.values())
        )
        self.leaves = {number: self.grouper.leaf_of(shape) for number, shape in self.shapes.items()}

        votes = {leaf: Counter() for leaf in sorted(set(self.leaves.values()))}
        numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
        for shape, label in zip(self.shape_of_line, labels, strict=True):
            votes[self.leaves[shape]][numbers[label]] += 1
        pairs = close_pairs(list(votes))
        gaps = Gaps(Symbols(list(votes)), pairs, "f-measure")
        signs = dict(distance.signs_of(gaps, Evidence(gaps)))
        self.names, self.signs = list(signs), np.array(list(signs.values()), float).T
        self.pair = gaps.pair
        true = np.sort(np.array([vote.most_common(1)[0][0] for vote in votes.values()])[pairs])
        self.is_one = true[:, 0] == true[:, 1]
        # Statements count about alike, as in FGA, and somewhat by their lines, as in GA.
        _, inverse, alike = np.unique(true, axis=0, return_inverse=True, return_counts=True)
        sizes = np.bincount([numbers[label] for label in labels]) * len(numbers) / len(labels)
        by_lines = 0.7 + 0.3 * np.minimum(sizes[true].mean(axis=1), 20)
        self.weights = weight * by_lines * alike[inverse] ** -0.75
        self.true, self.numbers = true, numbers

    def weights_without(self, system):
        return self.weights * (self.system != system)

    def score(self, costs):
        distance.COSTS.update(costs)
        groups = self.grouper.group(self.shapes, self.leaves)
        group_of = {shape: row for row, group in enumerate(groups) for shape in group}
        return scores([group_of[shape] for shape in self.shape_of_line], self.labels)[:2]


class Mixture(LabelledSet):
    """Several systems in one log, as on a host. It teaches what only looks alike."""

    def __init__(self, sets):
        sets = list({one.system: one for one in sets}.values())
        labels = [(one.system, label) for one in sets for label in one.labels]
        super().__init__("mixed", b"".join(one.lines for one in sets), labels, weight=1)
        self.systems = np.array([system for system, _ in self.numbers])[self.true]

    def weights_without(self, system):
        is_across = self.systems[:, 0] != self.systems[:, 1]
        return self.weights * is_across * (self.systems != system).all(axis=1)


def fit(sets, left_out=""):
    """The costs under which the labels of all close pairs are likeliest."""
    offsets = np.cumsum([0, *(len(one.is_one) for one in sets)])
    pair = np.concatenate([one.pair + at for one, at in zip(sets, offsets, strict=False)])
    signs = np.concatenate([one.signs for one in sets])
    is_one = np.concatenate([one.is_one for one in sets])
    weights = np.concatenate([one.weights_without(left_out) for one in sets])
    trust = 1 - NOISE_FOR_ONE - NOISE_FOR_TWO

    def loss(costs):
        odds = signs @ costs
        surprise = np.logaddexp(0, odds)
        one = np.exp(-np.bincount(pair, surprise, len(is_one)))
        likelihood = np.where(
            is_one, trust * one + NOISE_FOR_ONE, trust * (1 - one) + NOISE_FOR_TWO
        )
        slope = weights / likelihood * np.where(is_one, trust, -trust) * one
        gradient = signs.T @ (slope[pair] * np.exp(odds - surprise)) + 2 * RIDGE * costs
        return RIDGE * costs @ costs - weights @ np.log(likelihood), gradient

    found = minimize(loss, np.zeros(signs.shape[1]), jac=True, method="L-BFGS-B").x
    return dict(zip(sets[0].names, found.round(1).tolist(), strict=True))


def read_sets(folder, weight):
    for path in sorted(folder.glob("*.labels")) if folder else ():
        labels = path.read_text("latin-1").rstrip("\n").split("\n")
        lines = path.with_suffix(".log").read_bytes().rstrip(b"\n") + b"\n"
        yield LabelledSet(path.stem, lines, labels, weight)


def own_sets():
    weighted = [(own_set.labelled_lines(seed), OWN_WEIGHT) for seed in (0, 1)]
    for rows, weight in weighted + [(rows, ALONE_WEIGHT) for rows in own_set.small_logs()]:
        lines = "".join(f"{line}\n" for line, _ in rows).encode()
        yield LabelledSet("own", lines, [label for _, label in rows], weight)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("self_labelled", type=Path, nargs="?")
    parser.add_argument("--write", action="store_true", help="replace the package's costs.txt")
    arguments = parser.parse_args()
    labelled = list(read_sets(arguments.folder, 1))
    self_labelled = list(read_sets(arguments.self_labelled, SELF_LABELLED_WEIGHT))
    everything = [*labelled, *self_labelled, *own_sets(), Mixture(labelled)]
    costs = fit(everything)
    text = HEADING + "".join(f"{cost:+5.1f} {sign}\n" for sign, cost in costs.items())
    print(text)
    if arguments.write:
        distance.COSTS_FILE.write_text(text)
    print("| Set | Fitted on all | Itself left out |\n|---|---|---|")
    for sets in filter(None, (labelled, self_labelled)):
        rows = {}
        for one in sets:
            rows[one.name] = (*one.score(costs), *one.score(fit(everything, one.system)))
        rows["**Mean**"] = tuple(map(fmean, zip(*rows.values(), strict=True)))
        for name, row in rows.items():
            print("| {} | {:.3f} / {:.3f} | {:.3f} / {:.3f} |".format(name, *row))
    print("| All in one log | {:.3f} / {:.3f} | |".format(*everything[-1].score(costs)))


if __name__ == "__main__":
    main()
