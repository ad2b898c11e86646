"""Kernels that weigh two topics against one.

The gain of keeping topics a and b apart is log p(words, assignments) less the same with the two
joined under the prior alpha_a + alpha_b. Joining leaves every other term as it is, so

    gain = sum over words of join(n_wa, n_wb, beta) - join(n_a, n_b, V * beta)
           + sum over documents of log BetaBinomial(n_da, n_db | alpha_a, alpha_b)

with join(x, y, c) = lgamma(x + c) + lgamma(y + c) - lgamma(x + y + c) - lgamma(c). Counts are
multiplied by `scale`, one over the mean weight, since repeats are no fresh evidence.
"""

import math
from typing import NamedTuple

import numpy as np

from logtopics.jit import inline_step, kernel, step
from logtopics.topics.gibbs import Chain

WHOLE_PASSES, WORD_PASSES = 4, 2
PASSES = WHOLE_PASSES + WORD_PASSES
# A flatter word prior than the model's keeps a proposal from freezing in its first guess.
_PROPOSAL_ALPHA_WORDS = 0.1


class Priors(NamedTuple):
    alpha_words: float
    smoothing: float  # V * alpha_words
    scale: float


class Halves(NamedTuple):
    """The words of all topics, sorted by topic and then by document, and the side of each."""

    words: np.ndarray  # uint16[token]
    run_start: np.ndarray  # int64[run + 1]; a run is one document's words in one topic
    run_weight: np.ndarray  # float64[run], scaled
    first_run: np.ndarray  # int64[topic + 1]
    side: np.ndarray  # uint8[token]
    word_side: np.ndarray  # float64[word, side], scratch: zero between topics
    side_total: np.ndarray  # float64[side], scratch


@step
def _join(first: float, second: float, prior: float) -> float:
    apart = math.lgamma(first + prior) + math.lgamma(second + prior)
    return apart - math.lgamma(first + second + prior) - math.lgamma(prior)


@kernel
def survey(
    chain: Chain, priors: Priors, present: np.ndarray, tails: np.ndarray, shared: np.ndarray
) -> None:
    """Add to `tails[k, j]` the weight of documents with over j words in topic k, and to
    `shared[a, b]` or `[b, a]` the part of the gain that comes from what a and b have in common.
    """
    for document in range(len(chain.length)):
        weight, kinds = chain.weight[document] * priors.scale, 0
        for position in range(chain.length[document]):
            topic = chain.topics[document, position]
            if chain.in_document[topic] == 0:
                present[kinds] = topic
                kinds += 1
            tails[topic, int(chain.in_document[topic])] += weight
            chain.in_document[topic] += 1
        for kind in range(kinds):
            first = present[kind]
            for later in range(kind + 1, kinds):
                second, ratio = present[later], 1.0
                alpha = chain.alpha[first] + chain.alpha[second]
                for seen in range(int(chain.in_document[second])):
                    ratio *= (alpha + seen) / (alpha + seen + chain.in_document[first])
                shared[first, second] += weight * math.log(ratio)
            chain.in_document[first] = 0
    for word in range(len(chain.spread)):
        entries = chain.word_topics[word]
        for entry in range(chain.spread[word]):
            for other in range(entry):
                shared[entries[entry, 0], entries[other, 0]] += _join(
                    entries[entry, 1] * priors.scale,
                    entries[other, 1] * priors.scale,
                    priors.alpha_words,
                )
    for topic in range(len(shared)):
        for other in range(topic):
            if chain.topic_total[topic] > 0 and chain.topic_total[other] > 0:
                shared[topic, other] -= _join(
                    chain.topic_total[topic] * priors.scale,
                    chain.topic_total[other] * priors.scale,
                    priors.smoothing,
                )


@inline_step
def _shift(halves: Halves, token: int, amount: float) -> None:
    halves.word_side[halves.words[token], halves.side[token]] += amount
    halves.side_total[halves.side[token]] += amount


