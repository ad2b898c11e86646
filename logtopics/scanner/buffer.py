"""The memory that the kernels work in, and the rewrites that bring a chunk into plain form."""

import re
from collections.abc import Callable

import numpy as np

from logtopics.arrays import with_room
from logtopics.language.levels import LEVEL_WORDS
from logtopics.language.outcomes import Outcomes
from logtopics.scanner.fields import KEY_SLOTS
from logtopics.scanner.kernels.classify import CLEAN, HAS_ESCAPES, HAS_JSON, classify
from logtopics.scanner.kernels.hashing import insert_words
from logtopics.scanner.kernels.masks import PROTECTED
from logtopics.scanner.kernels.records import (
    CURSOR,
    LINE,
    LINE_BREAK,
    MAX_TOKENS,
    PADDING,
    Workspace,
)
from logtopics.scanner.kernels.unwrap import SLOTS, insert_keys, unwrap
from logtopics.settings import LINE_LIMIT

Chunk = bytes | bytearray | memoryview

_TAIL = np.frombuffer(b"0\n" * (PADDING // 2), np.uint8)  # ends every search for a bit
_COLOUR = re.compile(rb"\x1b(?:\[[0-9;:?]*[ -/]*[@-~]|\([A-Z])?")
_RSYSLOG = re.compile(rb"#0(?:33\[[0-9;]*m|1[125](?!\d{2}))")
_RSYSLOG_MEANS = {b"#011": b"\t", b"#012": bytes([LINE_BREAK])}


def strip_escapes(text: bytes) -> bytes:
    """Drop colour codes and NUL bytes, and undo rsyslog's escapes."""
    text = _COLOUR.sub(b"", text.replace(b"\0", b""))
    return _RSYSLOG.sub(lambda match: _RSYSLOG_MEANS.get(match[0], b""), text)


class Buffer:
    def __init__(self, outcomes: Outcomes) -> None:
        self.known = np.zeros((1 << 13, 2), np.int64)  # protected words and JSON keys
        protected = {*outcomes.words, *LEVEL_WORDS, "false"} - {"log", "context", "detail"}
        self.known = with_room(self.known, 1 << (4 * len(protected)).bit_length())
        insert_words(self.known, *_packed(dict.fromkeys(protected, PROTECTED)))
        self._has_keys = False
        self._slots = np.zeros((SLOTS, 4), np.int64)
        self._unwrapped = np.zeros(0, np.uint8)
        self.work = _allocate(1 << 16)
        self.end = PADDING

    def load(self, held: bytes, chunk: Chunk, join: Callable[[Chunk], Chunk]) -> None:
        """Put `held`, which is plain already, and then `chunk` in the workspace, and classify."""
        start, handled = PADDING + len(held), 0
        chunk = join(chunk)
        while True:
            self.end = start + len(chunk)
            if self.end + PADDING > len(self.work.text):
                self.work = _allocate(self.end + self.end // 4)
            text = self.work.text
            text.data[PADDING:start], text.data[start : self.end] = held, chunk
            text[self.end : self.end + PADDING] = _TAIL
            finding = classify(self.work, start, self.end, handled)
            if finding == CLEAN:
                return
            if finding == HAS_JSON:
                chunk, handled = join(self._unwrap(text, start, self.end)), HAS_JSON
            else:
                chunk, handled = strip_escapes(bytes(chunk)), handled | HAS_ESCAPES

    def unwrap_line(self, line: bytes) -> bytes:
        text = np.frombuffer(bytearray(line + b"\n" * PADDING), np.uint8)
        return bytes(self._unwrap(text, 0, len(line) + 1)[:-1])

    def _unwrap(self, text: np.ndarray, start: int, end: int) -> memoryview:
        if not self._has_keys:  # late, so that only those who have JSON wait for its kernels
            entries = {key: rank << 8 | slot << 1 for key, (slot, rank) in KEY_SLOTS.items()}
            insert_keys(self.known, *_packed(entries))
            self._has_keys = True
        out = self._unwrapped = with_room(self._unwrapped, 4 * (end - start) + PADDING)
        return out.data[: unwrap(text, start, end, out, self.known, self._slots)]


def _allocate(size: int) -> Workspace:
    text = np.empty(size + 2 * PADDING, np.uint8)
    text[:PADDING] = ord("\n")
    word_bits, token_bits, stop_bits = np.zeros((3, len(text) // 8 + 16), np.uint8)
    return Workspace(
        text,
        word_bits,
        token_bits,
        stop_bits,
        skeleton=np.zeros(LINE_LIMIT + PADDING, np.uint8),
        values=np.zeros((LINE_LIMIT, 2), np.int32),
        tokens=np.zeros((MAX_TOKENS, 5), np.int64),
        lines=np.empty(len(text), LINE),  # pages that no line reaches cost nothing
        cursor=np.zeros(1, CURSOR),
    )


def _packed(entries: dict[str, int]) -> tuple[np.ndarray, np.ndarray]:
    text, rows = bytearray(), []
    for word, value in entries.items():
        start = len(text)
        text += word.encode()
        rows.append((start, len(text), value))
    return np.frombuffer(text + bytes(PADDING), np.uint8), np.array(rows, np.int64)
