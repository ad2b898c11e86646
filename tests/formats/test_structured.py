"""Messages that are read by key, and the levels that they state."""

import json

import pytest

from logtopics.sources import once
from tests.formats.reading import NOON, read, read_chunks, texts_and_levels

STAMP = "2026-03-04T12:30:45Z"


def in_journal(line, **fields):
    entry = {"__CURSOR": "s=1", "__REALTIME_TIMESTAMP": f"{NOON}000000", "PRIORITY": "6"}
    return json.dumps(entry | ({} if line is None else {"MESSAGE": line}) | fields)


WRAPPERS = {
    "bare": lambda line: line,
    "CRI": lambda line: f"{STAMP} stdout F {line}",
    "Docker": lambda line: json.dumps({"log": f"{line}\n", "stream": "stdout", "time": STAMP}),
    "syslog": lambda line: f"Mar  4 12:30:45 h app[1]: {line}",
    "journal": in_journal,
    "container's journal": lambda line: in_journal(line, PRIORITY="3", CONTAINER_NAME="shop"),
}


@pytest.mark.parametrize("wrap", WRAPPERS.values(), ids=WRAPPERS)
def test_each_scheme_of_levels_at_any_depth(wrap):
    schemes = [
        *(({"level": n}, level) for n, level in [(60, "critical"), (30, "info"), (20, "debug")]),
        *(({"level": n}, level) for n, level in [(6, "info"), (3, "error")]),  # GELF
        *(({"level": n}, level) for n, level in [(250, "notice"), (400, "error")]),  # Monolog
        ({"level": 550, "level_name": "ALERT"}, "critical"),
        *(({"severityNumber": n}, level) for n, level in [(5, "debug"), (13, "warning")]),
        ({"severityText": "INFO", "severityNumber": 9}, "info"),
        ({"severity": 400}, "warning"),
        ({"levelno": 40}, "error"),
        ({"@t": STAMP}, "info"),
        ({"@t": STAMP, "@l": "Warning"}, "warning"),
        ({"level": "dpanic"}, "critical"),
        ({"level": "WARN+2"}, "warning"),
        ({"level": "INFO+2"}, "info"),
    ]
    lines = [wrap(json.dumps(fields | {"msg": "failed jobs swept"})) for fields, _ in schemes]
    assert texts_and_levels(lines) == [("failed jobs swept", level) for _, level in schemes]


@pytest.mark.parametrize("wrap", WRAPPERS.values(), ids=WRAPPERS)
def test_a_stated_level_is_final_and_the_first_word_stays(wrap):
    stated = [("error rate is low", "info"), ("trace upload hung", "error")]
    stated += [("info page is gone", "error"), ("debug socket is shut", "warning")]
    lines = [wrap(json.dumps({"level": level, "msg": text})) for text, level in stated]
    assert texts_and_levels(lines) == stated


def test_a_first_word_is_wording_where_no_level_is_stated():
    texts = ["debug socket refused", "trace upload began", "Warning lamp is on", "debug: it failed"]
    assert texts_and_levels([f"Mar  4 12:30:45 h app[1]: {text}" for text in texts]) == [
        ("debug socket refused", "error"),
        ("trace upload began", "info"),
        ("Warning lamp is on", "warning"),
        ("it failed", "debug"),
    ]


def test_slog_and_logfmt_levels_with_a_number():
    lines = ["2026/03/04 12:30:45 ERROR+2 one", "2026/03/04 12:30:45 INFO+2 one"]
    lines += ['level=ERROR+2 msg="one"', 'level=30 msg="one"']
    assert texts_and_levels(lines) == [("one", level) for level in ("error", "info") * 2]


def test_the_stderr_of_a_container_is_not_an_error_in_itself():
    lines = [in_journal(text, PRIORITY="3", CONTAINER_ID="ab") for text in ("ready", "cannot bind")]
    lines.append(in_journal("ready", PRIORITY="3"))
    assert [message.level for message in read(lines)] == ["info", "error", "error"]


@pytest.mark.parametrize("wrap", [WRAPPERS["bare"], WRAPPERS["CRI"]])
def test_an_error_object_gives_its_message_and_exception(wrap):
    error = {"type": "TypeError", "message": "no cart", "stack": "TypeError: no cart\n    at f"}
    objects = [{"msg": "pay", "err": error}, {"msg": "pay", "err": {"id": "x"}}, {"err": error}]
    assert read([wrap(json.dumps({"level": 50, "name": "shop"} | o)) for o in objects])[0:3] == [
        (text, "error", pytest.approx(NOON, abs=10**7), "", "shop")
        for text in ("pay err=no cart [TypeError]", "pay err=<*>", "no cart [TypeError]")
    ]


