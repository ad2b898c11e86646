"""Which files are followed, from where, in what order, and at what cost."""

import os
import time

import pytest
from msgspec.structs import replace

from logtopics.settings import LINE_LIMIT, InputSettings, SourceSettings
from logtopics.sources.lines import CHUNK_SIZE
from logtopics.sources.once import read_chunks
from tests.sources.tailing import append, compress, numbered
from tests.sources.test_once import WTMP


def test_a_new_file_that_is_unreadable_for_a_while(follow, user_folder):
    log = user_folder / "app.log"
    append(log, numbered(0, 5))
    tail = follow(log)
    tail.poll()
    log.rename(log.with_name("app.log.1"))
    append(log, numbered(5, 10))
    log.chmod(0)
    tail.poll()
    assert tail.poll() == numbered(0, 5)
    health = tail.health(log)
    assert (health.error, health.read_errors) == ("Permission denied", 1)
    assert (health.lag_bytes, health.lag_seconds) == (log.stat().st_size, 1)
    log.chmod(0o600)
    assert tail.poll() == numbered(0, 10)
    assert (tail.health(log).error, tail.health(log).lag_bytes) == (None, 0)


def test_the_past_stays_past_when_it_becomes_readable_after_a_restart(follow, user_folder):
    log = user_folder / "app.log"
    append(log.with_name("app.log.1"), ["old"])
    log.with_name("app.log.1").chmod(0)
    append(log, ["new"])
    tail = follow(log)
    tail.stop()
    log.with_name("app.log.1").chmod(0o600)
    tail.start()
    assert tail.poll() == ["new"]


def test_an_unreadable_folder_is_reported(follow, user_folder):
    folder = user_folder / "private"
    folder.mkdir()
    append(folder / "app.log.1", ["old"])
    append(folder / "app.log", ["new"])
    folder.chmod(0)
    tail = follow(folder / "*.log")
    assert "Permission denied" in tail.health(folder / "*.log").error
    folder.chmod(0o700)
    assert tail.poll() == ["new"]
    assert [health.error for health in tail.follower.health()] == [None]


def test_a_line_in_three_pieces_with_a_restart_in_the_middle(follow, log):
    whole = "zażółć gęślą jaźń\n".encode()
    with open(log, "wb", buffering=0) as writer:
        tail = follow(log)
        for piece in (whole[:3], whole[3:7]):
            writer.write(piece)
            assert tail.settle() == []
            assert tail.health(log).lag_bytes == 0
            tail.restart()
        writer.write(whole[7:])
    assert tail.poll() == ["zażółć gęślą jaźń"]


def test_a_huge_line_is_cut_once_across_a_restart(follow, log):
    append(log, ["x" * 3 * CHUNK_SIZE, "next"])
    tail = follow(log)
    tail.poll_once()
    tail.restart()
    long, after = tail.poll()
    assert LINE_LIMIT < len(long) < 2 * LINE_LIMIT
    assert after == "next"


def test_files_that_begin_alike_or_are_tiny_are_sources_of_their_own(follow, tmp_path):
    header = ["#" * 1023]
    files = {"a.log": [*header, "a"], "b.log": [*header, "b"], "c.log": ["ten bytes"]}
    files |= {"job.1.log": ["done"], "job.2.log": ["done"], "copy.log": files["a.log"]}
    for name, lines in files.items():
        append(tmp_path / name, lines)
    tail = follow(tmp_path / "*.log")
    tail.poll()
    tail.restart()
    tail.poll()
    assert tail.by_source == {str(tmp_path / name): lines for name, lines in files.items()}


@pytest.mark.parametrize("pattern", ["a/b/app.log", "*/b/*.log", "**/app.log", "a", "a/**", "*"])
def test_files_and_folders_that_appear_later_are_read_within_one_poll(follow, tmp_path, pattern):
    tail = follow(tmp_path / pattern)
    for folder in ("a", "a/b"):
        (tmp_path / folder).mkdir()
        tail.settle()
    append(tmp_path / "a/b/app.log", ["one"])
    tail.poll_once()
    append(tmp_path / "a/b/app.log", ["two"])
    tail.poll_once()
    assert tail.lines == ["one", "two"]


def test_an_event_is_acted_on_before_the_next_periodic_look(follow, log, tmp_path):
    append(log, ["one"])
    tail = follow(tmp_path / "*.log")
    tail.poll()
    for path, line in [(log, "two"), (tmp_path / "new.log", "three")]:
        append(path, [line])
        tail.follower.poll(tail.feed, [str(path)])
        assert tail.lines[-1] == line


