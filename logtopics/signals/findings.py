"""A finding is one thing that is out of the ordinary. Those of a state are stored with it."""

import re
from collections.abc import Iterable, Mapping
from typing import Literal

import msgspec

from logtopics.sources.names import Workload
from logtopics.state.marks import Mute
from logtopics.tokens.levels import ERROR, WARNING
from logtopics.tokens.shapes import SERVER_FAILURE

SECTION = "findings"
PROGRESS, JUDGED = "signals", "judged"  # the record of the time up to which counts are judged

# What a later look may change in a finding that has been told. Its alert's labels must stay.
_REVISABLE = "kind time end count expected note value share place frame".split()
_CLASS = re.compile(r"\dxx|[A-Z][A-Za-z]{2,60}")

Kind = Literal["new", "returned", "surging", "slow", "stopped", "missing", "context"]


class Finding(msgspec.Struct, omit_defaults=True, eq=False):
    kind: Kind
    cluster: str  # its id at the time
    time: int  # when it began
    noticed: int  # when it could first be told
    end: int
    level: int
    program: str
    template: str
    host: str = ""
    facts: str = ""  # its status class and exception classes
    value: str = ""  # that stands out
    place: int | str = 0  # of that value: a field, or a wildcard, from 1
    frame: str = ""  # the template that has that wildcard
    share: float = 0.0  # of the messages, if the value only explains them
    note: str = ""  # how slow
    count: int = 0  # messages; if they are missing, a job's runs, or a run's clusters
    expected: float = 0.0  # as many in ordinary times
    period: int = 0  # seconds between the messages that have stopped
    rank: int = 0  # of context: the likeliest cause has 0
    is_tagged: bool = False  # its program is a syslog tag, and not free text
    workload: Workload = Workload()
    alerts: bool = True  # otherwise it is only listed
    # The rest is the daemon's.
    number: int = 0
    found: float = 0.0  # by the host's clock
    served: float = 0.0  # when it was first scraped
    incident: str = ""  # under which id

    @property
    def is_absence(self) -> bool:
        return self.kind in ("stopped", "missing")

    @property
    def is_surge(self) -> bool:
        return self.kind in ("surging", "returned")

    @property
    def rate(self) -> float:
        return self.count / max(self.end - self.time, 60)

    @property
    def part(self) -> str:
        """The value that it is about, if not about all of its cluster."""
        return "" if self.share else self.value

    def is_muted(self, mutes: Mapping[str, list[Mute]], aliases: Mapping[str, str]) -> bool:
        own = mutes.get(aliases.get(self.cluster, self.cluster), ())
        return any(mute.covers(self.template, self.value) for mute in own)


def read_findings(records: Mapping[str, bytes]) -> list[Finding]:
    return [msgspec.msgpack.decode(record, type=Finding) for record in records.values()]


def read_judged(records: Mapping[str, bytes]) -> int:
    return msgspec.msgpack.decode(records[JUDGED], type=int) if JUDGED in records else 0


def revised(
    known: Iterable[Finding], found: Iterable[Finding], since: int, aliases: Mapping[str, str]
) -> list[Finding]:
    """The known findings, brought up to date with all that has been found since a time.

    Later lines may show that one was a mistake. It is dropped, unless somebody has been told.
    """

    def subject(finding: Finding) -> tuple[str, str, str]:
        kind = "surging" if finding.is_surge else finding.kind  # the one may grow into the other
        return kind, aliases.get(finding.cluster, finding.cluster), finding.part

    fresh: dict[tuple[str, str, str], list[Finding]] = {}
    for finding in found:
        fresh.setdefault(subject(finding), []).append(finding)
    kept = []
    for old in known:
        alike = fresh.get(subject(old), [])
        if same := [f for f in alike if f.time <= old.end and old.time <= f.end]:
            new = min(same, key=lambda finding: abs(finding.time - old.time))
            alike.remove(new)
            if old.served or old.kind == "new":
                for name in _REVISABLE:
                    setattr(old, name, getattr(new, name))
            else:
                new.number, old = old.number, new
        elif old.end >= since and old.kind != "new" and not old.served:
            continue
        elif old.kind == "stopped":
            old.end = min(old.end, max(since, old.noticed))
        kept.append(old)
    return kept + [f for rest in fresh.values() for f in rest if f.kind != "new"]


def level_of(logged: int, text: str) -> int:
    """A server's failure is an error, though many log it as info."""
    return ERROR if logged < WARNING and SERVER_FAILURE in text else logged


def is_prose(template: str) -> bool:
    """Whether it tells a reader something, as a stack frame or a dump does not."""
    words = template.split()
    return 2 * sum(word.rstrip(".,").isalpha() for word in words) >= max(len(words), 4)


def telling_facts(facts: str) -> str:
    """Of a shape's, the status class and the exception classes."""
    return " ".join(filter(_CLASS.fullmatch, facts.split()))
