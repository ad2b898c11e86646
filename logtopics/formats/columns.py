"""Learns how much of an unknown header the scanner left in front of the messages.

Among the shapes of one layout, a column that nearly always holds the same kind of thing (a
value, a separator, a name with a colon) is the header's, if all sorts of messages follow it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from logtopics.formats.table import Layer
from logtopics.tokens.shapes import WILDCARD, Shape
from logtopics.tokens.vocabulary import is_common

HeaderEnd = tuple[int, str]  # the last column, and the kind of thing in it

_COLUMN = re.compile(r"\[[^\]]{0,80}\]:? ?|[^\s|;,]*[;,](?=\S)|[^\s|]+ ?\|? ?|\| ?")
_LETTER = re.compile(r"[^\W\d_]")
_MOST_COLUMNS = 10
_DIVERSE = 6  # different first words, and different last words
_USUAL, _LOGGER_USUAL = 0.9, 0.7
_SAMPLE = 2000


def learn_header_ends(shapes: Iterable[Shape]) -> dict[str, HeaderEnd]:
    """By layout. Layouts that end in a format matched outright have nothing to learn."""
    texts: defaultdict[str, set[str]] = defaultdict(set)
    for shape in shapes:
        if shape.layout[-1:] in (Layer.NONE, Layer.TIME, Layer.LEVEL):
            texts[shape.layout].add(shape.text)
        elif shape.layout.endswith(
            Layer.LEVEL + Layer.LOGGER
        ):  # evidence that a logger follows the level
            texts[shape.layout[:-1]].add(f"logger: {shape.text}")
    ends = {layout: _header_end(sorted(found), layout) for layout, found in texts.items()}
    return {layout: end for layout, end in ends.items() if end}


def without_header(text: str, layout: str, ends: Mapping[str, HeaderEnd]) -> str:
    if layout not in ends:
        return text
    last, kind = ends[layout]
    columns = _COLUMN.findall(text)
    if len(columns) <= last + 1 or _kind(columns[last]) != kind:
        return text
    rest = "".join(columns[last + 1 :])
    return rest if _LETTER.search(rest) else text


def _header_end(texts: list[str], layout: str) -> HeaderEnd | None:
    rows = [_COLUMN.findall(text) for text in texts[:: 1 + len(texts) // _SAMPLE]]
    end = None
    has_words = marked = False
    for column in range(_MOST_COLUMNS):
        long_enough = [row for row in rows if len(row) > column + 1]
        if len(long_enough) < max(_DIVERSE, _LOGGER_USUAL * len(rows)):
            break
        kind, count = Counter(_kind(row[column]) for row in long_enough).most_common(1)[0]
        is_logger = column == 0 and kind == ":" and layout.endswith(Layer.LEVEL)
        matching = [row for row in long_enough if _kind(row[column]) == kind]
        if kind == "word" or count < (_LOGGER_USUAL if is_logger else _USUAL) * len(rows):
            common = sum(is_common(row[column]) for row in long_enough)
            has_words |= 2 * common > len(long_enough)
        else:
            # "Job 7 ..." opens sentences too: after ordinary words a value needs company.
            if _is_diverse(matching, column) and (kind != "value" or not has_words or marked):
                end = column, kind
            marked = True
    return end


def _is_diverse(rows: list[list[str]], column: int) -> bool:
    messages = ([part for part in row[column + 1 :] if _LETTER.search(part)] for row in rows)
    ends = [(words[0], words[-1]) for words in messages if words]
    return min(len({first for first, _ in ends}), len({last for _, last in ends})) >= _DIVERSE


def _kind(column: str) -> str:
    text = column.rstrip()
    if text[-1] in "|:]" or (text == column and text[-1] in ";,"):
        return text[-1]
    if _LETTER.search(text):
        return "word"
    return "value" if WILDCARD in text else "separator"
