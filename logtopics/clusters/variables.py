"""Learns from evidence which places in a pattern hold a value.

Patterns that are the same but for one word are evidence for that place. Ordinary words must be
many to make it a variable; names, which no programmer would write into a message, may be few.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import pairwise

from rapidfuzz.distance import Prefix

from logtopics.clusters.patterns import (
    ANY,
    collapse,
    introduces_name,
    is_capitalised,
    is_label,
    is_name,
)

ENOUGH = 6  # different words in one place
_PLENTY = 24  # where a single word is all that surrounds them
_LONGEST_VALUE = 3  # words
_LONGEST_OPENING = 5
_ROUNDS = 3


class Variables:
    """The variables of one block of patterns: those that the promise allows to merge."""

    def __init__(self, patterns: Mapping[str, int], titles: Collection[str] = ()) -> None:
        """`patterns` come with the number of shapes behind each.

        `titles` are the endings that are known, from other blocks too, to name something.
        """
        self._titles = titles
        self._openings = _openings(patterns, titles) if len(patterns) >= ENOUGH else set()
        self._named = _named_places(patterns) if len(patterns) >= ENOUGH else set()
        self._rounds: list[_Gaps] = []
        self.general = {pattern: self._first_steps(pattern) for pattern in patterns}
        while len(patterns) > 1 and len(self._rounds) < _ROUNDS:
            variety: Counter[str] = Counter()
            for pattern, general in self.general.items():
                variety[general] += patterns[pattern]
            learned = {general for pattern, general in self.general.items() if general != pattern}
            gaps = _Gaps(variety, learned)
            if not gaps:
                break
            self._rounds.append(gaps)
            step = {pattern: gaps.apply(pattern) for pattern in variety}
            self.general = {pattern: step[last] for pattern, last in self.general.items()}

    def apply(self, pattern: str) -> str:
        pattern = self._first_steps(pattern)
        for gaps in self._rounds:
            pattern = gaps.apply(pattern)
        return pattern

    def _first_steps(self, pattern: str) -> str:
        if self._openings:
            for opening, ending in _splits(pattern):
                is_title = ending[0] == ANY or _starts_title(ending) or ending in self._titles
                if opening in self._openings and is_title:
                    return opening + ANY
        if self._named:
            frame, names = _frame(pattern)
            places = [place for place in names if (frame, place) in self._named]
            if len(places) > 1:
                return collapse("".join(ANY if i in places else s for i, s in enumerate(pattern)))
        return pattern


def shared_titles(patterns: Iterable[str]) -> set[str]:
    """Endings that follow several openings, as a unit's title follows "Starting" and "Stopped"."""
    openings: defaultdict[str, set[str]] = defaultdict(set)
    for pattern in patterns:
        for opening, ending in _splits(pattern):
            if ending != ANY:
                openings[ending].add(opening)
    return {ending for ending, found in openings.items() if len(found) > 1}


def _splits(pattern: str) -> Iterator[tuple[str, str]]:
    """Each way to read a pattern as a few words in lower case, bar the first, and an ending."""
    for length in range(1, min(len(pattern), _LONGEST_OPENING + 1)):
        last = pattern[length - 1]
        if last == ANY or is_label(last) or (length > 1 and _starts_title(last)):
            return
        yield pattern[:length], pattern[length:]


def _starts_title(ending: str) -> bool:
    return is_capitalised(ending[0]) or is_name(ending[0])


def _openings(patterns: Iterable[str], titles: Collection[str]) -> set[str]:
    """The openings that are followed by titles of any length: "Reached target"."""
    endings: defaultdict[str, list[str]] = defaultdict(list)
    for pattern in patterns:
        for opening, ending in _splits(pattern):
            if is_capitalised(ending[0]) and (len(opening) > 1 or ending in titles):
                endings[opening].append(ending)
    return {
        opening
        for opening, found in endings.items()
        if len({ending[0] for ending in found}) >= ENOUGH
        # Few different tails would mean a few statements that each start with a name.
        and len({ending[1:] for ending in found}) >= max(ENOUGH - 2, len(found) / 2)
        and len(set(map(len, found))) > 1
        # Sentences have one capital, and titles often more.
        and 3 * sum(any(map(is_capitalised, ending[1:])) for ending in found) >= len(found)
        and sum(map(is_name, opening)) * 2 < len(opening)
    }


def _frame(pattern: str) -> tuple[str, list[int]]:
    names = [place for place, symbol in enumerate(pattern) if symbol == ANY or is_name(symbol)]
    frame = list(pattern)
    for place in names:
        frame[place] = ANY
    return "".join(frame), names


