"""With this folder on PYTHONPATH, every Python process uses the SQLite library in $OLD_SQLITE."""

import ctypes
import os

ctypes.CDLL(os.environ["OLD_SQLITE"], os.RTLD_GLOBAL)
# Python was built against a newer one, and does not load unless all its functions are found.
ctypes.CDLL(os.environ["OWN_SQLITE"], os.RTLD_GLOBAL)
