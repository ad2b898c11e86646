"""The clusters whose templates are most like a text."""

import msgspec
from rapidfuzz.distance import Indel
from rapidfuzz.process import extract

from logtopics.clusters.coarse import coarse_distances
from logtopics.clusters.leaves import Leaf, symbols_of
from logtopics.state.snapshot import Snapshot

_NEAREST = 5
_CANDIDATES = 60
_COMPARED = 200  # characters, in the search for candidates


class Neighbour(msgspec.Struct):
    id: str
    distance: float
    template: str


def nearest_clusters(snapshot: Snapshot, text: str, but: int | None = None) -> list[Neighbour]:
    """Making every template's leaf would be slow, so spelling picks the candidates."""
    if snapshot.topics_are_clusters:
        return []
    ids, templates, _ = snapshot.clusters
    starts = [template[:_COMPARED] for template in templates]
    similar = extract(text[:_COMPARED], starts, scorer=Indel.normalized_distance, limit=_CANDIDATES)
    rows = [row for _, _, row in similar if row != but]
    own, *others = (
        Leaf("", symbols_of(t)).words() for t in (text, *(templates[row] for row in rows))
    )
    (distances,) = coarse_distances([own], others, snapshot.settings.clusters.distance).tolist()
    neighbours = [
        Neighbour(ids[row], round(distance, 4), templates[row])
        for row, distance in zip(rows, distances, strict=True)
    ]
    neighbours.sort(key=lambda neighbour: neighbour.distance)
    return [neighbour for neighbour in neighbours[:_NEAREST] if neighbour.distance < 1]
