import sqlite3
import time
from contextlib import closing

import numpy as np
import pytest

from logtopics.errors import LogtopicsError
from logtopics.state import history
from logtopics.state.examples import read_examples
from logtopics.state.schema import CELL
from logtopics.state.writer import Store, StoreFull
from tests.mining import as_chunk, new_pipeline

NOW = int(time.time())
DAY = 86400


def dated(seconds, text):
    return f"{time.strftime('%FT%TZ', time.gmtime(seconds))} {text}"


def feed(pipeline, lines):
    pipeline.feed("app.log", as_chunk(lines))
    pipeline.flush("app.log")
    pipeline.commit()


def cells(pipeline):
    rows = pipeline.store.connection.execute("SELECT cells FROM history")
    return np.frombuffer(b"".join(row for (row,) in rows), CELL)


def totals(pipeline):
    series = pipeline.ledger.series
    return int(series["count"].sum()), int(series["count"][series["shape"] == 0].sum())


def test_an_open_message_survives_a_restart_and_is_counted_once(tmp_path):
    parts = [
        "2026-03-04 12:30:45 ERROR request failed",
        "java.io.IOException: no",
        "\tat a.B.c(B.java:1)",
    ]
    for part in parts:
        with closing(Store.open(tmp_path)) as store:
            pipeline = new_pipeline(online=True, store=store)
            pipeline.feed("app.log", as_chunk([part]))
            pipeline.commit()
    with closing(Store.open(tmp_path)) as store:
        pipeline = new_pipeline(online=True, store=store)
        feed(pipeline, [])
    assert [shape.text for shape in pipeline.ledger.shapes.values()] == [
        "request failed [IOException]"
    ]
    assert (pipeline.ledger.lines, totals(pipeline)) == (3, (1, 0))


def test_a_failed_commit_is_made_up_for(tmp_path):
    with closing(Store.open(tmp_path)) as store:
        pipeline = new_pipeline(online=True, store=store, engine="both")
        feed(pipeline, [dated(NOW, "first")])
        store.connection.execute("PRAGMA max_page_count = 1")
        with pytest.raises(StoreFull):
            feed(pipeline, [dated(NOW - 60 * n, "later") for n in range(5000)])
        store.connection.execute("PRAGMA max_page_count = 100000")
        pipeline.commit()
        again = new_pipeline(store=store, engine="both")
        assert totals(again) == (5001, 0)
        assert cells(again)["count"].sum() == 5001


