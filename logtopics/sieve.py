"""Tells in one pass over a text which of some patterns are worth a search.

Python's `re` tries a pattern at each position, and most lines match none. So each pattern is
widened until RE2's automaton can run it: look-arounds go, and long counts become open ones.
Any character beyond ASCII is read as "?", which every class takes.
Whatever the pattern matches, its wider form does too, so the sieve changes no answer.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from re import _compiler, _parser  # type: ignore[attr-defined]
from typing import Any

import re2

Pattern = re.Pattern[str]

_LONGEST_COUNT = 16  # each step of a count multiplies the automaton's states
_MEMORY = 2 << 20  # bytes for those states
_ASCII = "".join(map(chr, range(128)))
_ANYTHING = r"[\x00-\x7f]*"
_ENDS = {"AT_END_STRING": r"\z", "AT_END": "(?m:$)"}


class Sieve:
    """States multiply, so patterns that stay open over much of a line need sieves of their own."""

    def __init__(self, *patterns: Pattern) -> None:
        self._patterns = patterns

    def passing(self, text: str) -> Sequence[Pattern]:
        """The patterns that may match somewhere in the text, in no order."""
        return _select(self._patterns, self._automaton.Match(text.encode("ascii", "replace")))

    @cached_property
    def _automaton(self) -> Any:
        return _automaton(
            _widened(_parser.parse(own.pattern, own.flags), own.flags, is_last=True)
            for own in self._patterns
        )


class Phrases:
    """Likewise for plain ASCII texts."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._phrases = tuple(phrases)

    def passing(self, text: str) -> Sequence[str]:
        return _select(self._phrases, self._automaton.Match(text.encode("ascii", "replace")))

    @cached_property
    def _automaton(self) -> Any:
        return _automaton(map(re.escape, self._phrases))


def _automaton(patterns: Iterable[str]) -> Any:
    options = re2.Options()
    options.encoding, options.max_mem = options.Encoding.LATIN1, _MEMORY
    automaton = re2.Set.SearchSet(options)
    # The first always matches, which tells a failure of RE2's from no match.
    for pattern in (r"\z", *patterns):
        automaton.Add(pattern.encode())
    automaton.Compile()
    return automaton


def _select[Item](items: Sequence[Item], found: list[int] | None) -> Sequence[Item]:
    if not found:
        return items
    return [items[number - 1] for number in found if number] if len(found) > 1 else ()


def _widened(items: Any, flags: int, is_last: bool = False) -> str:
    """If nothing follows the items, a look-ahead at their end may as well be read."""
    return "".join(
        _widened_item(str(kind), argument, flags, is_last and number == len(items))
        for number, (kind, argument) in enumerate(items, 1)
    )


def _widened_item(kind: str, argument: Any, flags: int, is_last: bool) -> str:
    match kind:
        case "LITERAL" | "NOT_LITERAL" | "ANY" | "IN":
            return _characters(kind, tuple(argument) if kind == "IN" else argument, flags)
        case "BRANCH":
            return f"(?:{'|'.join(_widened(branch, flags, is_last) for branch in argument[1])})"
        case "SUBPATTERN":
            _, added, removed, items = argument
            return _widened(items, (flags | added) & ~removed, is_last)
        case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
            least, most, items = argument
            count = f"{min(least, _LONGEST_COUNT)},{most if most <= _LONGEST_COUNT else ''}"
            return f"(?:{_widened(items, flags)}){{{count}}}"
        case "ASSERT" | "ASSERT_NOT":
            is_read = is_last and kind == "ASSERT" and argument[0] > 0
            return _widened(argument[1], flags, is_last) if is_read else ""
        case "AT":
            is_boundary = str(argument) == "AT_BOUNDARY" and flags & re.ASCII
            return r"\b" if is_boundary else _ENDS.get(str(argument), "")
    return _ANYTHING


@cache
def _characters(kind: str, argument: Any, flags: int) -> str:
    """The ASCII characters that an item takes, as `re` itself judges."""
    if kind == "LITERAL" and argument < 128 and not flags & re.IGNORECASE:
        return rf"\x{argument:02x}"
    state = _parser.State()
    item = _parser.SubPattern(state, [(getattr(_parser, kind), argument)])
    taken = _compiler.compile(item, flags).findall(_ASCII)
    return "[" + "".join(rf"\x{ord(character):02x}" for character in taken) + "?]"
