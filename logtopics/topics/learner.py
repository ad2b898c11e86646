"""Keeps the chain in step with the shapes, and every shape's main topic in step with the chain."""

from collections.abc import Iterator, Sequence

import numpy as np

from logtopics.settings import TopicSettings
from logtopics.topics.catalogue import CATALOGUE_WORDS, Catalogue
from logtopics.topics.fixed import FixedTopics
from logtopics.topics.naming import follow_shapes, name_new_topics
from logtopics.topics.records import ModelHeader
from logtopics.topics.reservoir import DOCUMENTS, WORDS, Reservoir
from logtopics.topics.sampler import UNNAMED, Sampler
from logtopics.topics.shapes import OUTSIDE, Shapes
from logtopics.topics.structure import Revision, opening_limit, topic_cap
from logtopics.topics.traffic import ID_LIMIT, Traffic
from logtopics.topics.words import MAX_WORDS

FADED_HEAT = 1 / 16
# The topics are revised once this share of the counted words has changed. A long backlog need
# not stop that often, since nobody sees the topics before its end.
REVISION_SHARE, BACKLOG_REVISION_SHARE = 0.03, 0.6
MIN_REVISION_WORDS = 50
# So many shapes enter at a time: even if all their words are new, they fit beside a catalogue.
BLOCK = (WORDS - CATALOGUE_WORDS) // MAX_WORDS - 1
LABEL_BLOCK = 1024
_NO_SHAPES = np.empty(0, np.int64)


