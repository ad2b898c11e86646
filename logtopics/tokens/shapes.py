"""The plain data that flows from the scanner to the engines, the store and the queries."""

import re
from typing import NamedTuple

import msgspec

WILDCARD = "<*>"
MASKABLE = r"\w+(?:[-.@/+%~]+\w+)*"  # a word, as the scanner masks it
STATUS_CLASS = re.compile("[1-5]xx")
SERVER_FAILURE = "5xx"
CUT_MARK = "…"  # in a text that was cut; only outcome words follow it
TEXT_LIMIT = 600  # characters of a message that are compared; outcome words count beyond it
TITLE_WORDS = 6  # of a topic, in place of a template when LDA runs alone
OVERFLOW = 0  # the shape and the series of messages that exceeded a cap

Span = tuple[int, int]


class Shape(msgspec.Struct, array_like=True, gc=False):
    """A message with its header taken off and its evident values masked."""

    text: str
    # What parts it from shapes with the same words: severity, status class and exceptions.
    facts: str
    layout: str  # the kind of header that it came under
    display: str  # the text, with names such as "ssh2" shown while they have never varied
    level: int  # of its first message
    program: str = ""  # that wrote its first message; it counts against that program's share

    @property
    def key(self) -> tuple[str, str, str]:
        return self.text, self.facts, self.layout

    @property
    def is_problem(self) -> bool:
        """A warning or an error, or a server's failure, which many log as info."""
        return not self.facts.startswith("info") or SERVER_FAILURE in self.facts


class Origin(NamedTuple):
    source: str
    host: str
    program: str
    unit: str


OTHER_ORIGIN = Origin("other", "other", "other", "")