def test_a_file_reached_by_several_names_is_read_once(follow, log, tmp_path):
    append(log, ["one"])
    (tmp_path / "soft.log").symlink_to(log)
    (tmp_path / "hard.log").hardlink_to(log)
    assert follow(log, tmp_path).settle() == ["one"]


def test_generations_that_the_shell_named_one_by_one_are_one_source(follow, log):
    append(log, ["new"])
    append(log.with_name("app.log.1"), ["old"])
    tail = follow(log, log.with_name("app.log.1"))
    tail.poll()
    assert tail.by_source == {str(log): ["old", "new"]}


def test_a_busy_file_does_not_starve_the_others(follow, tmp_path):
    append(tmp_path / "busy.log", numbered(0, 200_000))
    append(tmp_path / "quiet.log", ["rare"])
    tail = follow(tmp_path)
    tail.poll_once()
    assert "rare" in tail.lines
    assert tail.health(tmp_path / "busy.log").lag_bytes > CHUNK_SIZE
    assert tail.follower.is_behind(str(tmp_path / "busy.log"))


def test_open_files_are_capped(follow, tmp_path):
    before = len(os.listdir("/dev/fd"))
    tail = follow(tmp_path, max_open_files=3)
    for turn in range(2):
        for number in range(20):
            append(tmp_path / f"service{number}.log", [f"{number} {turn}"])
        tail.poll()
        assert len(os.listdir("/dev/fd")) <= before + 3
    assert len(set(tail.lines)) == len(tail.lines) == 40


def test_a_glob_passes_over_what_is_no_text_log(follow, log, tmp_path):
    append(log, ["text"])
    (tmp_path / "wtmp").touch()
    os.mkfifo(tmp_path / "pipe")
    with open(tmp_path / "lastlog", "wb") as lastlog:
        lastlog.seek(1 << 36)
        lastlog.write(WTMP)
    tail = follow(tmp_path / "*")
    (tmp_path / "wtmp").write_bytes(WTMP)
    assert tail.settle() == ["text"]
    assert not any(health.error or health.lag_bytes for health in tail.follower.health())


@pytest.mark.parametrize(
    ("content", "error"),
    [
        (WTMP, "binary"),
        (None, "No such file"),
    ],
)
def test_a_named_file_that_cannot_be_followed_is_reported(follow, log, content, error):
    if content:
        log.write_bytes(content)
    tail = follow(log)
    assert tail.settle() == []
    assert error in tail.health(log).error
    assert tail.health(log).read_errors == 1


def test_exclusion_by_path_covers_generations_and_folders(follow, log, tmp_path):
    (tmp_path / "noise").mkdir()
    for name in ("app.log", "debug.log", "debug.log.1", "noise/other.log"):
        append(tmp_path / name, [name])
    (tmp_path / "link.log").symlink_to("noise/other.log")
    tail = follow(tmp_path, exclude_paths=("debug.*g", str(tmp_path / "noise")))
    assert tail.poll() == ["app.log"]


def test_a_file_name_that_is_not_utf8(follow, tmp_path):
    append(os.fsencode(tmp_path) + b"/caf\xe9.log", ["one"])
    tail = follow(tmp_path)
    tail.poll()
    tail.restart()
    tail.poll()
    assert tail.by_source == {f"{tmp_path}/caf\\xe9.log": ["one"]}


@pytest.mark.parametrize(
    ("backfill", "first"), [("all", 100), ("2d", 200), ("3KB", 239), ("1KB", 347), ("none", 400)]
)
def test_backfill_bounds_the_first_start_only(follow, log, backfill, first):
    append(log.with_name("app.log.2"), numbered(100, 200))
    compress(log.with_name("app.log.2"))
    os.utime(log.with_name("app.log.2.gz"), (0, time.time() - 3 * 86400))
    append(log.with_name("app.log.1"), numbered(200, 300))
    append(log, numbered(300, 400))
    tail = follow(f"{log}*", backfill=backfill)
    tail.stop()
    append(log, numbered(400, 500))
    tail.start()
    assert tail.poll() == numbered(first, 500)


def test_a_bad_backfill_is_explained():
    with pytest.raises(ValueError, match="a size such as"):
        InputSettings(backfill="lots")


def test_a_source_that_is_dropped_and_added_again_resumes(follow, log):
    append(log, ["one"])
    tail = follow(log)
    tail.poll()
    tail.follow()
    append(log, ["two"])
    assert tail.poll(86400) == ["one"]
    assert tail.follower.health() == []
    tail.follow(log)
    assert tail.poll() == ["one", "two"]


