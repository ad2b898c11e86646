import json
from datetime import UTC, datetime

import pytest

from tests.mining import Mined


def at(*parts):
    return int(datetime(*parts, tzinfo=UTC).timestamp())


NOON = at(2026, 3, 4, 12, 30, 45)
LATER = at(2026, 6, 1)
UTC_SOURCE = [{"path": "app.log", "timezone": "UTC"}]
TEXT, TEMPLATE = "queue holds 17 items", "queue holds <*> items"

LAYOUTS = [
    ("Mar  4 12:30:45 web-1 app[12]: {}", "info", "web-1", "app"),
    ("Mar 04 12:30:45.123456 web-1 app: {}", "info", "web-1", "app"),
    ("2026-03-04T13:30:45.123456+01:00 web-1 app[12]: {}", "info", "web-1", "app"),
    ("2026-03-04T12:30:45+0000 web-1 app: {}", "info", "web-1", "app"),
    ("<28>Mar  4 12:30:45 web-1 app[12]: {}", "warning", "web-1", "app"),
    ('<27>1 2026-03-04T12:30:45.1Z web-1 app 12 ID7 [meta@1 a="b"] {}', "error", "web-1", "app"),
    ("<30>1 2026-03-04T12:30:45Z web-1 app - - - \ufeff{}", "info", "web-1", "app"),
    ("Mar  4 12:30:45 web-1 kernel: [ 4302.136397] {}", "info", "web-1", "kernel"),
    ("Mar  4 12:30:45 web-1 app: ovs|00001|main_loop|WARN|{}", "warning", "web-1", "app"),
    ("Mar  4 12:30:45 box Some Tool[12]: {}", "info", "box", "Some Tool"),
    ("[Wed Mar  4 12:30:45 2026] {}", "info", "", ""),
    ("W0304 12:30:45.123456   68 queue.go:56] {}", "warning", "", ""),
    ("Mar  4 12:30:45 n1 kubelet[9]: E0304 12:30:45.1 9 q.go:5] {}", "error", "n1", "kubelet"),
    ("2026-03-04T12:30:45.123456789Z stderr F {}", "info", "", ""),
    ('time="2026-03-04T12:30:45Z" level=warning msg="{}" id=7', "warning", "", ""),
    ('Mar  4 12:30:45 n1 dockerd[9]: level=error msg="{}"', "error", "n1", "dockerd"),
    ('Mar  4 12:30:45 n1 api[9]: {{"level":"warn","msg":"{}"}}', "warning", "n1", "api"),
    ('{{"msg":"{}","level":50,"time":1772627445123,"hostname":"n1"}}', "error", "n1", ""),
    (
        '{{"t":{{"$date":"2026-03-04T12:30:45Z"}},"s":"W","c":"NET","msg":"{}"}}',
        "warning",
        "",
        "NET",
    ),
    ('{{"log":"{}\\n","stream":"stdout","time":"2026-03-04T12:30:45.1Z"}}', "info", "", ""),
    ("2026-03-04 12:30:45,123 WARN [main] org.shop.Queue: {}", "warning", "", "org.shop.Queue"),
    ("2026-03-04 12:30:45,123 - shop.queue - ERROR - {}", "error", "", "shop.queue"),
    ("2026-03-04 12:30:45.123  INFO 77 --- [pool-1] o.s.Queue   : {}", "info", "", "o.s.Queue"),
    ("2026-03-04 12:30:45 UTC [77] LOG:  {}", "info", "", ""),
    ("2026-03-04 13:30:45 CET [77]: [3-1] user=,db= ERROR:  {}", "error", "", ""),
    ("2026/03/04 12:30:45 [error] 7#7: {}", "error", "", ""),
    ("2026-03-04T12:30:45Z\tINFO\tqueue\tq.go:12\t{}", "info", "", "queue"),
    ("26/03/04 12:30:45 INFO shop.Queue: {}", "info", "", "shop.Queue"),
    ("20260304123045 WARN {}", "warning", "", ""),
    ('{{"time":"20260304123045","msg":"{}"}}', "info", "", ""),
    ('{{"time":"20260304T123045Z","msg":"{}"}}', "info", "", ""),
    ('{{"time_local":"04/Mar/2026:12:30:45 +0000","msg":"{}"}}', "info", "", ""),
    ("260304 123045 77 INFO shop.Queue$Inner: {}", "info", "", "shop.Queue$Inner"),
    ("03-04 12:30:45.123  1702  2395 W Queue: {}", "warning", "", "Queue"),
    ("[Wed Mar 04 12:30:45.1 2026] [core:notice] [pid 7] {}", "notice", "", ""),
    ("7:M 04 Mar 2026 12:30:45.123 * {}", "info", "", ""),
    ("Mar 04, 2026 12:30:45 PM WARNING {}", "warning", "", ""),
    ("2026-03-04T12:30:45.123Z\tWARN\tshop/queue.go:12\t{}", "warning", "", ""),
    ("\x1b[2m2026-03-04T12:30:45Z\x1b[0m \x1b[31mERROR\x1b[0m {}", "error", "", ""),
]


