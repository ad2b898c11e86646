"""What a page says, what a mute covers, and that an incident is one notification."""

import json
import time

from tests.daemon import Daemon, append, wait_until
from tests.metrics.exporting import NOVELTY, syslog
from tests.queries.asking import ask, attempt, run
from tests.signals.paging import Pager

INFO = "logtopics_incident_info"
FAILED = "{}.service: Failed with result 'exit-code'."


def test_a_page_stands_alone_with_default_privacy(host):
    trace = ["Traceback (most recent call last):", '  File "a.py", line 3, in f', "    f()"]
    trace.append("psycopg2.OperationalError: no connection for zelda")
    host.feed([syslog("Exception on /cart/zelda [GET]", "shop"), *trace])
    host.log(
        '192.0.2.1 - zelda [01/Jan/2024:00:00:00 +0000] "GET /a HTTP/1.1" 502 7', program="nginx"
    )
    (info,) = wait_until(lambda: host.samples(INFO))
    for part in ("shop: ", "OperationalError", "nginx: ", "5xx", "1 message"):
        assert part in info.labels["summary"]
    assert "zelda" not in host.scrape()


def test_an_incident_keeps_its_id_when_an_earlier_finding_comes_late(host):
    (first,) = host.log("error: cannot save the cart")
    (late,) = host.log("error: the disk is full", program="db", ago=120)
    host.restart()
    (info,) = wait_until(lambda: host.samples(INFO))
    assert first["incident"] == late["incident"] == info.labels["incident"]
    assert info.labels["cause"] == first["cluster"]
    assert info.labels["summary"].startswith("db: ")
    assert ask("incidents", "--state", host.state)["incidents"][0]["id"] == first["incident"]


def test_the_first_page_has_what_came_just_before(host):
    host.log("tick", ago=3000)
    host.log("received fast shutdown request", "aborting any transactions", program="db", ago=2)
    assert host.log("error: cannot save the cart")
    (info,) = wait_until(lambda: host.samples(INFO))
    assert "after db: received fast shutdown request" in info.labels["summary"]


def muted(host, cluster, *flags):
    confirmation = run("mute", cluster, *flags, "--state", host.state)
    host.scrape()
    return confirmation


def test_a_mute_covers_what_it_shows_and_no_more(host):
    (first,) = host.log(FAILED.format("fwupd-refresh"), program="systemd")
    assert FAILED.format("fwupd-refresh") in muted(host, first["cluster"])
    assert not host.samples(NOVELTY)
    for unit in ("nginx", "cron", "ssh"):
        assert len(host.log(FAILED.format(unit), program="systemd")) == 1
        host.pipeline.rebuild()
    host.restart()
    assert len(host.pipeline.dendrogram.table.clusters) == 1
    assert len(host.samples(NOVELTY)) == 3
    assert not host.samples("logtopics_cluster_muted")  # which would end every alert of the cluster
    (incident,) = ask("incidents", "--state", host.state)["incidents"]
    assert "fwupd" not in str(incident)


def test_a_mute_of_one_value(host):
    found = [host.log(FAILED.format(u), program="systemd")[0] for u in ("ssh", "nginx", "cron")]
    assert "only for nginx.service" in muted(host, found[1]["cluster"], "--value", "nginx.service")
    run("name", found[1]["cluster"], "units", "--state", host.state)
    host.restart()
    assert [sample.labels for sample in host.samples(NOVELTY)] == [found[0], found[2]]


def test_a_mute_for_a_while_ends(host, monkeypatch):
    (novelty,) = host.log("error: cannot save the cart")
    assert (
        attempt("mute", novelty["cluster"], "--for", "ever", "--state", host.state).returncode == 2
    )
    assert "until" in muted(host, novelty["cluster"], "--for", "5m")
    assert not host.samples(NOVELTY)
    assert not json.loads(run("export", "--state", host.state))["clusters"][0].get("muted")
    later = time.time() + 302
    monkeypatch.setattr(time, "time", lambda: later)
    assert wait_until(lambda: host.samples(NOVELTY))


def test_an_incident_is_one_notification(tmp_path):
    (log := tmp_path / "app.log").touch()
    config = '[metrics]\nlearning_period = "0"\n'
    with (
        Daemon(tmp_path, log, config=config) as daemon,
        Pager(tmp_path, daemon.port, hurried=True) as pager,
    ):
        append(log, [syslog("error: the disk is full", "db")])
        wait_until(lambda: pager.pages, 60)
        append(log, [syslog("error: cannot save the cart", "shop")])
        wait_until(lambda: len(pager.alerts()) == 3, 60)
        time.sleep(3)  # several times the group interval
        (incident,) = daemon.query("incidents")["incidents"]
    ((_, (alert,)),) = pager.pages
    assert "db: error: the disk is full" in alert["annotations"]["summary"]
    assert alert["annotations"]["summary"].endswith(f"logtopics show {incident['id']}")


def test_the_parts_of_an_incident_that_a_mute_divides_have_their_own_ids(host):
    host.log("error: the disk is full", program="db", ago=480)
    (between,) = host.log("error: cannot save the cart", ago=240)
    (last,) = host.log("error: no route to the shard", program="search")
    muted(host, between["cluster"])
    host.restart()
    first, second = ask("incidents", "--state", host.state)["incidents"]
    assert first["id"] == last["incident"] != second["id"]
    assert ask("show", first["id"], "--state", host.state) == first
