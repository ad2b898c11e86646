"""Surges and stops, with history by the minute and with its older hours whole."""

import random

import numpy as np
import pytest

from logtopics.queries.incidents import list_incidents
from logtopics.queries.selection import Filters, Selection
from logtopics.signals import trends
from logtopics.state import history
from tests.signals.replaying import (
    DAY,
    HOUR,
    burst,
    incidents,
    lines_of,
    minute_of,
    sentences,
    snapshot_of,
    story,
)

JOB, MISS, ERROR = "job: backup done", "cache miss on a shard", "app: error: no route to the shard"


@pytest.fixture(params=["by the minute", "older hours whole"])
def either_history(request, monkeypatch):
    if request.param != "by the minute":
        monkeypatch.setattr(history, "FINE_CELLS", 2 * DAY)


def starts(found):
    return [int(minute_of(incident.start)) for incident in found]


@pytest.mark.parametrize("period", [1, 5, HOUR, DAY, 7 * DAY])
def test_a_missed_beat_is_found_and_a_kept_one_is_not(either_history, period):
    last = min(100 * period, 21 * DAY)
    end = last + period + period // 4 + 40
    kept = ("mailer: report sent", range(0, end, period))
    (incident,) = incidents((JOB, range(0, last + 1, period)), kept, until=end)
    assert story(incident) == [("stopped", "backup done")]
    assert minute_of(incident.start) == pytest.approx(last + period, abs=HOUR * (period > HOUR))


def test_a_nightly_job_may_vary_and_log_several_times(either_history):
    rng = random.Random(0)
    nights = [day * DAY + rng.randrange(40) for day in range(6)]
    job = [night + offset for night in nights for offset in (0, 3, 11)]
    assert len(incidents((JOB, job), until=6 * DAY + 8 * HOUR)) == 1


def test_weekends_become_no_silence(either_history):
    weekdays = [day * DAY + HOUR for day in range(33) if day % 7 < 5]
    assert max(starts(incidents((JOB, weekdays), until=33 * DAY))) < 14 * DAY


def test_each_of_three_silences_is_found():
    gaps = [300, DAY + 700, 2 * DAY + 1100]
    beats = [m for m in range(3 * DAY) if not any(0 <= m - gap < 30 for gap in gaps)]
    assert starts(incidents((JOB, beats), until=3 * DAY)) == gaps


