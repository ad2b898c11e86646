"""Whatever happens to a followed file, each of its lines is read once."""

import bz2
import gzip
import lzma
import os
import shutil
import subprocess
import time

import msgspec
import pytest

from logtopics.sources.formats import zstd
from tests.sources.tailing import append, compress, numbered
from tests.tools import require

HEADER = ["#" * 99] * 11


def rotated(log, suffix):
    return log.with_name(log.name + suffix)


def rename_under_a_writer(log):
    append(log, numbered(0, 100))
    with open(log, "a") as writer:
        log.rename(rotated(log, ".1"))
        writer.writelines(line + "\n" for line in numbered(100, 105))
    append(log, numbered(105, 115))


def copytruncate(log):
    shutil.copy(log, rotated(log, ".1"))
    os.truncate(log, 0)


def test_rename_while_the_reader_is_paused(follow, log):
    log.touch()
    tail = follow(log)
    rename_under_a_writer(log)
    assert tail.poll() == numbered(0, 115)
    assert tail.by_source == {str(log): numbered(0, 115)}


@pytest.mark.parametrize("pattern", ["app.log", "app.log*", "*.log", ""])
@pytest.mark.parametrize("already_read", [0, 3])
def test_rename_and_compression_while_stopped(follow, log, pattern, already_read):
    append(log, numbered(-already_read, 0))
    tail = follow(log.parent / pattern)
    tail.poll()
    tail.stop()
    rename_under_a_writer(log)
    compress(rotated(log, ".1"))
    tail.start()
    tail.settle()
    assert tail.by_source == {str(log): numbered(-already_read, 115)}


@pytest.mark.parametrize("method", [gzip.compress, bz2.compress, lzma.compress, zstd.compress])
def test_three_rotations_while_stopped(follow, log, method):
    append(rotated(log, ".1"), ["from before the first start"])
    append(log, numbered(0, 5))
    tail = follow(log)
    tail.poll()
    tail.stop()
    rotated(log, ".1").rename(rotated(log, ".4"))
    compress(rotated(log, ".4"), method)
    for first, suffix in [(5, ".3"), (10, ".2"), (15, ".1")]:
        append(log, numbered(first, first + 5))
        log.rename(rotated(log, suffix))
        compress(rotated(log, suffix), method)
    append(log, numbered(20, 25))
    tail.start()
    assert tail.poll() == numbered(0, 25)
    assert tail.health(log).rotations == 3


ARCHIVES = [
    ("app.log", "app-{0}.log.gz"),
    ("app.log", "app-{0}.log"),
    ("app.log", "app-01-31-2025-{0}.log.gz"),
    ("app.log", "app.log-20250{0}.gz"),
    ("app.log", "app.log-3{0}-01-2025.gz"),
    ("es_server.json", "es-2025-01-01-{0}.json.gz"),
    ("app.log", "2025-0{0}/app-2025-0{0}-01-1.log.gz"),
    ("app.log", "kept/by/hand/{1}.gz"),
]


def archive(log, scheme, turn, truncate=False):
    path = log.parent / scheme.format(turn, ["", "monday", "saved", "other"][turn])
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(log.read_bytes()) if path.suffix == ".gz" else log.read_bytes())
    if not truncate:
        log.unlink()
    log.write_text("")


@pytest.mark.parametrize("truncate", [False, True])
@pytest.mark.parametrize("stopped", [False, True])
@pytest.mark.parametrize("whole_folder", [False, True])
@pytest.mark.parametrize(("name", "scheme"), ARCHIVES)
def test_content_tells_a_copy_whatever_its_name(
    follow, tmp_path, name, scheme, whole_folder, stopped, truncate
):
    log = tmp_path / name
    append(log, numbered(0, 100))
    tail = follow(tmp_path if whole_folder else log)
    tail.poll()
    if stopped:
        tail.stop()
    for turn in (1, 2, 3):
        append(log, numbered(50 + 50 * turn, 100 + 50 * turn))
        archive(log, scheme, turn, truncate)
        if not stopped:
            tail.poll()
    append(log, numbered(250, 260))
    if stopped:
        tail.start()
    tail.settle()
    tail.restart()
    assert sorted(tail.settle()) == sorted(numbered(0, 260))
    assert list(tail.by_source) == [str(log)]


