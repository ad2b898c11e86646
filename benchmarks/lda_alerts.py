"""How often the two topic alerts fire, on runs with known faults and on quiet days.

python -m benchmarks.lda_alerts runs FOLDER     it holds baseline/, healthy/ and failed/
python -m benchmarks.lda_alerts days LOG...

Messages are replayed by their own times, and the gauges are read every 15 seconds. A run is a
folder of logs. Each follows the baseline runs at once, and its silences are cut to a minute.
"""

import argparse
from itertools import groupby
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from logtopics.cli.files import batches_of, open_pipeline
from logtopics.mining.pipeline import Pipeline
from logtopics.scanner.kernels.tally import ARRIVAL
from logtopics.settings import Settings
from logtopics.state.ledger import Ledger
from logtopics.tokens.shapes import OVERFLOW
from logtopics.topics.model import TopicModel

SCRAPE_SECONDS = 15
# As in config/alerts.yml.
SHIFT, SURPRISE, FOR_SECONDS = 0.3, 1.5, 300
LEARNING_SECONDS = 86_400


def arrivals_in(pipeline: Pipeline, files: list[Path]) -> np.ndarray:
    """Read files past the model, and give their dated messages in order of time."""
    pipeline.ledger.keeps_arrivals = True
    for file in files:
        for _ in batches_of(pipeline, str(file), None):
            pass
    arrivals = pipeline.ledger.take_arrivals()
    return arrivals[arrivals["time"].argsort(kind="stable")]


class Replay:
    """Stands in for a ledger that has read ahead, and hands a model its messages bit by bit."""

    def __init__(self, ledger: Ledger, past: Replay | None = None) -> None:
        self._ledger, self.series, self.origins = ledger, ledger.series, ledger.origins
        self.shapes, self.table = dict(past.shapes) if past else {}, SimpleNamespace(new=[])
        self.records, self._part = past.records if past else {}, np.zeros(0, ARRIVAL)
        self.model = TopicModel(Settings(), self, self.records, online=True)

    def take_arrivals(self) -> np.ndarray:
        part, self._part = self._part, self._part[:0]
        return part

    def run(self, arrivals: np.ndarray) -> np.ndarray:
        """The time, the shift and the excess of surprise, after each scrape's worth of messages."""
        readings = []
        for part in np.split(
            arrivals, np.diff(arrivals["time"] // SCRAPE_SECONDS).nonzero()[0] + 1
        ):
            series, places = np.unique(part["series"], return_inverse=True)
            self.table.new = sorted(
                {*self.series["shape"][series].tolist()} - {OVERFLOW, *self.shapes}
            )
            self.shapes |= {shape: self._ledger.shapes[shape] for shape in self.table.new}
            self._part = part
            self.model.observe(series, np.bincount(places, part["count"]), part["time"][-1])
            surprise, usual, shift = self.model.signals()
            readings.append((part["time"][-1], shift, surprise - usual))
        return np.array(readings)


def held(readings: np.ndarray, seconds: int) -> np.ndarray:
    """At each scrape, the least shift and surprise of so many seconds; zero in a long silence."""
    scrapes = np.arange(readings[0, 0], readings[-1, 0] + 300, SCRAPE_SECONDS)
    latest = readings[readings[:, 0].searchsorted(scrapes, "right") - 1]
    age = (scrapes - latest[:, 0])[:, None]
    # The recent window drains in a silence, and the rules hold only while messages come.
    values = np.pad(latest[:, 1:] * (age < 300), ((seconds // SCRAPE_SECONDS, 0), (0, 0)))
    return sliding_window_view(values, seconds // SCRAPE_SECONDS + 1, axis=0).min(axis=2)


def after(arrivals: np.ndarray, time: int) -> np.ndarray:
    arrivals["time"] = time + np.diff(arrivals["time"], prepend=0).clip(max=60).cumsum()
    return arrivals


def runs(folder: Path, given: argparse.Namespace) -> None:
    with open_pipeline(Settings(engine="dendrogram"), None) as pipeline:
        read = {
            kind: [
                arrivals_in(pipeline, sorted(run.iterdir()))
                for run in sorted((folder / kind).iterdir())
            ]
            for kind in ("baseline", "healthy", "failed")
        }
        pipeline.sync()
        past, time = Replay(pipeline.ledger), 10**9
        for arrivals in read.pop("baseline"):
            time = int(past.run(after(arrivals, time))[-1, 0])
        past.records = {key: value for key, value in past.model.changed_records().items() if value}
        for kind, all_arrivals in read.items():
            peaks = []
            for arrivals in all_arrivals:
                readings = Replay(pipeline.ledger, past).run(after(arrivals, time))
                peaks.append([held(readings, s).max(axis=0) for s in given.seconds])
            for seconds, found in zip(given.seconds, np.swapaxes(peaks, 0, 1), strict=True):
                fired = (found > (given.shift, given.surprise)).sum(axis=0)
                print(
                    f"{len(found)} {kind}, for {seconds} s: shift {fired[0]}, surprise {fired[1]}"
                )
                print("  peaks:", *np.sort(found, axis=0).T.round(2).tolist(), sep="\n  ")


def days(file: Path, given: argparse.Namespace) -> None:
    with open_pipeline(Settings(engine="dendrogram"), None) as pipeline:
        arrivals = arrivals_in(pipeline, [file])
        pipeline.sync()
        readings = Replay(pipeline.ledger).run(arrivals)
    readings = readings[readings[:, 0] > readings[0, 0] + LEARNING_SECONDS]
    count = len(np.unique(readings[:, 0] // 86_400))
    for seconds in given.seconds:
        firing = (held(readings, seconds) > (given.shift, given.surprise)).T
        shift, surprise = (sum(is_on for is_on, _ in groupby(alert.tolist())) for alert in firing)
        print(f"{file.stem}, for {seconds} s: shift {shift}, surprise {surprise} in {count} days")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["runs", "days"])
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--shift", type=float, default=SHIFT)
    parser.add_argument("--surprise", type=float, default=SURPRISE)
    parser.add_argument("--seconds", type=int, nargs="+", default=[FOR_SECONDS])
    given = parser.parse_args()
    for path in given.paths:
        (runs if given.measure == "runs" else days)(path, given)


if __name__ == "__main__":
    main()
