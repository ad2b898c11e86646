import json
import shutil
import subprocess

import pytest

from logtopics.tokens.vocabulary import listed_words
from tests.metrics.exporting import syslog

BUCKETS, LEADING = "logtopics_cluster_duration_seconds_bucket", "logtopics_cluster_value_messages"
KILLED = "Out of memory: Killed process 4{0} ({1}) total-vm:{0}00kB, UID:0"


@pytest.mark.parametrize("engine", ["both", "lda"])
@pytest.mark.parametrize("usual", ["convert", "python3"])
@pytest.mark.parametrize("victim", ["postgres", "php8"])
def test_a_new_victim_is_new_once(new_host, engine, usual, victim):
    host = new_host(engine=engine, metrics__text="full")
    assert len(host.log(*(KILLED.format(n, usual) for n in range(12)))) == 1
    host.restart()
    (novelty,) = host.log(KILLED.format(7, victim))
    assert victim in novelty["subject"] + novelty["template"]
    host.restart()
    assert not host.log(KILLED.format(8, victim), KILLED.format(9, usual))


def test_a_default_scrape_names_a_well_known_victim(host):
    host.log(KILLED.format(1, "convert"), KILLED.format(2, "convert"))
    (novelty,) = host.log(KILLED.format(3, "postgres"))
    assert novelty["subject"] == "postgres"


def test_one_message_is_one_novelty_whatever_it_brings(host):
    def crash(route, exception):
        trace = ("Traceback (most recent call last):", '  File "a.py", line 1, in f', exception)
        return [syslog(line) for line in (f"error: exception on {route} [GET]", *trace)]

    host.feed(crash("/search", "KeyError: 'sku'") * 12)
    assert len(host.feed(crash("/cart", "ValueError: no price"))) == 1
    assert len(host.feed(crash("/cart", "ValueError: no price") * 30)) == 0
    assert len(host.feed(crash("/login", "KeyError: 'name'"))) == 1


def test_a_new_host_in_an_error_is_new_and_stays_out_of_a_default_scrape(host):
    host.log(*["error: cannot connect to host postgres"] * 12)
    (novelty,) = host.log("error: cannot connect to host redis")
    assert "redis" not in str(novelty)


def test_what_routine_messages_held_does_not_vouch_for_an_error(host):
    line = "2026-03-04 10:00:00 {} lookup of {} returned nothing"
    host.feed([line.format("INFO", f"gud{a}{b}do") for a in "aeiou" for b in "bdfgklmnp"])
    assert len(host.feed([line.format("ERROR", "database")] * 12)) == 1
    assert len(host.feed([line.format("ERROR", "cache")])) == 1


def test_a_new_value_of_a_field_is_new(host):
    def failure(queue):
        return json.dumps({"level": "error", "msg": "cannot publish", "queue": queue})

    assert len(host.feed([failure("mail")] * 4)) == 1
    assert len(host.feed([failure("billing")])) == 1
    assert not host.feed([failure("billing"), failure("mail")])


@pytest.mark.parametrize(
    ("statement", "usual", "others"),
    [
        ("Failed password for {} from 192.0.2.1 port 22", "root", ["oracle", "web1"]),
        ("error: bad handshake from {} dropped", "a.example.net", ["b.example.org"]),
        ("error: the peer {} hung up", "192.0.2.1", ["192.0.2.2"]),
        ("error: worker {} died", "4711", ["4712", "a93f02bc77"]),
        ("served the file {} again", "/a", ["/b"]),
    ],
)
def test_strangers_numbers_and_routine_values_are_not_new(host, statement, usual, others):
    host.log(*[statement.format(usual)] * 50)
    assert not host.log(*map(statement.format, others))


def test_a_place_that_has_held_many_stays_silent(host):
    host.log(*[f"error: cannot read /srv/{name}" for name in sorted(listed_words())[:20] * 20])
    assert not host.log("error: cannot read /srv/zone")


