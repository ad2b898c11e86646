"""The clusters whose templates are most like a text."""

from typing import Any

import msgspec
from rapidfuzz.distance import Indel
from rapidfuzz.process import extract

from logtopics.clusters.linkage import DISTANCES
from logtopics.clusters.patterns import pattern_of
from logtopics.state.snapshot import Snapshot

_NEAREST = 5
_CANDIDATES = 60
_COMPARED = 200  # characters, in the search for candidates


class Neighbour(msgspec.Struct):
    id: str
    distance: float
    template: str


def nearest_clusters(snapshot: Snapshot, text: str, but: int | None = None) -> list[Neighbour]:
    """Making every template's pattern would be slow, so spelling picks the candidates."""
    if snapshot.topics_are_clusters:
        return []
    ids, templates, _ = snapshot.clusters
    starts = [template[:_COMPARED] for template in templates]
    similar = extract(text[:_COMPARED], starts, scorer=Indel.normalized_distance, limit=_CANDIDATES)
    distance: Any = DISTANCES[snapshot.settings.clusters.distance]
    pattern = pattern_of(text)
    neighbours = [
        Neighbour(ids[row], round(distance(pattern, pattern_of(templates[row])), 4), templates[row])
        for _, _, row in similar
        if row != but
    ]
    neighbours.sort(key=lambda neighbour: neighbour.distance)
    return [neighbour for neighbour in neighbours[:_NEAREST] if neighbour.distance < 1]
