"""Finds where a line would land, and changes nothing."""

from functools import partial

import numpy as np

from logtopics.mining.labels import Label, label_of
from logtopics.mining.line_values import Filler, Unmasker
from logtopics.mining.pipeline import Pipeline
from logtopics.scanner.scanner import Scanner
from logtopics.settings import LimitSettings
from logtopics.state.ledger import Ledger
from logtopics.state.writer import Store
from logtopics.tokens.shapes import OVERFLOW, Shape

_SCRATCH_SHAPES = 2000


class Lookup:
    def __init__(self, pipeline: Pipeline, source: str) -> None:
        self._pipeline, self._source = pipeline, source
        self._scratch: tuple[Ledger, Scanner, Unmasker] | None = None

    def shape(self, chunk: bytes) -> Shape | None:
        """Of the first message in some lines."""
        return self._read(chunk)[0]

    def values(self, chunk: bytes) -> list[str] | None:
        shape, lines, index = self._read(chunk)
        label = self._label_of(shape)
        if not (shape and label and self._scratch):
            return None
        masked = self._scratch[2].unmask(lines, index)
        return Filler(self._pipeline).of_shape(label.template or "", shape, masked)

    def label(self, chunk: bytes) -> Label | None:
        return self._label_of(self.shape(chunk))

    def _read(self, chunk: bytes) -> tuple[Shape | None, np.ndarray, int]:
        """The shape, the lines, and the one among them that starts the message."""
        if not self._scratch or len(self._scratch[0].shapes) > _SCRATCH_SHAPES:
            settings = self._pipeline.settings
            ledger = Ledger(Store.in_memory(), LimitSettings(), keeps_history=False)
            fold = partial(self._pipeline.places.fold_shape, learn=False)
            scanner = Scanner(settings, ledger, self._pipeline.grouper.outcomes, fold)
            self._scratch = ledger, scanner, Unmasker(scanner)
        ledger, scanner, _ = self._scratch
        scanner.start_afresh(self._source)
        lines = scanner.feed(self._source, chunk, is_final=True).lines
        counted = (
            (at, series) for at, series in enumerate(lines["series"].tolist()) if series >= 0
        )
        index, series = next(counted, (0, OVERFLOW))
        return ledger.shapes.get(ledger.shape_of(series)), lines, index

    def _label_of(self, shape: Shape | None) -> Label | None:
        pipeline = self._pipeline
        if not shape:
            return None
        if (known := pipeline.ledger.table.find(shape)) is not None:
            return label_of(pipeline, known)
        found, topics = pipeline.clusters.match(shape), pipeline.topics
        topic = topics.infer(shape) if topics and pipeline.ledger.shapes else None
        return Label(*found, topic) if found else None