def test_a_duration_is_a_histogram_in_seconds(host):
    host.log(*(f"rendered the page in {ms} ms" for ms in (5, 40, 40, 3000)), "retry every 5 s")
    buckets = {sample.labels["le"]: sample.value for sample in host.samples(BUCKETS)}
    assert [buckets[le] for le in ("0.005", "0.025", "0.05", "2.5", "+Inf")] == [1, 1, 3, 3, 4]
    (total,) = host.samples("logtopics_cluster_duration_seconds_sum")
    assert total.value == pytest.approx(3.085)
    if shutil.which("promtool"):
        subprocess.run(["promtool", "check", "metrics"], input=host.scrape().encode(), check=True)


def leading(host):
    host.restart()  # a refresh is otherwise put off for a moment
    return {sample.labels["value"]: sample.value for sample in host.samples(LEADING)}


def test_errors_export_their_leading_values(host):
    routes = ["/api/cart"] * 15 + [f"/orders/{n}" for n in range(4)] + ["/search"]
    host.log(*(f"request path={route} status=502" for route in routes), "request path=/help done")
    assert leading(host) == {"/api/cart": 15, "/orders/<*>": 4, "502": 20}


@pytest.mark.parametrize("name", ["zelda", "mark", "z.quinn7", "zelda@example.org", "192.0.2.9"])
def test_no_name_shows_in_a_default_scrape(new_host, name):
    lines = [
        f"error: GET /users/{name}/cart failed",
        f"error: GET /customers/{name} timed out",
        f"error: cannot open /home/{name}/notes",
        f"error: the quota of user {name} is used up",
        f'level=error msg="cannot bill" customer={name} owner="{name} {name}"',
    ]
    hosts = [new_host(metrics__text=text) for text in ("common", "none", "full")]
    for host in hosts:
        host.log(*[line.replace(name, "other") for line in lines] * 10)
        host.log(*lines * 10)
    assert [name in str(leading(host)) + host.scrape() for host in hosts] == [False, False, True]


def test_values_stay_within_the_budget_of_series(new_host):
    host, words = new_host(metrics__max_series=200, engine="dendrogram"), sorted(listed_words())
    lines = (f"error: {' '.join(words[n::211][:5])} /api/cart in 5 ms" for n in range(100))
    host.log(*lines)
    values = len(leading(host))
    host.log(*(f"error: {' '.join(words[n::211][:5])} /api/cart in 5 ms" for n in range(100)))
    names = ("messages_total", "duration_seconds_sum", "duration_seconds_count")
    exported = sum(len(host.samples(f"logtopics_cluster_{name}")) for name in names)
    exported += len(host.samples(BUCKETS)) + len(host.samples(LEADING))
    assert values and host.samples(BUCKETS)
    assert exported == host.samples("logtopics_series")[0].value <= 200


def test_a_label_shows_the_class_of_a_status(host):
    host.log("request completed status=503")
    assert 'template="request completed status=5xx"' in host.exporter.render()


def test_a_turn_whose_only_duration_is_no_number_adds_none(host):
    host.log("the job took 25 ms")
    host.log("the job took 0025 ms")
    assert [own.value for own in host.samples("logtopics_cluster_duration_seconds_count")] == [1]


def test_a_new_value_is_judged_after_a_like_shape_has_been_removed(host):
    line = "error: the unit {} cannot read /srv/{}"
    host.log(*[line.format(unit, "cart") for unit in ("zorblat", "quimby")] * 30)
    first, second = host.pipeline.ledger.shapes
    host.pipeline._remove_shapes({first: second})
    assert len(host.log(line.format("quimby", "orders"))) == 1


def test_a_line_of_code_that_a_deploy_moves_is_no_news(host):
    def warning(line):
        return json.dumps({"level": "warn", "caller": f"srv/pool.go:{line}", "msg": "pool is low"})

    assert len(host.feed([warning(88)] * 30)) == 1
    assert not host.feed([warning(93)])


def test_a_new_host_name_is_news_only_where_the_others_recur(host):
    line = "warning: hostname {}.example.net does not resolve"
    assert len(host.log(line.format("alpha"))) == 1
    assert not host.log(line.format("kappa"))
    host.log(*[line.format("alpha")] * 30)
    assert len(host.log(line.format("omega"))) == 1


def test_a_path_that_a_client_asks_for_is_no_news(host):
    line = 'error: open() "/srv/{}" failed, client: 192.0.2.1'
    host.log(*[line.format("favicon.ico")] * 30)
    assert not host.log(line.format("wp-login.php"))
