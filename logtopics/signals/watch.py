"""Looks through the stored history for surges and silences, beside the reading."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

from logtopics.errors import LogtopicsError
from logtopics.signals.trends import WINDOW, Silence, Surge, silences, surges
from logtopics.state.activity import read_activity
from logtopics.state.snapshot import Snapshot, snapshot_beside_writer
from logtopics.tokens.levels import WARNING

_LEAST_HISTORY = 1800  # seconds, before a surge is worth an alert
_LEAST_PAUSE, _SHARE_OF_TIME = 5.0, 0.002
_SETTLING_SECONDS = 3.0  # for a backlog to show as lag, or for its end to be committed


class Findings(NamedTuple):
    surging: dict[str, Surge]
    stopped: dict[str, Silence]


def findings_at(snapshot: Snapshot, now: int) -> Findings:
    ids, rows = snapshot.clusters.ids, snapshot.cluster_of_series
    activity = read_activity(snapshot.connection, rows, len(ids), now)
    since = now - WINDOW
    surging = surges(activity, since, now) if since >= activity.start * 60 + _LEAST_HISTORY else []
    # A clock that has just leapt ahead would make everything overdue.
    stopped = silences(activity, now, now) if snapshot.has_steady_clock else []
    problems = set(np.unique(rows[snapshot.series["level"] >= WARNING]).tolist())
    stopped = [silence for silence in stopped if silence.row not in problems]  # good news
    return Findings({ids[s.row]: s for s in surging}, {ids[s.row]: s for s in stopped})


class Watch:
    def __init__(self, path: Path) -> None:
        self.findings = Findings({}, {})
        self._path = path
        self._thread = ThreadPoolExecutor(1)
        self._running: Future[Findings] | None = None
        self._next_look = 0.0
        self._has_started = False

    def advance(self, is_current: bool) -> None:
        """Unless the store `is_current`, what has not been read would look like silence."""
        if self._running and self._running.done():
            running, self._running = self._running, None
            self.findings = running.result()
        elif not (is_current and self._has_started):
            self._has_started = True
            self._next_look = max(self._next_look, time.monotonic() + _SETTLING_SECONDS)
        elif not self._running and time.monotonic() >= self._next_look:
            self._running = self._thread.submit(self._look)

    def stop(self) -> None:
        self._thread.shutdown()

    def _look(self) -> Findings:
        started = time.thread_time()
        try:
            with snapshot_beside_writer(self._path) as snapshot:
                return findings_at(snapshot, snapshot.end)
        except LogtopicsError:  # the writer reports the disk's troubles
            return self.findings
        finally:
            pause = (time.thread_time() - started) / _SHARE_OF_TIME
            self._next_look = time.monotonic() + min(max(_LEAST_PAUSE, pause), WINDOW / 3)
