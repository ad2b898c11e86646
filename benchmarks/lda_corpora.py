"""Made-up corpora whose topics are known. Words are letters only, so no mask touches them."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

SYLLABLES = [consonant + vowel for consonant in "klmnprstvz" for vowel in "aiou"]


def vocabulary(size: int, rng: np.random.Generator) -> np.ndarray:
    numbers = rng.choice(len(SYLLABLES) ** 3, size, replace=False)
    digits = np.unravel_index(numbers, [len(SYLLABLES)] * 3)
    return np.array(["".join(SYLLABLES[d] for d in word) for word in zip(*digits, strict=True)])


def planted(
    topics: int,
    seed: int,
    lines: int = 2000,
    length: int = 20,
    size: int = 1000,
    alpha_words: float = 0.02,
    alpha_topics: float = 0.1,
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Lines drawn from LDA itself, the words, and the true word distributions."""
    rng = np.random.default_rng(seed)
    words = vocabulary(size, rng)
    truth = rng.dirichlet([alpha_words] * size, topics)
    mixtures = rng.dirichlet([alpha_topics] * topics, lines)
    return [" ".join(rng.choice(words, length, p=mix @ truth)) for mix in mixtures], words, truth


def subjects(
    count: int, seed: int, lines: int = 2000, length: int = 8, size: int = 30, filler: float = 0.25
) -> tuple[list[str], np.ndarray]:
    """Lines on one subject each, and their subjects. The last subject starts halfway."""
    rng = np.random.default_rng(seed)
    words = vocabulary(count * size + 10, rng)
    early = rng.integers(count - 1, size=lines // 2)
    labels = np.concatenate((early, rng.integers(count, size=lines - len(early))))
    own = 10 + labels[:, None] * size + rng.integers(size, size=(lines, length))
    chosen = np.where(rng.random(own.shape) < filler, rng.integers(10, size=own.shape), own)
    return [" ".join(row) for row in words[chosen]], labels


def share_right(labels: np.ndarray, found: Sequence[int]) -> float:
    """The share of lines that are right under the best one-to-one pairing of topic and subject."""
    column = np.unique(found, return_inverse=True)[1]
    table = np.zeros((max(labels) + 1, column.max() + 1))
    np.add.at(table, (labels, column), 1)
    return table[linear_sum_assignment(table, maximize=True)].sum() / len(labels)


def recovered(
    truth: np.ndarray, words: np.ndarray, top_words: Iterable[list[tuple[str, float]]]
) -> int:
    """How many planted topics have a found topic of their own within total variation 0.2."""
    shares = [dict(top) for top in top_words]
    found = np.array([[topic.get(word, 0.0) for word in words] for topic in shares])
    distance = 1 - np.minimum(truth[:, None], found[None]).sum(axis=2)
    return int((distance[linear_sum_assignment(distance)] < 0.2).sum())
