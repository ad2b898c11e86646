"""Topics that a fleet shares. They label by themselves, so every host gives the same answer."""

from collections.abc import Sequence
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta

from logtopics.errors import LogtopicsError
from logtopics.topics import folding, gibbs
from logtopics.topics.counts import rows_from
from logtopics.topics.reservoir import WORDS, Reservoir
from logtopics.topics.sampler import fold_in, padded
from logtopics.topics.traffic import ID_LIMIT
from logtopics.topics.vocabulary import Vocabulary

CATALOGUE_WORDS = WORDS // 2
WORDS_PER_TOPIC = 200

Word = Annotated[str, Meta(pattern=r"\A\S+\Z")]
Prior = Annotated[float, Meta(ge=1e-9, le=1000)]


class Topic(msgspec.Struct, forbid_unknown_fields=True):
    id: Annotated[int, Meta(ge=0, lt=ID_LIMIT)]
    alpha: Prior
    words: Annotated[dict[Word, Annotated[int, Meta(ge=1, le=10**8)]], Meta(min_length=1)]


class Description(msgspec.Struct, forbid_unknown_fields=True):
    alpha_words: Prior
    topics: Annotated[list[Topic], Meta(max_length=1025)]

    def __post_init__(self) -> None:
        if len({topic.id for topic in self.topics}) < len(self.topics):
            raise ValueError("two topics have the same id")
        if len({word for topic in self.topics for word in topic.words}) > CATALOGUE_WORDS:
            raise ValueError(f"there are more than {CATALOGUE_WORDS} different words")


def parse_description(plain: Any) -> Description:
    try:
        return msgspec.convert(plain, Description)
    except msgspec.ValidationError as error:
        raise LogtopicsError(
            f"the catalogue's topics are not valid: {error}; correct them or export them again"
        ) from None


class Catalogue:
    """Its topics take the first places; the next one is for shapes with none of their words."""

    def __init__(self, description: Description) -> None:
        self.description = description
        topics = description.topics
        ids = [topic.id for topic in topics]
        self.ids = [*ids, max(set(range(ID_LIMIT)).difference(ids))]
        self._words = [word for topic in topics for word in topic.words]
        self._places = np.arange(len(topics), dtype=np.uint16).repeat(
            [len(t.words) for t in topics]
        )
        self._counts = np.array([count for topic in topics for count in topic.words.values()])
        self._vocabulary = Vocabulary(CATALOGUE_WORDS + 1)
        numbers = np.array(self._vocabulary.enter(self._words))
        spread = np.bincount(numbers).astype(np.uint32)
        entries = np.column_stack((self._places, self._counts))[numbers.argsort(kind="stable")]
        self._topics = folding.topics_from(
            rows_from(spread, entries),
            spread,
            np.bincount(self._places, self._counts),
            np.array([topic.alpha for topic in topics]),
            description.alpha_words,
            len(self._vocabulary),
        )

    def places(self, documents: Sequence[Sequence[str]]) -> np.ndarray:
        """The place of each document's main topic."""
        words, length = padded([self._vocabulary.look_up(words) for words in documents])
        main = fold_in(self._topics, words, length)[0].argmax(axis=1)
        return np.where(words.any(axis=1), main, len(self.ids) - 1)

    def anchor(self, reservoir: Reservoir) -> None:
        """Put the catalogue's counts into the sampler for good, so its topics keep their sense."""
        sampler = reservoir.sampler
        words = np.array(reservoir.vocabulary.enter(self._words), np.uint16)
        gibbs.count_words(sampler.chain, words, self._places, self._counts)
        sampler.vocabulary_size = len(reservoir.vocabulary)
        sampler.chain.alpha[: len(self.ids)] = *self._topics.alpha, self._topics.alpha.min()
        sampler.ids[: len(self.ids)] = self.ids
