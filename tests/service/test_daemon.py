"""The installed command, as a service manager and an operator meet it."""

import os
import resource
import shutil
import signal
import socket
import stat
import subprocess
import time

import pytest

from benchmarks.soak import soak
from tests.daemon import LOGTOPICS, Daemon, append, wait_until
from tests.sources.journals import Journal
from tests.sources.tailing import compress
from tests.tools import require

MESSAGES = "logtopics_messages_total"
COUNTERS = (MESSAGES, "logtopics_cluster_messages_total", "logtopics_topic_messages_total")


@pytest.fixture
def log(tmp_path):
    return tmp_path / "app.log"


def logins(count):
    line = "Mar  1 10:00:00 web sshd[{0}]: Accepted publickey for ann from 192.0.2.7 port {0} ssh2"
    return [line.format(1000 + number) for number in range(count)]


def backups(count):
    return [f"Mar  1 10:00:01 db cron[7]: backup took {number} seconds" for number in range(count)]


def cluster_counts(daemon):
    return {cluster["id"]: cluster["count"] for cluster in daemon.query("clusters")["clusters"]}


def wait_for_stored(daemon, messages):
    wait_until(lambda: daemon.query("clusters")["messages"] == messages)


def refusal(command):
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    return line


def test_counts_add_up_and_survive_a_restart(tmp_path, log):
    append(log, logins(30))
    with Daemon(tmp_path, log) as daemon:
        append(log, logins(40) + backups(30))
        for counter in COUNTERS:
            daemon.wait_for(counter, 100)
        wait_for_stored(daemon, 100)
        before = cluster_counts(daemon)
        assert sorted(before.values()) == [30, 70]
        daemon.stop()
        assert cluster_counts(daemon) == before
        append(log, logins(5) + backups(5))
        daemon.start()
        for counter in COUNTERS:
            daemon.wait_for(counter, 10)
        daemon.stop()
    assert cluster_counts(daemon) == {name: count + 5 for name, count in before.items()}
    assert sum(topic["count"] for topic in daemon.query("topics")["topics"]) == 110


def test_events_wake_the_reader_and_a_last_trace_is_counted_unprompted(tmp_path, log):
    trace = ["2030-03-01 10:00:00,000 ERROR app: job failed", "java.io.IOException: gone"]
    trace += [f"\tat app.Job.step{number}(Job.java:{number})" for number in range(20)]
    with Daemon(tmp_path, tmp_path / "*.log", config='input.poll_interval = "1h"') as daemon:
        for count in (1, 2):
            append(log, trace)
            daemon.wait_for(MESSAGES, count)
        for line in backups(200):  # so many events that the folder is polled instead
            append(log, [line])
            time.sleep(0.002)
        daemon.wait_for(MESSAGES, 202)


@pytest.mark.parametrize("any_name", [False, True])
def test_nothing_is_lost_or_repeated_through_rotations_and_kills(tmp_path, any_name):
    assert soak(tmp_path, lines=40_000, rounds=4, seed=0, any_name=any_name) == (40_000, 0, 0)


def test_a_full_disk_is_reported_and_caught_up_with(tmp_path, log):
    append(log, logins(10))
    with Daemon(tmp_path, log) as daemon:
        wait_for_stored(daemon, 10)
        _, most = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (4096, most))
        append(log, backups(20))
        wait_until(lambda: daemon.total("logtopics_commit_failures_total") >= 2)
        assert daemon.total(MESSAGES) == 30
        assert daemon.output.count("cannot write") == 1
        assert "cannot write" in daemon.query("status")["store_error"]
        assert "fails" in daemon.run("status")
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (most, most))
        wait_for_stored(daemon, 30)
        wait_until(lambda: not daemon.query("status")["store_error"])
        daemon.kill()
        append(log, backups(1))
        daemon.start()
        wait_for_stored(daemon, 31)
        assert sorted(cluster_counts(daemon).values()) == [10, 21]


def test_state_is_private_and_has_one_writer_and_damage_is_left_alone(tmp_path, log):
    append(log, logins(10))
    with Daemon(tmp_path, log) as daemon:
        for path in (daemon.state, *daemon.state.iterdir()):
            assert not path.stat().st_mode & (stat.S_IRWXO | stat.S_IWGRP)
        assert "already using the state" in refusal(daemon.command)
        other = Daemon(tmp_path / "other", log)
        other.port = daemon.port
        assert str(daemon.port) in refusal(other.command)
        daemon.stop()
    database = daemon.state / "state.db"
    damaged = database.read_bytes()[:9000] + b"\xff" * 50_000
    database.write_bytes(damaged)
    assert "is damaged" in refusal(daemon.command)
    assert database.read_bytes() == damaged


