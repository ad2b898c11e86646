"""A line's own time, and what only its source can tell about it."""

import json
import os
import subprocess
import sys
import time

import pytest

from logtopics import Miner
from tests.formats.reading import LATER, NOON, at, counted, read, read_chunks
from tests.mining import as_chunk, new_pipeline


def times(stamps, **options):
    """Each with a statement of its own, since no statement may decide for itself."""
    lines = [f"{stamp} INFO step {'abcdefgh'[n]}" for n, stamp in enumerate(stamps)]
    return [message.time for message in read_chunks([as_chunk(lines)], **options)]


@pytest.mark.parametrize(
    "stamp",
    [
        *("mars  4 12:30:45", "мар  4 12:30:45", "mrt  4 12:30:45", "04-MAR-2026 12:30:45"),
        *("4. März 2026 12:30:45", "04/mar/2026:12:30:45", "March 4, 2026, 12:30:45 p.m."),
        *("Mar 04, 2026 12:30:45 p. m.", "2026-03-04 12:30:45pm", "2026-Mar-04 12:30:45"),
        *("2026年3月4日 12:30:45", "2026年03月04日 12時30分45秒", "2026년 3월 4일 오후 12:30:45"),
        *("3月 04, 2026 12:30:45 下午", "Mar-04 12:30:45.120", "2026-03-04\t12:30:45"),
        "1.7726274451e+09",
    ],
)
def test_ways_to_write_a_time(stamp):
    assert read([f"{stamp} WARN low"])[0][:3] == ("low", "warning", NOON)


@pytest.mark.parametrize(
    "stamp", ["2026-03-04 1:30:45 p.m.", "2026年3月4日 下午1:30:45", "2026/03/04 01:30:45 pm"]
)
def test_the_afternoon(stamp):
    assert times([stamp]) == [NOON + 3600]


@pytest.mark.parametrize(
    "line",
    [
        '{"ts":1.772627445e+09,"msg":"a"}',
        '{"timeMillis":1772627445120,"message":"a"}',
        '{"instant":{"epochSecond":1772627445,"nanoOfSecond":1},"message":"a"}',
        '{"time":"04.03.2026 12:30:45","message":"a"}',
        "ERROR\tserver\tnote\t2026-03-04\t12:30:45\tlost",
        "web1 - - [04/Mar/2026 12:30:45] code 400",
    ],
)
def test_a_time_in_a_field(line):
    assert read([line])[0].time == NOON


def test_months_of_another_language_in_syslog():
    lines = [f"{day} 10:00:00 h app[1]: tick" for day in ("août  3", "Okt  1", "déc. 14", "Dez 15")]
    assert [(m.time, m.program) for m in read(lines, written_by=at(2026, 12, 20))] == [
        (at(2026, *day, 10), "app") for day in ((8, 3), (10, 1), (12, 14), (12, 15))
    ]


def test_a_broken_time_changes_nothing_for_the_next_line():
    assert times(["2026-03-0x 12:3O:45", "2026-03-04 12:30:45"])[1] == NOON


def test_years_follow_the_order_of_the_lines():
    stamps = [f"{day} 00:00:00" for day in ("Dec 30", "Jan  1", "Feb 20")]
    assert times(stamps, written_by=at(2027, 1, 2)) == [
        at(2025, 12, 30),
        at(2026, 1, 1),
        at(2026, 2, 20),
    ]


def test_a_clock_that_was_reset_for_a_line_moves_no_other():
    stamps = [f"{day} 00:00:00" for day in ("Aug 30", "Jan  1", "Aug 31")]
    assert times(stamps, written_by=at(2026, 9, 1))[::2] == [at(2026, 8, 30), at(2026, 8, 31)]


@pytest.mark.parametrize(
    ("days", "expected"),
    [
        (["30/03/2026", "01/04/2026"], [(3, 30), (4, 1)]),
        (["01/04/2026", "13/04/2026"], [(4, 1), (4, 13)]),
        (["01.04.2026", "01.13.2026"], [(1, 4), (1, 13)]),
        (["01/04/2026", "02/04/2026"], [(4, 1), (4, 2)]),  # a day apart, not a month
        (["09/03/2026"], [(3, 9)]),  # September is yet to come
        (["30/03/26", "01/04/26"], [(3, 30), (4, 1)]),
        (["26/03/30", "26/04/01"], [(3, 30), (4, 1)]),
    ],
)
def test_one_order_of_dates_for_a_source(days, expected):
    assert times([f"{day} 10:00:00" for day in days]) == [at(2026, *day, 10) for day in expected]


