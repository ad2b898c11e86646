"""The daemon, which sees each minute in parts, pages for the incidents that a replay lists."""

import numpy as np
import pytest

from tests.signals.replaying import DAY, burst, incidents, lines_of, minute_of, story
from tests.signals.watching import watched

SERVED, FAILED = "web: request served", "web: error: upstream refused the request"
LEARNING = {"metrics__learning_period": "5m"}


def outline(found):
    return [
        (i.id, i.start, i.end, [(f.kind, f.template, f.count) for f in i.findings]) for i in found
    ]


def agreed(tmp_path, monkeypatch, events, looks, restarts=()):
    """The replay's incidents, each with the minute of its page."""
    pages, stored = watched(tmp_path, monkeypatch, lines_of(*events), looks, restarts, **LEARNING)
    replayed = incidents(*events, **LEARNING)
    assert list(pages) == [incident.id for incident in replayed]
    assert outline(stored) == outline(replayed)
    return list(zip(replayed, pages.values(), strict=True))


@pytest.mark.parametrize("at_once", [2, 5])
def test_stray_errors_between_two_outages_do_not_cost_the_second_its_page(
    tmp_path, monkeypatch, at_once
):
    """The first look at the second sees 8 errors, beside which the strays seem to be its start."""
    strays = [0.5, 3.5, 11.5, 12.5, *[14.2] * at_once]
    errors = (FAILED, [*strays, *burst(7.5, 1.6, 60), *burst(16.125, 4, 60)])
    events = (SERVED, burst(0, 22, 60)), errors
    _, (second, paged) = agreed(tmp_path, monkeypatch, events, burst(0.25, 22, 4))
    assert minute_of(second.start) == 16 and paged < 17.5


@pytest.mark.parametrize("seed", range(20, 28))
def test_random_outages_among_stray_errors(tmp_path, monkeypatch, seed):
    rng = np.random.default_rng(seed)
    lengths, rates = rng.uniform(1, 4, 3), rng.choice([30, 60, 120], 3)
    starts = 12 + np.cumsum(rng.uniform(6.5, 9, 3) + np.append(0, lengths[:-1]))
    end = int(starts[-1] + lengths[-1]) + 3
    errors = [0.5, *rng.uniform(0, end, rng.poisson(end * rng.uniform(0.1, 0.8))).tolist()]
    for outage in zip(starts.tolist(), lengths, rates.tolist(), strict=True):
        errors += burst(*outage)
    # Looks are close together as an outage begins, when its first minute is still short of lines.
    looks = np.append(np.arange(1, end + 2), starts[:, None] + np.arange(0.1, 1.5, 0.15))
    looks = np.unique(np.round(looks, 1)).tolist()
    events = (SERVED, burst(0, end + 1, 60)), (FAILED, errors)
    found = agreed(tmp_path, monkeypatch, events, looks, rng.choice(looks, 2).tolist())
    assert [paged for _, paged in found] == pytest.approx(starts + 1, abs=1)


def test_an_outage_in_the_cluster_of_a_new_sporadic_error_pages(tmp_path, monkeypatch):
    events = (SERVED, burst(0, 40, 4)), (FAILED, [*burst(10.5, 28, 1), *burst(30.2, 3, 60)])
    (first, _), (second, paged) = agreed(tmp_path, monkeypatch, events, burst(0.5, 41, 2))
    assert [(f.kind, f.count) for f in first.findings] == [("new", 20)]
    assert minute_of(second.start) == 30 and paged < 31


def test_an_outage_in_the_cluster_of_an_error_that_is_back_now_and_then_pages(
    tmp_path, monkeypatch
):
    errors = (FAILED, [1, *burst(DAY + 100, 50, 1), *burst(DAY + 130.2, 3, 60)])
    looks = [2, *burst(DAY + 100.1, 50, 1)]  # one counts the outage's first minute as trickle
    events = (SERVED, [*range(DAY + 150)]), errors
    (first, _), (second, _) = agreed(tmp_path, monkeypatch, events, looks)
    assert [minute_of(i.start) - DAY for i in (first, second)] == [100, 130]


@pytest.mark.parametrize("period", [5, 60])
def test_a_step_that_stays_missing_has_not_also_stopped(tmp_path, monkeypatch, period):
    runs = range(10, 10 + 16 * period, period)
    job = ("job: dump begun", runs), ("job: archive sent", [run + 1 for run in runs[:10]])
    looks = range(runs[9], runs[-1] + 1, 3)
    lines = lines_of(*job, (SERVED, range(runs[-1])))
    pages, (stored,) = watched(tmp_path, monkeypatch, lines, looks, **LEARNING)
    (replayed,) = incidents(*job, (SERVED, range(runs[-1])), **LEARNING)
    assert story(stored) == story(replayed) == [("missing", "archive sent")]
    assert list(pages) == [replayed.id]
