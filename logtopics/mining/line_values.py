"""The text of single lines at each wildcard of their templates."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from logtopics.mining.labels import label_of
from logtopics.mining.pipeline import Pipeline
from logtopics.scanner.scanner import Scanner
from logtopics.tokens.secrets import REDACTED, secret_spans
from logtopics.tokens.shapes import WILDCARD, Shape
from logtopics.values.fillings import MARK, fillings_of, shown_slots, slot_of, values_in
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
        self._fillers: dict[tuple[int, str], Callable[[list[str]], list[str]]] = {}

    def of_series(self, series: int, line: Masked) -> list[str]:
        ledger = self._pipeline.ledger
        key = ledger.shape_of(series), line.pattern
        if key not in self._fillers:
            if not (shape := ledger.shapes.get(key[0])):
                return []
            template = label_of(self._pipeline, key[0]).template or ""
            self._fillers[key] = self._filler(template, shape, line.pattern)
        return self._fillers[key](line.values)

    def of_shape(self, template: str, shape: Shape, line: Masked) -> list[str]:
        return self._filler(template, shape, line.pattern)(line.values)

    def _filler(
        self, template: str, shape: Shape, pattern: str
    ) -> Callable[[list[str]], list[str]]:
        # A learned header is part of the shape, and not of the template.
        shown = self._pipeline.grouper.shown_text(shape)
        header = shape.display.removesuffix(shown) if shape.display.endswith(shown) else ""
        fillings = fillings_of(header + template, shape, pattern)

        around = [text.partition(WILDCARD)[::2] for text in shown_slots(shape, pattern)]

        def fill(values: list[str]) -> list[str]:
            if fillings:
                hidden = {
                    slot: value.removeprefix(before).removesuffix(after)
                    for slot, (value, (before, after)) in enumerate(
                        zip(values, around, strict=False)
                    )
                }
                found = [MARK.sub(lambda m: hidden.get(slot_of(m[0]), ""), f) for f in fillings]
            else:  # the template shows the middle of what one of the pattern's wildcards hides
                pairs = zip(pattern.split(WILDCARD), [*values, ""], strict=False)
                found = values_in(header + template, "".join(map("".join, pairs))) or []
            return found[header.count(WILDCARD) :] or [""] * template.count(WILDCARD)

        return fill
