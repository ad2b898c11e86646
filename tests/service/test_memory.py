"""Each case has a process of its own, since the allocator's settings cannot be taken back."""

import platform
import re
import subprocess
import sys
from pathlib import Path

import pytest

from logtopics.service import memory
from tests.daemon import Daemon, append, wait_until

with_glibc = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc's malloc")

START = """
import threading
from logtopics.service.memory import Memory, _resident

memory = Memory()
before, _ = _resident()
"""


def megabytes_kept(code):
    script = f"{START}{code}\nprint((_resident()[0] - before) / 1e6)"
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


def test_only_what_a_library_s_file_can_restore_is_unmapped():
    parts = [
        ("r--p", "/lib/a.so.1", 0, 0),
        ("r-xp", "/lib/a.so.1", 0, 0),
        ("r-xp", "/lib/patched.so", 4, 0),
        ("r--p", "/lib/swapped.so", 0, 4),
        ("r--p", "/var/state.db", 0, 0),
        ("r--p", "/lib/relocated.so", 0, 0),
        ("rw-p", "/lib/relocated.so", 0, 0),
        ("r--p", "[vvar]", 0, 0),
    ]
    smaps = "".join(
        f"{n}000-{n + 1}000 {mode} 00000000 fe:00 7    {name}\nSize:     4 kB\n"
        f"Anonymous:     {own} kB\nSwap:     {swapped} kB\nVmFlags: rd mr\n"
        for n, (mode, name, own, swapped) in enumerate(parts, 1)
    )
    assert memory._AS_ON_DISK.findall(smaps.encode()) == [(b"1000", b"2000"), (b"2000", b"3000")]


def test_the_daemon_lets_go_of_the_compiler_s_library_and_reads_on(tmp_path):
    def megabytes_of_llvm():
        smaps = Path(f"/proc/{daemon.process.pid}/smaps").read_text()
        sizes = re.findall(r"libllvmlite.*\n(?:.*\n)*?Rss: +(\d+)", smaps)
        assert sizes
        return sum(map(int, sizes)) / 1000

    with Daemon(tmp_path, tmp_path / "app.log") as daemon:
        wait_until(lambda: megabytes_of_llvm() < 15)
        append(tmp_path / "app.log", ["the disk is full", '{"msg": "the disk has room"}'])
        daemon.wait_for("logtopics_messages_total", 2)