def test_the_archives_of_other_logs_and_of_the_past_are_left_alone(follow, log, tmp_path):
    others = ["app-error.log", "app-2.log", "db.log", "tenant/app.log"]
    (tmp_path / "tenant").mkdir()
    append(tmp_path / "x-0.log", ["from before the first start"])
    compress(tmp_path / "x-0.log")
    os.utime(tmp_path / "x-0.log.gz", (0, time.time() - 60))
    append(log, numbered(0, 5))
    tail = follow(log)
    tail.poll()
    tail.stop()
    for name in others:
        append(tmp_path / name, [f"a line of {name}"])
        archive(tmp_path / name, f"{os.path.basename(name)}-2025010{{0}}.gz", 1)
        append(tmp_path / name, numbered(0, 5))
    append(log, numbered(5, 10))
    archive(log, "x-{0}.log.gz", 1)
    tail.start()
    assert tail.settle() == numbered(0, 10)


@pytest.mark.parametrize("scheme", ["{name}.{{0}}.gz", "{name}.{{0}}", "{stem}-at-{{0}}.gz"])
@pytest.mark.parametrize("stem", ["node{}", "node-{}"])
def test_the_archives_of_a_numbered_peer_are_left_alone(follow, tmp_path, stem, scheme):
    ours, theirs = (tmp_path / f"{stem.format(number)}.log" for number in (1, 2))
    append(ours, numbered(0, 30))
    tail = follow(ours)
    tail.poll()
    tail.stop()
    for turn in (1, 2):
        append(ours, numbered(30 * turn, 30 * turn + 30))
        append(theirs, ["not followed"])
        for log in (ours, theirs):
            archive(log, scheme.format(name=log.name, stem=log.stem), turn)
    tail.start()
    assert sorted(tail.settle()) == sorted(numbered(0, 90))


@pytest.mark.parametrize("names", [("web.log", "shop.log"), ("worker-1.log", "worker-2.log")])
@pytest.mark.parametrize("pause", [None, 0.1, 60])
def test_live_files_that_start_alike_are_two_files(follow, tmp_path, names, pause):
    first, second = (tmp_path / name for name in names)
    tail = follow(tmp_path)
    append(first, numbered(0, 300))
    if pause:
        tail.poll()
        tail.now += pause
    append(second, numbered(0, 300))
    tail.follower.poll(tail.feed, [str(second)])
    may_be_copy = pause == 60 and "worker" not in first.name  # until it goes on
    assert len(tail.settle()) == (300 if may_be_copy else 600)
    for path in (first, second):
        append(path, numbered(300, 310))
        tail.settle()
    assert tail.by_source == {str(path): numbered(0, 310) for path in (first, second)}


def test_a_plain_copy_under_any_name_is_not_read_but_a_short_echo_is(follow, log, tmp_path):
    append(log, numbered(0, 100))
    tail = follow(tmp_path)
    tail.poll()
    shutil.copy(log, tmp_path / "for-the-vendor.txt")
    append(tmp_path / "job.log", numbered(0, 1))
    tail.settle()
    assert tail.by_source == {str(log): numbered(0, 100), f"{tmp_path}/job.log": numbered(0, 1)}


def test_replicas_that_log_the_same_lines_are_not_taken_for_copies(follow, tmp_path):
    logs = [tmp_path / replica / "app.log" for replica in "ab"]
    tail = follow(tmp_path / "*/app.log")
    tail.stop()
    for log in logs:
        log.parent.mkdir()
        append(rotated(log, ".1"), numbered(0, 5))
        append(log, numbered(5, 10))
    tail.start()
    tail.poll()
    assert tail.by_source == {str(log): numbered(0, 10) for log in logs}


def test_generations_moved_to_a_far_folder_that_is_followed_too(follow, log, tmp_path):
    (tmp_path / "far/away").mkdir(parents=True)
    append(log, numbered(0, 5))
    tail = follow(log, tmp_path / "far/away")
    tail.poll()
    tail.stop()
    append(log, numbered(5, 10))
    compress(log.rename(tmp_path / "far/away/app.log.1"))
    tail.start()
    assert tail.poll() == numbered(0, 10)


def test_a_large_archive_is_resumed_in_the_middle(follow, log):
    append(log, numbered(0, 150_000))
    tail = follow(log)
    tail.poll_once()
    tail.poll_once()
    tail.stop()
    log.rename(rotated(log, ".1"))
    compress(rotated(log, ".1"), lambda text: gzip.compress(text, 1))
    tail.start()
    tail.poll_once()
    tail.restart()
    assert tail.poll() == numbered(0, 150_000)


def test_an_archive_that_is_still_being_written_is_not_a_new_log(follow, log):
    append(log, numbered(0, 5000))
    tail = follow(log)
    tail.poll()
    log.rename(rotated(log, ".1"))
    archive = gzip.compress(rotated(log, ".1").read_bytes())
    for length in (0, 1, 12, 300, 5000, len(archive)):
        rotated(log, ".1.gz").write_bytes(archive[:length])
        tail.settle()
    rotated(log, ".1").unlink()
    assert tail.settle() == numbered(0, 5000)
    assert tail.health(log).read_errors == 0


