"""The one judgement of whether a difference between two shapes is a value or wording.

Each gap is wording with a probability p, a logistic function of its signs; costs.txt has their
weights. Two leaves are one statement if no gap is wording, which leaves P = 1 - product(1 - p).

The distance is the F-measure's or the word error rate's, with each word of a gap at the cost
max(2p - 1, 0), and no less than 2 * EVEN_ODDS * P. So it is at most EVEN_ODDS exactly when the
leaves are more likely one statement than two, however long they are.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from logtopics.clusters.gaps import Evidence, Gaps
from logtopics.clusters.leaves import CAPITALISED, FOLLOWS_COLON, GRAMMATICAL, IN_BRACKETS, IN_TITLE
from logtopics.settings import EVEN_ODDS, Distance

COSTS_FILE = Path(__file__).with_name("costs.txt")
_ROWS = [line.split(maxsplit=1) for line in COSTS_FILE.read_text().splitlines() if line[:1] != "#"]
COSTS = {sign: float(weight) for weight, sign in _ROWS}


def signs_of(gaps: Gaps, evidence: Evidence) -> Iterator[tuple[str, np.ndarray]]:
    """What speaks for wording or against it, with an amount for each gap."""
    of, varied = gaps.of, evidence.doublings(gaps)
    is_empty, is_swap = (gaps.length == 0).any(0), (gaps.length == 1).all(0)
    is_names, has_context = ~gaps.common_words.any(0), gaps.shared_words > 0
    shared_common = gaps.shared(of.is_common)[1]
    has_content = gaps.shared(of.is_common & ~of.have(GRAMMATICAL))[1] > 0
    context = np.log2(1 + np.minimum(shared_common, 7)) * has_content
    before = np.where(gaps.is_first, -1, gaps.start[0] - 1)  # the last symbol is padding
    is_by_value = (~gaps.is_first & ~of.is_word[before]) | (
        ~gaps.is_last & ~of.is_word[gaps.stop[0]]
    )
    follows_colon = (of.have(FOLLOWS_COLON)[gaps.start] | (gaps.length == 0)).all(0)
    in_brackets = (gaps.count(of.have(IN_BRACKETS) & of.is_word) == gaps.words).all(0)
    may_be_title = has_context & ~gaps.is_first & ~follows_colon
    capital, name = of.have(CAPITALISED)[gaps.start], ~of.is_common[gaps.start]

    yield "any difference", np.ones(len(gaps.pair))
    yield "common words, for each side", (gaps.common_words > 0).sum(0)
    yield (
        "a value among words, for each side",
        ((gaps.words > 0) & (gaps.words < gaps.length)).sum(0),
    )
    yield "at the start", gaps.is_first
    yield "names at the start", gaps.is_first & is_names
    yield "added at the start", is_empty & gaps.is_first
    yield "added at the end", is_empty & gaps.is_last & gaps.words.any(0)
    yield "after a word of grammar", of.have(GRAMMATICAL)[before]
    yield "added, with no value beside it", is_empty & ~is_by_value
    yield "only one word is shared", gaps.shared_words == 1
    yield "no common word but grammar is shared", ~has_content
    is_plain = of.is_common & ~of.have(CAPITALISED)
    ends_in_value = ~of.is_word[gaps.stop - 1].any(0)
    yield (
        "capitals or names between values",
        (is_empty & is_by_value & ends_in_value & ~gaps.count(is_plain).any(0)),
    )
    yield "in brackets", in_brackets & gaps.words.any(0)
    yield "in a unit's title", (gaps.count(of.have(IN_TITLE)) == gaps.length).all(0)
    yield "one word after a colon", follows_colon & is_swap
    yield "names, by context", is_names * context
    yield "a value or nothing on one side, by context", (gaps.words == 0).any(0) * context
    yield "varied names", varied["names"] * is_names * has_context
    yield "varied words, by context", varied["words"] * is_swap * context
    yield "varied phrases, by context", varied["fillers"] * (gaps.length > 1).any(0) * context
    yield "varied openings of one ending, by context", varied["openings"] * context
    yield "varied fields", np.minimum(varied["fields"], 2) * gaps.is_fields * has_context
    lead = gaps.shared(of.is_common & ~of.have(GRAMMATICAL))[0]
    phrase = (gaps.length > 1).any(0)
    yield (
        "varied phrases after two or three words that are no grammar",
        varied["continuations"] * np.clip(lead - 1, 0, 2) * phrase,
    )
    yield "fields in the middle", gaps.is_fields & ~gaps.is_last & ~gaps.is_first
    yield (
        "after the last colon, against a value",
        follows_colon & gaps.is_last & (gaps.words == 0).any(0) & ~is_empty,
    )
    titles = varied["titles"] * may_be_title
    yield "varied titles, and capitals or names", titles * (capital | name).all(0) * ~is_empty


def log_odds(gaps: Gaps, evidence: Evidence) -> np.ndarray:
    """That each gap is wording."""
    return np.asarray(sum(COSTS[sign] * amounts for sign, amounts in signs_of(gaps, evidence)))


def least_distances(gaps: Gaps, odds: np.ndarray) -> np.ndarray:
    """2 * EVEN_ODDS * P for each pair: all that matters up to the default cut."""
    return np.asarray(-2 * EVEN_ODDS * np.expm1(-gaps.by_pair(np.logaddexp(0, odds))))


def edit_distances(
    gaps: Gaps, odds: np.ndarray, weights: np.ndarray, distance: Distance
) -> np.ndarray:
    """For each pair. With infinite odds and a weight of one for each symbol, the textbook's."""
    combine = np.maximum if distance == "wer" else np.add
    differing = gaps.count(weights)
    whole = gaps.shared(weights)[1] + np.array(
        [gaps.by_pair(side)[gaps.pair] for side in differing]
    )
    share = combine(*differing) / np.maximum(combine(*whole), 1)
    return gaps.by_pair(np.maximum(np.tanh(odds / 2), 0) * share)
