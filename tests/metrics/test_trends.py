import random
import time

import numpy as np
import pytest

from logtopics.signals.trends import silences, surges
from logtopics.signals.watch import findings_at
from logtopics.state import history
from logtopics.state.activity import read_activity
from logtopics.state.schema import CELL
from logtopics.state.snapshot import Snapshot
from logtopics.state.writer import Store
from tests.metrics.exporting import syslog

HOUR, DAY = 60, 1440
END = 21000 * DAY  # in minutes, as are all times here


@pytest.fixture(params=["by the minute", "older hours whole"])
def activity_of(request, monkeypatch):
    def read(*rows):
        cells = [(row, END + minute, 1) for row, minutes in enumerate(rows) for minute in minutes]
        if request.param != "by the minute":
            recent = sum(minute >= END - 2 * DAY for _, minute, _ in cells)
            monkeypatch.setattr(history, "FINE_CELLS", max(recent, 1))
        connection = Store.in_memory().connection
        history.HistoryWriter(connection).append(np.array(cells, CELL), 0, END * 60)
        return read_activity(connection, np.arange(len(rows)), len(rows), END * 60)

    return read


@pytest.mark.parametrize("period", [1, 5, HOUR, DAY, 7 * DAY])
def test_a_missed_beat_is_found_and_a_kept_one_is_not(activity_of, period):
    span, overdue = min(100 * period, 24 * DAY), period + period // 4 + 40
    stopped = range(-overdue, -overdue - span, -period)
    (silence,) = silences(activity_of(stopped, range(-period, -span, -period)), END * 60, END * 60)
    assert (silence.row, silence.period) == (0, period * 60)


def test_a_nightly_job_may_vary_and_log_several_times(activity_of):
    rng = random.Random(0)
    starts = [-day * DAY - 8 * HOUR + rng.randrange(40) for day in range(1, 7)]
    job = [start + offset for start in starts for offset in (0, 3, 11)]
    assert silences(activity_of(job), END * 60, END * 60)


def test_a_weekend_is_no_silence(activity_of):
    weekdays = [-day * DAY - HOUR for day in range(2, 23) if day % 7 not in (0, 1)]
    assert not silences(activity_of(weekdays), END * 60, END * 60)


def test_chance_makes_few_habits(activity_of):
    rng = random.Random(0)
    rows = [rng.sample(range(-9 * DAY, -2 * DAY), rng.randrange(2, 200)) for _ in range(500)]
    assert len(silences(activity_of(*rows), END * 60, END * 60)) <= 2


def test_a_surge_is_judged_against_its_own_past(activity_of):
    steady, burst = list(range(-5 * DAY, 0, 2)), [-2] * 300
    nightly = [minute - day * DAY for day in range(3, 6) for minute in burst]
    activity = activity_of(steady + burst, steady, nightly + burst, burst, steady * 80)
    for minutes in (5, 90):
        (surge,) = surges(activity, (END - minutes) * 60, END * 60)
        assert (surge.row, surge.messages) == (0, 300 + minutes // 2)
        assert surge.expected == pytest.approx(minutes / 2, rel=0.05)


def test_a_young_cluster_surges_only_if_it_departs_from_its_short_past(host):
    host.feed([syslog("cache miss on shard 3", ago=ago) for ago in range(86400, 0, -600)])
    host.feed([syslog("rare lease renewal", ago=900), *[syslog("rare lease renewal")] * 100])
    host.feed([syslog("new worker is polling", ago=ago) for ago in range(900, 0, -2)])
    snapshot = Snapshot(host.pipeline.store.connection)
    (surge,) = findings_at(snapshot, int(time.time()) + 1).surging.values()
    assert snapshot.clusters.templates[surge.row] == "rare lease renewal"
