from functools import cache

import jiwer
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster

from logtopics.clusters.linkage import DISTANCES, cut_of, cut_tree, tree_of
from logtopics.clusters.patterns import pattern_of
from logtopics.settings import ClusterSettings

QUICK = settings(max_examples=200, derandomize=True, deadline=None, database=None)
sentences = st.lists(st.sampled_from("disk fan pump queue spool".split()), min_size=1, max_size=9)


def distance(name, one, other):
    return DISTANCES[name](pattern_of(" ".join(one)), pattern_of(" ".join(other)))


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
    assert distance("wer", one, other) == pytest.approx(
        min(jiwer.wer(*texts), jiwer.wer(*texts[::-1]))
    )


@QUICK
@given(sentences, sentences)
def test_f_measure_is_the_harmonic_mean_of_precision_and_recall(one, other):
    shared = common_subsequence(tuple(one), tuple(other))
    precision, recall = shared / len(one), shared / len(other)
    f_measure = 2 * precision * recall / (precision + recall) if shared else 0
    assert distance("f-measure", one, other) == pytest.approx(1 - f_measure)


@QUICK
@given(
    st.sets(st.text("abc", min_size=1, max_size=12), min_size=2, max_size=30),
    st.sampled_from(list(DISTANCES)),
    st.floats(0, 1),
)
def test_trees_of_parts_cut_like_one_tree(patterns, name, cut):
    # Single linkage, because it has no ties to break.
    options = ClusterSettings(distance=name, linkage="single", cut=cut)
    patterns = sorted(patterns)
    labels = fcluster(tree_of(patterns, options), cut_of(options), "distance")
    whole = {
        frozenset(p for p, at in zip(patterns, labels, strict=True) if at == n) for n in labels
    }
    assert set(map(frozenset, cut_tree(patterns, options))) == whole
