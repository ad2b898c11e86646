"""Writes one JSON object for each line of a file."""

import os
import select
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from typing import BinaryIO

import msgspec
import numpy as np
from msgspec.json import encode

from logtopics.cli.files import batches_of, source_name
from logtopics.cli.progress import reading_progress
from logtopics.errors import LogtopicsError
from logtopics.mining.labels import BySeries, Labelled, LineFollower, series_labels
from logtopics.mining.line_values import Filler, Masked, Unmasker
from logtopics.mining.pipeline import Pipeline
from logtopics.scanner.scanner import Batch

_BLOCK = 4096  # lines
_NOTHING = Masked("", [])


def write_final_labels(pipeline: Pipeline, file: str, out: BinaryIO, with_values: bool) -> None:
    follower, problem = _Follower(pipeline, with_values), None
    # Final labels are known only at the end, and a pipe cannot be read twice.
    with tempfile.TemporaryFile() as spool, tempfile.TemporaryFile() as value_spool:
        size = os.path.getsize(file) if os.path.isfile(file) else 0
        try:
            with reading_progress(size) as advance:
                for batch in batches_of(pipeline, file, advance):
                    lines, values = follower.take(batch)
                    spool.write(np.column_stack(lines).tobytes())
                    value_spool.write(msgspec.json.Encoder().encode_lines(values or ()))
        except LogtopicsError as error:
            problem = error
        pipeline.finish()
        spool.seek(0)
        value_spool.seek(0)
        renderer, decode = _Renderer(pipeline), msgspec.json.Decoder(Masked).decode
        while block := spool.read(_BLOCK * 16):
            lines = Labelled(*np.frombuffer(block, np.int64).reshape(-1, 2).T)
            out.write(renderer.render(lines, map(decode, value_spool) if with_values else None))
    out.flush()
    if problem:
        raise problem


def write_online_labels(pipeline: Pipeline, file: str, out: BinaryIO, with_values: bool) -> None:
    """A line carries `merged`, from old ids to new ones, when clusters have been merged."""
    follower, told = _Follower(pipeline, with_values), dict(pipeline.clusters.aliases)
    is_live = not os.path.isfile(file)
    last, problem = b"", None
    try:
        for batch in batches_of(pipeline, file, None, split=_growing_pieces):
            ready = [follower.take(batch)]
            if is_live and _is_drained(file):
                ready.append(follower.take(pipeline.flush(source_name(file))))
            pipeline.sync_in_step()
            text = b"".join(_Renderer(pipeline).render(*part) for part in ready)
            # The last line of a file waits, to carry the merges of the last rebuild.
            text, last = (text, b"") if is_live else _split_last(last + text)
            out.write(_with_merges(text, pipeline.clusters.aliases, told))
            out.flush()
    except LogtopicsError as error:
        problem = error
    pipeline.finish()
    out.write(_with_merges(last, pipeline.clusters.aliases, told))
    out.flush()
    if problem:
        raise problem


class _Follower:
    """Lines as their messages are counted, and if asked for, what each one's message masks."""

    def __init__(self, pipeline: Pipeline, with_values: bool) -> None:
        self._lines = LineFollower()
        self._unmasker = Unmasker(pipeline.scanner) if with_values else None
        self._masked: dict[int, Masked] = {}  # by the number of a message's first line

    def take(self, batch: Batch | None) -> tuple[Labelled, list[Masked] | None]:
        if not self._unmasker:
            return self._lines.take(batch), None
        if batch is not None:
            numbers, heads = batch.numbers(), batch.lines["head"]
            for index in np.flatnonzero(heads == np.arange(len(heads))).tolist():
                self._masked[int(numbers[index])] = self._unmasker.unmask(batch.lines, index)
        lines = self._lines.take(batch)
        masked = [self._masked.get(head, _NOTHING) for head in self._lines.heads.tolist()]
        waiting = self._lines.waiting_heads.tolist()
        self._masked = {head: self._masked[head] for head in waiting if head in self._masked}
        return lines, masked


class _Renderer:
    def __init__(self, pipeline: Pipeline) -> None:
        labels, self._filler = series_labels(pipeline), Filler(pipeline)
        # All of a line's JSON that follows its number.
        self._endings = BySeries(lambda series: b",%b\n" % encode(labels[series]._asdict())[1:])

    def render(self, lines: Labelled, values: Iterable[Masked] | None) -> bytes:
        numbers, endings = (lines.numbers + 1).tolist(), self._endings.take(lines.series)
        if values is not None:
            filled = map(encode, map(self._filler.of_series, lines.series.tolist(), values))
            endings = [
                b'%b,"values":%b}\n' % (ending[:-2], own)
                for ending, own in zip(endings, filled, strict=True)
            ]
        # A format for each line would take twice as long.
        pieces = [b'{"line":'] * (3 * len(numbers))
        pieces[1::3], pieces[2::3] = encode(numbers)[1:-1].split(b",")[: len(numbers)], endings
        return b"".join(pieces)


def _growing_pieces(chunk: bytes, lines_so_far: int) -> Iterator[bytes]:
    """Early lines come a few at a time, so that no label knows much of what follows it."""
    position = 0
    while position < len(chunk):
        end = chunk.find(b"\n", position + lines_so_far + position // 100) + 1 or len(chunk)
        yield chunk[position:end]
        position = end


def _is_drained(file: str) -> bool:
    return file != "-" or not select.select([0], [], [], 0.05)[0]


def _split_last(text: bytes) -> tuple[bytes, bytes]:
    start = text.rfind(b"\n", 0, -1) + 1
    return text[:start], text[start:]


def _with_merges(text: bytes, aliases: Mapping[str, str], told: dict[str, str]) -> bytes:
    if not text or not (merged := dict(aliases.items() - told.items())):
        return text
    told.update(merged)
    return b'%b,"merged":%b}\n' % (text[:-2], encode(merged, order="sorted"))
