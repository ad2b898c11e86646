"""The online topic model: shapes come in, and each has a main topic at all times."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec
import numpy as np

from logtopics.settings import TopicSettings
from logtopics.topics import storage
from logtopics.topics.catalogue import (
    CATALOGUE_WORDS,
    WORDS_PER_TOPIC,
    Catalogue,
    Description,
    Topic,
    parse_description,
)
from logtopics.topics.counts import WordCounts, counts_from, used_entries
from logtopics.topics.records import encode, read, read_header, read_word_pages
from logtopics.topics.reservoir import DOCUMENTS, WORDS, Reservoir
from logtopics.topics.sampler import UNNAMED, Sampler, fold_in, padded
from logtopics.topics.shapes import OUTSIDE, Shapes
from logtopics.topics.structure import Revision, opening_limit, topic_cap
from logtopics.topics.traffic import ID_LIMIT, Traffic, TrafficRecord
from logtopics.topics.words import MAX_WORDS, document_of

HALF_LIFE_SECONDS = 7 * 86_400.0
FADE_SECONDS = 6 * 3600.0
FADED_HEAT = 1 / 16
# The topics are revised once this share of the counted words has changed.
REVISION_SHARE = 0.25
MIN_REVISION_WORDS = 200
# So many shapes enter at a time: even if all their words are new, they fit beside a catalogue.
BLOCK = (WORDS - CATALOGUE_WORDS) // MAX_WORDS - 1


class TopicModel:
    def __init__(
        self, settings: TopicSettings, seed: int, records: Mapping[str, bytes] = {}
    ) -> None:
        self._settings = settings
        self._header = header = read_header(records)
        self._rng = np.random.default_rng([seed, header.arrivals])
        self._shapes = Shapes()
        self._traffic = Traffic(
            read(records, "traffic", TrafficRecord) if header.ids else TrafficRecord()
        )
        self._catalogue: Catalogue | None = None
        if "catalogue" in records:
            self._catalogue = Catalogue(read(records, "catalogue", Description))
        self._unsaved: set[str] = set()
        words = [word for page in read_word_pages(records, header) for word in page.words]
        self._start_chain(len(header.ids), words)
        self._sampler.ids[: len(header.ids)] = header.ids
        for place, alpha in enumerate(header.alpha):
            self._sampler.chain.alpha[place] = alpha and (settings.alpha_topics or alpha)
        storage.restore_shapes(records, header, self._shapes, self._reservoir)
        if not self._catalogue and len(self._sampler.open_topics()) > topic_cap(settings):
            self._revise()
            self._relabel()

    @property
    def topic_of(self) -> np.ndarray:
        """Main topic ids by shape number; -1 if not in use. `add` may replace the array."""
        return self._shapes.topic

    @property
    def surprise(self) -> float:
        """Bits per word of recent messages."""
        return self._traffic.surprise

    @property
    def usual_surprise(self) -> float:
        return self._traffic.usual_surprise

    @property
    def shift(self) -> float:
        """How far the recent topic mix lies from the usual one, from 0 to 1."""
        return self._traffic.shift

    def add(self, shapes: Sequence[int], texts: Sequence[str]) -> None:
        """Learn new shapes."""
        if not len(shapes):
            return
        table, numbers = self._shapes, np.array(shapes, np.int64)
        table.reach(int(numbers.max()))
        if table.topic[numbers].max() >= 0:
            self.forget(shapes)
        for shape, text in zip(shapes, texts, strict=True):
            table.documents[shape] = " ".join(document_of(text))
        table.arrival[numbers] = np.arange(
            self._header.arrivals, self._header.arrivals + len(shapes)
        )
        table.luck[numbers] = 1 / (self._rng.standard_exponential(len(shapes)) + 1e-9)
        table.new_until[numbers] = self._traffic.new_until()
        self._header.arrivals += len(shapes)
        self._admit(numbers, score=True)
        self._relabel(numbers)

    def observe(self, shapes: np.ndarray, counts: np.ndarray, now: float) -> None:
        """Count a batch of messages of known shapes, the newest of them from `now`."""
        shapes, counts = np.array(shapes, np.int64), np.array(counts, np.int64)
        doubled = self._traffic.observe(self._shapes, shapes, counts, float(now))
        if len(shapes):
            self._unsaved.add("traffic")
        if len(doubled):
            self._reweigh(doubled)
        if self._traffic.clock - self._traffic.faded_at >= FADE_SECONDS:
            self._fade()

    def settle(self) -> None:
        """Converge, and label every shape by the result. For the end of a one-off scan."""
        known = self._shapes.known()
        if not len(known):
            return
        for block in _blocks(known[self._shapes.place[known] == OUTSIDE]):
            if not self._reservoir.has_room_for(self._shapes.words(block)):
                break
            self._admit(block)
        if not self._catalogue:
            Revision(self._sampler, self._settings).settle()
            self._revised = True
        self._relabel(known)

    def forget(self, shapes: Sequence[int]) -> None:
        numbers = np.unique(np.array(shapes, np.int64))
        numbers = numbers[numbers < len(self.topic_of)]
        if len(numbers):
            self._reservoir.evict(numbers)
            self._shapes.clear(numbers)
            if not len(self._reservoir):
                self._admit(self._shapes.known())
            self._relabel()

    def infer(self, text: str) -> int:
        """The main topic that a shape would have. Changes nothing; 0 before there is a topic."""
        documents = [document_of(text)]
        if self._catalogue:
            return self._catalogue.ids[int(self._catalogue.places(documents)[0])]
        if not self._sampler.chain.topic_total.any():
            return 0
        words = padded([self._reservoir.vocabulary.look_up(documents[0])])
        return int(self._sampler.ids[fold_in(self._sampler.topics(), *words)[0].argmax()])

    def top_words(self, limit: int) -> dict[int, list[tuple[str, float]]]:
        """Each topic's likeliest words with their shares of it, by ascending id."""
        counts = self._counts()
        return {topic: counts.top_words(place, limit) for topic, place in self._named()}

    def changed_records(self) -> dict[str, bytes | None]:
        """The records that have changed since the last call."""
        header, sampler = self._header, self._sampler
        changed: dict[str, bytes | None] = {
            **storage.changed_word_pages(self._reservoir, header),
            **storage.changed_shape_pages(self._shapes, self._reservoir),
        }
        if changed:
            header.ids, header.alpha = sampler.ids.tolist(), sampler.chain.alpha.tolist()
            header.totals = sampler.chain.topic_total.tolist()
            header.alpha_words, header.vocabulary_size = (
                sampler.alpha_words,
                sampler.vocabulary_size,
            )
            header.shape_pages = self._shapes.pages
            changed["header"] = encode(header)
        if changed or "traffic" in self._unsaved:
            changed["traffic"] = encode(self._traffic.record())
        if self._catalogue and "catalogue" in self._unsaved:
            changed["catalogue"] = encode(self._catalogue.description)
        self._unsaved.clear()
        return changed

    def export(self) -> dict[str, Any]:
        """The topics as plain data for `adopt`: ids, priors, and top words with their counts."""
        chain, counts, named = self._sampler.chain, self._counts(), self._named()
        limit = min(WORDS_PER_TOPIC, CATALOGUE_WORDS // max(len(named), 1))
        topics = []
        for topic, place in named:
            total = chain.topic_total[place]
            words = {word: round(share * total) for word, share in counts.top_words(place, limit)}
            if words:
                topics.append(Topic(topic, float(f"{max(chain.alpha[place], 1e-9):.3g}"), words))
        return dict(msgspec.to_builtins(Description(self._sampler.alpha_words, topics)))

    def adopt(self, description: Any) -> None:
        """Label by an exported set of topics from now on. The same set again changes nothing."""
        parsed = parse_description(description)
        if not parsed.topics or (self._catalogue and self._catalogue.description == parsed):
            return
        self._catalogue = Catalogue(parsed)
        self._unsaved.add("catalogue")
        self._shapes.place[:] = OUTSIDE
        self._start_chain()
        self._sampler.chain.changed_words[: self._header.word_pages * storage.WORDS_PER_PAGE] = True
        known = self._shapes.known()
        self._admit(known)
        self._relabel(known)

    def _start_chain(self, places: int = 0, words: Sequence[str] = ()) -> None:
        wanted = len(self._catalogue.ids) if self._catalogue else topic_cap(self._settings)
        self._sampler = Sampler(
            documents=DOCUMENTS,
            words=WORDS,
            topics=max(places, wanted),
            alpha_words=self._settings.alpha_words,
            alpha_topics=self._settings.alpha_topics,
            rng=self._rng,
        )
        self._reservoir = Reservoir(self._sampler, self._shapes, words)
        self._revised = False
        if self._catalogue:
            self._catalogue.anchor(self._reservoir)

    def _admit(self, shapes: np.ndarray, *, score: bool = False) -> None:
        """Bring shapes into the reservoir and give their words topics."""
        table, sampler, chain = self._shapes, self._sampler, self._sampler.chain
        for block in _blocks(shapes):
            documents = table.words(block)
            self._reservoir.make_room(documents)
            places, weights = self._reservoir.seat(block, documents), table.weights(block)
            length = chain.length[places]
            if score and chain.topic_total.any():
                table.first_surprise[block] = fold_in(
                    sampler.topics(), chain.words[places], length
                )[1]
            if self._catalogue:
                chain.topics[places] = self._catalogue.places(documents)[:, None]
                sampler.reweigh(places, weights)
            else:
                sampler.arrive(places, weights, opening_limit(self._settings))
            self._reservoir.rejuvenate(len(block))
            self._unsettle(weights @ length)

    def _reweigh(self, shapes: np.ndarray) -> None:
        """Follow a change of heat. A shape that had left the reservoir comes back."""
        table, chain = self._shapes, self._sampler.chain
        table.changed[shapes] = True
        places, weights = table.place[shapes], table.weights(shapes)
        outside = places == OUTSIDE
        differs = ~outside & (weights != chain.weight[places])
        places, weights, returning = places[differs], weights[differs], shapes[outside]
        if len(places):
            change = np.abs(weights - chain.weight[places]) @ chain.length[places]
            self._sampler.reweigh(places, weights)
            self._unsettle(change / 2)
        # A shape's first message is no reason to undo its eviction.
        returning = returning[(table.heat[returning] != 1)]
        self._admit(returning)
        if self._revised or len(returning):
            self._relabel(returning)

    def _fade(self) -> None:
        table, traffic = self._shapes, self._traffic
        table.heat *= 0.5 ** ((traffic.clock - traffic.faded_at) / HALF_LIFE_SECONDS)
        traffic.faded_at = traffic.clock
        table.changed |= table.topic >= 0
        members = self._reservoir.members()
        faded = (table.heat[members] < FADED_HEAT) & (table.heat[members] > 0)
        if not faded.all():
            self._reservoir.evict(members[faded])
            self._header.unsettled += faded.sum()
        self._reweigh(self._reservoir.members())
        self._relabel()

    def _unsettle(self, words: float) -> None:
        self._header.unsettled += float(words)
        due = max(MIN_REVISION_WORDS, REVISION_SHARE * self._sampler.chain.topic_total.sum())
        if self._header.unsettled >= due:
            self._revise()

    def _revise(self) -> None:
        self._header.unsettled = 0.0
        if not self._catalogue:
            Revision(self._sampler, self._settings).revise()
            self._revised = True

    def _relabel(self, also: np.ndarray | None = None) -> None:
        """Name new topics, and bring the main topics of all affected shapes up to date."""
        table, sampler = self._shapes, self._sampler
        affected = [self._reservoir.take_changed(), *([] if also is None else [also])]
        table.changed[affected[0]] = True
        if self._revised:
            affected.append(self._reservoir.members())
        if not self._catalogue and self._name_topics():
            orphans = (table.topic >= 0) & ~np.isin(table.topic, sampler.ids)
            affected.append(orphans.nonzero()[0])
        self._revised = False
        shapes = np.concatenate(affected)
        shapes.sort()
        shapes = np.concatenate((shapes[:1], shapes[1:][shapes[1:] != shapes[:-1]]))
        if len(shapes):
            topics = np.concatenate([self._main_topics(block) for block in _blocks(shapes, 1024)])
            self._traffic.relabel(table, shapes, topics)
            table.changed[shapes] |= table.topic[shapes] != topics
            table.topic[shapes] = topics

    def _name_topics(self) -> bool:
        """Retire empty topics and give ids to new ones. True if some id may have gone."""
        sampler, header = self._sampler, self._header
        if not self._revised and ((sampler.ids >= 0) == (sampler.chain.topic_total > 0)).all():
            return False
        sampler.close_empty_topics()
        for place in ((sampler.ids == UNNAMED) & (sampler.chain.alpha > 0)).nonzero()[0]:
            while header.next_id in sampler.ids:
                header.next_id = (header.next_id + 1) % ID_LIMIT
            sampler.ids[place] = header.next_id
            header.next_id = (header.next_id + 1) % ID_LIMIT
        return True

    def _main_topics(self, shapes: np.ndarray) -> np.ndarray:
        """Topic ids for shapes. Also notes how surprising each is now."""
        table, sampler = self._shapes, self._sampler
        places = table.place[shapes]
        words, length = sampler.chain.words[places], sampler.chain.length[places]
        outside = places == OUTSIDE
        if outside.any():
            look_up = self._reservoir.vocabulary.look_up
            words[outside], length[outside] = padded([*map(look_up, table.words(shapes[outside]))])
        mixtures, table.surprise[shapes] = fold_in(sampler.topics(), words, length)
        if self._catalogue:
            return sampler.ids[self._catalogue.places(table.words(shapes))]  # type: ignore[no-any-return]
        return sampler.ids[mixtures.argmax(axis=1)]  # type: ignore[no-any-return]

    def _named(self) -> list[tuple[int, int]]:
        """The (id, place) of every topic, by id."""
        return sorted((id_, at) for at, id_ in enumerate(self._sampler.ids.tolist()) if id_ >= 0)

    def _counts(self) -> WordCounts:
        chain = self._sampler.chain
        entries = used_entries(chain.word_topics, chain.spread)
        return counts_from(self._reservoir.vocabulary.words, chain.spread, entries)


def _blocks(shapes: np.ndarray, size: int = BLOCK) -> Iterator[np.ndarray]:
    return (shapes[start : start + size] for start in range(0, len(shapes), size))
