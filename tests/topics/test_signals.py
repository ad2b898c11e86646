"""The gauges that alerts watch."""

import random

import pytest

from benchmarks.lda_corpora import subjects
from tests.topics.feeding import DAY, Host

LINES, LABELS = subjects(4, 0, lines=16_000)
STEADY = [line for line, label in zip(LINES, LABELS, strict=True) if label < 3]


def excess(host):
    return host.model.surprise - host.model.usual_surprise


def is_quiet(host):
    return excess(host) < 0.3 and host.model.shift < 0.02


@pytest.fixture(params=[0, 30], ids=["in one second", "over half an hour"])
def host(request):
    host = Host()
    host.pace = {"seconds": request.param}
    host.feed(STEADY[:6000], **host.pace)
    return host


@pytest.mark.parametrize("distinct", [100, len(STEADY)])
@pytest.mark.parametrize("seconds", [0, 1, 600])
def test_steady_logs_are_quiet_from_the_start(distinct, seconds):
    host, rng = Host(), random.Random(0)
    for _ in range(100):
        host.feed(rng.choices(STEADY[:distinct], k=40), seconds=seconds)
        assert is_quiet(host)


def test_a_restart_and_a_long_stop_are_quiet(host):
    host.restart()
    assert is_quiet(host)
    host.feed(STEADY[6000:6100], seconds=30 * DAY)
    assert is_quiet(host)


def test_merging_topics_is_no_shift(host):
    host.restart(count=2)
    host.feed(STEADY[6000:6600], **host.pace)
    assert host.model.shift < 0.02


def test_known_messages_in_another_mix_are_a_shift_and_no_surprise(host):
    topic = host.topics(STEADY[:1])[0]
    one_subject = [line for line in STEADY[:6000] if host.topics([line]) == [topic]]
    host.feed(one_subject[:1000], **host.pace)
    assert host.model.shift > 0.15 and excess(host) < 0.3


def test_a_flood_of_one_new_message_stays_surprising_after_it_is_learned(host):
    host.feed(["raid controller battery exhausted"] * 500, **host.pace)
    assert excess(host) > 3 and host.model.shift > 0.15


def test_the_signals_calm_down_afterwards(host):
    host.feed(["raid controller battery exhausted"] * 200, **host.pace)
    host.feed(STEADY[6000:9000], seconds=60)
    assert is_quiet(host)


def test_a_few_odd_messages_on_a_quiet_host_are_no_shift(host):
    host.feed(["raid controller battery exhausted"] * 2, seconds=3600)
    assert host.model.shift < 0.03
