import csv
import io
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from logtopics.queries.selection import Filters, Selection
from logtopics.state.snapshot import Snapshot
from tests.mining import Mined
from tests.queries.asking import SAMPLE, ask, only, refusal, run, stamped, state_of, write_log

SAMPLE_LINES = SAMPLE.read_text().splitlines()


def lines_with(*texts):
    return [line for line in SAMPLE_LINES if all(text in line for text in texts)]


def test_scan_shows_clusters_errors_and_topics_on_one_screen():
    lines = run("scan", SAMPLE, COLUMNS="80").splitlines()
    headings = [line.split()[0] for line in lines if line.startswith(("Largest", "Err", "Topics"))]
    assert headings == ["Largest", "Errors", "Topics"]
    assert len(lines) < 45 and max(map(len, lines)) <= 80
    assert any("could not extend file" in line for line in lines)


def test_a_file_gives_the_same_answers_as_its_state(sample):
    for query in ("clusters", "topics", "tree", "changes"):
        assert ask(query, SAMPLE) == ask(query, sample)


def test_counts_add_up(sample):
    clusters, topics = ask("clusters", sample), ask("topics", sample)
    assert clusters["lines"] == len(SAMPLE_LINES)
    assert sum(row["count"] for row in clusters["clusters"]) == clusters["messages"]
    assert sum(row["count"] for row in topics["topics"]) == clusters["messages"]
    assert all(sum(row["history"]) == row["count"] for row in clusters["clusters"])
    assert all(sum(row["history"]) == row["count"] for row in topics["topics"])


@pytest.mark.parametrize(
    ("flags", "texts"),
    [
        (["--program", "sshd"], ["sshd["]),
        (["--program", "post*", "--level", "error"], ["postgres[", "ERROR"]),
        (
            ["--program", "nginx", "--since", "2025-03-11", "--until", "2025-03-12"],
            ["03-11T", "nginx"],
        ),
        (["--program", "nginx", "--since", "02:20", "--until", "02:30"], ["03-15T02:2", "nginx"]),
        (["--text", "CHECKPOINT", "--host", "web1", "--source", "syslog.log"], ["checkpoint"]),
        (["--text", "jenkins", "--level", "error"], ["Failed password", "jenkins"]),
    ],
)
def test_filters_count_what_grep_counts(sample, flags, texts):
    rows = ask("clusters", sample, *flags)["clusters"]
    assert sum(row["count"] for row in rows) == len(lines_with(*texts)) > 0
    assert all(sum(row["history"]) == row["count"] for row in rows)


def test_sorting(sample):
    counts = [row["count"] for row in ask("clusters", sample, "--sort", "rarity")["clusters"]]
    assert counts == sorted(counts)
    ages = [row["first_seen"] for row in ask("clusters", sample, "--sort", "age")["clusters"]]
    assert ages == sorted(ages, reverse=True)


def test_an_empty_result_says_why(sample, tmp_path):
    assert "Known programs: CRON, backup" in run("clusters", sample, "--program", "apache")
    assert "history runs from 2025-03-10" in run("clusters", sample, "--since", "2025-04-01")
    assert "No messages have been read" in run("scan", write_log(tmp_path / "empty.log", []))
    assert "there is no state in" in refusal("clusters", "--state", tmp_path)
    assert "cannot read the time 'soon'" in refusal("clusters", sample, "--since", "soon")


def test_topics_by_program_and_as_a_tree(sample):
    answer = ask("topics", sample, "--by", "program")
    (sshd,) = (mixture for mixture in answer["mixtures"] if mixture["name"] == "sshd")
    assert sshd["count"] == len(lines_with("sshd["))
    main = sshd["topics"][0]
    in_topic = ask("clusters", sample, "--program", "sshd", "--topic", main["id"])["messages"]
    assert main["share"] == pytest.approx(in_topic / sshd["count"])
    tree = ask("topics", sample, "--tree")["tree"]
    assert tree["topics"] == sorted(topic["id"] for topic in answer["topics"])
    assert run("topics", sample, "--tree").count("─topic ") == len(tree["topics"])


def test_with_lda_alone_topics_are_the_clusters(tmp_path):
    state = state_of(tmp_path, SAMPLE_LINES, "--engine", "lda")
    counts = {str(t["id"]): t["count"] for t in ask("topics", state)["topics"] if t["count"]}
    assert {row["id"]: row["count"] for row in ask("clusters", state)["clusters"]} == counts
    topic = ask("explain", lines_with("mail queue")[0], state)["cluster"]
    assert ask("show", topic, state)["count"] == counts[topic]
    assert lines_with("mail queue")[0] in run("show", topic, "--lines", state)
    assert "topics --tree" in refusal("tree", state)