@pytest.mark.parametrize(("layout", "level", "host", "program"), LAYOUTS)
def test_header_is_read_and_taken_off(layout, level, host, program):
    mined = Mined([layout.format(TEXT)], written_by=LATER, sources=UTC_SOURCE)
    assert mined.templates == [TEMPLATE]
    assert mined.details() == (NOON, level, host, program)


def test_lines_with_one_skeleton_keep_their_own_level_and_host():
    mined = Mined(
        [f"<{pri}>1 2026-03-04T12:30:45Z web-{pri} app - - - tick" for pri in (27, 30)]
        + [f"{letter}0304 12:30:45.123456 68 q.go:5] tock" for letter in "IE"]
    )
    assert [mined.details(line)[1:3] for line in range(4)] == [
        ("error", "web-27"),
        ("info", "web-30"),
        ("info", ""),
        ("error", ""),
    ]


def test_journal_json_with_a_message_of_bytes():
    entry = {
        "__CURSOR": "s=1",
        "MESSAGE": list(b"\x1b[1mdisk 3 is slow\x1b[0m\xff"),
        "PRIORITY": "4",
        "__REALTIME_TIMESTAMP": f"{NOON}000000",
        "_HOSTNAME": "db-1",
        "_COMM": "smart",
        "SYSLOG_IDENTIFIER": "smartd",
        "_SYSTEMD_UNIT": "smartd.service",
        "JOB_RESULT": "done",
    }
    mined = Mined([json.dumps(entry)])
    assert mined.templates == ["disk <*> is slow\\xff"]
    assert mined.details() == (NOON, "warning", "db-1", "smartd")
    assert mined.ledger.origins.keys[1].unit == "smartd.service"


def test_access_log_is_grouped_by_method_and_status_class():
    line = '192.0.2.{} - {} [04/Mar/2026:12:30:45 +0000] "{} HTTP/1.1" {} 512 "-" "{}"'
    mined = Mined(
        [
            line.format(1, "-", "GET /", 200, "curl/8"),
            line.format(2, "ann", "GET /a?q=failed", 204, "Some Browser (not a bot)"),
            line.format(3, "-", "GET /b", 503, "curl/8"),
        ]
    )
    assert mined.counts == {'"GET <*>" 2xx': 2, '"GET <*>" 5xx': 1}
    assert mined.details(2)[:2] == (NOON, "error")


@pytest.mark.parametrize(
    "pieces",
    [
        ["2026-03-04T12:30:45Z stdout P queue ho", "2026-03-04T12:30:45Z stdout F lds 17 items"],
        [
            json.dumps({"log": text, "stream": "stdout", "time": "2026-03-04T12:30:45Z"})
            for text in ("queue ho", "lds 17 items\n")
        ],
    ],
)
def test_partial_lines_are_joined_across_chunks_and_other_streams(pieces):
    other = pieces[1].replace("stdout", "stderr").replace("lds 17 items", "other")
    mined = Mined([pieces[0], other], [pieces[1]])
    assert mined.templates == [TEMPLATE, "other", TEMPLATE]
    assert (mined.ledger.lines, mined.messages) == (3, 2)


def test_a_partial_line_that_never_ends_is_counted():
    mined = Mined(["2026-03-04T12:30:45Z stdout P cut off"])
    assert (mined.templates, mined.ledger.lines, mined.messages) == (["cut off"], 1, 1)


def test_missing_year_is_inferred_across_new_year():
    lines = ["Dec 31 23:59:59 h a: old", "Jan  1 00:00:01 h a: new"]
    mined = Mined(lines, written_by=at(2027, 1, 1, 8), sources=UTC_SOURCE)
    assert mined.details(0)[0] == at(2026, 12, 31, 23, 59, 59)
    assert mined.details(1)[0] == at(2027, 1, 1, 0, 0, 1)


