"""Messages by cluster and by topic since the process started, within a budget of series."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from logtopics.arrays import with_room
from logtopics.metrics.exposition import family, labels, single
from logtopics.metrics.naming import Naming
from logtopics.mining.pipeline import Pipeline, Update
from logtopics.sources.names import Workload, workload_of
from logtopics.tokens.levels import LEVELS, WARNING
from logtopics.tokens.shapes import OVERFLOW
from logtopics.topics.records import ID_LIMIT

REMAINDER, OVERFLOWED = "other", "overflow"
IDLE_SECONDS = 86400  # by message time, after which a series may have to make room
_WRITERS_PER_CLUSTER = 20
_OPEN_SHARE = 0.8  # of the budget; the rest is for warnings and errors
# By ledger series: where its messages are counted, and what that choice was made for.
_BINDING = np.dtype([("key", "i8"), ("slot", "i4")])
_SLOT = np.dtype([("count", "i8"), ("first", "i8"), ("last", "i8"), ("cluster", "i4")])
_NEVER = np.iinfo(np.int64).max


class _Key(NamedTuple):
    cluster: str
    level: int
    program: str = REMAINDER
    workload: Workload = Workload()


class Counters:
    """A slot is one exported series. It lasts until it is idle and another needs the room."""

    def __init__(self, pipeline: Pipeline, naming: Naming, budget: int) -> None:
        self._pipeline, self._naming, self.budget = pipeline, naming, budget
        self.version = 0  # rises when the exported clusters change
        self._clear()
        self._retired = 0  # messages of the slots that have gone
        self._by_topic = np.zeros(ID_LIMIT + 1, np.int64)  # the last is for overflow
        self._overflow = 0
        self._lent: Counter[str] = Counter()  # series, by the metric that has them
        self._start_known_series_at_zero()

    def update(self, update: Update) -> None:
        series = self._pipeline.ledger.series.take(update.series)
        slots = self._bind(update.series, series)
        np.add.at(self._totals["count"], slots, update.counts)
        is_overflow = series["shape"] == OVERFLOW
        self._overflow += int(update.counts[is_overflow].sum())
        if topics := self._pipeline.topics:
            ids = np.full(len(series), -1)
            ids[~is_overflow] = topics.topic_of[series["shape"][~is_overflow]]
            np.add.at(self._by_topic, ids, update.counts)

    def lend(self, metric: str, series: int, share: float) -> bool:
        """Let another metric have so many series in all, if the budget and its share allow."""
        used = self._used() - self._lent[metric] + series
        fits = series <= share * self.budget and used <= 0.9 * self.budget
        if is_lent := fits or series <= self._lent[metric]:
            self._lent[metric] = series
        return is_lent

    def counted_topics(self) -> list[int]:
        return list(np.flatnonzero(self._by_topic[:-1]).tolist())

    def snapshot(self, topics: list[int]) -> Callable[[], str]:
        """Copies the numbers; another thread can then write them out."""
        totals, retired = self._totals[: len(self._slots)].copy(), self._retired
        slot_labels, cluster_labels = self._slot_labels[:], self._cluster_labels[:]
        by_topic, overflow, budget = self._by_topic.copy(), self._overflow, self.budget
        used = len(slot_labels) + self._lent.total()

        def render() -> str:
            ids = sorted({*topics, *np.flatnonzero(by_topic[:-1]).tolist()})
            topic_counts = [(labels(topic=topic), by_topic[topic]) for topic in ids]
            topic_counts += [(labels(topic=OVERFLOWED), by_topic[-1])] * bool(by_topic[-1])
            counts, size = totals["count"], len(cluster_labels) + 1  # the last is for no cluster
            first, last = np.full(size, _NEVER), np.zeros(size, np.int64)
            np.minimum.at(first, totals["cluster"], totals["first"])
            np.maximum.at(last, totals["cluster"], totals["last"])
            families = {
                "cluster_messages_total": ("Messages by cluster.", slot_labels, counts),
                "cluster_first_seen_timestamp_seconds": (
                    "Its first message.",
                    cluster_labels,
                    first,
                ),
                "cluster_last_seen_timestamp_seconds": ("Its last message.", cluster_labels, last),
            }
            parts = [
                family(name, about, zip(series, values.tolist(), strict=False))
                for name, (about, series, values) in families.items()
            ]
            parts += (
                family("topic_messages_total", "Messages by main topic.", topic_counts),
                single("messages_total", "Messages read.", counts.sum() + retired),
                single("retired_messages_total", "Messages of series that made room.", retired),
                single("overflow_messages_total", "Messages beyond the cap on shapes.", overflow),
                single("series", "Series of messages and values by cluster.", used),
                single("series_limit", "The budget for those series.", budget),
            )
            return "".join(parts)

        return render

    def _clear(self) -> None:
        self.clusters: dict[str, int] = {}
        self._cluster_labels: list[str] = []
        self._slots: dict[_Key, int] = {}
        self._slot_labels: list[str] = []
        self._totals = np.zeros(0, _SLOT)
        self._slots_of_cluster: Counter[str] = Counter()
        self._reserved_by_writer: Counter[tuple[str, Workload]] = Counter()
        self._bindings = np.zeros(0, _BINDING)

    def _used(self) -> int:
        """The remainder needs a slot for each level."""
        return len(self._slots) + len(LEVELS) + self._lent.total()

    def _start_known_series_at_zero(self) -> None:
        """So that increase() sees their first messages. Half the budget stays free."""
        series = self._pipeline.ledger.series
        known = np.flatnonzero((series["count"] > 0) & (series["shape"] != OVERFLOW))
        known = known[np.argsort(-series["last"][known], kind="stable")]
        step = self.budget // 10 + 1
        for start in range(0, len(known), step):
            if len(self._slots) >= self.budget // 2:
                break
            self._bind(known[start : start + step], series.take(known[start : start + step]))

    def _bind(self, numbers: np.ndarray, series: np.ndarray) -> np.ndarray:
        """Find the slots of ledger series, anew for those that are new or have changed cluster."""
        ledger = self._pipeline.ledger
        self._bindings = with_room(self._bindings, len(ledger.series))
        clusters = self._naming.cluster_numbers(series["shape"])
        keys = (clusters + 2) << 24 | series["origin"] << 4 | series["level"]
        changed = np.flatnonzero(self._bindings["key"][numbers] != keys)
        excess = self._used() + len(changed) - int(_OPEN_SHARE * self.budget)
        if len(changed) and excess > 0 and self._retire(excess + self.budget // 10):
            return self._bind(numbers, series)
        for place in changed[np.argsort(-series["count"][changed], kind="stable")].tolist():
            *_, shape, origin, level = series[place].item()
            cluster = OVERFLOWED if shape == OVERFLOW else self._naming.id_of(clusters[place])
            workload = workload_of(ledger.origins.keys[origin].source)
            slot = self._slot(_Key(cluster, level, self._naming.program(origin, shape), workload))
            self._bindings[numbers[place]] = keys[place], slot
        slots: np.ndarray = self._bindings["slot"][numbers]
        np.minimum.at(self._totals["first"], slots, series["first"])
        np.maximum.at(self._totals["last"], slots, series["last"])
        return slots

    def _slot(self, key: _Key) -> int:
        if key not in self._slots and self._slots_of_cluster[key.cluster] >= _WRITERS_PER_CLUSTER:
            key = _Key(key.cluster, key.level)
        if key not in self._slots and not self._admits(key):
            key = _Key(REMAINDER, key.level)
        return self._slots[key] if key in self._slots else self._add(key)

    def _admits(self, key: _Key) -> bool:
        """One writer gets a quarter of what is kept for warnings and errors."""
        if self._used() < _OPEN_SHARE * self.budget:
            return True
        has_share = self._reserved_by_writer[key.program, key.workload] < self.budget / 20
        if admitted := key.level >= WARNING and self._used() < self.budget and has_share:
            self._reserved_by_writer[key.program, key.workload] += 1
        return admitted

    def _add(self, key: _Key, count: int = 0, first: int = _NEVER, last: int = 0) -> int:
        cluster, level, program, workload = key
        if cluster not in self.clusters and cluster not in (REMAINDER, OVERFLOWED):
            self.clusters[cluster] = len(self.clusters)
            self._cluster_labels.append(labels(cluster=cluster))
            self.version += 1
        slot = self._slots[key] = len(self._slots)
        self._slot_labels.append(
            labels(cluster=cluster, program=program, level=LEVELS[level], **workload.labels())
        )
        self._totals = with_room(self._totals, slot + 1)
        self._totals[slot] = count, first, last, self.clusters.get(cluster, -1)
        self._slots_of_cluster[cluster] += 1
        return slot

    def _retire(self, most: int) -> bool:
        """Drop the slots that have been idle the longest, if there are enough to be worth it."""
        totals = self._totals[: len(self._slots)]
        is_idle = totals["last"] < self._pipeline.ledger.newest - IDLE_SECONDS
        idle = np.flatnonzero(is_idle & (totals["cluster"] >= 0))
        if len(idle) <= self.budget // 100:
            return False
        going = set(idle[np.argsort(totals["last"][idle])[:most]].tolist())
        self._retired += int(totals["count"][list(going)].sum())
        kept = [
            (key, totals[slot].item()) for key, slot in self._slots.items() if slot not in going
        ]
        self._clear()
        for key, (count, first, last, _) in kept:
            self._add(key, count, first, last)
        self.version += 1
        return True
