"""Topics shared across a fleet."""

import json

import numpy as np
import pytest

from benchmarks.lda_corpora import subjects
from logtopics.errors import LogtopicsError
from tests.topics.feeding import Host

LINES = subjects(4, 0)[0]
STRANGE = ["printer jammed again", "thermal sensor overheating", ""]


@pytest.fixture(scope="module")
def origin():
    host = Host()
    host.feed(LINES)
    return host


def member(origin, seed, **settings):
    host = Host(seed, **settings)
    host.model.adopt(json.loads(json.dumps(origin.model.export())))
    return host


def test_hosts_with_different_pasts_give_the_same_ids(origin):
    first, second = member(origin, 1), member(origin, 2, count=2, alpha_words=0.5)
    second.feed(subjects(5, 9)[0] + [f"{line} printer" for line in LINES[:300]])
    second.restart()
    messages = LINES + STRANGE
    assert first.feed(messages) == second.feed(messages[::-1])[::-1]
    assert first.topics(messages) == [second.model.infer(line) for line in messages]
    assert np.mean(np.equal(first.topics(LINES), origin.topics(LINES))) > 0.99


def test_messages_with_no_catalogue_word_share_one_more_topic(origin):
    host = member(origin, 1)
    (other,) = set(host.feed(STRANGE))
    assert host.view().ids == [*origin.model.top_words(1), other]
    assert "printer" in dict(host.model.top_words(10)[other])


def test_adopting_relabels_what_was_learned_and_is_done_once(origin):
    host = Host(5)
    host.feed(subjects(3, 7)[0] + LINES[::-1])
    host.model.adopt(origin.model.export())
    host.restart()
    assert host.topics(LINES) == member(origin, 1).feed(LINES)
    host.model.adopt(origin.model.export())
    assert host.commit() == {}
    assert host.model.export() == origin.model.export()


@pytest.mark.parametrize(
    "topics",
    [
        "none",
        [{"id": -1, "alpha": 1, "words": {"disk": 1}}],
        [{"id": 0, "alpha": 1, "words": {}}],
        [{"id": 0, "alpha": 1, "words": {"two words": 1}}],
        [{"id": 0, "alpha": 1, "words": {"disk": 1}}] * 2,
        [{"id": 0, "alpha": 1, "words": {f"w{n}": 1 for n in range(9000)}}],
    ],
)
def test_a_bad_description_is_refused(topics):
    with pytest.raises(LogtopicsError, match="catalogue"):
        Host().model.adopt({"alpha_words": 0.01, "topics": topics})
