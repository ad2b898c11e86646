"""Collapsed Gibbs sampling for LDA.

With its own assignment taken out of the counts, a word w of document d takes topic k with odds

    (n_wk + beta) * pull_k,    where    pull_k = (n_dk + alpha_k) / (n_k + V * beta).

A log word sits in few topics, so the sum of n_wk * pull_k runs over a short list, and the sum of
beta * pull_k is kept up to date rather than recomputed. The draw is exact.

    n_wk    entries[w, :spread[w]]       unordered (topic, count) pairs; later counts are zero
    n_k     topic_total[k]
    n_dk    not stored                   part of pull[k] while the document is visited
    alpha   alpha[k]                     zero for a topic that is not open
    beta    priors.alpha_words

In a document of weight m, each word stands for m copies that move together. Only one
of them is taken out of n_wk, since the others are evidence. With all weights 1 this is plain LDA.
"""

from typing import Any, NamedTuple

import numpy as np

from logtopics.jit import inline_step, kernel

ENTRY = np.dtype([("topic", np.uint32), ("count", np.uint32)], align=True)
LANES = 4  # lists are read in whole blocks, so that the processor can predict the loops


class Chain(NamedTuple):
    words: np.ndarray  # uint16[token], document after document
    topics: np.ndarray  # uint16[token]
    start: np.ndarray  # uint32[document + 1]: its first token
    weight: np.ndarray  # int64[document]
    entries: np.ndarray  # ENTRY[word, entry]
    spread: np.ndarray  # uint32[word]
    topic_total: np.ndarray  # float64[topic]
    alpha: np.ndarray  # float64[topic]
    inverse: np.ndarray  # float64[topic], scratch: 1 / (n_k + V * beta)
    pull: np.ndarray  # float64[topic], scratch
    running: np.ndarray  # float64[entry], scratch: cumulative odds
    random: np.ndarray  # uint64[1]


class Priors(NamedTuple):
    alpha_words: float
    smoothing: float  # V * alpha_words


