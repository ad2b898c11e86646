"""A fleet's shared list of clusters and topics, and the matching of shapes against it."""

import re
from collections import defaultdict
from hashlib import blake2b
from pathlib import Path
from typing import Annotated, Any

import msgspec

from logtopics.clusters.leaves import TRAIT_BITS, Leaf, block_of, symbols_of
from logtopics.errors import LogtopicsError
from logtopics.formats.columns import HeaderEnd
from logtopics.tokens.outcomes import Outcomes
from logtopics.tokens.vocabulary import is_common

CATALOGUE_VERSION = 2
_ANY = "* "


class Entry(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    id: Annotated[str, msgspec.Meta(pattern=r"\A[a-z0-9]{1,32}\Z")]
    template: str  # for people to read: its wording only
    block: str  # the severity, status, exceptions and outcome words of its messages
    words: int  # in its longest message, so that a wildcard cannot swallow a sentence
    name: str | None = None
    muted: bool = False
    patterns: list[str] = []  # what a message must fit: a hash for each word, and * for values
    subjects: list[str] = []  # hashes of the words of a warning or an error, if it has had few
    variants: list[str] = []  # version 1 had further templates in place of patterns

    def knows(self, value: str) -> bool:
        return not self.subjects or hashed_words(value) <= set(self.subjects)


class Catalogue(msgspec.Struct, forbid_unknown_fields=True):
    version: int = CATALOGUE_VERSION
    headers: dict[str, HeaderEnd] = {}
    clusters: list[Entry] = []
    topics: Any = None

    def __post_init__(self) -> None:
        if len({entry.id for entry in self.clusters}) < len(self.clusters):
            raise ValueError("two clusters have the same id")


def read_catalogue(path: str, outcome_words: tuple[str, ...] = ()) -> Catalogue:
    try:
        catalogue = msgspec.json.decode(Path(path).read_text("utf-8-sig"), type=Catalogue)
    except OSError as error:
        raise LogtopicsError(f"cannot read {path}: {error.strerror}; check --catalogue") from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise LogtopicsError(
            f"{path} is not a catalogue: {error}; make one with `logtopics export`"
        ) from None
    if catalogue.version > CATALOGUE_VERSION:
        raise LogtopicsError(f"{path} comes from a later logtopics; upgrade this one")
    if catalogue.version == 1:
        outcomes = Outcomes(outcome_words)
        for entry in catalogue.clusters:
            _upgrade(entry, outcomes)
    return catalogue


def hashed(text: str) -> str:
    return "#" + blake2b(text.encode(errors="surrogatepass"), digest_size=4).hexdigest()


def hashed_words(text: str) -> set[str]:
    return set(map(hashed, re.findall(r"\w+", text.lower())))


def shared_block(block: str) -> str:
    words = block.split()
    return " ".join(w if is_common(w) or w[1:] == "xx" else hashed(w) for w in words)


def pattern_of(symbols: bytes) -> str:
    words = Leaf("", symbols).words()
    return " ".join(f"{word >> 31 - TRAIT_BITS:08x}" if word else "*" for word in words)


def _upgrade(entry: Entry, outcomes: Outcomes) -> None:
    texts, entry.variants = [entry.template, *entry.variants], []
    facts = entry.block.removesuffix(" ".join(outcomes.listed(entry.template))).strip()
    entry.block = shared_block(block_of(facts, entry.template, outcomes))
    entry.patterns = list(dict.fromkeys(pattern_of(symbols_of(text)) for text in texts))
    entry.subjects = sorted(
        hashed_words(" ".join((*texts, *entry.subjects)) * bool(entry.subjects))
    )


class Matcher:
    def __init__(self, entries: list[Entry]) -> None:
        self.ids = {entry.id for entry in entries}
        self._by_opening: defaultdict[tuple[str, str], list[tuple[str, Entry]]] = defaultdict(list)
        for entry in entries:
            for pattern in entry.patterns:
                self.add(pattern, entry)

    def add(self, pattern: str, entry: Entry) -> None:
        self._by_opening[entry.block, pattern.partition(" ")[0]].append((pattern + " ", entry))

    def match(self, leaf: Leaf) -> Entry | None:
        """The entry that fits exactly, or else with the most words of its own."""
        if not self.ids:
            return None
        block, own = shared_block(leaf.block), pattern_of(leaf.symbols) + " "
        fitting = (
            (pattern == own, pattern.count(" ") - pattern.count(_ANY), entry.id, entry)
            for opening in {own.partition(" ")[0], "*"}
            for pattern, entry in self._by_opening.get((block, opening), ())
            # An entry whose wildcards have taken several words may take two more.
            if own.count(" ") <= entry.words + 2 * (entry.words > pattern.count(" "))
            and _fits(pattern, own)
        )
        return max(fitting, key=lambda found: found[:3], default=(None,))[-1]


def _fits(template: str, pattern: str) -> bool:
    if _ANY not in template:
        return template == pattern
    first, *middle, last = template.split(_ANY)
    position = len(first)
    for part in middle:
        position = pattern.find(part, position)
        if position < 0:
            return False
        position += len(part)
    return pattern.startswith(first) and pattern[position:].endswith(last)
