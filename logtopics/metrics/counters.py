"""Messages by cluster and by topic since the process started, within a budget of series."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from logtopics.arrays import with_room
from logtopics.metrics.exposition import family, labels, single
from logtopics.metrics.naming import Naming
from logtopics.mining.pipeline import Pipeline, Update
from logtopics.tokens.levels import LEVELS, WARNING
from logtopics.tokens.shapes import OVERFLOW
from logtopics.topics.records import ID_LIMIT

REMAINDER, OVERFLOWED = "other", "overflow"
_PROGRAMS_PER_CLUSTER = 20
# By ledger series: where its messages are counted, and what that choice was made for.
_BINDING = np.dtype([("key", "i8"), ("slot", "i4"), ("row", "i4")])
_NEVER = np.iinfo(np.int64).max


class Counters:
    """A slot is one exported series. It lasts as long as the process, so no sum ever falls."""

    def __init__(self, pipeline: Pipeline, naming: Naming, budget: int) -> None:
        self._pipeline, self._naming, self.budget = pipeline, naming, budget
        self.rows = {REMAINDER: 0}  # the exported clusters
        self._row_labels = [labels(cluster=REMAINDER)]
        self._first, self._last = np.full(1, _NEVER), np.zeros(1, np.int64)
        self._slots: dict[tuple[str, str, int], int] = {}
        self._slot_labels: list[str] = []
        self._counts = np.zeros(0, np.int64)
        self._slots_of_cluster: Counter[str] = Counter()
        self._reserved_by_program: Counter[str] = Counter()
        self._bindings = np.zeros(0, _BINDING)
        self._by_topic = np.zeros(ID_LIMIT + 1, np.int64)  # the last is for overflow
        self._overflow = 0
        self._lent: Counter[str] = Counter()  # series, by the metric that has them
        self._start_known_series_at_zero()

    def update(self, update: Update) -> None:
        series = self._pipeline.ledger.series.take(update.series)
        bindings = self._bind(update.series, series)
        np.add.at(self._counts, bindings["slot"], update.counts)
        is_overflow = series["shape"] == OVERFLOW
        self._overflow += int(update.counts[is_overflow].sum())
        if topics := self._pipeline.topics:
            ids = np.full(len(series), -1)
            ids[~is_overflow] = topics.topic_of[series["shape"][~is_overflow]]
            np.add.at(self._by_topic, ids, update.counts)

    def lend(self, metric: str, series: int, share: float) -> bool:
        """Let another metric have so many series in all, if the budget and its share allow."""
        used = len(self._slots) + len(LEVELS) + self._lent.total() - self._lent[metric] + series
        fits = series <= share * self.budget and used <= 0.9 * self.budget
        if is_lent := fits or series <= self._lent[metric]:
            self._lent[metric] = series
        return is_lent

    def counted_topics(self) -> list[int]:
        return list(np.flatnonzero(self._by_topic[:-1]).tolist())

    def snapshot(self, topics: list[int]) -> Callable[[], str]:
        """Copies the numbers; another thread can then write them out."""
        counts, first, last = self._counts.copy(), self._first.copy(), self._last.copy()
        slot_labels, row_labels = self._slot_labels[:], self._row_labels[1:]
        by_topic, overflow, budget = self._by_topic.copy(), self._overflow, self.budget
        used = len(slot_labels) + self._lent.total()

        def render() -> str:
            ids = sorted({*topics, *np.flatnonzero(by_topic[:-1]).tolist()})
            topic_counts = [(labels(topic=topic), by_topic[topic]) for topic in ids]
            topic_counts += [(labels(topic=OVERFLOWED), by_topic[-1])] * bool(by_topic[-1])
            families = {
                "cluster_messages_total": ("Messages by cluster.", slot_labels, counts),
                "cluster_first_seen_timestamp_seconds": (
                    "Its first message.",
                    row_labels,
                    first[1:],
                ),
                "cluster_last_seen_timestamp_seconds": ("Its last message.", row_labels, last[1:]),
            }
            parts = [
                family(name, about, zip(series, values.tolist(), strict=False))
                for name, (about, series, values) in families.items()
            ]
            parts += (
                family("topic_messages_total", "Messages by main topic.", topic_counts),
                single("messages_total", "Messages read.", counts.sum()),
                single("overflow_messages_total", "Messages beyond the cap on shapes.", overflow),
                single("series", "Series of messages and values by cluster.", used),
                single("series_limit", "The budget for those series.", budget),
            )
            return "".join(parts)

        return render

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
        self._bindings = with_room(self._bindings, len(self._pipeline.ledger.series))
        clusters = self._naming.cluster_numbers(series["shape"])
        keys = (clusters + 2) << 24 | series["origin"] << 4 | series["level"]
        changed = np.flatnonzero(self._bindings["key"][numbers] != keys)
        for place in changed[np.argsort(-series["count"][changed], kind="stable")].tolist():
            *_, shape, origin, level = series[place].item()
            cluster = OVERFLOWED if shape == OVERFLOW else self._naming.id_of(clusters[place])
            slot = self._slot(cluster, self._naming.program(origin, shape), level)
            self._bindings[numbers[place]] = keys[place], slot, self.rows.get(cluster, 0)
        bindings = self._bindings.take(numbers)
        np.minimum.at(self._first, bindings["row"], series["first"])
        np.maximum.at(self._last, bindings["row"], series["last"])
        return bindings

    def _slot(self, cluster: str, program: str, level: int) -> int:
        if (cluster, program, level) not in self._slots:
            if self._slots_of_cluster[cluster] >= _PROGRAMS_PER_CLUSTER:
                program = REMAINDER
            if (cluster, program, level) not in self._slots and not self._admits(program, level):
                cluster = program = REMAINDER
        if (key := (cluster, program, level)) not in self._slots:
            self._slots[key] = len(self._slots)
            self._slot_labels.append(labels(cluster=cluster, program=program, level=LEVELS[level]))
            self._counts = with_room(self._counts, len(self._slots))
            self._slots_of_cluster[cluster] += 1
            if cluster not in self.rows and cluster != OVERFLOWED:
                self._add_row(cluster)
        return self._slots[key]

    def _admits(self, program: str, level: int) -> bool:
        """The last fifth is for warnings and errors, and one program gets a quarter of it."""
        # The remainder needs a slot for each level.
        used = len(self._slots) + len(LEVELS) + self._lent.total()
        if used < 0.8 * self.budget:
            return True
        has_share = self._reserved_by_program[program] < self.budget / 20
        if admitted := level >= WARNING and used < self.budget and has_share:
            self._reserved_by_program[program] += 1
        return admitted

    def _add_row(self, cluster: str) -> None:
        row = self.rows[cluster] = len(self.rows)
        self._row_labels.append(labels(cluster=cluster))
        self._first, self._last = with_room(self._first, row + 1), with_room(self._last, row + 1)
        self._first[row] = _NEVER
