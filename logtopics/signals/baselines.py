"""How one run differs from good ones, judged by how much those differ among themselves."""

from collections.abc import Collection, Sequence
from statistics import mode
from typing import NamedTuple

import numpy as np

from logtopics.signals import findings, trends
from logtopics.signals.findings import Finding
from logtopics.signals.incidents import Incident, gather, incident_of
from logtopics.signals.subjects import Subjects
from logtopics.state.snapshot import Snapshot
from logtopics.tokens.levels import DEBUG, ERROR, WARNING

_NEVER = 2**62
_MISSING_BY_CHANCE = 0.01  # of what all good runs have; a few runs understate how runs vary


class Runs(NamedTuple):
    """By [run, row]. The good runs come first, and the one that is judged last."""

    counts: np.ndarray
    first: np.ndarray
    last: np.ndarray

    @classmethod
    def of(cls, snapshot: Snapshot, rows: np.ndarray, good: Sequence[Collection[str]]) -> Runs:
        """Each good run is a set of sources."""
        (names, places), series = snapshot.names_of_series("source"), snapshot.series
        run_of = {source: run for run, sources in enumerate(good) for source in sources}
        runs = np.take([run_of.get(name, len(good)) for name in names], places)
        is_used = (rows >= 0) & (series["count"] > 0)
        cells, series = (runs[is_used], rows[is_used]), series[is_used]
        counts, first, last = np.zeros((3, len(good) + 1, len(snapshot.clusters.ids)), np.int64)
        first += _NEVER
        np.add.at(counts, cells, series["count"])
        np.minimum.at(first, cells, series["first"])
        np.maximum.at(last, cells, series["last"])
        return cls(counts, first, last)

    @property
    def period(self) -> tuple[int, int]:
        end = int(self.last[-1].max(initial=0) or self.last.max(initial=0))
        return int(self.first[-1].min(initial=end)), end

    def scaled(self) -> np.ndarray:
        """The good runs' counts, had each been as long as the last one."""
        lengths = self.last.max(axis=1, initial=0) - self.first.min(axis=1, initial=_NEVER)
        if lengths.min() >= 60:
            return np.asarray(self.counts[:-1] * (lengths[-1] / lengths[:-1, None]))
        return np.array([good * _scale(good, self.counts[-1]) for good in self.counts[:-1]])


