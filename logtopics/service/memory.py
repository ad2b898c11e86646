"""Gives back the memory that a long-running process no longer uses."""

import ctypes
import mmap
import re
from contextlib import suppress
from pathlib import Path

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # of mallopt(3)
_PR_SET_THP_DISABLE = 41
_LARGE_BLOCK = 1 << 20
_PAUSE = 0.5  # seconds
_LIBRARIES_IN_USE = 20 << 20  # up to this much, a search for others is not worth its time
_GROWTH = 4 << 20  # since the last release; less is not worth another
# In /proc/self/smaps, a read-only part of a library that has no page of its own, in memory or in
# swap. The part before a writable one has had its addresses filled in, whatever the counts say.
_AS_ON_DISK = re.compile(
    rb"""^([0-9a-f]+)-([0-9a-f]+)\ r-[-x]p\ .*\.so[.\d]*\n
    (?:(?!(?:Anonymous|Swap):\ +[1-9])[A-Z].*\n)+
    (?=[0-9a-f]+-[0-9a-f]+\ .-)""",
    re.MULTILINE | re.VERBOSE,
)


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
        if now < self._next_look:
            return
        self._next_look = now + _PAUSE
        with suppress(OSError):
            resident, of_files = _resident()
            if resident > self._least_resident + _GROWTH:
                if self._is_glibc:
                    self._libc.malloc_trim(0)
                if of_files > _LIBRARIES_IN_USE:
                    self._unmap_libraries()
                self._least_resident, _ = _resident()
            self._least_resident = min(self._least_resident, resident)

    def _unmap_libraries(self) -> None:
        """Loading kernels runs through 50 MB of LLVM, once. What is in use comes back by itself."""
        for bounds in _AS_ON_DISK.findall(Path("/proc/self/smaps").read_bytes()):
            start, end = (int(bound, 16) for bound in bounds)
            pages = ctypes.c_void_p(start), ctypes.c_size_t(end - start)
            self._libc.madvise(*pages, mmap.MADV_DONTNEED)


def _resident() -> tuple[int, int]:
    """In bytes: the process's own pages, and those of files."""
    _, resident, of_files, *_ = Path("/proc/self/statm").read_bytes().split()
    return (int(resident) - int(of_files)) * mmap.PAGESIZE, int(of_files) * mmap.PAGESIZE
