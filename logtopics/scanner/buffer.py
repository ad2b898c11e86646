"""The memory that the kernels work in, and the rewrites that bring a chunk into plain form."""

import numpy as np

from logtopics.arrays import with_room
from logtopics.formats.fields import KEY_SLOTS
from logtopics.scanner.kernels.classify import classify
from logtopics.scanner.kernels.hashing import insert_words
from logtopics.scanner.kernels.masks import OUTCOME_WORD, PROTECTED
from logtopics.scanner.kernels.records import (
    CURSOR,
    LINE,
    MAX_TOKENS,
    PADDING,
    RUN,
    Workspace,
)
from logtopics.scanner.kernels.unwrap import SLOTS, insert_keys, unwrap
from logtopics.scanner.partials import Partials
from logtopics.settings import LINE_LIMIT
from logtopics.sources.lines import Chunk
from logtopics.tokens.outcomes import Outcomes
from logtopics.tokens.protected import protected_words

_TAIL = b"0\n" * (PADDING // 2)  # ends every search for a bit


class Buffer:
    def __init__(self, outcomes: Outcomes) -> None:
        protected = protected_words(outcomes)
        self.known = np.zeros((1 << (8 * len(protected)).bit_length(), 2), np.int64)
        bits = {word: PROTECTED | OUTCOME_WORD * (word in outcomes.words) for word in protected}
        insert_words(self.known, *packed(bits))
        self._has_keys = False
        self._slots = np.zeros((SLOTS, 4), np.int64)
        self._unwrapped = np.zeros(0, np.uint8)
        self.work = _allocate(1 << 16)
        self.end = PADDING
        self.objects = b""  # the chunk before it was unwrapped, if it held JSON

    def load(self, held: bytes, chunk: Chunk, partials: Partials) -> None:
        """Put `held`, which is plain already, and then `chunk` in the workspace, and classify."""
        is_joined, self.objects = partials.has_open_object, b""
        start = self._place(
            held, partials.join(partials.join_objects(chunk) if is_joined else chunk)
        )
        if classify(self.work, self.end, start):
            return
        self.objects = self.work.text[start : self.end].tobytes()
        unwrapped = self._unwrap(self.work.text, start, self.end, is_joined)
        if unwrapped is None:
            self.objects = partials.join_objects(self.objects)
            self._place(held, self.objects)
            unwrapped = self._unwrap(self.work.text, start, self.end)
        self._place(held, partials.join(unwrapped or b""))
        classify(self.work, self.end, self.end)

    def without_escapes(self, chunk: Chunk) -> bytes:
        self._place(b"", chunk)
        classify(self.work, self.end, self.end)
        return self.work.text[PADDING : self.end].tobytes()

    def _place(self, held: bytes, chunk: Chunk) -> int:
        start = PADDING + len(held)
        self.end = start + len(chunk)
        if self.end + PADDING > len(self.work.text):
            self.work = _allocate(self.end + self.end // 4)
        text = self.work.text.data
        text[PADDING:start], text[start : self.end] = held, chunk
        text[self.end : self.end + PADDING] = _TAIL
        return start

    def unwrap_line(self, line: bytes) -> bytes:
        text = np.frombuffer(bytearray(line + b"\n" * PADDING), np.uint8)
        return bytes(self._unwrap(text, 0, len(line) + 1) or b"")[:-1]

    def _unwrap(
        self, text: np.ndarray, start: int, end: int, is_joined: bool = True
    ) -> memoryview | None:
        """None if an object starts that may have more lines, unless those have been joined."""
        if not self._has_keys:  # late, so that only those who have JSON wait for its kernels
            entries = {key: rank << 8 | slot << 1 for key, (slot, rank) in KEY_SLOTS.items()}
            insert_keys(self.known, *packed(entries))
            self._has_keys = True
        out = self._unwrapped = with_room(self._unwrapped, 4 * (end - start) + PADDING)
        length = unwrap(text, start, end, out, self.known, self._slots, is_joined)
        return None if length < 0 else out.data[:length]


def _allocate(size: int) -> Workspace:
    text = np.empty(size + 2 * PADDING, np.uint8)
    text[:PADDING] = ord("\n")
    word_bits, stop_bits = np.zeros((2, len(text) // 8 + 16), np.uint8)
    return Workspace(
        text,
        word_bits,
        stop_bits,
        skeleton=np.zeros(LINE_LIMIT + PADDING, np.uint8),
        values=np.zeros((LINE_LIMIT, 2), np.int32),
        tokens=np.zeros((MAX_TOKENS, 5), np.int64),
        lines=np.empty(len(text), LINE),  # pages that no line reaches cost nothing
        runs=np.empty(len(text) // 4, RUN),
        last_time=np.zeros(3, np.int64),
        cursor=np.zeros(1, CURSOR),
    )


def packed(entries: dict[str, int]) -> tuple[np.ndarray, np.ndarray]:
    text, rows = bytearray(), []
    for word, value in entries.items():
        start = len(text)
        text += word.encode()
        rows.append((start, len(text), value))
    return np.frombuffer(text + bytes(PADDING), np.uint8), np.array(rows, np.int64)
