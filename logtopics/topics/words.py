"""The words that LDA sees in a shape."""

import re

MAX_WORDS = 64
NO_WORDS = "(no-words)"

_MAX_CHARACTERS = 2048
_STOP_WORDS = frozenset(
    """
    a an and are as at be been but by can did do does for from had has have if in into is it its
    no not of on or so than that the then there this to was we were when which will with you your
    """.split()
)
# `\w` leaves out combining marks, which are the vowels of many scripts.
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0970-\u0df3\u0f71-\u0fbc"
_UNSPACED = "\u0e01-\u0edf\u1000-\u103f\u1780-\u17d3\u3041-\u30fa\u30fc\u3400-\u9fff"
_ASCII_WORD = re.compile(r"(?<![a-z0-9])[a-z]\w{0,38}[a-z0-9](?![a-z0-9])", re.ASCII)
_WORD = re.compile(rf"(?<![^\W_])[^\W\d_][\w{_MARKS}]{{1,39}}(?<!_)(?![^\W_])")
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]{{2,}}")


def words_of(text: str) -> list[str]:
    """Lower-case words of 2 to 40 characters that start with a letter, less stop words."""
    text = text[:_MAX_CHARACTERS].lower()
    if text.isascii():
        found = _ASCII_WORD.findall(text)
    else:
        found = _WORD.findall(_UNSPACED_RUN.sub(_overlapping_pairs, text))
    return [word for word in found if word not in _STOP_WORDS][:MAX_WORDS]


def document_of(text: str) -> list[str]:
    """A shape's words. Shapes that have none share a stand-in, so that they too have a topic."""
    return words_of(text) or [NO_WORDS]


def _overlapping_pairs(run: re.Match[str]) -> str:
    """Scripts without spaces have no word bounds to find; pairs of characters stand in."""
    return " " + " ".join(run[0][start : start + 2] for start in range(len(run[0]) - 1)) + " "