def test_the_order_outlives_a_restart_and_yields_to_the_setting():
    lines = ["30/03/2026 10:00:00 INFO one", "01/04/2026 10:00:00 ERROR two"]
    assert read(lines)[1].time == at(2026, 4, 1, 10)
    assert read(lines[1:], date_order="day-first")[0].time == at(2026, 4, 1, 10)


def scan(path, *flags):
    command = [sys.executable, "-m", "logtopics", "scan", path, "--format", "json", *flags]
    os.utime(path, (at(2027, 1, 2),) * 2)
    run = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"TZ": "UTC"})
    return json.loads(run.stdout)["clusters"], run.stderr


@pytest.mark.parametrize(
    ("first", "last", "start"),
    [
        ("Dec 30 10:00:00", "Feb 20 10:00:00", "2025-12-30"),
        ("01/04/2026 10:00:00", "13/04/2026 10:00:00", "2026-04-01"),
    ],
)
def test_the_end_of_a_long_file_dates_its_start(tmp_path, first, last, start):
    path = tmp_path / "app.log"
    path.write_text(f"{first} INFO early\n" * 70_000 + f"{last} INFO late\n")
    clusters, said = scan(path)
    assert clusters[0]["first_seen"].startswith(start)
    assert "app.log" not in said


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("01/04/2026 10:00:00 INFO a till", "date_order"),
        ("a till", "header"),
        ("1 2", "only values"),
    ],
)
def test_scan_says_what_it_could_not_tell(tmp_path, line, hint):
    path = tmp_path / "app.log"
    path.write_text(line + "\n")
    assert any("app.log" in said and hint in said for said in scan(path)[1].splitlines())


def test_the_hour_that_repeats_in_a_file():
    clocks = ["01:59:00", "02:10:00", "02:59:00", "02:01:00", "02:59:30", "03:00:00"]
    lines = [f"Oct 25 {clock} h app[1]: tick" for clock in clocks]
    options = {"timezone": "Europe/Berlin", "written_by": at(2026, 11, 1)}
    minutes = [-1, 10, 59, 61, 119.5, 120]
    for chunks in ([as_chunk(lines)], [as_chunk([line]) for line in lines]):
        found = [message.time for message in read_chunks(chunks, **options)]
        assert found == [at(2026, 10, 25) + 60 * minute for minute in minutes]


@pytest.fixture
def in_berlin(monkeypatch):
    """Gives a function that feeds a line at a given moment, and gives the time it gets."""
    monkeypatch.setenv("TZ", "Europe/Berlin")
    time.tzset()
    pipeline = new_pipeline()

    def feed(stamp, now, written_by=None):
        monkeypatch.setattr(time, "time", lambda: now)
        line = as_chunk([f"{stamp} h app[1]: tick"])
        batch = pipeline.scanner.feed("app.log", line, written_by, is_final=True)
        return counted(pipeline, batch)[0].time

    yield feed
    monkeypatch.undo()
    time.tzset()


def test_a_live_line_tells_which_of_the_repeated_hours_it_is_in(in_berlin):
    for now in (at(2026, 10, 25, 1, 30), at(2026, 10, 25, 0, 30)):
        assert in_berlin("Oct 25 02:30:00", now + 2) == now


def test_a_live_line_tells_that_its_source_writes_utc(in_berlin):
    now = at(2026, 7, 1, 12)
    assert in_berlin("Jul  1 12:00:00", now + 1) == now
    assert in_berlin("Jul  1 12:00:10", now + 300) == now + 10  # late, from a buffer
    assert in_berlin("Jul  1 13:00:00", now + 9000, written_by=now + 8000) == now + 3600
    assert in_berlin("Jul  1 17:00:00", now + 10800) == now + 10800  # mended: local time again


def test_an_old_line_that_arrives_now_keeps_its_time(in_berlin):
    assert in_berlin("Jul  1 12:00:00", at(2026, 7, 1, 12, 7)) == at(2026, 7, 1, 10)


def test_lines_added_one_at_a_time_get_their_zone_and_year():
    stamp = time.strftime("%b %d %H:%M:%S", time.localtime(LATER))
    one, many = Miner(engine="dendrogram"), Miner(engine="dendrogram")
    many.add_many([f"{stamp} h app[1]: tick"] * 5)
    for _ in range(5):
        one.add(f"{stamp} h app[1]: tick")
    assert (
        one._ledger.tally.series[1][["first", "last"]]
        == many._ledger.tally.series[1][["first", "last"]]
    )