def test_only_positions_that_moved_are_written(follow, tmp_path):
    for number in range(10):
        append(tmp_path / f"service{number}.log", ["a secret"])
    tail = follow(tmp_path)
    tail.poll()
    tail.restart()
    tail.settle()
    assert tail.follower.changes() == {}
    append(tmp_path / "service3.log", ["more"])
    tail.poll()
    assert len(tail.follower.changes()) == 1
    assert b"secret" not in b"".join(tail.records.values())


@pytest.mark.parametrize(
    ("encoding", "stated", "end"),
    [
        ("utf-16", None, "\r\n"),
        ("utf-16-le", None, "\n"),
        ("utf-16-be", None, "\n"),
        ("utf-16", None, "\r"),
        ("utf-8", None, "\r"),
        ("utf-16-be", "utf-16", "\n"),
        ("utf-32", "utf-32", "\n"),
        ("gb18030", "gb18030", "\n"),
    ],
)
def test_other_encodings_and_line_ends_are_read_as_by_scan(follow, log, encoding, stated, end):
    # The bytes of a line feed also lie across two characters here, in either byte order.
    lines = [f"message {number}: \u0a41\u4e00\u0a41 żółć 🎉" for number in range(9)]
    content = "".join(line + end for line in lines).encode(encoding)
    with open(log, "wb", buffering=0) as writer:
        tail = follow(log, encoding=stated)
        for start in range(0, len(content), 7):
            writer.write(content[start : start + 7])
            tail.poll()
            tail.restart()
    assert [line.removesuffix("\r") for line in tail.lines] == lines
    scanned = b"".join(map(bytes, read_chunks(str(log), encoding=stated)))
    assert scanned.decode().split("\n")[:-1] == tail.lines
    compress(log.rename(log.with_name("app.log.1")))
    assert len(tail.settle()) == len(lines)


def test_a_long_utf16_file_with_a_huge_line_and_backfill(follow, log):
    lines = [*numbered(0, 40_000), "x" * 2 * CHUNK_SIZE, *numbered(0, 100)]
    log.write_text("\n".join([*lines, ""]), encoding="utf-16")
    assert [line[:99] for line in follow(log).poll()] == [line[:99] for line in lines]
    assert follow(log, backfill="1KB").poll() == numbered(72, 100)


def test_each_source_has_its_own_encoding_and_bytes_outside_it_stay_distinct(follow, tmp_path):
    for name in ("west.log", "east.log"):
        (tmp_path / name).write_bytes(b"caf\xe9 \x81\n")
    tail = follow(encoding="cp1252")
    east = SourceSettings(path=str(tmp_path / "east.log"), encoding="cp1251")
    tail.settings = replace(tail.settings, sources=(east,))
    tail.follow(tmp_path)
    assert sorted(tail.poll()) == ["café \\x81", "cafй Ѓ"]
    tail.settings = replace(tail.settings, sources=())
    tail.follow(tmp_path)
    with open(tmp_path / "east.log", "ab") as writer:
        writer.write(b"\xe9\n")
    assert tail.poll()[-1] == "é"


def test_only_lines_that_were_just_written_count_as_live(follow, log, tmp_path):
    def is_live(path=log, seconds=1):
        append(path, [f"line {len(tail.lines)}"])
        tail.poll(seconds)
        return tail.written_by is None

    append(log, ["of any age"])
    tail = follow(tmp_path / "*.log")
    assert [is_live(), is_live()] == [False, True]
    for _ in range(30):
        tail.poll()
    assert is_live()
    assert is_live(tmp_path / "new.log")
    assert not is_live(seconds=60)  # the daemon was held up
    tail.restart()
    assert [is_live(), is_live()] == [False, True]


@pytest.mark.parametrize("pattern", ["", "*/*/*.log"])
def test_an_unreadable_subfolder_is_reported(follow, user_folder, pattern):
    (user_folder / "private/app").mkdir(parents=True)
    (user_folder / "private").chmod(0)
    tail = follow(user_folder / pattern)
    assert "private: Permission denied" in tail.health(user_folder / pattern).error
    (user_folder / "private").chmod(0o700)


def test_a_log_that_gets_the_inode_of_a_deleted_one_keeps_its_own_name(follow, log, tmp_path):
    append(log, ["from the old log"])
    tail, new = follow(tmp_path / "*.log"), tmp_path / "other.log"
    tail.settle()
    log.rename(new)  # as a file system does it, when no process has the deleted file open
    new.write_text("a line of quite another log\n")
    tail.settle()
    assert tail.by_source[str(new)] == ["a line of quite another log"]
