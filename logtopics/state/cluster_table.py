"""The clusters, the shapes in each, and the ids of those that have been merged."""

import sqlite3
from collections import ChainMap
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from logtopics.arrays import with_room


@dataclass(slots=True)
class Cluster:
    id: str
    template: str


class ClusterTable:
    def __init__(self, connection: sqlite3.Connection, cluster_of: np.ndarray) -> None:
        rows = connection.execute("SELECT * FROM clusters")
        self.clusters = {number: Cluster(*rest) for number, *rest in rows}  # lower is older
        self.cluster_of = np.maximum(cluster_of, 0)  # by shape; 0 is none
        self.aliases: dict[str, str] = dict(connection.execute("SELECT * FROM aliases"))
        self._numbers = {cluster.id: number for number, cluster in self.clusters.items()}
        self.taken: Collection[str] = ChainMap[str, object](self._numbers, self.aliases)  # type: ignore[arg-type]
        self._last_number = max(self.clusters, default=0)
        self._unsaved: set[int] = set()
        self._unsaved_aliases: set[str] = set()

    @property
    def has_unsaved(self) -> bool:
        return bool(self._unsaved or self._unsaved_aliases)

    def number_of(self, cluster: str) -> int | None:
        return self._numbers.get(self.aliases.get(cluster, cluster))

    def make_room(self, shape: int) -> None:
        self.cluster_of = with_room(self.cluster_of, shape + 1)

    def create(self, cluster: str, template: str) -> int:
        self._last_number += 1
        self.clusters[self._last_number] = Cluster(cluster, template)
        self._numbers[cluster] = self._last_number
        self._unsaved.add(self._last_number)
        if self.aliases.pop(cluster, None):
            self._unsaved_aliases.add(cluster)
        return self._last_number

    def pinned(self, cluster: str, template: str) -> int:
        """The cluster of this very id, new if need be."""
        return self._numbers.get(cluster) or self.create(cluster, template)

    def set_template(self, number: int, template: str) -> None:
        if self.clusters[number].template != template:
            self.clusters[number].template = template
            self._unsaved.add(number)

    def merge(self, number: int, into: int) -> None:
        self.cluster_of[self.cluster_of == number] = into
        self._retire(number, self.clusters[into].id)

    def remove(self, shapes: Collection[int]) -> None:
        """A cluster goes with the last of its shapes."""
        self.make_room(max(shapes))
        self.cluster_of[list(shapes)] = 0
        for number in self.clusters.keys() - set(self.cluster_of.tolist()):
            self._retire(number, None)

    def save(self, connection: sqlite3.Connection) -> None:
        kept = [(n, c.id, c.template) for n in self._unsaved if (c := self.clusters.get(n))]
        gone = ((number,) for number in self._unsaved - self.clusters.keys())
        connection.executemany("DELETE FROM clusters WHERE number = ?", gone)
        connection.executemany("INSERT OR REPLACE INTO clusters VALUES (?, ?, ?)", kept)
        for old in self._unsaved_aliases:
            connection.execute("DELETE FROM aliases WHERE old = ?", (old,))
            if old in self.aliases:
                connection.execute("INSERT INTO aliases VALUES (?, ?)", (old, self.aliases[old]))

    def saved(self) -> None:
        self._unsaved.clear()
        self._unsaved_aliases.clear()

    def _retire(self, number: int, successor: str | None) -> None:
        name = self.clusters.pop(number).id
        del self._numbers[name]
        self._unsaved.add(number)
        for old in [name, *(old for old, new in self.aliases.items() if new == name)]:
            self.aliases.pop(old, None)
            if successor:
                self.aliases[old] = successor
            self._unsaved_aliases.add(old)
