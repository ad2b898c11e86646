"""The text of single lines at each wildcard of their templates."""

from typing import NamedTuple

import numpy as np

from logtopics.mining.labels import label_of
from logtopics.mining.pipeline import Pipeline
from logtopics.scanner.scanner import Scanner
from logtopics.tokens.secrets import REDACTED, secret_spans
from logtopics.tokens.shapes import WILDCARD, Shape
from logtopics.values.fillings import MARK, fillings_of, slot_of
from logtopics.values.locating import Anchor, Body


class Masked(NamedTuple):
    """A line's text as the scanner read it, and what each of its wildcards hides."""

    pattern: str
    values: list[str]


class Unmasker:
    def __init__(self, scanner: Scanner) -> None:
        self._scanner, self._forms = scanner, scanner.forms
        self._anchors: dict[int, list[tuple[Anchor, Anchor] | None]] = {}  # by form

    def unmask(self, lines: np.ndarray, index: int) -> Masked:
        """Of the scanner's latest batch."""
        if self._forms is not self._scanner.forms:
            self._forms, self._anchors = self._scanner.forms, {}
        body, form = Body(self._scanner, lines, index), int(lines["form"][index])
        if form not in self._anchors:
            spans = body.locate().wildcards
            self._anchors[form] = [s and (body.anchor(s[0]), body.anchor(s[1])) for s in spans]
        secrets, values = secret_spans(body.text) if self._anchors[form] else [], []
        for anchors in self._anchors[form]:
            start, end = map(body.position, anchors) if anchors else (0, 0)
            is_hidden = any(low < end and start < high for low, high in secrets)
            values.append(REDACTED if is_hidden else body.decoded(start, end))
        return Masked(body.reading.text, values)


class Filler:
    """Valid until the engines move on."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._fillings: dict[tuple[int, str], list[str]] = {}

    def of_series(self, series: int, line: Masked) -> list[str]:
        ledger = self._pipeline.ledger
        key = ledger.shape_of(series), line.pattern
        if key not in self._fillings:
            template = label_of(self._pipeline, key[0]).template
            shape = ledger.shapes.get(key[0])
            self._fillings[key] = (
                self._marked(template, shape, key[1]) if template and shape else []
            )
        return _filled(self._fillings[key], line)

    def of_shape(self, template: str, shape: Shape, line: Masked) -> list[str]:
        return _filled(self._marked(template, shape, line.pattern), line)

    def _marked(self, template: str, shape: Shape, pattern: str) -> list[str]:
        """A learned header is part of the shape, and not of the template."""
        shown = self._pipeline.grouper.shown_text(shape)
        header = shape.display.removesuffix(shown) if shape.display.endswith(shown) else ""
        fillings = fillings_of(header + template, shape, pattern)
        return fillings[header.count(WILDCARD) :] if fillings else [""] * template.count(WILDCARD)


def _filled(fillings: list[str], line: Masked) -> list[str]:
    values = [*line.values, ""]
    return [
        MARK.sub(lambda mark: values[min(slot_of(mark[0]), len(line.values))], filling)
        for filling in fillings
    ]
