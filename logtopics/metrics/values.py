"""Each cluster's duration as a histogram, and the leading values of its warnings and errors."""

import time
from collections.abc import Callable, Iterator

import numpy as np

from logtopics.arrays import with_room
from logtopics.metrics.counters import IDLE_SECONDS, Counters
from logtopics.metrics.exposition import family, histograms, labels
from logtopics.metrics.naming import Naming
from logtopics.mining.pipeline import Pipeline, Update
from logtopics.tokens.levels import WARNING
from logtopics.tokens.shapes import OVERFLOW, WILDCARD
from logtopics.tokens.value_kinds import is_code
from logtopics.values.reader import Place, ValueReader

BOUNDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 60.0)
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
        self._totals: dict[str, np.ndarray] = {}  # by cluster: each bucket, and the sum
        self._last: dict[str, float] = {}  # by cluster, the time of its latest
        pipeline.values.listeners.append(self._take)

    def update(self) -> None:
        """Once the engines have placed the new shapes."""
        if not self._waiting:
            return
        cells, self._waiting = np.concatenate(self._waiting), []
        clusters = self._naming.cluster_numbers(
            self._pipeline.ledger.series["shape"][cells["series"]]
        )
        now = self._pipeline.ledger.newest
        for number in np.unique(clusters[clusters >= 0]).tolist():
            cluster = self._naming.id_of(number)
            if cluster not in self._totals:
                size = (len(self._totals) + 1) * _HISTOGRAM_SERIES
                if not self._counters.lend("durations", size, _DURATION_SHARE):
                    idlest = min(self._last, key=self._last.__getitem__, default="")
                    if self._last.get(idlest, now) > now - IDLE_SECONDS:
                        continue
                    del self._totals[idlest], self._last[idlest]
                self._totals[cluster] = np.zeros(len(BOUNDS) + 2)
            self._last[cluster] = now
            own, totals = cells[clusters == number], self._totals[cluster]
            buckets = np.searchsorted(np.array(BOUNDS, np.float32), own["number"])
            totals[:-1] += np.bincount(buckets, own["count"], len(BOUNDS) + 1)
            totals[-1] += own["number"].astype(float) @ own["count"]

    def snapshot(self) -> Callable[[], str]:
        totals = {cluster: own.tolist() for cluster, own in self._totals.items()}
        samples = [({"cluster": c}, own[:-1], own[-1]) for c, own in totals.items()]
        about = "The duration that a cluster's messages state."
        return lambda: histograms("cluster_duration_seconds", about, BOUNDS, samples)

    def _take(self, cells: np.ndarray) -> None:
        places = cells["place"]
        self._is_chosen = with_room(self._is_chosen, places.max(initial=0) + 1)
        for number in range(self._judged, places.max(initial=0) + 1):
            self._judged = number + 1
            if (place := self._places.get(number)) and place.kind.is_timing and place.kind.unit:
                self._is_chosen[number] = self._chosen.setdefault(place.pattern, number) == number
        if len(cells := cells.compress(self._is_chosen.take(places))):
            self._waiting.append(cells.compress(cells["number"] >= 0))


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