class Comparison:
    def __init__(self, snapshot: Snapshot, rows: np.ndarray, good: Sequence[Collection[str]]):
        self._snapshot, self._subjects = snapshot, Subjects(snapshot, rows)
        self.runs = runs = Runs.of(snapshot, rows, good)
        self.expected = runs.scaled().mean(axis=0)
        self._has = runs.counts[:-1] > 0
        is_routine = ~self._subjects.is_problem[:-1]
        starts = runs.first[:-1].min(axis=1, initial=_NEVER, keepdims=True)
        self._offsets = np.median(runs.first[:-1] - starts, axis=0)
        is_missing = self._has.all(axis=0) & (runs.counts[-1] == 0) & is_routine
        self.missing = self._most_telling_first(np.flatnonzero(is_missing))

    def findings(self) -> list[Finding]:
        new, others = self._new(), [*self._surges(), *self._missing()]
        # These have no sure beginning, so they do not come before what may have caused them.
        first = min((finding.time for finding in new if finding.alerts), default=0)
        for finding in others:
            finding.time = max(finding.time, first)
            finding.end = max(finding.end, first)
        return new + others

    def drops(self) -> np.ndarray:
        """The rows that are far below every good run's rate."""
        return np.flatnonzero(trends.is_drop(self.runs.counts[-1], self.runs.scaled().min(axis=0)))

    def _most_telling_first(self, rows: np.ndarray) -> np.ndarray:
        """In the order in which they should have come, but for those that say little."""
        subjects, snapshot = self._subjects, self._snapshot
        numbers = snapshot.series["shape"][subjects.largest[rows]].tolist()
        shapes = list(map(snapshot.shapes(numbers).__getitem__, numbers))
        # A line without the header that most have is the rest of some other message.
        usual = mode(shape.layout for shape in shapes) if shapes else ""
        is_dump = np.array([s.layout != usual or not findings.is_prose(s.display) for s in shapes])
        programs = subjects.programs[rows]
        is_stray, is_debug = np.bincount(programs)[programs] == 1, subjects.levels[rows] == DEBUG
        return rows[np.lexsort((rows, self._offsets[rows], is_debug, is_stray, is_dump))]

    def _new(self) -> list[Finding]:
        """New warnings alert only if there are more than any good run has to itself."""
        snapshot, runs = self._snapshot, self.runs
        new = []
        for finding in findings.read_findings(snapshot.records(findings.SECTION)):
            row = snapshot.row_of[finding.cluster]
            if runs.counts[-1, row]:
                new.append(finding)
                if not self._has[:, row].any():
                    finding.count, finding.end = int(runs.counts[-1, row]), int(runs.last[-1, row])
        is_warning = self._subjects.levels[:-1] == WARNING
        usual = self._most_of_one_run(self._has & (self._has.sum(axis=0) == 1) & is_warning)
        warnings = [finding for finding in new if finding.level < ERROR]
        for finding in warnings:
            finding.alerts = len(warnings) > usual
        return new

    def _surges(self) -> list[Finding]:
        runs, subjects, found = self.runs, self._subjects, []
        # A short run has all that comes once in a run, so it is not held to less.
        good, counts = np.maximum(runs.scaled(), runs.counts[:-1]), runs.counts[-1]
        mean = good.mean(axis=0)
        for row in np.flatnonzero(
            (mean > 0) & (counts >= trends.TIMES_PEAK * good.max(axis=0))
        ).tolist():
            is_problem = bool(subjects.is_problem[row])
            if counts[row] >= max(
                trends.LEAST_MESSAGES,
                trends.ceiling(mean[row], good[:, row].var() / mean[row], is_problem),
            ):
                start, end = int(runs.first[-1, row]), int(runs.last[-1, row])
                found.append(finding := subjects.finding("surging", row, start, end, end))
                finding.count, finding.expected = int(counts[row]), float(self.expected[row])
        return found

    def _missing(self) -> list[Finding]:
        """One for them all. It alerts if no good run lacks nearly as many, or one was frequent."""
        if not len(self.missing):
            return []
        (start, end), row = self.runs.period, int(self.missing[0])
        time = min(start + int(self._offsets[row]), end)
        finding = self._subjects.finding("missing", row, time, end, end)
        finding.count, finding.expected = len(self.missing), float(self.expected[row])
        if len(self._subjects.writers(row)) > 1:  # such as a file's name for each good run
            finding.program = ""
        runs_with, is_missing = self._has.sum(axis=0), self.runs.counts[-1] == 0
        finding.alerts = bool(np.isin(self.missing, self.drops()).any())
        # Debug messages vary far more between good runs, and must not hide the others.
        levels = self._subjects.levels[:-1]
        for is_counted in (levels < WARNING, (levels < WARNING) & (levels > DEBUG)):
            usual = self._most_of_one_run(
                ~self._has & (runs_with == len(self._has) - 1) & is_counted
            )
            is_common = is_counted & (runs_with == len(self._has))
            limit = max(trends.TIMES_PEAK * usual, _MISSING_BY_CHANCE * is_common.sum())
            finding.alerts |= bool(np.count_nonzero(is_common & is_missing) > limit)
        return [finding]

    def _most_of_one_run(self, is_peculiar: np.ndarray) -> int:
        return int(is_peculiar.sum(axis=1).max()) if len(is_peculiar) > 1 else 0


def incidents_of_run(found: Sequence[Finding]) -> list[Incident]:
    """What is missing has no sure time, so it goes with the first incident, if there is one."""
    missing = [finding for finding in found if finding.is_absence]
    incidents = gather(finding for finding in found if not finding.is_absence)
    if not incidents:
        return gather(found)
    return [incident_of([*incidents[0].findings, *missing]), *incidents[1:]]


def _scale(before: np.ndarray, after: np.ndarray) -> float:
    """How much longer one log without times is than another, going by their typical cluster."""
    shared = (before > 0) & (after > 0)
    ratios = np.sort(after[shared] / before[shared]).tolist() or [1.0]
    middle = ratios[(len(ratios) - 1) // 2 : len(ratios) // 2 + 1]
    return float(min(middle, key=lambda ratio: max(ratio, 1 / ratio)))
