import numpy as np
import pytest

from logtopics.queries.incidents import list_incidents
from logtopics.queries.selection import Filters, Selection
from logtopics.signals.steps import lapses
from tests.queries.asking import START
from tests.signals.replaying import DAY, burst, incidents, minute_of, sentences, snapshot_of
from tests.signals.shop import FAULTS, lines_at


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_one_incident_that_names_its_cause_in_time(fault):
    start, (cause, seconds) = int(START.timestamp()) + 7217, FAULTS[fault]
    lines = [
        line for at in range(start - 7200, start + 1500) for line in lines_at(at, fault, start)
    ]
    found = list_incidents(Selection(snapshot_of(lines), Filters())).incidents
    assert len(found) == bool(cause) + (fault == "stopped again"), [i.summary for i in found]
    if cause:
        assert cause in found[-1].summary
        assert 0 <= found[-1].noticed.timestamp() - start < seconds


def test_a_nightly_job_that_stops_halfway_is_noticed_at_once():
    nights = [day * DAY + 120 for day in range(6)]
    ends = [night + 10 + day % 2 for day, night in enumerate(nights[:-1])]
    (incident,) = incidents(("job: dump begun", nights), ("job: archive sent", ends), until=6 * DAY)
    assert (incident.findings[0].kind, incident.findings[0].template) == ("missing", "archive sent")
    assert minute_of(incident.noticed) - (nights[-1] + 11) < 3


@pytest.mark.parametrize(
    "runs",
    [
        np.arange(100, 115, 1.5),
        np.arange(100, 110, 1 / 6),
        np.cumsum([100, 31, 7, 55, 19, 240, 12, 66, 90, 23]),
    ],
    ids=["every 90 s", "every 10 s", "at odd times"],
)
def test_a_job_needs_no_round_beat(runs):
    later = runs[-1] + (runs[-1] - runs[-2]) * np.arange(1, 40)
    begun = ("job: dump begun", [*runs.tolist(), *later.tolist()])
    (incident,) = incidents(begun, ("job: archive sent", (runs + 0.1).tolist()), until=2000)[:1]
    assert (incident.findings[0].kind, incident.findings[0].template) == ("missing", "archive sent")
    assert 0 < minute_of(incident.noticed) - later[0] < 3


def test_messages_that_come_at_random_are_no_job():
    rng = np.random.default_rng(0)
    rates = rng.uniform(0.02, 3, 300)
    times = [np.sort(rng.uniform(0, 100, rng.poisson(100 * rate))).tolist() for rate in rates]
    assert not incidents(*zip(sentences(300), times, strict=True))


def test_an_error_returns_by_its_share_when_all_fail_at_a_quiet_hour():
    served, failed = "shop: request served", "shop: error: cannot serve the request"
    busy, quiet = burst(0, 100, 200), burst(100, 110, 10)
    usual = (failed, [*busy[::25], *quiet[:1000:25]])
    (incident,) = incidents((served, busy + quiet[:1000]), usual, (failed, quiet[1000:]))
    assert (incident.findings[0].kind, int(minute_of(incident.start))) == ("returned", 200)
    assert not incidents((served, busy + quiet), (failed, burst(0, 210, 8)))


@pytest.mark.parametrize(("slower", "pages"), [([90], 0), ([400], 1), ([90, 2000], 1)])
def test_only_a_slowdown_that_one_would_notice_is_an_incident(slower, pages):
    served = "shop: method=GET path=/api/cart status=200 duration_ms={}"
    later = [(served.format(ms), burst(100 + 10 * n, 10, 20)) for n, ms in enumerate(slower)]
    assert len(incidents((served.format(20), burst(0, 100, 20)), *later)) == pages


def test_a_step_that_is_often_left_out_is_optional():
    openings = np.arange(0, 600, 10)
    steps = np.delete(openings, [10, 11, 20, 30, 40, 50])
    assert [(lapse.start, lapse.runs) for lapse in lapses(openings, steps, 600)] == [
        (100, 2),
        (200, 1),
        (300, 1),
    ]


def test_one_route_fails_while_its_cluster_hardly_grows():
    """Another route's failures are five times as many."""
    failed = "shop: method=GET path={} status=500"
    usual = (failed.format("/api/search"), burst(0, 200, 40))
    (incident,) = incidents(
        usual, (failed.format("/api/cart"), [*range(0, 150, 9), *burst(170, 9, 8)])
    )
    assert [(f.kind, f.value) for f in incident.findings] == [("surging", "/api/cart")]
    assert minute_of(incident.noticed) - 170 < 3


@pytest.mark.parametrize("usual_route", ["/api/search", "/api/cart"])
def test_a_failing_route_is_named_however_little_its_past_tells(usual_route):
    failed = "shop: ERROR method=GET path={} status=500"
    before = (failed.format(usual_route), [0, 40]), (failed.format("/api/cart"), [70])
    (incident,) = incidents(*before, (failed.format("/api/cart"), burst(100, 1, 20)), until=101)
    assert "100% /api/cart" in incident.summary


def test_new_routes_in_an_error_are_counted_and_do_not_hide_that_all_fail():
    failed = "shop: ERROR method=GET path=/api/{} status=500"
    usual = failed.format("search"), range(0, 200, 4)
    routes = [(failed.format(name), burst(200, 3, 10)) for name in ("cart", "orders", "search")]
    (incident,) = incidents(usual, *routes, until=210)
    assert {f.value: f.count for f in incident.findings if f.kind == "new"} == {
        "/api/cart": 30,
        "/api/orders": 30,
    }
    assert "/api/" not in incident.summary.partition(";")[0]


def test_two_faults_with_the_same_exceptions_are_told_apart_by_their_root_causes():
    trace = "shop: ERROR request failed\na.WrapException: no luck\nCaused by: b.SqlException: {}"
    faults = (
        (trace.format("the connection was refused"), burst(100, 2, 20)),
        (trace.format("the role is unknown"), burst(200, 2, 20)),
    )
    first, second = (incident.summary for incident in incidents(*faults, until=210))
    assert "(the connection was refused, " in first
    assert "(the role is unknown, " in second


def test_a_step_that_two_jobs_share_is_missed_by_the_one_that_began():
    hours, nights = range(30, 5 * DAY, 60), range(120, 5 * DAY, DAY)
    jobs = [(f"{job}: dump begun", runs) for job, runs in (("backup", hours), ("export", nights))]
    jobs += [("backup: archive sent", [run + 1 for run in hours])]
    jobs += [("export: archive sent", [run + 1 for run in nights[:-1]])]
    (incident,) = incidents(*jobs, until=5 * DAY)
    assert incident.summary.startswith("export: archive sent (missing")


def test_more_requests_for_a_route_that_was_always_slow_are_no_slowdown():
    served = "shop: method=GET path={} status=200 duration_ms={}"
    slow = (served.format("/api/report", 2000), [*range(150), *burst(150, 20, 30)])
    assert not incidents((served.format("/api/cart", 20), burst(0, 170, 20)), slow)
