"""Keeps secrets out of the values. Redacting a whole line is slow, so it is the last resort."""

import re
from functools import lru_cache
from itertools import pairwise

from logtopics.state.values import StoredPlace
from logtopics.tokens.secret_looks import spans_by_look
from logtopics.tokens.secrets import may_announce_secret, secret_spans
from logtopics.tokens.shapes import WILDCARD

# No secret has this look: a short number, an address, hex with a letter, or short pieces.
HARMLESS = re.compile(
    r"-?[\d.:]{1,12}[a-z]{0,2}|(?:0x)?(?=[\d-]*[a-f])[\da-f-]+|(?:[a-z\d]{1,9}[.:]){1,7}[a-z\d]{1,9}"
    r"|[a-z_]{1,11}\d{0,3}"
).fullmatch
_ONE_WORD = re.compile(r"\w[\w.-]*").fullmatch  # has no room for a key beside a secret


class Screen:
    def __init__(self) -> None:
        self.open_places: set[int] = set()  # in which a HARMLESS value is no secret
        self._judged: set[int] = set()
        self._last: tuple[bytes, list[tuple[int, int]]] = b"", []

    def hides(self, number: int, place: StoredPlace, line: bytes, start: int, end: int) -> bool:
        """Whether redaction would touch this part of the line."""
        if number not in self._judged:
            self._judged.add(number)
            if _is_open(place, line, start):
                self.open_places.add(number)
        value = line[start:end].decode("latin-1")
        if number in self.open_places and HARMLESS(value):
            return False
        if line != self._last[0]:
            self._last = line, secret_spans(line.decode("latin-1"))
        return any(low < end and start < high for low, high in self._last[1])


def _is_open(place: StoredPlace, line: bytes, start: int) -> bool:
    if place.slot == "exception" or b"\\" in line:  # free text, or escapes that hide a context
        return False
    if isinstance(place.slot, int):
        # Its key, or the other digits of a card, could be behind the next wildcards.
        gaps = ["", "", *place.pattern.split(WILDCARD)[1:-1], "", ""][place.slot : place.slot + 4]
        if (" ", " ") in pairwise(gaps) or gaps[1] in ("=", ":", ": ", '="'):
            return False
    return not may_announce_secret(line.decode("latin-1"), start)


@lru_cache(maxsize=1 << 12)
def looks_secret(value: str) -> bool:
    if HARMLESS(value):
        return False
    return any(spans_by_look(value) if _ONE_WORD(value) else secret_spans(value))
