"""Keeps clusters over time: shapes join on arrival, and rebuilds merge what belongs together.

A cluster is not split once it has been given out, so a line's id always resolves to the cluster
that its like would join today.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from statistics import mode
from typing import NamedTuple

import numpy as np

from logtopics.clusters.catalogue import Catalogue, Matcher
from logtopics.clusters.grouping import Grouper
from logtopics.clusters.leaves import Leaf
from logtopics.clusters.neighbours import Neighbours
from logtopics.formats.columns import learn_header_ends
from logtopics.state.cluster_table import ClusterTable
from logtopics.state.marks import Mark, by_current_id
from logtopics.tokens.shapes import Shape


class Plan(NamedTuple):
    grouper: Grouper
    known_places: int
    leaves: dict[int, Leaf]
    groups: list[list[int]]


class Dendrogram:
    def __init__(
        self,
        grouper: Grouper,
        shapes: Mapping[int, Shape],
        table: ClusterTable,
        catalogue: Catalogue,
        marks: Callable[[], Mapping[str, Mark]],
    ) -> None:
        self.grouper, self.table = grouper, table
        self.aliases = table.aliases
        self._marks = marks
        self.is_settled = not shapes  # whether a rebuild would see nothing new
        self._shapes, self._given_ends = shapes, catalogue.headers
        self._matcher = Matcher(catalogue.clusters)
        self._leaves: dict[int, Leaf] = {}  # by shape; made when they are first needed
        self._known_places = len(grouper.places)  # when those leaves were made
        self._index: tuple[dict[Leaf, int], Neighbours] | None = None  # a shape for each leaf
        if shapes or catalogue.headers:
            self.grouper = self._grouper_for(shapes)

    def numbers(self, shapes: np.ndarray) -> np.ndarray:
        return np.asarray(self.table.cluster_of[shapes])

    def id_of(self, number: int) -> str:
        return self.table.clusters[number].id

    def template_of(self, number: int) -> str:
        return self.table.clusters[number].template

    def number_of(self, cluster: str) -> int | None:
        return self.table.number_of(cluster)

    def match(self, shape: Shape) -> tuple[str, str] | None:
        """The id and the template of the cluster that a new shape would join."""
        leaf = self.grouper.leaf_of(shape)
        if entry := self._matcher.match(leaf):
            number = self.table.number_of(entry.id)
            return entry.id, self.template_of(number) if number else entry.template
        ((number, _),) = self._placings({-1: shape}, {-1: leaf})
        return (self.id_of(number), self.template_of(number)) if number else None

    def add(self, numbers: Iterable[int]) -> None:
        """New shapes join clusters, or found them, by the tree over their neighbourhood."""
        shapes = {number: self._shapes[number] for number in numbers}
        leaves = {number: self.grouper.leaf_of(shape) for number, shape in shapes.items()}
        for cluster, members in self._placings(shapes, self._uncatalogued(leaves)):
            self._join(cluster, members)
        shape_of, neighbours = self._indexed()
        for number, leaf in leaves.items():
            if shape_of.setdefault(leaf, number) == number:
                neighbours.add(leaf)
        self._leaves |= leaves
        self.is_settled = False

    def placed_shapes(self) -> dict[int, Shape]:
        return {n: self._shapes[n] for n in np.flatnonzero(self.table.cluster_of).tolist()}

    def plan(self, shapes: Mapping[int, Shape]) -> Plan:
        """The slow half of a rebuild. It changes nothing, so another thread can run it."""
        grouper, known_places = self._grouper_for(shapes), len(self.grouper.places)
        leaves = self._leaves if grouper.header_ends == self.grouper.header_ends else {}
        leaves = {
            number: leaves[number]
            if number in leaves
            and (known_places == self._known_places or not grouper.places.fold(shape.text)[1])
            else grouper.leaf_of(shape)
            for number, shape in shapes.items()
        }
        return Plan(grouper, known_places, leaves, grouper.group(shapes, leaves))

    def adopt(self, plan: Plan, may_split: bool = False) -> None:
        """The quick half. Shapes that have no cluster get one, and clusters of one group merge."""
        has_new_header = plan.grouper.header_ends != self.grouper.header_ends
        self.grouper, self._known_places = plan.grouper, plan.known_places
        if plan.leaves != self._leaves:
            self._leaves, self._index = plan.leaves, None
        self.is_settled = len(plan.leaves) == len(self._shapes)
        self.table.make_room(max(self._shapes, default=0))
        group_of = {shape: row for row, group in enumerate(plan.groups) for shape in group}
        side_of = group_of if may_split else {n: leaf.block for n, leaf in plan.leaves.items()}
        homes: defaultdict[int, list[int]] = defaultdict(list)  # clusters, by group
        for cluster, members in self._members(sorted(plan.leaves)).items():
            if self.id_of(cluster) not in self._matcher.ids:
                kept = [n for n in members if side_of[n] == side_of[members[0]]]
                if has_new_header or len(kept) < len(members):
                    self._narrow(cluster, members, kept)
                homes[mode(group_of[number] for number in kept)].append(cluster)
        self._pin_whole_clusters()
        placed = self.table.cluster_of.tolist()
        unplaced = self._uncatalogued({n: leaf for n, leaf in plan.leaves.items() if not placed[n]})
        for row, group in enumerate(plan.groups):
            oldest = self._merge(sorted(homes[row])) if row in homes else 0
            if new := [number for number in group if number in unplaced]:
                self._join(oldest, new)

    def _narrow(self, cluster: int, members: list[int], kept: list[int]) -> None:
        self.table.cluster_of[list({*members} - {*kept})] = 0
        self.table.set_template(cluster, self.grouper.template_of(self._shapes[n] for n in kept))

    def _grouper_for(self, shapes: Mapping[int, Shape]) -> Grouper:
        ends = learn_header_ends(shapes.values()) | self._given_ends
        return self.grouper._replace(header_ends=ends)

    def _placings(
        self, shapes: Mapping[int, Shape], leaves: Mapping[int, Leaf]
    ) -> list[tuple[int, list[int]]]:
        """For each group of these new shapes, the cluster that it joins, or 0."""
        shape_of, neighbours = self._indexed()
        cluster_of, placings = self.table.cluster_of, []
        unknown = {number: leaf for number, leaf in leaves.items() if leaf not in shape_of}
        for number in leaves.keys() - unknown.keys():
            placings.append((int(cluster_of[shape_of[leaves[number]]]), [number]))
        near = {shape_of[leaf]: leaf for leaf in neighbours.around(unknown.values())}
        near_shapes = {number: self._shapes[number] for number in near}
        for group in self.grouper.group({**near_shapes, **shapes}, near | unknown):
            if new := [number for number in group if number in unknown]:
                known = sorted(int(cluster_of[n]) for n in group if n in near)
                placings.append((mode(known or [0]), new))
        return placings

    def _indexed(self) -> tuple[dict[Leaf, int], Neighbours]:
        if not self._index:
            shape_of: dict[Leaf, int] = {}
            for number, shape in self.placed_shapes().items():
                if number not in self._leaves:
                    self._leaves[number] = self.grouper.leaf_of(shape)
                shape_of.setdefault(self._leaves[number], number)
            self._index = shape_of, Neighbours(shape_of)
        return self._index

    def _members(self, shapes: Iterable[int]) -> dict[int, list[int]]:
        members, cluster_of = defaultdict(list), self.table.cluster_of.tolist()
        for shape in shapes:
            members[cluster_of[shape]].append(shape)
        members.pop(0, None)
        return members

    def _uncatalogued(self, leaves: Mapping[int, Leaf]) -> dict[int, Leaf]:
        """Put the shapes that the catalogue knows under its entries, and give the rest."""
        rest = {}
        for number, leaf in leaves.items():
            if entry := self._matcher.match(leaf):
                self._join(self.table.pinned(entry.id, entry.template), [number])
            else:
                rest[number] = leaf
        return rest

    def _pin_whole_clusters(self) -> None:
        """A cluster from before the catalogue takes the id of the entry that its founder fits."""
        if self._matcher.ids:
            for cluster, members in self._members(sorted(self._leaves)).items():
                entry = self._matcher.match(self._leaves[members[0]])
                if entry and self.id_of(cluster) not in self._matcher.ids:
                    self.table.merge(cluster, self.table.pinned(entry.id, entry.template))

    def _join(self, cluster: int, members: list[int]) -> None:
        shapes, table = [self._shapes[number] for number in members], self.table
        template = self.grouper.template_of(shapes, [self.template_of(cluster)] if cluster else [])
        if not cluster:
            name = self.grouper.new_id(shapes, table.taken)
            if name in self._matcher.ids:
                name = self.grouper.new_id(shapes, {*table.taken, *self._matcher.ids})
            cluster = table.create(name, template)
        table.set_template(cluster, template)
        table.make_room(max(members))
        table.cluster_of[members] = cluster

    def _merge(self, clusters: list[int]) -> int:
        """Into the oldest. Two that the operator has told apart, by name or mute, stay apart."""
        table = self.table
        oldest, *others = [number for number in clusters if number in table.clusters] or [0]
        for other in others:
            marks = by_current_id(self._marks(), self.aliases)
            if len({marks.get(self.id_of(number)) for number in (oldest, other)} - {None}) < 2:
                templates = map(self.template_of, (oldest, other))
                table.set_template(oldest, self.grouper.template_of((), templates))
                table.merge(other, oldest)
        return oldest
