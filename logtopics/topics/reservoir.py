"""The bounded set of documents that the sampler trains on. A document is a set of wordings."""

import math

import numpy as np

from logtopics.arrays import with_room
from logtopics.jit import kernel
from logtopics.settings import TopicSettings
from logtopics.topics import folding
from logtopics.topics.bursts import Burst
from logtopics.topics.records import NONE, Stored, weights_of
from logtopics.topics.sampler import OPENING_ALPHA, WORDS, Sampler, cross_table
from logtopics.topics.wordings import Wordings

DOCUMENTS, TOKENS = 8192, 1 << 17
LONGEST = WORDS - 2  # tokens of one document
_HALF_LIFE = 10_000  # documents, after which the claim of one that has not recurred is halved
_SPARE = 4  # components beyond a given count, for `Revision.search`
_FEW_LINES = 32
# A burst is sure to enter if a wording is new, or if it is small and one has been in so few.
_YOUNG = 4
_COMMON = 100  # bursts, beyond which a wording's age no longer lowers the chance
_CONTEXT = 16  # of the older wordings of a burst, the rarest so many enter with the young
REJUVENATED = 2048  # older tokens redrawn for each document that enters

fold_in = kernel(folding.fold_in)


class Reservoir:
    """The first `len(sampler)` documents are in the chain. The others wait for `take_in`."""

    _documents: np.ndarray  # DOCUMENT
    _places: dict[int, int]  # by key
    _tokens: int

    def __init__(
        self, settings: TopicSettings, seed: int, stored: Stored, wordings: Wordings
    ) -> None:
        self._header = header = stored.header
        self._wordings = wordings
        self.cap = settings.max_count if settings.count == "auto" else settings.count
        size = max(self.cap + (0 if settings.count == "auto" else _SPARE), len(header.ids))
        self.sampler = sampler = Sampler(size, settings.alpha_words, settings.alpha_topics, seed)
        self.ids = np.array(header.ids + [NONE] * (size - len(header.ids)))
        for component, alpha in enumerate(header.alpha):
            sampler.chain.alpha[component] = alpha and (settings.alpha_topics or alpha)
        sampler.chain.random[0] = header.random or sampler.chain.random[0]
        self.waiting: list[np.ndarray] = []
        self.token_wordings = stored.array("token_wordings")
        tokens = stored.array("token_words"), stored.array("token_components")
        self._load(stored.array("documents"), stored.lines("vocabulary") or [""], *tokens)
        # In the stored order, so that the draws go on as if there had been no restart.
        spread = stored.array("spread")
        rows = folding.rows_from(spread, stored.array("entries"))
        sampler.word_topics[: len(spread), : rows.shape[1]] = rows

    @property
    def documents(self) -> np.ndarray:
        """Those in the chain."""
        return self._documents[: len(self.sampler)]

    def parts(self) -> dict[str, object]:
        sampler, chain, header = self.sampler, self.sampler.chain, self._header
        header.ids, header.alpha = self.ids.tolist(), chain.alpha.tolist()
        header.alpha_words = sampler.alpha_words
        header.random = int(chain.random[0])
        return {
            "documents": self.documents,
            "vocabulary": list(self.vocabulary),
            "token_words": chain.words,
            "token_components": chain.topics,
            "token_wordings": self.token_wordings,
            "spread": chain.spread[: len(self.vocabulary)],
            "entries": sampler.entries(),
        }

    def offer_burst(self, burst: Burst) -> None:
        """A burst of common wordings has little to teach, so it seldom enters, and only in part."""
        key, rarest, members = burst
        if key not in self._places:
            cost = max(len(members) / _CONTEXT, 1) * min(rarest, _COMMON) ** 2
            if rarest > 1 and _uniform(key) * cost > _YOUNG**2:
                self._header.offered += 1
                return
            young = np.count_nonzero(members[:, 1] <= _YOUNG // 2)
            members = members[members[:, 1].argsort(kind="stable")[: young + _CONTEXT]]
        self.offer(key, members[:, 0], 1, rarest)

    def offer(self, key: int, wordings: np.ndarray, count: int = 1, commonness: int = 1) -> None:
        """Count a document again, or enter it in a lottery that favours rare wordings."""
        header, place = self._header, self._places.get(key)
        header.offered += 1
        if place is not None:
            counts = self._documents["count"]
            before = int(counts[place])
            count = counts[place] = max(before + 1, count)
            self._documents["seen"][place] = header.offered
            if count.bit_length() != before.bit_length() and place < len(self.sampler):
                header.unsettled += self.sampler.reweigh(place, count.bit_length())
            return
        priority = -math.log(-math.log(_uniform(key >> 32)) * commonness**2)  # Gumbel's
        table = self._wordings.table
        wordings = wordings[table["key"][wordings].argsort()]
        ends = table["length"][wordings].cumsum()
        fitting = ends.searchsorted(LONGEST, "right")
        if fitting < len(wordings):
            self.offer(key // 3, wordings[fitting:], count, commonness)
        place = self._places[key] = len(self._places)
        self._documents = with_room(self._documents, place + 1)
        self._documents[place] = key, count, priority, header.offered, ends[fitting - 1]
        self.waiting.append(wordings[:fitting])
        self._tokens += int(ends[fitting - 1])
        while self._tokens > TOKENS or len(self._places) > DOCUMENTS:
            self._evict(len(self._places))

    def take_in(self) -> int:
        """Bring the waiting documents into the chain, and redraw some older ones in rotation.

        Returns a token before which there is none of theirs.
        """
        earliest = len(self.token_wordings)
        while self.waiting:
            first, token = len(self.sampler), len(self.token_wordings)
            if not self._append_waiting():
                self._evict(first)
                earliest = 0
                continue
            sampler, header = self.sampler, self._header
            sampler.sweep(2, first)
            header.unsettled += int(sampler.by_token(sampler.chain.weight)[token:].sum())
            start = header.cursor if header.cursor < first else 0
            until = int(sampler.chain.start[start]) + REJUVENATED * (len(sampler) - first)
            end = min(int(sampler.chain.start.searchsorted(until)), first)
            sampler.sweep(1, start, end)
            header.cursor = end if end < first else 0  # or it would trail the arrivals for good
            sampler.close_empty()
        return earliest

    def forget(self, wordings: np.ndarray) -> None:
        """No document may be waiting."""
        gone = np.isin(self.token_wordings, wordings)
        if gone.any():
            self._keep(~gone, np.ones(0, bool))

    def start_afresh(self) -> None:
        """Give a component to each group of wordings that came first in the same document.

        Early merges, made on little evidence, are undone. Past the cap, the smallest groups join
        those that have most of their words.
        """
        sampler, chain = self.sampler, self.sampler.chain
        first = np.zeros(len(self._wordings.table), np.int64)
        first[self.token_wordings[::-1]] = sampler.by_token(np.arange(len(sampler)))[::-1]
        groups = first[self.token_wordings]
        sizes = np.bincount(groups, sampler.by_token(chain.weight))
        topics = (-sizes).argsort(kind="stable").argsort()[groups]
        if (rest := topics >= self.cap).any():
            by_word = cross_table(chain.words, topics.clip(max=self.cap), self.cap + 1)[:, :-1]
            words, shares = chain.words[rest], by_word.max(axis=1) / by_word.sum(axis=1).clip(1)
            votes = cross_table(
                groups[rest], by_word.argmax(axis=1)[words], self.cap, shares[words]
            )
            topics[rest] = votes.argmax(axis=1)[groups[rest]]
        chain.alpha[:] = sampler.alpha_topics or OPENING_ALPHA
        sampler.assign(topics)

    def shares(self, first_token: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """The wordings of the tokens from one on, and how often each was in each component."""
        chain, size = self.sampler.chain, len(self.ids)
        owners = self.token_wordings[first_token:]
        weights = self.sampler.by_token(self.documents["count"])
        wordings = np.bincount(owners).nonzero()[0]
        rows = np.zeros(len(self._wordings.table), np.int64)
        rows[wordings] = np.arange(len(wordings))
        topics = chain.topics[first_token:]
        return wordings, cross_table(rows[owners], topics, size, weights[first_token:])

    def fixed(self) -> folding.Fixed:
        """The components as they are now; good until the next change."""
        return folding.Fixed(self.sampler.topics(), self.vocabulary, fold_in)

    def has_room(self) -> bool:
        return bool(np.count_nonzero(self.sampler.chain.alpha) < self.cap)

    def _append_waiting(self) -> bool:
        """Count as many waiting documents as the vocabulary has room for."""
        table, vocabulary, sampler = self._wordings.table, self.vocabulary, self.sampler
        numbered: dict[int, list[int]] = {}
        starts: dict[int, int] = {}  # the component in which a wording's words start
        taken, fixed = 0, self.fixed()
        # The lines of a large batch could not join the components that its first ones opened.
        are_few = len(self.waiting) <= max(len(sampler), _FEW_LINES)
        for wordings in self.waiting:
            new = [wording for wording in wordings.tolist() if wording not in numbered]
            texts = self._wordings.words(np.array(new, np.int64))
            unknown = {word for words in texts for word in words}.difference(vocabulary)
            if len(vocabulary) + len(unknown) > WORDS:
                break
            opened = None
            for wording, words in zip(new, texts, strict=True):
                row = table[wording]
                if not row["is_learned"] and (
                    row["bursts"] or (are_few and is_new_kind(words, unknown))
                ):
                    opened = self._open() if opened is None else opened
                    starts[wording] = opened
                elif row["is_learned"] and not row["bursts"]:
                    starts[wording] = self._component_of(int(row["topic"]))
                numbered[wording] = [vocabulary.setdefault(word, len(vocabulary)) for word in words]
            taken += 1
        if not taken:
            return False
        if not sampler.chain.alpha.any():
            sampler.open()
        guessed = np.array([w for w in numbered if starts.get(w, NONE) == NONE], np.int64)
        mixtures = fixed.fold(self._wordings.words(guessed))[0] + 1e-9 * (sampler.chain.alpha > 0)
        starts |= zip(guessed.tolist(), mixtures.argmax(axis=1).tolist(), strict=True)
        members, self.waiting = np.concatenate(self.waiting[:taken]), self.waiting[taken:]
        documents, lengths = self._documents[len(sampler) :][:taken], table["length"][members]
        tokens = np.array([word for member in members.tolist() for word in numbered[member]])
        topics = np.array([starts[member] for member in members.tolist()]).repeat(lengths)
        self.token_wordings = np.append(self.token_wordings, members.repeat(lengths)).astype("<i4")
        sampler.vocabulary_size = len(vocabulary)
        sampler.append(tokens, topics, documents["length"], weights_of(documents["count"]))
        return True

    def _open(self, topic: int = NONE) -> int:
        if not self.has_room():
            return NONE
        component = self.sampler.open()
        self.ids[component] = topic
        self._header.opened += 1
        return component

    def _component_of(self, topic: int) -> int:
        places = ((self.ids == topic) & (self.sampler.chain.alpha > 0)).nonzero()[0]
        return int(places[0]) if len(places) else self._open(topic)

    def _evict(self, among: int) -> None:
        """Of so many first documents, drop the eighth with the lowest claims."""
        documents = self._documents[:among]
        # Logarithms. Later claims grow rather than earlier ones fade, which comes to the same.
        claims = documents["priority"] + np.log(documents["count"]) / 2
        claims += documents["seen"] * (math.log(2) / _HALF_LIFE)
        losers = claims.argsort()[: among // 8 + 1]
        stays, sampled = np.ones(len(self._places), bool), len(self.sampler)
        stays[losers] = False
        self._keep(self.sampler.by_token(stays[:sampled]), stays[sampled:])

    def _keep(self, tokens: np.ndarray, waiting: np.ndarray) -> None:
        """Keep some tokens of the chain and some waiting documents, and only their words."""
        sampler, chain = self.sampler, self.sampler.chain
        self._header.unsettled += int(sampler.by_token(chain.weight)[~tokens].sum())
        documents = self._documents[: len(self._places)]
        documents["length"][: len(sampler)] = np.diff(np.append(0, tokens.cumsum())[chain.start])
        documents["length"][len(sampler) :] *= waiting
        used = np.bincount(chain.words[tokens], minlength=len(self.vocabulary)) > 0
        used[folding.UNKNOWN] = True
        vocabulary = [word for word, is_used in zip(self.vocabulary, used, strict=True) if is_used]
        self.waiting = [w for w, stays in zip(self.waiting, waiting, strict=True) if stays]
        self.token_wordings = self.token_wordings[tokens]
        words, topics = (used.cumsum() - 1)[chain.words[tokens]], chain.topics[tokens]
        sampler.clear()
        self._load(documents[documents["length"] > 0], vocabulary, words, topics)
        sampler.close_empty()

    def _load(
        self, documents: np.ndarray, vocabulary: list[str], words: np.ndarray, topics: np.ndarray
    ) -> None:
        self._documents, self._tokens = documents, int(documents["length"].sum())
        self._places = {key: place for place, key in enumerate(documents["key"].tolist())}
        self.vocabulary = {word: number for number, word in enumerate(vocabulary)}
        sampled = documents[: len(documents) - len(self.waiting)]
        self.sampler.vocabulary_size = len(vocabulary)
        self.sampler.append(words, topics, sampled["length"], weights_of(sampled["count"]))


def is_new_kind(words: list[str], unknown: set[str]) -> bool:
    return 2 * sum(word in unknown for word in words) > len(words)


def _uniform(key: int) -> float:
    return (key % 2**32 + 0.5) / 2**32
