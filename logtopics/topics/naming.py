"""Topic ids. They follow the shapes, wherever sampling, splits and merges move those."""

import numpy as np

from logtopics.topics.records import ModelHeader
from logtopics.topics.sampler import UNNAMED, Sampler
from logtopics.topics.traffic import ID_LIMIT

# An id passes to a topic only if what they have in common is this much of each.
MIN_OVERLAP = 0.25


def follow_shapes(
    sampler: Sampler, old_ids: np.ndarray, new_places: np.ndarray, weights: np.ndarray
) -> None:
    """Give each id to the topic that now leads most of its shapes; the others retire.

    An id that led none of these shapes stays where it is.
    """
    labelled, size = old_ids != UNNAMED, len(sampler.ids)
    ids, row = np.unique(old_ids[labelled], return_inverse=True)
    cells = np.bincount(row * size + new_places[labelled], weights[labelled], len(ids) * size)
    common = cells.reshape(-1, size)
    larger = np.maximum(common.sum(axis=1, keepdims=True), common.sum(axis=0))
    rows, places = (common > MIN_OVERLAP * larger).nonzero()
    order = (-common[rows, places]).argsort(kind="stable")
    heirs: dict[int, int] = {}
    for topic, place in zip(ids[rows[order]].tolist(), places[order].tolist(), strict=True):
        if place not in heirs and topic not in heirs.values():
            heirs[place] = topic
    sampler.ids[np.isin(sampler.ids, ids)] = UNNAMED
    sampler.ids[list(heirs)] = list(heirs.values())


def name_new_topics(sampler: Sampler, header: ModelHeader) -> None:
    """A retired id comes round again only after all the others."""
    for place in ((sampler.ids == UNNAMED) & (sampler.chain.alpha > 0)).nonzero()[0]:
        while header.next_id in sampler.ids:
            header.next_id = (header.next_id + 1) % ID_LIMIT
        sampler.ids[place] = header.next_id
        header.next_id = (header.next_id + 1) % ID_LIMIT
