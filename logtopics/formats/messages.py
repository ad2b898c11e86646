"""Makes a message's shape from its first line and the lines that complete it."""

import re

from logtopics.formats.codes import EMPTY, PRELUDE, TITLE
from logtopics.formats.reading import Reading
from logtopics.formats.table import Layer
from logtopics.formats.writers import Writer
from logtopics.tokens.levels import DEBUG, ERROR, INFO, NOTICE, WARNING, severity
from logtopics.tokens.shapes import Shape

_EMPTY_TEXT = "(empty)"
_LONGEST_NAME = 100


def shape_of(
    writer: Writer | None,
    head: Reading,
    exception: Reading | None,
    cause: Reading | None,
    detail: Reading | None,
) -> Shape:
    if detail and head.role == PRELUDE:
        head, detail = detail, None
    stated, implied, status = _stated_level(writer, head), head.implied_level, head.status
    text, display = ("", "") if head.role == EMPTY else (head.text, head.display)
    found = head.exceptions + [line.name for line in (exception, cause) if line]
    names = list(dict.fromkeys(re.split("[.:]", name)[-1][:_LONGEST_NAME] for name in found))
    notes = names
    if detail and head.role in (TITLE, EMPTY):
        title = head.role == TITLE and text
        text, display = (
            f"{text} {part}" if title else part for part in (detail.text, detail.display)
        )
        stated = detail.level if stated is None else stated
        implied, status = max(implied, detail.implied_level), detail.status
    elif detail and not names and stated != DEBUG:  # it tells of a failure
        notes, implied = [detail.text], max(implied, detail.final_level)
        stated = stated and max(stated, WARNING)
    level = implied if stated is None else stated
    if names and level in (INFO, NOTICE):  # a crash follows whatever was logged last
        level = ERROR
    notes = [note for note in notes if note not in text]
    suffix = f" [{', '.join(notes)}]" if notes else ""
    return Shape(
        text=(text or _EMPTY_TEXT) + suffix,
        facts=" ".join(filter(None, (severity(level), status, *names))),
        layout=str(head.header.layout or (Layer.TRANSPORT if writer else Layer.NONE)),
        display=(display or _EMPTY_TEXT) + suffix,
        level=level,
    )


def _stated_level(writer: Writer | None, head: Reading) -> int | None:
    """The innermost, but a word that opens the message does not overrule the message's field."""
    if not writer or writer.level is None:
        return head.level
    is_word = writer.is_own_level and not head.header.stamp and Layer.LEVEL in head.header.layout
    return writer.level if head.level is None or is_word else head.level
