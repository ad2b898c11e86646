"""What is one statement and what is two, and that nothing but the messages decides it."""

import random
import time

import pytest

from benchmarks import own_set
from benchmarks.accuracy import groups, scores
from logtopics import Miner
from logtopics.state.writer import Store
from tests.clusters.test_cases import letters
from tests.mining import Mined, as_chunk, new_pipeline

LONG = "pressure in the second pump of the north wing is now {} the mark that the plant has set"


@pytest.mark.parametrize("distance", ["f-measure", "wer"])
def test_accuracy_on_our_own_statements(distance):
    lines, labels = zip(*own_set.labelled_lines(seed=7), strict=True)
    by_cut = {
        cut: scores(Mined(lines, clusters__distance=distance, clusters__cut=cut).ids, labels)
        for cut in (None, 0)
    }
    assert by_cut[None][0] > 0.75
    assert by_cut[None][1] > 0.85
    assert by_cut[0][1] < 0.6


@pytest.mark.parametrize("distance", ["f-measure", "wer"])
@pytest.mark.parametrize("rows", own_set.small_logs(), ids=lambda rows: rows[0][0][29:60])
def test_small_logs_are_grouped_by_statement(rows, distance):
    lines, labels = zip(*rows, strict=True)
    assert groups(Mined(lines, clusters__distance=distance).ids) == groups(labels)


@pytest.mark.parametrize(
    ("line", "one", "other"),
    [
        ("{} on 192.0.2.1 to 00:11:22:33:44:55 via eth0", "DHCPACK", "DHCPNAK"),
        ("Node is {}", "overutilized", "underutilized"),
        ("the worker was {} by the pool", "registered", "deregistered"),
        ("helper ended with exit code {}", "0x0", "0x1"),
        ("the call returned {}", "0", "-1"),
        ("probe ran ok={}", "1", "0"),
        (LONG, "above", "below"),
        ("the condition Ready is {}", "True", "False"),
        ("user login checked res={}", "1", "0"),
        ("peer sent SIP/2.0 {} for the call", "200", "486"),
        ("volume data is mounted {}", "rw", "ro"),
        ("INFO worker 7 left with reason={}", "normal", "segfault"),
        ("INFO request 7 to the backend ({})", "cached", "timed out"),
        ("INFO [{}] nightly backup of volume 7", "JobSucceeded", "JobFailed"),
        ('level=info msg="container went away" reason={}', "Normal", "OOMKilled"),
        (
            '{{"level":"info","msg":"container went away","reason":"{}"}}',
            "Normal",
            "CrashLoopBackOff",
        ),
        ('{{"msg":"helper ended","rc":{}}}', "0", "1"),
        ("helper ended ret={}", "0", "137"),
        ("links: | uplink | {} |", "up", "down"),
    ],
)
def test_opposites_stay_apart_at_any_cut(line, one, other):
    assert len(set(Mined([line.format(one), line.format(other)], clusters__cut=1).ids)) == 2


def test_the_rows_of_a_table_are_one_statement():
    rows = ["| Name | Kind | Scope |", "| lo | local | host |", "| 10.0.0.1 | bridge | global |"]
    assert len(Mined(f"links: {row}" for row in rows).counts) == 1


def test_a_prefix_inside_a_name_makes_no_opposite():
    names = ["libjs-underscore", "zlib", "gawk", "tzdata", "xxd", "libffi"]
    assert len(Mined(f"status installed {name}:all 1.2" for name in names).counts) == 1


def test_a_port_is_no_status():
    assert Mined(["CONNECT example.com:443 granted"]).templates == [
        "CONNECT example.com:<*> granted"
    ]


def test_words_are_not_taken_for_one_another():
    assert len(Mined(["the accelerate was checked", "the timer was checked"]).counts) == 2


@pytest.mark.parametrize(
    "lines",
    [
        ["sdb: sdb1 sdb2", "vm.swappiness = 10", "net.core.somaxconn = 128", "[12] 34", "5 = 6"],
        ["[<c01a2b3c>] free_pages+0x1f/0x40", "[<c01a2b9c>] wake_up+0x8/0x20"],
    ],
)
def test_lines_with_no_wording_are_kept_apart_by_what_they_have(lines):
    assert len(set(Mined(f"Mar  4 12:30:45 h kernel: {line}" for line in lines).ids)) == len(lines)


def test_queue_ids_of_letters_are_values():
    ids = ["4AB12C9", "ABCDEFABCD", "4Xk9Lm2QrsZ", "WxqzKtRbvPmJh"]
    assert len(set(Mined(f"{id_}: removed" for id_ in ids).ids)) == 1


def churn(count):
    generator = random.Random(5)
    return [f"session opened for {letters(generator, 7)}" for _ in range(count)]


def test_order_and_files_change_nothing():
    lines = [line for line, _ in own_set.labelled_lines(seed=3)] + churn(100)
    expected = dict(zip(lines, Mined(lines).ids, strict=True))
    for other in (lines[::-1], random.Random(1).sample(lines, len(lines))):
        assert dict(zip(other, Mined(other).ids, strict=True)) == expected
    pipeline = new_pipeline()
    for file in range(50):
        pipeline.feed(f"{file}.log", as_chunk(lines[file::50]))
    pipeline.finish()
    assert {c.id for c in pipeline.dendrogram.table.clusters.values()} == set(expected.values())


def test_what_one_file_has_taught_serves_the_next():
    pipeline, lines = new_pipeline(online=True), churn(10_000)
    for file in range(500):
        pipeline.feed(f"pod{file}.log", as_chunk(lines[file::500]))
    pipeline.finish()
    assert len(pipeline.ledger.shapes) < 30
    assert len(pipeline.scanner.forms.readings) < 60
    assert len(pipeline.dendrogram.table.clusters) == 1


def test_match_agrees_with_add():
    lines = [line for line, _ in own_set.labelled_lines(seed=4)]
    miner, given = Miner(engine="dendrogram"), []
    for line in random.Random(2).sample(lines, len(lines)):
        foreseen, label = miner.match(line), miner.add(line)
        assert not foreseen or miner.resolve(foreseen.cluster) == label.cluster, line
        given.append((line, label.cluster))
    miner.clusters()
    for line, cluster in given:
        assert miner.match(line).cluster == miner.resolve(cluster), line


def test_the_tree_is_rebuilt_in_the_background():
    pipeline, parts = new_pipeline(online=True), ("page", "name", "route", "block", "file", "query")
    for part in parts:
        pipeline.feed("app.log", as_chunk([f"the {part} cache was cleared"]))
        pipeline.flush("app.log")
        pipeline.sync()
    clusters, deadline = pipeline.dendrogram.table.clusters, time.monotonic() + 30
    assert len(clusters) > 1
    while len(clusters) > 1 and time.monotonic() < deadline:
        pipeline.maintain()
        time.sleep(0.01)
    assert [cluster.template for cluster in clusters.values()] == ["the <*> cache was cleared"]


def test_new_settings_regroup_a_state_even_after_a_run_without_the_tree():
    store, counts = Store.in_memory(), []
    for engine, cut in (("dendrogram", 0.7), ("lda", 0), ("dendrogram", 0)):
        pipeline = new_pipeline(online=True, store=store, engine=engine, clusters__cut=cut)
        pipeline.feed("app.log", as_chunk(["disk check ran", "disk check waits", "disk check due"]))
        pipeline.finish()
        pipeline.commit()
        counts += [len(pipeline.dendrogram.table.clusters)] if pipeline.dendrogram else []
    assert counts == [1, 3]
