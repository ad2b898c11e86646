"""Records, restarts and the read-only view."""

import gzip
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import msgspec
import numpy as np
import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from benchmarks.lda_corpora import subjects
from logtopics import Miner
from logtopics.errors import LogtopicsError
from logtopics.queries.topics import topic_tree
from logtopics.state.snapshot import Snapshot
from logtopics.tokens.shapes import OVERFLOW, Shape
from logtopics.topics.records import checksum, open_records
from logtopics.topics.words import wording_of
from tests.topics.feeding import BACKUP, DAY, MAIL, Host, quiet_host, stamped

WORDS = ["disk", "full", "login", "timer", "mail", "sent", "queue", "timeout", "связь"]
MESSAGES = st.lists(st.sampled_from(WORDS), max_size=70).map(lambda w: " ".join(["app[1]: 7", *w]))
LINES = st.lists(MESSAGES, max_size=12)
COUNTS = st.sampled_from(["auto", 1, 2, 5, 100])


def shape(text):
    return Shape(text, "info", "", text, 1)


class Lifetime(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.host, self.settings, self.adopted, self.now = Host(), {}, False, 0

    @rule(
        lines=LINES, times=st.sampled_from([1, 30]), step=st.sampled_from([None, -DAY, 0, 60, DAY])
    )
    def feed(self, lines, times, step):
        events = [(self.now + at * (step or 0), line) for at, line in enumerate(lines * times)]
        self.now = events[-1][0] if events else self.now
        self.host.feed(lines * times if step is None else stamped(events), 1000, str(step))

    @rule(every=st.integers(1, 3))
    def forget(self, every):
        pipeline = self.host.pipeline
        pipeline._remove_shapes(dict.fromkeys([*pipeline.ledger.shapes][::every], OVERFLOW))

    @rule()
    def settle(self):
        self.host.model.settle()

    @rule()
    def restart(self):
        before = self.state()
        self.host.restart(**self.settings)
        assert self.state() == before

    @rule(
        count=COUNTS, alpha=st.sampled_from([None, 0.5]), document=st.sampled_from(["auto", "line"])
    )
    def restart_with_other_settings(self, count, alpha, document):
        self.settings = {"topics__count": count, "topics__alpha_topics": alpha}
        self.settings["topics__document"] = document
        self.host.restart(**self.settings)

    @rule(lines=LINES)
    def adopt(self, lines):
        other = Host()
        other.feed(lines)
        self.host.model.adopt(msgspec.to_builtins(other.model.view.description(WORDS)))
        self.adopted |= bool(lines)

    def state(self):
        model = self.host.model
        return model.topic_of[
            sorted(self.host.pipeline.ledger.shapes)
        ].tolist(), model.view.summaries

    @invariant()
    def every_shape_has_a_live_topic(self):
        (topics, summaries), count = self.state(), self.settings.get("topics__count", "auto")
        assert set(topics) <= summaries.keys()
        assert np.count_nonzero(self.host.model.topic_of >= 0) == len(topics)
        assert self.adopted or count == "auto" or len(summaries) <= count

    @invariant()
    def the_stored_view_agrees(self):
        assert self.host.snapshot().topic_view.summaries == self.host.model.view.summaries

    @invariant()
    def the_vocabulary_is_that_of_the_shapes(self):
        words = {
            word
            for known in self.host.pipeline.ledger.shapes.values()
            for word in wording_of(known)
        }
        assert set(open_records(self.host.records()).lines("vocabulary")[1:]) <= words


TestLifetime = Lifetime.TestCase
TestLifetime.settings = settings(
    max_examples=40,
    stateful_step_count=20,
    derandomize=True,
    deadline=None,
    phases=[Phase.generate],
)
SUBJECTS = subjects(4, 0, lines=1000)[0]


@pytest.fixture
def host():
    host = Host(engine="lda")
    host.feed(SUBJECTS * 2, batch=25)
    host.records()
    return host


def test_what_is_written_follows_what_changed(host):
    host.model.infer(shape("anything at all"))
    assert host.model.changed_records() == {}
    host.feed(SUBJECTS[:1])
    assert host.model.changed_records().keys() <= {"header", "traffic", "usual/0"}
    whole = sum(map(len, host.records().values()))
    host.feed(["printer jammed again"])
    assert sum(map(len, host.model.changed_records().values())) < whole / 2


def test_the_view_gives_the_models_own_answers(host):
    view = host.snapshot().topic_view
    for line in SUBJECTS[:40] + [f"{line} unheard" for line in SUBJECTS[:40]]:
        mixture = view.mixture(shape(line))
        assert next(iter(mixture)) == host.model.infer(shape(line))
        assert sum(mixture.values()) == pytest.approx(1)


def test_a_mixed_message_shows_both_topics_word_by_word(host):
    view = host.model.view
    first, second = view.ids[:2]
    mixed = shape(
        " ".join([*view.telling_words(first)[:3], view.telling_words(second)[0], "unheard"])
    )
    assert view.mixture(mixed) == pytest.approx({first: 0.75, second: 0.25}, abs=0.03)
    assert [topic for _, topic in view.word_topics(mixed)] == [first] * 3 + [second, None]


def test_the_tree_puts_topics_with_the_same_words_under_one_parent():
    lines, labels = subjects(4, 0, filler=0, lines=800)
    for at, family in enumerate(np.where(labels % 2, " mail smtp ", " disk inode ")):
        words = lines[at].split()
        lines[at] = " ".join(words[: 1 + at % 7]) + family + " ".join(words[1 + at % 7 :])
    host = Host(engine="lda")
    host.feed(lines, batch=10)
    tree = topic_tree(host.snapshot())
    parents = {tuple(child["topics"]): child for child in tree["children"]}
    odd = tuple(sorted(set(np.array(host.topics(lines))[labels % 2 == 1].tolist())))
    assert len(odd) == 2 and set(parents[odd]["words"][:2]) == {"mail", "smtp"}
    assert parents[odd]["distance"] < tree["distance"] <= 1


def test_the_tree_puts_topics_that_often_meet_under_one_parent():
    check = "checker[3]: Checksums verified"
    events = quiet_host(days=20) + [(day * DAY + 7300, check) for day in (1, 9, 15)]
    host = Host(online=False)
    host.feed(stamped(events))
    host.pipeline.finish()
    nodes = [topic_tree(host.snapshot())]
    for node in nodes:
        nodes += node["children"]
    closest = min((node for node in nodes if node["children"]), key=lambda node: node["distance"])
    assert closest["topics"] == sorted(host.topics([BACKUP[0], check])) != host.topics([MAIL])


def test_an_empty_view_answers():
    snapshot = Host().snapshot()
    view = snapshot.topic_view
    assert (view.ids, topic_tree(snapshot), view.mixture(shape("x y"))) == ([], None, {})
    assert view.word_topics(shape("disk full")) == [("disk", None), ("full", None)]


def test_the_view_needs_no_compiler():
    check = (
        "import sys, logtopics.queries.topics; sys.exit(len({'numba', 'scipy'} & {*sys.modules}))"
    )
    subprocess.run([sys.executable, "-c", check], check=True)


def test_topics_of_the_first_format_keep_their_ids_and_words(tmp_path):
    dump = Path(__file__).parents[1] / "state" / "format-1.sql.gz"
    with closing(sqlite3.connect(tmp_path / "state.db")) as connection:
        connection.executescript(gzip.decompress(dump.read_bytes()).decode())
        stored = Snapshot(connection)
        counts = np.bincount(stored.topic_of_series + 1, stored.series["count"])[1:]
        before = {topic: int(counts[topic]) for topic in stored.topic_view.ids}
        assert "invalid" in " ".join(stored.topic_view.summaries.values())
    Miner.load(tmp_path).save(tmp_path / "again")
    topics = Miner.load(tmp_path / "again").topics()
    assert {topic.id: topic.count for topic in topics} == before
    assert "invalid" in topics[0].words


def test_a_damaged_record_is_named(host):
    with host.store.transaction():
        host.store.put_records(
            "topics", {"entries/0": host.store.records("topics")["entries/0"] + b"x"}
        )
    with pytest.raises(LogtopicsError, match="entries/0"):
        host.restart()


def test_a_later_format_is_refused():
    body = msgspec.msgpack.encode({"version": 99})
    with pytest.raises(LogtopicsError, match="format 99"):
        open_records({"header": checksum(body) + body})
