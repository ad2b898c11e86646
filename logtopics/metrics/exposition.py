"""Prometheus's text format.

prometheus-client escapes every label on every scrape. Here a series' labels are escaped once,
which is what makes thousands of series quick.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


def labels(**values: object) -> str:
    return "{" + ",".join(f'{name}="{_escape(str(value))}"' for name, value in values.items()) + "}"


def family(name: str, about: str, samples: Iterable[tuple[str, float]]) -> str:
    """Samples are pairs of `labels` and a value. A name that ends in _total is a counter's."""
    name = f"logtopics_{name}"
    kind = "counter" if name.endswith("_total") else "gauge"
    lines = "".join([f"{name}{series} {value}\n" for series, value in samples])
    return f"# HELP {name} {about}\n# TYPE {name} {kind}\n{lines}"


def histograms(
    name: str,
    about: str,
    bounds: Sequence[float],
    samples: Iterable[tuple[Mapping[str, str], Sequence[float], float]],
) -> str:
    """A sample has its labels, the count up to each bound and beyond the last, and its sum."""
    name = f"logtopics_{name}"
    lines = [f"# HELP {name} {about}\n# TYPE {name} histogram\n"]
    for own, counts, total in samples:
        for bound, count in zip((*bounds, "+Inf"), accumulate(counts), strict=True):
            lines.append(f"{name}_bucket{labels(**own, le=bound)} {count:.0f}\n")
        series = labels(**own)
        lines.append(f"{name}_sum{series} {total}\n{name}_count{series} {sum(counts):.0f}\n")
    return "".join(lines)


def single(name: str, about: str, value: float) -> str:
    return family(name, about, [("", value)])


def _escape(value: str) -> str:
    if not value.isprintable():  # control characters, and surrogates, which UTF-8 cannot hold
        value = "".join(c if c.isprintable() else "\ufffd" for c in value)
    return value.replace("\\", "\\\\").replace('"', '\\"')