@pytest.mark.parametrize(
    ("stamps", "seconds_after_noon"),
    [
        (["2026-03-04 12:30", "2026-03-04 12:31"], [-45, 15]),
        (["2026-03-04T12:30:45.1Z", "2026-03-04T12:30:45.2+01:00"], [0, -3600]),
        (["Mar 04, 2026 12:30:45 PM", "Mar 04, 2026 12:30:45 AM"], [0, -43200]),
        (["20260304-12:30:4:1", "20260304-12:30:45:1"], [-41, 0]),
    ],
)
def test_neighbouring_times_that_look_alike(stamps, seconds_after_noon):
    mined = Mined([f"{stamps[0]} INFO one", f"{stamps[1]} INFO two"], sources=UTC_SOURCE)
    assert [mined.details(line)[0] - NOON for line in (0, 1)] == seconds_after_noon


def test_a_line_without_a_time_takes_that_of_its_neighbours():
    mined = Mined(["banner", "2026-03-04T12:30:45Z dated", "bare"])
    assert [mined.details(line)[0] for line in range(3)] == [NOON] * 3
    assert Mined(["bare"], written_by=LATER).details()[0] == LATER


def test_time_without_a_zone_follows_the_source_and_its_summer_time():
    lines = ["2026-01-10 12:00:00 winter", "2026-07-10 12:00:00 summer"]
    mined = Mined(lines, sources=[{"path": "app.log", "timezone": "Europe/Paris"}])
    assert [mined.details(line)[0] for line in (0, 1)] == [at(2026, 1, 10, 11), at(2026, 7, 10, 10)]


@pytest.mark.parametrize(
    ("text", "level"),
    [
        ("could not open the spool", "error"),
        ("write: No space left on device", "error"),
        ("Critical section entered", "info"),
        ("12 passed, 0 failed", "info"),
        ("option is deprecated", "warning"),
        ("check finished with no errors", "info"),
        ("missing fonts are not fatal", "info"),
        ("check finished, 0 errors", "info"),
        ("check finished, 3 errors", "warning"),
    ],
)
def test_level_is_inferred_from_the_wording(text, level):
    assert Mined([text]).details()[1] == level


@pytest.mark.parametrize(
    "text",
    [
        "backup failed: disk full",
        "Error reading the spool",
        "cache miss: no entry",
        "Job done - saved",
    ],
)
def test_wording_after_a_time_is_not_taken_for_a_header(text):
    assert Mined([f"2026-03-04T12:30:45Z {text}"]).templates == [text]


STATEMENTS = [
    "opened the spool",
    "link is ready",
    "sensor reads {} degrees",
    "waiting for peers",
    "fan speed changed",
    "cooling cycle over",
    "power supply checked",
    "clock drifts slightly",
]


@pytest.mark.parametrize(
    "layout",
    [
        "{n} {name} unit.{name} alpha 17726{n} 1 {text}",
        "20260304-12:30:45:{n}|{name}|{n}|{text}",
        "{name} >> {text}",
        "{n};{name};east;{text}",
        "2026-03-04 12:30:45 INFO {name}: {text}",
    ],
)
def test_an_unknown_header_is_learned(layout):
    lines = [
        layout.format(n=10000 + index, name=name, text=text.format(index))
        for index, name in enumerate(["pump", "valve", "gauge"])
        for text in STATEMENTS
    ]
    assert Mined(lines).counts == {text.format("<*>"): 3 for text in STATEMENTS}


def test_user_header_masks_and_multiline_start():
    source = {
        "path": "app.log",
        "header": r"@(?P<program>\w+)~(?P<level>\w+)~(?P<time>\S+)~",
        "masks": ["(?<=colour )\\w+"],
        "multiline_start": "@",
    }
    lines = [
        "@paint~WARN~2026-03-04T12:30:45Z~mixing colour red",
        "second line of it",
        "@paint~WARN~2026-03-04T12:30:46Z~mixing colour green",
    ]
    mined = Mined(lines, sources=[source])
    assert mined.counts == {"mixing colour <*>": 2}
    assert mined.details() == (NOON, "warning", "", "paint")


def test_exclusion_by_program_and_by_pattern():
    lines = [f"Mar  4 12:30:45 h {text}" for text in ("cron[1]: a", "app: health", "app: kept")]
    mined = Mined(lines, input__exclude_programs=["cr*"], input__exclude_patterns=["health$"])
    assert (mined.counts, mined.ledger.lines) == ({"kept": 1}, 3)
