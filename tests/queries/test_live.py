import os
from contextlib import contextmanager
from datetime import datetime, timedelta

from tests.daemon import Daemon, append, wait_until
from tests.queries.asking import ask, only, refusal, run, stamped, state_of
from tests.tools import require


def ago(minutes, text):
    return (
        f"{(datetime.now() - timedelta(minutes=minutes)).astimezone().isoformat()} h app[7]: {text}"
    )


def powerless():
    """Permissions do not bind root until it gives up its capabilities."""
    return [require("setpriv"), "--bounding-set=-all", "--inh-caps=-all"] if not os.getuid() else []


@contextmanager
def read_only(folder):
    modes = {path: path.stat().st_mode for path in (folder, *folder.iterdir())}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    yield
    for path, mode in modes.items():
        path.chmod(mode)


def test_a_reader_without_write_access_follows_an_incident(tmp_path):
    log = tmp_path / "app.log"
    append(log, [ago(minutes, "heartbeat sent") for minutes in range(600, 60, -5)])

    def check(is_running):
        with read_only(daemon.state):
            status = ask("status", state, prefix=powerless())
            changes = ask("changes", "--since", "30m", state, prefix=powerless())["changes"]
            lines = run("show", changes[0]["id"], "--lines", state, prefix=powerless())
        assert (status["running"], status["messages"]) == (is_running, 109)
        assert datetime.fromisoformat(status["learning_until"]) > datetime.now().astimezone()
        assert [(s["name"], s["lag_bytes"]) for s in status["sources"]] == [(str(log), 0)]
        assert only(changes, "write failed")["kind"] == "new"
        assert only(changes, "heartbeat")["kind"] == "quiet"
        assert lines == error + "\n"

    with Daemon(tmp_path, log) as daemon:
        state = f"--state={daemon.state}"
        append(log, [error := ago(0, "write failed: No space left on device")])
        wait_until(lambda: ask("status", state)["messages"] == 109)
        check(is_running=True)
        daemon.kill()
        check(is_running=False)
        daemon.start()
        daemon.stop()
        check(is_running=False)


def test_an_unreadable_or_damaged_state_is_named(tmp_path):
    state = state_of(tmp_path, [stamped(0, "tick")])
    database = tmp_path / "state/state.db"
    database.chmod(0)
    assert "join its group" in refusal("status", state, prefix=powerless())
    database.chmod(0o600)
    database.write_bytes(b"not a database" * 1000)
    assert "is damaged" in refusal("clusters", state)