def test_reload_takes_good_settings_and_keeps_running_on_bad_ones(tmp_path, log):
    other = tmp_path / "other.log"
    append(log, logins(1))
    append(other, backups(2))
    first = f'[[sources]]\npath = "{log}"\n'
    with Daemon(tmp_path, config=first) as daemon:
        daemon.wait_for(MESSAGES, 1)
        daemon.reload(f'{first}[input]\nbackfil = "none"')
        assert "keeping the old settings" in daemon.output
        assert "did you mean `backfill`" in refusal([LOGTOPICS, "check-config", daemon.config])
        daemon.reload(f'{first}[[sources]]\npath = "{other}"\n[input]\nexclude_programs = ["sshd"]')
        append(log, logins(50) + backups(1))
        daemon.wait_for("logtopics_lines_total", 54)
        daemon.wait_for(MESSAGES, 4)
    checked = subprocess.check_output([LOGTOPICS, "check-config", daemon.config], text=True)
    assert str(other) in checked


def test_systemd_hears_of_readiness_liveness_and_stopping(tmp_path, log):
    address = f"logtopics-test-{os.getpid()}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("\0" + address)
        systemd.settimeout(20)
        env = {"NOTIFY_SOCKET": "@" + address, "WATCHDOG_USEC": "1000000"}
        with Daemon(tmp_path, log, env=env) as daemon:
            assert systemd.recv(999).startswith(b"READY=1\n")
            assert [systemd.recv(999) for _ in range(3)] == [b"WATCHDOG=1"] * 3
            daemon.stop()
        while (message := systemd.recv(999)) == b"WATCHDOG=1":
            pass
    assert message == b"STOPPING=1"


def test_the_daemons_own_files_and_idleness_leave_no_trace(tmp_path, log):
    append(log, [*logins(3), "Mar  1 10:00:02 web logtopics[9]: cannot read something"])
    with Daemon(tmp_path, tmp_path, config='input.exclude_paths = ["*.toml"]') as daemon:
        wait_for_stored(daemon, 3)
        time.sleep(2)
        written = {path: path.stat().st_mtime_ns for path in daemon.state.glob("state.db*")}
        time.sleep(2.5)
        assert written == {path: path.stat().st_mtime_ns for path in written}
        assert daemon.total("logtopics_lines_total") == 4


def test_the_journal_across_boots_and_a_kill(tmp_path):
    journal = Journal(tmp_path / "journal")
    journal.write([f"backup took {number} seconds" for number in range(20)], boot=1)
    journal.write(["following journal"], SYSLOG_IDENTIFIER="logtopics")
    config = f'input.journal_directory = "{journal.folder}"'
    with Daemon(tmp_path, config=config) as daemon:
        assert "following journal" in daemon.output
        wait_for_stored(daemon, 20)
        daemon.kill()
        for boot in (1, 2, 3):
            journal.write([b"disk \x1b[1msda\x1b[0m is gone"], boot=boot, PRIORITY=3)
        daemon.start()
        wait_for_stored(daemon, 23)
        assert sorted(cluster_counts(daemon).values()) == [3, 20]


