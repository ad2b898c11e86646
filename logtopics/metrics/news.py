"""Keeps findings and their incidents on show until Prometheus has had time to alert on them."""

import time
from collections.abc import Callable, Mapping

import msgspec
import numpy as np

from logtopics.metrics.exposition import family, labels, single
from logtopics.metrics.naming import Naming
from logtopics.mining.pipeline import Pipeline, Update
from logtopics.signals.findings import Finding
from logtopics.signals.incidents import GAP, Incident, describe, gather, summary_of
from logtopics.signals.keeper import Keeper
from logtopics.state.marks import Mute
from logtopics.state.staging import Changes
from logtopics.tokens.levels import LEVELS
from logtopics.tokens.shapes import OVERFLOW

SECTION = "alerts"
SHOWN_SECONDS = 900  # after the first scrape; the rule in config/alerts.yml has the same number
_UNSCRAPED_SECONDS = 7 * 86400
# A page waits for a look this long after its new error, by when the lines before are stored.
_STORED_SECONDS, _LONGEST_WAIT = 2, 10
_MOST, _MOST_OF_A_PROGRAM, _LISTED = 200, 50, 10
_NOVELTY, _SURGE, _STOP = (
    "novelty_timestamp_seconds",
    "cluster_surge_ratio",
    "cluster_missed_period_seconds",
)
_FAMILY_OF = {
    "new": _NOVELTY,
    "returned": _SURGE,
    "surging": _SURGE,
    "stopped": _STOP,
    "slow": "cluster_slowdown_ratio",
    "missing": "cluster_missed_steps",
}
_FAMILIES = {
    _NOVELTY: "When a warning or error that was never seen before was first scraped.",
    _SURGE: "A surging cluster's rate over its usual rate.",
    _STOP: "The period of a cluster that has stopped.",
    _FAMILY_OF["slow"]: "The median duration of a slow cluster or route over its usual one.",
    _FAMILY_OF["missing"]: "How many runs of a recurring job have lacked this step.",
    "incident_info": "An incident that has a finding on show, and what happened in it.",
}


class Record(msgspec.Struct):
    first_start: float
    learning_until: float = 0.0


