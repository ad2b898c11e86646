"""With this folder on PYTHONPATH, every Python process uses the SQLite library in $OLD_SQLITE."""

import ctypes
import os
import sys

ctypes.CDLL(os.environ["OLD_SQLITE"], os.RTLD_GLOBAL)
# Python was built against a newer one. The functions that this one lacks must stay unbound.
flags = sys.getdlopenflags()
sys.setdlopenflags(os.RTLD_LAZY)
__import__("_sqlite3")
sys.setdlopenflags(flags)
