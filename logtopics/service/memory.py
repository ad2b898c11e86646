"""Gives back the memory that a long-running process no longer uses."""

import ctypes
import mmap
from contextlib import suppress
from pathlib import Path

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # of mallopt(3)
_PR_SET_THP_DISABLE = 41
_LARGE_BLOCK = 1 << 20
_PAUSE = 0.5  # seconds
_GROWTH = 4 << 20  # since the last release; less is not worth another


class Memory:
    """To be made before the first thread. Without glibc or /proc, it does what is left."""

    def __init__(self) -> None:
        self._libc = libc = ctypes.CDLL(None)
        self._is_glibc = hasattr(libc, "gnu_get_libc_version")
        self._least_resident, self._next_look = 0, 0.0
        # Large arrays are mostly room to grow, which costs nothing only in small pages.
        libc.prctl(_PR_SET_THP_DISABLE, *map(ctypes.c_ulong, (1, 0, 0, 0)))
        if self._is_glibc:
            # Rebuilds and scrapes get a new thread each, and threads are dealt up to eight heaps
            # for each core. Each heap would grow to the largest rebuild, and no trim shrinks it.
            libc.mallopt(_M_ARENA_MAX, 1)
            # Left alone, these rise with the largest array ever freed.
            libc.mallopt(_M_MMAP_THRESHOLD, _LARGE_BLOCK)
            libc.mallopt(_M_TRIM_THRESHOLD, _GROWTH)

    def release_if_grown(self, now: float) -> None:
        if now < self._next_look or not self._is_glibc:
            return
        self._next_look = now + _PAUSE
        with suppress(OSError):
            if (resident := _resident()) > self._least_resident + _GROWTH:
                self._libc.malloc_trim(0)
                self._least_resident = _resident()
            self._least_resident = min(self._least_resident, resident)


def _resident() -> int:
    """The bytes of the process's own pages, without those of files."""
    _, resident, of_files, *_ = Path("/proc/self/statm").read_bytes().split()
    return (int(resident) - int(of_files)) * mmap.PAGESIZE
