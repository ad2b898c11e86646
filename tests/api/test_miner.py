import pytest

from logtopics import Label, LogtopicsError, Miner

LINES = [f"Mar  4 12:30:{n:02} h sshd[{n}]: Connection closed by 192.0.2.{n}" for n in range(40)]
TRACE = [
    "2026-03-04 12:30:45 ERROR request failed",
    "java.io.IOException: no",
    "\tat a.B.c(B.java:1)",
]


def counts(miner):
    return {cluster.template: cluster.count for cluster in miner.clusters()}


def test_one_at_a_time_agrees_with_bulk():
    lines = [*LINES, "disk 3 is slow", "  in detail", *LINES, "", "  still the last one"]
    single, bulk = Miner(), Miner()
    labels = [single.add(line) for line in lines]
    assert [label.cluster for label in labels] == [label.cluster for label in bulk.add_many(lines)]
    assert counts(single) == counts(bulk) == {"Connection closed by <*>": 80, "disk <*> is slow": 1}
    assert sum(topic.count for topic in single.topics()) == 81


@pytest.mark.parametrize("convert", [str, str.encode, "{}\n".format, "{}\r\n".format])
def test_each_item_gets_one_label(convert):
    labels = Miner().add_many(map(convert, [LINES[0], "", "\n".join(TRACE), *TRACE, LINES[1]]))
    closed, failed = "Connection closed by <*>", "request failed [IOException]"
    assert [label.template for label in labels] == [closed, None, *[failed] * 4, closed]
    assert Miner().add_many([]) == []


def test_match_learns_nothing():
    miner = Miner()
    known = miner.add_many([f"Invalid user {name} from 192.0.2.1" for name in ("ann", "bob")])[0]
    assert miner.match("Invalid user ann from 192.0.2.9") == known
    assert miner.match("Invalid user zed from 192.0.2.9").cluster == known.cluster
    assert miner.match("something else entirely") is None
    assert miner.match("") is None
    assert counts(miner) == {"Invalid user <*> from <*>": 2}


def test_save_and_load(tmp_path):
    miner = Miner(distance="wer", topics=3)
    label = miner.add_many(LINES)[0]
    miner.save(tmp_path)
    loaded = Miner.load(tmp_path)
    assert loaded.add(LINES[0]) == label
    loaded.save(tmp_path)
    assert counts(Miner.load(tmp_path)) == {"Connection closed by <*>": 41}
    with pytest.raises(LogtopicsError, match="overwrite"):
        Miner().save(tmp_path)
    with pytest.raises(LogtopicsError):
        Miner.load(tmp_path / "nothing")


def test_each_engine_alone():
    assert Miner(engine="dendrogram").add("tick 1")[1:] == ("tick <*>", None)
    assert Miner(engine="lda").add("tick 1") == Label("0", "tick", 0)


def test_bad_arguments_are_named():
    with pytest.raises(LogtopicsError, match="distance"):
        Miner(distance="cosine")
    with pytest.raises(TypeError, match="use add"):
        Miner().add_many("one line")
