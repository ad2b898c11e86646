"""A shape as the tree compares it: a block, and a symbol for each token that may be wording."""

from array import array
from collections.abc import Container
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple

from logtopics.tokens.levels import INFO, LEVEL_WORDS, infer_level, severity
from logtopics.tokens.outcomes import Outcomes
from logtopics.tokens.shapes import WILDCARD
from logtopics.tokens.tokeniser import (
    AFTER_COLON,
    ENCLOSED,
    MASKED,
    NAME,
    TITLE,
    UNIT,
    Token,
    intern,
    tokenise,
)
from logtopics.tokens.vocabulary import CACHED_WORDS, GRAMMAR

# A symbol is the hash of its text << TRAIT_BITS, its traits, and its class in the lowest four bits.
TRAIT_BITS = 10
CLASS_MASK = 15
IN_BRACKETS, FOLLOWS_COLON, CAPITALISED, GRAMMATICAL, IN_TITLE = 16, 32, 64, 128, 256
OPEN = 512  # of a value: its place has been learned to take any word
VALUE = MASKED  # the hash and the class of any run of evident values
_OPENING_WEIGHT = 3


class Leaf(NamedTuple):
    block: str  # facts and outcome words: only shapes of one block may merge
    symbols: bytes  # int64

    def words(self) -> list[int]:
        return [symbol >> TRAIT_BITS for symbol in array("q", self.symbols)]

    def weights(self) -> list[int]:
        """For families: values and grammar weigh nothing, and the opening word names the part."""
        symbols = array("q", self.symbols)
        weights = [
            int(symbol & CLASS_MASK != VALUE and not symbol & GRAMMATICAL) for symbol in symbols
        ]
        if 1 in weights:
            weights[weights.index(1)] = _OPENING_WEIGHT
        return weights


def block_of(facts: str, message: str, outcomes: Outcomes) -> str:
    """Where a level is stated, wording that would have implied a higher one still counts."""
    worded = severity(infer_level(message))
    is_understated = LEVEL_WORDS[worded] > LEVEL_WORDS.get(facts.partition(" ")[0], INFO)
    return " ".join((facts, *outcomes.telling(message), *[worded] * is_understated))


def symbols_of(text: str, open_places: Container[int] = ()) -> bytes:
    """`open_places` are the positions in the text of the wildcards that take any word."""
    tokens = tokenise(text)
    symbols = list(map(_symbol, tokens))
    if not any(symbol & CLASS_MASK for symbol in symbols):
        # With no wording left, a message is told apart by what it has.
        symbols = [VALUE if t.kind in (MASKED, UNIT) else _as_name(t.text) for t in tokens]
        if all(token.kind == MASKED for token in tokens):
            marks = "".join(sorted({" ", *text.replace(WILDCARD, "")}))
            return array("q", [VALUE] * bool(tokens) + [_as_name(marks)]).tobytes()
    joined = array("q")
    for start, symbol in zip(tokens.starts, symbols, strict=True):
        if symbol & CLASS_MASK or not joined or joined[-1] & CLASS_MASK:
            joined.append(symbol)
        if start in open_places and not symbol & CLASS_MASK:
            joined[-1] |= OPEN
    return joined.tobytes()


def _as_name(text: str) -> int:
    return _symbol(intern(text, NAME, 0))


@lru_cache(maxsize=CACHED_WORDS)
def _symbol(token: Token) -> int:
    text, setting = token.text, token.setting
    traits = IN_BRACKETS * bool(setting & ENCLOSED) | IN_TITLE * bool(setting & TITLE)
    traits |= FOLLOWS_COLON * bool(setting & AFTER_COLON)
    if token.is_value:
        return VALUE | traits
    digest = int.from_bytes(blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest())
    traits |= CAPITALISED * text[:1].isupper() | GRAMMATICAL * (text in GRAMMAR)
    return (digest >> TRAIT_BITS + 1 | 1) << TRAIT_BITS | traits | max(token.kind, NAME)
