"""The gauges that alerts watch."""

import random

import pytest

from benchmarks.lda_corpora import subjects
from tests.topics.feeding import DAY, Host, stamped

LINES, LABELS = subjects(4, 0, lines=400)
STEADY = [f"app[1]: {line}" for line in LINES[:200]]
ALARM = "raid[2]: controller battery exhausted"
ERROR = "pump[3]: ERROR valve jammed"


class Stream(Host):
    def __init__(self, seconds):
        super().__init__(engine="lda")
        self.now, self.seconds, self.rng = 0, seconds, random.Random(0)

    def send(self, kinds, count, seconds=None):
        for _ in range(0, count, 100):
            self.now += self.seconds if seconds is None else seconds
            self.feed(stamped((self.now, m) for m in self.rng.choices(kinds, k=min(count, 100))))

    @property
    def excess(self):
        surprise, usual, _ = self.model.signals()
        return surprise - usual

    @property
    def shift(self):
        return self.model.signals()[2]

    @property
    def is_quiet(self):
        return self.excess < 0.6 and self.shift < 0.05


@pytest.fixture(params=[0, 30], ids=["in one second", "over half an hour"])
def host(request):
    host = Stream(request.param)
    host.send(STEADY, 6000)
    return host


@pytest.mark.parametrize("seconds", [0, 1, 600])
def test_steady_logs_are_quiet_from_the_start(seconds):
    host = Stream(seconds)
    for _ in range(100):
        host.send(STEADY, 40)
        assert host.is_quiet


def test_a_restart_and_a_long_stop_are_quiet_and_keep_the_usual(host):
    usual = host.model.signals()[1]
    host.restart()
    assert host.is_quiet and host.model.signals()[1] == pytest.approx(usual, rel=0.05)
    # Each once, since a draw of a hundred over fifty topics shifts the mix by about the bound.
    host.feed(stamped((host.now + 30 * DAY, line) for line in STEADY))
    assert host.is_quiet


def test_merging_topics_is_no_shift(host):
    host.restart(topics__count=2)
    host.send(STEADY, 600)
    assert host.shift < 0.02


def test_known_messages_in_another_mix_are_a_shift_and_no_surprise(host):
    host.send([line for line, label in zip(STEADY, LABELS, strict=False) if label == 0], 1000)
    assert host.shift > 0.15 and host.excess < 0.6


def test_a_flood_of_one_new_message_stays_surprising_after_it_is_learned(host):
    host.send([ALARM], 500)
    assert host.excess > 3 and host.shift > 0.15


def test_one_new_error_among_thousands_of_lines_is_a_surprise_and_another_line_is_none(host):
    host.send([ALARM], 1)
    host.send(STEADY, 300)
    assert host.excess < 0.6
    host.send([ERROR], 1)
    host.send(STEADY, 300)
    assert host.excess > 2 and host.shift < 0.05


def test_the_signals_calm_down_afterwards(host):
    host.send([ALARM], 200)
    host.send(STEADY, 3000, seconds=60)
    assert host.is_quiet


def test_a_few_odd_messages_on_a_quiet_host_are_no_shift(host):
    host.send([ALARM], 2, seconds=3600)
    assert host.shift < 0.03
