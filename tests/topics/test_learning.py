"""What the model learns from lines, keeps and lets go."""

import random
import string

import numpy as np
import pytest

from benchmarks.lda_corpora import planted, recovered, share_right, subjects
from logtopics.settings import TopicSettings
from logtopics.topics import reservoir
from logtopics.topics.learner import learner_of_lines
from logtopics.topics.sampler import WORDS
from tests.topics.feeding import Host


def settled(lines, seed=0, counts=1, **settings):
    learner = learner_of_lines(TopicSettings(**settings), seed, lines, counts)
    learner.settle()
    return learner


def topics_of(learner, lines):
    return learner.wordings.table["topic"][learner.wordings.enter(lines)]


@pytest.mark.parametrize("topics", [5, 10, 20])
@pytest.mark.parametrize("is_given", [True, False])
def test_planted_topics_are_recovered(topics, is_given):
    runs = []
    for seed in range(5):
        lines, words, truth = planted(topics, seed)
        held = settled(lines, seed, count=topics if is_given else "auto").reservoir
        ids, rows = np.unique(held.ids[held.sampler.chain.topics], return_inverse=True)
        counts = np.zeros((len(ids), len(held.vocabulary)))
        np.add.at(counts, (rows, held.sampler.chain.words), 1)
        top = [list(zip(held.vocabulary, row / row.sum(), strict=True)) for row in counts]
        runs.append((recovered(truth, words, top), len(ids)))
    assert np.median(runs, axis=0) == pytest.approx([topics, topics], rel=0.1)


@pytest.mark.parametrize("count", [4, "auto"])
def test_a_late_subject_gets_a_new_id_and_the_others_keep_theirs(count):
    lines, labels = subjects(4, 0)
    host = Host(engine="lda", topics__count=count)
    host.feed(lines[:1000], batch=10)
    before = host.topics(lines[:1000])
    host.restart(topics__count=count)
    on_arrival = host.feed(lines[1000:], batch=10)
    host.pipeline.finish()
    assert share_right(labels, before + on_arrival) > 0.97
    assert np.mean(np.equal(host.topics(lines[:1000]), before)) > 0.99


def test_one_message_of_a_new_kind_opens_a_topic():
    host = Host(engine="lda")
    host.feed(subjects(3, 0, lines=400)[0], batch=20)
    known = set(host.model.view.ids)
    (topic,) = host.feed(["thermal sensor reports overheating"])
    assert topic not in known
    assert "thermal" in host.model.view.summaries[topic]


def test_heavy_filler_does_not_become_a_topic():
    lines, labels = subjects(6, 3, filler=0.5, length=14)
    assert share_right(labels, topics_of(settled(lines, count=6), lines)) > 0.98


def test_a_million_repeats_take_one_topic_at_most():
    lines, labels = subjects(4, 0, lines=600)
    counts = np.array([10**6, *[1] * 599, 10**6])
    found = topics_of(settled([*lines, "heartbeat received peer alive"], counts=counts), lines)
    assert share_right(labels, found) > 0.98 and len(set(found)) <= 5


def test_a_seed_makes_a_run_repeatable():
    lines = planted(8, 0, lines=400)[0]
    runs = [settled(lines, seed).reservoir.sampler.chain.topics.tolist() for seed in (1, 1, 2)]
    assert runs[0] == runs[1] != runs[2]


def test_a_given_count_is_reached_if_there_are_shapes_enough():
    assert len(set(settled(subjects(3, 0, lines=400)[0], count=12).reservoir.ids) - {-1}) == 12


def test_online_most_of_a_given_count_is_reached():
    host = Host(engine="lda", topics__count=12)
    host.feed(subjects(3, 0, lines=400)[0], batch=20)
    assert 7 <= len(host.model.view.ids) <= 12


def test_random_words_stay_within_the_caps_and_spare_frequent_lines():
    rng = random.Random(0)
    words = ["".join(rng.choices(string.ascii_lowercase, k=9)) for _ in range(48_000)]
    lines = ["backup finished cleanly", *(" ".join(words[start::6000]) for start in range(6000))]
    vocabulary = settled(lines, counts=np.array([10**5, *[1] * 6000])).reservoir.vocabulary
    assert WORDS / 2 < len(vocabulary) <= WORDS and "backup" in vocabulary


def test_shapes_beyond_the_reservoir_have_the_right_topic(monkeypatch):
    monkeypatch.setattr(reservoir, "DOCUMENTS", 500)
    lines, labels = subjects(4, 0)
    host = Host(engine="lda")
    host.feed(lines, batch=25)
    host.restart()
    assert share_right(labels, host.topics(lines)) > 0.97
    assert len(host.records()["documents/0"]) and "documents/3" not in host.records()


def test_a_fresh_start_parts_what_early_revisions_merged():
    learner = learner_of_lines(TopicSettings(max_count=2), 0, [])
    texts = ["disk nearly full", "volume checked", "mail queue sent", "mail bounced", "mail held"]
    wordings, held = learner.wordings.enter(texts), learner.reservoir
    for key, members in enumerate([[0, 1], [2, 3], [4]]):
        held.offer(key, wordings[members])
    held.take_in()
    held.sampler.assign(np.zeros_like(held.sampler.chain.topics))
    held.start_afresh()
    main = held.shares()[1].argmax(axis=1)
    assert main[0] == main[1] != main[2] == main[3] == main[4]


def test_a_burst_longer_than_the_vocabulary_is_taken_in_parts():
    lines = [" ".join(f"w{row}x{column}" for column in range(60)) for row in range(400)]
    learner = learner_of_lines(TopicSettings(), 0, [])
    learner.reservoir.offer(12345, learner.wordings.enter(lines))
    learner.settle()
    assert 0 < len(learner.reservoir.vocabulary) <= WORDS


@pytest.mark.parametrize("prior", [1e-300, 1e-9, 1000])
def test_extreme_priors_still_label_every_shape(prior):
    lines = subjects(3, 0, lines=200)[0]
    host = Host(engine="lda", topics__alpha_words=prior, topics__alpha_topics=prior)
    host.feed(lines, batch=20)
    host.pipeline.finish()
    assert set(host.topics(lines)) <= set(host.model.view.ids)
    assert np.isfinite(host.model.signals()).all()


def test_lines_that_come_one_by_one_have_every_older_one_resampled(monkeypatch):
    lines, swept = planted(5, 0)[0][:200], set()
    learner = learner_of_lines(TopicSettings(count=5), 0, [])
    for number, line in enumerate(lines):
        if number == 100:
            spy = lambda times, first, end=0: swept.update(range(first, end))  # noqa: E731
            monkeypatch.setattr(learner.reservoir.sampler, "sweep", spy)
        learner.offer_lines(learner.wordings.enter([line]))
        learner.take_in()
    assert swept >= set(range(100))
