"""The kernels against enumeration."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from scipy.special import gammaln
from scipy.stats import betabinom, chisquare

from logtopics.topics import gibbs
from logtopics.topics.divisions import FLATTERY, Divider
from logtopics.topics.sampler import Sampler, padded

ALPHA_WORDS = 0.3
# Six topics and a word in five places reach past the first block of a word's list.
CORPORA = {
    "three topics": ([[1, 2, 1], [2, 3], [3]], [0.3, 0.6, 1.1]),
    "long lists": ([[1, 1], [1], [1], [1]], [0.5, 0.6, 0.7, 0.8, 0.9, 1.0]),
}


def chain_over(documents, alpha, weight=1):
    size = max(map(max, documents)) + 1
    sampler = Sampler(
        documents=len(documents),
        words=size + 1,
        topics=len(alpha),
        alpha_words=ALPHA_WORDS,
        alpha_topics=None,
        rng=np.random.default_rng(1),
    )
    sampler.vocabulary_size, sampler.mean_weight, sampler.chain.alpha[:] = size, weight, alpha
    sampler.store(np.arange(len(documents)), *padded(documents))
    sampler.arrive(sampler.documents(), np.full(len(documents), weight), 0)
    return sampler


def posterior(documents, alpha, size):
    """p(assignments | words), in the order of itertools.product."""
    words = [word for document in documents for word in document]
    owners = [owner for owner, document in enumerate(documents) for _ in document]
    logs = []
    for topics in itertools.product(range(len(alpha)), repeat=len(words)):
        by_word, by_owner = np.zeros((len(alpha), size)), np.zeros((len(documents), len(alpha)))
        np.add.at(by_word, (topics, words), 1)
        np.add.at(by_owner, (owners, topics), 1)
        sizes = gammaln(by_word.sum(axis=1) + size * ALPHA_WORDS).sum()
        logs.append(gammaln(by_word + ALPHA_WORDS).sum() - sizes + gammaln(by_owner + alpha).sum())
    chances = np.exp(logs)
    return chances / chances.sum()


def p_value(corpus, weight=1, words_off=1.0, smoothing_off=1.0, topics_off=1.0):
    documents, alpha = CORPORA[corpus]
    sampler = chain_over(documents, np.multiply(alpha, topics_off), weight)
    alpha_words, smoothing, scale = sampler.priors
    priors = gibbs.Priors(alpha_words * words_off, smoothing * smoothing_off, scale)
    tokens, draws = sampler.tokens(), 150_000
    turns = np.tile(sampler.documents(), 8)  # enough sweeps between draws to part them
    states = np.empty((draws, len(tokens)), np.uint16)
    for state in states:
        gibbs.sample(sampler.chain, priors, turns, False, 0, 0.0)
        sampler.chain.topics.take(tokens, out=state)
    exact = posterior(documents, np.array(alpha), sampler.vocabulary_size)
    codes = np.ravel_multi_index(states.T, [len(alpha)] * len(tokens))
    return chisquare(np.bincount(codes, minlength=len(exact)), exact * draws).pvalue


@pytest.mark.parametrize("corpus", CORPORA)
def test_long_run_frequencies_are_the_exact_posterior(corpus):
    assert p_value(corpus) > 0.01


def test_equal_weights_leave_the_posterior_as_it_is():
    assert p_value("three topics", weight=8) > 0.01


@pytest.mark.parametrize("term", ["words_off", "smoothing_off", "topics_off"])
def test_a_conditional_with_one_term_a_tenth_off_is_caught(term):
    assert p_value("three topics", **{term: 1.1}) < 0.001


def test_the_gain_of_two_topics_sums_over_every_assignment():
    documents = [[1, 2, 1], [2, 3], [3, 4, 4, 1], [4]]
    sampler = chain_over(documents, [0.4, 0.4])
    sampler.alpha_topics, tokens = 0.4, sampler.tokens()
    sampler.move(tokens, 0)
    sampler.move(tokens[4:], 1)
    rows = [
        [*zip(words, sampler.chain.topics[at], strict=False)] for at, words in enumerate(documents)
    ]
    everything, expected = Counter(pair for row in rows for pair in row), 0.0
    for row in rows:
        others = everything - Counter(row)

        def chance(word, sides, others=others):
            total = sum(count for (_, side), count in others.items() if side in sides)
            own = sum(others[word, side] for side in sides)
            return (own + ALPHA_WORDS) / (total + sampler.smoothing)

        apart = sum(
            betabinom.pmf(sum(sides), len(row), 0.8 * 0.6, 0.8 * 0.4)
            / math.comb(len(row), sum(sides))
            * math.prod(chance(word, [side]) for (word, _), side in zip(row, sides, strict=True))
            for sides in itertools.product([0, 1], repeat=len(row))
        )
        expected += math.log(apart / math.prod(chance(word, [0, 1]) for word, _ in row))
    (merge,) = Divider(sampler).merges(np.array([[0, 1]]))
    assert merge.gain == pytest.approx(expected - 4 * 2 * FLATTERY)
