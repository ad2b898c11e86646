"""Named pipes, whose lines can be read only once."""

import gzip
import os

import pytest


@pytest.fixture
def pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    return tmp_path / "pipe"


def test_one_writer_after_another(follow, pipe):
    tail = follow(pipe)
    assert tail.poll() == []
    with open(pipe, "wb", buffering=0) as writer:
        writer.write(b"one\ntw")
        assert tail.poll() == ["one"]
        writer.write(b"o\nthree")
    tail.settle()
    pipe.write_bytes("four\n".encode("utf-16"))
    tail.settle()
    assert tail.by_source == {str(pipe): ["one", "two", "three", "four"]}
    assert [health.error for health in tail.follower.health()] == [None]
    assert not tail.follower.has_ended()


def test_a_pipe_that_is_made_later_made_anew_and_replaced_by_a_file(follow, log):
    tail = follow(log)
    for line in ("one", "two"):
        os.mkfifo(log)
        tail.poll()
        with open(os.open(log, os.O_WRONLY | os.O_NONBLOCK), "w") as writer:
            writer.write(line)
        tail.settle()
        assert [health.error for health in tail.follower.health()] == [None]
        log.unlink()
    log.write_text("three\n")
    assert tail.settle() == ["one", "two", "three"]


def test_a_stop_takes_what_is_in_the_pipe(follow, pipe):
    tail = follow(pipe)
    with open(pipe, "wb", buffering=0) as writer:
        writer.write(b"one\nhalf")
        tail.follower.drain(tail.feed)
    assert tail.lines == ["one", "half"]


def test_the_first_lines_are_backlog_and_later_ones_live(follow):
    reader, writer = os.pipe()
    tail = follow(f"/dev/fd/{reader}")
    for is_live in (False, True):
        os.write(writer, b"a line\n")
        tail.poll(2)
        assert (tail.written_by is None) == is_live
    os.close(writer)
    tail.poll()
    assert tail.follower.has_ended()
    os.close(reader)


def test_what_is_no_text_is_reported(follow, pipe):
    tail = follow(pipe)
    pipe.write_bytes(gzip.compress(b"one\n"))
    assert tail.settle() == []
    assert tail.health(pipe).error == "compressed data cannot be followed"
