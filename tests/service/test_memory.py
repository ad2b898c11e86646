"""Each case has a process of its own, since the allocator's settings cannot be taken back."""

import platform
import subprocess
import sys

import pytest

with_glibc = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc's malloc")

START = """
import threading
from logtopics.service.memory import Memory, _resident

memory = Memory()
before = _resident()
"""


def megabytes_kept(code):
    script = f"{START}{code}\nprint((_resident() - before) / 1e6)"
    return float(subprocess.check_output([sys.executable, "-c", script]))


@with_glibc
def test_threads_do_not_each_keep_the_memory_of_their_work():
    code = """
def work(done):
    for _ in range(2):
        large = b"x" * 10_000_000
        del large
    small = [b"x" * 50_000 for _ in range(200)]
    del small
    done.set()
    threading.Event().wait()

for _ in range(8):
    done = threading.Event()
    threading.Thread(target=work, args=[done], daemon=True).start()
    done.wait()
"""
    assert megabytes_kept(code) < 10


@with_glibc
def test_holes_in_the_heap_are_given_back():
    holes = 'blocks = [b"x" * 100_000 for _ in range(500)]\nblocks = blocks[::-50]\n'
    assert megabytes_kept(holes) > 40
    assert megabytes_kept(holes + "memory.release_if_grown(0)") < 10
