"""Keeps clusters over time: shapes join on arrival, and rebuilds keep the ids."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from rapidfuzz.process import extract

from logtopics.arrays import with_room
from logtopics.clusters.catalogue import Catalogue, Entry, Matcher
from logtopics.clusters.grouping import Group, Grouper, Grouping, Leaf, shown_text
from logtopics.clusters.identity import new_id
from logtopics.clusters.linkage import DISTANCES, cut_of
from logtopics.clusters.variables import Variables
from logtopics.settings import ClusterSettings
from logtopics.tokens.shapes import Shape
from logtopics.tokens.templates import merge_templates

_NEIGHBOURS = 12
_RECENT_PATTERNS = 3000  # of a block, searched on arrival; a rebuild sees them all


@dataclass(slots=True)
class Cluster:
    id: str
    template: str


class Dendrogram:
    def __init__(
        self, settings: ClusterSettings, shapes: Mapping[int, Shape], catalogue: Catalogue
    ) -> None:
        self.clusters: dict[int, Cluster] = {}  # by number; a lower one is older
        self.cluster_of = np.zeros(0, np.int32)  # by shape; 0 is none
        self.aliases: dict[str, str] = {}  # from the id of a merged cluster to the one in use
        self.is_settled = True  # whether a rebuild would see nothing new
        self.grouping = Grouping([], dict(catalogue.headers), {}, {})
        self._shapes, self._catalogue = shapes, catalogue
        self._grouper, self._matcher = Grouper(settings), Matcher(catalogue.clusters)
        self._catalogued = {entry.id for entry in catalogue.clusters}
        self._numbers: dict[str, int] = {}
        self._last_number = 0
        self._by_leaf: dict[Leaf, int] = {}
        self._patterns: defaultdict[str, list[str]] = defaultdict(list)  # by block
        self._widened: set[int] = set()  # shapes, since the last rebuild
        self._unsaved: set[int] = set()
        self._unsaved_aliases: set[str] = set()

    def load(self, connection: sqlite3.Connection, cluster_of: np.ndarray) -> None:
        for number, name, template in connection.execute("SELECT * FROM clusters"):
            self.clusters[number], self._numbers[name] = Cluster(name, template), number
        self._last_number = max(self.clusters, default=0)
        self.aliases = dict(connection.execute("SELECT * FROM aliases"))
        self.cluster_of = with_room(np.maximum(cluster_of, 0), max(self._shapes, default=0) + 1)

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

    @property
    def has_unsaved(self) -> bool:
        return bool(self._unsaved or self._unsaved_aliases)

    def number_of(self, name: str) -> int | None:
        return self._numbers.get(self.aliases.get(name, name))

    def leaf_of(self, shape: Shape) -> Leaf:
        return self._grouper.leaf_of(shape, self.grouping.header_ends)

    def catalogued_as(self, leaf: Leaf) -> Entry | None:
        """An entry of the catalogue comes before any cluster that `match` finds."""
        return self._matcher.match(leaf)

    def match(self, leaf: Leaf) -> int | None:
        """The cluster that a shape would join."""
        if leaf in self._by_leaf:
            return self._by_leaf[leaf]
        block, pattern = leaf
        if variables := self.grouping.variables.get(block):
            pattern = variables.apply(pattern)
            if Leaf(block, pattern) in self._by_leaf:
                return self._by_leaf[Leaf(block, pattern)]
        settings = self._grouper.settings
        candidates = self._patterns.get(block, [])[-_RECENT_PATTERNS:]
        near = extract(pattern, candidates, scorer=DISTANCES[settings.distance], limit=_NEIGHBOURS)
        local = Variables({pattern: 1} | {other: 1 for other, _, _ in near}).general
        for other, distance, _ in near:
            if distance <= cut_of(settings) or local[other] == local[pattern]:
                return self._by_leaf[Leaf(block, other)]
        return None

    def add(self, shape_number: int) -> None:
        """A new shape joins a cluster or founds one."""
        shape = self._shapes[shape_number]
        leaf = self.grouping.leaves[shape_number] = self.leaf_of(shape)
        if entry := self.catalogued_as(leaf):
            number = self._pinned(entry)
        else:
            text = shown_text(shape, self.grouping.header_ends)
            number = self.match(leaf) or self._create(self._new_id(leaf), text)
        self.cluster_of = with_room(self.cluster_of, shape_number + 1)
        self.cluster_of[shape_number] = number
        self._index(leaf, number)
        self.widen(shape_number)
        self.is_settled = False

    def widen(self, shape_number: int) -> None:
        """Make the template of a shape's cluster cover that shape."""
        self._widened.add(shape_number)
        number = int(self.cluster_of[shape_number])
        text = shown_text(self._shapes[shape_number], self.grouping.header_ends)
        self._set_template(number, merge_templates([self.clusters[number].template, text]))

    def forget(self, shapes: Collection[int]) -> None:
        self.cluster_of[list(shapes)] = 0
        for number in self.clusters.keys() - set(self.cluster_of.tolist()):
            self._retire(number, None)
        leaves = {n: leaf for n, leaf in self.grouping.leaves.items() if self.cluster_of[n]}
        self.grouping = replace(self.grouping, groups=[], leaves=leaves)
        self._reindex()
        self.is_settled = False

    def plan(self, shapes: Mapping[int, Shape]) -> Grouping:
        """The slow half of a rebuild. It changes nothing, so another thread can run it."""
        return self._grouper.group(shapes, self.grouping, self._catalogue.headers)

    def adopt(self, grouping: Grouping) -> None:
        """The quick half: each old id goes to the group that holds its cluster's first shape."""
        self.cluster_of = with_room(self.cluster_of, max(self._shapes, default=0) + 1)
        before = self.cluster_of.tolist()
        founders = {before[shape]: shape for shape in sorted(grouping.leaves, reverse=True)}
        founders.pop(0, None)
        late = [shape for shape in self._shapes if shape not in grouping.leaves and before[shape]]
        self.grouping = grouping
        after = before.copy()
        for group, entry in self._apart_from_catalogue(grouping):
            forebears = {
                before[shape] for shape in group.shapes if founders.get(before[shape]) == shape
            }
            number = self._number_for(group, entry, forebears)
            for shape in group.shapes:
                after[shape] = number
        self.cluster_of[:] = after
        self._reindex()
        for shape in late:  # arrived while the plan was being made
            self.cluster_of[shape] = after[founders.get(before[shape], shape)]
            grouping.leaves[shape] = self.leaf_of(self._shapes[shape])
            self._index(grouping.leaves[shape], int(self.cluster_of[shape]))
        for shape in self._widened & grouping.leaves.keys():  # the plan may have missed it
            self.widen(shape)
        self._widened.clear()
        for number in self.clusters.keys() - set(self.cluster_of.tolist()):
            self._retire(number, after[founders[number]] if number in founders else None)
        self.is_settled = not late

    def _apart_from_catalogue(self, grouping: Grouping) -> Iterable[tuple[Group, Entry | None]]:
        """The groups, with the shapes that the catalogue knows gathered under its entries."""
        if not self._catalogued:
            return ((group, None) for group in grouping.groups)
        parts: dict[str | Leaf, tuple[Group, Entry | None]] = {}
        for group in grouping.groups:
            for shape in group.shapes:
                entry = self._matcher.match(grouping.leaves[shape])
                empty = group._replace(shapes=[]), entry
                parts.setdefault(entry.id if entry else group.leaf, empty)[0].shapes.append(shape)
        return parts.values()

    def _number_for(self, group: Group, entry: Entry | None, forebears: set[int]) -> int:
        if entry:
            return self._pinned(entry)
        own = [number for number in forebears if self.clusters[number].id not in self._catalogued]
        number = min(own) if own else self._create(self._new_id(group.leaf), group.template)
        self._set_template(number, group.template)
        return number

    def _pinned(self, entry: Entry) -> int:
        return self._numbers.get(entry.id) or self._create(entry.id, entry.template)

    def _new_id(self, leaf: Leaf) -> str:
        name = new_id(leaf, self._numbers)
        return (
            new_id(leaf, {*self._numbers, *self._catalogued}) if name in self._catalogued else name
        )

    def _create(self, name: str, template: str) -> int:
        self._last_number += 1
        self.clusters[self._last_number] = Cluster(name, template)
        self._numbers[name] = self._last_number
        self._unsaved.add(self._last_number)
        if self.aliases.pop(name, None):  # a merged cluster that has split off again
            self._unsaved_aliases.add(name)
        return self._last_number

    def _retire(self, number: int, heir: int | None) -> None:
        name = self.clusters.pop(number).id
        del self._numbers[name]
        self._unsaved.add(number)
        for old in [name, *(old for old, new in self.aliases.items() if new == name)]:
            self.aliases.pop(old, None)
            if heir:
                self.aliases[old] = self.clusters[heir].id
            self._unsaved_aliases.add(old)

    def _set_template(self, number: int, template: str) -> None:
        if self.clusters[number].template != template:
            self.clusters[number].template = template
            self._unsaved.add(number)

    def _index(self, leaf: Leaf, number: int) -> None:
        if leaf not in self._by_leaf:
            self._by_leaf[leaf] = number
            self._patterns[leaf.block].append(leaf.pattern)

    def _reindex(self) -> None:
        self._by_leaf.clear()
        self._patterns.clear()
        numbers, variables = self.cluster_of.tolist(), self.grouping.variables
        for shape, leaf in self.grouping.leaves.items():
            general = variables[leaf.block].general if leaf.block in variables else {}
            self._index(Leaf(leaf.block, general.get(leaf.pattern, leaf.pattern)), numbers[shape])
            self._by_leaf.setdefault(leaf, numbers[shape])
