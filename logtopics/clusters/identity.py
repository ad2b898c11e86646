"""Cluster ids. A fleet relies on them, so the id of a given template must never change."""

import re
import zlib
from collections.abc import Container, Sequence
from functools import lru_cache
from hashlib import blake2b

from logtopics.tokens.randomness import looks_random
from logtopics.tokens.tokeniser import ADDRESS, FLAG, UNIT, tokenise
from logtopics.tokens.vocabulary import is_common

# No vowels, so an id spells no word, and a letter first, so no spreadsheet takes it for a number.
_ALPHABET = "bcdfghjkmnpqrstvwxz23456789"
_LETTERS = 19
_LENGTH = 7
_QUOTES = re.compile("[\"'`]")


def new_id(outcome: str, texts: Sequence[str], template: str, taken: Container[str]) -> str:
    """The same on every host, unless it is taken. `outcome` is the facts and outcome words."""
    spelling = _spelling(texts[0])
    if any(_spelling(text) != spelling for text in texts[1:]):
        spelling = _spelling(template)
    digest = f"{outcome}\n{spelling}".encode(errors="surrogatepass")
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
    has_words = any(token.kind > ADDRESS for token in tokenise(template))
    template, spelling = template if has_words else _QUOTES.sub(" ", template), ""
    tokens = tokenise(template)
    for start, token in zip(tokens.starts, tokens, strict=True):
        text, kind, end = token.text, token.kind, start + token.length
        is_random = kind == FLAG and looks_random(text) and template[start - 1 : start] != ":"
        if kind > ADDRESS:
            spelling += _character(text)
        elif (kind == ADDRESS and not has_words) or is_random:
            is_label = template.startswith(": " if has_words else ":", end)
            spelling += _character(text + ":" * is_label)
        elif kind != UNIT and not spelling.endswith("*"):
            spelling += "*"
    return spelling


@lru_cache(maxsize=1 << 12)
def _character(text: str) -> str:
    traits = (not is_common(text)) | 2 * text[0].isupper() | 4 * (text[-1] in ":=")
    return chr(0x100 + zlib.crc32(text.encode()) % ((0x110000 - 0x100) // 8) * 8 + traits)
