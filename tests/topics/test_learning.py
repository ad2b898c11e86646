"""What the model learns, keeps and lets go."""

import random
import string

import numpy as np
import pytest

from benchmarks.lda_corpora import planted, recovered, share_right, subjects
from logtopics.topics.reservoir import DOCUMENTS, WORDS
from tests.topics.feeding import DAY, Host


def noise(count):
    rng = random.Random(0)
    words = ["".join(rng.choices(string.ascii_lowercase, k=9)) for _ in range(8 * count)]
    return [" ".join(words[start::count]) for start in range(count)]


def known_words(model):
    return {word for top in model.top_words(WORDS).values() for word, _ in top}


@pytest.mark.parametrize("topics", [5, 10, 20])
@pytest.mark.parametrize("is_given", [True, False])
def test_planted_topics_are_recovered(topics, is_given):
    runs = []
    for seed in range(5):
        lines, words, truth = planted(topics, seed)
        host = Host(seed, count=topics if is_given else "auto")
        host.feed(lines, batch=len(lines))
        host.model.settle()
        top = host.model.top_words(len(words)).values()
        runs.append((recovered(truth, words, top), len(top)))
    assert np.median(runs, axis=0) == pytest.approx([topics, topics], rel=0.1)


@pytest.mark.parametrize("count", [4, "auto"])
def test_a_late_subject_gets_a_new_id_and_the_others_keep_theirs(count):
    lines, labels = subjects(4, 0)
    host = Host(count=count)
    host.feed(lines[:1000], batch=10)
    before = host.topics(lines[:1000])
    host.restart(count=count)
    on_arrival = host.feed(lines[1000:], batch=10)
    host.model.settle()
    assert share_right(labels, before + on_arrival) > 0.97
    assert np.mean(np.equal(host.topics(lines[:1000]), before)) > 0.99


def test_one_message_of_a_new_kind_opens_a_topic():
    host = Host()
    host.feed(subjects(3, 0)[0])
    known = set(host.model.top_words(1))
    (topic,) = host.feed(["thermal sensor reports overheating"])
    assert topic not in known
    assert "thermal" in dict(host.model.top_words(4)[topic])


def test_heavy_filler_does_not_become_a_topic():
    lines, labels = subjects(6, 3, filler=0.5, length=14)
    host = Host(count=6)
    host.feed(lines, batch=len(lines))
    host.model.settle()
    assert share_right(labels, host.topics(lines)) > 0.98


def test_a_million_repeats_take_one_topic_at_most():
    lines, labels = subjects(4, 0, lines=600)
    host = Host()
    host.feed([*lines, "heartbeat received peer alive"])
    for loud in ("heartbeat received peer alive", lines[0]):
        host.model.observe(np.array([host.shapes[loud]]), np.array([10**6]), host.now)
    host.model.settle()
    assert share_right(labels, host.topics(lines)) > 0.98
    assert len(host.model.top_words(1)) <= 6


def test_a_seed_makes_a_run_repeatable():
    lines = planted(8, 0, lines=400)[0]
    hosts = Host(1), Host(1), Host(2)
    for host in hosts:
        host.feed(lines, batch=7)
        host.model.settle()
    assert hosts[0].commit() == hosts[1].commit() != hosts[2].commit()


def test_a_given_count_is_reached_if_there_are_shapes_enough():
    host = Host(count=12)
    host.feed(subjects(3, 0, lines=400)[0])
    host.model.settle()
    assert len(host.model.top_words(1)) == 12


def test_random_words_stay_within_the_caps_and_spare_frequent_shapes():
    regular, host = ["backup finished cleanly", "queue worker drained"], Host()
    host.feed(regular * 5000, batch=5000)
    flood = noise(6000)
    host.feed(flood, batch=1000)
    assert WORDS / 2 < len(known_words(host.model)) < WORDS
    assert {"backup", "drained"} <= known_words(host.model)
    assert set(host.topics(flood)) <= host.model.top_words(1).keys()


def test_shapes_beyond_the_reservoir_have_the_right_topic():
    lines, labels = subjects(4, 0, lines=2 * DOCUMENTS)
    host = Host()
    host.feed(lines, batch=2000)
    host.restart()
    assert share_right(labels, host.topics(lines)) > 0.98


def test_an_old_subject_fades_and_comes_back():
    lines, labels = subjects(3, 0, lines=300, filler=0)
    old = [line for line, label in zip(lines, labels, strict=True) if label == 0]
    current = [line for line in lines if line not in old]
    host = Host()
    host.feed(lines)
    before = host.topics(current)
    for _ in range(40):
        host.feed(current, batch=len(current), seconds=DAY)
        host.restart()
    assert known_words(host.model).isdisjoint(old[0].split())
    assert host.topics(current) == before
    assert set(host.topics(old)) <= set(before)
    host.feed(old)
    assert set(host.topics(old)).isdisjoint(before)


def test_a_wrong_time_does_not_wipe_the_model():
    host = Host()
    lines = subjects(3, 0, lines=300)[0]
    host.feed(lines)
    words = known_words(host.model)
    host.feed(lines[:1], seconds=10_000 * DAY)
    assert known_words(host.model) == words


@pytest.mark.parametrize("prior", [1e-300, 1e-9, 1000])
def test_extreme_priors_still_label_every_shape(prior):
    lines = subjects(3, 0, lines=200)[0]
    host = Host(alpha_words=prior, alpha_topics=prior)
    host.feed(lines, batch=20)
    host.model.settle()
    assert set(host.topics(lines)) <= set(host.view().ids)
    assert np.isfinite([host.model.surprise, host.model.shift]).all()
