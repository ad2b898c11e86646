"""What the values add to the findings of `changes`. The tests are those of `signals`."""

import numpy as np

from logtopics.queries.clusters import ClusterTable
from logtopics.queries.reasons import Reason
from logtopics.queries.values import usual_period
from logtopics.signals.values import never_seen, slowdowns, standing_out
from logtopics.tokens.levels import WARNING
from logtopics.values.reader import ValueReader

_LISTED = 3


def with_values(
    table: ClusterTable,
    findings: dict[int, Reason],
    since: int = 0,
    until: int = 1 << 36,
    is_baseline: np.ndarray | None = None,
) -> dict[int, Reason]:
    """For a period against the time before, or for the other series against a baseline's."""
    snapshot, findings = table.selection.snapshot, dict(findings)
    reader = ValueReader.of_snapshot(snapshot)
    period = usual = past = reader.between(since, until)
    is_now = is_before = np.ones(len(table.of_series), bool)
    problems = set(np.flatnonzero((table.levels >= WARNING) & (table.counts > 0)).tolist())
    risen = {row for row, finding in findings.items() if finding.kind != "quiet"}
    rows = sorted({*table.of_series[period.timed_series].tolist(), *problems, *risen} - {-1})
    if is_baseline is None:
        usual = usual_period(reader, period, until, np.isin(table.of_series, rows))
        past = reader.between(0, period.since, np.isin(table.of_series, list(problems)))
    else:
        is_now, is_before = ~is_baseline, is_baseline
    for row in rows:
        template, is_own = snapshot.clusters.templates[row], table.of_series == row
        now = period.places(template, np.flatnonzero(is_own & is_now))
        earlier = np.flatnonzero(is_own & is_before)
        before, finding = usual.places(template, earlier), findings.get(row)
        slow = "; ".join(map(str, slowdowns(now, before)[:_LISTED]))
        if finding:
            notes = [*map(str, standing_out(now, before)[: row in risen]), slow]
            findings[row] = finding._replace(why="; ".join(filter(None, (finding.why, *notes))))
        elif row in problems and (new := never_seen(template, now, past.places(template, earlier))):
            listed = "; ".join(new[:_LISTED]) + "; …" * (len(new) > _LISTED)
            findings[row] = Reason("new", 0, f"never before with {listed}")
        elif slow:
            findings[row] = Reason("slow", float(table.counts[row]), slow)
    return findings
