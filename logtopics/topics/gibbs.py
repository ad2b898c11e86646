"""Collapsed Gibbs sampling for LDA.

With its own assignment taken out of the counts, a word w of document d takes topic k with odds

    (n_wk + beta) * pull_k,    where    pull_k = (n_dk + alpha_k) / (n_k + V * beta).

A log word sits in few topics, so the sum of n_wk * pull_k runs over a short list, and the sum of
beta * pull_k is kept up to date rather than recomputed. The draw is exact.

    n_wk    word_topics[w, :spread[w]]   unordered (topic, count) pairs, counts above zero
    n_k     topic_total[k]
    n_dk    in_document[k]               scratch: zero between documents
    alpha   alpha[k]                     zero for a topic that is not open
    beta    priors.alpha_words

A document of weight m adds m for each of its words to n_wk and n_k. To n_dk it adds m over the
mean weight, and at least 1: else its own words, crowding a topic, would drive each other out.
With equal weights this is plain LDA.
"""

from typing import Any, NamedTuple

import numpy as np

from logtopics.jit import inline_step, kernel, step

TOPIC, COUNT = 0, 1
NOWHERE = 0xFFFF


class Chain(NamedTuple):
    words: np.ndarray  # uint16[document, position]
    topics: np.ndarray  # uint16[document, position]
    length: np.ndarray  # uint32[document], zero for a free place
    weight: np.ndarray  # int64[document]
    word_topics: np.ndarray  # uint32[word, entry, TOPIC or COUNT]
    spread: np.ndarray  # uint32[word]
    topic_total: np.ndarray  # float64[topic]
    alpha: np.ndarray  # float64[topic]
    changed_documents: np.ndarray  # bool[document], set here and cleared by the owner
    changed_words: np.ndarray  # bool[word], likewise
    in_document: np.ndarray  # float64[topic], scratch
    inverse: np.ndarray  # float64[topic], scratch: 1 / (n_k + V * beta)
    pull: np.ndarray  # float64[topic], scratch
    random: np.ndarray  # uint64[1]


class Priors(NamedTuple):
    alpha_words: float  # times the mean weight, to be on the scale of the counts
    smoothing: float  # V * alpha_words
    scale: float  # 1 / mean weight


@inline_step
def _uniform(random: np.ndarray) -> float:
    """The next number in [0, 1) from SplitMix64."""
    bits = random[0] + np.uint64(0x9E3779B97F4A7C15)
    random[0] = bits
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits >> np.uint64(11)) * 2.0**-53


@step
def _count(chain: Chain, word: int, topic: int, amount: int) -> None:
    """Add `amount`, which may be negative, to n_wk and n_k."""
    entries, size = chain.word_topics[word], chain.spread[word]
    entry = 0
    while entry < size and entries[entry, TOPIC] != topic:
        entry += 1
    if entry == size:
        entries[entry, TOPIC], entries[entry, COUNT] = topic, 0
        chain.spread[word] = size + 1
    entries[entry, COUNT] += amount
    if entries[entry, COUNT] == 0:
        entries[entry, TOPIC] = entries[size - 1, TOPIC]
        entries[entry, COUNT] = entries[size - 1, COUNT]
        chain.spread[word] = size - 1
    chain.topic_total[topic] += amount
    chain.changed_words[word] = True


@kernel
def count_words(chain: Chain, words: np.ndarray, topics: np.ndarray, amounts: np.ndarray) -> None:
    """Add each amount to the counts of its word and topic."""
    for token in range(len(words)):
        _count(chain, words[token], topics[token], amounts[token])


@inline_step
def _set_pull(chain: Chain, topic: Any) -> float:
    """Bring one topic's pull up to date, and return by how much it rose."""
    before: float = chain.pull[topic]
    after: float = (chain.in_document[topic] + chain.alpha[topic]) * chain.inverse[topic]
    chain.pull[topic] = after
    return after - before


@inline_step
def _share(priors: Priors, weight: int) -> float:
    """What one word of a document adds to n_dk."""
    return max(1.0, weight * priors.scale)


@step
def _assign(chain: Chain, priors: Priors, word: int, topic: Any, amount: int) -> float:
    """Put a word into a topic or, with a negative amount, take it out. Returns the pull's rise."""
    _count(chain, word, topic, amount)
    chain.in_document[topic] += _share(priors, amount) if amount > 0 else -_share(priors, -amount)
    chain.inverse[topic] = 1 / (chain.topic_total[topic] + priors.smoothing)
    return _set_pull(chain, topic)


