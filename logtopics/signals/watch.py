"""Has the detector look through the stored history, beside the reading."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from copy import copy
from pathlib import Path

from logtopics.errors import LogtopicsError
from logtopics.signals.detector import Detector
from logtopics.signals.findings import Finding
from logtopics.signals.keeper import Keeper
from logtopics.state.snapshot import snapshot_beside_writer

_LEAST_PAUSE, _LONGEST_PAUSE, _SHARE_OF_TIME = 5.0, 90.0, 0.003
_SETTLING_SECONDS = 3.0  # for a backlog to show as lag, or for its end to be committed

Look = tuple[list[Finding], int, int]  # what was found, since when, and until when


class Watch:
    def __init__(self, path: Path, keeper: Keeper) -> None:
        self.looked_at = 0  # the end of the history, at the last look
        self._path, self._keeper = path, keeper
        self._thread = ThreadPoolExecutor(1)
        self._running: Future[Look | None] | None = None
        self._next_look = 0.0
        self._has_started = False
        self._news, self._prompted_at, self._is_prompted = 0, float("-inf"), False

    def advance(self, is_current: bool) -> None:
        """Unless the store `is_current`, what has not been read would look like silence."""
        now = time.monotonic()
        # A page waits for a look at what came before its error.
        if self._news != self._keeper.news and now >= self._prompted_at + _LONGEST_PAUSE:
            self._prompted_at, self._is_prompted = now + _SETTLING_SECONDS, True
        self._news = self._keeper.news
        is_prompt = self._is_prompted and now >= self._prompted_at
        if self._running and self._running.done():
            running, self._running = self._running, None
            if look := running.result():
                self._keeper.end_look(*look)
                self.looked_at = look[-1]
        elif not (is_current and self._has_started):
            self._has_started = True
            self._next_look = max(self._next_look, now + _SETTLING_SECONDS)
            self._is_prompted &= not is_prompt
        elif not self._running and (now >= self._next_look or is_prompt):
            self._is_prompted &= not is_prompt
            known = list(map(copy, self._keeper.findings))
            self._running = self._thread.submit(self._look, known, self._keeper.begin_look())

    def stop(self) -> None:
        self._thread.shutdown()

    def _look(self, known: list[Finding], since: int) -> Look | None:
        started = time.thread_time()
        try:
            with snapshot_beside_writer(self._path) as snapshot:
                since, until = min(since, snapshot.end), snapshot.end
                return Detector(snapshot, since, until).findings(known), since, until
        except LogtopicsError:  # the writer reports the disk's troubles
            return None
        finally:
            pause = (time.thread_time() - started) / _SHARE_OF_TIME
            self._next_look = time.monotonic() + min(max(_LEAST_PAUSE, pause), _LONGEST_PAUSE)
