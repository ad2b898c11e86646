"""One message for an event, however many lines it has."""

import pytest

from tests.formats.reading import NOON, read, texts_and_levels

HEAD = "2026-03-04 12:30:45"
PREFIXES = ["", "Mar  4 12:30:45 h app[1]: ", "2026-03-04T12:30:45Z stderr F "]


@pytest.mark.parametrize("prefix", PREFIXES)
def test_the_second_line_of_a_report_tells_it_apart(prefix):
    texts = ["Cart was saved", "Vault is shut", "Books differ"]
    titles = ["info: Shop.Cart[0]", "fail: Shop.Cart[0]", "fail: Shop.Cart[0]"]
    lines = [
        line for pair in zip(titles, texts, strict=True) for line in (pair[0], f"      {pair[1]}")
    ]
    assert texts_and_levels([prefix + line for line in lines]) == list(
        zip(texts, ("info", "error", "error"), strict=True)
    )


@pytest.mark.parametrize("prefix", PREFIXES)
def test_an_uncaught_exception_is_no_part_of_the_message_before_it(prefix):
    crash = 'Exception in thread "main" java.lang.OutOfMemoryError: Java heap space'
    lines = [f"{HEAD} DEBUG loaded", crash, "\tat a.B.c(B.java:4)", "Caused by: a.FullError"]
    assert texts_and_levels([prefix + line for line in lines]) == [
        ("loaded", "debug"),
        (f"{crash} [FullError]", "error"),
    ]


def test_a_status_counts_in_nested_objects():
    line = '{{"message":"done","http":{{"response":{{"code":7,"status_code":{}}}}}}}'
    texts = [text for text, _ in texts_and_levels([line.format(200), line.format(503)])]
    assert texts == ["done status_code=2xx", "done status_code=5xx"]


def test_indented_exceptions_tell_messages_apart():
    lines = [
        line
        for name in ("a.BindException", "a.LinkError")
        for line in (f"{HEAD} SEVERE no pool", f"\t{name}: why", "\t\tat a.B.c(B.java:4)")
    ]
    assert [m.text for m in read(lines)] == ["no pool [BindException]", "no pool [LinkError]"]


@pytest.mark.parametrize(
    ("stated", "text", "level"),
    [
        ("", "login [Access denied]", "error"),
        ("INFO ", "login [Access denied]", "warning"),
        ("DEBUG ", "login", "debug"),
    ],
)
def test_a_failure_in_an_indented_line_shows(stated, text, level):
    lines = [f"{HEAD} {stated}login", "\tfrom afar", "\tAccess denied", f"{HEAD} login", "\tfine"]
    assert texts_and_levels(lines) == [(text, level), ("login", "info")]


@pytest.mark.parametrize(
    "prefix", [*PREFIXES, '[04-Mar-2026 12:30:45] WARNING: [pool a] child 3 said into stderr: "']
)
def test_php_fails_once(prefix):
    trace = ["Stack trace:", "#0 /srv/a.php(3): Cart->lock()", "#1 {main}"]
    lines = ["PHP Fatal error:  Uncaught TypeError: no cart", *trace, "Next RuntimeException: no"]
    lines += [*trace, "  thrown in /srv/a.php on line 3", "PHP Warning:  Undefined variable"]
    first, second = read([prefix + line + '"' * prefix.endswith('"') for line in lines])
    assert "TypeError: no cart" in first.text
    assert "Undefined variable" in second.text


def test_a_ruby_exception_names_its_empty_message():
    lines = [
        "F, [2026-03-04T12:30:45.1 #7] FATAL -- : ",
        "KeyError (no cart):",
        "app/cart.rb:12:in `sum'",
        "rack (3.0) lib/rack.rb:24:in `call'",
        "I, [2026-03-04T12:30:47.1 #7]  INFO -- : saved",
    ]
    assert [message[:3] for message in read(lines)] == [
        ("(empty) [KeyError]", "critical", NOON),
        ("saved", "info", NOON + 2),
    ]


@pytest.mark.parametrize("prefix", ["Mar  4 12:30:45 h kernel: ", "[   12.500000] "])
def test_a_kernel_trace_is_one_message(prefix):
    lines = [
        "------------[ cut here ]------------",
        "count fell below zero",
        "WARNING: CPU: 0 PID: 9 at fs/a.c:3 drop+0x3e/0x50",
        "Modules linked in: veth",
        "CPU: 0 PID: 9 Comm: rm Not tainted 6.1.0 #1",
        "Hardware name: Some Box",
        "RIP: 0010:drop+0x3e/0x50",
        "RAX: 0000000000000000 RBX: ffff888100000000",
        "Call Trace:",
        " <TASK>",
        " ? unlink+0x112/0x2a0",
        " </TASK>",
        "---[ end trace 0000000000000000 ]---",
        "link is up",
    ]
    assert texts_and_levels([prefix + line for line in lines]) == [
        ("CPU: <*> PID: <*> at fs/a.c:<*> drop+<*>", "warning"),
        ("link is up", "info"),
    ]


