"""The logs of Kubernetes' pods are known by their workloads, whose replicas come and go."""

import json
import shutil
import subprocess
import time
from datetime import UTC, datetime

import pytest

from logtopics.sources.names import without_replica, workload_of
from logtopics.sources.positions import POSITIONS, Positions
from logtopics.state.reader import read_state
from logtopics.state.snapshot import Snapshot
from logtopics.tokens.vocabulary import listed_words
from tests.daemon import LOGTOPICS, Daemon, append, wait_until

UID, ID = "0f3c2a9e-77b1-4c55-9d0e-5b8a6c1d2e3f", "3fa9" * 16
MESSAGES = "logtopics_cluster_messages_total"
CHECKOUT = {"namespace": "shop", "workload": "checkout", "container": "app"}


def pod_log(pod, namespace="shop", root="/var/log"):
    return f"{root}/pods/{namespace}_{pod}_{UID}/app/0.log"


def cri(message, days_ago=0):
    moment = datetime.fromtimestamp(int(time.time() - days_ago * 86400), UTC)
    return f"{moment:%Y-%m-%dT%H:%M:%S}.000000001Z stdout F {message}"


def write(root, pod, *messages, namespace="shop"):
    path = root / pod_log(pod, namespace, ".")
    path.parent.mkdir(parents=True, exist_ok=True)
    append(path, map(cri, messages))
    return path


@pytest.mark.parametrize(
    ("pod", "workload"),
    [
        ("checkout-7d9f8b6c54-x2k4p", "checkout"),
        ("oauth2-proxy-bcd4f7f8-qqzzt", "oauth2-proxy"),
        ("dns-route53-x2k4p", "dns-route53"),
        ("kube-proxy-9vvgw", "kube-proxy"),
        ("postgres-12", "postgres"),
        ("backup-28391040-h7k2m", "backup"),
        ("a" * 51 + "-7d9f8bx2k4p", "a" * 51),
        ("a" * 58 + "x2k4p", "a" * 58),
        ("kube-proxy", "kube-proxy"),
        ("etcd-node1.example.org", "etcd-node1.example.org"),
    ],
)
def test_a_path_names_its_workload(pod, workload):
    paths = [
        pod_log(pod),
        f"/copy/shop_{pod}_{UID}/app/12.log.20300131-021000.gz",
        f"/var/log/containers/{pod}_shop_app-{ID}.log",
        f"{pod}_shop_app-{ID}.log",
    ]
    for path in (*paths, *map(without_replica, paths)):
        assert workload_of(path) == ("shop", workload, "app"), path
        assert without_replica(without_replica(path)) == without_replica(path)


@pytest.mark.parametrize("path", ["/data/my_big_run/worker/1.log", "/var/log/a_b_c-1.log", "other"])
def test_other_paths_name_none(path):
    assert not any(workload_of(path)) and without_replica(path) == path


def test_a_new_replica_is_no_new_source_of_anything(host):
    def deploy(pod):
        news = host.feed([cri("listening on port 80"), cri("error: no cache")], pod_log(pod))
        series = {tuple(sample.labels.items()) for sample in host.samples(MESSAGES)}
        return news, series, len(host.pipeline.ledger.origins)

    (novelty,), *first = deploy("checkout-7d9f8b6c54-x2k4p")
    assert novelty.items() >= (CHECKOUT | {"program": "checkout"}).items()
    assert deploy("checkout-5c6b7d8f49-9vvgw") == ([], *first)
    wait_until(lambda: host.samples("logtopics_incident_info"))
    for name in (MESSAGES, "logtopics_incident_info"):
        assert {s.labels["workload"] for s in host.samples(name)} == {"checkout"}
    host.log("not from a pod")
    assert sum("workload" not in sample.labels for sample in host.samples(MESSAGES)) == 1


def test_idle_series_make_room_for_new_wordings(new_host):
    host, sent = new_host(metrics__max_series=100, engine="dendrogram"), 0
    words = iter(sorted(word for word in listed_words() if len(word) > 6)[::2])
    for week in reversed(range(4)):
        lines = [f"{next(words)} {next(words)} {next(words)} took 5 ms" for _ in range(40)]
        host.feed([cri(line, 7 * week) for line in lines], pod_log(f"checkout-{week}"))
        sent, counts = sent + len(lines), host.by_cluster()
        retired, total = (host.samples(f"logtopics_{n}messages_total") for n in ("retired_", ""))
        assert "other" not in counts
        assert sum(counts.values()) + retired[0].value == total[0].value == sent
    about = {sample.labels["cluster"] for sample in host.samples("logtopics_cluster_info")}
    assert retired[0].value and about == counts.keys()
    last = host.samples("logtopics_cluster_last_seen_timestamp_seconds")
    current = {sample.labels["cluster"] for sample in last if sample.value > time.time() - 3600}
    (timed,) = host.samples("logtopics_cluster_duration_seconds_count")
    assert timed.labels["cluster"] in current


def test_the_daemon_and_its_queries_go_by_workload(tmp_path):
    old = write(tmp_path, "checkout-7d9f8b6c54-x2k4p", "order 1 placed")
    write(tmp_path, "checkout-api-5c6b7d8f49-9vvgw", "order 2 placed")
    write(tmp_path, "coredns-6f9b8c7d44-h7k2m", "zone loaded", namespace="kube-system")
    with Daemon(tmp_path / "daemon", tmp_path / "pods") as daemon:

        def count(*filters):
            return sum(c["count"] for c in daemon.query("clusters", *filters)["clusters"])

        new = write(tmp_path, "checkout-5c6b7d8f49-qqzzt", "order 3 placed")
        wait_until(lambda: count() == 4)
        assert count("--namespace", "shop") == count("--workload", "check*") == 3
        assert count("--workload", "checkout", "--container", "app") == count("--source", new) == 2
        sources = daemon.query("status")["sources"]
        assert sorted((s["messages"], s["followed"]) for s in sources) == [
            (count, True) for count in (1, 1, 2)
        ]
        assert len(daemon.samples("logtopics_source_lag_bytes", **CHECKOUT)) == 1
        assert "x2k4p" not in daemon.scrape()
        (orders,) = daemon.query("clusters", "--namespace", "shop")["clusters"]
        shutil.rmtree(old.parents[1])
        lines = daemon.run("show", orders["id"], "--lines", "--workload", "checkout").splitlines()
        assert len(lines) == 1 and lines[0].endswith("order 3 placed")

        def has_forgotten_the_old_pod():
            with read_state(daemon.state) as connection:
                return len(Positions(Snapshot(connection).records(POSITIONS), 0).orphans) == 3

        wait_until(has_forgotten_the_old_pod, 60)


def test_one_pod_can_be_the_baseline_of_another(tmp_path):
    good = write(tmp_path, "checkout-0", "order 1 placed")
    bad = write(tmp_path, "checkout-1", "order 2 placed", "error: no such table")
    command = [LOGTOPICS, "incidents", "--baseline", good, bad, "--format", "json"]
    (incident,) = json.loads(subprocess.check_output(command))["incidents"]
    assert incident["findings"][0]["program"] == "checkout"


def test_a_backlog_is_tidied_by_its_own_time(host, monkeypatch):
    monkeypatch.setattr("logtopics.mining.pipeline._BACKLOG_EXPIRY_SECONDS", 0)
    host.feed([cri("cache warmed", 60)])
    host.feed([cri("order placed", hours / 24) for hours in range(240, 0, -1)])
    assert len(host.pipeline.ledger.table.dormant) == 1
