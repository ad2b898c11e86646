"""A fleet's shared list of clusters and topics, and the matching of shapes against it."""

from collections import defaultdict
from pathlib import Path
from typing import Annotated, Any

import msgspec

from logtopics.clusters.grouping import Leaf
from logtopics.clusters.patterns import ANY, pattern_of
from logtopics.errors import LogtopicsError
from logtopics.formats.columns import HeaderEnd

CATALOGUE_VERSION = 1


class Entry(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    id: Annotated[str, msgspec.Meta(pattern=r"\A[a-z0-9]{1,32}\Z")]
    template: str
    block: str  # the severity, status, exceptions and outcome words of its messages
    words: int  # in its longest message, so that a wildcard cannot swallow a sentence
    name: str | None = None
    muted: bool = False
    variants: list[str] = []  # further templates, for messages that the first does not fit
    subjects: list[str] = []  # what has been seen failing, for a warning or an error


class Catalogue(msgspec.Struct, forbid_unknown_fields=True):
    version: int = CATALOGUE_VERSION
    headers: dict[str, HeaderEnd] = {}
    clusters: list[Entry] = []
    topics: Any = None

    def __post_init__(self) -> None:
        if len({entry.id for entry in self.clusters}) < len(self.clusters):
            raise ValueError("two clusters have the same id")


def read_catalogue(path: str) -> Catalogue:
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
    return catalogue


class Matcher:
    def __init__(self, entries: list[Entry]) -> None:
        self._by_opening: defaultdict[Leaf, list[tuple[str, Entry]]] = defaultdict(list)
        for entry in entries:
            for template in (entry.template, *entry.variants):
                self.add(pattern_of(template), entry)

    def add(self, pattern: str, entry: Entry) -> None:
        self._by_opening[Leaf(entry.block, pattern[:1])].append((pattern, entry))

    def match(self, leaf: Leaf) -> Entry | None:
        """The entry that fits exactly, or else with the most words of its own."""
        fitting = (
            (pattern == leaf.pattern, len(pattern) - pattern.count(ANY), entry.id, entry)
            for opening in {leaf.pattern[:1], ANY}
            for pattern, entry in self._by_opening.get(Leaf(leaf.block, opening), ())
            if len(leaf.pattern) <= entry.words + 2 * (entry.words > len(pattern))
            and _fits(pattern, leaf.pattern)
        )
        return max(fitting, key=lambda found: found[:3], default=(None,))[-1]


def _fits(template: str, pattern: str) -> bool:
    if ANY not in template:
        return template == pattern
    first, *middle, last = template.split(ANY)
    position = len(first)
    for part in middle:
        position = pattern.find(part, position)
        if position < 0:
            return False
        position += len(part)
    return pattern.startswith(first) and pattern[position:].endswith(last)