class News:
    def __init__(self, pipeline: Pipeline, naming: Naming, keeper: Keeper) -> None:
        self._pipeline, self._naming, self._keeper = pipeline, naming, keeper
        self._saved = pipeline.store.records(SECTION).get("news")
        self._record = (
            msgspec.msgpack.decode(self._saved, type=Record) if self._saved else Record(time.time())
        )
        self._samples: list[tuple[str, str, Finding, str]] = []  # family, labels, and its incident
        self._summaries: dict[str, str] = {}  # labels, by incident
        self._basis: object = None
        self._new_clusters = 0
        self._catalogued = {entry.id for entry in pipeline.catalogue.clusters}

    def update(self, update: Update) -> None:
        if update.new_shapes:
            clusters, shapes = self._pipeline.clusters, self._pipeline.ledger.series["shape"]
            known = shapes[~np.isin(shapes, [OVERFLOW, *update.new_shapes])]
            new = np.setdiff1d(
                clusters.numbers(np.array(update.new_shapes)), clusters.numbers(known)
            )
            self._new_clusters += len(set(map(clusters.id_of, new.tolist())) - self._catalogued)

    def learn_for(self, seconds: float) -> None:
        self._keeper.learning_period = seconds
        self._keeper.learning_until = self._record.learning_until = (
            self._record.first_start + seconds
        )

    def changed_records(self) -> Changes:
        encoded = msgspec.msgpack.encode(self._record)
        if encoded == self._saved:
            return {}
        self._saved = encoded
        until = msgspec.msgpack.encode(self._record.learning_until)
        return {SECTION: {"news": encoded, "learning_until": until}}

    def snapshot(self, mutes: Mapping[str, list[Mute]], looked_at: int) -> Callable[[], str]:
        keeper, until = self._keeper, self._record.learning_until
        if (basis := (keeper.version, mutes, self._pipeline.marks, looked_at)) != self._basis:
            self._basis = basis
            self._choose(mutes, looked_at)
        samples, summaries = self._samples, self._summaries
        new_clusters, news = self._new_clusters, keeper.news

        def render() -> str:
            now = time.time()
            shown: dict[str, dict[str, float]] = {name: {} for name in _FAMILIES}
            for name, series, finding, incident in samples:
                if name != _NOVELTY or _is_news(finding, now):
                    if not finding.served:
                        finding.incident, finding.served = incident, now
                        keeper.version += 1
                    shown[name][series] = _value_of(finding)
                    is_looked_at = looked_at >= finding.found + _STORED_SECONDS
                    if name != _NOVELTY or is_looked_at or now > finding.found + _LONGEST_WAIT:
                        shown["incident_info"][summaries[incident]] = 1
            parts = (
                *(family(name, about, shown[name].items()) for name, about in _FAMILIES.items()),
                single("novelties_total", "New warnings and errors since learning ended.", news),
                single("new_clusters_total", "Clusters founded by new messages.", new_clusters),
                single(
                    "learning", "1 in the learning period of the first start.", int(now < until)
                ),
            )
            return "".join(parts)

        return render

    def _choose(self, mutes: Mapping[str, list[Mute]], looked_at: int) -> None:
        aliases, now = self._pipeline.clusters.aliases, time.time()
        self._samples, self._summaries = [], {}
        listed: list[str] = []  # their programs
        for incident in gather(f for f in self._keeper.findings if not f.is_muted(mutes, aliases)):
            for finding in sorted(incident.alerting, key=lambda f: f.number):
                if finding.kind == "new":
                    is_shown = _is_news(finding, now)
                else:  # a stop ends with the minute of the look, and a surge lingers
                    linger = 60 if finding.kind == "stopped" else GAP
                    is_shown = 0 < looked_at < finding.end + linger
                if not is_shown or (incident.is_consequence(finding) and not finding.served):
                    continue
                # Its labels must never change, or the alert would fire again.
                told = finding.incident or incident.id
                if told not in self._summaries:
                    self._summaries[told] = self._summary_labels(incident, told)
                is_spare = (
                    listed.count(finding.program) >= _MOST_OF_A_PROGRAM or len(listed) >= _MOST
                )
                if not is_spare:
                    listed.append(finding.program)
                    self._samples.append((*self._series_of(finding, told), finding, told))
                elif finding.kind == "new":
                    other = {
                        "cluster": "other",
                        "level": "error",
                        "program": "other",
                        "subject": "",
                    }
                    series = labels(
                        incident=told, template="more new messages than can be listed", **other
                    )
                    self._samples.append((_NOVELTY, series, finding, told))

    def _series_of(self, finding: Finding, incident: str) -> tuple[str, str]:
        program, template, value = self._quote(finding)
        value = value if finding.part else ""
        shared = {"incident": incident, "cluster": finding.cluster, "program": program}
        shared |= finding.workload.labels()
        if finding.kind == "new":
            level = LEVELS[finding.level]
            about = {"novelty": finding.number, "level": level, "subject": value}
            return _NOVELTY, labels(**shared, **about, template=template)
        mark = self._naming.marks().get(self._naming.current_id(finding.cluster))
        about = {"subject": value, "template": template, "name": (mark and mark.name) or ""}
        return _FAMILY_OF[finding.kind], labels(**shared, **about)

    def _summary_labels(self, incident: Incident, told: str) -> str:
        # The number settles ties for good: another cause would be another alert.
        first = min(
            incident.alerting, key=lambda f: (f.incident != told, f.served, f.noticed, f.number)
        )
        listed = " | ".join(describe(f, self._quote) for f in incident.findings[:_LISTED])
        summary = summary_of(incident, self._quote)
        own = first.workload.labels()
        return labels(incident=told, cause=first.cluster, **own, summary=summary, findings=listed)

    def _quote(self, finding: Finding) -> tuple[str, str, str]:
        naming = self._naming
        program = naming.privacy.program(finding.program, is_tag=finding.is_tagged)
        if finding.program == finding.workload.workload:  # which is a label anyway
            program = finding.program
        text = naming.privacy.with_facts(naming.text(finding.template), finding.facts)
        if finding.place:
            where = finding.frame, finding.place, finding.place == "route"
            return program, text, naming.privacy.value(finding.value, *where)
        return program, text, naming.text(finding.value)


def _is_news(finding: Finding, now: float) -> bool:
    end = finding.served + SHOWN_SECONDS if finding.served else finding.found + _UNSCRAPED_SECONDS
    return now <= end


def _value_of(finding: Finding) -> float:
    if finding.kind == "new":
        return finding.served
    if finding.is_absence:
        return finding.period if finding.kind == "stopped" else finding.count
    return finding.count / max(finding.expected, 1e-3 if finding.kind == "slow" else 1)
