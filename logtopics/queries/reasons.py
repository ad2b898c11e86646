"""Why a cluster is listed among the changes."""

from typing import Literal, NamedTuple

from logtopics.signals.findings import Finding

Kind = Literal["new", "surging", "slow", "quiet"]


class Reason(NamedTuple):
    kind: Kind
    expected: float  # messages in the period, at the usual rate
    why: str
    period_seconds: int | None = None  # of a regular message
    findings: tuple[Finding, ...] = ()  # if it is about only a part of the cluster
