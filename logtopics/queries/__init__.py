"""Answers from a stored state. Nothing here needs the daemon or numba."""
