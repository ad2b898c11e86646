"""Gathers the findings that belong together, and says in a sentence what happened."""

from base64 import b32encode
from collections import Counter, deque
from collections.abc import Callable, Container, Iterable
from hashlib import blake2b
from typing import NamedTuple

from logtopics.durations import length_of
from logtopics.signals.findings import Finding
from logtopics.tokens.levels import ERROR, LEVELS, WARNING
from logtopics.tokens.value_kinds import EXCEPTION

PREFIX = "inc-"  # which no cluster's id has
GAP = 300  # seconds of calm that end an incident
_LONGEST_HOLD = 3600  # for which one lasting finding draws in other causes
_SPORADIC = 30  # seconds between the messages of an error that draws in no later cause
_GRAVER = 4  # times as many messages a second, for an error to be another fault
_QUOTED = 160  # characters of a template

Quote = Callable[[Finding], tuple[str, str, str]]  # a finding's program, template and value


class Incident(NamedTuple):
    id: str
    findings: list[Finding]  # in order of time

    @property
    def alerting(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.alerts]

    @property
    def noticed(self) -> int:
        return min(finding.noticed for finding in self.alerting)

    @property
    def end(self) -> int:
        """What has stopped for good does not keep it open, if anything else happened."""
        return max(f.end for f in [f for f in self.alerting if not f.is_absence] or self.alerting)

    @property
    def cause(self) -> Finding:
        """The first problem. A status, a routine surge or an absence is more often an effect.

        So is one of several new values, such as routes, in an error that surges as a whole.
        """
        values = Counter(f.cluster for f in self.alerting if f.part)
        spread = {f.cluster for f in self.alerting if not f.part and values[f.cluster] > 1}

        def signs_of_effect(f: Finding) -> tuple[bool, ...]:
            is_stop, is_one_of_many = f.kind == "stopped", bool(f.part) and f.cluster in spread
            return f.level < WARNING, "xx" in f.facts, f.is_absence, is_stop, is_one_of_many

        return min(self.alerting, key=signs_of_effect)

    def is_consequence(self, finding: Finding) -> bool:
        """An absence, when somebody has been told of what may have caused it."""
        return finding.is_absence and any(
            other.kind not in ("stopped", finding.kind) and other.served for other in self.alerting
        )


class _Group:
    def __init__(self, first: Finding) -> None:
        self.findings, self.host = [first], first.host
        self._open_until = [0] * (ERROR + 1)  # by level
        self._active_until = 0
        self._stopped_until: dict[str, int] = {}  # by program
        self._extend(first)

    @property
    def horizon(self) -> int:
        return max(self._active_until, *self._stopped_until.values(), 0) + GAP

    def take(self, finding: Finding) -> bool:
        until = self._open_until[min(finding.level, ERROR)]
        if finding.is_absence:
            until = max(self._active_until, self._stopped_until.get(finding.program, 0))
        goes_on = finding.time <= until + GAP or any(_continues(finding, f) for f in self.findings)
        if not goes_on or len({self.host, finding.host} - {""}) > 1:
            return False
        self.findings.append(finding)
        self.host = self.host or finding.host
        self._extend(finding)
        return True

    def _extend(self, finding: Finding) -> None:
        end = finding.time if finding.is_absence else finding.end
        self._active_until = max(self._active_until, end)
        if finding.kind in ("new", "returned") and finding.count * _SPORADIC < end - finding.time:
            end = finding.time
        # What merely lasts must not swallow the page for a graver fault.
        for level, until in enumerate(self._open_until):
            hold = _LONGEST_HOLD * (level <= max(finding.level, WARNING - 1))
            self._open_until[level] = max(until, min(end, finding.time + hold))
        if finding.is_absence:
            stopped = self._stopped_until
            stopped[finding.program] = max(stopped.get(finding.program, 0), finding.end)


def gather(findings: Iterable[Finding]) -> list[Incident]:
    """Oldest first. Findings that raise no alert are in an incident only beside one that does."""
    ordered = sorted(findings, key=_order)
    groups: list[_Group] = []
    current: list[_Group] = []
    for finding in (finding for finding in ordered if finding.alerts):
        if not any(group.take(finding) for group in reversed(current)):
            groups.append(_Group(finding))
            current = [group for group in current if group.horizon >= finding.time] + groups[-1:]
    taken: set[str] = set()
    incidents = []
    for group in groups:
        incidents.append(incident := incident_of(group.findings, taken))
        taken.add(incident.id)
    spans = deque(
        (i.findings[0].time, i.end, g.host, i) for i, g in zip(incidents, groups, strict=True)
    )
    for finding in (finding for finding in ordered if not finding.alerts):
        while spans and spans[0][1] < finding.time:
            spans.popleft()
        for start, end, host, incident in spans:
            if start > finding.end:
                break
            if finding.time <= end and len({host, finding.host} - {""}) < 2:
                incident.findings.append(finding)
                break
    for incident in incidents:
        incident.findings.sort(key=_order)
    return incidents


