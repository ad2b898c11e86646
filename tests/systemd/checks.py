"""The package under a real systemd. boot.sh runs this in its guest, as root, at each of two boots.

A unit writes numbered lines all along, through the upgrades, the watchdog's kill and the reboot.
"""

import json
import os
import signal
import subprocess
import sys
import time
import traceback
import urllib.request
from functools import partial
from pathlib import Path

SETTINGS, LOG = Path("/etc/logtopics/logtopics.toml"), Path("/var/log/shop.log")
NOTES = Path("/srv/notes.json")  # what the first boot leaves for the second
INSTALL = "DEBIAN_FRONTEND=noninteractive apt-get install --yes --reinstall /srv/logtopics.deb"
WRITER = f"""
[Service]
SyslogIdentifier=shop
ExecStart=/bin/sh -c 'while sleep 1; do n=$((n+1)); echo order $$n placed; \
    echo parcel $$n shipped >>{LOG}; done'
[Install]
WantedBy=multi-user.target
"""
notes = json.loads(NOTES.read_text()) if NOTES.exists() else {"passed": 0, "failed": 0}


def run(command):
    result = subprocess.run(command, shell=True, capture_output=True, text=True)
    assert result.returncode == 0, f"{command}: {result.stdout}{result.stderr}"
    return result.stdout.strip()


def fails(command):
    return subprocess.run(command, shell=True, capture_output=True).returncode != 0


def wait_until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(5)
    return result


def unit(name):
    return run(f"systemctl show --value --property {name} logtopics")


def get(address):
    with urllib.request.urlopen(f"http://127.0.0.1:{address}", timeout=60) as response:
        return response.read().decode()


def cluster(word):
    found = json.loads(run("logtopics clusters --format json"))["clusters"]
    return next((own for own in found if word in own["template"].split()), {"count": 0})


def count_of(word, at_least):
    count = cluster(word)["count"]
    return count if count >= at_least else None


def assert_counts_are_exact(with_file=True):
    run("systemctl stop shop && journalctl --sync")
    written = {"placed": int(run("journalctl --output cat --identifier shop | wc -l"))}
    if with_file:
        written["shipped"] = len(LOG.read_text().splitlines())
    for word, count in written.items():
        counted = wait_until(partial(count_of, word, at_least=count))
        assert counted == count, (word, counted, count)
    run("systemctl start shop")
    return written


def the_release_follows_the_journal():
    Path("/etc/systemd/system/shop.service").write_text(WRITER)
    run("systemctl enable --now shop")
    notes["id"] = wait_until(lambda: cluster("placed").get("id"))
    run(f"logtopics name {notes['id']} orders")
    return assert_counts_are_exact(with_file=False)


def the_package_takes_over_its_state_and_settings():
    settings = SETTINGS.read_text()
    run(INSTALL)
    assert unit("ActiveState") == "active" and unit("UnitFileState") == "enabled"
    assert unit("FragmentPath").endswith("/lib/systemd/system/logtopics.service")
    assert "/usr/lib/logtopics/" in Path(f"/proc/{unit('MainPID')}/cmdline").read_text()
    assert run("command -v logtopics") == "/usr/bin/logtopics"
    assert SETTINGS.read_text() == settings
    assert cluster("placed").items() >= {"id": notes["id"], "name": "orders"}.items()
    return assert_counts_are_exact(with_file=False)


def a_child_has_compiled_in_the_sandbox():
    said = run(f"journalctl _SYSTEMD_INVOCATION_ID={unit('InvocationID')}")
    assert "compiling" in said and "cannot keep" not in said
    peak = int(run(f"awk '/VmHWM/ {{print $2}}' /proc/{unit('MainPID')}/status")) // 1000
    assert peak < 250, peak
    return f"the daemon's peak is {peak} MB"


def it_serves_as_soon_as_it_is_ready():
    run("systemctl restart logtopics")
    assert "logtopics_build_info" in get("9744/metrics")
    assert unit("StatusText").startswith("Following journal")


def the_sandbox_holds():
    pid = unit("MainPID")
    status = Path(f"/proc/{pid}/status").read_text()
    for line in (f"Uid:\t{run('id -u logtopics')}", "CapBnd:\t" + "0" * 16, "NoNewPrivs:\t1"):
        assert line in status, line
    assert "Seccomp:\t2" in status and unit("MemoryMax") == str(1 << 30)
    as_it_sees = f"nsenter --target {pid} --mount"
    run(f"touch /root/private /tmp/private && {as_it_sees} test -w /var/lib/logtopics")
    for command in ("touch /etc/x", "touch /var/log/x", "ls /root/private", "ls /tmp/private"):
        assert fails(f"{as_it_sees} {command}"), command
    query = "setpriv --reuid nobody --regid {} --clear-groups logtopics clusters"
    assert fails(query.format("nogroup")) and "orders" in run(query.format("logtopics"))


