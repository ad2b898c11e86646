"""Finds where a line would land, and changes nothing."""

from functools import partial

from logtopics.mining.labels import Label, label_of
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
        self._scratch: tuple[Ledger, Scanner] | None = None

    def shape(self, chunk: bytes) -> Shape | None:
        """Of the first message in some lines."""
        if not self._scratch or len(self._scratch[0].shapes) > _SCRATCH_SHAPES:
            settings = self._pipeline.settings
            ledger = Ledger(Store.in_memory(), LimitSettings(), keeps_history=False)
            fold = partial(self._pipeline.places.fold_shape, learn=False)
            self._scratch = ledger, Scanner(settings, ledger, fold)
        ledger, scanner = self._scratch
        scanner.start_afresh(self._source)
        counted = scanner.feed(self._source, chunk, is_final=True).lines["series"]
        shapes = (ledger.shape_of(series) for series in counted.tolist() if series >= 0)
        return ledger.shapes.get(next(shapes, OVERFLOW))

    def label(self, chunk: bytes) -> Label | None:
        pipeline, shape = self._pipeline, self.shape(chunk)
        if not shape:
            return None
        if (known := pipeline.ledger.table.find(shape)) is not None:
            return label_of(pipeline, known)
        found, topics = pipeline.clusters.match(shape), pipeline.topics
        topic = topics.infer(shape.text) if topics and pipeline.ledger.shapes else None
        return Label(*found, topic) if found else None