def test_a_damaged_archive_is_read_as_far_as_it_goes_and_reported(follow, log):
    log.touch()
    tail = follow(log)
    text = "".join(line + "\n" for line in numbered(0, 5000))
    rotated(log, ".1.gz").write_bytes(gzip.compress(text.encode())[:6000])
    lines = tail.settle()
    assert len(lines) > 1000
    assert lines == numbered(0, len(lines))
    assert tail.health(log).read_errors == 1


def test_unpacking_an_old_generation_repeats_nothing(follow, log):
    append(rotated(log, ".1"), numbered(0, 100_000))
    compress(rotated(log, ".1"), lambda text: gzip.compress(text, 1))
    append(log, ["new"])
    tail = follow(log)
    tail.settle()
    rotated(log, ".1").write_bytes(gzip.decompress(rotated(log, ".1.gz").read_bytes()))
    rotated(log, ".1.gz").unlink()
    assert tail.settle() == ["new"]


@pytest.mark.parametrize(
    "replacement",
    [numbered(100, 103), numbered(100, 900), HEADER + numbered(20, 30)],
    ids=["less", "more", "same start and size"],
)
def test_truncation_between_two_polls(follow, log, replacement):
    append(log, HEADER + numbered(10, 20))
    tail = follow(log)
    tail.poll()
    os.truncate(log, 0)
    append(log, replacement)
    assert tail.poll() == HEADER + numbered(10, 20) + replacement
    assert tail.health(log).rotations == 1


@pytest.mark.parametrize("stopped", [False, True])
def test_copytruncate_with_lines_still_unread(follow, log, stopped):
    append(log, numbered(0, 10))
    tail = follow(log)
    tail.poll()
    append(log, numbered(10, 20))
    copytruncate(log)
    append(log, numbered(20, 50))
    if stopped:
        tail.restart()
    assert tail.poll() == numbered(0, 50)


def test_lines_read_between_the_copy_and_the_truncation_are_kept_once(follow, log):
    append(log, numbered(0, 10))
    tail = follow(log)
    shutil.copy(log, rotated(log, ".1"))
    append(log, numbered(10, 15))
    tail.poll()
    os.truncate(log, 0)
    append(log, numbered(15, 20))
    assert tail.settle() == numbered(0, 20)


def test_truncation_under_a_writer_that_keeps_its_offset(follow, log):
    with open(log, "wb", buffering=0) as writer:
        writer.write(b"before\n")
        tail = follow(log)
        tail.poll()
        os.truncate(log, 0)
        writer.seek(1 << 30)
        writer.write(b"after\n")
        assert tail.poll() == ["before", "after"]
        assert tail.health(log).nul_bytes == 1 << 30
        os.truncate(log, 0)
        writer.write(b"again\n")
        assert tail.poll() == ["before", "after", "again"]


def test_a_deleted_file_is_read_while_its_writer_goes_on_and_then_closed(follow, log):
    with open(log, "wb", buffering=0) as writer:
        tail = follow(log)
        log.unlink()
        for piece in (b"one\n", b"two\nunfinished"):
            writer.write(piece)
            tail.poll(3)
    assert tail.settle() == ["one", "two", "unfinished"]
    assert not tail.open_paths


def test_a_writer_may_come_back_to_a_rotated_file_much_later(follow, log):
    append(log, ["one"])
    tail = follow(log)
    log.rename(rotated(log, ".1"))
    tail.settle()
    append(rotated(log, ".1"), ["two"])
    assert tail.poll() == ["one", "two"]


@pytest.mark.parametrize("stopped", [False, True])
def test_a_link_that_moves(follow, tmp_path, stopped):
    def point_at(version):
        (tmp_path / "next").symlink_to(version)
        (tmp_path / "next").rename(tmp_path / "current")

    for version in ("v1", "v2"):
        (tmp_path / version).mkdir()
    append(tmp_path / "v1/app.log", numbered(0, 5))
    point_at("v1")
    tail = follow(tmp_path / "current/app.log")
    tail.poll()
    append(tmp_path / "v1/app.log", numbered(5, 10))
    append(tmp_path / "v2/app.log", numbered(10, 15))
    point_at("v2")
    if stopped:
        tail.restart()
    assert tail.settle() == numbered(0, 15)
    assert tail.open_paths == {str(tmp_path / "v2/app.log")}
    append(tmp_path / "v2/app.log", numbered(15, 20))
    tail.poll(86400)
    append(tmp_path / "v1/app.log", numbered(20, 25))
    point_at("v1")
    assert tail.poll() == numbered(0, 25)


