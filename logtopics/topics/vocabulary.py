"""Numbers for words. A number is given back when no document uses its word any more."""

from collections.abc import Iterable, Sequence

UNKNOWN = 0


class Vocabulary:
    def __init__(self, capacity: int, words: Sequence[str] = ()) -> None:
        """`words` gives the word at each number, or "" for a free one."""
        self.words = [*words, *[""] * (capacity - len(words))]
        self._numbers = {word: number for number, word in enumerate(words) if word}
        self._free = [n for n in range(capacity - 1, UNKNOWN, -1) if not self.words[n]]

    def __len__(self) -> int:
        return len(self._numbers)

    def has_room_for(self, words: set[str]) -> bool:
        room = len(self._free)
        return len(words) <= room or len(words.difference(self._numbers)) <= room

    def look_up(self, words: Sequence[str]) -> list[int]:
        number_of = self._numbers.get
        return [number_of(word, UNKNOWN) for word in words]

    def enter(self, words: Sequence[str]) -> list[int]:
        number_of = self._numbers.get
        return [number_of(word) or self._number(word) for word in words]

    def release(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            del self._numbers[self.words[number]]
            self.words[number] = ""
            self._free.append(number)

    def _number(self, word: str) -> int:
        number = self._numbers[word] = self._free.pop()
        self.words[number] = word
        return number
