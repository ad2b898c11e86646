"""Runs one file through a pipeline, from start to end."""

import os
import time
from collections.abc import Callable, Iterator

from logtopics.errors import LogtopicsError
from logtopics.mining.pipeline import Pipeline
from logtopics.scanner.scanner import Batch
from logtopics.sources.lines import Chunk
from logtopics.sources.once import Progress, read_chunks

Split = Callable[[bytes, int], Iterator[bytes]]  # takes a chunk and the number of lines before it


def feed_file(
    pipeline: Pipeline,
    file: str,
    source: str,
    advance: Progress | None = None,
    split: Split | None = None,
) -> Iterator[tuple[Chunk, Batch]]:
    """Each chunk with its batch. A last, empty one closes the source, even after an error."""
    settings = pipeline.settings
    encoding = settings.for_source(source).encoding
    modified = os.path.getmtime(file) if os.path.isfile(file) else None
    try:
        for chunk in read_chunks(file, advance, settings.input.journal_directory, encoding):
            for piece in split(bytes(chunk), pipeline.ledger.lines) if split else [chunk]:
                # Nothing tells that a pipe's lines are new, as None would claim.
                yield piece, pipeline.feed(source, piece, modified or time.time())
    except LogtopicsError:
        yield b"", pipeline.close_source(source, modified)
        raise
    yield b"", pipeline.close_source(source, modified)