def test_a_journal_entry_with_no_message_or_two():
    lines = [in_journal(None, DOOR="open", _PID="7"), in_journal(["[worker] one", "two"])]
    assert [message.text for message in read(lines)] == ['DOOR="open"', "[worker] one two"]


OBJECTS = [
    {"time": STAMP, "level": "info", "msg": "sent {a}", "to": {"ids": [1, {}]}},
    {"time": "2026-03-04T12:30:46Z", "level": "error", "msg": 'no "}" left'},
]


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(json.dumps(item, indent=2) for item in OBJECTS),
        "\r\n".join(json.dumps(item, indent="\t").replace("\n", "\r\n") for item in OBJECTS),
        json.dumps(OBJECTS, indent=4),
        "[\n  " + ",\n  ".join(map(json.dumps, OBJECTS)) + "\n]",
        "[" + ",\n".join(map(json.dumps, OBJECTS)) + "]",
    ],
)
def test_json_on_many_lines_or_in_an_array(text):
    assert [message[:3] for message in read(text.split("\n"))] == [
        ("sent {a}", "info", NOON),
        ('no "}" left', "error", NOON + 1),
    ]


@pytest.mark.parametrize("separators", [(",", ":"), (", ", ": ")])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_array_on_one_line_is_its_objects_however_long(tmp_path, separators, encoding):
    nested = {"level": "warn", "msg": 'odd },{" parts', "parts": [{"id": 1}, {"id": 2}]}
    log = tmp_path / "export.json"
    log.write_text(json.dumps([*OBJECTS, nested] * 9000, separators=separators), encoding)
    assert [(m.text, m.level) for m in read_chunks(once.read_chunks(str(log)))] == 9000 * [
        ("sent {a}", "info"),
        ('no "}" left', "error"),
        ('odd },{" parts', "warning"),
    ]


def test_a_whole_number_may_have_a_point():
    lines = [json.dumps({"msg": "served", "status": status}) for status in (200.0, 500, 500.0)]
    assert [message.text[-3:] for message in read(lines)] == ["2xx", "5xx", "5xx"]


def test_no_break_spaces_are_spaces():
    line = "03/04/2026 12:30:45 PM host1 WARN disk 3 is 91 % full"
    assert read([line.replace(" ", space) for space in " \u00a0\u202f"]) == 3 * read([line])


def test_an_object_that_breaks_off_swallows_nothing():
    lines = ["{", '  "msg": "cut', f"{STAMP} ERROR next", "{", '  "msg": "last"']
    assert texts_and_levels(lines) == [("next", "error"), ("last", "info")]


def test_w3c_rows_follow_the_latest_names_of_their_columns():
    lines = [
        "#Fields: date time cs-method cs-uri-stem s-port sc-status time-taken",
        "2026-03-04 12:30:45 GET /a 443 200 503",
        "2026-03-04 12:30:45 GET /a 443 503 200",
        "#Fields: date time cs-method cs-uri-stem sc-status s-port time-taken",
        "2026-03-04 12:30:45 GET /a 404 200 503",
    ]
    rows = [m[:3] for m in read(lines, timezone="Asia/Tokyo") if not m.text.startswith("#")]
    assert rows == [
        ("GET <*> 2xx", "info", NOON),
        ("GET <*> 5xx", "error", NOON),
        ("GET <*> 4xx", "info", NOON),
    ]


def test_the_status_of_each_proxied_request_is_its_own():
    haproxy = (
        '192.0.2.1:5 [04/Mar/2026:12:30:45.1] a b/c 0/0/1/1/2 {} 404 - - ---- 1/1/0/0/0 0/0 "GET /"'
    )
    squid = "1772627445.120 404 192.0.2.4 TCP_MISS/{} 404 GET http://example.org/ - X/192.0.2.3 -"
    lines = [layout.format(status) for layout in (haproxy, squid) for status in (200, 500, 204)]
    assert [(text[-3:], level) for text, level in texts_and_levels(lines)] == 2 * [
        ("2xx", "info"),
        ("5xx", "error"),
        ("2xx", "info"),
    ]


def test_cisco_lines_have_their_own_severity_and_one_program():
    lines = [
        f"Mar  4 12:30:45 sw1 {number}: Mar  4 12:30:45.1: %FAN-{severity}-SPEED: fan {number}"
        for number, severity in enumerate("5236", 400)
    ]
    assert [(m.level, m.program) for m in read(lines)] == [
        (level, "FAN") for level in ("notice", "critical", "error", "info")
    ]


@pytest.mark.parametrize("source", [{}, {"masks": ["never"]}])
def test_bytes_that_are_not_utf8_stay_distinct(source):
    texts = ["нет связи", "диск полон", "неверный ключ"]
    data = "".join(f"{STAMP} ERROR {text}\n" for text in texts).encode("cp1251")
    assert [message.text for message in read(data, **source)] == [
        text.encode("cp1251").decode(errors="backslashreplace") for text in texts
    ]
