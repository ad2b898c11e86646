"""Cluster ids. A fleet relies on them, so the id of a given template must never change."""

import zlib
from collections.abc import Container
from hashlib import blake2b

from logtopics.tokens.tokeniser import ADDRESS, KEY, NAME, UNIT, Token, tokenise
from logtopics.tokens.vocabulary import is_common

# No vowels, so an id spells no word, and a letter first, so no spreadsheet takes it for a number.
_ALPHABET = "bcdfghjkmnpqrstvwxz23456789"
_LETTERS = 19
_LENGTH = 7


def new_id(outcome: str, template: str, taken: Container[str]) -> str:
    """The same on every host, unless it is taken. `outcome` is the facts and outcome words."""
    digest = f"{outcome}\n{_spelling(template)}".encode(errors="surrogatepass")
    while True:
        digest = blake2b(digest, digest_size=8).digest()
        number, digit = divmod(int.from_bytes(digest), _LETTERS)
        name = _ALPHABET[digit]
        for _ in range(_LENGTH - 1):
            number, digit = divmod(number, len(_ALPHABET))
            name += _ALPHABET[digit]
        if name not in taken:
            return name


def _spelling(template: str) -> str:
    """A character for each word, and a star for each run of values."""
    tokens = [token for token in tokenise(template) if token.kind != UNIT]
    has_words = any(token.kind > ADDRESS for token in tokens)
    spelling = ""
    for token in tokens:
        if token.kind > ADDRESS or (token.kind == ADDRESS and not has_words):
            spelling += _character(token)
        elif not spelling.endswith("*"):
            spelling += "*"
    return spelling


def _character(token: Token) -> str:
    text = token.text
    is_name = not is_common(text) if token.kind in (KEY, ADDRESS) else token.kind == NAME
    traits = is_name | 2 * text[0].isupper() | 4 * (text[-1] in ":=")
    return chr(0x100 + zlib.crc32(text.encode()) % ((0x110000 - 0x100) // 8) * 8 + traits)
