"""Catalogues, and a real Prometheus with the shipped configuration."""

import json
import re
import shutil
import socket
import subprocess
import time
import urllib.parse
import urllib.request
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import pytest

from tests.daemon import LOGTOPICS, Daemon, append, wait_until
from tests.metrics.exporting import syslog
from tests.tools import require

ROOT = Path(__file__).parents[2]
NAMES = ["zelda", "quentin", "xiomara", "olga", "piotr", "ingrid", "kwame", "yusuf"]
UPLOAD, UNIT = "{} uploaded a report in 12 ms", "Failed to start {}.service."
PANELS = json.loads((ROOT / "config/grafana-dashboard.json").read_text())["panels"]


def dashboard_queries():
    queries = (target["expr"] for panel in PANELS for target in panel["targets"])
    return [re.sub(r"\$__\w+", "5m", query).replace("$instance", ".*") for query in queries]


def logtopics(*arguments):
    return subprocess.check_output([LOGTOPICS, *map(str, arguments)], text=True)


@pytest.fixture(scope="module")
def catalogue(tmp_path_factory):
    folder = tmp_path_factory.mktemp("catalogue")
    append(folder / "app.log", [syslog(text.format(n)) for n in NAMES for text in (UPLOAD, UNIT)])
    state = ("--state", folder / "state")
    scanned = json.loads(logtopics("scan", folder / "app.log", *state, "--format", "json"))
    (upload,) = (c["id"] for c in scanned["clusters"] if "uploaded" in c["template"])
    logtopics("name", upload, "uploads", *state)
    logtopics("export", *state, "--output", folder / "catalogue.json")
    return folder / "catalogue.json", upload


def test_the_rules_pass_their_tests():
    promtool = require("promtool")
    subprocess.run([promtool, "test", "rules", ROOT / "tests/metrics/rules.yml"], check=True)
    subprocess.run([promtool, "check", "config", ROOT / "config/prometheus.yml"], check=True)


def test_a_new_host_knows_what_the_fleet_knows(new_host, catalogue):
    path, upload = catalogue
    host = new_host(catalogue=str(path))
    assert not host.log(UPLOAD.format("fatima"), UNIT.format("olga"))
    assert host.by_cluster()[upload] == 1
    assert "uploads" in {sample.labels["name"] for sample in host.samples("logtopics_cluster_info")}
    assert len(host.log(UNIT.format("postfix"))) == 1


@pytest.mark.parametrize("known", [["cache"], ["cache", "redis", "zibble"]])
def test_a_new_word_in_a_catalogued_error_is_news(tmp_path, new_host, known):
    failed = "error: the pool cannot connect to {} today"
    append(tmp_path / "app.log", [syslog(failed.format(name)) for name in known])
    logtopics("export", tmp_path / "app.log", "--output", path := tmp_path / "catalogue.json")
    host = new_host(catalogue=str(path))
    assert len(host.log(failed.format("database"))) == 1
    assert not host.log(*map(failed.format, known))
    assert len(host.log(failed.format("postgres"))) == 1


def test_a_catalogue_gives_a_log_the_ids_it_was_made_with(tmp_path):
    sample, path = ROOT / "examples/syslog.log", tmp_path / "catalogue.json"
    logtopics("export", sample, "--output", path)
    own, shared = (
        [json.loads(line)["cluster"] for line in logtopics("label", sample, *flags).splitlines()]
        for flags in ((), ("--online", "--catalogue", path))
    )
    assert shared == own


def test_a_plain_message_has_one_id_everywhere(new_host):
    one, other = new_host(), new_host()
    other.log("cache warmed in 12 ms")
    first, second = one.log("error: bad block 7"), other.log("error: bad block 9")
    assert first[0]["cluster"] == second[0]["cluster"]


