"""What a template's wildcards stand for."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, Literal

import msgspec
import numpy as np

from logtopics.queries.clusters import Value
from logtopics.queries.selection import Selection
from logtopics.tokens.shapes import WILDCARD
from logtopics.values.fillings import values_in
from logtopics.values.histogram import Histogram
from logtopics.values.reader import Period, Place, ValueReader

_COMMON = 10
_STATUS_CLASS = re.compile(r"([^>]{0,8}?\b[1-5])xx\b")


class Figures(msgspec.Struct, kw_only=True, omit_defaults=True):
    """Of one place in one period."""

    messages: int  # of the cluster
    values: list[Value]
    p50: float | None = None  # these two in the log's own unit
    p95: float | None = None


class Route(msgspec.Struct):
    route: str
    count: int
    p50: float
    p95: float
    p50_before: float | None
    p95_before: float | None


class Field(Figures, kw_only=True):
    context: str  # the wildcard with a word of the template next to it, or a field's key
    kind: Literal["words", "identifier", "quantity"]
    unit: str | None
    before: Figures | None  # the time before the period, if there were messages then
    routes: list[Route] = []  # of a duration, the slowest first


class Wildcard(Field, kw_only=True):
    position: int  # from 1
    sampled: list[Value]  # numbers and other masked values, with the examples that hold them


class Values:
    """Of some clusters in the selection's period, which is read once for them all."""

    def __init__(self, selection: Selection, rows: Sequence[int]) -> None:
        self._selection, snapshot = selection, selection.snapshot
        self._rows = selection.rows(snapshot.cluster_of_series)
        reader, wanted = ValueReader.of_snapshot(snapshot), np.isin(self._rows, rows)
        self._period = reader.between(selection.since, selection.until, wanted)
        self._usual = usual_period(reader, self._period, snapshot.end, wanted)
        self.places = lru_cache(maxsize=1)(self._places)  # a story asks twice for each row

    def _places(self, row: int) -> tuple[list[Place], list[Place]]:
        """In the period, and before it."""
        selection, series = self._selection, np.flatnonzero(self._rows == row)
        template = selection.snapshot.clusters.templates[row]
        now = self._period.places(
            template, series, None if selection.is_timed else selection.counts
        )
        has_past = self._usual.counts[series].any()
        return now, self._usual.places(template, series) if has_past else []

    def describe(
        self, row: int, examples: Iterable[tuple[str, list[str]]] = ()
    ) -> tuple[list[Wildcard], list[Field]]:
        """`examples` gives some shapes' texts with theirs."""
        template, (places, earlier) = (
            self._selection.snapshot.clusters.templates[row],
            self.places(row),
        )
        before = {place.key: place for place in earlier}
        literals, sampled = template.split(WILDCARD), _sampled(template, examples)
        wildcards, fields = [], []
        for place in places:
            described = _described(place, before.get(place.key))
            if isinstance(key := place.key, str):
                fields.append(Field(context=key, **described))
            else:
                described |= {"position": key, "context": _context(*literals[key - 1 : key + 1])}
                wildcards.append(Wildcard(sampled=_top(sampled[key - 1]), **described))
        return wildcards, fields

    def telling(self, row: int) -> list[Field]:
        """The places of which something is known."""
        wildcards, fields = self.describe(row)
        return [place for place in (*wildcards, *fields) if place.values or place.p50 is not None]


def usual_period(reader: ValueReader, period: Period, end: int, wanted: np.ndarray) -> Period:
    """The day before, or as long as the period if that is longer."""
    length = max(min(period.until, end) - period.since, 86400)
    return reader.between(period.since - length, period.since, wanted)


def _described(place: Place, before: Place | None) -> dict[str, Any]:
    kind = "quantity" if place.is_quantity else "identifier" if place.is_identifier else "words"
    routes = [
        Route(route, own.total, *_quantiles(own, place), *usual)
        for route, own in place.by_route.items()
        for earlier in [before.by_route.get(route) if before else None]
        for usual in [_quantiles(earlier, place) if earlier else (None, None)]
    ]
    routes.sort(key=lambda route: (-route.p95 * route.count, route.route))
    return msgspec.structs.asdict(_figures(place, place)) | {
        "kind": kind,
        "unit": place.kind.unit or None,
        "before": _figures(before, place) if before else None,
        "routes": routes[:_COMMON],
    }


def _figures(place: Place, shown_as: Place) -> Figures:
    p50, p95 = _quantiles(place.numbers, shown_as) if place.is_quantity else (None, None)
    values = [] if place.is_identifier else _top(place.counts)
    return Figures(messages=place.messages, values=values, p50=p50, p95=p95)


def _quantiles(numbers: Histogram, place: Place) -> tuple[float, float]:
    p50, p95 = (numbers.quantile(share) / (place.kind.seconds or 1) for share in (0.5, 0.95))
    return float(f"{p50:.6g}"), float(f"{p95:.6g}")


def _sampled(template: str, examples: Iterable[tuple[str, list[str]]]) -> list[Counter[str]]:
    sampled: list[Counter[str]] = [Counter() for _ in range(template.count(WILDCARD))]
    for text, own in examples:
        messages = (_unmasked(text, example) for example in own)
        samples = [found for message in messages if (found := values_in(template, message))]
        for place, filling in enumerate(values_in(template, text) or []):
            if WILDCARD in filling:
                sampled[place].update(s[place] for s in samples if WILDCARD not in s[place])
    return sampled


def masked_values(shape_text: str, line: str) -> list[str] | None:
    """What the masks of a shape hide in a whole line, which has a header and perhaps fields too."""
    line = " ".join(line.partition("\n")[0].split())
    literals = shape_text.split(WILDCARD)
    if len(literals) == 1:
        return []
    if '\\"' not in shape_text:  # the message of a field has lost its escapes
        line = line.replace('\\"', '"')
    if status := _STATUS_CLASS.search(shape_text):  # the shape has 5xx where the line has 502
        line = re.sub(rf"({re.escape(status[1])})\d\d\b", r"\1xx", line, count=1)
    # Where the message starts or ends with a value, nothing in the shape says how far that goes.
    anchor = max(literals, key=len).strip()
    place = literals.index(max(literals, key=len))
    at = line.find(anchor) if anchor else len(line)
    if at < 0:
        return None
    for literal in reversed(literals[1:place]):
        at = max(line.rfind(literal, 0, at), 0)
    if place and literals[0]:
        at = max(line.rfind(literals[0], 0, at), 0)
    elif not literals[0]:
        at = len(line[:at].rstrip())
        at -= len(line[:at].rpartition(" ")[2].rpartition('"')[2])
    line, last = line[at:], literals[-1].strip()
    values = values_in(shape_text.removesuffix(literals[-1]), line)
    if values and last:
        values[-1] = values[-1].partition(last)[0].strip() if last in values[-1] else values[-1]
    elif values and '"' in values[-1][1:]:
        values[-1] = values[-1].partition('"')[0]
    return values


def _unmasked(shape_text: str, example: str) -> str:
    values = masked_values(shape_text, example)
    if not values:
        return shape_text
    pairs = zip(shape_text.split(WILDCARD), [*values, ""], strict=True)
    return "".join(literal + value for literal, value in pairs)


def _context(before: str, after: str) -> str:
    if before.strip():
        return before[before.rstrip().rfind(" ") + 1 :][-24:] + WILDCARD
    return WILDCARD + " ".join(after.split(" ")[:2])[:24].rstrip()


def _top(counts: Counter[str]) -> list[Value]:
    return [Value(value, count) for value, count in counts.most_common(_COMMON)]