def test_with_the_dendrogram_alone_there_are_no_topics(tmp_path):
    state = state_of(tmp_path, [stamped(0, "cache warmed")], "--engine", "dendrogram")
    (row,) = ask("clusters", state)["clusters"]
    assert row["topic"] is None and ask("show", row["id"], state)["topics"] == []
    assert "learns no topics" in refusal("topics", state)


def test_clusters_and_overflow_add_up(tmp_path):
    (tmp_path / "small.toml").write_text("[limits]\nshapes = 10\n")
    answer = ask("scan", SAMPLE, "--config", tmp_path / "small.toml")
    assert answer["overflow"] > 0
    for rows in (answer["clusters"], answer["topics"]):
        assert sum(row["count"] for row in rows) + answer["overflow"] == answer["messages"]


def test_marks_follow_a_merge_and_forgotten_clusters_are_overflow(tmp_path):
    state = state_of(tmp_path, [stamped(0, "cache warmed"), stamped(1, "the queue is empty now")])
    rows = ask("clusters", state)["clusters"]
    kept, gone = only(rows, "cache")["id"], only(rows, "queue")["id"]
    with closing(sqlite3.connect(tmp_path / "state/state.db")) as db, db:
        db.execute("INSERT INTO aliases VALUES ('aold234', ?)", (kept,))
        db.execute("INSERT INTO marks VALUES ('aold234', 'warm-up', 1)")
        db.execute("INSERT INTO records VALUES ('forgotten', ?, x'')", (gone.encode(),))
    answer = ask("clusters", state)
    assert [(r["id"], r["name"], r["muted"]) for r in answer["clusters"]] == [
        (kept, "warm-up", True)
    ]
    assert answer["overflow"] == 1
    assert {ask("show", text, state)["id"] for text in ("aold234", "warm", kept[:3])} == {kept}
    assert "no cluster has" in refusal("show", gone, state)


def groups_below(node, height):
    if node["distance"] <= height:
        return [node["count"]]
    return [count for child in node["children"] for count in groups_below(child, height)]


@pytest.mark.parametrize("height", [0.6, 0.8])
def test_the_tree_agrees_with_another_cut(sample, height):
    regrouped = ask("clusters", sample, "--cut", height)["clusters"]
    assert len(regrouped) < len(ask("clusters", sample)["clusters"])
    counts = Counter(row["count"] for row in regrouped)
    assert counts == Counter(r["count"] for r in ask("scan", SAMPLE, "--cut", height)["clusters"])
    roots = ask("tree", sample)["roots"]
    assert counts == Counter(count for root in roots for count in groups_below(root, height + 1e-6))


def test_a_finer_cut_splits_and_its_ids_can_be_shown(tmp_path):
    lines = [stamped(0, "rotating the primary index")] * 2 + [
        stamped(1, "rotating the shared index")
    ]
    state = state_of(tmp_path, lines, "--cut", 0.5)
    (whole,) = ask("clusters", state)["clusters"]
    larger, smaller = ask("clusters", state, "--cut", 0)["clusters"]
    assert larger["id"] == whole["id"] != smaller["id"]
    assert ask("show", smaller["id"], state, "--cut", 0)["template"] == "rotating the shared index"


def test_csv_has_the_same_rows_as_json(sample):
    rows = csv.DictReader(io.StringIO(run("clusters", sample, "--format", "csv")))
    expected = [(row["id"], row["count"]) for row in ask("clusters", sample)["clusters"]]
    assert [(row["id"], int(row["count"])) for row in rows] == expected


def test_a_period_widens_to_the_hour_where_history_is_by_the_hour(monkeypatch):

    monkeypatch.setattr("logtopics.state.history.FINE_CELLS", 10)
    pipeline = Mined([stamped(minute, "tick") for minute in range(180)]).pipeline
    pipeline.commit()
    snapshot = Snapshot(pipeline.store.connection)
    assert Selection(snapshot, Filters(since="2024-05-06T02:30Z")).messages == 30
    coarse = Selection(snapshot, Filters(since="2024-05-06T01:30Z"))
    assert (coarse.messages, coarse.since % 3600) == (120, 0)