@inline_step
def _uniform(random: np.ndarray) -> float:
    """The next number in [0, 1): the top bits of Knuth's 64-bit congruential generator."""
    bits = random[0] = random[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return np.int64(bits >> np.uint64(11)) * 2.0**-53


@inline_step
def _find(chain: Chain, word: Any, topic: Any) -> np.uint32:
    """The word's entry for a topic, which is made if there is none."""
    entries, size = chain.entries[word], chain.spread[word]
    entries[size].topic, entries[size].count = topic, 0
    entry = np.uint32(0)
    while entries[entry].topic != topic:
        entry = np.uint32(entry + 1)
    chain.spread[word] += entry == size
    return entry


@inline_step
def _count(chain: Chain, word: Any, entry: Any, amount: int) -> None:
    """Add `amount`, which may be negative, to n_wk and n_k. The last entry fills a gap."""
    entries = chain.entries[word]
    entries[entry].count += amount
    chain.topic_total[entries[entry].topic] += amount
    if entries[entry].count == 0:
        last = chain.spread[word] = np.uint32(chain.spread[word] - 1)
        entries[entry].topic, entries[entry].count = entries[last].topic, entries[last].count
        entries[last].count = 0


@kernel
def count_words(chain: Chain, words: np.ndarray, topics: np.ndarray, amounts: np.ndarray) -> None:
    """Add each amount to the counts of its word and topic."""
    for token in range(len(words)):
        word = words[token]
        _count(chain, word, _find(chain, word, topics[token]), amounts[token])


@inline_step
def _add_word(chain: Chain, priors: Priors, word: Any, entry: Any, amount: int) -> float:
    """Add `amount` to an entry and to n_dk, and return by how much the pull rose."""
    topic = chain.entries[word, entry].topic
    total, before = chain.topic_total[topic], chain.pull[topic]
    inverse = chain.inverse[topic] = 1 / (total + amount + priors.smoothing)
    after = chain.pull[topic] = (before * (total + priors.smoothing) + amount) * inverse
    _count(chain, word, entry, amount)
    return float(after - before)


@inline_step
def _list_odds(chain: Chain, word: Any, topic: Any) -> tuple[float, np.uint32]:
    """Fill `running` with the sums of n_wk * pull_k. Returns the last, and the topic's entry."""
    entries, listed, own, first = chain.entries[word], 0.0, np.uint64(0), np.uint64(0)
    while first < chain.spread[word]:
        for lane in range(LANES):
            entry = first + np.uint64(lane)
            other, count = entries[entry].topic, entries[entry].count
            own = entry if (other == topic) & (count > 0) else own
            listed += count * chain.pull[other]
            chain.running[entry] = listed
        first += np.uint64(LANES)
    return listed, np.uint32(own)


@inline_step
def _pick_listed(running: np.ndarray, size: Any, point: float) -> np.uint32:
    """The entry that covers `point`."""
    passed, first = 0, np.uint64(0)
    while first < size:
        for lane in range(LANES):
            passed += running[first + np.uint64(lane)] <= point
        first += np.uint64(LANES)
    return np.uint32(passed)


@inline_step
def _pick_by_pull(pull: np.ndarray, point: float, fallback: Any) -> np.uint32:
    """The topic that covers `point` when the pulls are laid end to end."""
    for topic in range(len(pull)):
        point -= pull[topic]
        if point < 0:
            return np.uint32(topic)
    return np.uint32(fallback)  # rounding can leave the point just past the end


@inline_step
def _redraw(chain: Chain, priors: Priors, token: Any, weight: int, all_pull: float) -> float:
    """Draw a word's topic afresh. Staying put is tried first, since that changes no count."""
    word, old = chain.words[token], chain.topics[token]
    entries = chain.entries[word]
    held_pull = chain.pull[old]
    chain.pull[old] = 0.0
    listed, own = _list_odds(chain, word, old)
    unlisted = priors.alpha_words * (all_pull - held_pull)
    # All odds are multiplied by the old topic's size, which saves a division.
    size = chain.topic_total[old] - weight + priors.smoothing
    stay = (entries[own].count - 1 + priors.alpha_words) * (held_pull * (size + weight) - weight)
    point = _uniform(chain.random) * (stay + (listed + unlisted) * size) - stay
    if point < 0:
        chain.pull[old] = held_pull
        return all_pull
    point /= size
    if point < listed:
        chosen = _pick_listed(chain.running, chain.spread[word], point)
    else:
        topic = _pick_by_pull(chain.pull, (point - listed) / priors.alpha_words, old)
        chosen = _find(chain, word, topic)
    chain.topics[token] = entries[chosen].topic
    chain.pull[old] = held_pull
    all_pull += _add_word(chain, priors, word, chosen, weight)
    return all_pull + _add_word(chain, priors, word, own, -weight)


@kernel
def sample(chain: Chain, priors: Priors, first: int, end: int, times: int) -> None:
    """Redraw the topics of the documents from `first` to before `end`, in turn, so many times."""
    all_pull = 0.0
    for topic in range(len(chain.pull)):
        chain.inverse[topic] = 1 / (chain.topic_total[topic] + priors.smoothing)
        chain.pull[topic] = chain.alpha[topic] * chain.inverse[topic]
        all_pull += chain.pull[topic]
    for turn in range(times * (end - first)):
        document = np.uint32(first + turn % (end - first))
        weight, start = chain.weight[document], chain.start[document]
        stop = chain.start[document + 1]
        for token in range(start, stop):
            rise = weight * chain.inverse[chain.topics[token]]
            chain.pull[chain.topics[token]] += rise
            all_pull += rise
        for token in range(start, stop):
            all_pull = _redraw(chain, priors, token, weight, all_pull)
        for token in range(start, stop):
            topic = chain.topics[token]
            at_rest = chain.alpha[topic] * chain.inverse[topic]
            all_pull += at_rest - chain.pull[topic]
            chain.pull[topic] = at_rest


@kernel
def minka_sums(chain: Chain, above: np.ndarray) -> float:
    """Add to `above` the numerators of Minka's fixed point for alpha; return the denominator."""
    seen, total, below = chain.pull, 0.0, 0.0
    for topic in range(len(seen)):
        seen[topic] = 0
        total += chain.alpha[topic]
    for document in range(len(chain.weight)):
        weight, start, stop = (
            chain.weight[document],
            chain.start[document],
            chain.start[document + 1],
        )
        for token in range(start, stop):
            topic = chain.topics[token]
            above[topic] += weight / (chain.alpha[topic] + seen[topic])
            below += weight / (total + token - start)
            seen[topic] += 1
        for token in range(start, stop):
            seen[chain.topics[token]] = 0
    return below
