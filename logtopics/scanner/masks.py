"""Compiles masks for words that make no difference, so that their lines stay in the kernels.

A word makes no difference if lines that differ in it have been read alike: it stands in a field
that no template shows, or in an open place of an accepted template. Where a program's new shapes
overflow anyway, nor does a word that is neither a common one nor in any known shape.
"""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable

import numpy as np

from logtopics.scanner.buffer import Buffer, packed
from logtopics.scanner.cache import Cache
from logtopics.scanner.kernels import masks
from logtopics.scanner.kernels.hashing import insert_words
from logtopics.scanner.kernels.records import Cursor
from logtopics.tokens.shapes import MASKABLE, Span
from logtopics.tokens.vocabulary import common_words

_VARIED = 4  # different words in one position
_MOST_REMEMBERED = 50_000
_MOST_FAMILIAR = 1_000_000  # words


class Masks:
    def __init__(self, cache: Cache, buffer: Buffer) -> None:
        self._cache, self._buffer = cache, buffer
        # By a hash of the answer and the length: the first line's words, and the others seen.
        self._alike: dict[int, tuple[bytes, dict[int, set[int]]]] = {}
        self._tried: Counter[int] = Counter()
        self._flooded: set[int] = set()  # roots
        self.familiar = 0  # words in the cache, which no flood's mask may take

    @property
    def has_flood(self) -> bool:
        return bool(self._flooded)

    def observe(
        self, miss: Cursor, answer: Hashable, reread: Callable[[list[Span]], object]
    ) -> None:
        """Take note of a line that missed. `reread` answers for it with more spans masked."""
        if len(self._alike) + len(self._tried) > _MOST_REMEMBERED:
            self._alike, self._tried = {}, Counter()
        tokens = self._buffer.work.tokens[: miss.token_count]
        words = tokens[:, masks.HASH]
        own = words.tobytes()
        first, seen = self._alike.setdefault(hash((answer, len(own))), (own, {}))
        if first != own and len(first) == len(own):
            for at in np.flatnonzero(np.frombuffer(first, np.int64) != words).tolist():
                if len(seen.setdefault(at, set())) < _VARIED:
                    seen[at].add(int(words[at]))
        varied = [at for at, others in seen.items() if len(others) == _VARIED]
        if varied and self._chosen(miss, masks.EVERY_SOURCE, varied) == 1:
            spans = tokens[tokens[:, masks.CHOICE] == masks.TAKE, :2] - miss.body
            if reread(list(map(tuple, spans.tolist()))) == answer:
                self._add(miss, masks.EVERY_SOURCE)
        elif miss.root in self._flooded and self._chosen(miss, miss.root, slice(None)) == 2:
            self._add(miss, miss.root)

    def note_overflow(self, root: int, known_texts: Iterable[str]) -> None:
        if not self._flooded:
            self.note_known([*known_texts, *common_words()])
        self._flooded.add(root)

    def note_known(self, texts: Iterable[str]) -> None:
        """Keep the masks of a flood off these shapes."""
        if self.familiar <= _MOST_FAMILIAR:
            words = {
                word for text in texts for word in re.findall(MASKABLE, text) if word.isascii()
            }
            self.familiar += len(words)
            if words and self.familiar <= _MOST_FAMILIAR:
                self._cache.reserve(len(words))
                insert_words(self._cache.table, *packed(dict.fromkeys(words, masks.PROTECTED)))

    def _chosen(self, miss: Cursor, root: int, wanted: list[int] | slice) -> int:
        """Choose the wildcards that the kernel allows; give how often that pattern has come up."""
        work, known = self._buffer.work, self._buffer.known
        tokens = work.tokens[: miss.token_count]
        tokens[:, masks.CHOICE] = masks.KEEP
        tokens[wanted, masks.CHOICE] = masks.TAKE
        is_safe = root == masks.EVERY_SOURCE or self.familiar <= _MOST_FAMILIAR
        if not is_safe or not (pattern := masks.choose(work, self._cache.table, known, root)):
            return 0
        self._tried[pattern] += 1
        return self._tried[pattern]

    def _add(self, miss: Cursor, root: int) -> None:
        self._cache.reserve(miss.token_count + 1)
        masks.add_pattern(self._buffer.work, self._cache.table, root)
