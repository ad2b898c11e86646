"""A shape as the tree compares it: a block, and a symbol for each token that may be wording."""

from array import array
from collections.abc import Container
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple

from logtopics.tokens.shapes import WILDCARD
from logtopics.tokens.tokeniser import AFTER_COLON, ENCLOSED, MASKED, NAME, TITLE, UNIT, tokenise
from logtopics.tokens.vocabulary import GRAMMAR

# A symbol is the hash of its text << TRAIT_BITS, its traits, and its class in the lowest four bits.
TRAIT_BITS = 10
CLASS_MASK = 15
IN_BRACKETS, FOLLOWS_COLON, CAPITALISED, GRAMMATICAL, IN_TITLE = 16, 32, 64, 128, 256
OPEN = 512  # of a value: its place has been learned to take any word
VALUE = MASKED  # the hash and the class of any run of evident values


class Leaf(NamedTuple):
    block: str  # facts and outcome words: only shapes of one block may merge
    symbols: bytes  # int64

    def words(self) -> list[int]:
        return [symbol >> TRAIT_BITS for symbol in array("q", self.symbols)]


def symbols_of(text: str, open_places: Container[int] = ()) -> bytes:
    """`open_places` are the positions in the text of the wildcards that take any word."""
    symbols, tokens = array("q"), tokenise(text)
    # With no wording left, a message is told apart by what it has.
    has_wording = not all(token.is_value for token in tokens)
    for token in tokens:
        traits = IN_BRACKETS * bool(token.setting & ENCLOSED)
        traits |= FOLLOWS_COLON * bool(token.setting & AFTER_COLON)
        traits |= IN_TITLE * bool(token.setting & TITLE)
        if not token.is_value:
            symbols.append(_symbol(token.text, max(token.kind, NAME)) | traits)
        elif not has_wording and token.kind not in (MASKED, UNIT):
            symbols.append(_symbol(token.text, NAME) | traits)
        else:
            if not symbols or symbols[-1] & CLASS_MASK != VALUE:
                symbols.append(VALUE | traits)
            symbols[-1] |= OPEN * (token.start in open_places)
    if all(token.kind == MASKED for token in tokens):
        symbols.append(_symbol("".join(sorted(set(text.replace(WILDCARD, " ")) | {" "})), NAME))
    return symbols.tobytes()


@lru_cache(maxsize=1 << 14)
def _symbol(text: str, kind: int) -> int:
    digest = int.from_bytes(blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest())
    traits = CAPITALISED * text[:1].isupper() | GRAMMATICAL * (text in GRAMMAR)
    return (digest >> TRAIT_BITS + 1 | 1) << TRAIT_BITS | traits | kind
