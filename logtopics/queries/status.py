"""Whether it is working: the daemon, its sources, the totals and the caps."""

import time
from datetime import datetime
from pathlib import Path

import msgspec
import numpy as np

from logtopics.queries.selection import totals
from logtopics.queries.times import moment
from logtopics.sources.names import printable, without_replica
from logtopics.sources.source import SourceHealth
from logtopics.state.reader import trouble_of_writer
from logtopics.state.snapshot import Snapshot


class SourceStatus(msgspec.Struct):
    name: str
    messages: int = 0
    last_seen: datetime | None = None
    followed: bool = False
    lag_bytes: int = 0
    lag_seconds: float = 0.0
    error: str | None = None
    rotations: int = 0
    nul_bytes: int = 0
    read_errors: int = 0
    last_error: str | None = None


class Cap(msgspec.Struct):
    used: int
    limit: int


class Status(msgspec.Struct):
    state: str | None
    running: bool
    store_error: str | None  # why what is read cannot be stored, so that these figures are old
    learning_until: datetime | None  # new errors raise no alert before it; None once it is past
    engine: str
    lines: int
    messages: int
    overflow: int
    cut_lines: int
    clusters: int
    topics: int
    history_from: datetime | None
    last_seen: datetime | None
    retention: str
    caps: dict[str, Cap]
    sources: list[SourceStatus]


def status_of(snapshot: Snapshot, state: Path | None) -> Status:
    trouble = state and trouble_of_writer(state)
    settings, counts = snapshot.settings, snapshot.series["count"]
    topics = len(snapshot.topic_view.ids) if snapshot.has_topics else 0
    caps = {
        "shapes": Cap(snapshot.shape_count, settings.limits.shapes),
        "series": Cap(int(np.count_nonzero(counts)), settings.limits.series),
    }
    if snapshot.has_topics and settings.topics.count == "auto":
        caps["topics"] = Cap(topics, settings.topics.max_count)
    by_cluster = totals(snapshot.cluster_of_series, counts, len(snapshot.clusters.ids))
    return Status(
        state=printable(str(state)) if state else None,
        running=snapshot.is_live,
        store_error=printable(trouble) if trouble else None,
        learning_until=_learning_until(snapshot),
        engine=settings.engine,
        lines=snapshot.lines,
        messages=snapshot.messages,
        overflow=snapshot.messages - int(by_cluster.sum()),
        cut_lines=snapshot.cut_lines,
        clusters=int(np.count_nonzero(by_cluster)),
        topics=topics,
        history_from=moment(snapshot.oldest) if snapshot.messages else None,
        last_seen=moment(snapshot.newest) if snapshot.messages else None,
        retention=settings.limits.retention,
        caps=caps,
        sources=_sources(snapshot),
    )


def _learning_until(snapshot: Snapshot) -> datetime | None:
    stored = snapshot.records("alerts").get("learning_until")
    until = msgspec.msgpack.decode(stored, type=float) if stored else 0
    return moment(int(until)) if until > time.time() else None


def _sources(snapshot: Snapshot) -> list[SourceStatus]:
    """Those in trouble first."""
    stored = snapshot.records("daemon").get("health")
    followed = msgspec.msgpack.decode(stored, type=list[SourceHealth]) if stored else []
    sources: dict[str, SourceStatus] = {}
    for health in sorted(followed, key=lambda h: (bool(h.error), h.lag_bytes)):
        name = without_replica(health.name)  # the worst of the replicas stands for them
        sources[name] = SourceStatus(followed=True, **msgspec.structs.asdict(health))
        sources[name].name = name
    names, places = snapshot.names_of_series("source")
    counts, last = totals(places, snapshot.series["count"], len(names)), np.zeros(len(names), int)
    np.maximum.at(last, places, snapshot.series["last"])
    for name, count, seen in zip(names, counts.tolist(), last.tolist(), strict=True):
        if count:
            source = sources.setdefault(name, SourceStatus(name))
            source.messages, source.last_seen = count, moment(seen)
    return sorted(sources.values(), key=lambda s: (not s.error, -s.lag_bytes, -s.messages, s.name))