@step
def _pick(chain: Chain, priors: Priors, word: int, skipped: Any, point: float) -> np.uint16:
    """The topic that covers `point` when the odds of all but `skipped` are laid end to end."""
    chosen = skipped  # rounding can leave the point just past the end
    for entry in range(chain.spread[word]):
        topic = chain.word_topics[word, entry, TOPIC]
        if topic != skipped:
            point -= chain.word_topics[word, entry, COUNT] * chain.pull[topic]
            if point < 0:
                return np.uint16(topic)
    for topic in range(len(chain.pull)):
        if topic != skipped and chain.pull[topic] > 0:
            chosen = topic
            point -= priors.alpha_words * chain.pull[topic]
            if point < 0:
                break
    return np.uint16(chosen)


@inline_step
def _resample(chain: Chain, priors: Priors, document: Any, all_pull: float) -> float:
    """Redraw a document's topics. Most words stay put, and then nothing is written."""
    weight = chain.weight[document]
    share = _share(priors, weight)
    for position in range(chain.length[document]):
        word, old = chain.words[document, position], chain.topics[document, position]
        own_pull = (chain.in_document[old] - share + chain.alpha[old]) / (
            chain.topic_total[old] - weight + priors.smoothing
        )
        own_count, leave = 0, priors.alpha_words * (all_pull - chain.pull[old])
        for entry in range(chain.spread[word]):
            topic = chain.word_topics[word, entry, TOPIC]
            count = chain.word_topics[word, entry, COUNT]
            own = count * (topic == old)
            own_count += own
            leave += (count - own) * chain.pull[topic]
        stay = (own_count - weight + priors.alpha_words) * own_pull
        point = _uniform(chain.random) * (stay + leave) - stay
        if point >= 0:
            new = _pick(chain, priors, word, old, point)
            all_pull += _assign(chain, priors, word, old, -weight)
            all_pull += _assign(chain, priors, word, new, weight)
            chain.topics[document, position] = new
            chain.changed_documents[document] = True
    return all_pull


@step
def _place(chain: Chain, priors: Priors, document: Any, all_pull: float, founded: Any) -> float:
    """Give first topics to a document that is not in the counts yet: the topic `founded` for it
    or, if that is NOWHERE, a draw for each word in turn.
    """
    for position in range(chain.length[document]):
        word, new = chain.words[document, position], np.uint16(founded)
        if founded == NOWHERE:
            odds = priors.alpha_words * all_pull
            for entry in range(chain.spread[word]):
                topic = chain.word_topics[word, entry, TOPIC]
                odds += chain.word_topics[word, entry, COUNT] * chain.pull[topic]
            new = _pick(chain, priors, word, new, _uniform(chain.random) * odds)
        all_pull += _assign(chain, priors, word, new, chain.weight[document])
        chain.topics[document, position] = new
    return all_pull


@step
def _found_topic(chain: Chain, document: Any, alpha: float) -> int:
    """Open the first closed topic if most of the document's words are unknown; else NOWHERE."""
    unknown = topic = 0
    for position in range(chain.length[document]):
        unknown += chain.spread[chain.words[document, position]] == 0
    if 2 * unknown <= chain.length[document]:
        return NOWHERE
    while chain.alpha[topic] > 0:
        topic += 1
    chain.alpha[topic] = alpha
    return topic


@kernel
def sample(
    chain: Chain,
    priors: Priors,
    documents: np.ndarray,
    arriving: bool,
    openings: int,
    opening_alpha: float,
) -> None:
    """Redraw the topics of `documents` in turn.

    If `arriving`, they have none yet, and up to `openings` of them may each open a topic.
    """
    all_pull = 0.0
    for topic in range(len(chain.pull)):
        chain.inverse[topic] = 1 / (chain.topic_total[topic] + priors.smoothing)
        chain.pull[topic] = chain.alpha[topic] * chain.inverse[topic]
        all_pull += chain.pull[topic]
    for turn in range(len(documents)):
        document = np.uint32(documents[turn])
        if arriving:
            founded = _found_topic(chain, document, opening_alpha) if openings > 0 else NOWHERE
            openings -= founded != NOWHERE
            all_pull = _place(chain, priors, document, all_pull, founded)
        else:
            share = _share(priors, chain.weight[document])
            for position in range(chain.length[document]):
                held = chain.topics[document, position]
                chain.in_document[held] += share
                all_pull += _set_pull(chain, held)
        all_pull = _resample(chain, priors, document, all_pull)
        for position in range(chain.length[document]):
            held = chain.topics[document, position]
            chain.in_document[held] = 0
            all_pull += _set_pull(chain, held)