def test_retention_counts_back_from_the_newest_plausible_time():
    pipeline = new_pipeline(online=True)
    times = [NOW - 400 * DAY, NOW - 320 * DAY, NOW - 300 * DAY, NOW + 900 * DAY]
    feed(pipeline, [dated(seconds, "tick") for seconds in times])
    assert sorted(cells(pipeline)["minute"]) == [seconds // 60 for seconds in times[1:]]
    assert totals(pipeline) == (4, 0)


def test_older_history_becomes_hourly_and_keeps_its_sums(monkeypatch):
    monkeypatch.setattr(history, "FINE_CELLS", 100)
    pipeline = new_pipeline(online=True)
    for minute in range(600):
        feed(pipeline, [dated(NOW - 60 * (600 - minute), "tick")] * 2)
    stored = cells(pipeline)
    assert stored["count"].sum() == 1200
    assert len(stored) < 200
    assert np.isin(NOW // 60 - np.arange(1, 100), stored["minute"]).all()


def test_stale_shapes_make_room_and_totals_stay(tmp_path):
    words = "disk fan pump queue spool cache route table".split()
    with closing(Store.open(tmp_path)) as store:
        flags = {"engine": "both", "limits__shapes": 16, "limits__series": 10}
        pipeline = new_pipeline(online=True, store=store, **flags)
        feed(pipeline, [dated(NOW - 90 * DAY, word) for word in words[1:]])
        feed(pipeline, [dated(NOW - 3600 * hour, words[0]) for hour in range(24)])
        pipeline.maintain()
        feed(pipeline, [dated(NOW, "fan")])
        again = new_pipeline(store=store, **flags)
    assert sorted(c.template for c in again.dendrogram.table.clusters.values()) == sorted(words)
    assert totals(again) == (32, 0)


def test_stale_series_are_freed_under_a_source_that_comes_back():
    pipeline = new_pipeline(online=True, limits__series=10)
    for host in range(9):
        pipeline.feed(f"old{host}.log", as_chunk([dated(NOW - 90 * DAY, "tick")]))
        pipeline.flush(f"old{host}.log")
    feed(pipeline, [dated(NOW - 3600 * hour, "tock") for hour in range(24)])
    pipeline.maintain()
    pipeline.feed("old8.log", as_chunk([dated(NOW, "tock")]))
    pipeline.finish()
    pipeline.commit()
    assert totals(pipeline) == (34, 0)
    assert np.count_nonzero(pipeline.ledger.series["count"]) == 3
    assert {origin for _, origin, _ in read_examples(pipeline.store.connection, 1)} == {0}


def test_the_expired_series_of_removed_shapes_become_one_for_each_source(tmp_path):
    names = [f"q{a}{b}z" for a in "bcdfghjklmnpqrstvwxz" for b in "bcdfg"]
    old = [dated(NOW - 90 * DAY + 600 * n, f"tick for {name}") for n, name in enumerate(names)]
    with closing(Store.open(tmp_path)) as store:
        pipeline = new_pipeline(online=True, store=store, engine="both", limits__shapes=100)
        for source, lines in (("one.log", old), ("other.log", old[:7])):
            pipeline.feed(source, as_chunk(lines))
            pipeline.close_source(source)
        feed(pipeline, [dated(NOW - 3600 * hour, "tock") for hour in range(24)])
        pipeline.finish()
        assert np.count_nonzero(pipeline.ledger.series["count"]) > 20
        pipeline.maintain()
        pipeline.commit()
        again = new_pipeline(online=True, store=store, engine="both", limits__shapes=100)
    ledger, runs = again.ledger, again.topics.timeline().runs
    kept = ledger.series[["origin", "count", "first", "last"]][ledger.series["count"] > 0].tolist()
    start = NOW - 90 * DAY
    assert sorted((ledger.origins.keys[origin].source, *rest) for origin, *rest in kept) == [
        ("app.log", 24, NOW - 23 * 3600, NOW),
        ("one.log", 100, start, start + 99 * 600),
        ("other.log", 7, start, start + 6 * 600),
    ]
    old_runs = runs[runs["first"] < NOW - DAY]
    assert old_runs["count"].sum() == 107 and ledger.series["count"][old_runs["series"]].all()


def test_ids_outlast_a_run_without_the_dendrogram():
    store, ids = Store.in_memory(), []
    for engine in ("both", "lda", "both"):
        pipeline = new_pipeline(online=True, store=store, engine=engine)
        feed(pipeline, ["tick"])
        ids += (
            [c.id for c in pipeline.dendrogram.table.clusters.values()] if engine == "both" else []
        )
    assert ids == [ids[0]] * 2


def test_examples_begin_with_the_first_message_and_end_with_the_latest():
    pipeline = new_pipeline(online=True)
    feed(pipeline, [dated(NOW - 1000 + n, f"tick {n}") for n in range(1000)])
    examples = read_examples(pipeline.store.connection, 1)
    assert 4 < len(examples) <= 8
    assert examples[-1][0] > NOW - 62
    assert examples[0][0] == pipeline.ledger.series["first"][1]


def test_in_a_backlog_the_later_examples_of_a_shape_wait_for_its_end():
    pipeline = new_pipeline(online=True)
    for start in (NOW - 1000, NOW - 500):
        pipeline.feed("app.log", as_chunk(dated(start + n, f"tick {n}") for n in range(400)))
        pipeline.flush("app.log")
        pipeline.commit(most_examples=0)
    times = [time for time, *_ in read_examples(pipeline.store.connection, 1)]
    assert (times[0], times[-1] < NOW - 500) == (NOW - 1000, True)
    pipeline.commit()
    assert read_examples(pipeline.store.connection, 1)[-1][0] > NOW - 162


def test_a_commit_with_room_for_few_examples_takes_those_that_have_waited_longest():
    def latest():
        return [read_examples(pipeline.store.connection, shape)[-1][0] for shape in (1, 2, 3)]

    pipeline = new_pipeline(online=True)
    feed(pipeline, [dated(NOW - 900, word) for word in ("tick", "tock", "tack")])
    for word in ("tack", "tick", "tock"):
        pipeline.feed("app.log", as_chunk([dated(NOW, word)]))
        pipeline.flush("app.log")
    pipeline.commit(most_examples=1)
    assert latest() == [NOW - 900, NOW - 900, NOW]
    pipeline.commit(most_examples=1)
    assert latest() == [NOW, NOW - 900, NOW]


def test_a_later_format_and_a_foreign_file_are_refused_untouched(tmp_path):
    Store.open(tmp_path).close()
    for pragma, cause in (("user_version = 99", "upgrade"), ("application_id = 1", "not a")):
        with closing(sqlite3.connect(tmp_path / "state.db")) as connection:
            connection.execute(f"PRAGMA {pragma}")
        before = (tmp_path / "state.db").read_bytes()
        with pytest.raises(LogtopicsError, match=cause):
            Store.open(tmp_path)
        assert (tmp_path / "state.db").read_bytes() == before
