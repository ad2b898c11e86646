"""Finds where in a line each wildcard of its text lies, and each field that the text leaves out."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from logtopics.formats import codes
from logtopics.formats.fields import KEY_SLOTS
from logtopics.scanner.scanner import Scanner
from logtopics.tokens.shapes import STATUS_CLASS, WILDCARD, Span
from logtopics.values.kernels.pick import mask_line
from logtopics.values.kernels.records import LAST_PART

Anchor = tuple[int, int]  # an edge of the scanner's masks, and an offset from it

_MASK = "\0"  # the scanner leaves none in a line
_MOST_COMPARED = 4000  # bytes of a message; its text is far shorter
_WORD = r"[\w\x80-\xff]+"
_PIECE = re.compile(rf"\0|{_WORD}(?:[-.@/+%~]+{_WORD})*|[!-\[\]-~]", re.ASCII)  # of a pattern
_TOKEN = re.compile(rf"\0+(?:[:.,/|-]*\0+)*|{_PIECE.pattern}", re.ASCII)
_JSON_PAIR = re.compile(r'"([^"\\]{1,64})" ?: ?(?:"((?:[^"\\]|\\.)*+)"|([^\s,{}\[\]"]+))')
_PAIR = re.compile(r'(?<![^ \x1f])([\w.@/-]{1,64})=(?:"((?:[^"\\]|\\.)*+)"|([^ \x1f]*))', re.ASCII)
_QUOTED_OR_PAIR = re.compile(rf'{_PAIR.pattern}|"(?:[^"\\]|\\.)*+"', re.ASCII)
_OUTCOME = re.compile(r"\x1f([^=\x1f]{1,64})=([^\x1f]*)")
_HEADER_SLOTS = (codes.MESSAGE, codes.LEVEL, codes.TIME, codes.TRACE, codes.STREAM)


class Located(NamedTuple):
    wildcards: list[Span | None]
    fields: dict[str, Span]


class Body:
    """A counted line without its envelope, with a character for each byte."""

    def __init__(self, scanner: Scanner, lines: np.ndarray, index: int) -> None:
        work, form = scanner.buffer.work, int(lines["form"][index])
        mask_line(work, lines, index)
        cursor = work.cursor[0]
        start = int(cursor["body"])
        self.text = str(work.text.data[start : cursor["stop"]], "latin-1")
        self.edges = [0, *(work.values[: cursor["value_count"]].ravel() - start).tolist()]
        self.reading, self._read_edges = scanner.forms.readings[form], scanner.forms.edges[form]

    def anchor(self, position: int) -> Anchor:
        """What gives this position in every line of the form."""
        return _anchor(self.edges, position)

    def anchors(self, start: int, end: int) -> tuple[int, int, int, int]:
        """Of a value, for the kernel."""
        edge, offset = self.anchor(start)
        is_last_part = edge % 2 and offset and self.text[start - 1] == "/"
        return edge, LAST_PART if is_last_part else offset, *self.anchor(end)

    def position(self, anchor: Anchor) -> int:
        return self.edges[anchor[0]] + anchor[1]

    def decoded(self, start: int, end: int) -> str:
        return self.text[start:end].encode("latin-1").decode(errors="replace")

    def message(self) -> list[Span]:
        """The reading's spans, which are those of the form's first line, in this one."""
        return [(self._moved(start), self._moved(end)) for start, end in self.reading.message_spans]

    def locate(self) -> Located:
        pattern = self.reading.text.encode().decode("latin-1")
        spans, fields = self._parts(pattern)
        fields |= {
            name: self._moved_value(*span)
            for name, span in (self.reading.header.values or {}).items()
        }
        if len(spans) == 1 and (own := self._masks_if_plain(pattern, *spans[0])) is not None:
            return Located(own, fields)
        pieces: list[str] = []
        position = 0
        for start, end in zip(self.edges[1::2], self.edges[2::2], strict=True):
            pieces += (self.text[position:start], _MASK * (end - start))
            position = end
        masked = "".join(pieces) + self.text[position:]
        tokens = [
            token
            for start, end in spans
            for token in _TOKEN.finditer(masked, start, min(end, start + _MOST_COMPARED))
        ]
        wanted, wildcards = _PIECE.findall(pattern.replace(WILDCARD, _MASK)), []
        for word, span in zip(wanted, _aligned(wanted, tokens), strict=True):
            if word == _MASK:
                wildcards.append(span)
            elif span and STATUS_CLASS.fullmatch(word):
                fields.setdefault("status", span)
        return Located(wildcards, fields)

    def _masks_if_plain(self, pattern: str, start: int, end: int) -> list[Span | None] | None:
        """Most patterns are the message with a wildcard for each mask, or for a run of them."""
        edges = self.edges[bisect_left(self.edges, start, 1) : bisect_right(self.edges, end)]
        if len(edges) % 2:
            return None
        gaps = [
            self.text[a:b] for a, b in zip([start, *edges[1::2]], [*edges[::2], end], strict=True)
        ]
        literals, spans = gaps[:1], list[Span]()
        for index, (low, high) in enumerate(zip(edges[::2], edges[1::2], strict=True)):
            if index and not gaps[index].strip(":.,/|-"):
                literals.pop()
                low = spans.pop()[0]
            literals.append(gaps[index + 1])
            spans.append((low, high))
        return [*spans] if WILDCARD.join(literals).split() == pattern.split() else None

    def _moved(self, position: int) -> int:
        return self.position(_anchor(self._read_edges, position))

    def _moved_value(self, start: int, end: int) -> Span:
        """One that begins inside a mask is its last part, as the total is in 0/0/1/24/25."""
        (edge, offset), end = _anchor(self._read_edges, start), self._moved(end)
        if edge % 2 and offset:
            return max(self.edges[edge], self.text.rfind("/", 0, end) + 1), end
        return self._moved(start), end

    def _parts(self, pattern: str) -> tuple[list[Span], dict[str, Span]]:
        """The spans that the pattern was made of, in its order, and the fields that it lacks."""
        spans, text = self.message(), self.text
        if not spans:
            return [], {}
        start, end = spans[0]
        if text.startswith('{"', start + text.startswith(" ", start)):
            pairs = list(_JSON_PAIR.finditer(text, start, end))
            told = [pair for pair in pairs if KEY_SLOTS.get(pair[1], (0,))[0] == codes.MESSAGE]
            told.sort(key=lambda pair: KEY_SLOTS[pair[1]])
            told = told or [pair for pair in pairs if " " in (pair[2] or "")]
            told = [pair for pair in told if f"{pair[1]}=" not in pattern]
            spans = [_value(pair) for pair in told[:1]]
        elif (outcomes := text.find(chr(codes.FIELD), start, end)) >= 0:
            pairs, spans = list(_OUTCOME.finditer(text, outcomes, end)), [(start, outcomes)]
        elif "=" in text and spans != [(start, len(text))]:
            found = _QUOTED_OR_PAIR.finditer(text, min(start, self._moved(self.reading.header.end)))
            pairs = [pair for pair in found if pair[1]]
            unread = (p for p in pairs if not any(a < p.end() and p.start() < b for a, b in spans))
            return spans, {pair[1]: _value(pair) for pair in unread if is_wanted(pair[1])}
        else:
            return spans, {}
        fields: dict[str, Span] = {}
        shown: dict[int, Span] = {}
        for pair in pairs:
            if (at := f" {pattern}".rfind(f" {pair[1]}=")) >= 0:
                is_quoted = f'{pair[1]}="' in pattern
                shown.setdefault(at, (pair.start(1), pair.end() if is_quoted else _value(pair)[1]))
            elif is_wanted(pair[1]):
                fields.setdefault(pair[1], _value(pair))
        return spans + [shown[at] for at in sorted(shown)], fields


def is_wanted(key: str) -> bool:
    """Whether a field is more than the header or the text of its message."""
    return KEY_SLOTS.get(key, (0,))[0] not in _HEADER_SLOTS or key == "time"


def _value(pair: re.Match[str]) -> Span:
    return pair.span(2 if pair[2] is not None else 3)


def _anchor(edges: Sequence[int], position: int) -> Anchor:
    edge = bisect_right(edges, position) - 1
    return edge, position - edges[edge]


def _aligned(ours: list[str], tokens: list[re.Match[str]]) -> Iterator[Span | None]:
    """Where each token of a pattern lies. A wildcard takes the words next to it that none has."""
    theirs = [_MASK if (word := token[0])[0] == _MASK else word for token in tokens]
    if ours == theirs:
        yield from (token.span() for token in tokens)
        return
    partners: dict[int, int] = {}
    for tag, start, end, their_start, their_end in Levenshtein.opcodes(ours, theirs).as_list():
        if tag in ("equal", "replace"):
            partners.update(zip(range(start, end), range(their_start, their_end), strict=True))
    taken = set(partners.values())
    for index, word in enumerate(ours):
        if index not in partners:
            yield None
            continue
        first = last = partners[index]
        while word == _MASK and first and first - 1 not in taken:
            taken.add(first := first - 1)
        is_followed = ours[index + 1 : index + 2] == [_MASK]
        while word == _MASK and not is_followed and last + 1 not in taken | {len(tokens)}:
            taken.add(last := last + 1)
        words = [
            at for at in range(first, last + 1) if theirs[at][0].isalnum() or theirs[at] == _MASK
        ]
        first, last = (words[0], words[-1]) if words else (first, last)
        yield tokens[first].start(), max(tokens[last].end(), tokens[first].end())
