"""A shape as the tree compares it: a block, and a symbol for each token that may be wording."""

from array import array
from collections.abc import Container
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple

from logtopics.tokens.shapes import WILDCARD
from logtopics.tokens.tokeniser import (
    AFTER_COLON,
    ENCLOSED,
    MASKED,
    NAME,
    TITLE,
    UNIT,
    Token,
    tokenise,
)
from logtopics.tokens.vocabulary import GRAMMAR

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


def symbols_of(text: str, open_places: Container[int] = ()) -> bytes:
    """`open_places` are the positions in the text of the wildcards that take any word."""
    tokens = tokenise(text)
    symbols = [_symbol(token.text, token.kind, token.setting) for token in tokens]
    if not any(symbol & CLASS_MASK for symbol in symbols):
        # With no wording left, a message is told apart by what it has.
        symbols = [_symbol(t.text, MASKED if t.kind in (MASKED, UNIT) else NAME, 0) for t in tokens]
        if all(token.kind == MASKED for token in tokens):
            marks = "".join(sorted({" ", *text.replace(WILDCARD, "")}))
            return array("q", [VALUE] * bool(tokens) + [_symbol(marks, NAME, 0)]).tobytes()
    joined = array("q")
    for token, symbol in zip(tokens, symbols, strict=True):
        if symbol & CLASS_MASK or not joined or joined[-1] & CLASS_MASK:
            joined.append(symbol)
        if token.start in open_places and not symbol & CLASS_MASK:
            joined[-1] |= OPEN
    return joined.tobytes()


@lru_cache(maxsize=1 << 14)
def _symbol(text: str, kind: int, setting: int) -> int:
    traits = IN_BRACKETS * bool(setting & ENCLOSED) | IN_TITLE * bool(setting & TITLE)
    traits |= FOLLOWS_COLON * bool(setting & AFTER_COLON)
    if Token(text, kind, setting, 0, 0).is_value:
        return VALUE | traits
    digest = int.from_bytes(blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest())
    traits |= CAPITALISED * text[:1].isupper() | GRAMMATICAL * (text in GRAMMAR)
    return (digest >> TRAIT_BITS + 1 | 1) << TRAIT_BITS | traits | max(kind, NAME)
