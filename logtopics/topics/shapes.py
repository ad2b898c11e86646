"""What the engine knows about every shape, in the reservoir or not."""

import numpy as np

from logtopics.topics.records import SHAPES_PER_PAGE

OUTSIDE = -1
# By the number of binary digits in a shape's count: about its square root, and 32 at most.
WEIGHTS = np.array([1, 1, 1, 2, 3, 4, 6, 8, 11, 16, 23, 32])
# The stored arrays: name, type, and the value for a number that is not in use.
COLUMNS = (
    ("topic", "<i4", -1),  # id of the main topic
    ("heat", "<f8", 0),  # messages, faded by age
    ("surprise", "<f4", 0),  # bits per word, now that it is learned
    ("first_surprise", "<f4", 0),  # bits per word before it was learned
    ("new_until", "<f8", 0),  # up to this clock time, its messages score `first_surprise`
    ("luck", "<f4", 0),  # its fixed draw in the lottery for the reservoir
)


class Shapes:
    topic: np.ndarray
    heat: np.ndarray
    surprise: np.ndarray
    first_surprise: np.ndarray
    new_until: np.ndarray
    luck: np.ndarray

    def __init__(self) -> None:
        self.documents: list[str] = []  # words joined by spaces; "" for a number not in use
        self.place = np.empty(0, np.int64)  # in the reservoir, or OUTSIDE
        self.changed = np.empty(0, np.bool_)
        self.pages = 0  # how many hold a shape, or once did
        for name, kind, _ in COLUMNS:
            setattr(self, name, np.empty(0, kind))

    def reach(self, shape: int) -> None:
        """Make the arrays long enough for a shape number."""
        pages = shape // SHAPES_PER_PAGE + 1
        if shape >= len(self.documents):
            extra = 2 * pages * SHAPES_PER_PAGE - len(self.documents)
            self.documents += [""] * extra
            for name, _, empty in (*COLUMNS, ("place", "", OUTSIDE), ("changed", "", False)):
                setattr(self, name, np.pad(getattr(self, name), (0, extra), constant_values=empty))
        if pages > self.pages:
            self.changed[self.pages * SHAPES_PER_PAGE : shape + 1] = True
            self.pages = pages

    def clear(self, shapes: np.ndarray) -> None:
        for shape in shapes.tolist():
            self.documents[shape] = ""
        for name, _, empty in COLUMNS:
            getattr(self, name)[shapes] = empty
        self.changed[shapes] = True

    def known(self) -> np.ndarray:
        return np.array([shape for shape, words in enumerate(self.documents) if words], np.int64)

    def words(self, shapes: np.ndarray) -> list[list[str]]:
        return [self.documents[shape].split(" ") for shape in shapes.tolist()]

    def weights(self, shapes: np.ndarray) -> np.ndarray:
        return WEIGHTS.take(np.frexp(self.heat[shapes])[1], mode="clip")  # type: ignore[no-any-return]
