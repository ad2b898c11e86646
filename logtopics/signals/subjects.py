"""What a finding on a cluster's counts is about."""

import numpy as np

from logtopics.signals import findings
from logtopics.signals.findings import Finding, Kind
from logtopics.signals.trends import Surge
from logtopics.sources.names import workload_of
from logtopics.state.snapshot import Snapshot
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
        self.is_problem = self.levels >= WARNING
        self.largest = np.zeros(size, int)  # its series
        order = np.argsort(series["count"], kind="stable")
        self.largest[row_of_series[order]] = order

    def origin(self, row: int) -> Origin:
        return self._snapshot.origins[int(self._snapshot.series["origin"][self.largest[row]])]

    def program(self, row: int) -> str:
        return findings.program_of(self.origin(row))

    def finding(self, kind: Kind, row: int, time: int, noticed: int, end: int) -> Finding:
        snapshot = self._snapshot
        (ids, templates, _), series = snapshot.clusters, snapshot.series
        hosts = {snapshot.origins[o].host for o in series["origin"][self.rows == row].tolist()}
        (shape,) = snapshot.shapes([int(series["shape"][self.largest[row]])]).values()
        about = int(self.levels[row]), self.program(row), templates[row]
        host, facts = hosts.pop() if len(hosts) == 1 else "", findings.telling_facts(shape.facts)
        is_tagged = bool(self.origin(row).host and self.origin(row).program)
        finding = Finding(kind, ids[row], time, noticed, end, *about, host, facts)
        finding.is_tagged, finding.workload = is_tagged, workload_of(self.origin(row).source)
        return finding

    def surge(self, kind: Kind, row: int, surge: Surge, until: int) -> Finding:
        end = min(surge.last * 60 + 59, until)
        finding = self.finding(kind, row, surge.start * 60, surge.noticed * 60 + 59, end)
        finding.count, finding.expected = surge.messages, surge.expected
        return finding
