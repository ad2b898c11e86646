"""Incidents as the report tells them: each finding with a line of the log and its values."""

from dataclasses import replace
from datetime import datetime
from functools import partial

import msgspec
import numpy as np

from logtopics.queries.examples import Example, Examples
from logtopics.queries.incidents import FindingRow, IncidentRow
from logtopics.queries.selection import Selection
from logtopics.queries.times import moment
from logtopics.queries.values import Field, Values, masked_values
from logtopics.signals.values import standing_out

_DETAILED = 50  # steps of a story that get a line and values, and shapes searched for that line


class Step(msgspec.Struct):
    finding: FindingRow
    line: Example | None = None
    fillings: list[str] | None = None  # what that line has at each `<*>`
    standouts: list[str] = []
    values: list[Field] = []  # during the incident, beside the time before


class Story(msgspec.Struct):
    id: str
    start: datetime
    noticed: datetime | None
    end: datetime
    host: str
    left_out: int  # findings, by the filters
    is_cut: bool  # by the report's end
    steps: list[Step]


def story_of(incident: IncidentRow, selection: Selection, passed: set[int]) -> Story:
    """With the findings on the `passed` clusters, and with nothing from after the report's end."""
    row_of, until = selection.snapshot.row_of, moment(selection.until)
    last = max(incident.end, incident.findings[-1].time)
    is_cut = bool(selection.filters.until) and last >= until
    findings = [f for f in incident.findings if not is_cut or f.time < until]
    steps = [
        Step(msgspec.structs.replace(finding, why="", count=0) if is_cut else finding)
        for finding in findings
        if row_of.get(finding.cluster) in passed
    ]
    end = min(incident.end, until) if is_cut else incident.end
    noticed = None if is_cut and incident.noticed >= until else incident.noticed
    if is_cut and incident.start >= until:
        steps = []
    left_out = len(findings) - len(steps)
    story = Story(incident.id, incident.start, noticed, end, incident.host, left_out, is_cut, steps)
    if steps:
        _add_details(story, selection)
    return story


def _add_details(story: Story, selection: Selection) -> None:
    snapshot, examples, steps = selection.snapshot, Examples(selection), story.steps[:_DETAILED]
    until = min(int(story.end.timestamp()) + 1, selection.until)
    rows = [snapshot.row_of[step.finding.cluster] for step in steps]
    during = replace(
        selection.filters, since=story.start.isoformat(), until=moment(until).isoformat()
    )
    values = Values(Selection(snapshot, during), rows)
    row_of_series = selection.rows(snapshot.cluster_of_series)
    for step, row in zip(steps, rows, strict=True):
        step.standouts = list(map(str, standing_out(*values.places(row))))
        step.values = values.telling(row)
        if step.finding.kind not in ("stopped", "missing"):
            lines = _lines_from(step.finding.time, snapshot.series[row_of_series == row], examples)
            own = [e for e in lines if e.time.timestamp() < until and story.host in ("", e.host)]
            step.line = min(own, key=partial(_misfit, step.finding), default=None)
        if step.line:
            step.fillings = masked_values(step.finding.template, step.line.text)


def _lines_from(start: datetime, series: np.ndarray, examples: Examples) -> list[Example]:
    """From a minute earlier, since some findings know their time only to the minute."""
    since = start.timestamp() - 60
    series = series[series["last"] >= since]
    shapes = series["shape"][abs(series["first"] - since).argsort()[:_DETAILED]].tolist()
    return [e for shape in shapes for e in examples.of_shape(shape) if e.time.timestamp() >= since]


def _misfit(finding: FindingRow, line: Example) -> tuple[object, ...]:
    """A line should have the finding's wording, then its value, then its time."""
    is_other = masked_values(finding.template, line.text) is None
    return is_other, (finding.value or "") not in line.text, abs(line.time - finding.time)
