"""Templates whose places have been learned to take any word.

Names that never repeat would make a shape each, and fill the table. Once the tree has put many
texts that differ in one place into a cluster, its template is accepted, and any text that fits
is folded into it. The scanner compiles its masks from these folds.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from logtopics.clusters.leaves import Leaf, block_of, symbols_of
from logtopics.clusters.linkage import cut_tree
from logtopics.settings import ClusterSettings
from logtopics.tokens.levels import INFO, infer_level
from logtopics.tokens.outcomes import Outcomes
from logtopics.tokens.protected import protected_words
from logtopics.tokens.shapes import MASKABLE, WILDCARD
from logtopics.tokens.vocabulary import CACHED_WORDS, is_common

SECTION = "places"  # of the records; a key is a template
EVIDENCE = 24  # different words; more than the tree counts, so a fold does not change its answer
_OPEN, _FREE = "\x01", "\x02"  # in a template: any word, which is folded; any word, which stays
_PIECES = re.compile(rf"(<\*>|[\x01\x02]|{MASKABLE})")  # words get the odd indices
_MOST_TEMPLATES, _MOST_WAITING, _MOST_COMPARED = 5000, 40_000, 96
_LONG = 9  # words

_Marks = tuple[tuple[int, str], ...]  # a template's _OPEN and _FREE, by piece


class Places:
    def __init__(
        self, settings: ClusterSettings, outcomes: Outcomes, stored: Iterable[str]
    ) -> None:
        self._settings, self._outcomes = settings, outcomes
        self._protected = protected_words(outcomes)
        self._templates: set[str] = set()
        self._marks: dict[tuple[str, ...], list[_Marks]] = {}  # by the punctuation between words
        self._waiting: dict[int, tuple[int, dict[str, None]]] = {}  # by likeness: due size, texts
        self._waiting_count = 0
        for template in stored:
            self._accept(template)
        self._unsaved: list[str] = []

    def __len__(self) -> int:
        return len(self._templates)

    def fold(self, text: str) -> tuple[str, list[int]]:
        """The text with a wildcard in each open place, and the positions of those."""
        pieces = _PIECES.split(text) if self._templates else []
        return _folded(pieces, places) if (places := self._open_pieces(pieces)) else (text, [])

    def fold_shape(self, text: str, display: str, learn: bool = True) -> tuple[str, str]:
        """A shape's two texts, folded alike."""
        pieces = _PIECES.split(text)
        places = self._open_pieces(pieces)
        if learn and self._learn(_folded(pieces, places)[0] if places else text, pieces, places):
            places = self._open_pieces(pieces)
        if not places:
            return text, display
        shown = _PIECES.split(display)
        shown = shown if len(shown) == len(pieces) else pieces
        return _folded(pieces, places)[0], _folded(shown, places)[0]

    def changed_records(self) -> Mapping[str, bytes | None]:
        new, self._unsaved = self._unsaved, []
        return dict.fromkeys(new, b"")

    def _open_pieces(self, pieces: list[str]) -> list[int]:
        """By the most general template that fits. Outcomes are never folded."""
        for marks in self._marks.get(tuple(pieces[::2]), ()):
            marked = pieces.copy()
            for index, mark in marks:
                marked[index] = mark
            if "".join(marked) in self._templates:
                return [
                    index
                    for index, mark in marks
                    if mark == _OPEN and not self._must_show(pieces[index])
                ]
        return []

    def _must_show(self, word: str) -> bool:
        is_protected = word.lower() in self._protected or self._outcomes.may_tell(word)
        return is_protected or infer_level(word) > INFO

    def _learn(self, text: str, pieces: list[str], places: list[int]) -> bool:
        """Keep the text with its likes, until they are many. Gives whether a template is new."""
        if self._waiting_count >= _MOST_WAITING:
            self._waiting, self._waiting_count = {}, 0
        known = len(self._templates)
        for key in _likenesses(_PIECES.split(text) if places else pieces):
            due, texts = self._waiting.setdefault(key, (EVIDENCE, {}))
            self._waiting_count += text not in texts
            texts[text] = None
            # The tree is asked again each time they have grown by a quarter.
            if len(texts) >= due and known == len(self._templates) < _MOST_TEMPLATES:
                # What is folded by now counts as one.
                texts = dict.fromkeys(self.fold(text)[0] for text in texts)
                for template in self._templates_of(list(texts)[-_MOST_COMPARED:]):
                    self._accept(template)
                    self._unsaved.append(template)
                self._waiting[key] = max(EVIDENCE, len(texts) + len(texts) // 4), texts
        return len(self._templates) > known

    def _templates_of(self, texts: list[str]) -> Iterable[str]:
        columns = zip(*(_PIECES.split(text)[1::2] for text in texts), strict=False)
        counts = [Counter(word for word in column if word != WILDCARD) for column in columns]
        # The tree is spared those with no varied place, or with no word in common.
        shared = max(max(column.values(), default=0) for column in counts)
        if min(max(map(len, counts)), shared) < EVIDENCE - 1:
            return
        members: defaultdict[Leaf, list[str]] = defaultdict(list)
        for text in texts:
            block = block_of("", text, self._outcomes)
            members[Leaf(block, symbols_of(text, self.fold(text)[1]))].append(text)
        for cluster in cut_tree(members, self._settings):
            if template := self._template_of([text for leaf in cluster for text in members[leaf]]):
                yield template

    def _template_of(self, texts: list[str]) -> str:
        """Of texts with the same punctuation, or "" if no place has held enough words."""
        rows = [_PIECES.split(text) for text in texts]
        variety = [len(set(column)) for column in zip(*rows, strict=True)]
        if max(variety) < EVIDENCE:
            return ""
        was_open = self._open_pieces(rows[0])
        return "".join(
            _OPEN if count >= EVIDENCE or at in was_open else _FREE if count > 1 else piece
            for at, (piece, count) in enumerate(zip(rows[0], variety, strict=True))
        )

    def _accept(self, template: str) -> None:
        pieces = _PIECES.split(template)
        marks = tuple((at, piece) for at, piece in enumerate(pieces) if piece in (_OPEN, _FREE))
        known = self._marks.get(tuple(pieces[::2]), [])
        self._marks[tuple(pieces[::2])] = sorted({*known, marks}, key=_most_open_first)
        self._templates.add(template)


def _most_open_first(marks: _Marks) -> tuple[int, _Marks]:
    return -sum(mark == _OPEN for _, mark in marks), marks


def _likenesses(pieces: list[str]) -> Iterator[int]:
    """Keys that the texts of one statement are likely to share. They only prompt the question."""
    before, words = pieces[::2], pieces[1::2]
    punctuation, frame = hash(tuple(before)), tuple(map(_if_wording, before, words))
    if frame.count("") > words.count(WILDCARD):
        yield hash((punctuation, frame))
    if len(words) >= _LONG:  # of two common words that vary, one third has neither
        third = -(-len(words) // 3)
        for start in range(0, len(words), third):
            yield hash((punctuation, start, *words[start : start + third]))


@lru_cache(maxsize=CACHED_WORDS)
def _if_wording(before: str, word: str) -> str:
    is_value = word == WILDCARD or before.endswith(("=", '"', "'"))
    return "" if is_value or not is_common(word) else word


def _folded(pieces: list[str], places: list[int]) -> tuple[str, list[int]]:
    pieces = pieces.copy()
    for index in places:
        pieces[index] = WILDCARD
    return "".join(pieces), [len("".join(pieces[:index])) for index in places]
