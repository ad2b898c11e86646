import time
from datetime import UTC, datetime, timedelta

import pytest

from logtopics import Miner
from logtopics.signals.findings import SECTION, read_findings
from logtopics.state.reader import read_state
from logtopics.state.schema import Records
from tests.daemon import Daemon, append, wait_until
from tests.queries.asking import SAMPLE, START, ask, attempt, refusal, run, stamped, write_log
from tests.signals.replaying import burst, incidents, lines_of, minute_of, story

SERVED, FAILED = "web: request served", "web: error: upstream refused the request"
SHUTDOWN, TERMINATED = "received fast shutdown request", "error: terminating a connection"


def outages(*starts, until):
    """The database is stopped for 20 minutes each time."""
    up = [m for m in burst(0, until, 2) if not any(0 <= m - start < 20 for start in starts)]
    return (
        (SERVED, up),
        (f"db: {SHUTDOWN}", [start + 0.1 for start in starts]),
        (f"db: {TERMINATED}", [start + 0.2 for start in starts]),
        (FAILED, [m for start in starts for m in burst(start + 0.3, 19, 20)]),
    )


def test_an_outage_is_one_incident_with_its_cause_first_and_so_is_the_next():
    first, second = incidents(*outages(200, 400, until=500), until=500)
    assert story(first) == [
        ("context", SHUTDOWN),
        ("new", TERMINATED),
        ("new", "error: upstream refused the request"),
        ("stopped", "request served"),
    ]
    assert first.summary.startswith(
        f"db: {TERMINATED} (new error, 1 message), after db: {SHUTDOWN}"
    )
    assert "(new error, 380 messages)" in first.summary
    assert [minute_of(t) for t in (first.start, first.noticed)] == [200.2, 200.2]
    assert int(minute_of(first.end)) == 219
    assert [kind for kind, _ in story(second)] == ["context", "returned", "stopped"]
    assert SHUTDOWN in second.summary and second.id != first.id


def test_context_is_rare_near_and_readable():
    (incident,) = incidents(
        ("db: checkpoint starting now", [8.2]),
        ("db: [<1f>] __alloc_pages+0x1c", [10.1]),
        (SERVED, burst(0, 12, 4)),
        (f"db: {SHUTDOWN}", [10.2]),
        ("db: aborting any transactions", [10.201]),
        (FAILED, [10.3]),
        metrics__learning_period="5m",
    )
    assert incident.summary.endswith(f"after db: {SHUTDOWN}.")
    assert [kind for kind, _ in story(incident)] == ["context"] * 3 + ["new"]


def test_what_merely_lasts_does_not_swallow_a_graver_fault():
    loop = ("worker: starting up", [0, *burst(200, 40, 6)])
    assert [i.level for i in incidents(loop, (FAILED, [202]), until=250)] == ["error"]
    assert [i.level for i in incidents(loop, (FAILED, [215]), until=250)] == ["info", "error"]


def test_a_new_error_that_goes_on_now_and_then_does_not_swallow_an_outage():
    sporadic = ("search: error: no such article", range(200, 230))
    assert len(incidents(sporadic, (FAILED, burst(215, 3, 20)), until=240)) == 2


def test_a_status_is_an_effect_when_another_error_comes_with_it():
    answered = ('nginx: 192.0.2.1 - - [01/Jan/2024:00:00:00 +0000] "GET /a HTTP/1.1" 502 7', [200])
    (incident,) = incidents(answered, (FAILED, [200.1]), until=210)
    assert len(incident.findings) == 2 and incident.summary.startswith(FAILED)


def test_a_replay_names_the_unit_of_a_crash_loop_among_many(tmp_path):
    units = [f"z{a}{b}qd" for a in "aeiouy" for b in "bdfgkmp"]
    started = [(f"init: spawned job {unit} as pid 7", [n]) for n, unit in enumerate(units)]
    loop = ("init: spawned job shopd as pid 7", burst(200, 6, 12))
    (incident,) = ask("incidents", write_log(tmp_path / "log", lines_of(*started, loop)))[
        "incidents"
    ]
    assert "shopd" in incident["summary"]


