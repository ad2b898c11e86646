import gzip
import json
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from logtopics.queries.values import masked_values
from logtopics.values.fillings import values_in
from tests.queries.asking import SAMPLE, ask, only, refusal, run, stamped, state_of, write_log
from tests.sources.journals import Journal

SAMPLE_LINES = SAMPLE.read_text().splitlines()


def id_of(state, text):
    return only(ask("clusters", state)["clusters"], text)["id"]


def test_show_gives_examples_values_topics_and_neighbours(sample):
    lines = [line for line in SAMPLE_LINES if "Failed password" in line]
    cluster = id_of(sample, "Failed password")
    detail = ask("show", cluster, sample)
    assert detail["count"] == sum(detail["history"]) == len(lines)
    assert [(e["text"] in lines, e["source"]) for e in detail["examples"]] == [
        (True, str(SAMPLE))
    ] * 3
    names, addresses, _ = detail["wildcards"]
    expected = Counter(line.split()[8] for line in lines)
    assert names["values"] and all(expected[v["value"]] == v["count"] for v in names["values"])
    sampled = {value["value"] for value in addresses["sampled"]}
    assert sampled and sampled <= {line.split()[10] for line in lines}
    assert sum(topic["share"] for topic in detail["topics"]) == pytest.approx(1, abs=0.05)
    assert detail["nearest"][0]["template"].startswith("Invalid user")
    shown = run("show", cluster, sample)
    assert f"password/{detail['topics'][0]['id']}" in shown
    assert "Nearest clusters (by wording, whatever their outcome)" in shown


def test_an_ambiguous_prefix_lists_the_candidates(sample):
    ids = [row["id"] for row in ask("clusters", sample)["clusters"]]
    ((letter, count),) = Counter(cluster[0] for cluster in ids).most_common(1)
    assert f"starts {count} clusters" in refusal("show", letter, sample)


def test_lines_come_with_their_stack_traces(sample):
    lines = run("show", id_of(sample, "KeyError"), "--lines", sample).splitlines()
    ends = [at for at, line in enumerate(SAMPLE_LINES) if "KeyError" in line]
    assert lines == [line for end in ends for line in SAMPLE_LINES[end - 6 : end + 1]]


def test_lines_are_found_across_chunks_rotation_and_compression(tmp_path):
    def word(number):
        return "".join(chr(97 + number * 7919 // 26**place % 26) for place in range(6))

    texts = (f"request {word(n)} finished" if n % 3 else "cache warmed" for n in range(60_000))
    lines = [stamped(n // 100, text) for n, text in enumerate(texts)]
    state = state_of(tmp_path, lines)
    (tmp_path / "app.log.2.gz").write_bytes(gzip.compress("\n".join(lines[:100]).encode()))
    write_log(tmp_path / "app.log.1", lines[100:-100])
    write_log(tmp_path / "app.log", lines[-100:])
    cluster, wanted = id_of(state, "request"), [line for line in lines if "request" in line]
    assert run("show", cluster, "--lines", state).splitlines() == wanted
    late = ask("show", cluster, "--lines", "--since", "09:59", state)["lines"]
    assert [row["text"] for row in late] == [line for line in wanted if "T09:59" in line]
    assert all(lines[-100:][row["line"] - 1] == row["text"] for row in late)
    for path in tmp_path.glob("app.log*"):
        path.unlink()
    assert "no longer on disk" in refusal("show", cluster, "--lines", state)


def test_lines_of_a_file_need_no_state(tmp_path):
    lines = [json.dumps({"level": "info", "msg": m}) for m in ("tick", "index rebuilt", "tick")]
    log = write_log(tmp_path / "app.json", lines)
    assert run("show", id_of(log, "tick"), log, "--lines").splitlines() == lines[::2]


def test_lines_of_the_journal_read_like_syslog(tmp_path):
    Journal(tmp_path / "journal").write(["index rebuilt", b"cache warmed\xff"])
    (tmp_path / "s.toml").write_text(f'[input]\njournal_directory = "{tmp_path / "journal"}"\n')
    state = f"--state={tmp_path / 'state'}"
    run("scan", "journal", state, "--config", tmp_path / "s.toml")
    lines = run("show", id_of(state, "cache"), "--lines", state).splitlines()
    assert [line.partition(" app: ")[2] for line in lines] == ["cache warmed\\xff"]


def test_explain_reads_a_line_and_changes_nothing(sample, sample_state):
    before = {path: path.read_bytes() for path in sample_state.iterdir()}
    header = "Mar 15 02:11:00 db2 sshd[9]:"
    line = f"{header} Failed password for invalid user zebulon from 192.0.2.7 port 5511 ssh2"
    answer = ask("explain", line, sample)
    assert answer["header"] == {
        "text": header,
        "time": "2025-03-15T02:11:00Z",
        "level": "error",
        "host": "db2",
        "program": "sshd",
    }
    assert (answer["masks"], answer["variables"]) == (["192.0.2.7", "5511"], ["zebulon"])
    assert answer["cluster"] == answer["nearest"][0]["id"] == id_of(sample, "Failed password")
    topics = {word["word"]: word["topic"] for word in answer["words"]}
    assert "zebulon" not in topics and topics["password"] == answer["topics"][0]["id"]
    assert {path: path.read_bytes() for path in sample_state.iterdir()} == before


def test_explain_says_what_keeps_a_line_apart(sample):
    answer = ask("explain", "-", sample, stdin="backup failed: 12 MB uploaded\n")
    assert answer["cluster"] is None and answer["header"]["time"] is None
    assert answer["nearest"][0]["apart"] == "error failed / info succeeded"
    assert "a new one" in run("explain", "backup failed: 12 MB uploaded", sample)
    assert "blank" in refusal("explain", "", sample)


@pytest.mark.parametrize(
    ("shape", "line", "values"),
    [
        ("took <*> ms", "12:00:01 app[3]: took 15 ms", ["15"]),
        ("<*>: Succeeded.", "May 6 web1 systemd[1]: a-1.mount: Succeeded.", ["a-1.mount"]),
        ("user <*> from <*>", "user  from 192.0.2.1", ["", "192.0.2.1"]),
        ('<*> "GET <*> <*>" 5xx <*>', 'x: ::1 "GET /a HTTP/2" 502 9', ["::1", "/a", "HTTP/2", "9"]),
        ("sent <*>", 'level=info msg="sent 12" peer=7', ["12"]),
    ],
)
def test_masked_values(shape, line, values):
    assert masked_values(shape, line) == values


_TEXTS = st.lists(st.sampled_from(["<*>", "a", " ", '"', "5xx", "(", "\\", "\n"])).map("".join)


@settings(derandomize=True, max_examples=300, database=None)
@given(_TEXTS, _TEXTS)
def test_any_text_gives_a_value_for_each_wildcard_or_none(template, text):
    for values in (values_in(template, text), masked_values(template, text)):
        assert values is None or len(values) == template.count("<*>")
