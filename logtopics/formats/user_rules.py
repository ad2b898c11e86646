"""The patterns that a user may set for a source. They cost a Python step per line."""

import re

import numpy as np

from logtopics.formats.codes import FIELD, FORCED_PART, FORCED_START, MARK
from logtopics.settings import SourceSettings
from logtopics.tokens.shapes import WILDCARD


class UserRules:
    def __init__(self, source: SourceSettings, exclude_patterns: tuple[str, ...]) -> None:
        self._masks = [re.compile(pattern) for pattern in source.masks]
        self._excludes = [re.compile(pattern) for pattern in exclude_patterns]
        self._header = re.compile(source.header) if source.header else None
        self._start = re.compile(source.multiline_start) if source.multiline_start else None
        self._excluded: list[bool] = []
        self._starts: list[bool] = []

    def __bool__(self) -> bool:
        return bool(self._masks or self._excludes or self._header or self._start)

    def rewrite(self, chunk: bytes) -> bytes:
        """Apply the header and the masks, and note what `mark` needs."""
        lines = [line.rstrip() for line in chunk.decode(errors="surrogateescape").split("\n")[:-1]]
        self._excluded = [any(rule.search(line) for rule in self._excludes) for line in lines]
        if self._start:
            self._starts = [bool(self._start.match(line)) for line in lines]
        return "".join(self._rewrite_line(line) + "\n" for line in lines).encode(
            errors="surrogateescape"
        )

    def mark(self, lines: np.ndarray) -> None:
        """Set the roles and weights of the lines that were last rewritten."""
        lines = lines[: len(self._excluded)]
        lines["weight"][self._excluded] = 0
        if self._start:
            has_text = lines["end"] > lines["start"]
            lines["role"][has_text] = np.where(self._starts, FORCED_START, FORCED_PART)[has_text]

    def _rewrite_line(self, line: str) -> str:
        envelope = ""
        if self._header and (match := self._header.match(line)):
            parts = {name: text or "" for name, text in match.groupdict().items()}
            writer = (parts.get(name, "") for name in ("host", "program", "unit", "level"))
            fields = chr(FIELD).join(writer)
            envelope = chr(MARK).join(("", fields, parts.get("time", ""), ""))
            line = parts.get("message", line[match.end() :]).lstrip()
        for mask in self._masks:
            line = mask.sub(WILDCARD, line)
        return envelope + line
