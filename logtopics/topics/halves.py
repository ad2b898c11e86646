"""Kernels that divide groups of tokens between two sides, and weigh two components against one.

The gain of a division is the rise in log p(words, assignments), in nats:

    sum over words of join(n_w0, n_w1, beta) - join(n_0, n_1, V * beta)
    + sum over documents of log BetaBinomial(n_d0, n_d1 | alpha_0, alpha_1)

with join(x, y, c) = lgamma(x + c) + lgamma(y + c) - lgamma(x + y + c) - lgamma(c).
"""

import math
from typing import NamedTuple

import numpy as np

from logtopics.jit import inline_step, kernel, step

PASSES, _WORD_PASSES = 7, 2
# A flatter word prior than the model's keeps a proposal from freezing in its first guess.
_FLAT_ALPHA_WORDS = 0.1
_PROPOSAL_ALPHA_TOPICS = 0.2


class Halves(NamedTuple):
    """Groups of tokens, each sorted by document. A run is one document's tokens in one group."""

    words: np.ndarray  # uint16[token]
    side: np.ndarray  # uint8[token]
    run_start: np.ndarray  # uint32[run + 1]
    run_weight: np.ndarray  # float64[run]
    first_run: np.ndarray  # uint32[group + 1]
    word_side: np.ndarray  # float64[word, side], scratch: zero between groups
    side_total: np.ndarray  # float64[side], likewise


@step
def _shift(halves: Halves, run: int, amount: float) -> None:
    """Add a run to the counts of the sides that its words are on."""
    ones = 0
    for token in range(halves.run_start[run], halves.run_start[run + 1]):
        halves.word_side[halves.words[token], halves.side[token]] += amount
        ones += halves.side[token]
    halves.side_total[1] += amount * ones
    halves.side_total[0] += amount * (halves.run_start[run + 1] - halves.run_start[run] - ones)


@inline_step
def _draw_whole(halves: Halves, run: int, smoothing: float, uniform: float) -> None:
    """Draw one side for all the words of a run, which is not in the counts."""
    start, end = halves.run_start[run], halves.run_start[run + 1]
    odds, log_odds = 1.0, 0.0
    zero, one = halves.side_total[0] + smoothing, halves.side_total[1] + smoothing
    for token in range(start, end):
        counts = halves.word_side[halves.words[token]]
        odds *= (counts[1] + _FLAT_ALPHA_WORDS) * zero / ((counts[0] + _FLAT_ALPHA_WORDS) * one)
        zero, one = zero + 1, one + 1
        if not 1e-100 < odds < 1e100:
            odds, log_odds = 1.0, log_odds + math.log(odds)
    side = math.log(uniform / (1 - uniform)) < log_odds + math.log(odds)
    for token in range(start, end):
        halves.side[token] = side


@inline_step
def _draw_words(halves: Halves, run: int, smoothing: float, uniforms: np.ndarray) -> None:
    """Draw a side for each word of a run, which is not in the counts."""
    start, end = halves.run_start[run], halves.run_start[run + 1]
    sizes = (halves.side_total[0] + smoothing) / (halves.side_total[1] + smoothing)
    ones, both = _PROPOSAL_ALPHA_TOPICS, end - start - 1 + 2 * _PROPOSAL_ALPHA_TOPICS
    for token in range(start, end):
        ones += halves.side[token]
    for token in range(start, end):
        counts = halves.word_side[halves.words[token]]
        ones -= halves.side[token]
        one = sizes * (counts[1] + _FLAT_ALPHA_WORDS) * ones
        zero = (counts[0] + _FLAT_ALPHA_WORDS) * (both - ones)
        halves.side[token] = uniforms[token] * (zero + one) < one
        ones += halves.side[token]


@kernel
def divide(halves: Halves, vocabulary_size: int, uniforms: np.ndarray) -> None:
    """Fill `halves.side` for every group. `uniforms` is float32[pass, token].

    Whole runs move first, which finds a division in a few passes; single words then refine it.
    """
    smoothing = vocabulary_size * _FLAT_ALPHA_WORDS
    for group in range(len(halves.first_run) - 1):
        first, last = halves.first_run[group], halves.first_run[group + 1]
        for turn in range(len(uniforms)):
            for run in range(first, last):
                if turn:
                    _shift(halves, run, -halves.run_weight[run])
                if turn < PASSES - _WORD_PASSES:
                    _draw_whole(halves, run, smoothing, uniforms[turn, run])
                else:
                    _draw_words(halves, run, smoothing, uniforms[turn])
                _shift(halves, run, halves.run_weight[run])
        _take_word_terms(halves, group, 1.0, 1.0)


@step
def _join(first: float, second: float, prior: float) -> float:
    apart = math.lgamma(first + prior) + math.lgamma(second + prior)
    return apart - math.lgamma(first + second + prior) - math.lgamma(prior)


@step
def _log_rising(alpha: float, count: int) -> float:
    return math.lgamma(alpha + count) - math.lgamma(alpha) if count else 0.0


@step
def _take_word_terms(halves: Halves, group: int, alpha_words: float, smoothing: float) -> float:
    """The words' part of the gain. Zeroes the scratch counts."""
    gain = -_join(halves.side_total[0], halves.side_total[1], smoothing)
    start, end = halves.first_run[group], halves.first_run[group + 1]
    for token in range(halves.run_start[start], halves.run_start[end]):
        counts = halves.word_side[halves.words[token]]
        if counts[0] > 0 and counts[1] > 0:
            gain += _join(counts[0], counts[1], alpha_words)
        counts[0] = counts[1] = 0
    halves.side_total[0] = halves.side_total[1] = 0
    return gain


@kernel
def weigh(
    halves: Halves, alphas: np.ndarray, alpha_words: float, smoothing: float, gains: np.ndarray
) -> None:
    """Add to `gains[group, prior]` the gain when the sides share `alphas[group, prior]`."""
    for group in range(len(gains)):
        first, last = halves.first_run[group], halves.first_run[group + 1]
        for run in range(first, last):
            _shift(halves, run, halves.run_weight[run])
        share = (halves.side_total[1] + 1) / (halves.side_total[0] + halves.side_total[1] + 2)
        words = _take_word_terms(halves, group, alpha_words, smoothing)
        for prior in range(alphas.shape[1]):
            gains[group, prior] += words
        for run in range(first, last):
            start, end, ones = np.int64(halves.run_start[run]), halves.run_start[run + 1], 0
            for token in range(start, end):
                ones += halves.side[token]
            for prior in range(alphas.shape[1]):
                alpha = alphas[group, prior]
                term = _log_rising(alpha * share, ones) - _log_rising(alpha, end - start)
                term += _log_rising(alpha * (1 - share), end - start - ones)
                gains[group, prior] += term
