"""What a finding on a cluster's counts is about."""

import numpy as np

from logtopics.signals import findings
from logtopics.signals.findings import Finding, Kind
from logtopics.signals.trends import Surge
from logtopics.sources.names import workload_of
from logtopics.state.activity import series_counts, whole_cells
from logtopics.state.snapshot import Snapshot, name_in
from logtopics.tokens.levels import WARNING
from logtopics.tokens.shapes import Origin


class Subjects:
    """Its arrays are by row, with one more for the series that are left out."""

    def __init__(self, snapshot: Snapshot, row_of_series: np.ndarray) -> None:
        self._snapshot, self.rows = snapshot, row_of_series
        size, series = len(snapshot.clusters.ids) + 1, snapshot.series
        self.levels, self.first = np.zeros(size, int), np.full(size, 2**62)
        np.maximum.at(self.levels, row_of_series, series["level"])
        np.minimum.at(self.first, row_of_series, series["first"])
        templates = snapshot.clusters.templates
        self.levels[:-1] = list(map(findings.level_of, self.levels.tolist(), templates))
        self.is_problem = self.levels >= WARNING
        self.largest = np.zeros(size, int)  # its series
        order = np.argsort(series["count"], kind="stable")
        self.largest[row_of_series[order]] = order
        names = [name_in(origin, "writer") for origin in snapshot.origins]
        origins = series["origin"][self.largest] if len(series) else self.largest
        self.programs = np.unique(names, return_inverse=True)[1][origins]  # a number for each

    def finding(
        self, kind: Kind, row: int, time: int, noticed: int, end: int, origin: Origin | None = None
    ) -> Finding:
        """By default, its origin is that of the row's messages at that time."""
        snapshot = self._snapshot
        (ids, templates, _), series = snapshot.clusters, snapshot.series
        hosts = {own.host for own in self._origins(row)}
        (shape,) = snapshot.shapes([int(series["shape"][self.largest[row]])]).values()
        origin = origin or self.origin_at(row, time)
        about = int(self.levels[row]), name_in(origin, "writer"), templates[row]
        host, facts = hosts.pop() if len(hosts) == 1 else "", findings.telling_facts(shape.facts)
        finding = Finding(kind, ids[row], time, noticed, end, *about, host, facts)
        finding.is_tagged = bool(origin.host and origin.program)
        finding.workload = workload_of(origin.source)
        return finding

    def writers(self, row: int) -> set[str]:
        return {name_in(origin, "writer") for origin in self._origins(row)}

    def origin_at(self, row: int, time: int) -> Origin:
        """That of most of its messages in that minute, or else of most of them all."""
        snapshot, series = self._snapshot, self.largest[row]
        if len(self.writers(row)) > 1:
            counts = series_counts(snapshot, *whole_cells(snapshot, time, time + 1))
            counts *= self.rows == row
            series = counts.argmax() if counts.any() else series
        return snapshot.origins[int(snapshot.series["origin"][series])]

    def _origins(self, row: int) -> list[Origin]:
        numbers = set(self._snapshot.series["origin"][self.rows == row].tolist())
        return [self._snapshot.origins[number] for number in numbers]

    def surge(self, kind: Kind, row: int, surge: Surge, until: int) -> Finding:
        end = min(surge.last * 60 + 59, until)
        finding = self.finding(kind, row, surge.start * 60, surge.noticed * 60 + 59, end)
        finding.count, finding.expected = surge.messages, surge.expected
        return finding
