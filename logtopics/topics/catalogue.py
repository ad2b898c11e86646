"""Topics that a fleet shares. They label by themselves, so every host gives the same answer."""

from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta

from logtopics.errors import LogtopicsError
from logtopics.topics import gibbs
from logtopics.topics.counts import WordCounts
from logtopics.topics.fixed import Documents, fixed_topics, flatten
from logtopics.topics.reservoir import WORDS, Reservoir
from logtopics.topics.sampler import Sampler
from logtopics.topics.traffic import ID_LIMIT

CATALOGUE_WORDS = WORDS // 2
WORDS_PER_TOPIC = 200

Word = Annotated[str, Meta(pattern=r"\A\S+\Z")]
Prior = Annotated[float, Meta(gt=0, le=1e5)]


class Topic(msgspec.Struct, forbid_unknown_fields=True):
    id: Annotated[int, Meta(ge=0, lt=ID_LIMIT)]
    alpha: Prior
    words: Annotated[dict[Word, Annotated[int, Meta(ge=1, le=10**8)]], Meta(min_length=1)]


class Description(msgspec.Struct, forbid_unknown_fields=True):
    alpha_words: Prior
    topics: Annotated[list[Topic], Meta(max_length=1024)]

    def __post_init__(self) -> None:
        if len({topic.id for topic in self.topics}) < len(self.topics):
            raise ValueError("two topics have the same id")
        if len({word for topic in self.topics for word in topic.words}) > CATALOGUE_WORDS:
            raise ValueError(f"there are more than {CATALOGUE_WORDS} different words")


def describe(sampler: Sampler, counts: WordCounts) -> Description:
    places, topics = sampler.places_by_id(), []
    limit = min(WORDS_PER_TOPIC, CATALOGUE_WORDS // max(len(places), 1))
    for topic, place in places.items():
        total, alpha = sampler.chain.topic_total[place], sampler.chain.alpha[place]
        words = {word: round(share * total) for word, share in counts.top_words(place, limit)}
        topics.append(Topic(topic, float(f"{alpha:.3g}"), words))
    return Description(float(f"{sampler.priors.alpha_words:.3g}"), topics)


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
        self._counts = [topic.words for topic in topics]
        alpha = [topic.alpha for topic in topics]
        self._fixed = fixed_topics(self._counts, alpha, description.alpha_words)

    def places(self, documents: Documents) -> np.ndarray:
        """The place of each document's main topic."""
        words, length = self._fixed.number(documents)
        main = self._fixed.fold_in(words, length)[0].argmax(axis=1)
        return np.where(words.any(axis=1), main, len(self.ids) - 1)

    def anchor(self, reservoir: Reservoir) -> None:
        """Put the catalogue's counts into the sampler for good, so its topics keep their sense."""
        sampler, alpha = reservoir.sampler, self._fixed.topics.alpha
        gibbs.count_words(sampler.chain, *flatten(self._counts, reservoir.vocabulary))
        sampler.vocabulary_size, sampler.anchored = len(reservoir.vocabulary), len(self.ids)
        sampler.chain.alpha[: len(self.ids)] = *alpha, alpha.min()
        sampler.ids[: len(self.ids)] = self.ids