@pytest.mark.parametrize("comes_back", [True, False])
def test_time_for_which_the_host_was_off_is_no_silence(comes_back):
    before, after = range(3 * DAY), range(4 * DAY + 200, 4 * DAY + 300)
    nightly = ("job: report sent", range(100, 3 * DAY, DAY // 2))
    beats = [*before[::5]]
    beats += after[::5] if comes_back else []
    found = incidents(("clock: tick", [*before, *after]), (JOB, beats), nightly)
    assert starts(found) == ([] if comes_back else [after[0] + 5])


def test_a_message_that_a_deploy_rewords_has_not_stopped():
    old = ("worker: polled the queue", range(300))
    assert not incidents(old, ("worker: queue polled; nothing to do", range(301, 400)), until=400)
    assert incidents(old, ("other: queue polled; nothing to do", range(301, 400)), until=400)


def test_chance_makes_few_findings_in_thousands_of_clusters():
    rng, surges, silences = np.random.default_rng(0), 0, 0
    none, daily = np.empty(0, int), 1 + np.sin(np.arange(4 * DAY) * 2 * np.pi / DAY) / 2
    for row in range(2000):
        bursts = rng.poisson(10 ** rng.uniform(-3, 1.5) * daily)
        counts = bursts + rng.poisson(bursts * (row % 3))  # some come several at a time
        minutes = np.flatnonzero(counts)
        if len(minutes):
            found = trends.surges(minutes, counts[minutes], none, 0, 30, bool(row % 2))
            surges += sum(surge.start > 2 * DAY for surge in found)
            silences += len(
                list(trends.silences(none, minutes, none.reshape(0, 2), 2 * DAY, 4 * DAY))
            )
    assert (surges, silences) == (0, 0)


def test_a_surge_is_judged_against_its_own_past(either_history):
    end = 5 * DAY
    steady, surge = range(0, end, 2), burst(end - 2, 1, 300)
    nightly = [minute - day * DAY for day in range(5) for minute in surge]
    found = incidents((MISS, [*steady, *surge]), ("job: row exported", nightly), until=end)
    (finding,) = found[-1].findings
    assert (finding.kind, finding.template, finding.count) == ("surging", MISS, 301)


def test_a_young_cluster_surges_only_if_it_departs_from_its_short_past():
    rare, new = ("rare lease renewal", [200, *burst(215, 1, 100)]), ("polling", burst(200, 16, 30))
    (incident,) = incidents(rare, new, until=216)
    assert story(incident) == [("surging", "rare lease renewal")]


def test_an_incident_does_not_raise_the_baseline(either_history):
    outages = [300, 400, 500, DAY + 900, 3 * DAY + 100]
    errors = [minute for start in outages for minute in burst(start, 4, 30)]
    found = incidents((ERROR, errors), until=4 * DAY)
    assert [incident.findings[0].kind for incident in found][:: len(found) - 1] == [
        "new",
        "returned",
    ]
    assert starts(found)[-2:] == pytest.approx(outages[-2:], abs=30)
    assert len(found) == 5 or history.FINE_CELLS < 10 * DAY


def test_an_outage_just_after_a_short_learning_period_is_no_baseline_either():
    errors = (ERROR, [0, 2, *burst(4, 3, 30), *burst(20, 3, 30)])
    assert starts(incidents(errors, until=30, metrics__learning_period="2m")) == [4, 20]


@pytest.mark.parametrize(("period", "pages"), [(DAY, 2), (2 * HOUR, 3)])
def test_what_recurs_on_a_schedule_becomes_normal(period, pages):
    errors = [minute for n in range(8) for minute in burst(300 + n * period, 2, 30)]
    worse = burst(300 + 8 * period, 2, 300)
    found = incidents((ERROR, errors + worse), until=400 + 8 * period)
    assert starts(found) == [300 + n * period for n in (*range(pages), 8)]


def test_a_crash_loop_at_level_info_is_noticed_within_three_minutes():
    (incident,) = incidents(("worker: starting up", [0, *burst(200.5, 10, 6)]), until=220)
    assert story(incident) == [("surging", "starting up")]
    assert minute_of(incident.noticed) - 200.5 < 3


def test_an_upgrade_of_many_packages_is_no_crash_loop():
    names = [f"lib{a}{b}q" for a in "bdfgz" for b in "aeiou"]
    hooks = ("dpkg: running the triggers", [0, *burst(200, 5, 5)])
    each = [(f"dpkg: unpacking {name}", [200 + n / 5]) for n, name in enumerate(names)]
    assert not incidents(("dpkg: unpacking libzzq", [0]), *each, hooks, until=220)
    assert incidents(hooks, until=220)


@pytest.mark.parametrize("lasts", [1, 6])
def test_a_known_reboot_is_no_incident_unless_its_errors_go_on(lasts):
    boots = [0, 40 * DAY]
    banners = [(text, boots) for text in sentences(40)]
    errors = (ERROR, [*burst(0, 1, 30), *burst(boots[1], lasts, 30)])
    found = incidents(*banners, errors, ("clock: tick", range(0, 41 * DAY, 10)))
    assert len(found) == (lasts > 1)


def test_an_error_that_returns_slowly_is_one_incident(either_history):
    (incident,) = incidents((ERROR, [10, 20, *range(3 * DAY, 3 * DAY + 360)]), until=4 * DAY)
    assert story(incident) == [("returned", "error: no route to the shard")]
    assert not incidents((ERROR, range(0, 4 * DAY)), until=4 * DAY)


def test_a_first_5xx_is_new_though_it_is_logged_as_info():
    served = "api: INFO request completed status={}"
    (incident,) = incidents((served.format(200), range(300)), (served.format(500), [200, 201]))
    assert story(incident) == [("new", "request completed status=5xx")]
    assert incident.summary.endswith("(new error, 2 messages).")


def test_a_5xx_passes_the_filter_for_errors():
    events = ("api: INFO request completed status=500", [200]), ("api: WARN pool is low", [0])
    selection = Selection(snapshot_of(lines_of(*events)), Filters(level="error"))
    assert [incident.level for incident in list_incidents(selection).incidents] == ["error"]


def test_a_5xx_that_is_logged_as_info_comes_back_as_an_error():
    (incident,) = incidents(("api: INFO request completed status=500", [0, *burst(200, 2, 30)]))
    assert incident.summary.endswith("(error is back, 60 messages).")


@pytest.mark.parametrize("each_minute", [1.2, 2, 4])
def test_a_mild_outage_of_an_hour_is_one_incident(each_minute):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        strays = rng.uniform(0, 3 * DAY, 100).tolist()
        outage = rng.uniform(3 * DAY, 3 * DAY + HOUR, int(HOUR * each_minute)).tolist()
        assert len(incidents((ERROR, [0, *strays, *outage]), until=3 * DAY + 2 * HOUR)) == 1


def test_a_usual_trickle_of_errors_does_not_join_two_outages():
    trickle = [*burst(0, 60, 0.5), *burst(62, 30, 2)]
    assert starts(incidents((ERROR, [*trickle, *burst(60, 2, 60), *burst(70, 2, 60)])))[:2] == [
        60,
        70,
    ]


def test_the_short_first_minute_of_an_outage_is_no_baseline():
    minutes, counts = np.array([(0, 1), (59, 18), (60, 120), (61, 120), (160, 30)]).T
    found = trends.surges(minutes, counts, np.empty(0, int), 0, 30, True)
    assert [surge.start for surge in found] == [60, 160]


@pytest.mark.parametrize("seconds", [40, 90, 180])
def test_a_slow_crash_loop_is_noticed_by_its_beat(seconds):
    loop = ("worker: starting up", [0, *burst(2 * DAY, 60, 60 / seconds)])
    (incident,) = incidents(loop, until=2 * DAY + 70)
    assert story(incident) == [("surging", "starting up")]
    assert minute_of(incident.noticed) - 2 * DAY <= 10 * max(seconds / 60, 1)


def test_somebody_at_work_is_no_crash_loop():
    rng = np.random.default_rng(0)
    commands = 2 * DAY + np.cumsum(rng.exponential(1.5, 40))
    assert not incidents(("sudo: session opened", [0, *commands.tolist()]), until=3 * DAY)


def test_stray_errors_are_not_the_start_of_an_outage_that_begins_late_in_a_minute():
    strays = [*burst(0, 60, 0.2), 65, 66, 66]
    errors = (ERROR, [*strays, *burst(60, 2, 60), *burst(68.87, 2, 60)])
    assert starts(incidents(errors)) == [60, 68]
