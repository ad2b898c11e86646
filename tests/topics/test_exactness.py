"""The kernels against enumeration."""

import itertools

import numpy as np
import pytest
from scipy.special import gammaln
from scipy.stats import chisquare

from logtopics.topics import gibbs
from logtopics.topics.sampler import Sampler
from logtopics.topics.structure import Revision

ALPHA_WORDS = 0.3
# Six topics and a word in five places reach past the first block of a word's list.
CORPORA = {
    "three topics": ([[1, 2, 1], [2, 3], [3]], [0.3, 0.6, 1.1]),
    "long lists": ([[1, 1], [1], [1], [1]], [0.5, 0.6, 0.7, 0.8, 0.9, 1.0]),
}


def chain_over(documents, alpha):
    sampler, words = Sampler(len(alpha), ALPHA_WORDS, None, seed=1), np.concatenate(documents)
    sampler.vocabulary_size, sampler.chain.alpha[:] = max(words) + 1, alpha
    lengths = np.array([len(document) for document in documents])
    sampler.append(words, np.zeros_like(words), lengths, np.ones_like(lengths))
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


def p_value(corpus, words_off=1.0, smoothing_off=1.0, topics_off=1.0):
    documents, alpha = CORPORA[corpus]
    sampler = chain_over(documents, np.multiply(alpha, topics_off))
    priors = gibbs.Priors(ALPHA_WORDS * words_off, sampler.smoothing * smoothing_off)
    tokens, draws = sampler.chain.topics, 150_000
    states = np.empty((draws, len(tokens)), np.uint16)
    for state in states:
        gibbs.sample(sampler.chain, priors, 0, len(documents), 8)  # enough sweeps to part the draws
        state[:] = tokens
    exact = posterior(documents, np.array(alpha), sampler.vocabulary_size)
    codes = np.ravel_multi_index(states.T, [len(alpha)] * len(tokens))
    return chisquare(np.bincount(codes, minlength=len(exact)), exact * draws).pvalue


@pytest.mark.parametrize("corpus", CORPORA)
def test_long_run_frequencies_are_the_exact_posterior(corpus):
    assert p_value(corpus) > 0.01


@pytest.mark.parametrize("term", ["words_off", "smoothing_off", "topics_off"])
def test_a_conditional_with_one_term_a_tenth_off_is_caught(term):
    assert p_value("three topics", **{term: 1.1}) < 0.001


def test_the_gain_of_two_components_is_the_rise_of_the_joint_probability():
    documents, sides = [[1, 2, 1], [2, 3], [3, 4, 4, 1], [4]], [0, 0, 0, 1, 0, 1, 1, 1, 0, 1]
    sampler = chain_over(documents, [0.4, 0.4])
    sampler.alpha_topics = 0.4
    sampler.assign(np.array(sides, np.uint16))
    chances = posterior(documents, np.array([0.4, 0.4]), sampler.vocabulary_size)
    # With one component the assignments are certain; with two, all zeros has this chance.
    lengths = np.array([len(document) for document in documents])
    all_zeros = (
        gammaln(0.4 + lengths) - gammaln(0.4) - gammaln(0.8 + lengths) + gammaln(0.8)
    ).sum()
    expected = np.log(chances[np.ravel_multi_index(sides, [2] * 10)] / chances[0]) + all_zeros
    (merge,) = Revision(sampler, 2, least=0).weigh(np.array([[0, 1]]))
    assert merge.gain == pytest.approx(expected)
