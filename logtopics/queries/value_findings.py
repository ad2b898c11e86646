"""What the values add to the findings of `changes`. The tests are those of `signals`."""

import numpy as np

from logtopics.queries.clusters import ClusterTable
from logtopics.queries.reasons import Reason
from logtopics.queries.values import usual_period
from logtopics.signals.values import may_be_slow, never_seen, slowdowns, standing_out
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
    # Whose new values are told. One run differs from another in many a routine value.
    rows_of, is_told = table.of_series, (table.levels >= WARNING) | (is_baseline is None)
    told = set(np.flatnonzero(is_told & (table.counts > 0)).tolist())
    risen = {row for row, finding in findings.items() if finding.kind != "quiet"}
    timed = {
        row
        for row in set(rows_of[period.timed_series].tolist()) - {-1}
        if may_be_slow(period.timings(np.flatnonzero((rows_of == row) & is_now)))
    }
    if is_baseline is None:
        past = reader.between(0, period.since, np.isin(rows_of, list(told)))
        shapes, is_old = snapshot.series["shape"], snapshot.series["first"] < period.since
        is_fresh = ~np.isin(shapes, shapes[is_old])
        told &= {*rows_of[is_fresh].tolist(), *rows_of[period.series_beyond(past)].tolist()}
        usual = usual_period(reader, period, until, np.isin(rows_of, [*timed, *risen]))
    else:
        is_now, is_before = ~is_baseline, is_baseline
    for row in sorted(timed | told | risen):
        template, is_own = snapshot.clusters.templates[row], rows_of == row
        now = period.places(template, np.flatnonzero(is_own & is_now))
        earlier, finding = np.flatnonzero(is_own & is_before), findings.get(row)
        before = usual.places(template, earlier) if row in timed or row in risen else []
        slow = "; ".join(dict.fromkeys(map(str, slowdowns(now, before)[:_LISTED])))
        if finding:
            notes = [*map(str, standing_out(now, before)[: row in risen]), slow]
            findings[row] = finding._replace(why="; ".join(filter(None, (finding.why, *notes))))
        elif row in told and (new := never_seen(template, now, past.places(template, earlier))):
            listed = "; ".join(new[:_LISTED]) + "; …" * (len(new) > _LISTED)
            findings[row] = Reason("new", 0, f"never before with {listed}")
        elif slow:
            findings[row] = Reason("slow", float(table.counts[row]), slow)
    return findings
