"""Replays made-up hosts in memory. Times are minutes from START."""

import random

from logtopics.queries.incidents import list_incidents
from logtopics.queries.selection import Filters, Selection
from logtopics.signals.keeper import Keeper
from logtopics.state.snapshot import Snapshot
from logtopics.tokens.levels import INFO, infer_level
from logtopics.tokens.vocabulary import listed_words
from tests.mining import as_chunk, new_pipeline
from tests.queries.asking import START, stamped

HOUR, DAY = 60, 1440


def lines_of(*events):
    """Each event is a text, as "program: message" or a message alone, and its minutes."""
    pairs = sorted((minute, text) for text, minutes in events for minute in minutes)
    parts = ((minute, *reversed(text.split(": ", 1))) for minute, text in pairs)
    return [stamped(*part) for part in parts]


def snapshot_of(lines, **flags):
    pipeline = new_pipeline(limits__retention="1000d", **flags)
    pipeline.observers.append(Keeper(pipeline))
    pipeline.feed("app.log", as_chunk(lines))
    pipeline.finish()
    pipeline.commit()
    return Snapshot(pipeline.store.connection)


def incidents(*events, until=0, **flags):
    """A tick each minute, with no beat of its own to miss, keeps the host alive `until` then."""
    snapshot = snapshot_of(lines_of(*events, ("clock: tick", range(until))), **flags)
    return list_incidents(Selection(snapshot, Filters())).incidents


def burst(start, minutes, each_minute):
    return [start + n / each_minute for n in range(int(minutes * each_minute))]


def sentences(count):
    """Routine messages, no two of a cluster."""
    rng = random.Random(0)
    words = [word for word in sorted(listed_words()) if infer_level(word) == INFO and len(word) > 5]
    return ["step " + " ".join(rng.sample(words, 6)) for _ in range(count)]


def minute_of(time):
    return (time - START).total_seconds() / 60


def story(incident):
    return [(finding.kind, finding.template) for finding in incident.findings]
