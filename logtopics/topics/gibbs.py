"""Collapsed Gibbs sampling for LDA.

With its own assignment taken out of the counts, a word w of document d takes topic k with odds

    (n_wk + beta) * pull_k,    where    pull_k = (n_dk + alpha_k) / (n_k + V * beta).

A log word sits in few topics, so the sum of n_wk * pull_k runs over a short list, and the sum of
beta * pull_k is kept up to date rather than recomputed. The draw is exact.

    n_wk    word_topics[w, :spread[w]]   unordered (topic, count) pairs, counts above zero
    n_k     topic_total[k]
    n_dk    in_document[k]               scratch: zero between documents
    alpha   alpha[k]                     zero for a topic that is not open
    beta    alpha_words

A document of weight m adds m for each of its words to n_wk and n_k, and 1 to n_dk.
"""

from typing import NamedTuple

import numpy as np

from logtopics.jit import inline_step, kernel, step

TOPIC, COUNT = 0, 1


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


@inline_step
def _uniform(random: np.ndarray) -> float:
    """The next number in [0, 1) from SplitMix64."""
    bits = random[0] + np.uint64(0x9E3779B97F4A7C15)
    random[0] = bits
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits >> np.uint64(11)) * 2.0**-53  # type: ignore[return-value]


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
def _set_pull(chain: Chain, topic: int) -> float:
    """Bring one topic's pull up to date, and return by how much it rose."""
    before = chain.pull[topic]
    after = (chain.in_document[topic] + chain.alpha[topic]) * chain.inverse[topic]
    chain.pull[topic] = after
    return after - before  # type: ignore[no-any-return]


@step
def _assign(chain: Chain, word: int, topic: int, amount: int, smoothing: float) -> float:
    """Put a word into a topic or, with a negative amount, take it out. Returns the pull's rise."""
    _count(chain, word, topic, amount)
    chain.in_document[topic] += 1 if amount > 0 else -1
    chain.inverse[topic] = 1 / (chain.topic_total[topic] + smoothing)
    return _set_pull(chain, topic)


@step
def _pick(chain: Chain, word: int, skipped: int, point: float, alpha_words: float) -> int:
    """The topic that covers `point` when the odds of all but `skipped` are laid end to end."""
    chosen = skipped  # rounding can leave the point just past the end
    for entry in range(chain.spread[word]):
        topic = chain.word_topics[word, entry, TOPIC]
        if topic != skipped:
            point -= chain.word_topics[word, entry, COUNT] * chain.pull[topic]
            if point < 0:
                return topic  # type: ignore[no-any-return]
    for topic in range(len(chain.pull)):
        if topic != skipped and chain.pull[topic] > 0:
            chosen = topic
            point -= alpha_words * chain.pull[topic]
            if point < 0:
                break
    return chosen


@inline_step
def _resample(
    chain: Chain, document: int, all_pull: float, alpha_words: float, smoothing: float
) -> float:
    """Redraw a document's topics. Most words stay put, and then nothing is written."""
    weight = chain.weight[document]
    for position in range(chain.length[document]):
        word, old = chain.words[document, position], chain.topics[document, position]
        own_pull = (chain.in_document[old] - 1 + chain.alpha[old]) / (
            chain.topic_total[old] - weight + smoothing
        )
        own_count, leave = 0, alpha_words * (all_pull - chain.pull[old])
        for entry in range(chain.spread[word]):
            topic = chain.word_topics[word, entry, TOPIC]
            count = chain.word_topics[word, entry, COUNT]
            own = count * (topic == old)
            own_count += own
            leave += (count - own) * chain.pull[topic]
        stay = (own_count - weight + alpha_words) * own_pull
        point = _uniform(chain.random) * (stay + leave) - stay
        if point >= 0:
            new = np.uint16(_pick(chain, word, old, point, alpha_words))
            all_pull += _assign(chain, word, old, -weight, smoothing)
            all_pull += _assign(chain, word, new, weight, smoothing)  # type: ignore[arg-type]
            chain.topics[document, position] = new
            chain.changed_documents[document] = True
    return all_pull


@step
def _place(
    chain: Chain, document: int, all_pull: float, alpha_words: float, smoothing: float
) -> float:
    """Draw first topics for a document that is not in the counts yet, word by word."""
    nowhere = np.uint16(len(chain.pull))
    for position in range(chain.length[document]):
        word = chain.words[document, position]
        odds = alpha_words * all_pull
        for entry in range(chain.spread[word]):
            topic = chain.word_topics[word, entry, TOPIC]
            odds += chain.word_topics[word, entry, COUNT] * chain.pull[topic]
        point = _uniform(chain.random) * odds
        new = np.uint16(_pick(chain, word, nowhere, point, alpha_words))  # type: ignore[arg-type]
        all_pull += _assign(chain, word, new, chain.weight[document], smoothing)  # type: ignore[arg-type]
        chain.topics[document, position] = new
    return all_pull


@step
def _is_new_kind(chain: Chain, document: int) -> bool:
    unknown = 0
    for position in range(chain.length[document]):
        unknown += chain.spread[chain.words[document, position]] == 0
    return 2 * unknown > chain.length[document]  # type: ignore[no-any-return]


@step
def _found_topic(chain: Chain, document: int, alpha: float, smoothing: float) -> float:
    """Open the first closed topic and put a whole document in it. Returns the pull's rise."""
    topic = np.uint16(0)
    while chain.alpha[topic] > 0:
        topic = np.uint16(topic + 1)
    chain.alpha[topic] = alpha
    rise = 0.0
    for position in range(chain.length[document]):
        word = chain.words[document, position]
        rise += _assign(chain, word, topic, chain.weight[document], smoothing)  # type: ignore[arg-type]
        chain.topics[document, position] = topic
    return rise


@kernel
def sample(
    chain: Chain,
    documents: np.ndarray,
    arrivals: int,
    openings: int,
    opening_alpha: float,
    alpha_words: float,
    smoothing: float,
) -> None:
    """Redraw the topics of `documents` in turn. `smoothing` is V * beta.

    The first `arrivals` of them have no topics yet. Up to `openings` of those, made mostly of
    unknown words, each open a topic.
    """
    all_pull = 0.0
    for topic in range(len(chain.pull)):
        chain.inverse[topic] = 1 / (chain.topic_total[topic] + smoothing)
        chain.pull[topic] = chain.alpha[topic] * chain.inverse[topic]
        all_pull += chain.pull[topic]
    for turn in range(len(documents)):
        document = documents[turn]
        if turn >= arrivals:
            for position in range(chain.length[document]):
                topic = chain.topics[document, position]
                chain.in_document[topic] += 1
                all_pull += _set_pull(chain, topic)
        elif openings > 0 and _is_new_kind(chain, document):
            all_pull += _found_topic(chain, document, opening_alpha, smoothing)
            openings -= 1
        else:
            all_pull = _place(chain, document, all_pull, alpha_words, smoothing)
        all_pull = _resample(chain, document, all_pull, alpha_words, smoothing)
        for position in range(chain.length[document]):
            topic = chain.topics[document, position]
            chain.in_document[topic] = 0
            all_pull += _set_pull(chain, topic)
