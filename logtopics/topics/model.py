"""The online topic model: it follows a ledger, and each shape has a main topic at all times."""

import time
from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from logtopics.arrays import with_room
from logtopics.settings import Settings
from logtopics.tokens.shapes import OVERFLOW, Shape
from logtopics.topics.bursts import Hosts, RunLog
from logtopics.topics.catalogue import Catalogue, Description, parse_description
from logtopics.topics.learner import Learner
from logtopics.topics.occurrences import BURST_SECONDS, GAP_SECONDS, Timeline
from logtopics.topics.records import NONE, VERSION, Front, open_records
from logtopics.topics.reservoir import fold_in
from logtopics.topics.traffic import Traffic
from logtopics.topics.view import TopicView
from logtopics.topics.words import wording_of

if TYPE_CHECKING:
    from logtopics.state.ledger import Ledger


class TopicModel:
    """Online, it samples the documents of each batch. Otherwise it does so at `settle`."""

    def __init__(
        self, settings: Settings, ledger: Ledger, records: Mapping[str, bytes], online: bool
    ) -> None:
        self._ledger, self._online = ledger, online
        document = settings.topics.document
        self._by_bursts = document == "burst" or (document == "auto" and settings.engine != "lda")
        self._may_choose = document == "auto"
        self._stored = stored = open_records(records)
        self._fronts = stored.header.fronts
        self._learner = Learner(settings.topics, settings.seed, stored, self._togetherness)
        self._wordings, self._reservoir = self._learner.wordings, self._learner.reservoir
        self._runs, self._traffic = RunLog(stored.array("runs")), Traffic(stored)
        self._hosts = Hosts(stored.header)
        adopted = stored.get("catalogue", Description)
        self._catalogue = Catalogue(adopted, fold_in) if adopted else None
        self._heard = dict.fromkeys(self._fronts, time.monotonic())
        self._source = ""
        self._has_changed = self._has_arrivals = False
        self._fresh, self._fresh_total = np.zeros(0), 0  # messages by series, yet to be learned
        self._signals: tuple[float, float, float] | None = None
        self._view: TopicView | None = None
        self._topic_of: np.ndarray | None = None
        ledger.keeps_arrivals = True
        self._catch_up(is_upgrade=stored.version < VERSION)

    @property
    def topic_of(self) -> np.ndarray:
        """Main topic ids by shape number; -1 if not in use."""
        if self._topic_of is None:
            self._topic_of = self._shown()[self._wordings.of_shape].astype(np.int32)
        return self._topic_of

    @property
    def view(self) -> TopicView:
        """The topics as they are now; good until the next change."""
        self._view = self._view or TopicView(self._stored.holding(self._parts()))
        return self._view

    def timeline(self) -> Timeline:
        """Of the messages whose bursts are closed."""
        return Timeline(self._runs.runs, self._ledger.series)

    def signals(self) -> tuple[float, float, float]:
        """Bits per word of recent messages, the same of usual ones, and the shift of the mix."""
        self._signals = self._signals or self._traffic.signals(self._wordings.table, self._shown())
        return self._signals

    def arrive(self, source: str, is_behind: bool = True) -> None:
        """Take the times of the messages that the ledger has just counted from a source.

        Unless it `is_behind`, the source has no more to give for now.
        """
        source = source.encode(errors="backslashreplace").decode()  # a name may hold any bytes
        arrivals, self._source = self._ledger.take_arrivals(), source
        if not len(arrivals):
            if not is_behind and source in self._fronts:
                self._fronts[source] = Front(self._fronts[source].time, is_behind)
            return
        self._fronts[source] = Front(int(arrivals["time"][-1]), is_behind)
        self._heard[source], self._has_arrivals = time.monotonic(), True
        while len(arrivals := self._runs.extend(arrivals, len(self._ledger.series))):
            if self._runs.is_full:  # other sources can be waited for no longer
                self._add_new_shapes()
                self._learn_bursts([Front(int(arrivals["time"][0]), False)])
                self._runs.thin()

    def let_time_pass(self) -> None:
        """Close the bursts of sources that have been silent for a gap, by the host's clock."""
        silent = [s for s, heard in self._heard.items() if time.monotonic() > heard + GAP_SECONDS]
        for source in silent:
            del self._heard[source], self._fronts[source]
        if silent:
            self._add_new_shapes()
            self._learn_bursts(self._fronts.values())
            self._keep_up()

    def observe(self, series: np.ndarray, counts: np.ndarray, now: float) -> None:
        """Learn from a batch of messages, the newest of them from `now`."""
        self.arrive(self._source)  # of messages that were counted without a chunk
        self._fresh = with_room(self._fresh, len(self._ledger.series))
        self._fresh[series] += counts
        self._fresh_total += int(counts.sum())
        can_wait = self._online and self._traffic.can_wait(self._fresh_total, now)
        if self._ledger.table.new or not can_wait:
            self._add_new_shapes()
            if self._online:
                self._learn_bursts(self._fronts.values())
            self._learn_fresh(now)

    def settle(self) -> None:
        """The input has ended: close all bursts, converge, and label every shape by the result."""
        self._add_new_shapes()
        runs = self._runs.runs
        if self._may_choose and len(runs) and not self._stored.header.offered:
            times = np.sort(runs["first"])
            if times[-1] - times[0] < BURST_SECONDS and (np.diff(times) <= GAP_SECONDS).all():
                self._by_bursts = False  # in a single burst the times tell nothing
                self._learn_lines(self._by_wording(runs["series"], runs["count"]))
        self._learn_bursts([])
        self._learner.settle()
        self._note_change()
        self._guess()

    def forget(self, shapes: Collection[int]) -> None:
        self._add_new_shapes()  # first, since those that take their place may have their words
        of_shape = self._wordings.of_shape
        numbers = [shape for shape in shapes if shape < len(of_shape)]
        wordings, of_shape[numbers] = of_shape[numbers], NONE
        self._drop_unused(wordings)

    def join_series(self, successors: Mapping[int, int]) -> None:
        """Their runs pass to their successors, since their numbers will be used again."""
        numbers, runs = np.arange(len(self._ledger.series)), self._runs.runs
        numbers[list(successors)] = list(successors.values())
        runs["series"] = numbers[runs["series"]]
        self._note_change()

    def reword(self, shapes: list[int]) -> None:
        """Follow shapes whose texts have changed. They keep their topics."""
        of_shape = self._wordings.of_shape
        shapes = [shape for shape in shapes if shape < len(of_shape) and of_shape[shape] != NONE]
        old = of_shape[shapes]
        self._add(shapes)
        self._inherit(shapes, self._wordings.table.take(old))
        self._drop_unused(old)

    def infer(self, shape: Shape) -> int:
        """The main topic that a shape would have. Changes nothing."""
        words = wording_of(shape)
        if (known := self._wordings.find(" ".join(words))) is not None:
            return int(self._shown()[known])
        guess = self._catalogue.topics_of if self._catalogue else self._learner.guess
        return int(guess([words])[0])

    def adopt(self, description: Any) -> None:
        """Label by an exported set of topics from now on. The same set again changes nothing."""
        parsed, current = parse_description(description), self._catalogue
        if parsed.topics and not (current and current.description == parsed):
            self._catalogue = Catalogue(parsed, fold_in)
            self._label_by_catalogue(np.unique(self._wordings.of_shape)[1:])
            self._note_change()

    def changed_records(self) -> dict[str, bytes | None]:
        """The records that have changed since the last call."""
        parts = self._traffic.changed_parts()
        if self._has_changed:
            parts |= self._parts()
        elif self._has_arrivals:
            parts |= self._counts()
        self._has_changed = self._has_arrivals = False
        return self._stored.changes(parts) if parts else {}

    def _parts(self) -> dict[str, object]:
        self._learner.take_in()
        parts = self._wordings.parts() | self._reservoir.parts() | self._counts()
        return parts | ({"catalogue": self._catalogue.description} if self._catalogue else {})

    def _counts(self) -> dict[str, object]:
        """The parts that any message may change."""
        wordings = self._wordings.table[: len(self._wordings.texts)]
        return {
            "runs": self._runs.runs,
            "wordings": wordings,
            "documents": self._reservoir.documents,
        }

    def _shown(self) -> np.ndarray:
        """By wording, the topic that users see."""
        return self._wordings.table["shared_topic" if self._catalogue else "topic"]

    def _note_change(self) -> None:
        self._has_changed, self._view, self._topic_of, self._signals = True, None, None, None

    def _catch_up(self, is_upgrade: bool) -> None:
        """The state may have been kept with this engine off, in format 1, or with a higher cap."""
        shapes, wordings = self._ledger.shapes, self._wordings
        known = set(np.flatnonzero(wordings.of_shape != NONE).tolist())
        if is_upgrade:
            old = wordings.table.take(wordings.of_shape)
            self.forget(known)
            self._add(kept := sorted(known & shapes.keys(), key=old["lines"].item))
            old["is_learned"] = 1
            self._inherit(kept, old[kept])
            if not self._by_bursts:
                self._learner.offer_lines(np.unique(wordings.of_shape[kept]))
        elif gone := known - shapes.keys():
            self.forget(gone)
        if missing := sorted(shapes.keys() - known):
            self._add(missing)
            self._learner.offer_lines(np.unique(wordings.of_shape[missing]))
        self._learner.take_in()
        if len(self._reservoir.sampler.open_components()) > self._reservoir.cap:
            self._learner.revise()
            self._note_change()
        self._guess()

    def _drop_unused(self, wordings: np.ndarray) -> None:
        self._learner.take_in()
        unused = self._wordings.drop_unused(wordings)
        self._learner.forget(unused)
        self._traffic.forget(unused)
        self._note_change()
        self._guess()

    def _inherit(self, shapes: list[int], rows: np.ndarray) -> None:
        table, wordings = self._wordings.table, self._wordings.of_shape[shapes]
        is_new = table["is_learned"][wordings] == 0
        for name in ("topic", "lines", "bursts", "is_learned", "new_until", "surprise"):
            table[name][wordings[is_new]] = rows[name][is_new]

    def _add_new_shapes(self) -> None:
        of_shape = self._wordings.of_shape
        new = self._ledger.table.new
        self._add([shape for shape in new if shape >= len(of_shape) or of_shape[shape] == NONE])

    def _add(self, numbers: list[int]) -> None:
        shapes = self._ledger.shapes
        if numbers := [number for number in numbers if number in shapes]:
            self._wordings.reach(max(numbers))
            entered = self._wordings.enter(" ".join(wording_of(shapes[n])) for n in numbers)
            self._wordings.of_shape[numbers] = entered
            self._wordings.table["level"][entered] = [shapes[number].level for number in numbers]
            self._label_by_catalogue(entered)
            self._note_change()

    def _label_by_catalogue(self, wordings: np.ndarray) -> None:
        if self._catalogue:
            topics = self._catalogue.topics_of(self._wordings.words(wordings))
            self._wordings.table["shared_topic"][wordings] = topics

    def _wording_of_series(self) -> np.ndarray:
        shapes = self._ledger.series["shape"]
        return np.append(self._wordings.of_shape, NONE).take(shapes, mode="clip")

    def _by_wording(self, series: np.ndarray, counts: np.ndarray) -> np.ndarray:
        shapes = self._ledger.series["shape"][series]
        wordings = self._wordings.of_shape[shapes[shapes != OVERFLOW]]
        return np.bincount(wordings, counts[shapes != OVERFLOW], len(self._wordings.texts))

    def _learn_bursts(self, fronts: Iterable[Front]) -> None:
        wordings, header = self._wording_of_series(), self._stored.header
        unsettled, hosts = header.unsettled, self._hosts.of_series(self._ledger)
        wordings[: 0 if self._by_bursts else None] = NONE
        for burst in self._runs.close(fronts, hosts, wordings, self._wordings.table):
            self._reservoir.offer_burst(burst)
            self._view = None
        self._has_arrivals = True
        if self._reservoir.waiting or header.unsettled != unsettled:
            self._note_change()

    def _learn_fresh(self, now: float) -> None:
        series = self._fresh.nonzero()[0]
        counts, self._fresh[series], self._fresh_total = self._fresh[series], 0, 0
        are_lines = ~(self._by_bursts & self._runs.has_runs(series))
        if are_lines.any():
            self._learn_lines(self._by_wording(series[are_lines], counts[are_lines]))
        self._keep_up()
        self._traffic.observe(self._wordings.table, self._by_wording(series, counts), float(now))
        self._signals = None

    def _learn_lines(self, counts: np.ndarray) -> None:
        """A wording is offered when it first comes, and when its count has doubled."""
        lines, wordings = self._wordings.table["lines"], (counts > 0).nonzero()[0]
        digits = np.frexp(lines[wordings])[1]
        lines[wordings] += counts[wordings].astype(np.int64)
        doubled = wordings[np.frexp(lines[wordings])[1] != digits]
        if len(doubled):
            self._learner.offer_lines(doubled)
            self._note_change()

    def _keep_up(self) -> None:
        if self._online and self._learner.keep_up():
            self._note_change()
        self._guess()

    def _guess(self) -> None:
        """Give a topic to the wordings that have been in no sampled document."""
        if self._topic_of is None:
            self._learner.guess_unlearned()

    def _togetherness(self, component_of: np.ndarray, size: int) -> np.ndarray:
        timeline = Timeline(self._runs.runs[: None if self._by_bursts else 0], self._ledger.series)
        return timeline.togetherness(component_of[self._wording_of_series()], size)
