"""The journal, read by the real journalctl from real journal files."""

import json
import lzma
import os
import re
import select
import time

import pytest

from logtopics.errors import LogtopicsError
from logtopics.settings import InputSettings, Settings
from logtopics.sources import host
from logtopics.sources.follow import Follower
from logtopics.sources.lines import CHUNK_SIZE
from logtopics.sources.once import expand, host_logs, read_chunks
from tests.sources.journals import Journal
from tests.sources.tailing import append, numbered


@pytest.fixture
def journal(tmp_path):
    return Journal(tmp_path / "journal")


@pytest.fixture
def follow_journal(follow, journal):
    return lambda **settings: follow("journal", journal_directory=str(journal.folder), **settings)


def entries(chunks):
    return [json.loads(line) for chunk in chunks for line in bytes(chunk).splitlines()]


def messages_until(tail, last):
    deadline = time.monotonic() + 20
    while not any(f'"{last}"' in line for line in tail.lines):
        assert time.monotonic() < deadline, tail.follower.health()
        tail.poll_once()
        select.select(list(tail.follower.descriptors()), [], [], 0.05)
    return [json.loads(line)["MESSAGE"] if len(line) < 9999 else "huge" for line in tail.lines]


def test_entries_keep_their_unit_priority_and_odd_messages(journal):
    journal.write(["plain", "long " * 2000, b"caf\xe9"], PRIORITY=3)
    plain, long, odd = entries(read_chunks("journal", journal_directory=str(journal.folder)))
    assert (plain["PRIORITY"], plain["_SYSTEMD_UNIT"]) == ("3", "app.service")
    assert (long["MESSAGE"], bytes(odd["MESSAGE"])) == ("long " * 2000, b"caf\xe9")


def test_a_journal_file_is_read_and_a_compressed_one_refused(journal, tmp_path):
    path = journal.write(["one", "two"])
    assert [entry["MESSAGE"] for entry in entries(read_chunks(str(path)))] == ["one", "two"]
    (tmp_path / "old.xz").write_bytes(lzma.compress(path.read_bytes(), preset=0))
    with pytest.raises(LogtopicsError, match=r"old\.xz is a binary journal file"):
        list(read_chunks(str(tmp_path / "old.xz")))


def test_following_resumes_across_reboots(journal, follow_journal):
    journal.write(numbered(0, 20), boot=1)
    tail = follow_journal()
    assert messages_until(tail, "event 19 happened") == numbered(0, 20)
    tail.stop()
    journal.write(numbered(20, 40), boot=1)
    journal.write(numbered(40, 60), boot=2)
    journal.write(numbered(60, 80), boot=3, file="later")
    tail.start()
    assert messages_until(tail, "event 79 happened") == numbered(0, 80)
    journal.write(["live"], boot=3, file="later")
    assert messages_until(tail, "live") == [*numbered(0, 80), "live"]


def test_nothing_is_dropped_when_the_cursors_entry_has_been_vacuumed(journal, follow_journal):
    old = journal.write(["one"], file="old")
    tail = follow_journal()
    messages_until(tail, "one")
    tail.stop()
    old.unlink()
    journal.write(["two", "three"], boot=2)
    tail.start()
    assert messages_until(tail, "three") == ["one", "two", "three"]


def test_a_dead_journalctl_is_reported_and_restarted(journal, follow_journal):
    journal.write(["one"])
    tail = follow_journal()
    messages_until(tail, "one")
    tail.follower.kinds[0]._journalctl._process.kill()
    journal.write(["two"])
    assert messages_until(tail, "two") == ["one", "two"]
    assert (tail.health("journal").read_errors, tail.health("journal").error) == (1, None)


def test_entries_that_are_cut_are_not_repeated(journal, follow_journal):
    journal.write(["one"])
    tail = follow_journal()
    for turn in range(1, 5):
        journal.write(["x" * 2 * CHUNK_SIZE])
        while len(tail.lines) <= turn:
            tail.poll_once()
        tail.restart()
    journal.write(["two"])
    assert messages_until(tail, "two") == ["one", *["huge"] * 4, "two"]


@pytest.mark.parametrize(
    ("backfill", "first"), [("2h", 0), ("300GB", 0), ("10m", 20), ("none", 20), ("1KB", 12)]
)
def test_backfill(journal, follow_journal, backfill, first):
    journal.write(numbered(0, 20))
    tail = follow_journal(backfill=backfill)
    if first < 20:
        messages_until(tail, "event 19 happened")
    tail.stop()
    journal.write(["while stopped"], now=True)
    tail.start()
    assert messages_until(tail, "while stopped") == [*numbered(first, 20), "while stopped"]


def test_the_host_logs_are_the_journal_or_else_its_syslog_copy(journal, tmp_path, monkeypatch):
    files = [str(tmp_path / "syslog"), str(tmp_path / "auth.log")]
    monkeypatch.setattr(host, "SYSLOG_LAYOUTS", (files,))
    settings = Settings(input=InputSettings(journal_directory=str(journal.folder)))
    with pytest.raises(LogtopicsError, match="neither a readable journal nor"):
        host_logs(settings)
    for file in files:
        append(file, ["one"])
    assert host_logs(settings) == files
    journal.write(["one"])
    assert expand(host_logs(settings), settings) == ["journal"]

    # A daemon that began with the files stays with them, or it would count their past again.
    first_run = Follower({})
    first_run.follow(files, Settings())
    first_run.close()
    assert Follower(first_run.changes()).choose([], Settings()) == sorted(files)


def test_a_volatile_journal_after_a_reboot_that_sets_the_clock_back(journal, follow_journal):
    gone = journal.write(["one"], now=True)
    tail = follow_journal()
    messages_until(tail, "one")
    tail.stop()
    gone.unlink()
    tail.start()
    tail.poll_once()
    assert "no entries" in tail.health("journal").error
    Journal(journal.folder).write(numbered(0, 10), boot=2)  # its clock starts an hour ago
    assert messages_until(tail, "event 9 happened") == ["one", *numbered(0, 10)]
    assert tail.written_by is not None
    tail.restart()
    journal.write(["two"], boot=2)
    assert messages_until(tail, "two") == ["one", *numbered(0, 10), "two"]


@pytest.mark.parametrize("cause", ["Permission denied", "ignoring file"])
def test_one_unreadable_file_is_reported(follow, user_folder, cause, caplog):
    journal = Journal(user_folder / "journal")
    bad = journal.write(numbered(0, 5), file="bad")
    journal.write(numbered(5, 20))
    if cause == "Permission denied":
        bad.chmod(0)
    else:
        os.truncate(bad, 3000)
    tail = follow("journal", journal_directory=str(journal.folder))
    assert messages_until(tail, "event 19 happened") == numbered(5, 20)
    tail.poll_once(60)
    assert re.search(f"bad.journal.*{cause}", tail.health("journal").error)
    assert len(entries(read_chunks("journal", journal_directory=str(journal.folder)))) == 15
    assert cause in caplog.text
    bad.unlink()
    tail.poll_once(60)
    assert (tail.health("journal").error, tail.health("journal").read_errors) == (None, 1)


def test_a_journal_that_is_still_empty_is_waited_for(journal, follow_journal):
    tail = follow_journal()
    tail.poll_once()
    journal.write(["one"], now=True)
    assert messages_until(tail, "one") == ["one"]
    assert tail.health("journal").read_errors == 0
