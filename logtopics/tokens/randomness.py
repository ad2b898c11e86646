"""Tells letters drawn by chance from words, by a likelihood ratio.

Chance draws each letter alike. Words follow a Markov chain on the letter pairs of the vocabulary,
smoothed so that other languages and abbreviations stay likely, and change case seldom.
"""

import re
from collections import Counter
from functools import cache, lru_cache
from itertools import pairwise
from math import log2
from string import ascii_lowercase

from logtopics.tokens.vocabulary import is_common, listed_words

CERTAIN_BITS = 7.0  # of evidence, at which a string counts as random
_SHORTEST = 8  # letters; fewer prove nothing

_VOWELS = frozenset("aeiouy")
_ENGLISH_SHARE, _SYLLABLE_SHARE = 0.45, 0.4  # of the chain; the rest is any letter at all
_PART_BITS = 2.0  # for a further part to begin, as in CamelCase
_LONE_LETTER_BITS = 1.5  # more, for a part of one letter
_USUAL_LENGTH, _LENGTH_BITS = 10, 0.65  # for each letter that a part has beyond that
_PART = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Z]?[a-z]+|[A-Z]")


@lru_cache(maxsize=1 << 12)
def looks_random(word: str) -> bool:
    """Whether a word of ASCII letters is far likelier to be drawn by chance than to be wording."""
    is_candidate = len(word) >= _SHORTEST and word.isascii() and word.isalpha()
    return is_candidate and evidence_of_chance(word) >= CERTAIN_BITS


@lru_cache(maxsize=1 << 12)
def evidence_of_chance(word: str) -> float:
    """In bits; negative for wording. Only ASCII letters count."""
    parts, pair_bits = _PART.findall(word), _pair_bits()
    bits = 0.0
    for part in parts:
        letters = part.lower()
        own = sum(map(pair_bits.__getitem__, pairwise(letters)))
        own += _LENGTH_BITS * max(len(part) - _USUAL_LENGTH, 0)
        if len(part) == 1:
            own = _LONE_LETTER_BITS
        elif len(part) > 2 and is_common(letters):
            own = min(own, 0) - len(part)
        elif part.isupper() and len(parts) > 1 and len(part) <= 5:
            own = min(own, 1)  # an acronym
        bits += own
    return bits + _PART_BITS * max(len(parts) - 1, 0)


@cache
def _pair_bits() -> dict[tuple[str, str], float]:
    """The evidence of chance in one letter following another."""
    pairs = Counter(pair for word in listed_words() for pair in pairwise(word))
    bits = {}
    for first in ascii_lowercase:
        total = sum(pairs[first, second] for second in ascii_lowercase)
        vowel_share = 0.25 if first in _VOWELS else 0.6
        for second in ascii_lowercase:
            syllabic = vowel_share / 6 if second in _VOWELS else (1 - vowel_share) / 20
            chance = _ENGLISH_SHARE * pairs[first, second] / total + _SYLLABLE_SHARE * syllabic
            bits[first, second] = -log2(26 * chance + 1 - _ENGLISH_SHARE - _SYLLABLE_SHARE)
        bits[first, first] = min(bits[first, first], -_LENGTH_BITS)  # padding, as in "xxxxxxxx"
    return bits
