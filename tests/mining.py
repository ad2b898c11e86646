"""Runs lines through the real pipeline, in memory."""

from collections import Counter

import numpy as np

from logtopics.mining.labels import LineFollower, label_of
from logtopics.mining.pipeline import Pipeline
from logtopics.settings import load_settings
from logtopics.state.writer import Store
from logtopics.tokens.levels import LEVELS


def new_pipeline(online=False, store=None, **flags):
    """Flags are settings, with __ for a dot."""
    flags = {"engine": "dendrogram"} | {key.replace("__", "."): v for key, v in flags.items()}
    return Pipeline(load_settings(None, flags), store or Store.in_memory(), online)


def as_chunk(lines):
    return lines if isinstance(lines, bytes) else "".join(f"{line}\n" for line in lines).encode()


class Mined:
    def __init__(self, *chunks, written_by=None, **flags):
        self.pipeline = pipeline = new_pipeline(**flags)
        follower = LineFollower()
        parts = [follower.take(pipeline.feed("app.log", as_chunk(c), written_by)) for c in chunks]
        parts.append(follower.take(pipeline.scanner.close("app.log", written_by)))
        pipeline.finish()
        self.ledger = ledger = pipeline.ledger
        self.series = np.concatenate([part.series for part in parts]).tolist()
        shapes = [ledger.shape_of(series) if series >= 0 else 0 for series in self.series]
        self.labels = [label_of(pipeline, shape) for shape in shapes]
        self.ids = [label.cluster for label in self.labels]
        self.templates = [label.template for label in self.labels]
        self.messages = int(ledger.series["count"].sum())
        self.counts = Counter()
        for row in ledger.series[ledger.series["count"] > 0]:
            self.counts[label_of(pipeline, row["shape"]).template] += int(row["count"])

    def details(self, line=0):
        """The time, level, host and program of a line that is alone in its series."""
        row = self.ledger.series[self.series[line]]
        origin = self.ledger.origins.keys[row["origin"]]
        return int(row["first"]), LEVELS[row["level"]], origin.host, origin.program
