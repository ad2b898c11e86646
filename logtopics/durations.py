"""Lengths of time as people type them."""

import re

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_PART = r"(\d+(?:\.\d+)?) ?(ms|[smhdw])(?:ec(?:ond)?|in(?:ute)?|(?:ou)?r|ay|eek)?s? ?"


def parse_duration(text: str) -> float:
    """Seconds in "90s", "1h30m" or "2 days". Raises ValueError on anything else."""
    if text == "0":
        return 0.0
    if not re.fullmatch(f"(?:{_PART})+", text):
        raise ValueError(f"{text!r} is not a duration such as 90s, 15m, 2h or 30d")
    return sum(float(number) * _SECONDS[unit] for number, unit in re.findall(_PART, text))


def length_of(seconds: float) -> str:
    for unit, size in (("d", 86400), ("h", 3600)):
        if seconds >= 2 * size or seconds == size:
            return f"{round(seconds / size, 1):g} {unit}"
    return f"{round(seconds / 60):g} min"
