import numpy as np
import pytest

from logtopics.queries.incidents import list_incidents
from logtopics.queries.selection import Filters, Selection
from logtopics.signals.steps import lapses
from tests.queries.asking import START
from tests.signals.replaying import DAY, burst, incidents, minute_of, snapshot_of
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


def test_a_step_that_is_often_left_out_is_optional():
    openings = np.arange(0, 600, 10)
    steps = np.delete(openings, [10, 11, 20, 30, 40, 50])
    assert [(lapse.start, lapse.runs) for lapse in lapses(openings, steps, 10, 600)] == [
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


def test_more_requests_for_a_route_that_was_always_slow_are_no_slowdown():
    served = "shop: method=GET path={} status=200 duration_ms={}"
    slow = (served.format("/api/report", 2000), [*range(150), *burst(150, 20, 30)])
    assert not incidents((served.format("/api/cart", 20), burst(0, 170, 20)), slow)
