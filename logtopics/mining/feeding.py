"""Runs one file through a pipeline, from start to end."""

import os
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
    written_by = os.path.getmtime(file) if os.path.isfile(file) else None
    try:
        for chunk in read_chunks(file, advance, pipeline.settings.input.journal_directory):
            for piece in split(bytes(chunk), pipeline.ledger.lines) if split else [chunk]:
                yield piece, pipeline.feed(source, piece, written_by)
    except LogtopicsError:
        yield b"", pipeline.scanner.close(source, written_by)
        raise
    yield b"", pipeline.scanner.close(source, written_by)
