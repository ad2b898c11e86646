"""Kernels that divide a group of words between two topics, and weigh the two against one.

The gain of a division is how much better, in nats, two topics predict the group's words than
one. Each document is predicted from the counts of all the others, and its own assignments are
summed out exactly under a beta-binomial prior: scoring one sampled assignment instead would
punish topics for sharing words. Weights are scaled to a mean of 1, as repeats are no evidence.
"""

import math
from typing import NamedTuple

import numpy as np

from logtopics.jit import inline_step, kernel, step

PASSES, _WORD_PASSES = 7, 2
# A flatter word prior than the model's keeps a proposal from freezing in its first guess.
_FLAT_ALPHA_WORDS = 0.1
_PROPOSAL_ALPHA_TOPICS = 0.2
_MAX_RATIO = 1e4  # a product of 64 stays finite


class Halves(NamedTuple):
    """Groups of words, each sorted by document. A run is one document's words in one group."""

    words: np.ndarray  # uint16[token]
    side: np.ndarray  # uint8[token]
    run_start: np.ndarray  # uint32[run + 1]
    run_weight: np.ndarray  # float64[run]
    first_run: np.ndarray  # uint32[group + 1]
    word_side: np.ndarray  # float64[word, side], scratch: zero between groups
    side_total: np.ndarray  # float64[side], likewise
    chance: np.ndarray  # float64[words on side 1], scratch
    rising: np.ndarray  # float64[prior, (side 0, side 1, both), words], scratch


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
    sizes = (halves.side_total[0] + smoothing) / (halves.side_total[1] + smoothing)
    odds = 1 / sizes
    for token in range(start, end):
        counts = halves.word_side[halves.words[token]]
        odds *= sizes * (counts[1] + _FLAT_ALPHA_WORDS) / (counts[0] + _FLAT_ALPHA_WORDS)
    for token in range(start, end):
        halves.side[token] = uniform < odds * (1 - uniform)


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


@inline_step
def _expand(halves: Halves, run: int, alpha_words: float, smoothing: float) -> int:
    """Set `chance[j]` to the run's likelihood, relative to one topic's, summed over the ways to
    put j of its words on side 1. Returns its length. The run is not in the counts.
    """
    total, chance = halves.side_total, halves.chance
    joined = total[0] + total[1] + smoothing
    size_zero, size_one = joined / (total[0] + smoothing), joined / (total[1] + smoothing)
    chance[0], length = 1.0, 0
    for token in range(halves.run_start[run], halves.run_start[run + 1]):
        counts = halves.word_side[halves.words[token]]
        share = 1 / (counts[0] + counts[1] + alpha_words)
        zero = min((counts[0] + alpha_words) * share * size_zero, _MAX_RATIO)
        one = min((counts[1] + alpha_words) * share * size_one, _MAX_RATIO)
        length += 1
        carried = 0.0
        for ones in range(np.uint32(length)):
            chance[ones], carried = chance[ones] * zero + carried, chance[ones] * one
        chance[length] = carried
    return length


@inline_step
def _tabulate_priors(halves: Halves, alphas: np.ndarray) -> None:
    """Rising factorials of each candidate prior, shared between the sides by their sizes."""
    share = (halves.side_total[1] + 1e-9) / (halves.side_total[0] + halves.side_total[1] + 2e-9)
    for prior in range(len(alphas)):
        rising, alpha = halves.rising[prior], alphas[prior]
        rising[0, 0] = rising[1, 0] = rising[2, 0] = 1.0
        for seen in range(rising.shape[1] - 1):
            rising[0, seen + 1] = rising[0, seen] * (alpha * (1 - share) + seen)
            rising[1, seen + 1] = rising[1, seen] * (alpha * share + seen)
            rising[2, seen + 1] = rising[2, seen] / (alpha + seen)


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
                if turn == 0:
                    for token in range(halves.run_start[run], halves.run_start[run + 1]):
                        halves.side[token] = uniforms[turn, run] < 0.5
                    _shift(halves, run, halves.run_weight[run])
                    continue
                _shift(halves, run, -halves.run_weight[run])
                if turn < PASSES - _WORD_PASSES:
                    _draw_whole(halves, run, smoothing, uniforms[turn, run])
                else:
                    _draw_words(halves, run, smoothing, uniforms[turn])
                _shift(halves, run, halves.run_weight[run])
        _clear(halves, group)


@kernel
def weigh(
    halves: Halves,
    alphas: np.ndarray,
    alpha_words: float,
    smoothing: float,
    gains: np.ndarray,
    recurring: np.ndarray,
) -> None:
    """Add to `gains[group, prior]` the gain when the sides share `alphas[group, prior]`, and set
    `recurring[group]` to the number of different words that recur in it.
    """
    for group in range(len(gains)):
        first, last = halves.first_run[group], halves.first_run[group + 1]
        for run in range(first, last):
            _shift(halves, run, halves.run_weight[run])
        _tabulate_priors(halves, alphas[group])
        for run in range(first, last):
            _shift(halves, run, -halves.run_weight[run])
            length = _expand(halves, run, alpha_words, smoothing)
            _shift(halves, run, halves.run_weight[run])
            for prior in range(alphas.shape[1]):
                rising, ratio = halves.rising[prior], 1e-300
                for ones in range(length + 1):
                    odds = rising[0, length - ones] * rising[1, ones] * rising[2, length]
                    ratio += odds * halves.chance[ones]
                gains[group, prior] += halves.run_weight[run] * math.log(ratio)
        recurring[group] = _clear(halves, group)


@step
def _clear(halves: Halves, group: int) -> int:
    """Zero the scratch counts, and return how many different words recur in the group."""
    recurring = 0
    for run in range(halves.first_run[group], halves.first_run[group + 1]):
        for token in range(halves.run_start[run], halves.run_start[run + 1]):
            counts = halves.word_side[halves.words[token]]
            recurring += counts[0] + counts[1] > 1.001 * halves.run_weight[run]
            counts[0] = counts[1] = 0
    halves.side_total[0] = halves.side_total[1] = 0
    return recurring
