"""Logs of a small shop, and the values that a pipeline keeps of any lines."""

import json
import random
import sqlite3
import tempfile
from contextlib import closing
from datetime import UTC, datetime

import numpy as np

from logtopics.state.snapshot import Snapshot
from logtopics.values.reader import ValueReader
from tests.mining import as_chunk, new_pipeline

START = 1772625600  # a whole hour
ROUTES = ("/", "/api/cart", "/api/search", "/orders/{}", "/orders/{}/items")


def stamp(second):
    return datetime.fromtimestamp(START + second, UTC).isoformat()


def plain(second, route, status, ms):
    return f"{stamp(second)} INFO request path={route} status={status} duration_ms={ms}"


def logfmt(second, route, status, ms):
    fields = f"path={route} status={status} duration={ms}ms"
    return f'ts={stamp(second)} level=info msg="request done" {fields}'


def as_json(second, route, status, ms):
    fields = {"path": route, "status": status, "duration_ms": ms}
    return json.dumps({"time": stamp(second), "level": "info", "msg": "request done", **fields})


def in_container(second, *request):
    return f"{stamp(second)[:-6]}.000000000Z stdout F {as_json(second, *request)}"


def access(second, route, status, ms):
    time = datetime.fromtimestamp(START + second, UTC).strftime("%d/%b/%Y:%T +0000")
    request = f'"GET {route}?page={second} HTTP/1.1" {status} 512 "-" "curl/8.1"'
    return f"192.0.2.{second % 200} - - [{time}] {request} {ms / 1000:.3f}"


STYLES = (plain, logfmt, as_json, in_container, access)


def requests(seconds, broken=None, slow=None, since=0, routes=ROUTES, seed=0):
    """One a second, 3% of them failing. From `since` on, a route may be broken or slow."""
    rng = random.Random(seed)
    for second in range(seconds):
        route, is_late = rng.choice(routes), second >= since
        status = 500 if rng.random() < 0.03 or (is_late and route == broken) else 200
        ms = round(rng.lognormvariate(2.5, 0.5)) + 2000 * (is_late and route == slow)
        yield second, route.format(rng.randrange(10**6)), status, ms


def kept(*chunks, **flags):
    pipeline = new_pipeline(**flags)
    for chunk in chunks:
        pipeline.feed("app.log", as_chunk(chunk), START + 86400)
    pipeline.finish()
    pipeline.commit()
    return pipeline


def places_of(store, text="", since=0, until=1 << 33):
    """Of the largest cluster with this text in its template, by key."""
    snapshot = Snapshot(store.connection)
    counts = np.bincount(snapshot.cluster_of_series + 1, snapshot.series["count"])[1:]
    templates = snapshot.clusters.templates
    row = next(row for row in (-counts).argsort() if text in templates[row])
    period = ValueReader.of_snapshot(snapshot).between(since, until)
    places = period.places(templates[row], np.flatnonzero(snapshot.cluster_of_series == row))
    return {place.key: place for place in places}


def route_and_duration(places):
    (route,) = (place for place in places.values() if place.kind.is_route)
    (duration,) = (place for place in places.values() if place.kind.is_timing)
    return route, duration


def stored_bytes(store):
    with tempfile.NamedTemporaryFile() as file, closing(sqlite3.connect(file.name)) as copy:
        store.connection.backup(copy)
        return file.read()
