import json
import subprocess

from logtopics.formats.table import FORMATS
from tests.daemon import LOGTOPICS, Daemon, append, wait_until

SAMPLES = [sample for entry in FORMATS for sample in entry.samples]


def summary(answer):
    return sorted((row["template"], row["level"], row["count"]) for row in answer["clusters"])


def test_the_daemon_and_scan_agree_on_every_format(tmp_path):
    logs = tmp_path / "logs"
    logs.mkdir()
    for number, sample in enumerate(SAMPLES):
        (logs / f"{number}.log").write_text(sample.lines + "\n", "utf-8")
    scanned = subprocess.check_output([LOGTOPICS, "scan", logs, "--format", "json"])
    with Daemon(tmp_path, logs) as daemon:
        daemon.wait_for("logtopics_messages_total", len(SAMPLES))
        daemon.stop()
        assert summary(daemon.query("clusters")) == summary(json.loads(scanned))


def test_the_daemon_reads_an_array_on_one_line(tmp_path):
    objects = [{"level": "error", "msg": f"till {number} is jammed"} for number in range(30_000)]
    append(tmp_path / "export.json", [json.dumps(objects)])
    with Daemon(tmp_path, tmp_path / "export.json") as daemon:
        daemon.wait_for("logtopics_messages_total", len(objects))
        daemon.stop()
        assert summary(daemon.query("clusters")) == [("till <*> is jammed", "error", len(objects))]


def test_the_daemon_says_when_dates_fit_two_orders(tmp_path):
    append(tmp_path / "till.log", ["01/04/2020 10:00:00 INFO till opened"])
    with Daemon(tmp_path, tmp_path / "till.log") as daemon:
        wait_until(lambda: "date_order" in daemon.output, describe=lambda: daemon.output)
