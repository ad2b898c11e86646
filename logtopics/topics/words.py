"""The words that LDA sees in a shape."""

import re

from logtopics.tokens.shapes import WILDCARD, Shape
from logtopics.tokens.tokeniser import ACCOUNT, SPACED_WORD, UNSPACED_RUN, tokenise
from logtopics.tokens.vocabulary import GRAMMAR

MAX_WORDS = 64
_PARTS = re.compile(f"({UNSPACED_RUN})|({SPACED_WORD})")


def words_of(text: str) -> list[str]:
    """The parts, in lower case, of the tokens that are neither values nor grammar.

    Scripts without spaces have no word bounds to find; pairs of characters stand in.
    """
    kept = (t.text for t in tokenise(text) if not t.is_value and t.kind != ACCOUNT)
    words = []
    for run, word in _PARTS.findall(" ".join(kept).lower()):
        if run:
            words += [run[start : start + 2] for start in range(max(len(run) - 1, 1))]
        elif len(word) > 1 and word not in GRAMMAR:
            words.append(word)
    return words[:MAX_WORDS]


def wording_of(shape: Shape) -> list[str]:
    """A shape's words and facts. Those with neither share a stand-in, which is never shown."""
    facts = shape.facts.lower().removeprefix("info").split()
    words = words_of(shape.text)
    return words + [fact for fact in facts if fact not in words] or [WILDCARD]
