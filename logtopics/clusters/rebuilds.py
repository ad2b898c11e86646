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


class LiveDendrogram(Dendrogram):
    _running: Future[Plan] | None = None
    _started = _ended = _took = 0.0
    _rebuilt_size = 0

    def take_in(self, new: list[int], redisplayed: Collection[int], at_once: bool) -> None:
        """Give every new shape a cluster, one by one or by a rebuild, whichever is quicker."""
        if new and (at_once or len(new) * _ARRIVAL_COST > max(len(self._shapes), 100)):
            self.rebuild()
        elif new:
            self.add(new)
        for shape in redisplayed:
            self._join(int(self.table.cluster_of[shape]), [shape])

    def advance(self, now: float) -> None:
        if self._running and self._running.done():
            running, self._running = self._running, None
            self.adopt(running.result())
            self._note_rebuild(self._started)
        elif not self._running and not self.is_settled and self._is_due(now):
            self._running, self._started = Future(), now
            work = self._running, self.placed_shapes()
            # Not an executor's thread: the process must be able to exit without waiting for it.
            threading.Thread(target=self._plan_into, args=work, daemon=True).start()

    def settle(self, only_if_grown: bool = False) -> None:
        if not self.is_settled and (self._has_grown() or not only_if_grown):
            self.rebuild()

    def rebuild(self, may_split: bool = False) -> None:
        self._running, started = None, time.monotonic()
        self.adopt(self.plan(self._shapes), may_split)
        self._note_rebuild(started)

    def forget(self) -> None:
        self._running, self._leaves, self._index = None, {}, None

    def _has_grown(self) -> bool:
        return len(self._shapes) > self._rebuilt_size * _GROWTH

    def _is_due(self, now: float) -> bool:
        share = _SHARE_WHEN_GROWN if self._has_grown() else _SHARE_OF_TIME
        return now >= self._ended + max(_LEAST_PAUSE, self._took / share)

    def _note_rebuild(self, started: float) -> None:
        self._ended, self._rebuilt_size = time.monotonic(), len(self._shapes)
        self._took = self._ended - started

    def _plan_into(self, result: Future[Plan], shapes: Mapping[int, Shape]) -> None:
        try:
            result.set_result(self.plan(shapes))
        except Exception as error:
            result.set_exception(error)
