"""Records, restarts and the read-only view."""

import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from benchmarks.lda_corpora import subjects
from logtopics.errors import LogtopicsError
from logtopics.topics.records import encode
from logtopics.topics.words import document_of
from tests.topics.feeding import DAY, Host

WORDS = ["disk", "full", "login", "user", "mail", "sent", "queue", "timeout", "<*>", "связь"]
LINES = st.lists(st.lists(st.sampled_from(WORDS), max_size=70).map(" ".join), max_size=12)
COUNTS = st.sampled_from(["auto", 1, 2, 5, 100])


class Lifetime(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.host, self.settings, self.adopted = Host(), {}, False

    @rule(lines=LINES, times=st.sampled_from([1, 5, 300]), seconds=st.sampled_from([0, 60, DAY]))
    def feed(self, lines, times, seconds):
        self.host.feed(lines * times, batch=1000, seconds=seconds)

    @rule(every=st.integers(1, 3))
    def forget(self, every):
        self.host.model.forget(
            [self.host.shapes.pop(line) for line in [*self.host.shapes][::every]]
        )

    @rule()
    def settle(self):
        self.host.model.settle()

    @rule()
    def restart(self):
        before = self.state()
        self.host.restart(**self.settings)
        assert self.state() == before
        assert self.host.commit() == {}

    @rule(count=COUNTS, alpha_topics=st.sampled_from([None, 0.5]))
    def restart_with_other_settings(self, count, alpha_topics):
        self.settings = {"count": count, "alpha_topics": alpha_topics}
        self.host.restart(**self.settings)

    @rule(lines=LINES)
    def adopt(self, lines):
        other = Host()
        other.feed(lines)
        self.host.model.adopt(other.model.export())
        self.adopted |= bool(lines)

    def state(self):
        model = self.host.model
        signals = model.surprise, model.usual_surprise, pytest.approx(model.shift, abs=1e-6)
        return self.host.topics([*self.host.shapes]), model.top_words(20), signals

    @invariant()
    def every_shape_has_a_live_topic(self):
        top, count = self.host.model.top_words(20), self.settings.get("count", "auto")
        assert set(self.host.topics([*self.host.shapes])) <= top.keys()
        assert np.count_nonzero(self.host.model.topic_of >= 0) == len(self.host.shapes)
        assert self.adopted or count == "auto" or len(top) <= count

    @invariant()
    def the_view_agrees(self):
        view = self.host.view()
        assert {k: view.top_words(k, 20) for k in view.ids} == self.host.model.top_words(20)

    @invariant()
    def the_vocabulary_is_that_of_the_shapes(self):
        words = {word for top in self.host.model.top_words(20).values() for word, _ in top}
        assert self.adopted or words <= {w for line in self.host.shapes for w in document_of(line)}


TestLifetime = Lifetime.TestCase
TestLifetime.settings = settings(
    max_examples=60, stateful_step_count=25, derandomize=True, deadline=None
)


@pytest.fixture
def host():
    host = Host()
    host.feed(subjects(4, 0, lines=3000)[0] * 2, batch=1000)
    host.commit()
    return host


def size(records):
    return sum(map(len, records.values()))


def test_what_is_written_follows_what_changed(host):
    assert host.commit() == {}
    host.model.infer("anything at all")
    host.model.observe(np.zeros(0, int), np.zeros(0, int), host.now + DAY / 8)
    assert host.commit() == {}
    host.feed([next(iter(host.shapes))])
    assert host.commit().keys() == {"traffic"}
    host.feed(["printer jammed again"])
    assert size(host.commit()) < size(host.records) / 10


def test_the_view_gives_the_models_own_answers(host):
    view, lines = host.view(), [*host.shapes][:40]
    for line in lines:
        mixture = view.mixture(line)
        assert next(iter(mixture)) == host.model.infer(line)
        assert sum(mixture.values()) == pytest.approx(1)


def test_a_mixed_message_shows_both_topics_word_by_word(host):
    view = host.view()
    first, second = view.ids[:2]
    fillers = Counter(word for k in view.ids for word, _ in view.top_words(k, 100))
    own = {k: [word for word, _ in view.top_words(k, 100) if fillers[word] == 1] for k in view.ids}
    text = " ".join([*own[first][:6], *own[second][:2], "unheard"])
    assert view.mixture(text) == pytest.approx({first: 0.75, second: 0.25}, abs=0.02)
    assert [topic for _, topic in view.word_topics(text)] == [first] * 6 + [second] * 2 + [None]


def test_the_tree_puts_related_topics_under_one_parent():
    lines, labels = subjects(4, 0, filler=0)
    family = np.where(labels % 2, " mail smtp", " disk inode")
    host = Host()
    topics = np.array(host.feed([a + b for a, b in zip(lines, family, strict=True)], batch=2000))
    tree = host.view().tree()
    parents = {tuple(child["topics"]): child for child in tree["children"]}
    odd = tuple(sorted(set(topics[labels % 2 == 1].tolist())))
    assert len(odd) == 2 and set(parents[odd]["words"][:2]) == {"mail", "smtp"}
    assert parents[odd]["distance"] < tree["distance"] <= 1


def test_an_empty_view_answers():
    view = Host().view()
    assert (view.ids, view.tree(), view.mixture("x y"), view.top_words(0, 5)) == ([], None, {}, [])
    assert view.word_topics("disk full") == [("disk", None), ("full", None)]


def test_the_view_needs_no_compiler():
    check = "import sys, logtopics.topics.view; sys.exit(len({'numba', 'scipy'} & {*sys.modules}))"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_a_damaged_record_is_named(host):
    host.records["shapes/1"] = host.records["shapes/1"][:-1] + b"\xff"
    with pytest.raises(LogtopicsError, match="shapes/1"):
        host.restart()


def test_a_later_format_is_refused(host):
    host.records["header"] = encode({"version": 99})
    with pytest.raises(LogtopicsError, match="format 99"):
        host.restart()
