"""Groups a set of shapes. The result does not depend on their order."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from typing import NamedTuple

from logtopics.clusters.identity import new_id
from logtopics.clusters.leaves import Leaf, block_of, symbols_of
from logtopics.clusters.linkage import cut_tree, families
from logtopics.clusters.places import Places
from logtopics.clusters.statements import Statement, statement_of
from logtopics.formats.columns import HeaderEnd, without_header
from logtopics.settings import EVEN_ODDS, ClusterSettings
from logtopics.tokens.outcomes import Outcomes
from logtopics.tokens.shapes import Shape
from logtopics.tokens.templates import merge_templates

_SEPARATORS = str.maketrans("|;,", "   ")


class Grouper(NamedTuple):
    """All that decides how shapes are grouped, other than the shapes."""

    settings: ClusterSettings
    outcomes: Outcomes
    places: Places
    header_ends: Mapping[str, HeaderEnd]

    def leaf_of(self, shape: Shape) -> Leaf:
        block, message, open_places = self._parts(shape)
        return Leaf(block, symbols_of(message, open_places))

    def statement_of(self, shape: Shape) -> Statement:
        return statement_of(*self._parts(shape)[:2])

    def group(self, shapes: Mapping[int, Shape], leaves: Mapping[int, Leaf]) -> list[list[int]]:
        """The numbers of the shapes in `leaves`, cluster by cluster."""
        members: defaultdict[Leaf, list[int]] = defaultdict(list)
        for number, leaf in leaves.items():
            members[leaf].append(number)
        # Clusters that come out with one template are one.
        by_template: defaultdict[Leaf, list[int]] = defaultdict(list)
        for cluster in cut_tree(members, self.settings):
            numbers, leaf = [number for leaf in cluster for number in members[leaf]], cluster[0]
            if len(cluster) > 1:
                leaf = Leaf(leaf.block, symbols_of(self.template_of(shapes[n] for n in numbers)))
            by_template[leaf] += numbers
        if self.settings.cut <= EVEN_ODDS:
            return [by_template[leaf] for leaf in sorted(by_template)]
        return [
            [number for leaf in family for number in by_template[leaf]]
            for family in families(by_template, self.settings)
        ]

    def template_of(self, shapes: Iterable[Shape], covering: Iterable[str] = ()) -> str:
        return merge_templates([*covering, *map(self.shown_text, shapes)])

    def shown_text(self, shape: Shape) -> str:
        text = without_header(shape.text, shape.layout, self.header_ends)
        if shape.display == shape.text or text == shape.text:
            return text if text != shape.text else shape.display
        display = without_header(shape.display, shape.layout, self.header_ends)
        return display if display != shape.display else text

    def new_id(self, shapes: Iterable[Shape], taken: Container[str]) -> str:
        """For the cluster of these shapes."""
        shapes = sorted(shapes, key=lambda shape: shape.key)
        texts = [without_header(shape.text, shape.layout, self.header_ends) for shape in shapes]
        template, first = merge_templates(texts), shapes[0]
        outcome = (first.facts, *self.outcomes.listed(template), *self._header_outcomes(first))
        return new_id(" ".join(outcome), texts, template, taken)

    def _parts(self, shape: Shape) -> tuple[str, str, list[int]]:
        """Its block, its folded message, and where that has open places."""
        text, open_places = self.places.fold(shape.text)
        message = without_header(text, shape.layout, self.header_ends)
        block = " ".join(
            (block_of(shape.facts, message, self.outcomes), *self._header_outcomes(shape))
        )
        return block, message, [place - len(text) + len(message) for place in open_places]

    def _header_outcomes(self, shape: Shape) -> list[str]:
        """Of a learned header, only whole words count."""
        length = len(shape.text) - len(without_header(shape.text, shape.layout, self.header_ends))
        header = shape.text[:length].translate(_SEPARATORS).lower().split()
        return [word for part in header if (word := part.strip("[]:")) in self.outcomes.words]