def _named_places(patterns: Iterable[str]) -> set[tuple[str, int]]:
    """Places with many names among patterns that share their common words.

    This finds statements with several values that never repeat, which leave no pair of
    patterns that differ in one place only.
    """
    members: defaultdict[str, list[str]] = defaultdict(list)
    for pattern in patterns:
        frame, names = _frame(pattern)
        if len(names) > 1 and len(pattern) - len(names) >= max(1, len(names) // 2):
            members[frame].append(pattern)
    return {
        (frame, place)
        for frame, found in members.items()
        if len(found) >= ENOUGH
        for place, symbol in enumerate(frame)
        if symbol == ANY and len({pattern[place] for pattern in found}) >= ENOUGH
    }


class _Gaps:
    """One round of learning: the places whose surroundings are the same, word for word."""

    def __init__(self, patterns: Mapping[str, int], learned: Collection[str]) -> None:
        fillers: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        heads, tails = _shared_lengths(patterns, 1), _shared_lengths(patterns, -1)
        for pattern in patterns:
            # A neighbour must share everything before the place, and one everything after it.
            first = max(0, len(pattern) - 1 - tails[pattern])
            for place in range(first, min(heads[pattern] + 1, len(pattern))):
                if pattern[place] != ANY:
                    fillers[pattern[:place], pattern[place + 1 :]].append(pattern[place])
        for pattern in (pattern for pattern, values in patterns.items() if values >= ENOUGH):
            for place in range(1, len(pattern)):
                if pattern[place] == ANY and introduces_name(pattern[place - 1]):
                    fillers.setdefault((pattern[:place], pattern[place + 1 :]), [])
        self._strength: dict[tuple[str, str], tuple[int, bool]] = {}
        for (before, after), words in fillers.items():
            general = collapse(before + ANY + after)
            values = patterns.get(general, 0)
            if values and not introduces_name(before[-1:]):
                # Beside a wildcard, the masked value may be that wildcard's.
                is_apart = ANY not in before[-1:] + after[:1]
                values = values if is_apart and general in learned else int(is_apart)
            if (len(words) > 1 or values) and _is_variable(before + after, words, values):
                self._strength[before, after] = len(words) + values, len(words) + values >= ENOUGH
        self._before_lengths = sorted({len(before) for before, _ in self._strength})

    def __bool__(self) -> bool:
        return bool(self._strength)

    def apply(self, pattern: str) -> str:
        best = (0, pattern)
        for place in self._before_lengths:
            before = pattern[:place]
            for width in range(min(_LONGEST_VALUE, len(pattern) - place) + 1):
                after = pattern[place + width :]
                found = self._strength.get((before, after))
                if found and _fits(before, pattern[place : place + width], after, found[1]):
                    best = max(best, (found[0], collapse(before + ANY + after)))
        return best[1]


def _is_variable(context: str, words: list[str], values: int) -> bool:
    """`values` counts the shapes that have a masked value in this place."""
    known = sum(symbol != ANY and not is_name(symbol) for symbol in context)
    literal = len(context) - context.count(ANY)
    names = sum(is_name(word) and not is_label(word) for word in words)
    if len(words) + values >= ENOUGH:
        return literal >= 2 or (literal == 1 and (2 * names >= len(words) or len(words) >= _PLENTY))
    # Where the context is not in common words, an unknown word is no sign of a name.
    return names + bool(values) >= 2 and known >= 2 and 2 * known > literal


def _fits(before: str, value: str, after: str, is_certain: bool) -> bool:
    """Whether a place takes these words. Until it is certain, it takes only names."""
    if len(value) == 1:
        return is_certain or is_name(value)
    if not is_certain or any(map(is_label, value)):
        return False
    is_enclosed = bool(before and after.strip(ANY))
    if not value:
        return is_enclosed or len(before + after) > 2
    return (
        all(map(is_name, value))
        or (is_enclosed and any(map(is_name, value)))
        or (len(value) == 2 and len(before) > 1 and bool(after.strip(ANY)))
    )


def _shared_lengths(patterns: Collection[str], direction: int) -> dict[str, int]:
    """For each pattern, the longest start (or, backwards, end) that it shares with another."""
    ordered = sorted(pattern[::direction] for pattern in patterns)
    shared = [0, *(Prefix.similarity(*pair) for pair in pairwise(ordered)), 0]
    return {text[::direction]: max(shared[i], shared[i + 1]) for i, text in enumerate(ordered)}
