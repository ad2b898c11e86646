"""What a host may have done to the things that the program stands on."""

import os
import sqlite3
import subprocess
import sys

import pytest

KERNEL = """
from logtopics.jit import kernel

@kernel
def double(number):
    return 2 * number

print(double(21), "loaded" if double.stats.cache_hits else "compiled")
"""


def test_a_broken_cache_of_compiled_code_is_made_anew(tmp_path):
    def run():
        env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output([sys.executable, tmp_path / "use.py"], env=env, text=True)

    (tmp_path / "use.py").write_text(KERNEL)
    assert run() == "42 compiled\n"
    for pattern, content in [("*.nbi", b""), ("*.nbi", b"\x80\x05junk"), ("*.nbc", bytes(999))]:
        (file,) = tmp_path.rglob(pattern)
        file.write_bytes(content)
        assert run() == "42 compiled\n"
    assert run() == "42 loaded\n"


def test_a_child_does_the_compiling(tmp_path):
    asking = "from logtopics import jit\njit.compile_in_children(lambda: print('warm', flush=True))"
    checking = "import sys\nprint('numba.np.arraymath' in sys.modules)"
    (tmp_path / "use.py").write_text(asking + KERNEL + checking)
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    output = subprocess.check_output([sys.executable, tmp_path / "use.py"], env=env, text=True)
    assert output == "warm\n42 loaded\nFalse\n"


@pytest.mark.skipif("OLD_SQLITE" not in os.environ, reason="only .ci/run asks for an old SQLite")
def test_the_suite_and_its_commands_run_on_the_oldest_sqlite():
    script = "import sqlite3; print(sqlite3.sqlite_version)"
    in_child = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert in_child.strip() == sqlite3.sqlite_version == "3.26.0"