class Learner:
    """Each public method leaves every known shape with the id of a live topic."""

    def __init__(
        self,
        settings: TopicSettings,
        rng: np.random.Generator,
        header: ModelHeader,
        shapes: Shapes,
        traffic: Traffic,
        catalogue: Catalogue | None,
        words: Sequence[str] = (),
    ) -> None:
        self._settings, self._header, self._shapes = settings, header, shapes
        self._traffic, self.catalogue = traffic, catalogue
        places = len(catalogue.ids) if catalogue else topic_cap(settings)
        self.sampler = Sampler(
            documents=DOCUMENTS,
            words=WORDS,
            topics=max(places, len(header.ids)),
            alpha_words=settings.alpha_words,
            alpha_topics=settings.alpha_topics,
            rng=rng,
        )
        self.reservoir = Reservoir(self.sampler, shapes, words)
        if catalogue:
            catalogue.anchor(self.reservoir)
        self.sampler.ids[: len(header.ids)] = header.ids
        for place, alpha in enumerate(header.alpha):
            self.sampler.chain.alpha[place] = alpha and (settings.alpha_topics or alpha)
        self.sampler.mean_weight = header.mean_weight
        self._labelled_ids = self.sampler.ids.tobytes()
        self._revised = False

    def fixed(self) -> FixedTopics:
        """The topics as they are now; good until the next change."""
        return FixedTopics(self.sampler.topics(), self.reservoir.vocabulary)

    def learn(self, shapes: np.ndarray) -> None:
        """Score, then learn, shapes that are not in the reservoir."""
        self._admit(shapes, score=True)
        self._relabel(shapes)

    def reweigh(self, shapes: np.ndarray) -> None:
        """Follow a change of heat. Shapes outside the reservoir may have earned a place."""
        table, chain = self._shapes, self.sampler.chain
        table.changed[shapes] = True
        places, weights = table.place[shapes], table.weights(shapes)
        outside = places == OUTSIDE
        differs = ~outside & (weights != chain.weight[places])
        places, weights, returning = places[differs], weights[differs], shapes[outside]
        if len(returning):
            returning = self.reservoir.deserving(returning)
        if len(places):
            change = np.abs(weights - chain.weight[places]) @ chain.length[places]
            self.sampler.reweigh(places, weights)
            self._header.unsettled += float(change)
            if self._is_due(BACKLOG_REVISION_SHARE):
                self._revise()
        self._admit(returning)
        if self._revised or len(returning):
            self._relabel(returning)

    def fade(self, factor: float) -> None:
        """Age every shape, let go of those long unseen, and revise if enough has changed."""
        table = self._shapes
        table.heat *= factor
        table.changed |= table.topic >= 0
        members = self.reservoir.members()
        faded = (table.heat[members] < FADED_HEAT) & (table.heat[members] > 0)
        if not faded.all():
            self._evict(members[faded])
        self.reservoir.lowest_claim = 0.0
        self.reweigh(self.reservoir.members())
        if self._is_due(REVISION_SHARE):
            self._revise()
        self._relabel()

    def settle(self) -> None:
        known = self._shapes.known()
        for block in _blocks(self.reservoir.outside(known), BLOCK):
            if not self.reservoir.has_room_for(self._shapes.words(block)):
                break
            self._admit(block)
        if len(known) and not self.catalogue:
            Revision(self.sampler, self._settings).settle()
            self._header.unsettled, self._revised = 0.0, True
        self._relabel(known)

    def forget(self, shapes: np.ndarray) -> None:
        self._evict(shapes)
        self._shapes.clear(shapes)
        if not len(self.reservoir):
            self._admit(self._shapes.known())
        self._relabel()

    def respect_cap(self) -> None:
        """Merge down, after a restart with a lower number of topics."""
        if not self.catalogue and len(self.sampler.open_topics()) > topic_cap(self._settings):
            self._revise()
            self._relabel()

    def _admit(self, shapes: np.ndarray, *, score: bool = False) -> None:
        """Bring shapes into the reservoir and give their words topics."""
        table, sampler, chain = self._shapes, self.sampler, self.sampler.chain
        for done, block in enumerate(_blocks(shapes, BLOCK), 1):
            documents = table.words(block)
            self.reservoir.make_room(documents)
            places, weights = self.reservoir.seat(block, documents), table.weights(block)
            length = chain.length[places]
            self._header.unsettled += float(weights @ length)
            if score and chain.topic_total.any():
                table.first_surprise[block] = self.fixed().fold_in(chain.words[places], length)[1]
            if self.catalogue:
                chain.topics[places] = self.catalogue.places(documents)[:, None]
                sampler.reweigh(places, weights)
            else:
                limit = opening_limit(self._settings, on_trial=self._is_due(REVISION_SHARE))
                sampler.arrive(places, weights, limit)
            self.reservoir.rejuvenate(len(block))
            if done * BLOCK < len(shapes) and self._is_due(BACKLOG_REVISION_SHARE):
                self._revise()
        if len(shapes) and self._is_due(REVISION_SHARE):
            self._revise()

    def _evict(self, shapes: np.ndarray) -> None:
        totals = self.sampler.chain.topic_total
        before = totals.sum()
        self.reservoir.evict(shapes)
        self._header.unsettled += float(before - totals.sum())

    def _is_due(self, share: float) -> bool:
        due: float = max(MIN_REVISION_WORDS, share * self.sampler.chain.topic_total.sum())
        return self._header.unsettled >= due

    def _revise(self) -> None:
        self._header.unsettled = 0.0
        if len(self.reservoir) and not self.catalogue:
            Revision(self.sampler, self._settings).revise()
            self._revised = True

    def _relabel(self, shapes: np.ndarray = _NO_SHAPES) -> None:
        """Find main topics for `shapes`, after a revision for the whole reservoir as well, and
        for the shapes whose topic has retired.
        """
        table, sampler = self._shapes, self.sampler
        if self._revised:
            shapes = np.concatenate((self.reservoir.members(), self.reservoir.outside(shapes)))
        places = self._main_places(shapes)
        if self._revised:
            follow_shapes(sampler, table.topic[shapes], places, table.weights(shapes))
        name_new_topics(sampler, self._header)
        self._label(shapes, places)
        if sampler.ids.tobytes() != self._labelled_ids:
            retired = np.ones(ID_LIMIT + 1, np.bool_)
            retired[sampler.ids] = retired[UNNAMED] = False
            orphans = retired[table.topic].nonzero()[0]
            self._label(orphans, self._main_places(orphans))
        self._revised, self._labelled_ids = False, sampler.ids.tobytes()

    def _label(self, shapes: np.ndarray, places: np.ndarray) -> None:
        table, topics = self._shapes, self.sampler.ids[places]
        differs = table.topic[shapes] != topics
        shapes, topics = shapes[differs], topics[differs]
        self._traffic.relabel(table, shapes, topics)
        table.topic[shapes], table.changed[shapes] = topics, True

    def _main_places(self, shapes: np.ndarray) -> np.ndarray:
        """The place of each shape's main topic. Also notes how surprising each is now."""
        table, chain, fixed = self._shapes, self.sampler.chain, self.fixed()
        found = [_NO_SHAPES]
        for block in _blocks(shapes, LABEL_BLOCK):
            seats = table.place[block]
            words, length, outside = chain.words[seats], chain.length[seats], seats == OUTSIDE
            if outside.any():
                words[outside], length[outside] = fixed.number(table.words(block[outside]))
            mixtures, table.surprise[block] = fixed.fold_in(words, length)
            if self.catalogue:
                found.append(self.catalogue.places(table.words(block)))
            else:
                found.append(mixtures.argmax(axis=1))
        return np.concatenate(found)


def _blocks(shapes: np.ndarray, size: int) -> Iterator[np.ndarray]:
    return (shapes[start : start + size] for start in range(0, len(shapes), size))