def incident_of(findings: Iterable[Finding], taken: Container[str] = ()) -> Incident:
    """It keeps the id under which it was first told. Otherwise its beginning decides.

    If what was told as one has come apart, the id is `taken` by the earlier part.
    """
    ordered = sorted(findings, key=_order)
    if told := [
        finding for finding in ordered if finding.incident and finding.incident not in taken
    ]:
        return Incident(min(told, key=lambda finding: finding.served).incident, ordered)
    first = min((f for f in ordered if f.alerts), key=lambda finding: finding.noticed)
    digest = blake2b(f"{first.host} {first.noticed // 60} {first.program}".encode(errors="replace"))
    return Incident(PREFIX + b32encode(digest.digest())[:6].decode().lower(), ordered)


def summary_of(incident: Incident, quote: Quote | None = None) -> str:
    """The likely cause, what came just before it, and the gravest thing that followed."""
    cause = incident.cause
    sentence = describe(cause, quote)
    if before := [f for f in incident.findings if f.kind == "context"]:
        sentence += f", after {describe(min(before, key=lambda f: f.rank), quote)}"
    rest = [finding for finding in incident.alerting if finding is not cause]
    if rest:
        # The first error, if the cause is only a warning; or else what the most messages tell.
        errors = [f for f in rest if f.level >= ERROR > cause.level]
        effect = errors[0] if errors else max(rest, key=lambda f: (f.level >= ERROR, f.count))
        word = "then" if _order(cause) < _order(effect) else "with"
        sentence += f"; {word} {describe(effect, quote)}"
    return sentence + (f"; and {len(rest) - 1:,} more." if len(rest) > 1 else ".")


def describe(finding: Finding, quote: Quote | None = None) -> str:
    program, template, value = (quote or _in_full)(finding)
    template = template if len(template) <= _QUOTED else template[: _QUOTED - 1] + "…"
    facts = [fact for fact in finding.facts.split() if fact not in template] if not quote else []
    value = value if value.strip("/<*>") and value not in template else ""
    if value and finding.share and finding.place != EXCEPTION:
        value = f"{finding.share:.0%} {value}"
    notes = ", ".join(filter(None, (*facts, value, why(finding))))
    return f"{program}: {template}".strip(": ") + f" ({notes})" * bool(notes)


def why(finding: Finding) -> str:
    count, expected = finding.count, finding.expected
    messages = f"{count:,} message" + "s" * (count != 1)
    match finding.kind:
        case "new":
            return f"new {LEVELS[finding.level]}, {messages}"
        case "returned":
            return f"{LEVELS[finding.level]} is back, {messages}"
        case "surging":
            return f"{messages}, " + (
                f"usually {expected:,.0f}" if expected >= 1 else "usually none"
            )
        case "stopped":
            return f"stopped, usually every {length_of(finding.period)}"
        case "slow":
            return f"slow: {finding.note}"
        case "missing" if finding.period:
            return f"missing from {count:,} run{'s' * (count != 1)} of a job that began"
        case "missing":
            return "missing" + f", as are {count - 1:,} other messages" * (count > 1)
    return ""


def _continues(finding: Finding, earlier: Finding) -> bool:
    """Whether it is the same fault going on, and not an outage after some stray errors."""
    is_next = finding.cluster == earlier.cluster and finding.time <= earlier.end + GAP
    return is_next and finding.is_surge and finding.rate < _GRAVER * earlier.rate


def _in_full(finding: Finding) -> tuple[str, str, str]:
    return finding.program, finding.template, finding.value


def _order(finding: Finding) -> tuple[object, ...]:
    """Counts are by the minute, so what they show comes after a message of that minute."""
    time = finding.time + 59 * (finding.kind not in ("new", "context"))
    return (
        time,
        finding.kind != "context",
        finding.rank,
        finding.noticed,
        bool(finding.facts),  # within a second, an exception or a status is more often the effect
        finding.count,
        finding.number * (finding.kind == "new"),
        finding.template,
    )