@contextmanager
def prometheus(folder, daemons, labels="{}"):
    shutil.copytree(ROOT / "config", folder)
    config = folder / "prometheus.yml"
    targets = ", ".join(f'"127.0.0.1:{daemon.port}"' for daemon in daemons)
    static = f"[{targets}]\n        labels: {labels}"
    config.write_text(
        config.read_text().replace('["127.0.0.1:9744"]', static).replace("15s", "500ms")
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    flags = [f"--config.file={config}", f"--storage.tsdb.path={folder}/data", "--log.level=error"]
    process = subprocess.Popen([require("prometheus"), *flags, f"--web.listen-address={address}"])
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def query(expression):
        url = f"http://{address}/api/v1/query?{urllib.parse.urlencode({'query': expression})}"
        try:
            with direct.open(url, timeout=10) as response:
                return json.load(response)["data"]["result"]
        except OSError:  # it is still starting
            return []

    try:
        yield query
    finally:
        process.kill()
        process.wait()


def test_three_daemons_under_prometheus(tmp_path, catalogue):
    path, upload = catalogue
    logs = [tmp_path / f"{number}.log" for number in range(3)]
    with ExitStack() as stack:
        daemons = []
        for log, name in zip(logs, ("fatima", "bjorn", "chidi"), strict=True):
            append(log, [syslog(UPLOAD.format(name))] * 10 + [syslog(UNIT.format("olga"))])
            config = '[metrics]\nlearning_period = "0"'
            daemon = Daemon(tmp_path / log.stem, log, "--catalogue", path, config=config)
            daemons.append(stack.enter_context(daemon))
        query = stack.enter_context(prometheus(tmp_path / "prometheus", daemons))

        def values(expression):
            return [float(row["value"][1]) for row in query(expression)]

        uploads = f'sum by (cluster) (logtopics_cluster_messages_total{{cluster="{upload}"}})'
        wait_until(lambda: values(uploads) == [30], 60)
        wait_until(lambda: values("sum(logtopics_topic_messages_total)") == [33])
        assert set(values("count by (topic) (logtopics_topic_messages_total > 0)")) == {3}
        firing = 'ALERTS{alertstate="firing",alertname!="LogIncident"}'
        assert not query(firing)

        append(logs[0], [syslog("error: checksum mismatch in block 7")])
        wait_until(lambda: query(firing) and query('ALERTS{alertname="LogIncident"}'))
        for daemon in daemons[:2]:
            daemon.restart()
        append(logs[0], [syslog("error: checksum mismatch in block 8")])
        wait_until(lambda: values("sum(logtopics_messages_total)") == [12])
        time.sleep(1.5)
        (alert,) = query(f"last_over_time({firing}[10m])")
        assert alert["metric"]["template"] == "error: checksum mismatch in block <*>"
        assert values('changes(ALERTS_FOR_STATE{incident!=""}[10m])') == [0, 0]  # with LogIncident

        for expression in dashboard_queries():
            wait_until(partial(query, expression), describe=partial(str, expression))


def test_a_target_with_a_cluster_label_of_its_own(tmp_path):
    log = tmp_path / "pods/shop_cart-0_1/app/0.log"
    firing = 'ALERTS{alertstate="firing",alertname!="LogIncident"}'
    log.parent.mkdir(parents=True)
    append(log, [syslog(f"error: {text} after 3 ms") for text in ("bad checksum", "no fan speed")])
    with (
        Daemon(tmp_path, log, config='[metrics]\nlearning_period = "0"') as daemon,
        prometheus(tmp_path / "prometheus", [daemon], "{cluster: prod}") as query,
    ):
        wait_until(lambda: len(query(firing)) == 2, 60)
        wait_until(
            lambda: query('ALERTS{alertname="LogIncident",namespace="shop",workload="cart"}')
        )
        muted, kept = ids = [cluster["id"] for cluster in daemon.query("clusters")["clusters"]]
        daemon.run("mute", muted)
        wait_until(lambda: [a["metric"]["exported_cluster"] for a in query(firing)] == [kept])
        for expression in dashboard_queries():
            rows = wait_until(partial(query, expression))
            if "template" in expression:
                assert sorted(row["metric"]["cluster"] for row in rows) == sorted(ids)


def test_joins_outlast_a_text_that_changed_while_prometheus_was_down(tmp_path):
    series = [
        f'{kind}:logtopics_{kind}_info:top{{{kind}="1",template="{text}",words="{text}"}}'
        for kind in ("cluster", "topic")
        for text in ("old", "new")
    ]
    series += [
        f'logtopics_{k}_messages_total{{{k}="1",level="error"}}' for k in ("cluster", "topic")
    ]
    series += [f'logtopics_topic_info{{topic="1",title="{text}"}}' for text in ("old", "new")]
    series += [
        f'logtopics_cluster_duration_seconds_bucket{{cluster="1",le="{le}"}}'
        for le in ("1", "+Inf")
    ]
    checks = [
        {"expr": f"count({join})", "eval_time": "2m", "exp_samples": [{"labels": "{}", "value": 1}]}
        for join in dashboard_queries()
        if "group_left" in join
    ]
    inputs = [{"series": name, "values": "1x3"} for name in series]
    test = {"interval": "1m", "input_series": inputs, "promql_expr_test": checks}
    (tmp_path / "test.yml").write_text(json.dumps({"tests": [test]}))
    assert checks
    subprocess.run([require("promtool"), "test", "rules", tmp_path / "test.yml"], check=True)


def test_no_table_gives_its_text_columns_a_unit():
    """Grafana would show them as NaN."""
    defaults = [panel["fieldConfig"]["defaults"] for panel in PANELS if panel["type"] == "table"]
    assert defaults and not any("unit" in fields for fields in defaults)