def a_failing_unit_raises_an_alert():
    def alerts(name):
        found = json.loads(get("9090/api/v1/alerts"))["data"]["alerts"]
        return [a for a in found if a["labels"]["alertname"] == name and a["state"] == "firing"]

    def about_the_unit():
        return [a for a in alerts("LogNewError") if "backup.service" in a["annotations"]["summary"]]

    run(
        "systemd-run --unit watcher prometheus --config.file /usr/share/logtopics/prometheus.yml"
        " --storage.tsdb.path /tmp/series --web.listen-address 127.0.0.1:9090"
    )
    wait_until(lambda: "Server is ready" in run("journalctl --unit watcher"))
    assert fails("systemd-run --unit backup --service-type oneshot false")
    alert = wait_until(about_the_unit)[0]
    incident = alert["labels"]["incident"]
    wait_until(lambda: incident in [a["labels"]["incident"] for a in alerts("LogIncident")])
    run("systemctl stop watcher")
    return alert["annotations"]["summary"]


def a_reload_takes_good_settings_and_refuses_bad_ones():
    pid = unit("MainPID")
    good = SETTINGS.read_text() + f'[input]\njournal = true\n[[sources]]\npath = "{LOG}"\n'
    SETTINGS.write_text(good + "mistake = 1\n")
    refused = fails("systemctl reload logtopics")
    SETTINGS.write_text(good)
    run("systemctl reload logtopics")
    wait_until(lambda: str(LOG) in unit("StatusText"))
    assert refused and unit("MainPID") == pid
    return assert_counts_are_exact()


def the_watchdog_restarts_a_daemon_that_hangs():
    pid, ping = unit("MainPID"), unit("WatchdogTimestampMonotonic")
    wait_until(lambda: unit("WatchdogTimestampMonotonic") != ping)
    assert unit("MainPID") == pid and unit("NRestarts") == "0"
    os.kill(int(pid), signal.SIGSTOP)
    wait_until(lambda: unit("NRestarts") == "1" and unit("ActiveState") == "active", 600)
    assert "Watchdog timeout" in run("journalctl --unit logtopics")
    return assert_counts_are_exact()


def a_reboot_loses_and_repeats_no_line():
    assert unit("ActiveState") == "active" and unit("NRestarts") == "0"
    assert "Deactivated successfully" in run("journalctl --boot -1 --unit logtopics --lines 5")
    return assert_counts_are_exact()


def the_manual_page_and_completion_work():
    assert "--baseline" in run("man logtopics")
    completing = (
        "COMP_WORDS=(logtopics inc); COMP_CWORD=1; _logtopics_completion logtopics; echo $COMPREPLY"
    )
    script = "/usr/share/bash-completion/completions/logtopics"
    assert run(f"bash -c '. {script}; {completing}'") == "incidents"


def an_upgrade_keeps_the_state_and_the_settings():
    pid, settings = unit("MainPID"), SETTINGS.read_text()
    run(INSTALL)
    assert unit("ActiveState") == "active" and unit("MainPID") != pid
    assert SETTINGS.read_text() == settings and cluster("placed")["name"] == "orders"
    return assert_counts_are_exact()


def only_a_purge_removes_them():
    state = Path("/var/lib/logtopics")
    run("dpkg --remove logtopics")
    assert unit("MainPID") == "0" and not Path("/usr/lib/logtopics").exists()
    assert SETTINGS.exists() and (state / "state.db").exists()
    run("dpkg --purge logtopics")
    assert not (SETTINGS.parent.exists() or state.exists() or Path("/var/cache/logtopics").exists())


def a_host_with_nothing_of_it_gets_a_running_service():
    run("userdel logtopics")
    run(INSTALL)
    assert unit("ActiveState") == "active" and unit("UnitFileState") == "enabled"
    assert not run("dpkg --verify logtopics")
    return assert_counts_are_exact(with_file=False)


FIRST_BOOT = (
    the_release_follows_the_journal,
    the_package_takes_over_its_state_and_settings,
    a_child_has_compiled_in_the_sandbox,
    it_serves_as_soon_as_it_is_ready,
    the_sandbox_holds,
    a_failing_unit_raises_an_alert,
    a_reload_takes_good_settings_and_refuses_bad_ones,
    the_watchdog_restarts_a_daemon_that_hangs,
)
SECOND_BOOT = (
    a_reboot_loses_and_repeats_no_line,
    the_manual_page_and_completion_work,
    an_upgrade_keeps_the_state_and_the_settings,
    only_a_purge_removes_them,
    a_host_with_nothing_of_it_gets_a_running_service,
)


def main():
    if Path("/etc/hostname").read_text() != "guest\n" or __file__ != "/srv/checks.py":
        sys.exit("this purges the package and reboots; `make test-systemd` runs it in a guest")
    is_first = not NOTES.exists()
    for check in FIRST_BOOT if is_first else SECOND_BOOT:
        try:
            outcome, detail = "passed", check()
        except Exception:
            journal = run("journalctl --unit logtopics --unit watcher --lines 25")
            outcome, detail = "failed", f"\n{traceback.format_exc()}{journal}"
        notes[outcome] += 1
        print(f"{outcome}: {check.__name__.replace('_', ' ')}", detail or "", sep="  ")
    NOTES.write_text(json.dumps(notes))
    if not is_first:
        print(f"{notes['passed']} passed, {notes['failed']} failed")
    run("systemctl reboot" if is_first else "systemctl poweroff")


if __name__ == "__main__":
    main()
