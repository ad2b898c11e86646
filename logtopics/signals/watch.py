"""Looks through the stored history for surges and silences, beside the reading."""

import sqlite3
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np

from logtopics.signals.trends import Silence, Surge, read_activity, silences, surges
from logtopics.state.snapshot import Snapshot
from logtopics.tokens.levels import WARNING

WINDOW = 300
_LEAST_PAST = 1800
_LEAST_PAUSE, _SHARE_OF_TIME = 5.0, 0.002
_SETTLING_SECONDS = 3.0  # for a backlog to show as lag, or for its end to be committed
_DAY = 86400


class Findings(NamedTuple):
    surging: dict[str, Surge]
    stopped: dict[str, Silence]


def findings_at(snapshot: Snapshot, now: int) -> Findings:
    ids, rows = snapshot.clusters.ids, snapshot.cluster_of_series
    activity = read_activity(snapshot.connection, rows, len(ids), now)
    since = now - WINDOW
    spare = since - activity.start * 60 - _LEAST_PAST
    # The last hour is left out of the past, or a surge would soon be its own measure.
    surging = surges(activity, since, now, since - min(3600, spare // 2)) if spare >= 0 else []
    # A cluster younger than that is measured against all of its past, once that is a full window.
    first = np.full(len(ids) + 1, now)
    np.minimum.at(first, rows, snapshot.series["first"])
    is_young = (first >= since - 3600) & (first <= since - WINDOW)
    if spare >= 0 and is_young.any():
        surging += [surge for surge in surges(activity, since, now) if is_young[surge.row]]
    problems = set(np.unique(rows[snapshot.series["level"] >= WARNING]).tolist())
    stopped = [
        silence
        for silence in silences(activity, now)
        # A problem that stops is good news, and a job that stays away has been retired.
        if silence.row not in problems and now < silence.due + max(_DAY, 2 * silence.period)
    ]
    return Findings({ids[s.row]: s for s in surging}, {ids[s.row]: s for s in stopped})


class Watch:
    def __init__(self, path: Path) -> None:
        self.findings = Findings({}, {})
        self._uri = f"{path.absolute().as_uri()}?mode=ro"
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
            # Not read_state: it opens and closes the file, which would drop the writer's locks.
            with closing(sqlite3.connect(self._uri, uri=True, isolation_level=None)) as connection:
                connection.execute("BEGIN")
                return findings_at(Snapshot(connection), int(time.time()))
        except sqlite3.OperationalError:  # the writer reports the disk's troubles
            return self.findings
        finally:
            pause = (time.thread_time() - started) / _SHARE_OF_TIME
            self._next_look = time.monotonic() + min(max(_LEAST_PAUSE, pause), WINDOW / 3)
