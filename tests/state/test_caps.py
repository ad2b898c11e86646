"""What has been learned is never the price of making room."""

import random

from logtopics.clusters import places
from logtopics.mining.labels import label_of
from logtopics.state import marks
from logtopics.tokens.outcomes import Outcomes
from logtopics.tokens.protected import protected_words
from logtopics.tokens.vocabulary import listed_words
from tests.clusters.test_cases import letters
from tests.metrics.exporting import syslog

DAY = 86400
CAP = {"limits__shapes": 200, "engine": "dendrogram"}
WORDS = sorted(listed_words() - protected_words(Outcomes()))


def free_text(count, seed=0, start=""):
    generator = random.Random(seed)
    return [start + " ".join(generator.sample(WORDS, 6)) for _ in range(count)]


def totals(host):
    pipeline, found = host.pipeline, {}
    for row in pipeline.ledger.series[pipeline.ledger.series["count"] > 0]:
        template = label_of(pipeline, row["shape"]).template
        found[template] = found.get(template, 0) + row["count"]
    return found


def pass_a_day(host, ago):
    host.feed([syslog("tick", ago=ago - hour * 3600) for hour in range(30)])
    host.restart()
    host.scrape()


def test_an_old_error_keeps_its_total_its_name_and_its_past(new_host):
    host = new_host(**CAP)
    (novelty,) = host.log(*["error: bad block 7"] * 50, ago=400 * DAY)
    host.log("cache warmed", "error: fan stuck", ago=400 * DAY)
    marks.write_mark(host.pipeline.store.connection, novelty["cluster"], marks.Mark("disk"))
    for month in range(6):
        ago = (360 - 60 * month) * DAY
        pass_a_day(host, ago)
        host.log(*free_text(90, month), program="chat", ago=ago - 2 * DAY)
    pass_a_day(host, 2 * DAY)
    assert not host.log("error: bad block 9", "error: fan stuck")
    found = totals(host)
    assert (found["error: bad block <*>"], found["cache warmed"]) == (51, 1)
    assert "disk" in {sample.labels["name"] for sample in host.samples("logtopics_cluster_info")}
    assert len(host.pipeline.ledger.shapes) <= 2 * 200


def test_a_known_cluster_is_counted_whatever_its_program_floods(new_host):
    host, generator = new_host(**CAP), random.Random(1)
    host.log("heartbeat number 1 is fine", "lease of zelda was renewed")
    for _ in range(2):
        for _ in range(3):
            host.log(*(" ".join(letters(generator, 6) for _ in range(5)) for _ in range(300)))
        host.restart()
    for _ in range(3):
        host.log(*(" ".join(letters(generator, 6) for _ in range(5)) for _ in range(300)))
    host.log("heartbeat number 2 is fine", "lease of quentin was renewed")
    found = totals(host)
    assert found[None] > 2000
    assert found["heartbeat number <*> is fine"] == found["lease of zelda was renewed"] == 2


def test_a_new_error_finds_room_in_a_full_table(new_host):
    host = new_host(engine="dendrogram", metrics__learning_period="1h")
    host.log(*free_text(40, start="error: "))
    host.log(*free_text(200, seed=1), program="chat")
    host.restart(**CAP, metrics__learning_period="0")
    assert not host.log("a routine note")
    assert len(host.log("error: checksum mismatch in block 7")) == 1
    assert totals(host)[None] == 1


def test_shapes_that_differ_in_a_learned_place_become_one(new_host, monkeypatch):
    generator = random.Random(2)
    with monkeypatch.context() as patch:
        patch.setattr(places, "EVIDENCE", 10_000)
        host = new_host(limits__shapes=1000)
        host.log(*(f"session opened for {letters(generator, 6)}" for _ in range(300)))
        assert len(host.pipeline.ledger.shapes) == 300
    for _ in range(2):
        host.restart()
        host.log("session opened for zelda")
    assert len(host.pipeline.ledger.shapes) == 1
    assert totals(host) == {"session opened for <*>": 302}


def test_a_flood_of_errors_takes_neither_the_room_nor_the_text_of_a_real_one(new_host):
    host, generator = new_host(**CAP), random.Random(4)
    for _ in range(4):
        words = (
            (letters(generator, 5) for _ in range(generator.randint(4, 6))) for _ in range(200)
        )
        host.log(*(f"[ERROR] {' '.join(line)}" for line in words))
    assert totals(host)[None] > 500
    host.log("[ERROR] certificate chain untrusted today")
    assert totals(host)["certificate chain untrusted today"] == 1


def test_a_known_cluster_is_counted_with_another_optional_field(new_host):
    host = new_host(**CAP)
    host.log("request done method=GET dur=3")
    host.log(*free_text(300))
    host.log("request done method=GET dur=3 trace=x")
    assert totals(host)["request done method=GET dur=<*>"] == 2


def test_the_shapes_of_a_routine_cluster_become_one_once_they_are_dormant(new_host):
    host, generator = new_host(engine="dendrogram"), random.Random(0)
    lines = [f"{text} for {letters(generator, 7)}" for text in free_text(70) for _ in range(12)]
    host.log(*lines, ago=100 * DAY)
    before, shapes = totals(host), len(host.pipeline.ledger.shapes)
    pass_a_day(host, 2 * DAY)
    assert len(host.pipeline.ledger.shapes) < shapes / 4
    assert before.items() <= totals(host).items()
