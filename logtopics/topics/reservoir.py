"""The bounded set of shapes that the sampler trains on."""

from collections.abc import Sequence

import numpy as np

from logtopics.topics.sampler import POSITIONS, Sampler, padded
from logtopics.topics.shapes import OUTSIDE, Shapes
from logtopics.topics.vocabulary import Vocabulary

DOCUMENTS = 8192
WORDS = 16384
REJUVENATED, MOST_REJUVENATED = 64, 512  # older documents redrawn for each that enters, and at once


class Reservoir:
    def __init__(self, sampler: Sampler, shapes: Shapes, words: Sequence[str] = ()) -> None:
        self.sampler = sampler
        self.vocabulary = Vocabulary(WORDS, words)
        self.shape_at = np.full(DOCUMENTS, OUTSIDE)
        self._shapes = shapes
        self._free = list(range(DOCUMENTS - 1, -1, -1))
        self._cursor = 0
        self.lowest_claim = 0.0

    def __len__(self) -> int:
        return DOCUMENTS - len(self._free)

    def members(self) -> np.ndarray:
        return self.shape_at[self.sampler.documents()]  # type: ignore[no-any-return]

    def outside(self, shapes: np.ndarray) -> np.ndarray:
        return shapes[self._shapes.place[shapes] == OUTSIDE]  # type: ignore[no-any-return]

    def has_room_for(self, documents: Sequence[Sequence[str]]) -> bool:
        words = set().union(*documents)
        return len(documents) <= len(self._free) and self.vocabulary.has_room_for(words)

    def make_room(self, documents: Sequence[Sequence[str]]) -> None:
        """Evict by a weighted lottery: frequent and recent shapes are likelier to stay."""
        while not self.has_room_for(documents):
            members = self.members()
            claims = self._claims(members)
            losers = claims.argsort()[: len(members) // 32 + 1]
            self.lowest_claim = float(claims[losers[-1]])
            self.evict(members[losers])

    def deserving(self, shapes: np.ndarray) -> np.ndarray:
        """Those of some shapes outside that would have survived the last eviction."""
        return shapes[self._claims(shapes) > self.lowest_claim]

    def seat(self, shapes: np.ndarray, documents: Sequence[Sequence[str]]) -> np.ndarray:
        """Give places to shapes, after `make_room`. They are in no count yet."""
        places = np.array([self._free.pop() for _ in documents])
        self.sampler.store(places, *padded([self.vocabulary.enter(words) for words in documents]))
        self.sampler.vocabulary_size = len(self.vocabulary)
        self._shapes.place[shapes] = places
        self.shape_at[places] = shapes
        return places

    def evict(self, shapes: np.ndarray) -> None:
        """Take those of `shapes` that are in the reservoir out of it, with their unused words."""
        places, chain = self._shapes.place[shapes], self.sampler.chain
        places = places[places != OUTSIDE]
        words = chain.words[places][chain.length[places, None] > POSITIONS]
        self.sampler.remove(places)
        self.vocabulary.release(dict.fromkeys(words[chain.spread[words] == 0].tolist()))
        self.sampler.vocabulary_size = len(self.vocabulary)
        self._shapes.place[shapes] = self.shape_at[places] = OUTSIDE
        self._shapes.changed[shapes] = True
        chain.changed_documents[places] = False
        self._free += places.tolist()
        self.sampler.close_empty_topics()

    def rejuvenate(self, entered: int) -> None:
        """Redraw older documents, in rotation, so that each gets its turn."""
        extent = self.sampler.extent
        turns = min(entered * REJUVENATED, MOST_REJUVENATED, extent)
        self.sampler.sweep(np.arange(self._cursor, self._cursor + turns) % extent)
        self.sampler.close_empty_topics()
        self._cursor = (self._cursor + turns) % extent

    def take_changed(self) -> np.ndarray:
        """The shapes whose assignments have changed since the last call."""
        changed = self.sampler.chain.changed_documents
        places = changed.nonzero()[0]
        changed[places] = False
        return self.shape_at[places]

    def _claims(self, shapes: np.ndarray) -> np.ndarray:
        heat = self._shapes.heat[shapes]
        heat[heat == 0] = 1  # added, and not yet counted
        return np.sqrt(heat) * self._shapes.luck[shapes]  # type: ignore[no-any-return]
