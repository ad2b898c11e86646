import json

import pytest

from logtopics import Miner
from logtopics.signals.values import slowdowns, standing_out
from tests.queries.asking import ask, run, write_log
from tests.values import logs
from tests.values.logs import START, kept, places_of, stamp

SINCE = f"--since={stamp(3240)}"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    requests = logs.requests(3600, broken="/api/cart", slow="/orders/{}", since=3240)
    lines = [logs.plain(*request).replace(" INFO", "") for request in requests]
    victims = [(100, "convert"), (900, "convert"), (3400, "postgres")]
    kills = [f"{stamp(at)} Out of memory: Killed process {at} ({name})" for at, name in victims]
    run("scan", write_log(folder / "app.log", sorted(lines + kills)), "--state", folder / "state")
    return f"--state={folder / 'state'}"


def test_changes_names_the_broken_route_the_slow_one_and_the_new_victim(shop):
    whys = {row["kind"]: row["why"] for row in ask("changes", SINCE, shop)["changes"]}
    assert "% are /api/cart, usually" in whys["surging"]
    assert whys["slow"].startswith("/orders/<*>: p50 is 2 s, usually 1")
    assert "postgres" in whys["new"] or "first seen" in whys["new"]


def test_show_gives_a_period_beside_the_time_before(shop):
    (cluster,) = ask("clusters", "--text", "2xx", shop)["clusters"]
    route, duration = ask("show", cluster["id"], SINCE, shop)["wildcards"]
    assert "/api/cart" in [value["value"] for value in route["before"]["values"]]
    assert "/api/cart" not in [value["value"] for value in route["values"]]
    assert duration["unit"] == "ms" and duration["p95"] == pytest.approx(2020, rel=0.03)
    assert duration["before"]["p95"] < 40 and duration["routes"][0]["route"] == "/orders/<*>"
    assert "before: p50 12 ms" in run("show", cluster["id"], SINCE, shop)


def test_text_finds_the_clusters_that_held_a_value_in_the_period(shop):
    def found(*flags):
        return len(ask("clusters", "--text", "API/cart", *flags, shop)["clusters"])

    assert (found(), found(SINCE)) == (2, 1)


def judged(requests, text="2xx"):
    store = kept([logs.plain(*request) for request in requests]).store
    periods = ((START + 3240, START + 3600), (START, START + 3240))
    now, before = (list(places_of(store, text, *period).values()) for period in periods)
    return [slow.route for slow in slowdowns(now, before)], standing_out(now, before)


@pytest.mark.parametrize("seed", range(5))
def test_steady_traffic_has_nothing_to_tell(seed):
    assert judged(logs.requests(3600, seed=seed)) == ([], [])


def test_more_requests_for_a_route_that_was_always_slow_are_no_slowdown():
    usual = logs.requests(3240, slow="/report", routes=("/", "/a", "/b") * 10 + ("/report",))
    late = logs.requests(360, slow="/report", routes=("/", "/report", "/report"))
    slow, (standout,) = judged([*usual, *((3240 + second, *rest) for second, *rest in late)])
    assert (slow, standout.value) == ([], "/report")


def test_all_routes_slowing_are_one_slowdown():
    requests = [(at, *rest, ms + 900 * (at >= 3240)) for at, *rest, ms in logs.requests(3600)]
    assert judged(requests)[0] == [None]


@pytest.mark.parametrize("online", [[], ["--online"]])
def test_label_gives_each_lines_values(tmp_path, online):
    names = [a + b + "q" for a in "bkzvx" for b in "aoujqwfgpz"] * 2
    rows = [(name, f"192.0.2.{n}:22", f"/srv/é{n}") for n, name in enumerate(names)]
    lines = [f"{stamp(0)} INFO user {a} from {b} password=hunter2 sent {c}" for a, b, c in rows]
    text = run("label", "--values", *online, write_log(tmp_path / "app.log", lines))
    labels = list(map(json.loads, text.splitlines()))
    assert len(labels) == len(lines) and "hunter2" not in text
    for label, line in zip(labels, lines, strict=True):
        rebuilt = label["template"].replace("<*>", "{}").format(*label["values"])
        assert line.replace("hunter2", "<redacted>").endswith(rebuilt)
    assert labels[-1]["values"][:2] == list(rows[-1][:2])


def test_the_api_gives_a_lines_values_and_may_keep_them(tmp_path):
    miner = Miner(keep_values=True)
    for name in ("ann", "bob", "ann", "ann", "ann"):
        miner.add(f"Invalid user {name} from 192.0.2.1")
    assert miner.values("Invalid user cy from 192.0.2.9") == ["cy", "192.0.2.9"]
    assert miner.values("something else entirely") is None
    miner.save(tmp_path)
    detail = ask("show", miner.clusters()[0].id, f"--state={tmp_path}")
    assert detail["wildcards"][1]["values"] == [{"value": "192.0.2.1", "count": 5}]
