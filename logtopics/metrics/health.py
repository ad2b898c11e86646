"""The metrics of the sources."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache

from logtopics.metrics.exposition import family, labels
from logtopics.sources.names import without_replica, workload_of
from logtopics.sources.source import SourceHealth

_MOST_SOURCES = 200


class SourceMetrics:
    """Sources whose labels are the same share a series, as do those beyond the budget."""

    def __init__(self, shown: Callable[[str], str]) -> None:
        self._label_of = lru_cache(maxsize=1 << 12)(
            lambda path: labels(source=shown(without_replica(path)), **workload_of(path).labels())
        )
        self._exported: set[str] = set()

    def render(self, sources: Sequence[SourceHealth]) -> str:
        groups: defaultdict[str, list[SourceHealth]] = defaultdict(list)
        names = [self._label_of(source.name) for source in sources]
        exported = self._exported.intersection(names)
        for source, name in zip(sources, names, strict=True):
            if len(exported) < _MOST_SOURCES:
                exported.add(name)
            groups[name if name in exported else labels(source="other")].append(source)
        self._exported = exported

        def metric(name: str, about: str, value: Callable[[list[SourceHealth]], float]) -> str:
            return family(f"source_{name}", about, ((k, value(g)) for k, g in groups.items()))

        def total(field: str) -> Callable[[list[SourceHealth]], float]:
            return lambda group: sum(getattr(source, field) for source in group)

        parts = (
            metric("lag_bytes", "Written but not yet read.", total("lag_bytes")),
            metric("lag_seconds", "Time spent behind.", lambda g: max(s.lag_seconds for s in g)),
            metric("unreadable", "Sources that fail now.", lambda g: sum(bool(s.error) for s in g)),
            metric("rotations_total", "Rotations and truncations.", total("rotations")),
            metric("read_errors_total", "Failures to open or read.", total("read_errors")),
            metric("nul_bytes_total", "NUL bytes passed over.", total("nul_bytes")),
        )
        return "".join(parts)
