"""Text for a terminal, JSON and CSV. Whatever a log holds, it stays text in all three."""

import codecs
import csv
import os
import re
import shutil
import sys
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import click
import msgspec
lazy from rich.cells import cell_len  # slow to import, and few logs need it

from logtopics.tokens.shapes import WILDCARD

_BARS = "▁▂▃▄▅▆▇█"
_GAP = "  "
_LEAST_WIDTH = 30  # of the last column; optional columns make way for it
_STYLES = {
    "critical": {"fg": "red", "bold": True},
    "error": {"fg": "red"},
    "warning": {"fg": "yellow"},
    "new": {"fg": "red", "bold": True},
    "surging": {"fg": "yellow", "bold": True},
    "returned": {"fg": "red", "bold": True},
    "stopped": {"fg": "magenta", "bold": True},
    "missing": {"fg": "magenta", "bold": True},
    "quiet": {"fg": "magenta", "bold": True},
    "good": {"fg": "green"},
    "id": {"fg": "cyan"},
    "spark": {"fg": "blue"},
    "bold": {"bold": True},
    "dim": {"dim": True},
}
_TOPIC_COLOURS = (33, 208, 35, 170, 178, 38, 203, 105, 106, 211, 73, 137)
# DEL, the C1 controls and the marks that reverse text, all of which JSON allows bare.
_BARE_CONTROLS = re.compile("[\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Column(NamedTuple):
    title: str
    cells: Sequence[str]
    style: str | Sequence[str] = ""  # one for the column, or one for each cell
    is_number: bool = False
    most: int = 1000  # its greatest width
    spare: int = 0  # on a narrow terminal, the highest goes first


class Screen:
    """Collects lines. Into a pipe nothing is cut short, unless COLUMNS gives a width."""

    def __init__(self) -> None:
        is_terminal = sys.stdout.isatty()
        is_bounded = is_terminal or "COLUMNS" in os.environ
        self.width = max(shutil.get_terminal_size().columns, 20) if is_bounded else sys.maxsize
        self._has_colour = (
            is_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        )
        self._lines: list[str] = []

    def line(self, *parts: str | tuple[str, str]) -> None:
        """Texts, or (text, style) pairs, cut short at the edge."""
        room, painted = self.width, []
        for part in parts:
            text, style = (part, "") if isinstance(part, str) else part
            text = _fit(visible(text), room)
            room -= _width(text)
            painted.append(self._paint(text, style))
        self._lines.append("".join(painted).rstrip())

    def wrapped(self, words: Iterable[tuple[str, str]], label: str = "", indent: int = 0) -> None:
        """(word, style) pairs, on as many lines as they need."""
        parts: list[str | tuple[str, str]] = [(label.ljust(indent), "dim")]
        used, room = indent, max(self.width - indent, 2)
        for word, style in words:
            for piece in _pieces(visible(word), room):
                if used > indent and used + _width(piece) > self.width:
                    self.line(*parts[:-1])
                    parts, used = [" " * indent], indent
                parts += [(piece, style), " "]
                used += _width(piece) + 1
        self.line(*parts[:-1])

    def text(self, text: str, style: str = "", label: str = "", indent: int = 0) -> None:
        self.wrapped(((word, style) for word in text.split(" ")), label, indent)

    def heading(self, text: str) -> None:
        if self._lines:
            self.line()
        self.line((text, "bold"))

    def table(self, *columns: Column, notes: Sequence[str] = ()) -> None:
        """The last column takes the room that is left, and each row's note goes below it."""
        kept = [c._replace(cells=list(map(visible, c.cells))) for c in columns if any(c.cells)]
        if not kept:
            return
        widths = [min(max(len(c.title), *map(_width, c.cells)), c.most) for c in kept]
        wanted = min(max(_LEAST_WIDTH, self.width // 3), widths[-1], self.width)
        while (room := self.width - sum(widths[:-1]) - len(_GAP) * (len(kept) - 1)) < wanted:
            sparest = max(range(len(kept) - 1), key=lambda place: (kept[place].spare, place))
            if not kept[sparest].spare and room > 5:
                break
            del kept[sparest], widths[sparest]
        widths[-1] = room
        texts = [
            self._column(column, width, column is kept[-1])
            for column, width in zip(kept, widths, strict=True)
        ]
        rows = [_GAP.join(cells).rstrip() for cells in zip(*texts, strict=True)]
        for place, note in enumerate(notes, 1):
            note = _fit(" " * widths[0] + _GAP + visible(note), self.width)
            rows[place] += "\n" + self._paint(note, "template")
        self._lines += rows if any(column.title for column in kept) else rows[1:]

    def show(self) -> None:
        write("".join(line + "\n" for line in self._lines))

    def _column(self, column: Column, width: int, is_last: bool) -> list[str]:
        cells = [_fit(cell, width) for cell in (column.title, *column.cells)]
        if column.is_number:
            cells = [cell.rjust(width if not is_last else 0) for cell in cells]
        elif not is_last:
            cells = [cell + " " * (width - _width(cell)) for cell in cells]
        if not self._has_colour:
            return cells
        styles = (
            [column.style] * len(column.cells) if isinstance(column.style, str) else column.style
        )
        return list(map(self._paint, cells, ("dim", *styles)))

    def _paint(self, text: str, style: str) -> str:
        if not self._has_colour or not text:
            return text
        if style == "template":
            return text.replace(WILDCARD, click.style(WILDCARD, dim=True))
        if style.isdecimal():
            return click.style(text, fg=_TOPIC_COLOURS[int(style) % len(_TOPIC_COLOURS)])
        return click.style(text, **_STYLES[style]) if style in _STYLES else text  # type: ignore[arg-type]


def visible(text: str, tabs: bool = False) -> str:
    """With every character that a terminal might act on spelled out."""
    if text.isprintable():
        return text
    text = text if tabs else text.replace("\t", "    ")
    return "".join(c if c.isprintable() or c == "\t" else ascii(c)[1:-1] for c in text)


def sparkline(counts: Sequence[int] | None) -> str:
    if not counts:
        return ""
    most = max(counts)
    return "".join([_BARS[count * 7 // most] if count else "·" for count in counts])


def write(text: str) -> None:
    sys.stdout.buffer.write(text.encode(sys.stdout.encoding, errors="replace"))
    sys.stdout.buffer.flush()


def json_text(answer: object, indent: int = 2) -> str:
    text = msgspec.json.format(msgspec.json.encode(answer), indent=indent).decode()
    if text.isascii() and "\x7f" not in text:
        return text
    return _BARE_CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", text)


def write_json(answer: object) -> None:
    sys.stdout.buffer.write(json_text(answer).encode() + b"\n")
    sys.stdout.buffer.flush()


def write_json_list(key: str, rows: Iterable[object]) -> None:
    """One object with one list, which may be too long to keep in memory."""
    out = sys.stdout.buffer
    out.write(b'{"%b": [' % key.encode())
    for place, row in enumerate(rows):
        out.write(b"," * bool(place) + b"\n  " + json_text(row, indent=0).encode())
    out.write(b"\n]}\n")
    out.flush()


def write_csv(fields: Sequence[str], rows: Iterable[object]) -> None:
    writer = csv.writer(codecs.getwriter("utf-8")(sys.stdout.buffer), lineterminator="\n")
    writer.writerow(fields)
    writer.writerows([_csv_cell(row[f]) for f in fields] for row in map(msgspec.to_builtins, rows))
    sys.stdout.buffer.flush()


def _csv_cell(value: object) -> object:
    if isinstance(value, list):
        value = " ".join(
            "{value}={count}".format(**v) if type(v) is dict else str(v) for v in value
        )
    if not isinstance(value, str):
        return value
    # A spreadsheet runs what starts like a formula; an apostrophe makes it text.
    return "'" * value.lstrip().startswith(("=", "+", "-", "@")) + visible(value)


def _width(text: str) -> int:
    if text.isascii() or not text.strip(_BARS + "·"):
        return len(text)
    return cell_len(text)


def _fit(text: str, width: int) -> str:
    if 2 * len(text) <= width or _width(text) <= width:
        return text
    text = text[:width]
    while text and _width(text) >= width:
        text = text[:-1]
    return text + "…" * (width > 0)


def _pieces(word: str, width: int) -> list[str]:
    step = width if word.isascii() or _width(word) <= width else width // 2
    return [word[start : start + step] for start in range(0, len(word), step)] or [""]
