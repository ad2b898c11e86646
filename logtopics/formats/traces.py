"""Tells which part of a multi-line message a line could be, and the exception that it names."""

import re

from logtopics.formats.codes import EMPTY, INDENTED, INDENTED_EXCEPTION, NAME, PLAIN, PYTHON_START
from logtopics.formats.matching import match_format
from logtopics.formats.table import Where

EXCEPTION_NAME = re.compile(
    r"(?<![\w.$])(?:[A-Za-z_][\w$]*\.){0,12}(?:[A-Z][\w$]*)?(?:Exception|Error|Throwable)\b(?![.$]\w)",
    re.ASCII,
)


def read_role(text: str, start: int) -> tuple[int, tuple[int, int] | None]:
    """The role of the message text from `start` on, and the span of the exception it may name."""
    if text[start : start + 2] in ("", ":"):
        return EMPTY, None
    if not (found := match_format(Where.MESSAGE, text, start)):
        return PLAIN, None
    entry, match = found
    return entry.role or PLAIN, match.span("exception") if match.lastgroup else None


def exceptions_in(lines: list[str]) -> list[str]:
    """The exception and root cause of a stack trace that came inside one JSON string."""
    names, in_python = [], False
    for line in lines:
        kind, span = read_role(line, 0)
        if span and (kind != NAME or in_python) and not (kind == INDENTED_EXCEPTION and in_python):
            names.append(line[span[0] : span[1]])
        in_python = kind == PYTHON_START or (in_python and kind in (INDENTED, INDENTED_EXCEPTION))
    return names[:1] + names[1:][-1:]