@inline_step
def _odds(halves: Halves, token: int, alpha_words: float, smoothing: float) -> float:
    """How much likelier a word is on side 1 than on side 0."""
    counts, total = halves.word_side[halves.words[token]], halves.side_total
    above = (counts[1] + alpha_words) * (total[0] + smoothing)
    return above / ((counts[0] + alpha_words) * (total[1] + smoothing))  # type: ignore[no-any-return]


@step
def _draw_whole(halves: Halves, run: int, placed: bool, smoothing: float, uniform: float) -> None:
    """Draw one side for all the words of a run."""
    start, end, weight = halves.run_start[run], halves.run_start[run + 1], halves.run_weight[run]
    if placed:
        for token in range(start, end):
            _shift(halves, token, -weight)
    odds = (halves.side_total[1] + smoothing) / (halves.side_total[0] + smoothing)
    for token in range(start, end):
        odds *= _odds(halves, token, _PROPOSAL_ALPHA_WORDS, smoothing)
    for token in range(start, end):
        halves.side[token] = uniform < odds * (1 - uniform)
        _shift(halves, token, weight)


@step
def _draw_words(
    halves: Halves, run: int, alpha: float, priors: Priors, uniforms: np.ndarray
) -> None:
    """Gibbs-sample each word of a run between the two sides."""
    start, end, weight = halves.run_start[run], halves.run_start[run + 1], halves.run_weight[run]
    ones = 0.0
    for token in range(start, end):
        ones += halves.side[token]
    for token in range(start, end):
        _shift(halves, token, -weight)
        ones -= halves.side[token]
        odds = _odds(halves, token, priors.alpha_words, priors.smoothing)
        odds *= (ones + alpha / 2) / (end - start - 1 - ones + alpha / 2)
        halves.side[token] = uniforms[token] < odds * (1 - uniforms[token])
        ones += halves.side[token]
        _shift(halves, token, weight)


@step
def _take_gain(halves: Halves, topic: int, alpha: float, priors: Priors) -> float:
    """The gain of a topic's two sides. Clears the scratch counts."""
    total = halves.side_total
    if min(total[0], total[1]) < 1e-6:
        gain, share = -math.inf, 0.5
    else:
        gain, share = -_join(total[0], total[1], priors.smoothing), total[1] / (total[0] + total[1])
    for run in range(halves.first_run[topic], halves.first_run[topic + 1]):
        ones, zeros, chance = alpha * share, alpha * (1 - share), 1.0
        for token in range(halves.run_start[run], halves.run_start[run + 1]):
            side, counts = halves.side[token], halves.word_side[halves.words[token]]
            chance *= (ones if side else zeros) / (ones + zeros)
            ones, zeros = ones + side, zeros + 1 - side
            if counts[0] > 1e-6 and counts[1] > 1e-6:
                gain += _join(counts[0], counts[1], priors.alpha_words)
            counts[0] = counts[1] = 0
        gain += halves.run_weight[run] * math.log(chance)
    total[0] = total[1] = 0
    return gain


@kernel
def propose_splits(
    halves: Halves, alpha: np.ndarray, priors: Priors, uniforms: np.ndarray, gains: np.ndarray
) -> None:
    """Divide every topic in two, filling `halves.side` and `gains[topic]`.

    Whole runs move first, which finds a division in a few passes; single words then refine it.
    `alpha[topic]` is the prior that the two sides share; `uniforms` is float32[pass, token].
    """
    flat_smoothing = priors.smoothing / priors.alpha_words * _PROPOSAL_ALPHA_WORDS
    for topic in range(len(gains)):
        for turn in range(PASSES):
            for run in range(halves.first_run[topic], halves.first_run[topic + 1]):
                if turn < WHOLE_PASSES:
                    _draw_whole(halves, run, turn > 0, flat_smoothing, uniforms[turn, run])
                else:
                    _draw_words(halves, run, alpha[topic], priors, uniforms[turn])
        gains[topic] = _take_gain(halves, topic, alpha[topic], priors)
