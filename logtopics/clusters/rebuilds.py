"""Decides when the tree is rebuilt, and does it beside the reading."""

import threading
import time
from collections.abc import Collection, Mapping
from concurrent.futures import Future

from logtopics.clusters.engine import Dendrogram, Plan
from logtopics.tokens.shapes import Shape

_LEAST_PAUSE = 2.0  # seconds
_SHARE_OF_TIME, _SHARE_WHEN_GROWN = 0.002, 0.01
_GROWTH = 1.1
_ARRIVAL_COST = 2  # one arrival costs as much as this many shapes of a rebuild


class Rebuilds:
    def __init__(self, dendrogram: Dendrogram, shapes: Mapping[int, Shape]) -> None:
        self._dendrogram, self._shapes = dendrogram, shapes
        self._running: Future[Plan] | None = None
        self._started = self._ended = self._took = 0.0
        self._rebuilt_size = 0

    def take_in(self, new: list[int], redisplayed: Collection[int], at_once: bool) -> None:
        """Give every new shape a cluster, one by one or by a rebuild, whichever is quicker."""
        if new and (at_once or len(new) * _ARRIVAL_COST > max(len(self._shapes), 100)):
            self.rebuild_now()
        elif new:
            self._dendrogram.add(new)
        for shape in redisplayed:
            self._dendrogram.widen(shape)

    def forget(self) -> None:
        self.abandon()
        self._dendrogram.forget_leaves()

    def advance(self, now: float) -> None:
        if self._running and self._running.done():
            running, self._running = self._running, None
            self._dendrogram.adopt(running.result())
            self._note_rebuild(self._started)
        elif not self._running and not self._dendrogram.is_settled and self._is_due(now):
            self._running, self._started = Future(), now
            placed = self._dendrogram.placed_shapes()
            # Not an executor's thread: the process must be able to exit without waiting for it.
            threading.Thread(target=self._plan, args=(self._running, placed), daemon=True).start()

    def settle(self) -> None:
        if not self._dendrogram.is_settled:
            self.rebuild_now()

    def settle_if_grown(self) -> None:
        if self._has_grown():
            self.settle()

    def rebuild_now(self, may_split: bool = False) -> None:
        self.abandon()
        started = time.monotonic()
        self._dendrogram.adopt(self._dendrogram.plan(self._shapes), may_split)
        self._note_rebuild(started)

    def abandon(self) -> None:
        self._running = None

    def _has_grown(self) -> bool:
        return len(self._shapes) > self._rebuilt_size * _GROWTH

    def _is_due(self, now: float) -> bool:
        share = _SHARE_WHEN_GROWN if self._has_grown() else _SHARE_OF_TIME
        return now >= self._ended + max(_LEAST_PAUSE, self._took / share)

    def _note_rebuild(self, started: float) -> None:
        self._ended, self._rebuilt_size = time.monotonic(), len(self._shapes)
        self._took = self._ended - started

    def _plan(self, result: Future[Plan], shapes: Mapping[int, Shape]) -> None:
        try:
            result.set_result(self._dendrogram.plan(shapes))
        except Exception as error:
            result.set_exception(error)
