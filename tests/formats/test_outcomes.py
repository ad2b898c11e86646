"""What tells failure from success in a line, whatever was read before it."""

from itertools import permutations

import pytest

from logtopics.tokens.levels import LEVELS
from tests.mining import Mined


def readings(lines):
    mined = Mined(lines)
    rows = [mined.ledger.series[series] for series in mined.series]
    shapes = [mined.ledger.shapes[row["shape"]] for row in rows]
    return [
        (shape.text, shape.facts, LEVELS[row["level"]])
        for shape, row in zip(shapes, rows, strict=True)
    ]


@pytest.mark.parametrize(
    ("text", "good", "bad"),
    [
        ("task ended with exit code {}", "0x0", "0x1"),
        ("task ended with exit code {}", "0x00000000", "0xC0000005"),
        ("hook returned {}", "0", "-1"),
        ("hook returned {} after 3 ms", "0", "1"),
        ("flush done ret={} dev=3", "0", "-22"),
        ("probe ok={} target=7", "1", "0"),
        ("relay said: {} 1.2.3 see the queue", "250", "550"),
        ("SMTP reply {}", "250", "451"),
    ],
)
def test_a_number_parts_failure_from_success(text, good, bad):
    lines = [text.format(good), text.format(bad)]
    for ordered in (lines, lines[::-1]):
        assert len(set(Mined(ordered).ids)) == 2
    assert readings(lines)[0][2] == "info"


@pytest.mark.parametrize(
    "text", ["query returned {} rows", "took {} ms", "call: return ({}) None", "pid={} started"]
)
def test_a_count_parts_nothing(text):
    assert len(set(readings([text.format(n) for n in (0, 1, 250, 550)]))) == 1


@pytest.mark.parametrize(
    ("text", "level"),
    [
        ("container exited name=web reason=OOMKilled", "error"),
        ("container exited name=web reason=segfault", "critical"),
        ("container exited name=web reason=ENOSPC", "error"),
        ("container exited name=web reason=deadlock", "error"),
        ("container waits reason=CrashLoopBackOff", "error"),
        ("Segmentation fault (core dumped)", "error"),
        ("read gave EAGAIN", "info"),
        ("4F2A: to=<a@example.org>, dsn=5.1.1, status=bounced (no such user)", "warning"),
        ("no reply from 192.0.2.1 since noon", "warning"),
        ("worker terminated by SIGKILL; not expected", "warning"),
        ("Finished GRUB failed boot detection.", "info"),
        ("Starting crash-report.service - Process error reports...", "info"),
        ("Starting Tomcat failed.", "error"),
        ("Finished Backup with error 5.", "error"),
        ("Options.error_if_exists: 0", "info"),
        ("abort_on_error_found = true", "info"),
        ("write_failed: 5", "error"),
    ],
)
def test_wording_gives_the_level_where_none_is_stated(text, level):
    assert readings([text])[0][2] == level


@pytest.mark.parametrize(
    "lines",
    [
        ["status /a/b", "status 500", "status 200", "status v2"],
        ["2026-03-0x 1O:00:00 WARN disk is slow", "2026-03-09 10:00:00 WARN disk is slow"],
        ["17 4 WARN disk is slow", "2026-03-09 10:00:00 WARN disk is slow"],
        ["GET /a 12 200 7", "GET /a 503 9 7", "GET /a 12 9 404"],
        ["eth0: link is up", "flannel.1: link is up", "CPU0: link is up", "a-1.b: link is up"],
        ["Failed to start 1234", "Failed to start udisks2.service"],
    ],
)
def test_a_line_is_read_as_when_it_is_alone(lines):
    alone = {line: readings([line])[0] for line in lines}
    for ordered in permutations(lines):
        assert readings(ordered) == [alone[line] for line in ordered]
