"""Reads lines as the state's writer would, into a scratch copy of the state."""

import logging
import os
from collections import deque
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from logtopics.errors import LogtopicsError
from logtopics.mining.feeding import feed_file
from logtopics.mining.labels import LineFollower
from logtopics.mining.pipeline import Pipeline
from logtopics.queries.selection import Selection, passes
from logtopics.queries.times import moment
from logtopics.sources import names
from logtopics.sources.generations import Neighbourhood
from logtopics.sources.journalctl import JOURNAL_SOURCE
from logtopics.sources.lineage import without_copies
from logtopics.sources.positions import POSITIONS, Position, Positions
from logtopics.state.reader import copy_to_memory
from logtopics.state.snapshot import Snapshot
from logtopics.state.writer import Store
from logtopics.tokens.shapes import OVERFLOW

_log = logging.getLogger(__name__)


class FoundLine(msgspec.Struct):
    file: str
    line: int
    time: datetime
    text: str


class Replay:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        store = Store(copy_to_memory(snapshot.connection), Path("memory"), None)
        store.put_records("streams", dict.fromkeys(store.records("streams")))
        replace, limits = msgspec.structs.replace, snapshot.settings.limits
        settings = replace(
            snapshot.settings,
            engine="lda" if snapshot.topics_are_clusters else "dendrogram",
            catalogue=None,
            # What the writer had no room for must not hide what it had.
            limits=replace(limits, shapes=4 * limits.shapes, series=4 * limits.series),
        )
        self.pipeline = Pipeline(settings, store, online=False, keeps_history=False)
        self._stored_shapes = set(self.pipeline.ledger.shapes)

    def row_of(self, shape_number: int) -> int:
        """The snapshot's cluster that a shape is in or would join, or -1."""
        if shape_number == OVERFLOW:
            return -1
        if shape_number in self._stored_shapes:
            return int(self._snapshot.clusters.of_shape[shape_number])
        found = self.pipeline.clusters.match(self.pipeline.ledger.shapes[shape_number])
        return self._rows.get(found[0], -1) if found else -1

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {cluster: row for row, cluster in enumerate(self._snapshot.clusters.ids)}


def lines_of(selection: Selection, row: int) -> Iterator[FoundLine]:
    """A cluster's lines in its sources and their rotated generations, oldest first."""
    snapshot = selection.snapshot
    sources, places = snapshot.names_of_series("source")
    used = np.unique(places[selection.rows(snapshot.cluster_of_series) == row]).tolist()
    positions = Positions(snapshot.records(POSITIONS), 0).orphans
    files = {file: sources[at] for at in used for file in sorted(_files_of(sources[at], positions))}
    if not files:
        gone = ", ".join(sources[place] for place in used[:3])
        raise LogtopicsError(f"{gone} is no longer on disk; `show` without --lines has examples")
    finder = _LineFinder(selection, row)
    for file in names.oldest_first(files):
        try:
            yield from finder.search(file, files[file])
        except LogtopicsError as error:
            if len(files) == 1:
                raise
            _log.warning("%s", error)


def _files_of(source: str, positions: Iterable[Position]) -> set[str]:
    """The source's own file, those named after it, and those that the daemon knows for copies."""
    if not os.path.isabs(source):
        return {source} & {JOURNAL_SOURCE}
    files = {os.fsdecode(position.path) for position in positions if position.source == source}
    for log in names.paths_shown_as(source):
        files |= {log, *Neighbourhood(os.path.dirname(log), ()).named_after(log)}
    # The daemon keeps a file's path with links resolved.
    by_target = {os.path.realpath(file): file for file in sorted(files, key=source.__eq__)}
    return set(without_copies([file for file in by_target.values() if os.path.isfile(file)]))


def _entry_as_syslog(line: str, time: datetime) -> str:
    try:
        entry = msgspec.json.decode(line)
    except msgspec.DecodeError:  # it was cut at the line limit
        return line
    message = entry.get("MESSAGE")
    if isinstance(message, list) and all(isinstance(byte, int) for byte in message):
        message = bytes(message).decode(errors="backslashreplace")
    program = entry.get("SYSLOG_IDENTIFIER") or entry.get("_COMM", "-")
    return f"{time.astimezone().isoformat()} {entry.get('_HOSTNAME', '-')} {program}: {message}"


class _Chunk(NamedTuple):
    first: int  # the number of its first line
    text: bytes
    times: np.ndarray


class _LineFinder:
    def __init__(self, selection: Selection, row: int) -> None:
        self._selection, self._row = selection, row
        self._replay = Replay(selection.snapshot)
        self._verdicts: dict[int, bool] = {}

    def search(self, file: str, source: str) -> Iterator[FoundLine]:
        follower, chunks = LineFollower(), deque[_Chunk]()
        for text, batch in feed_file(self._replay.pipeline, file, source):
            if text:
                times = batch.lines["time"][len(batch.held_numbers) :].copy()
                chunks.append(_Chunk(batch.first_number, bytes(text), times))
            numbers, series = follower.take(batch)
            present = np.unique(series[series >= 0]).tolist()
            found = numbers[np.isin(series, [s for s in present if self._is_wanted(s)])]
            for chunk in chunks:
                yield from self._lines(file, chunk, found)
            # A message may still be waiting for lines in a later chunk.
            while len(numbers) and chunks and chunks[0].first + len(chunks[0].times) <= numbers[-1]:
                chunks.popleft()

    def _lines(self, file: str, chunk: _Chunk, numbers: np.ndarray) -> Iterator[FoundLine]:
        (first, text, times), selection = chunk, self._selection
        places = numbers[(numbers >= first) & (numbers < first + len(times))] - first
        if selection.filters.since:
            places = places[times[places] >= selection.since]
        if selection.filters.until:
            places = places[times[places] < selection.until]
        lines, name = text.split(b"\n") if len(places) else [], names.printable(file)
        for place in places.tolist():
            time = moment(int(times[place]))
            line = lines[place].removesuffix(b"\r").decode(errors="backslashreplace")
            line = _entry_as_syslog(line, time) if file == JOURNAL_SOURCE else line
            yield FoundLine(name, first + place + 1, time, line)

    def _is_wanted(self, series: int) -> bool:
        if series not in self._verdicts:
            ledger = self._replay.pipeline.ledger
            *_, shape, origin, level = ledger.series[series].item()
            self._verdicts[series] = self._replay.row_of(shape) == self._row and passes(
                self._selection.filters, ledger.origins.keys[origin], level
            )
        return self._verdicts[series]
