"""Small dense numbers for things, so that arrays can be indexed by them."""

from collections.abc import Hashable, Iterable


class Registry[Key: Hashable]:
    def __init__(self, entries: Iterable[tuple[int, Key]]) -> None:
        self.keys = dict(entries)
        self.numbers = {key: number for number, key in self.keys.items()}
        self._free = sorted(set(range(max(self.keys))) - self.keys.keys(), reverse=True)

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def span(self) -> int:
        """One more than the highest number given out."""
        return len(self.keys) + len(self._free)

    def add(self, key: Key) -> int:
        number = self._free.pop() if self._free else len(self.keys)
        self.keys[number], self.numbers[key] = key, number
        return number

    def remove(self, number: int) -> None:
        self._release(number)
        del self.keys[number]
        self._free.append(number)

    def rename(self, number: int, key: Key) -> None:
        self._release(number)
        self.keys[number], self.numbers[key] = key, number

    def _release(self, number: int) -> None:
        # Stored entries may share a key, as shapes do once a secret is taken out of them.
        if self.numbers.get(self.keys[number]) == number:
            del self.numbers[self.keys[number]]