@pytest.mark.parametrize("template", ["RSYSLOG_FileFormat", "RSYSLOG_TraditionalFileFormat"])
def test_real_rsyslog_under_real_logrotate(tmp_path, template):
    rsyslogd, logrotate = require("rsyslogd"), require("logrotate")
    log, inlet = tmp_path / "syslog", tmp_path / "inlet"
    (tmp_path / "rsyslog.conf").write_text(
        f'module(load="imuxsock" SysSock.Use="off")\ninput(type="imuxsock" Socket="{inlet}")\n'
        f'$RepeatedMsgReduction on\nuser.* action(type="omfile" file="{log}" template="{template}")'
    )
    pid_file, rotation = tmp_path / "rsyslog.pid", tmp_path / "logrotate.conf"
    rotation.write_text(
        f"{log} {{\nrotate 5\ncreate\ncompress\ndelaycompress\n"
        f"postrotate\nkill -HUP $(cat {pid_file})\nendscript\n}}\n"
    )
    rotation.chmod(0o644)
    rsyslog = subprocess.Popen([rsyslogd, "-n", "-f", tmp_path / "rsyslog.conf", "-i", pid_file])
    try:
        with (
            Daemon(tmp_path, log) as daemon,
            socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as app,
        ):
            wait_until(inlet.exists)
            for turn in range(3):
                messages = ["<11>app[5]: disk is failing"] * 6
                messages += [f"<14>app[5]: request {turn}{number} served" for number in range(200)]
                for message in messages:
                    app.sendto(message.encode(), str(inlet))
                wait_until(lambda: log.exists() and log.stat().st_size)
                subprocess.run([logrotate, "-f", "-s", tmp_path / "status", rotation], check=True)
            wait_for_stored(daemon, 618)
            assert sorted(cluster_counts(daemon).values()) == [18, 600]
    finally:
        rsyslog.kill()
        rsyslog.wait()


@pytest.mark.parametrize("deleted", ["", "state.db", "state.db-wal"])
def test_a_state_that_is_deleted_is_written_again(tmp_path, log, deleted):
    append(log, logins(10))
    with Daemon(tmp_path, log) as daemon:
        wait_for_stored(daemon, 10)
        subprocess.run(["rm", "-r", daemon.state / deleted])
        wait_until(lambda: "written again" in daemon.output, describe=lambda: daemon.output)
        append(log, backups(5))
        wait_for_stored(daemon, 15)
        assert daemon.query("status")["running"]
        daemon.kill()
        append(log, backups(1))
        daemon.start()
        wait_for_stored(daemon, 16)


def test_a_state_that_cannot_be_written_again_is_a_failure(tmp_path, log):
    append(log, logins(10))
    with Daemon(tmp_path, log) as daemon:
        wait_for_stored(daemon, 10)
        daemon.process.send_signal(signal.SIGSTOP)
        shutil.rmtree(daemon.state)
        daemon.state.touch()
        daemon.process.send_signal(signal.SIGCONT)
        wait_until(lambda: daemon.total("logtopics_commit_failures_total"))
        daemon.process.terminate()
        assert daemon.process.wait(20) == 1
        assert "after its deletion" in daemon.output.splitlines()[-1]


def test_a_failure_to_read_shows_in_status_metrics_and_output(tmp_path, log):
    with Daemon(tmp_path, log) as daemon:
        daemon.wait_for("logtopics_source_unreadable", 1)
        wait_until(lambda: "No such file" in daemon.run("status"))
        append(log, logins(1))
        daemon.wait_for("logtopics_source_unreadable", 0)
        wait_until(lambda: "1 failure, the last: No such file" in daemon.run("status"))
        assert daemon.output.count(f"cannot read {log}: No such file") == 1


def test_standard_input_is_followed_to_its_end(tmp_path):
    daemon = Daemon(tmp_path, "-")
    try:
        writer = daemon.start(stdin=subprocess.PIPE).process.stdin
        writer.write("".join(line + "\n" for line in logins(30_000)).encode())
        writer.flush()
        daemon.wait_for(MESSAGES, 30_000)
        writer.write(backups(1)[0].encode())
        writer.close()
        assert daemon.process.wait(20) == 0, daemon.output
    finally:
        daemon.kill()
    (source,) = daemon.query("status")["sources"]
    assert (source["name"], source["messages"]) == ("stdin", 30_001)


@pytest.mark.parametrize("name", ["a\x1b[1m\n.log", "caf\udce9.log"])
def test_the_lines_of_a_file_with_an_odd_name_and_of_its_archives(tmp_path, name):
    log = tmp_path / "lo\tgs" / name
    log.parent.mkdir()
    append(log, logins(2))
    with Daemon(tmp_path, log) as daemon:
        wait_for_stored(daemon, 2)
        daemon.stop()
        compress(log.rename(log.with_name("anything")))
        append(log, logins(3)[2:])
        daemon.start()
        wait_for_stored(daemon, 3)
        (cluster,) = cluster_counts(daemon)
        assert all(line in daemon.run("show", cluster, "--lines") for line in logins(3))
    scanned = Daemon(tmp_path / "scanned")
    scanned.run("scan", log)
    (cluster,) = cluster_counts(scanned)
    assert logins(3)[2] in scanned.run("show", cluster, "--lines")
