"""Topics that a fleet shares. They label by themselves, so every host gives the same answer."""

from collections.abc import Callable
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta

from logtopics.errors import LogtopicsError
from logtopics.topics.folding import Documents, Fixed, fixed_topics
from logtopics.topics.records import ID_LIMIT

CATALOGUE_WORDS = 8192

Word = Annotated[str, Meta(pattern=r"\A\S+\Z")]
Prior = Annotated[float, Meta(gt=0, le=1e5)]


class Topic(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    id: Annotated[int, Meta(ge=0, lt=ID_LIMIT)]
    alpha: Prior
    words: Annotated[dict[Word, Annotated[int, Meta(ge=1, le=10**8)]], Meta(min_length=1)]
    name: str | None = None


class Description(msgspec.Struct, forbid_unknown_fields=True):
    alpha_words: Prior
    topics: Annotated[list[Topic], Meta(max_length=1024)]

    def __post_init__(self) -> None:
        if len({topic.id for topic in self.topics}) < len(self.topics):
            raise ValueError("two topics have the same id")
        if len({word for topic in self.topics for word in topic.words}) > CATALOGUE_WORDS:
            raise ValueError(f"there are more than {CATALOGUE_WORDS} different words")

    def fixed(self) -> Fixed:
        counts, alpha = [t.words for t in self.topics], [t.alpha for t in self.topics]
        return fixed_topics(counts, alpha, self.alpha_words)


def parse_description(plain: Any) -> Description:
    try:
        return msgspec.convert(plain, Description)
    except msgspec.ValidationError as error:
        raise LogtopicsError(
            f"the catalogue's topics are not valid: {error}; correct them or export them again"
        ) from None


class Catalogue:
    """One more topic is for shapes with none of its words."""

    def __init__(self, description: Description, fold_in: Callable[..., None]) -> None:
        self.description = description
        ids = [topic.id for topic in description.topics]
        self._ids = np.array([*ids, max(set(range(ID_LIMIT)).difference(ids))])
        self._fixed = description.fixed()._replace(fold_in=fold_in)

    def topics_of(self, documents: Documents) -> np.ndarray:
        is_foreign = [self._fixed.vocabulary.keys().isdisjoint(words) for words in documents]
        return self._ids[np.where(is_foreign, -1, self._fixed.fold(documents)[0].argmax(axis=1))]
