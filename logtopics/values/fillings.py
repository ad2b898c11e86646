"""What stands at each wildcard of a template, in one of its shapes."""

import re

from logtopics.tokens.shapes import WILDCARD, Shape

_FIRST_MARK = 0xF0000  # private-use characters, one for each wildcard of a pattern
MARK = re.compile("[\U000f0000-\U000f0fff]")


def fillings_of(template: str, shape: Shape, pattern: str) -> list[str] | None:
    """With a MARK for each wildcard of `pattern`, the text that the shape's lines were read as."""
    first, *literals = MARK.sub("", pattern).split(WILDCARD)
    pieces = [first]
    for slot, (shown, literal) in enumerate(
        zip(shown_slots(shape, pattern), literals, strict=False)
    ):
        pieces += (shown.replace(WILDCARD, chr(_FIRST_MARK + slot)), literal)
    return values_in(template, "".join(pieces) + _notes(shape, pattern))


def shown_slots(shape: Shape, pattern: str) -> list[str]:
    """How the shape shows each wildcard of the pattern: as such, as "ssh2", or as "SHA256:<*>"."""
    count = pattern.count(WILDCARD)
    shown = shape.display != shape.text and values_in(
        pattern + _notes(shape, pattern), shape.display
    )
    shown = (shown or [WILDCARD] * count)[:count]
    return [text if text and text.count(WILDCARD) < 2 else WILDCARD for text in shown]


def _notes(shape: Shape, pattern: str) -> str:
    return shape.text[len(pattern) :] if shape.text.startswith(pattern) else ""


def slot_of(mark: str) -> int:
    return ord(mark) - _FIRST_MARK


def values_in(template: str, text: str) -> list[str] | None:
    """What fills each wildcard, or None if the text does not fit. The time is linear."""
    if WILDCARD not in template:
        return [] if template in text else None
    first, *middle, last = template.split(WILDCARD)
    position = text.find(first.rstrip())
    if position < 0:
        return None
    position += len(first.rstrip())
    values = []
    for literal in middle:
        start, end = _find(literal, text, position)
        if start < 0:
            return None
        values.append(text[position:start].strip())
        position = end
    end = text.rfind(last.strip(), position)
    if end < 0 and last.strip(" .!"):
        return None
    return [*values, text[position : end if end >= 0 else None].strip()]


def _find(literal: str, text: str, position: int) -> tuple[int, int]:
    """Where the literal lies. Its last space is left, since the value after it may be absent."""
    if not literal.strip():
        start = text.find(" ", position + 1)
        return (start, start) if start >= 0 else (len(text), len(text))
    word = literal.rstrip()
    for spelling in (literal, word, word.lstrip()):
        if (start := text.find(spelling, position)) >= 0:
            return start, start + len(spelling.rstrip())
    return -1, -1
