"""Between the model's arrays and its records."""

from collections.abc import Mapping

import numpy as np

from logtopics.topics import records
from logtopics.topics.records import (
    SHAPES_PER_PAGE,
    WORDS_PER_PAGE,
    ModelHeader,
    ShapePage,
    WordPage,
)
from logtopics.topics.reservoir import Reservoir
from logtopics.topics.sampler import POSITIONS
from logtopics.topics.shapes import COLUMNS, OUTSIDE, Shapes


def changed_records(header: ModelHeader, shapes: Shapes, reservoir: Reservoir) -> dict[str, bytes]:
    """The pages that have changed and, if there are any, the header brought up to date."""
    changed = _word_pages(reservoir, header) | _shape_pages(shapes, reservoir)
    if changed:
        sampler = reservoir.sampler
        header.ids, header.alpha = sampler.ids.tolist(), sampler.chain.alpha.tolist()
        header.totals, header.shape_pages = sampler.chain.topic_total.tolist(), shapes.pages
        header.alpha_words, header.vocabulary_size = sampler.alpha_words, sampler.vocabulary_size
        header.mean_weight = sampler.mean_weight
        changed["header"] = records.encode(header)
    return changed


def _word_pages(reservoir: Reservoir, header: ModelHeader) -> dict[str, bytes]:
    """The pages to rewrite. Raises `header.word_pages` to cover them."""
    chain, pages = reservoir.sampler.chain, {}
    for page in _take_changed(chain.changed_words, WORDS_PER_PAGE):
        span = slice(page * WORDS_PER_PAGE, (page + 1) * WORDS_PER_PAGE)
        entries = reservoir.sampler.entries(span)
        spread = chain.spread[span].astype("<u4").tobytes()
        record = WordPage(reservoir.vocabulary.words[span], spread, entries.astype("<u4").tobytes())
        pages[f"words/{page}"] = records.encode(record)
        header.word_pages = max(header.word_pages, page + 1)
    return pages


def _shape_pages(shapes: Shapes, reservoir: Reservoir) -> dict[str, bytes]:
    chain, pages = reservoir.sampler.chain, {}
    shapes.changed[reservoir.take_changed()] = True
    for page in _take_changed(shapes.changed, SHAPES_PER_PAGE):
        span = slice(page * SHAPES_PER_PAGE, (page + 1) * SHAPES_PER_PAGE)
        places = shapes.place[span]
        length = (chain.length[places] * (places != OUTSIDE)).tolist()
        rows = chain.topics[places].astype("<u2")
        assignments = [row[:size].tobytes() for row, size in zip(rows, length, strict=True)]
        columns = [getattr(shapes, name)[span].tobytes() for name, _, _ in COLUMNS]
        record = ShapePage(shapes.documents[span], columns, assignments)
        pages[f"shapes/{page}"] = records.encode(record)
    return pages


def restore_shapes(
    stored: Mapping[str, bytes], header: ModelHeader, shapes: Shapes, reservoir: Reservoir
) -> None:
    """Fill `shapes`, and count those that were in the reservoir under their old assignments."""
    for page in range(header.shape_pages):
        record = records.read(stored, f"shapes/{page}", ShapePage)
        span = slice(page * SHAPES_PER_PAGE, (page + 1) * SHAPES_PER_PAGE)
        shapes.reach(span.start)
        shapes.documents[span] = record.documents
        for (name, kind, _), column in zip(COLUMNS, record.columns, strict=True):
            getattr(shapes, name)[span] = np.frombuffer(column, kind)
        seated = np.array([span.start + at for at, row in enumerate(record.assignments) if row])
        if len(seated):
            chain, places = reservoir.sampler.chain, reservoir.seat(seated, shapes.words(seated))
            rows, positions = (chain.length[places, None] > POSITIONS).nonzero()
            chain.topics[places[rows], positions] = np.frombuffer(
                b"".join(record.assignments), "<u2"
            )
            reservoir.sampler.reweigh(places, shapes.weights(seated))
    shapes.changed[:] = False
    reservoir.take_changed()
    reservoir.sampler.chain.changed_words[:] = False


def _take_changed(flags: np.ndarray, page_size: int) -> list[int]:
    changed = flags.nonzero()[0]
    flags[changed] = False
    return list(dict.fromkeys((changed // page_size).tolist()))
