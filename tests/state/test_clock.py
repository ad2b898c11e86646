"""Wrong clocks, the host's and the lines'."""

import time
from contextlib import closing
from datetime import UTC, datetime

import pytest

from logtopics.queries.changes import changes_in
from logtopics.queries.selection import Filters
from logtopics.signals.detector import Detector
from logtopics.state import clock
from logtopics.state.history import stored_hours
from logtopics.state.snapshot import Snapshot
from logtopics.state.writer import Store
from tests.mining import as_chunk, new_pipeline

HOUR, DAY, YEAR = 3600, 86400, 365 * 86400
START = 1_700_000_000 // DAY * DAY + 12 * HOUR + 1800
ERROR = "error: cannot write the ledger"


class Host:
    """Its clock is `error` seconds ahead of the truth."""

    def __init__(self, state, monkeypatch):
        self.state, self.truth, self.error, self.booted = state, START, 0, START - DAY
        monkeypatch.setattr(time, "time", lambda: self.truth + self.error)
        monkeypatch.setattr(clock, "_uptime", lambda: self.truth - self.booted)
        self.pipeline = new_pipeline(True, Store.open(state))

    def restart(self):
        self.close()
        self.pipeline = new_pipeline(True, Store.open(self.state))

    def close(self):
        self.pipeline.commit()
        self.pipeline.store.close()

    def log(self, *events, source="app.log"):
        """Each is a text and the seconds by which it is ahead of the host's clock."""
        stamps = [datetime.fromtimestamp(time.time() + ahead, UTC) for _, ahead in events]
        lines = [f"{t.isoformat()} web1 app: {e[0]}" for t, e in zip(stamps, events, strict=True)]
        self.pipeline.feed(source, as_chunk(lines))
        self.pipeline.flush(source)
        self.pipeline.maintain()
        self.pipeline.commit()

    def beat(self, span, period):
        self.log(*(("heartbeat sent", ahead) for ahead in range(-span, 1, period)))

    def hours(self):
        return set(stored_hours(self.pipeline.store.connection).tolist())

    def snapshot(self, is_live=True):
        return Snapshot(self.pipeline.store.connection, is_live)

    def stopped(self):
        snapshot = self.snapshot()
        return Detector(snapshot, snapshot.end, snapshot.end).findings([])


@pytest.fixture
def host(tmp_path, monkeypatch):
    with closing(Host(tmp_path, monkeypatch)) as host:
        yield host


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize("error", [YEAR, 40 * DAY, 9 * HOUR, -20 * YEAR])
@pytest.mark.parametrize("lines", [1, 500])
def test_a_clock_that_is_wrong_for_a_minute_loses_nothing(host, lines, error, restarts):
    host.beat(20 * DAY, 300)
    before = host.hours()
    host.error = error
    if restarts:
        host.restart()
    host.log(*[("request served", 0)] * lines)
    assert not host.stopped()
    host.error, host.truth = 0, START + 60
    assert host.snapshot().newest == START
    host.truth += HOUR
    host.beat(HOUR, 300)
    assert host.hours() >= {*before, host.truth // HOUR}
    assert host.snapshot(is_live=False).newest == host.pipeline.ledger.newest == host.truth


def test_a_step_of_the_clock_is_believed_once_it_lasts(host):
    host.beat(DAY, 300)
    host.error = 9 * HOUR
    host.pipeline.commit()
    assert (host.snapshot().end, host.stopped()) == (START, [])
    host.truth += 400
    assert host.snapshot().end == time.time()
    assert host.stopped()


def test_a_host_that_was_off_for_two_months_starts_afresh(host):
    host.beat(20 * DAY, HOUR)
    host.truth = host.booted = START + 60 * DAY
    host.restart()
    host.log(*[("starting up", 0)] * 50, (ERROR, 0))
    found = changes_in(host.snapshot(), Filters()).changes
    assert [(change.kind, change.count) for change in found] == [("new", 1), ("new", 50)]
    assert host.snapshot().oldest == host.truth
    host.truth += DAY
    host.beat(DAY, HOUR)
    assert min(host.hours()) == host.booted // HOUR


def test_a_steady_log_is_kept_for_just_the_retention(host):
    host.beat(40 * DAY, HOUR)
    assert min(host.hours()) == (START - 30 * DAY) // HOUR


@pytest.mark.parametrize("seen", ["live", "stopped", "a week later"])
@pytest.mark.parametrize("source", ["app.log", "other.log"])
@pytest.mark.parametrize("text", ["request served", "heartbeat sent", ERROR])
@pytest.mark.parametrize("ahead", [9 * HOUR, YEAR, -20 * YEAR])
def test_one_stray_line_leaves_changes_on_the_last_hour(host, ahead, text, source, seen):
    host.log(("request served", -6 * HOUR))
    host.beat(6 * HOUR, 60)
    host.log((ERROR, -600))
    host.log((text, ahead), source=source)
    host.truth += 7 * DAY * (seen == "a week later")
    answer = changes_in(host.snapshot(seen == "live"), Filters())
    assert [(change.template, change.kind) for change in answer.changes] == [(ERROR, "new")]
    assert answer.since.timestamp() == START - HOUR
    assert answer.until.timestamp() == pytest.approx(START, abs=60)


@pytest.mark.parametrize("ahead", [1800, 9 * HOUR, YEAR, -20 * YEAR])
@pytest.mark.parametrize("lines_after", [0, 1])
def test_a_new_error_shows_though_its_only_line_is_misdated(host, ahead, lines_after):
    host.beat(6 * HOUR, 60)
    host.log(("heartbeat sent", 0), (ERROR, ahead), *[("heartbeat sent", 0)] * lines_after)
    answer = changes_in(host.snapshot(is_live=False), Filters())
    assert [(change.template, change.kind) for change in answer.changes] == [(ERROR, "new")]
    assert answer.since.timestamp() == START - HOUR


def test_a_sparse_log_ends_with_its_last_line_and_an_old_error_stays_old(host):
    host.log(*[(ERROR, -2 * YEAR)] * 5)
    host.log(*(("backup done", -day * DAY) for day in range(60, 0, -1)), (ERROR, 0))
    snapshot = host.snapshot(is_live=False)
    assert snapshot.newest == START
    assert not changes_in(snapshot, Filters()).changes
