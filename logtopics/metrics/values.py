"""Each cluster's duration as a histogram, and the leading values of its warnings and errors."""

import time
from collections.abc import Callable, Iterator

import numpy as np

from logtopics.arrays import joined, with_room
from logtopics.metrics.counters import IDLE_SECONDS, Counters
from logtopics.metrics.exposition import family, histograms, labels
from logtopics.metrics.naming import Naming
from logtopics.mining.pipeline import Pipeline, Update
from logtopics.state.values import VALUE_CELL
from logtopics.tokens.levels import WARNING
from logtopics.tokens.shapes import OVERFLOW, WILDCARD
from logtopics.tokens.value_kinds import is_code
from logtopics.values.reader import Place, ValueReader

BOUNDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 60.0)
_BOUNDS = np.array(BOUNDS, np.float32)
_HISTOGRAM_SERIES = len(BOUNDS) + 3  # with +Inf, the sum and the count
_DURATION_SHARE, _VALUE_SHARE = 0.15, 0.05  # of the budget of series
_WINDOW = 600  # seconds
_LEADING, _LEAST_SHARE = 3, 0.1  # values of a place
_STALE_SECONDS = 30
_IDLE_RATIO = 300  # to the time that a refresh takes


class Durations:
    """Since the process started. A message with several durations gives the first."""

    def __init__(self, pipeline: Pipeline, naming: Naming, counters: Counters) -> None:
        assert pipeline.values
        self._pipeline, self._naming, self._counters = pipeline, naming, counters
        self._places = pipeline.values.places
        self._chosen: dict[str, int] = {}  # by pattern, a place
        self._is_chosen, self._judged = np.zeros(0, bool), 0  # by place, up to that number
        self._waiting: list[np.ndarray] = []
        self._rows: dict[str, int] = {}  # by cluster; replaced when it changes, never altered
        self._totals = np.zeros((0, len(BOUNDS) + 2))  # by row: each bucket, and the sum
        self._last = np.zeros(0)  # by row, the time of its latest
        pipeline.values.listeners.append(self._take)

    def update(self) -> None:
        """Once the engines have placed the new shapes."""
        if not self._waiting:
            return
        cells, self._waiting = joined(self._waiting, VALUE_CELL), []
        clusters = self._naming.cluster_numbers(
            self._pipeline.ledger.series["shape"][cells["series"]]
        )
        numbers, places = np.unique(clusters, return_inverse=True)
        own = [self._row_of(self._naming.id_of(n)) if n >= 0 else -1 for n in numbers.tolist()]
        rows = np.take(own, places)
        cells, rows = cells.compress(rows >= 0), rows.compress(rows >= 0)
        np.add.at(self._totals, (rows, _BOUNDS.searchsorted(cells["number"])), cells["count"])
        np.add.at(self._totals[:, -1], rows, cells["number"].astype(float) * cells["count"])

    def snapshot(self) -> Callable[[], str]:
        rows, totals = self._rows, self._totals.copy()

        def render() -> str:
            listed = totals.tolist()
            samples = (({"cluster": c}, listed[r][:-1], listed[r][-1]) for c, r in rows.items())
            about = "The duration that a cluster's messages state."
            return histograms("cluster_duration_seconds", about, BOUNDS, samples)

        return render

    def _row_of(self, cluster: str) -> int:
        """-1 if there is no room, and none of the others is idle."""
        now, row = self._pipeline.ledger.newest, self._rows.get(cluster, len(self._rows))
        if cluster not in self._rows:
            if self._counters.lend("durations", (row + 1) * _HISTOGRAM_SERIES, _DURATION_SHARE):
                self._totals = with_room(self._totals, row + 1)
                self._last = with_room(self._last, row + 1)
            elif self._last[:row].min(initial=now) > now - IDLE_SECONDS:
                return -1
            else:
                row = int(self._last[:row].argmin())
                self._totals[row] = 0
            self._rows = {c: own for c, own in self._rows.items() if own != row} | {cluster: row}
        self._last[row] = now
        return row

    def _take(self, cells: np.ndarray) -> None:
        places = cells["place"]
        self._is_chosen = with_room(self._is_chosen, places.max(initial=0) + 1)
        for number in range(self._judged, places.max(initial=0) + 1):
            self._judged = number + 1
            if (place := self._places.get(number)) and place.kind.is_timing and place.kind.unit:
                self._is_chosen[number] = self._chosen.setdefault(place.pattern, number) == number
        if len(cells := cells.compress(self._is_chosen.take(places) & (cells["number"] >= 0))):
            self._waiting.append(cells)


class LeadingValues:
    """Of the last ten minutes of messages, so a series lasts only while its value leads."""

    def __init__(self, pipeline: Pipeline, naming: Naming, counters: Counters) -> None:
        self._pipeline, self._naming, self._counters = pipeline, naming, counters
        self._samples: list[tuple[str, int]] = []
        self._has_problems = True
        self._last_message = self._refreshed = self._next_refresh = time.monotonic()

    def update(self, update: Update) -> None:
        self._has_problems |= (
            self._pipeline.ledger.series["level"][update.series] >= WARNING
        ).any()
        self._last_message = time.monotonic()

    def snapshot(self) -> Callable[[], str]:
        now, spent = time.monotonic(), time.thread_time()
        is_stale = self._samples and now > self._refreshed + _STALE_SECONDS
        if (self._has_problems or is_stale) and now >= self._next_refresh:
            self._refresh(int(self._pipeline.ledger.newest + now - self._last_message))
            self._has_problems, self._refreshed = False, now
            self._next_refresh = now + _IDLE_RATIO * (time.thread_time() - spent)
        about = "Messages of the last ten minutes with a leading value of a warning or an error."
        samples = self._samples
        return lambda: family("cluster_value_messages", about, samples)

    def _refresh(self, end: int) -> None:
        series, naming = self._pipeline.ledger.series, self._naming
        is_problem = (series["level"] >= WARNING) & (series["shape"] != OVERFLOW)
        recent = np.flatnonzero(is_problem & (series["last"] >= end - _WINDOW))
        clusters, samples = naming.cluster_numbers(series["shape"][recent]), dict[str, int]()
        if len(recent) and naming.privacy.mode != "none":
            reader = ValueReader.of_pipeline(self._pipeline)
            period = reader.between(end - _WINDOW, end + 1, is_problem)
            order = np.lexsort((-period.counts[recent], -series["level"][recent]))
            most = int(_VALUE_SHARE * self._counters.budget) + 1
            for number in list(dict.fromkeys(clusters[order].tolist()))[:most]:
                template, own = self._pipeline.clusters.template_of(number), dict[str, int]()
                for place in period.places(template, recent[clusters == number]):
                    for value, count in self._leading(template, place):
                        name = naming.text(place.key) if isinstance(place.key, str) else place.key
                        key = labels(cluster=naming.id_of(number), place=name, value=value)
                        own[key] = own.get(key, 0) + count
                if not self._counters.lend("values", len(samples) + len(own), _VALUE_SHARE):
                    break
                samples |= own
        self._counters.lend("values", len(samples), _VALUE_SHARE)
        self._samples = list(samples.items())

    def _leading(self, template: str, place: Place) -> Iterator[tuple[str, int]]:
        if place.is_identifier or (place.is_quantity and not is_code(place.kind.label)):
            return
        for value, count in place.counts.most_common(_LEADING):
            shown = self._naming.privacy.value(value, template, place.key, place.kind.is_route)
            if count >= _LEAST_SHARE * place.messages and shown.replace(WILDCARD, "").strip(" :.-"):
                yield shown, count
