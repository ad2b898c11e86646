"""Cluster ids."""

from collections.abc import Container
from hashlib import blake2b

from logtopics.clusters.grouping import Leaf

# No vowels, so an id spells no word, and a letter first, so no spreadsheet takes it for a number.
_ALPHABET = "bcdfghjkmnpqrstvwxz23456789"
_LETTERS = 19
_LENGTH = 7


def new_id(leaf: Leaf, taken: Container[str]) -> str:
    """The same on every host, unless it is taken."""
    digest = f"{leaf.block}\n{leaf.pattern}".encode(errors="surrogatepass")
    while True:
        digest = blake2b(digest, digest_size=8).digest()
        number, digit = divmod(int.from_bytes(digest), _LETTERS)
        name = _ALPHABET[digit]
        for _ in range(_LENGTH - 1):
            number, digit = divmod(number, len(_ALPHABET))
            name += _ALPHABET[digit]
        if name not in taken:
            return name
