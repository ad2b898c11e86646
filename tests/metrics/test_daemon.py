"""The installed command, scraped over HTTP."""

import socket
import ssl
import subprocess
import urllib.request

import pytest

from tests.daemon import LOGTOPICS, Daemon, append, wait_until
from tests.metrics.exporting import NOVELTY, syslog
from tests.tools import require

NO_LEARNING = '[metrics]\nlearning_period = "0"\n'
MESSAGES = "logtopics_messages_total"
ERROR = "error: checksum mismatch in block 7"


def test_a_scrape_is_valid_whatever_the_bytes(tmp_path):
    (logs := tmp_path / "logs").mkdir()
    lines = b'error: caf\xe9 "a\\b" \x01\r failed\n{"level":"error","msg":"bad \\udca0 name"}\n'
    (logs / "caf\udce9.log").write_bytes(lines)
    with Daemon(tmp_path, logs / "*.log", config=NO_LEARNING + 'text = "full"') as daemon:
        daemon.wait_for(MESSAGES, 2)
        scrape = daemon.scrape().encode()
    check = subprocess.run(
        [require("promtool"), "check", "metrics"], input=scrape, capture_output=True
    )
    assert (check.returncode, check.stdout + check.stderr) == (0, b"")


def test_a_kill_makes_no_spike_and_loses_no_error(tmp_path):
    append(log := tmp_path / "app.log", [syslog(f"request {n} served") for n in range(1000)])
    with Daemon(tmp_path, log, config=NO_LEARNING) as daemon:
        wait_until(lambda: daemon.query("status")["messages"] == 1000)
        daemon.kill()
        append(log, [syslog(ERROR)])
        daemon.start()
        daemon.wait_for("logtopics_cluster_messages_total", 1)
        assert daemon.total(MESSAGES) == daemon.total("logtopics_topic_messages_total") == 1
        assert len(daemon.samples(NOVELTY)) == 1


def test_name_mute_and_forget_take_effect_and_last(tmp_path):
    append(log := tmp_path / "app.log", [syslog(ERROR)])
    with Daemon(tmp_path, log, config=NO_LEARNING) as daemon:
        cluster = wait_until(lambda: daemon.query("clusters")["clusters"])[0]["id"]
        daemon.run("name", cluster[:4], "bad-block")
        daemon.run("mute", "bad-block")
        wait_until(lambda: not daemon.samples(NOVELTY))
        daemon.restart()
        assert daemon.samples("logtopics_cluster_info")[0].labels["name"] == "bad-block"
        assert daemon.samples("logtopics_cluster_muted", cluster=cluster)
        daemon.run("unmute", cluster)
        wait_until(lambda: daemon.samples(NOVELTY))
        daemon.run("forget", cluster)
        wait_until(lambda: not daemon.samples("logtopics_cluster_info"))
        append(log, [syslog(ERROR)])
        daemon.wait_for("logtopics_novelties_total", 1)


@pytest.mark.parametrize("engine", ["dendrogram", "lda"])
def test_a_surge_and_a_stop_are_exported(tmp_path, engine):
    job = [syslog("nightly backup wrote archive", ago=3600 * (24 * d + 9)) for d in range(6, 0, -1)]
    usual = [syslog("cache miss on shard 3", ago=ago) for ago in range(86400, 0, -120)]
    append(log := tmp_path / "app.log", job + usual + [syslog("cache miss on shard 4")] * 500)
    with Daemon(tmp_path, log, "--engine", engine) as daemon:
        (surge,) = wait_until(lambda: daemon.samples("logtopics_cluster_surge_ratio"))
        (stop,) = daemon.samples("logtopics_cluster_missed_period_seconds")
    assert "cache" in surge.labels["template"]
    assert "backup" in stop.labels["template"]
    assert stop.value == 86400


def test_tls_with_a_client_that_stalls(tmp_path):
    key, certificate, log = tmp_path / "key.pem", tmp_path / "cert.pem", tmp_path / "app.log"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=a -addext subjectAltName=IP:127.0.0.1"
    command = [require("openssl"), *request.split(), "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    log.touch()
    config = f'[metrics]\ntls_certificate = "{certificate}"\ntls_key = "{key}"\n'
    https = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=certificate))
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), https)
    with (
        Daemon(tmp_path, log, config=config) as daemon,
        socket.create_connection(("127.0.0.1", daemon.port)),
        opener.open(f"https://127.0.0.1:{daemon.port}/metrics", timeout=10) as response,
    ):
        assert b"logtopics_build_info" in response.read()


def test_a_port_in_use_gets_one_line(tmp_path):
    (log := tmp_path / "app.log").touch()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        command = [LOGTOPICS, "run", log, "--state", tmp_path / "state", "--listen", address]
        result = subprocess.run(command, capture_output=True, text=True, timeout=180)
    assert result.returncode == 1
    assert result.stderr.endswith("Address already in use; choose another with --listen\n")
