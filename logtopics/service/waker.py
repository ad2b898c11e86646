"""Wakes the daemon when a file changes or a signal comes.

An event passes through four of watchdog's threads, which costs more than reading its line. So
a folder with many events is left unwatched for a while, and reported as changed at every tick.
"""

import os
import select
import signal
import threading
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import islice

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

_MOST_WATCHES = 64  # each takes a thread; the periodic stat covers the other folders
_BUSY_EVENTS_A_SECOND = 30
_BUSY_SECONDS = 10
_EVENTS: list[type[events.FileSystemEvent]] = [
    events.FileModifiedEvent,
    events.FileCreatedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
]


class Waker(events.FileSystemEventHandler):
    def __init__(self) -> None:
        self._bell, self._button = os.pipe()
        os.set_blocking(self._button, False)
        signal.set_wakeup_fd(self._button, warn_on_full_buffer=False)
        self._lock = threading.Lock()
        self._touched: Counter[str] = Counter()
        self._events_by_folder: Counter[str] = Counter()
        self._busy_until: dict[str, float] = {}
        self._watches: dict[tuple[str, int], ObservedWatch | None] = {}
        self._observer = Observer()
        self._observer.start()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        with self._lock:
            if not self._touched:
                with suppress(BlockingIOError):
                    os.write(self._button, b"\0")
            self._touched[os.fsdecode(event.src_path)] += 1

    def watch(self, folders: Mapping[str, int], now: float) -> None:
        """Watch these, given with their inodes. To be called about once a second."""
        self._events_by_folder.clear()
        self._busy_until = {folder: end for folder, end in self._busy_until.items() if end > now}
        first = islice(folders.items(), _MOST_WATCHES)
        wanted = {(folder, inode) for folder, inode in first if folder not in self._busy_until}
        for key in self._watches.keys() - wanted:
            self._unwatch(key)
        for key in wanted - self._watches.keys():
            self._watches[key] = None
            with suppress(OSError):  # gone, unreadable or out of watches: stat still finds changes
                self._watches[key] = self._observer.schedule(
                    self, key[0], event_filter=_EVENTS, follow_symlink=True
                )
            with self._lock:
                self._touched[key[0]] += 0  # whatever happened just before the watch began

    def wait(self, seconds: float, descriptors: Iterable[int]) -> None:
        """Sleep until an event, a signal, input on `descriptors`, or for `seconds`."""
        poller = select.poll()
        for source in (self._bell, *descriptors):
            poller.register(source, select.POLLIN)
        if self._busy_until or self._touched:
            seconds = 0
        if self._bell in dict(poller.poll(max(0.0, seconds) * 1000)):
            os.read(self._bell, 4096)

    def touched(self, now: float) -> set[str]:
        """The files and folders that may have changed since the last call."""
        with self._lock:
            touched, self._touched = self._touched, Counter()
        for path, count in touched.items():
            self._events_by_folder[os.path.dirname(path)] += count
        for key in list(self._watches) if touched else ():
            if self._events_by_folder[key[0]] > _BUSY_EVENTS_A_SECOND:
                self._busy_until[key[0]] = now + _BUSY_SECONDS
                self._unwatch(key)
        return {*touched, *self._busy_until}

    def close(self) -> None:
        self._observer.stop()
        self._observer.join()
        signal.set_wakeup_fd(-1)
        os.close(self._bell)
        os.close(self._button)

    def _unwatch(self, key: tuple[str, int]) -> None:
        if watch := self._watches.pop(key):
            self._observer.unschedule(watch)
