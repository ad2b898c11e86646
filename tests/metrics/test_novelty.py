import itertools
import random

import pytest

from logtopics.settings import load_settings
from logtopics.tokens.value_kinds import FEW
from logtopics.tokens.vocabulary import listed_words
from tests.metrics.exporting import NOVELTY

UNITS = ["".join(letters) + "d" for letters in itertools.product("bkz", "aou", "fgvx", "qj")]


@pytest.mark.parametrize("engine", ["both", "lda", "dendrogram"])
def test_an_error_logged_once_is_new_once(new_host, engine):
    host = new_host(engine=engine)
    assert not host.log("cache warmed in 12 ms", "listening on port 80")
    (novelty,) = host.log("error: checksum mismatch in block 7")
    assert novelty["template"] == "error: checksum mismatch in block <*>"
    before = host.samples(NOVELTY)
    host.restart()
    assert not host.log("error: checksum mismatch in block 8")
    assert host.samples(NOVELTY) == before


def test_only_the_first_start_learns_quietly(new_host):
    host = new_host(metrics__learning_period="1h")
    assert not host.log("error: checksum mismatch in block 7")
    host.restart(metrics__learning_period="1ms")
    assert not host.log("error: checksum mismatch in block 8")
    assert host.log("cannot open the journal")


@pytest.mark.parametrize("engine", ["both", "lda"])
@pytest.mark.parametrize(
    "statement",
    [
        "Failed password for {} from 192.0.2.1 port 22 ssh2",
        "Invalid user {} from 192.0.2.1",
        "error: {} has exceeded the mailbox quota",
        "login failed user={} reason=expired",
    ],
)
def test_a_new_name_is_not_news(new_host, engine, statement):
    host = new_host(engine=engine)
    assert host.log(statement.format("zelda"))
    for name in ("quentin", "admin", "xiomara", "git", "olga"):
        assert not host.log(statement.format(name)), name
        host.pipeline.rebuild()


@pytest.mark.parametrize(("known", "times"), [(1, 1), (15, 1), (20, 12), (30, 20)])
@pytest.mark.parametrize(
    "statement",
    [
        "Failed to start {}.service.",
        "Failed to start {} daemon.",
        "Failed to start {}",
        "{}.service: Failed with result 'exit-code'.",
    ],
)
def test_another_failing_unit_is_news(new_host, statement, known, times):
    host = new_host(metrics__learning_period="1h")
    for unit in UNITS[:known]:
        host.log(*[statement.format(unit)] * times, program="systemd")
    host.pipeline.rebuild()
    host.exporter.reconfigure(load_settings(None, {"metrics.learning_period": "0"}))
    assert not host.log(statement.format(UNITS[0]), program="systemd")
    assert len(host.log(statement.format("postfix"), program="systemd")) == 1
    assert not host.log(statement.format("postfix"), program="systemd")


def test_another_sentence_with_the_same_cause_is_news(host):
    cause = 'err="the pool has no free connection for this request"'
    assert host.log(f'"Cannot sync volumes" {cause}')
    assert host.log(f'"Cannot renew lease" {cause}')


def test_an_account_may_be_called_by_a_technical_word(host):
    assert host.log("Disconnected from invalid user rachel 192.0.2.1 port 22")
    for name in ("customer", "server", "data"):
        assert not host.log(f"Disconnected from invalid user {name} 192.0.2.1 port 22")
        assert f"user {name}" not in host.scrape()


def test_another_error_text_is_news(host):
    for text in ("Broken pipe", "Permission denied", "Bad address", "No space left on device"):
        assert len(host.log(f"write failed: {text}")) == 1
    assert not host.log("write failed: Broken pipe")


@pytest.mark.parametrize("engine", ["both", "lda"])
@pytest.mark.parametrize(
    ("statement", "first", "second"),
    [
        ("error: cannot connect to {}", "redis", "postgres"),
        ("error: cannot connect to {}", "zibble", "quorp"),
        ("error: upload rejected reason={}", "quota", "checksum"),
        ("error: timed out waiting for {}", "storage", "scheduler"),
        ("error: {} is not responding", "redis", "postgres"),
        ('{{"level": "error", "msg": "upload rejected", "queue": "{}"}}', "images", "billing"),
    ],
)
def test_a_second_value_is_news_at_once(new_host, engine, statement, first, second):
    host = new_host(engine=engine, metrics__text="full")
    assert host.log(statement.format(first))
    (novelty,) = host.log(statement.format(second))
    assert second in novelty["subject"] + novelty["template"]
    assert not host.log(statement.format(first), statement.format(second))


def test_names_that_never_repeat_soon_fall_silent(host):
    found = [len(host.log(f"error: cannot connect to {name}")) for name in UNITS]
    assert found == [1] * FEW + [0] * (len(UNITS) - FEW)


def test_a_flood_leaves_room_for_another_programs_error(new_host):
    host = new_host(metrics__max_series=100, engine="dendrogram")
    rng, words = random.Random(0), sorted(listed_words())
    flood = [f"{kind} " + " ".join(rng.sample(words, 6)) for kind in ("note", "error:") * 300]
    novelties = host.log(*flood)
    assert len(novelties) <= 51
    assert "other" in {novelty["cluster"] for novelty in novelties}
    (novelty,) = host.log("cannot open the journal", program="postgres")
    counts = host.by_cluster()
    assert counts[novelty["cluster"]] == 1
    assert sum(counts.values()) == 601
    assert len(host.samples("logtopics_cluster_messages_total")) <= 100


def test_no_counter_falls_or_jumps_when_clusters_merge(host):
    earlier = {}
    for total, name in enumerate(UNITS[:12], 1):
        host.log(f"{name} uploaded a report")
        host.pipeline.rebuild()
        counts = host.by_cluster()
        assert sum(counts.values()) == total
        assert all(counts[cluster] >= count for cluster, count in earlier.items())
        earlier = counts
    assert len(host.pipeline.dendrogram.table.clusters) == 1


def test_another_word_in_a_place_that_has_held_few_is_news(host):
    for peer in "database cache queue index gateway storage printer scheduler".split():
        (novelty,) = host.log(f"error: the pool cannot reach the {peer} today")
        assert peer in novelty["template"]
        host.pipeline.rebuild()
    assert len(host.pipeline.dendrogram.table.clusters) == 1


@pytest.mark.parametrize("reason", ["OOMKilled", "segfault", "ENOSPC", "deadlock"])
@pytest.mark.parametrize("order", [1, -1])
def test_no_learned_place_swallows_a_failure(host, reason, order):
    reasons = itertools.cycle(("Recycled", "Redeploy", "Rescale"))
    lines = [f"container exited name={name} reason={next(reasons)}" for name in UNITS[:60]]
    (novelty,) = host.log(*[*lines, f"container exited name=zed reason={reason}"][::order])
    assert novelty["level"] in ("error", "critical")
    assert sorted(host.by_cluster().values()) == [1, 60]


def test_another_query_is_not_news(host):
    queries = (
        "SELECT sum(price) FROM lines WHERE cart = 4",
        "UPDATE jobs SET tries = tries + 1",
        "DELETE FROM locks WHERE age > 60",
        "INSERT INTO visits (page) VALUES ('home')",
    )
    assert [len(host.log(f"warning: took 9 s: {query}")) for query in queries] == [1, 0, 0, 0]


def test_a_word_that_could_be_an_account_is_wording_elsewhere(host):
    assert host.log("backup job failed to start") and host.log("sync job failed to start")
