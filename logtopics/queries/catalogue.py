"""Makes a catalogue of a state, for other hosts to start from."""

from collections import defaultdict
from typing import Any

import msgspec

from logtopics.clusters.catalogue import (
    Catalogue,
    Entry,
    Matcher,
    hashed_words,
    pattern_of,
    shared_block,
)
from logtopics.clusters.leaves import Leaf, symbols_of
from logtopics.queries.regrouping import clustered_shapes
from logtopics.state.marks import Mark, read_mutes
from logtopics.state.snapshot import Snapshot
from logtopics.tokens.levels import WARNING
from logtopics.tokens.value_kinds import FEW, is_chosen_by_strangers
from logtopics.tokens.wording import wording_only
from logtopics.topics.words import words_of


def catalogue_of(snapshot: Snapshot, inherited: Catalogue) -> Catalogue:
    """What the state's own catalogue held is kept, whether or not this host has seen it."""
    catalogue = Catalogue(headers=inherited.headers)
    entries = {entry.id: entry for entry in inherited.clusters}
    if not snapshot.topics_are_clusters:
        _add_clusters(snapshot, catalogue, entries)
    mutes = read_mutes(snapshot.connection, snapshot.aliases)
    for entry in entries.values():
        # Other hosts would take a mute of a part, or for a while, for one of the whole for good.
        lasting = (mute for mute in mutes.get(entry.id, ()) if not mute.until)
        entry.muted = any(mute.covers(entry.template) for mute in lasting)
        entry.name = snapshot.marks.get(entry.id, Mark()).name
        entry.template = wording_only(entry.template)
    catalogue.clusters = sorted(entries.values(), key=lambda entry: (entry.template, entry.id))
    if snapshot.has_topics:
        texts = [entry.template for entry in entries.values()]
        texts = texts or [wording_only(shape.text) for shape in snapshot.shapes().values()]
        catalogue.topics = _topics_of(snapshot, texts)
    return catalogue


def _add_clusters(snapshot: Snapshot, catalogue: Catalogue, entries: dict[str, Entry]) -> None:
    ids, templates, row_of_shape = snapshot.clusters
    shapes, grouper = clustered_shapes(snapshot)
    catalogue.headers = {**grouper.header_ends, **catalogue.headers}
    grouper = grouper._replace(header_ends=catalogue.headers)
    owners: dict[Leaf, Entry] = {}
    problems: defaultdict[str, list[str]] = defaultdict(list)
    for number, shape in shapes.items():
        row, leaf = row_of_shape[number], grouper.leaf_of(shape)
        if ids[row] not in entries:
            patterns = [pattern_of(symbols_of(templates[row]))]
            block = shared_block(leaf.block)
            entries[ids[row]] = Entry(ids[row], templates[row], block, 0, patterns=patterns)
        entry = owners[leaf] = entries[ids[row]]
        entry.words = max(entry.words, len(leaf.words()))
        if shape.level >= WARNING:
            problems[entry.id].append(shape.display)
    for cluster, texts in problems.items():
        if len(texts) < FEW and not is_chosen_by_strangers(text := " ".join(texts), ""):
            entries[cluster].subjects = sorted({*hashed_words(text), *entries[cluster].subjects})
    # A further pattern may attract another cluster's shape, which then needs one too.
    matcher = Matcher(list(entries.values()))
    for _ in range(2):
        for leaf, entry in owners.items():
            if matcher.match(leaf) is not entry and pattern_of(leaf.symbols) not in entry.patterns:
                entry.patterns.append(pattern_of(leaf.symbols))
                matcher.add(entry.patterns[-1], entry)


def _topics_of(snapshot: Snapshot, texts: list[str]) -> Any:
    """With only the words that these texts show."""
    shown = {word for text in texts for word in words_of(text)}
    description = snapshot.topic_view.description(shown)
    for topic in description.topics:
        topic.name = snapshot.marks.get(str(topic.id), Mark()).name
    return msgspec.to_builtins(description)
