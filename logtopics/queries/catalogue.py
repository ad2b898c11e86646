"""Makes a catalogue of a state, for other hosts to start from."""

from collections import defaultdict

from logtopics.clusters.catalogue import Catalogue, Entry, Matcher
from logtopics.clusters.grouping import Grouper, Leaf
from logtopics.formats.columns import learn_header_ends, without_header
from logtopics.state.marks import Mark
from logtopics.state.snapshot import Snapshot
from logtopics.tokens.levels import WARNING
from logtopics.tokens.shapes import Shape
from logtopics.tokens.subjects import subject_of


def catalogue_of(snapshot: Snapshot, inherited: Catalogue) -> Catalogue:
    """What the state's own catalogue held is kept, whether or not this host has seen it."""
    catalogue = Catalogue(topics=_topics_of(snapshot))
    entries = {entry.id: entry for entry in inherited.clusters}
    if not snapshot.topics_are_clusters:
        shapes = snapshot.shapes()
        catalogue.headers = learn_header_ends(shapes.values()) | inherited.headers
        _add_clusters(snapshot, shapes, catalogue, entries)
    for entry in entries.values():
        entry.name, entry.muted = snapshot.marks.get(entry.id, Mark())
    catalogue.clusters = sorted(entries.values(), key=lambda entry: (entry.template, entry.id))
    return catalogue


def _add_clusters(
    snapshot: Snapshot, shapes: dict[int, Shape], catalogue: Catalogue, entries: dict[str, Entry]
) -> None:
    ids, templates, row_of_shape = snapshot.clusters
    grouper = Grouper(snapshot.settings.clusters)
    texts: dict[Leaf, tuple[str, Entry]] = {}
    subjects: defaultdict[str, set[str]] = defaultdict(set)
    for number, shape in shapes.items():
        if (row := row_of_shape[number]) < 0:
            continue
        leaf = grouper.leaf_of(shape, catalogue.headers)
        entry = entries.setdefault(ids[row], Entry(ids[row], templates[row], leaf.block, 0))
        entry.words = max(entry.words, len(leaf.pattern))
        texts[leaf] = without_header(shape.text, shape.layout, catalogue.headers), entry
        if shape.level >= WARNING:
            subjects[entry.id].add(subject_of(shape.text))
    for cluster, seen in subjects.items():
        entries[cluster].subjects = sorted({*seen, *entries[cluster].subjects} - {""})
    # A variant may attract another cluster's shape, which then needs one too.
    matcher = Matcher(list(entries.values()))
    for _ in range(2):
        for leaf, (text, entry) in texts.items():
            if matcher.match(leaf) is not entry and text not in entry.variants:
                entry.variants.append(text)
                matcher.add(leaf.pattern, entry)


def _topics_of(snapshot: Snapshot) -> object:
    if not snapshot.has_topics:
        return None
    from logtopics.topics.model import TopicModel  # brings in numba

    settings = snapshot.settings
    return TopicModel(settings.topics, settings.seed, snapshot.records("topics")).export()