def test_the_target_of_a_link_is_rotated_while_stopped(follow, log, tmp_path):
    target = tmp_path / "pod/0.log"
    target.parent.mkdir()
    append(target, numbered(0, 5))
    log.symlink_to(target)
    tail = follow(tmp_path / "*.log")
    tail.stop()
    target.rename(rotated(target, ".20300101-120000"))
    compress(rotated(target, ".20300101-120000"))
    append(target, numbered(5, 10))
    tail.start()
    tail.poll()
    assert tail.by_source == {str(log): numbered(0, 10)}


def test_a_file_renamed_to_anything_while_stopped_is_finished(follow, log):
    append(log, numbered(0, 5))
    tail = follow(log)
    tail.stop()
    log.rename(log.with_name("saved-by-hand"))
    append(log, numbered(5, 10))
    tail.start()
    assert tail.poll() == numbered(0, 10)


def test_a_new_file_with_the_same_name_and_inode(follow, log):
    append(log, numbered(0, 5))
    tail = follow(log)
    tail.poll()
    tail.stop()
    # Rewriting keeps the inode on every file system, as deleting and creating does on ext4.
    log.write_text("")
    append(log, numbered(5, 20))
    tail.start()
    assert tail.poll() == numbered(0, 20)


def test_a_file_restored_under_a_new_inode_is_not_read_again(follow, log):
    append(log, numbered(0, 500))
    tail = follow(log)
    tail.poll()
    tail.stop()
    shutil.copy(log, log.with_name("restored")).rename(log)
    append(log, numbered(500, 505))
    tail.start()
    assert tail.poll() == numbered(0, 505)


def test_the_positions_of_deleted_files_are_forgotten(follow, log):
    tail = follow(log)
    for day in range(30):
        append(log, [f"day {day}"])
        tail.poll(86400)
        log.unlink()
        tail.settle()
        tail.commit()
    assert len(tail.lines) == 30
    assert len(tail.records) <= 3


@pytest.mark.parametrize("stopped", [False, True])
@pytest.mark.parametrize("pattern", ["app.log", "app*"])
@pytest.mark.parametrize(
    "mode",
    [
        "create",
        "nocreate",
        "create; compress",
        "create; compress; delaycompress",
        "copytruncate",
        "copytruncate; compress",
        "copy; compress",
        "renamecopy",
        "create; dateext; dateformat -%Y%m%d-ROUND",
        "copytruncate; compress; dateext; dateformat .%Y-%m-%d_ROUND",
        "create; compress; extension .log",
        "copytruncate; compress; olddir old; createolddir",
    ],
)
def test_real_logrotate(follow, tmp_path, mode, pattern, stopped):
    logrotate, config, log = require("logrotate"), tmp_path / "conf", tmp_path / "logs/app.log"
    log.parent.mkdir(mode=0o755)
    append(log, numbered(0, 100))
    tail = follow(log.parent / pattern)
    tail.poll()
    if stopped:
        tail.stop()
    for turn in range(1, 5):
        append(log, numbered(100 * turn, 100 * turn + 100))
        directives = mode.replace("; ", "\n").replace("ROUND", str(turn))
        config.write_text(f"{log} {{\nrotate 9\n{directives}\n}}\n")
        config.chmod(0o644)
        subprocess.run([logrotate, "--force", "--state", tmp_path / "state", config], check=True)
        if not stopped:
            tail.poll()
    append(log, numbered(500, 600))
    if stopped:
        tail.start()
    tail.settle()
    assert tail.by_source == {str(log): numbered(0, 600)}


@pytest.mark.parametrize("rotations", [0, 2])
def test_positions_of_the_first_format_repeat_and_lose_nothing(follow, log, rotations):
    append(log.with_name("app.log.9"), ["before the first start"])
    append(log, numbered(0, 5))
    tail = follow(log)
    tail.poll()
    tail.stop()
    for key, record in tail.records.items():
        fields = msgspec.msgpack.decode(record)
        old = fields.keys() - {"rotated", "modified", "times", "gaps"}
        tail.records[key] = msgspec.msgpack.encode({name: fields[name] for name in old})
    unknown = log.with_name("app-1.log.gz")  # a name that was not looked for then
    unknown.write_bytes(gzip.compress(b"read as the live file\n"))
    os.utime(unknown, (0, time.time() - 60))
    for turn in range(1, rotations + 1):
        append(log, numbered(5 * turn, 5 * turn + 5))
        archive(log, "app.log-2030010{0}.gz", turn)
    tail.start()
    assert tail.settle() == numbered(0, 5 + 5 * rotations)
