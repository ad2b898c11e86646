"""Learns masks for values made of letters, so that their lines stay on the compiled path.

Lines that miss the cache are grouped by their common words. Once many lines of a group differ
only in certain places, those places become wildcards of a pattern that the kernel applies.
"""

from collections import Counter
from collections.abc import Container, Set

import numpy as np

from logtopics.formats.reading import SUBJECTS, Reading
from logtopics.scanner.cache import Cache
from logtopics.scanner.kernels.masks import VALUE, WILDCARD, add_pattern
from logtopics.tokens.levels import WARNING
from logtopics.tokens.outcomes import VERDICT
from logtopics.tokens.subjects import subject_of
from logtopics.tokens.vocabulary import is_common, parts_of

EVIDENCE = 24  # far more than the dendrogram needs, so a mask does not change its answer
_MOST_REMEMBERED = 200_000  # tokens


class MaskLearner:
    def __init__(self, cache: Cache, protected: Set[str]) -> None:
        self._cache, self._protected = cache, protected
        self._counts: Counter[int] = Counter()  # by hash: of groups, their words, their patterns
        self.flooded: set[int] = set()  # roots whose new shapes no longer fit

    def observe(self, root: int, body: bytes, tokens: list[list[int]], reading: Reading) -> None:
        """Take note of a line that missed. `tokens` are (start, end, hash) within `body`."""
        if len(self._counts) > _MOST_REMEMBERED:
            self._counts.clear()
        hashes = [token[2] for token in tokens]
        is_flood = root in self.flooded
        suspects, fields, words = self._suspects(body, tokens, reading, is_flood)
        if not suspects:
            return
        counts = self._counts
        group = hash((root, *_masked(hashes, suspects)))
        counts[group] += 1
        variable = []
        for index in suspects:
            word = hash((group, index, hashes[index]))
            counts[word] += 1
            # A field's values may be few; a word of the sentence must be rare to be a value.
            share = 0.9 if index in fields else 0.125
            if is_flood or counts[word] <= max(1, share * counts[group]):
                variable.append(index)
        unkeyed = sum(index not in fields for index in variable)
        if not variable or (not is_flood and 2 * (words - unkeyed) < unkeyed):
            return
        pattern = _masked(hashes, variable)
        key = hash((*pattern, root))
        counts[key] += 1
        if counts[key] >= (2 if is_flood else EVIDENCE) and (
            is_flood
            or counts[key] >= SUBJECTS
            or not _hides_subject(body, tokens, variable, reading)
        ):
            self._cache.reserve(len(pattern) + 1)
            add_pattern(self._cache.table, root, np.array(pattern, np.int64))

    def _is_protected(self, word: str) -> bool:
        if word.lower() in self._protected:
            return True
        is_compound = not (word.isalpha() and word.islower())
        return is_compound and any(len(p) > 2 and p in self._protected for p in parts_of(word))

    def _suspects(
        self, body: bytes, tokens: list[list[int]], reading: Reading, is_flood: bool
    ) -> tuple[list[int], set[int], int]:
        """The tokens that may be values, those of them in fields, and the number of other words."""
        suspects, fields, words = [], set(), 0
        message, fixed = _positions(reading.message_spans), _positions(reading.fixed_spans)
        header_end = reading.header.end
        for index, (start, end, token) in enumerate(tokens):
            if token == VALUE or start < header_end:
                continue
            if body[end : end + 1] == b"=":
                words += 1
                continue
            word = body[start:end].decode(errors="ignore")
            is_fixed = start in fixed
            in_message = start in message
            is_field = not is_fixed and (not in_message or body.endswith((b"=", b'="'), 0, start))
            words += in_message and not is_field
            is_verdict = is_field and VERDICT.search(
                body[max(0, start - 9) : end].decode("latin-1").lower()
            )
            if (is_fixed and not in_message) or is_verdict or self._is_protected(word):
                continue
            if is_field:
                fields.add(index)
            if is_field or is_flood or not is_common(word):
                suspects.append(index)
        return suspects, fields, words


def _hides_subject(
    body: bytes, tokens: list[list[int]], places: list[int], reading: Reading
) -> bool:
    """Whether masking these tokens would hide which unit has failed."""
    subject = subject_of(reading.text) if reading.implied_level >= WARNING else ""
    return any(body[tokens[at][0] : tokens[at][1]] in subject.encode() for at in places)


def _positions(spans: list[tuple[int, int]]) -> Container[int]:
    return range(*spans[0]) if len(spans) == 1 else {at for span in spans for at in range(*span)}


def _masked(hashes: list[int], places: list[int]) -> list[int]:
    masked = hashes.copy()
    for index in places:
        masked[index] = WILDCARD
    return masked
