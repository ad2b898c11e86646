import json
import random
import re
import sqlite3
from collections import Counter

import numpy as np
import pytest

from logtopics.state.snapshot import Snapshot
from logtopics.state.writer import Store, StoreFull
from logtopics.values import keeper
from logtopics.values.reader import ValueReader
from tests.mining import as_chunk, new_pipeline
from tests.values import logs
from tests.values.logs import START, kept, places_of, route_and_duration, stamp


def word(number):
    return "q" + "".join("bcfghjkpvwxz"[number // 12**place % 12] for place in range(6))


def without_ids(route):
    return re.sub(r"/\d+", "/<*>", route)


@pytest.mark.parametrize("style", logs.STYLES)
def test_routes_and_durations_agree_with_a_plain_count(style):
    requests = [request for request in logs.requests(3000) if request[2] == 200]
    lines = [style(*request) for request in requests]
    store = kept(*(lines[at : at + 7] for at in range(0, len(lines), 7))).store
    for since, until in ((0, 3000), (600, 720)):
        own = [request for request in requests if since <= request[0] < until]
        route, duration = route_and_duration(places_of(store, "", START + since, START + until))
        assert route.counts == Counter(without_ids(request[1]) for request in own)
        for share in (0.5, 0.95):
            exact = np.quantile([r[3] / 1000 for r in own], share, method="inverted_cdf")
            assert duration.numbers.quantile(share) == pytest.approx(exact, rel=1 / 64)
        assert {name: own.total for name, own in duration.by_route.items()} == route.counts


def test_words_count_whether_a_shape_or_a_mask_holds_them():
    names = [word(n) for n in range(300)] + ["nightly"] * 40
    names = names + ["hourly"] * 90 + names
    pipeline = kept([f"{stamp(0)} INFO started the job {name} on time" for name in names])
    assert len(pipeline.ledger.shapes) < 100
    assert places_of(pipeline.store)[1].counts.most_common(2) == [("hourly", 90), ("nightly", 80)]


@pytest.mark.parametrize(
    ("texts", "median"),
    [
        (["took 850us", "took 1.5ms", "took 1m30s"], 0.0015),
        (["done in 3 seconds", "done in 5 seconds", "done in 4 seconds"], 4),
        (["duration: 12.5 ms"] * 3, 0.0125),
        (["sent len: 9 time: 0.25", "sent len: 9 time: 2e-05", "sent len: 9 time: 0.5"], 0.25),
        (["took 25 ms", "took 7,725 ms", "took 1,007,725 ms"], 7.725),
        (["served responseTime=25.625"] * 3, 25.625),  # of no known unit
        (["saved elapsedMicros=40"] * 3, 40e-6),
    ],
)
def test_a_duration_is_known_by_its_unit(texts, median):
    *_, place = places_of(kept([f"{stamp(0)} INFO {text}" for text in texts]).store).values()
    assert place.kind.is_timing and place.numbers.total == 3
    assert place.numbers.quantile(0.5) == pytest.approx(median)


@pytest.mark.parametrize(
    ("line", "field"),
    [
        (
            "192.0.2.1:5 [04/Mar/2026:12:30:45.1] web shop/a 0/0/1/{0}/{0} 200 77 - - ---- "
            '1/1/0/0/0 0/0 "GET /a HTTP/1.1"',
            "time_ms",
        ),
        ('[2026-03-04T12:30:45.1Z] "GET /a HTTP/2" 200 - 0 77 {} 1 "-" "curl"', "time_ms"),
        (
            "[pid: 7|app: 0|req: 1/1] 192.0.2.1 () {{4 vars in 81 bytes}} "
            "[Wed Mar  4 12:30:45 2026] GET /a => generated 77 bytes in {} msecs (HTTP/1.1 200)",
            "time_ms",
        ),
        ('[GIN] 2026/03/04 - 12:30:45 | 200 | {:5}ms | 192.0.2.1 | GET "/a"', "duration"),
    ],
)
def test_a_requests_duration_is_read_however_many_digits_it_has(line, field):
    durations = places_of(kept([line.format(ms) for ms in (5, 640, 640, 12_000)]).store)[field]
    quantiles = [durations.numbers.quantile(share) for share in (0.25, 0.5, 1)]
    assert quantiles == pytest.approx([0.005, 0.64, 12], rel=1 / 64)


def test_an_exceptions_message_is_a_value():
    trace = ["Traceback (most recent call last):", '  File "a.py", line 1, in f', "    f()"]
    keys = ["sku", "sku", "price"]
    lines = [n for k in keys for n in (f"{stamp(0)} ERROR crashed", *trace, f"KeyError: '{k}'")]
    counts = places_of(kept(lines).store)["exception"].counts
    assert counts == {"KeyError: 'sku'": 2, "KeyError: 'price'": 1}


def test_identifiers_leave_the_state_flat_and_a_late_value_is_still_found():
    def lines(count):
        rng = random.Random(0)
        ids = [f"{rng.getrandbits(64):x}0a" for _ in range(count)]
        return [f"{stamp(0)} INFO opened cart {name}" for name in ids]

    small, large = (kept(lines(count)).store for count in (2000, 100_000))
    assert len(logs.stored_bytes(large)) == len(logs.stored_bytes(small))
    assert places_of(large)[1].is_identifier
    late = kept(lines(5000), [f"{stamp(60)} INFO opened cart a1b2"] * 500).store
    assert 500 - 48 <= places_of(late)[1].counts["a1b2"] <= 500


def test_a_backlog_is_sampled_but_not_its_errors(monkeypatch):
    monkeypatch.setattr(keeper, "UNSAMPLED", 0)
    requests = [(second // 20, *rest) for second, *rest in logs.requests(30_000)]
    store = kept([logs.plain(*request).replace(" INFO", "") for request in requests]).store
    for status, tolerance in ((200, 0.15), (500, 0)):
        exact = Counter(without_ids(r[1]) for r in requests if r[2] == status)
        route, _ = route_and_duration(places_of(store, f"{status // 100}xx"))
        assert route.counts == pytest.approx(exact, rel=tolerance)
        assert (route.counts == exact) == (status == 500)


@pytest.mark.parametrize(
    "line",
    [
        "login ok user=ann password={}",
        'level=info msg="signed in" token={}',
        '{{"level":"info","msg":"signed in","api_key":"{}"}}',
        "connecting to postgres://shop:{}@db/orders now",
        "GET /reset?token={} done",
    ],
)
@pytest.mark.parametrize("secret", ["Xk29fjq8Lm{}", "482913{}"])
def test_no_secret_is_stored(line, secret):
    pipeline = kept([line.format(secret.format(n % 30)) for n in range(300)])
    assert secret[:6].encode() not in logs.stored_bytes(pipeline.store)
    assert not any(place.numbers.total for place in places_of(pipeline.store).values())


def test_a_secret_among_harmless_values_is_not_stored():
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    names = ["web1", "web2", token, token, "web1"]
    store = kept([f"fetched the list for {name} again" for name in names]).store
    assert token.encode() not in logs.stored_bytes(store)
    assert places_of(store)[1].counts == {"web1": 2, "web2": 1}


@pytest.mark.parametrize(
    ("line", "harmless", "secret"),
    [
        ("renewed the token {} today", "7", "Xk29fjq8LmPq7Rt5"),
        ("ran mariadb {} now", "-h10.0.0.1", "-phunter22"),
        ("read {} as set", "retry1=ab3", "password1=hunter22"),
        ("read {} as set", "web1", "https://shop:hunter22@db.example.org/x"),
        ("the {} now", "limit1 is ab5", "db1_password is hunter22"),
        ("paid with {} today", "1234 5678 9012 3456", "4111 1111 1111 1111"),
    ],
)
def test_a_place_that_began_harmless_takes_no_secret(line, harmless, secret):
    store = kept([line.format(harmless)] * 5, [line.format(secret)] * 5).store
    names = store.connection.execute("SELECT text FROM value_names").fetchall()
    assert not any(secret[-4:] in name for (name,) in names)


def test_values_are_committed_with_the_counts(tmp_path, monkeypatch):
    def log(pipeline, count):
        pipeline.feed("app.log", as_chunk([logs.as_json(0, "/a", 200, 5)] * count))
        pipeline.flush("app.log")

    def fail(self):
        raise StoreFull("full") from sqlite3.OperationalError()

    first = new_pipeline(True, Store.open(tmp_path))
    log(first, 3)
    with monkeypatch.context() as patched, pytest.raises(StoreFull):
        patched.setattr("logtopics.state.staging.Staging.save", fail)
        first.commit()
    log(first, 4)
    first.commit()
    log(first, 100)  # lost, as in a crash
    first.store.close()
    second = new_pipeline(True, Store.open(tmp_path))
    log(second, 2)
    second.sync()
    live = ValueReader.of_pipeline(second).between(START, START + 60)
    places = live.places("request done", np.flatnonzero(second.ledger.series["count"]))
    assert [place.counts for place in places if place.key == "path"] == [{"/a": 9}]
    second.commit()
    assert places_of(second.store)["path"].counts == {"/a": 9}
    second.store.close()


def test_a_state_without_values_opens_and_starts_to_keep_them():
    store = kept([f"{stamp(0)} INFO read /a"]).store
    for table in ("value_places", "value_names", "value_history"):
        store.connection.execute(f"DROP TABLE {table}")
    assert not places_of(store)[1].counts
    assert places_of(kept([f"{stamp(0)} INFO read /b"], store=store).store)[1].counts == {"/b": 1}


def test_names_and_places_are_capped_and_the_busy_ones_stay(monkeypatch):
    monkeypatch.setattr(keeper, "MOST_NAMES", 100)
    monkeypatch.setattr(keeper, "MOST_PLACES", 40)
    busy = [f"{stamp(0)} INFO served /busy"] * 50

    def others(n):
        fields = (
            {"time": stamp(0), "msg": "tick " + "ab"[n % 2], word(n): f"v{v}"} for v in range(9)
        )
        return list(map(json.dumps, fields))

    store = kept(*(busy + others(n) for n in range(60))).store
    for table, most in (("value_names", 120), ("value_places", 40)):
        assert store.connection.execute(f"SELECT count(*) FROM {table}").fetchone()[0] <= most
    assert places_of(store, "served")[1].counts == {"/busy": 3000}


def test_old_values_are_kept_by_the_hour_and_then_expire(monkeypatch):
    monkeypatch.setattr(keeper, "TABLE", keeper.TABLE._replace(fine_cells=10))
    lines = [f"{stamp(minute * 60)} INFO served /a" for minute in range(300)]
    store = kept(lines, limits__retention="3h").store
    assert places_of(store, "", START + 7260, START + 7320)[1].counts == {"/a": 60}
    assert not places_of(store, "", START, START + 60)[1].counts


def test_forgetting_a_cluster_deletes_its_values(tmp_path):
    pipeline = kept([f"{stamp(0)} INFO mailed /home/zelda/inbox"], store=Store.open(tmp_path))
    (cluster,) = Snapshot(pipeline.store.connection).clusters.ids
    with sqlite3.connect(pipeline.store.path) as other:
        other.execute("INSERT INTO records VALUES ('forgotten', ?, '')", (cluster.encode(),))
    other.close()
    names = "SELECT text FROM value_names"
    assert pipeline.store.connection.execute(names).fetchall() == [("/home/zelda/inbox",)]
    pipeline.tidy()
    pipeline.commit()
    assert not pipeline.store.connection.execute(names).fetchall()
    pipeline.store.close()


@pytest.mark.parametrize("seed", range(3))
def test_any_damage_to_a_line_leaves_the_counts_sane(seed):
    rng, lines = random.Random(seed), []
    noise = [
        b'"',
        b"\\",
        b"{",
        b"}",
        b"=",
        b" ",
        b"/",
        b"\xff",
        b"\x1f",
        b"9" * 70,
        b"/a" * 300,
        b"",
    ]
    for request in logs.requests(300, seed=seed):
        line = bytearray(rng.choice(logs.STYLES)(*request).encode())
        for _ in range(rng.randrange(4)):
            at = rng.randrange(len(line) + 1)
            line[at : at + rng.choice((0, 1, 9, 200))] = rng.choice(noise)
        lines.append(bytes(line) + b"\n")
    snapshot = Snapshot(kept(*lines[:50], b"".join(lines[50:])).store.connection)
    period = ValueReader.of_snapshot(snapshot).between(0, 1 << 36)
    counted = 0
    for row, template in enumerate(snapshot.clusters.templates):
        for place in period.places(template, np.flatnonzero(snapshot.cluster_of_series == row)):
            assert isinstance(place.key, str) or place.counts.total() <= place.messages
            counted += place.counts.total()
    assert counted > 300


def test_forgetting_a_shape_leaves_the_values_of_one_that_it_starts_with():
    pipeline = kept(["request 1 failed", "request 1 failed [retry budget]"])
    pipeline.values.forget({2})
    assert [place.pattern for place in pipeline.values.places.values()] == ["request <*> failed"]


def test_a_wildcard_that_shows_in_part_still_has_values():
    line = "accepted key from 192.0.2.{} with SHA256:abc{}def"
    lines = [f"{logs.stamp(n)} {line.format(n % 2, n % 3)}" for n in range(30)]
    client, key = places_of(kept(lines).store, "SHA256:<*>").values()
    assert client.counts == {"192.0.2.0": 15, "192.0.2.1": 15} and key.counts.total() == 30


def test_a_status_in_json_is_counted_once():
    places = places_of(kept(['{"msg": "request completed", "status": 200}'] * 3).store)
    assert places["status"].counts == {"200": 3}
