"""Keeps each wording's topic in step with the chain, and topic ids in step with the wordings."""

from collections.abc import Callable, Sequence

import numpy as np

from logtopics.settings import TopicSettings
from logtopics.topics.records import ID_LIMIT, NONE, Stored
from logtopics.topics.reservoir import Reservoir, is_new_kind
from logtopics.topics.sampler import cross_table
from logtopics.topics.structure import Revision
from logtopics.topics.wordings import Wordings

# A revision is due when the documents have doubled or this share of the counted tokens has changed;
# after a component has opened, also when this share of the documents is new, or so many.
_REVISION_SHARE, _MOST_UNREVISED = 0.15, 200
_TOGETHER = 0.5  # components whose times correlate more than this are one topic
_MIN_OVERLAP = 0.25  # of each, for an id to pass to a topic

# Given each wording's component and their number: how much each two occur together.
Togetherness = Callable[[np.ndarray, int], np.ndarray]


class Learner:
    def __init__(
        self, settings: TopicSettings, seed: int, stored: Stored, togetherness: Togetherness
    ) -> None:
        self._header, self._togetherness = stored.header, togetherness
        self._is_count_given = settings.count != "auto"
        self.wordings = Wordings(stored)
        self.reservoir = Reservoir(settings, seed, stored, self.wordings)
        self._named = self.reservoir.ids.copy()
        self._are_guesses_stale = True

    def offer_lines(self, wordings: np.ndarray) -> None:
        """Each wording as a document by itself."""
        rows = self.wordings.table[["key", "lines"]][wordings].tolist()
        for at, (key, lines) in enumerate(rows):
            self.reservoir.offer(key, wordings[at : at + 1], max(lines, 1))

    def take_in(self) -> None:
        """Sample the waiting documents, and give their new wordings a topic."""
        reservoir, table = self.reservoir, self.wordings.table
        if not reservoir.waiting:
            return
        self.score(np.concatenate(reservoir.waiting))
        wordings, shares = reservoir.shares(reservoir.take_in())
        self._name_new_components()
        new = table["is_learned"][wordings] == 0
        self._label(wordings[new], self._by_topic(shares[new]))

    def keep_up(self) -> bool:
        """`take_in`, and revise if that is due. True if a topic may have changed."""
        header, has_new = self._header, bool(self.reservoir.waiting)
        self.take_in()
        most: float = header.revised_at
        if header.opened:
            most = min(most, _REVISION_SHARE * header.offered, _MOST_UNREVISED)
        is_stale = header.offered - header.revised_at > most
        is_due = len(self.reservoir.sampler) > 0 and (is_stale or self._is_unsettled())
        if is_due:
            self.revise()
        return has_new or is_due

    def settle(self) -> None:
        self.take_in()
        self.revise(is_final=True)

    def revise(self, is_final: bool = False) -> None:
        """Split, merge and resample the components, group them, and label all wordings anew."""
        reservoir, header, table = self.reservoir, self._header, self.wordings.table
        is_unsettled = self._is_unsettled()
        header.unsettled, header.opened, header.revised_at = 0, 0, header.offered
        if len(reservoir.sampler):
            # Some components stay free for new kinds of message.
            limit = reservoir.cap - (0 if self._is_count_given else reservoir.cap // 8)
            least = self._is_count_given * (limit if is_final else limit * 7 // 8)
            revision = Revision(reservoir.sampler, limit, least)
            # Bursts can start in more components than they need; lines give no such start.
            is_of_lines = np.count_nonzero(table["lines"]) > np.count_nonzero(table["bursts"])
            if not is_of_lines and (is_final or is_unsettled):
                reservoir.start_afresh()
            if is_final and (self._is_count_given or is_of_lines):
                revision.search()
            else:
                revision.revise(rounds=5 if is_of_lines else 1)
        wordings, shares = reservoir.shares()
        group = self._groups(wordings, shares)
        totals = shares @ (group[:, None] == np.arange(len(group)))
        main = totals.argmax(axis=1)
        reservoir.ids[:] = self._inherited_ids(wordings, main)[group]
        self._name_new_components(group)
        self._label(wordings, reservoir.ids[main])

    def forget(self, wordings: np.ndarray) -> None:
        self.reservoir.forget(wordings)
        self._name_new_components()

    def score(self, wordings: np.ndarray) -> None:
        """Note how surprising wordings are before they are learned."""
        table = self.wordings.table
        new = wordings[
            (table["first_surprise"][wordings] == 0) & (table["is_learned"][wordings] == 0)
        ]
        bits = self.reservoir.fixed().fold(self.wordings.words(new))[1]
        table["first_surprise"][new] = table["surprise"][new] = bits

    def guess_unlearned(self) -> None:
        table = self.wordings.table
        is_due = self._are_guesses_stale | (table["topic"] == NONE)
        wordings = (is_due & (table["is_learned"] == 0) & (table["length"] > 0)).nonzero()[0]
        self._are_guesses_stale = False
        if len(wordings):
            self.score(wordings)
            table["topic"][wordings] = self.guess(self.wordings.words(wordings))

    def guess(self, documents: list[list[str]]) -> np.ndarray:
        """Topics by words alone. A new kind of message gets the id that the next topic will."""
        reservoir, vocabulary = self.reservoir, self.reservoir.vocabulary
        topics = self._by_topic(reservoir.fixed().fold(documents)[0])
        if reservoir.has_room():
            is_new = [is_new_kind(words, set(words).difference(vocabulary)) for words in documents]
            topics[np.array(is_new, bool)] = self._next_id()
        return topics

    def _is_unsettled(self) -> bool:
        tokens = self.reservoir.sampler.chain.topic_total.sum()
        return bool(self._header.unsettled > _REVISION_SHARE * tokens)

    def _label(self, wordings: np.ndarray, topics: np.ndarray) -> None:
        table = self.wordings.table
        table["topic"][wordings], table["is_learned"][wordings] = topics, 1
        table["surprise"][wordings] = self.reservoir.fixed().fold(self.wordings.words(wordings))[1]

    def _by_topic(self, shares: np.ndarray) -> np.ndarray:
        """The topic whose components have the most of each row."""
        ids = self.reservoir.ids
        return ids[(shares @ ((ids[:, None] == ids) & (ids != NONE))).argmax(axis=1)]  # type: ignore[no-any-return]

    def _groups(self, wordings: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """For each component, the first component of its topic."""
        sampler, size = self.reservoir.sampler, shares.shape[1]
        group, main = np.arange(size), shares.argmax(axis=1)
        leading = np.unique(main)
        if self._is_count_given or not len(leading):
            return group
        if len(leading) > 1:
            component_of = np.full(len(self.wordings.table), NONE)
            component_of[wordings] = main
            for first, second in np.argwhere(self._togetherness(component_of, size) > _TOGETHER):
                group[group == max(group[first], group[second])] = min(group[first], group[second])
        # A component that leads no wording joins the one that leads most of its words.
        for idle in np.setdiff1d(sampler.open_components(), leading):
            group[idle] = group[np.bincount(main, shares[:, idle]).argmax()]
        return group

    def _inherited_ids(self, wordings: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """By group: each id passes to the one that has most of its wordings, or retires."""
        rows, size = self.wordings.table[wordings], len(self.reservoir.ids)
        ids, old = np.unique(np.where(rows["is_learned"], rows["topic"], NONE), return_inverse=True)
        weights = np.log2(1 + np.maximum(rows["bursts"], rows["lines"]).clip(1))
        common = cross_table(old, groups, size, weights)
        common[ids == NONE] = 0
        larger = np.maximum(common.sum(axis=1, keepdims=True), common.sum(axis=0))
        olds, news = (common > _MIN_OVERLAP * larger).nonzero()
        inherited = np.full(size, NONE)
        for at in (-common[olds, news]).argsort(kind="stable"):
            if inherited[news[at]] == NONE and ids[olds[at]] not in inherited:
                inherited[news[at]] = ids[olds[at]]
        return inherited

    def _name_new_components(self, group: np.ndarray | None = None) -> None:
        """Also takes a topic that has retired away from its wordings."""
        ids, is_open = self.reservoir.ids, self.reservoir.sampler.chain.alpha > 0
        group = np.arange(len(ids)) if group is None else group
        ids[~is_open] = NONE
        for leader in np.unique(group[is_open & (ids == NONE)]):
            ids[group == leader] = self._next_id()
            self._header.next_id = (self._header.next_id + 1) % ID_LIMIT
        if retired := set(self._named.tolist()).difference(ids.tolist(), [NONE]):
            table = self.wordings.table
            table["is_learned"][np.isin(table["topic"], list(retired))] = 0
        self._named, self._are_guesses_stale = ids.copy(), True

    def _next_id(self) -> int:
        """A retired id comes round again only after all the others."""
        header, table = self._header, self.wordings.table
        held = table["topic"][table["is_learned"] > 0]
        for _ in range(ID_LIMIT):
            if header.next_id not in self.reservoir.ids and header.next_id not in held:
                break
            header.next_id = (header.next_id + 1) % ID_LIMIT
        return header.next_id


def learner_of_lines(
    settings: TopicSettings, seed: int, texts: Sequence[str], counts: np.ndarray | int = 1
) -> Learner:
    """One that has been offered each of some wordings as a document."""
    learner = Learner(settings, seed, Stored({}), lambda _, size: np.zeros((size, size)))
    wordings = learner.wordings.enter(texts)
    np.add.at(learner.wordings.table["lines"], wordings, counts)
    learner.offer_lines(np.unique(wordings))
    return learner
