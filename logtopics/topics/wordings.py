"""The table of wordings: what the model knows of every shape, in the reservoir or not."""

import hashlib
from collections.abc import Iterable

import numpy as np

from logtopics.arrays import with_room
from logtopics.topics.records import NONE, WORDING, Stored

_EMPTY = np.zeros((), WORDING)
_EMPTY["topic"] = _EMPTY["shared_topic"] = NONE


class Wordings:
    def __init__(self, stored: Stored) -> None:
        self.texts = stored.lines("texts")  # words joined by spaces; "" for a free number
        self.table, self.of_shape = stored.array("wordings"), stored.array("wording_of")
        self._numbers = {text: number for number, text in enumerate(self.texts) if text}
        self._free = [number for number, text in enumerate(self.texts) if not text]
        self.reach(0)
        self._make_room()

    def parts(self) -> dict[str, object]:
        table = self.table[: len(self.texts)]
        return {"texts": self.texts, "wordings": table, "wording_of": self.of_shape}

    def find(self, text: str) -> int | None:
        return self._numbers.get(text)

    def reach(self, shape: int) -> None:
        if (missing := shape + 1 - len(self.of_shape)) > 0:
            self.of_shape = np.pad(self.of_shape, (0, missing + shape // 4), constant_values=NONE)

    def enter(self, texts: Iterable[str]) -> np.ndarray:
        """The number of each text. A new one has no topic."""
        numbers, new = [], {}
        for text in texts:
            if text not in self._numbers:
                if not self._free:
                    self._free.append(len(self.texts))
                    self.texts.append("")
                number = self._numbers[text] = self._free.pop()
                self.texts[number] = new[number] = text
            numbers.append(self._numbers[text])
        self._make_room()
        keys = b"".join(hashlib.blake2b(t.encode(), digest_size=8).digest() for t in new.values())
        rows = np.array(list(new), np.int64)
        self.table["key"][rows] = np.frombuffer(keys, "<i8")
        self.table["length"][rows] = [text.count(" ") + 1 for text in new.values()]
        return np.array(numbers, np.int32)

    def drop_unused(self, wordings: np.ndarray) -> np.ndarray:
        """Drop, and return, those of `wordings` that no shape has."""
        unused = np.setdiff1d(wordings[wordings != NONE], self.of_shape)
        for number in unused.tolist():
            self._numbers.pop(self.texts[number], None)
            self.texts[number] = ""
            self._free.append(number)
        self.table[unused] = _EMPTY
        return unused

    def _make_room(self) -> None:
        """A spare last row stands for the wording NONE."""
        if (rows := len(self.table)) <= len(self.texts):
            self.table = with_room(self.table, len(self.texts) + 1)
            self.table[rows:] = _EMPTY

    def words(self, wordings: np.ndarray) -> list[list[str]]:
        return [self.texts[number].split(" ") for number in wordings.tolist()]
