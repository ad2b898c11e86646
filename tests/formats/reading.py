"""Reads lines as `scan` does and as the daemon does, and checks that the two agree."""

from datetime import UTC, datetime
from typing import NamedTuple

from logtopics.state.writer import Store
from logtopics.tokens.levels import LEVELS
from tests.mining import as_chunk, new_pipeline


def at(*parts):
    return int(datetime(*parts, tzinfo=UTC).timestamp())


NOON = at(2026, 3, 4, 12, 30, 45)
LATER = at(2026, 6, 1)


class Message(NamedTuple):
    text: str
    level: str
    time: int
    host: str
    program: str


def counted(pipeline, batch):
    """The messages that a batch has completed."""
    ledger, messages = pipeline.ledger, []
    for index, line in enumerate(batch.lines):
        if line["head"] == index and line["series"] >= 0 and line["weight"]:
            row = ledger.series[line["series"]]
            origin, shape = ledger.origins.keys[row["origin"]], ledger.shapes[row["shape"]]
            level, time = LEVELS[row["level"]], int(line["time"])
            messages.append(Message(shape.text, level, time, origin.host, origin.program))
    return messages


def read_chunks(chunks, written_by=LATER, restarts=False, **source):
    flags = {"sources": [{"path": "app.log", "timezone": "UTC"} | source]}
    store, messages = Store.in_memory(), []
    pipeline = new_pipeline(store=store, **flags)
    for chunk in chunks:
        messages += counted(pipeline, pipeline.feed("app.log", chunk, written_by))
        if restarts:
            pipeline.commit()
            pipeline = new_pipeline(store=store, **flags)
    return messages + counted(pipeline, pipeline.scanner.close("app.log", written_by))


def read(lines, **options):
    """The daemon may get each line by itself, and be restarted between any two."""
    data = as_chunk(lines)
    messages = read_chunks([data], **options)
    single = [line + b"\n" for line in data.split(b"\n")[:-1]]
    followed = read_chunks(single, restarts=True, **options)
    # Lines before the first time take it only if it has come.
    assert [m._replace(time=0) for m in followed] == [m._replace(time=0) for m in messages]
    assert followed[-1].time == messages[-1].time
    return messages


def texts_and_levels(lines, **options):
    return [message[:2] for message in read(lines, **options)]
