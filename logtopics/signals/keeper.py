"""Keeps a state's findings: new messages as they come, and what the detector hands it."""

import time
from collections import deque
from collections.abc import Collection

import msgspec
import numpy as np

from logtopics.durations import parse_duration
from logtopics.mining.pipeline import Pipeline, Update
from logtopics.signals import findings
from logtopics.signals.findings import JUDGED, PROGRESS, SECTION, Finding
from logtopics.signals.novelty import Novelties, Novelty
from logtopics.sources.names import workload_of
from logtopics.state import clock
from logtopics.state.snapshot import name_in
from logtopics.state.staging import Changes
from logtopics.tokens.shapes import Origin

_MOST = 5000  # findings in a daemon's state
_NEVER = 2**62


class Keeper:
    """Messages from the `baseline` sources are known, whenever they were written."""

    def __init__(self, pipeline: Pipeline, baseline: Collection[str] = ()) -> None:
        self._pipeline, self._baseline = pipeline, baseline
        self._novelties = Novelties(pipeline)
        if pipeline.values:  # a replay reads everything before the first update
            pipeline.values.first_sights = deque()
        self._saved = dict(pipeline.store.records(SECTION))
        self.findings = sorted(findings.read_findings(self._saved), key=lambda f: f.number)
        self.judged = self._saved_judged = findings.read_judged(pipeline.store.records(PROGRESS))
        self.learning_period = parse_duration(pipeline.settings.metrics.learning_period)
        self.learning_until = float("inf")  # by the host's clock; only a daemon's ends
        self.news = 0  # how many new messages were worth an alert
        self.version = self._saved_version = 0  # rises with every change to the findings
        self._last_number = max((finding.number for finding in self.findings), default=0)
        self._earliest_unjudged = _NEVER

    def update(self, update: Update) -> None:
        series = self._pipeline.ledger.series
        news = [*self._new_shapes(update), *self._novelties.among_values()]
        if not news:
            return
        now, start = time.time(), series["first"].min(initial=_NEVER, where=series["count"] > 0)
        learned_at = 0 if self._baseline else int(start + self.learning_period)
        for novelty, number, first in news:
            finding = self._finding(novelty, number, first)
            if now >= self.learning_until:
                finding.found = now
                self.news += 1
            finding.alerts = bool(finding.found) or first >= learned_at
            is_listed = finding.alerts or novelty.value
            if is_listed and not self._is_known(number):
                self.findings.append(finding)
                self._set(self.findings)

    def begin_look(self) -> int:
        """The time from which the history has to be judged again."""
        self._earliest_unjudged = _NEVER
        return self.judged

    def end_look(self, found: list[Finding], since: int, until: int) -> None:
        self.judged = min(until, self._earliest_unjudged)
        ledger, aliases = self._pipeline.ledger, self._pipeline.clusters.aliases
        expired = clock.latest_of(ledger.newest) - parse_duration(ledger.limits.retention)
        revised = findings.revised(self.findings, found, since, aliases)
        kept = [f for f in revised if max(f.end, f.found) >= expired][-_MOST:]
        if dendrogram := self._pipeline.dendrogram:  # some may have been forgotten
            kept = [f for f in kept if dendrogram.number_of(aliases.get(f.cluster, f.cluster))]
        if found or len(kept) != len(self.findings):
            self._set(kept)

    def changed_records(self) -> Changes:
        ledger, changes = self._pipeline.ledger, {}
        if ledger.unsaved_cells:  # late lines may belong to a time that has been judged
            earliest = 60 * int(ledger.tally.cells["minute"][: ledger.unsaved_cells].min())
            self._earliest_unjudged = min(self._earliest_unjudged, earliest)
            self.judged = min(self.judged, earliest)
        # An earlier time than need be does no harm, and an idle daemon should not write.
        if not 0 <= self.judged - self._saved_judged < 3600:
            self._saved_judged = self.judged - 120
            changes[PROGRESS] = {JUDGED: msgspec.msgpack.encode(self._saved_judged)}
        if self.version == self._saved_version:
            return changes
        self._saved_version, before = self.version, self._saved
        self._saved = {f"{f.number:09}": msgspec.msgpack.encode(f) for f in self.findings}
        differing = {key: self._saved.get(key) for key, _ in before.items() ^ self._saved.items()}
        return {**changes, SECTION: differing}

    def _set(self, kept: list[Finding]) -> None:
        for finding in reversed(kept):
            if finding.number:
                break
            finding.number = self._last_number = self._last_number + 1
        self.findings = kept
        self.version += 1

    def _new_shapes(self, update: Update) -> list[tuple[Novelty, int, int]]:
        """Judged in the order in which they were written. Each has its first series and time."""
        series, shapes = self._pipeline.ledger.series, self._pipeline.ledger.shapes
        if not (problems := [n for n in update.new_shapes if shapes[n].is_problem]):
            return []
        numbers = update.series[np.isin(series["shape"][update.series], problems)]
        is_judged = [not self._is_known(number) for number in numbers.tolist()]
        order = np.lexsort((series["shape"][numbers], series["first"][numbers], is_judged))
        firsts: dict[int, int] = {}
        for number in numbers[order].tolist():
            firsts.setdefault(int(series["shape"][number]), number)
        found = (
            (novelty, firsts[novelty.shape]) for novelty in self._novelties.among(list(firsts))
        )
        return [(novelty, number, int(series["first"][number])) for novelty, number in found]

    def _origin(self, series: int) -> Origin:
        ledger = self._pipeline.ledger
        return ledger.origins.keys[int(ledger.series["origin"][series])]

    def _is_known(self, series: int) -> bool:
        return bool(self._baseline) and self._origin(series).source in self._baseline

    def _finding(self, novelty: Novelty, series: int, first: int) -> Finding:
        shape, origin = self._pipeline.ledger.shapes[novelty.shape], self._origin(series)
        text, facts = self._pipeline.grouper.shown_text(shape), findings.telling_facts(shape.facts)
        level = findings.level_of(shape.level, shape.facts)
        about = level, name_in(origin, "writer"), text, origin.host, facts
        cluster = self._pipeline.clusters.id_of(self._pipeline.cluster_of(novelty.shape))
        finding = Finding("new", cluster, first, first, first, *about, *novelty[1:], count=1)
        finding.is_tagged = bool(origin.host and origin.program)
        finding.workload = workload_of(origin.source)
        return finding