@pytest.mark.parametrize("prefix", [f"{HEAD} UTC [4] ann@shop ", "Mar  4 12:30:45 h pg[4]: [5-1] "])
def test_postgresql_details_join_and_no_account_is_a_program(prefix):
    lines = [
        "ERROR:  duplicate key",
        "DETAIL:  Key (id)=(1) exists.",
        "STATEMENT:  SET a = 'failed'",
    ]
    lines += ["LOG:  checkpoint", "CONTEXT:  it failed", "FATAL:  no such role"]
    messages = read([prefix + line for line in lines])
    assert [message[:2] for message in messages] == [
        ("duplicate key", "error"),
        ("checkpoint", "info"),
        ("no such role", "critical"),
    ]
    assert {message.program for message in messages} <= {"", "pg"}


def test_each_slow_query_is_a_message_at_its_own_time():
    rest = ["# User@Host: a[a] @ h []", "# Query_time: 4.1  Lock_time: 0.1", "SET timestamp=1;"]
    lines = ["# Time: 260304 12:30:45", *rest, "SELECT a;", *rest, "SELECT b", "FROM c;"]
    lines += ["# Time: 260304 12:31:45", *rest, "SELECT d;"]
    assert [(m.text, m.time) for m in read(lines)] == [
        ("SELECT a;", NOON),
        ("SELECT b", NOON),
        ("SELECT d;", NOON + 60),
    ]


@pytest.mark.parametrize("prefix", PREFIXES)
def test_rust_panics_and_hex_dumps(prefix):
    lines = ["thread 'main' panicked at a.rs:1:9:", "no cart", "stack backtrace:", "   0: a::main"]
    lines += ["note: Some details are omitted, run with `RUST_BACKTRACE=full` for more."]
    lines += [
        "got a packet",
        *(f"00{row}0: de ad 0{row} ef 00 11 22 33  ........" for row in "012"),
    ]
    assert texts_and_levels([prefix + line for line in lines]) == [
        ("thread 'main' panicked at a.rs:<*>: no cart", "critical"),
        ("got a packet", "info"),
    ]


def test_a_line_without_a_header_continues_the_message_before_it():
    lines = [
        f"{HEAD} INFO ran",
        "SELECT a",
        "FROM b",
        f"{HEAD} ERROR no pool",
        "Connection refused",
    ]
    assert texts_and_levels(lines) == [("ran", "info"), ("no pool [Connection refused]", "error")]


@pytest.mark.parametrize("indent", ["", "\t"])
def test_the_names_and_strings_of_a_query_tell_of_no_failure(indent):
    lines = [f"{HEAD} INFO SELECT a,", f"{indent}error_count FROM b", f"{indent}WHERE c = 'failed'"]
    assert texts_and_levels(lines) == [("SELECT a,", "info")]


def test_a_failure_without_a_header_is_not_lost_in_a_harmless_message():
    assert texts_and_levels([f"{HEAD} INFO ran", "Segmentation fault"]) == [
        ("ran", "info"),
        ("Segmentation fault", "error"),
    ]


def test_where_most_lines_have_no_header_they_are_messages():
    lines = 5 * [*["order shipped"] * 50, f"{HEAD} INFO worker booted"]
    assert len(read(lines)) == len(lines)


def test_a_date_among_the_lines_of_a_message_starts_no_other():
    lines = [
        "2026-03-04 12:30:45 DEBUG got the reply",
        "Date: Wed, 04 Mar 2026 10:30:45 GMT",
        "Connection: close",
    ]
    assert texts_and_levels(lines) == [("got the reply", "debug")]


def test_a_chain_may_start_with_an_exception_that_has_no_frames():
    lines = [
        *("2026-03-04 12:30:45 ERROR request failed", "OSError: no room", ""),
        *("During handling of the above exception, another exception occurred:", ""),
        *("Traceback (most recent call last):", '  File "a.py", line 1, in f', "KeyError: 3"),
    ]
    assert texts_and_levels(lines) == [("request failed [KeyError, OSError]", "error")]
