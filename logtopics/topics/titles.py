"""A topic's title: who writes it, and what tells it from the others."""

from collections import Counter
from collections.abc import Callable

import numpy as np

_PROGRAMS, _PROGRAM_SHARE = 2, 0.1


def leading_programs(series: np.ndarray, program_of_origin: Callable[[int], str]) -> list[str]:
    """Of some series, those with a good part of the messages, most first."""
    counts, programs = np.bincount(series["origin"], series["count"]), Counter[str]()
    for origin in counts.nonzero()[0].tolist():
        programs[program_of_origin(origin) if origin else ""] += counts[origin]
    least = _PROGRAM_SHARE * counts.sum()
    return [p for p, count in programs.most_common() if p and count >= least][:_PROGRAMS]


def title_of(programs: list[str], words: list[str]) -> str:
    """As in `sshd: failed password invalid user`."""
    named = {program.lower() for program in programs}
    text = " ".join(word for word in words if word not in named)
    return ": ".join(filter(None, (", ".join(programs), text)))
