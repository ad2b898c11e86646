"""Finds passwords, tokens and credentials, so that they are never stored.

All lines with one skeleton share a template. So where digits decide whether something is hidden,
the span must lie within words that are masked anyway.
"""

import re
import string
from collections.abc import Iterator
from itertools import accumulate

from logtopics.tokens.secret_contexts import spans_in_context
from logtopics.tokens.secret_keys import spans_after_keys
from logtopics.tokens.secret_looks import spans_by_look
from logtopics.tokens.shapes import Span

REDACTED = "<redacted>"

# The scanner's separators within a line end a secret as a newline does.
_AS_NEWLINES = str.maketrans("\r\x1d\x1e\x1f", "\n" * 4)
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_FIELD = re.compile(r"""[=:] ?"((?:[^"\\\n]|\\.)*+)["\n]?""")
# A quote or a backslash by its number could nest fields without end.
_CHARACTER = re.compile(r"\\u(?!0022|005[cC])[\da-fA-F]{4}|\\?.", re.ASCII)
_ESCAPES = {r"\n": "\n", r"\r": "\n", r"\t": "\t"}
_MASK = re.compile(rf"<\*>|{REDACTED}")
_LAST_WORD = re.compile(r"""(?:[^\s"']{1,100}|\d[\d -]{0,22})\Z""")


def secret_spans(text: str) -> list[Span]:
    """In order of their starts. They may overlap."""
    if not text.isprintable():
        text = text.translate(_AS_NEWLINES)
    lowered = text.lower() if text.isascii() else text.translate(_ASCII_LOWER)
    spans = [
        *spans_after_keys(text, lowered),
        *spans_in_context(text, lowered),
        *spans_by_look(text),
    ]
    if '"' in text:
        spans += _spans_in_fields(text)
    return sorted((start, end) for start, end in spans if end > start) if spans else spans


def redact(text: str) -> str:
    return _without(text, secret_spans(text))


def redact_anew(text: str) -> str:
    """For a stored text, in which a mask may stand for only the start of a secret."""
    return _without(text, secret_spans(_MASK.sub(lambda mask: "0" * len(mask[0]), text)))


def _without(text: str, spans: list[Span]) -> str:
    pieces: list[str] = []
    position = 0
    for start, end in spans:
        if start > position or not pieces:
            pieces += (text[position:start], REDACTED)
        position = max(position, end)
    return "".join(pieces) + text[position:]


def redact_cut(text: str) -> str:
    """For a line that was cut short: its last word may be half a secret, past recognising."""
    text = redact(text)
    last = None if text.endswith(REDACTED) else _LAST_WORD.search(text, max(len(text) - 100, 0))
    return text[: last.start()] if last else text


def _spans_in_fields(text: str) -> Iterator[Span]:
    """A quoted field of logfmt or JSON is a text of its own, with its own end and escapes."""
    for field in _FIELD.finditer(text):
        if "\\" not in field[1]:
            spans, offset = secret_spans(field[1]) if " " in field[1] else (), field.start(1)
            yield from ((offset + start, offset + end) for start, end in spans)
        else:
            written = _CHARACTER.findall(field[1])
            places = list(accumulate(map(len, written), initial=field.start(1)))
            plain = "".join(
                _ESCAPES.get(c, c[-1]) if len(c) < 6 else chr(int(c[2:], 16)) for c in written
            )
            yield from ((places[start], places[end]) for start, end in secret_spans(plain))
