from functools import cache

import jiwer
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from logtopics.clusters.distance import edit_distances, least_distances, log_odds
from logtopics.clusters.gaps import Evidence, Gaps, Symbols
from logtopics.clusters.leaves import Leaf, symbols_of
from logtopics.settings import EVEN_ODDS
from tests.mining import Mined

QUICK = settings(max_examples=300, derandomize=True, deadline=None, database=None)
sentences = st.lists(st.sampled_from("disk fan pump queue spool".split()), min_size=1, max_size=14)


def gaps_between(name, *texts):
    leaves = [Leaf("", symbols_of(text)) for text in texts]
    return leaves, Gaps(Symbols(leaves), np.array([[0, 1]]), name)


def at_unit_costs(name, one, other):
    _, gaps = gaps_between(name, " ".join(one), " ".join(other))
    odds, weights = np.full(len(gaps.pair), np.inf), np.ones(len(gaps.of.symbols), int)
    return edit_distances(gaps, odds, weights, name)[0]


@cache
def common_subsequence(one, other):
    if not one or not other:
        return 0
    if one[0] == other[0]:
        return 1 + common_subsequence(one[1:], other[1:])
    return max(common_subsequence(one[1:], other), common_subsequence(one, other[1:]))


@QUICK
@given(sentences, sentences)
def test_word_error_rate_is_the_lesser_of_both_directions(one, other):
    texts = " ".join(one), " ".join(other)
    assert at_unit_costs("wer", one, other) == pytest.approx(
        min(jiwer.wer(*texts), jiwer.wer(*texts[::-1]))
    )


@QUICK
@given(sentences, sentences)
def test_f_measure_is_the_harmonic_mean_of_precision_and_recall(one, other):
    shared = common_subsequence(tuple(one), tuple(other))
    precision, recall = shared / len(one), shared / len(other)
    f_measure = 2 * precision * recall / (precision + recall) if shared else 0
    assert at_unit_costs("f-measure", one, other) == pytest.approx(1 - f_measure)


@pytest.mark.parametrize("name", ["f-measure", "wer"])
def test_a_name_costs_nothing_and_a_word_costs_in_full(name):
    found = []
    for fillers in (("zelda", "quentin"), ("reading", "writing")):
        _, gaps = gaps_between(name, *(f"the slot for {word} has been taken" for word in fillers))
        odds = log_odds(gaps, Evidence(gaps))
        edits = edit_distances(gaps, odds, np.ones(len(gaps.of.symbols), int), name)
        found.append((least_distances(gaps, odds)[0], edits[0]))
    (near, free), (far, full) = found
    assert near < EVEN_ODDS < far
    assert (free, full) == pytest.approx((0, 1 / 7), abs=0.01)


@pytest.mark.parametrize("name", ["f-measure", "wer"])
def test_families_go_by_wording_and_not_by_values(name):
    lines = ["usb 1: new device", "usb 1: speed of 7", "fan 1: speed of 7", "fan 2: duty 3 at 4"]
    first, second, third, fourth = Mined(lines, clusters__cut=0.45, clusters__distance=name).ids
    assert first == second != third == fourth
