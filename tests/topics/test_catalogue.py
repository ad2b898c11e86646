"""Topics shared across a fleet."""

import msgspec
import numpy as np
import pytest

from benchmarks.lda_corpora import subjects
from logtopics.errors import LogtopicsError
from tests.topics.feeding import Host

LINES = subjects(4, 0, lines=600)[0]
STRANGE = ["printer jammed again", "thermal sensor overheating"]


@pytest.fixture(scope="module")
def origin():
    host = Host(online=False, engine="lda")
    host.feed(LINES)
    host.pipeline.finish()
    return host


def exported(host):
    return msgspec.to_builtins(host.model.view.description({*" ".join(LINES).split()}))


def member(origin, **flags):
    host = Host(engine="lda", **flags)
    host.model.adopt(exported(origin))
    return host


def test_hosts_with_different_pasts_give_the_same_ids(origin):
    first, second = member(origin), member(origin, seed=2, topics__count=2)
    second.feed(subjects(5, 9, lines=300)[0] + [f"{line} printer" for line in LINES[:300]])
    second.restart()
    messages = LINES + STRANGE
    assert first.feed(messages) == second.feed(messages[::-1])[::-1]
    assert np.mean(np.equal(first.topics(LINES), origin.topics(LINES))) > 0.99


def test_messages_with_no_catalogue_word_share_one_more_topic(origin):
    host = member(origin)
    assert set(host.feed(STRANGE)) == {2047}
    view = host.snapshot().topic_view
    assert view.ids == [*origin.model.view.ids, 2047]
    assert "printer" in dict(view.top_words(2047, 10))


def test_adopting_relabels_what_was_learned_and_is_done_once(origin):
    host = Host(engine="lda", seed=5)
    host.feed(subjects(3, 7, lines=300)[0] + LINES[::-1])
    host.model.adopt(exported(origin))
    host.restart()
    assert host.topics(LINES) == member(origin).feed(LINES)
    host.model.adopt(exported(origin))
    assert host.model.changed_records() == {}
    assert exported(host) == exported(origin)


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
