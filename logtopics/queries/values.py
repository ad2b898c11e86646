"""What a template's wildcards stand for."""

import re
from collections import Counter
from collections.abc import Iterable

import msgspec

from logtopics.tokens.shapes import WILDCARD

_COMMON = 8
_STATUS_CLASS = re.compile(r"([^>]{0,8}?\b[1-5])xx\b")


class Value(msgspec.Struct):
    value: str
    count: int


class Wildcard(msgspec.Struct):
    position: int  # from 1
    context: str  # the wildcard, with a word of the template next to it
    values: list[Value]  # words, with the messages known to hold them
    sampled: list[Value]  # numbers and other masked values, with the examples that hold them


def common_values(template: str, shapes: Iterable[tuple[str, int, list[str]]]) -> list[Wildcard]:
    """`shapes` gives each one's text, count and examples."""
    literals = template.split(WILDCARD)
    counted: list[Counter[str]] = [Counter() for _ in literals[1:]]
    sampled: list[Counter[str]] = [Counter() for _ in literals[1:]]
    for text, count, examples in shapes:
        fillings = values_in(template, text) or []
        messages = (_unmasked(text, example) for example in examples)
        samples = [found for message in messages if (found := values_in(template, message))]
        for place, filling in enumerate(fillings):
            if WILDCARD in filling:
                sampled[place].update(s[place] for s in samples if WILDCARD not in s[place])
            else:
                counted[place][filling] += count
    return [
        Wildcard(place + 1, _context(*literals[place : place + 2]), _top(words), _top(samples))
        for place, (words, samples) in enumerate(zip(counted, sampled, strict=True))
    ]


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


def masked_values(shape_text: str, line: str) -> list[str] | None:
    """What the masks of a shape hide in a whole line, which has a header and perhaps fields too."""
    line = " ".join(line.partition("\n")[0].split())
    literals = shape_text.split(WILDCARD)
    if len(literals) == 1:
        return []
    if '\\"' not in shape_text:  # the message of a field has lost its escapes
        line = line.replace('\\"', '"')
    if status := _STATUS_CLASS.search(shape_text):  # the shape has 5xx where the line has 502
        line = re.sub(rf"({re.escape(status[1])})\d\d\b", r"\1xx", line, count=1)
    # Where the message starts or ends with a value, nothing in the shape says how far that goes.
    anchor = max(literals, key=len).strip()
    place = literals.index(max(literals, key=len))
    at = line.find(anchor) if anchor else len(line)
    if at < 0:
        return None
    for literal in reversed(literals[1:place]):
        at = max(line.rfind(literal, 0, at), 0)
    if place and literals[0]:
        at = max(line.rfind(literals[0], 0, at), 0)
    elif not literals[0]:
        at = len(line[:at].rstrip())
        at -= len(line[:at].rpartition(" ")[2].rpartition('"')[2])
    line, last = line[at:], literals[-1].strip()
    values = values_in(shape_text.removesuffix(literals[-1]), line)
    if values and last:
        values[-1] = values[-1].partition(last)[0].strip() if last in values[-1] else values[-1]
    elif values and '"' in values[-1][1:]:
        values[-1] = values[-1].partition('"')[0]
    return values


def _unmasked(shape_text: str, example: str) -> str:
    values = masked_values(shape_text, example)
    if not values:
        return shape_text
    pairs = zip(shape_text.split(WILDCARD), [*values, ""], strict=True)
    return "".join(literal + value for literal, value in pairs)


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


def _context(before: str, after: str) -> str:
    if before.strip():
        return before[before.rstrip().rfind(" ") + 1 :][-24:] + WILDCARD
    return WILDCARD + " ".join(after.split(" ")[:2])[:24].rstrip()


def _top(counts: Counter[str]) -> list[Value]:
    return [Value(value, count) for value, count in counts.most_common(_COMMON)]
