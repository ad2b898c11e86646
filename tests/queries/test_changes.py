import random
import sqlite3
from contextlib import closing

import pytest

from logtopics.queries.changes import changes_in
from logtopics.queries.selection import Filters
from tests.queries.asking import ask, only, refusal, run, stamped, state_of, write_log
from tests.signals.replaying import snapshot_of

DAY = 24 * 60


def changes(events, since, until=None):
    """`events` maps a text to its minutes. A tick each hour keeps the clock going."""
    pairs = [(minute, text) for text, minutes in events.items() for minute in minutes]
    pairs += [(minute, "tick") for minute in range(0, int(max(pairs)[0]), 60)]
    snapshot = snapshot_of([stamped(*pair) for pair in sorted(pairs)])
    times = [
        None if minute is None else stamped(minute, "").split()[0] for minute in (since, until)
    ]
    found = changes_in(snapshot, Filters(*times)).changes
    return {change.template: change for change in found}


def kinds(*arguments):
    return {template: change.kind for template, change in changes(*arguments).items()}


def test_the_samples_incident_and_nothing_else(sample):
    found = ask("changes", sample, "--since", "02:10")["changes"]
    assert "No space left on device" in found[0]["template"] and found[0]["kind"] == "new"
    assert only(found, "5xx")["kind"] == "surging"
    assert (found[-1]["program"], found[-1]["period_seconds"]) == ("order-mailer", 900)
    assert len(found) == 7
    assert "usually every 15 min" in run("changes", sample)


@pytest.mark.parametrize("hour", ["12T15", "13T01", "13T22", "14T01", "14T09"])
def test_an_ordinary_hour_has_no_changes(sample, hour):
    period = ["--since", f"2025-03-{hour}:00", "--until", f"2025-03-{hour}:59"]
    assert "nothing is new" in run("changes", sample, *period)


def test_random_traffic_is_quiet():
    rng, events = random.Random(1), {}
    nouns = "cache queue index table socket buffer window packet driver module".split()
    for place in range(100):
        text = f"{nouns[place % 10]}: {nouns[place // 10]}:"
        events[text] = [rng.uniform(0, 3 * DAY) for _ in range(int(20 * 1.05**place))]
    assert kinds(events, 3 * DAY - 60) == {}


@pytest.mark.parametrize("minutes", [[90], [55, 75, 90]])
def test_a_missed_nightly_job_is_quiet_once_it_is_overdue(minutes):
    nights = [day * DAY + minute + day % 2 * 4 for day in range(5) for minute in minutes]
    for minutes_late, expected in ((20, {}), (240, {"backup succeeded": "quiet"})):
        end = 5 * DAY + 90 + minutes_late
        assert kinds({"backup succeeded": nights, "tick": [end]}, end - 60) == expected


def test_what_stopped_long_ago_or_ran_only_briefly_is_no_news():
    events = {
        "heartbeat sent": range(0, DAY, 5),
        "loading module": range(4 * DAY - 200, 4 * DAY - 180),
    }
    assert kinds(events | {"tick": [4 * DAY]}, 4 * DAY - 30) == {}


def test_daily_habits_are_no_news():
    burst = [day * DAY + 19 * 60 + n / 60 for day in range(4) for n in range(200)]
    office = [day * DAY + minute for day in range(4) for minute in range(8 * 60, 18 * 60)]
    events = {"row exported": burst, "page served": office, "tick": [3 * DAY + 20 * 60]}
    assert kinds(events, 3 * DAY + 18 * 60 + 30) == {}


def test_surges_and_drops_in_a_past_period():
    steady = [n / 4 for n in range(4 * 300)]
    events = {
        "page served": steady,
        "retry scheduled": [*range(0, 300, 10), *(200 + n / 10 for n in range(200))],
        "job done": [minute for minute in steady if not 200 <= minute < 230 or minute % 10 == 0],
        "much later": [299],
    }
    found = changes(events, 200, 230)
    assert {t: c.kind for t, c in found.items()} == {
        "retry scheduled": "surging",
        "job done": "quiet",
    }
    assert (found["job done"].count, found["job done"].expected) == (3, 120)


def test_a_surge_that_began_just_before_the_period_is_a_surge():
    events = {"retry scheduled": [*range(0, 300, 10), *(290 + n / 20 for n in range(200))]}
    assert kinds(events, 295) == {"retry scheduled": "surging"}


def test_a_new_unit_in_a_known_error_is_new_and_a_new_user_is_not():
    units = "alpha bravo carol dave erin frank grace heidi".split()
    events = {f"{unit}.service: Failed with result 'exit-code'.": [1] for unit in units}
    events |= {f"Failed password for {name} from 192.0.2.1": [2] for name in units}
    events["nginx.service: Failed with result 'exit-code'."] = [100]
    events["Failed password for mallory from 192.0.2.1"] = [100]
    (change,) = changes(events, 90).values()
    assert (change.kind, change.why) == ("new", "never before with nginx.service")


def test_a_new_value_in_a_routine_message_is_listed_and_is_no_incident():
    served = "method=GET path=/api/{} status=200"
    lines = [stamped(n, served.format(("cart", "orders")[n % 2])) for n in range(200)]
    answer = changes_in(snapshot_of([*lines, stamped(199, served.format("wishes"))]), Filters())
    assert [change.why for change in answer.changes] == ["never before with /api/wishes"]
    assert not answer.incidents


@pytest.mark.parametrize("has_times", [True, False])
def test_a_baseline_of_another_length(tmp_path, has_times):
    def log(name, minutes, texts):
        pairs = [(minute, text) for minute in range(minutes) for text in texts]
        return write_log(tmp_path / name, [stamped(*p) if has_times else p[1] for p in pairs])

    usual = ["page served", "cache warmed for all", "retry scheduled"]
    good = log("good.log", 100, [*usual, "job done"])
    bad = log("bad.log", 500, [*usual, *["retry scheduled"] * 9, "disk failed"])
    found = ask("changes", "--baseline", good, bad)["changes"]
    assert [(change["kind"], change["template"], change["count"]) for change in found] == [
        ("new", "disk failed", 500),
        ("quiet", "job done", 0),
        ("surging", "retry scheduled", 5000),
    ]
    assert "two different logs" in refusal("changes", "--baseline", good, good)


def test_a_period_outside_the_history_says_so(sample):
    assert "try a later --since" in run("changes", sample, "--since", "2020-01-01")
    assert "try an earlier --since" in run("changes", sample, "--since", "2025-04-01")


def test_muted_clusters_are_left_out(tmp_path):
    state = state_of(tmp_path, [stamped(0, "tick"), stamped(300, "disk failed")])
    (change,) = ask("changes", state)["changes"]
    with closing(sqlite3.connect(tmp_path / "state/state.db")) as db, db:
        db.execute("INSERT INTO marks VALUES (?, NULL, 1)", (change["id"],))
    assert (ask("changes", state)["changes"], ask("changes", state)["muted"]) == ([], 1)
    assert ask("changes", state, "--muted")["changes"][0]["muted"]