def test_a_miners_state_has_its_new_errors(tmp_path):
    miner = Miner()
    miner.add_many(lines_of((SERVED, range(200)), (FAILED, [150])))
    miner.save(tmp_path)
    (incident,) = ask("incidents", "--state", tmp_path)["incidents"]
    assert incident["summary"].startswith(FAILED)


def test_later_lines_change_no_id():
    early, late = (incidents(*outages(200, until=end), until=end) for end in (203, 900))
    assert early[0].id == late[0].id


def test_hosts_have_their_own_incidents_and_a_file_names_a_nameless_program(tmp_path):
    lines = [
        stamped(0, "tick"),
        stamped(100, "disk failed"),
        stamped(100, "bad crc: error", host="b"),
    ]
    bare = [f"{(START + timedelta(minutes=200)).isoformat()} ERROR cannot save the cart"]
    found = ask(
        "incidents", write_log(tmp_path / "sys", lines), write_log(tmp_path / "shop.log", bare)
    )
    hosts = [(i["host"], i["findings"][0]["program"]) for i in found["incidents"]]
    assert sorted(hosts) == [("", "shop"), ("b", "app"), ("web1", "app")]


def test_the_first_hour_is_learned_from(tmp_path):
    log = write_log(tmp_path / "app.log", [stamped(0, "tick"), stamped(20, "disk failed")])
    assert "try --learn" in run("incidents", log)
    assert len(ask("incidents", log, "--learn", "10m")["incidents"]) == 1
    assert "not a duration" in refusal("incidents", log, "--learn", "soon")


def test_the_samples_incident_is_listed_and_shown(sample):
    (incident,) = ask("incidents", sample, "--since", "1d")["incidents"]
    assert incident == ask("incidents", SAMPLE)["incidents"][-1]
    assert "filesystem full" in incident["findings"][0]["template"]
    assert "No space left on device" in incident["summary"]
    assert incident["findings"][-1]["kind"] == "stopped"
    assert ask("show", incident["id"][:-1], sample) == incident
    assert "usually every 15 min" in run("show", incident["id"], sample)
    assert incident["id"] in run("changes", sample).splitlines()[2]
    assert not ask("incidents", sample, "--program", "sshd")["incidents"]
    assert "no incident has the id" in refusal("show", "inc-222222", sample)
    assert attempt("show", incident["id"], sample, "--lines").returncode == 2


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    run("scan", SAMPLE, "--state", state := tmp_path_factory.mktemp("sample"))
    return f"--state={state}"


@pytest.mark.parametrize("restart_at", [100, 205])
def test_the_daemon_and_a_replay_agree_across_a_restart(tmp_path, restart_at):
    loop = ("worker: starting up", [0, *burst(300, 10, 6)])
    lines = lines_of(*outages(200, 400, until=460), loop, ("clock: tick", range(460)))
    shift = datetime.fromtimestamp(time.time() // 60 * 60, UTC) - START - timedelta(minutes=460)
    stamps = [(datetime.fromisoformat(line.split()[0]), line.split(" ", 1)[1]) for line in lines]
    lines = [f"{(stamp + shift).isoformat()} {rest}" for stamp, rest in stamps]
    cut = sum(minute_of(stamp) < restart_at for stamp, _ in stamps)
    append(log := tmp_path / "app.log", lines[:cut])
    with Daemon(tmp_path, log, "--engine", "dendrogram") as daemon:
        # The log seems to have ended long ago, which the later lines must put right.
        wait_until(lambda: stored(daemon, "stopped"), 60)
        daemon.restart()
        append(log, lines[cut:])
        wait_until(lambda: daemon.query("status")["lines"] == len(lines))
        wait_until(lambda: stored(daemon, "returned") and stored(daemon, "surging"), 90)
        daemon.stop()
        live = daemon.query("incidents")["incidents"]
    assert len(live) == 3
    assert live == ask("incidents", log)["incidents"]


def stored(daemon, kind):
    with read_state(daemon.state) as connection:
        return kind in {finding.kind for finding in read_findings(Records(connection, SECTION))}
