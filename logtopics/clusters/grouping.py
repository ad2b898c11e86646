"""Groups a set of shapes. The result does not depend on their order."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from logtopics.clusters.linkage import cut_tree
from logtopics.clusters.patterns import pattern_of
from logtopics.clusters.variables import Variables, shared_titles
from logtopics.formats.columns import HeaderEnd, learn_header_ends, without_header
from logtopics.settings import ClusterSettings
from logtopics.tokens.outcomes import Outcomes
from logtopics.tokens.shapes import Shape
from logtopics.tokens.templates import merge_templates

_SEPARATORS = str.maketrans("|;,", "   ")


class Leaf(NamedTuple):
    block: str  # facts and outcome words: only shapes of one block may merge
    pattern: str


class Group(NamedTuple):
    shapes: list[int]
    leaf: Leaf  # the least of its generalised patterns, from which a new id is made
    template: str


@dataclass(frozen=True)
class Grouping:
    groups: list[Group]
    header_ends: dict[str, HeaderEnd]
    variables: dict[str, Variables]  # by block
    leaves: dict[int, Leaf]  # by shape, before any variable was learned


class Grouper:
    def __init__(self, settings: ClusterSettings) -> None:
        self.settings = settings
        self._outcomes = Outcomes(settings.outcome_words)

    def leaf_of(self, shape: Shape, header_ends: Mapping[str, HeaderEnd]) -> Leaf:
        text = without_header(shape.text, shape.layout, header_ends)
        outcomes = self._outcomes.of(text)
        if text != shape.text:  # of a learned header, only whole words count
            header = (
                shape.text[: len(shape.text) - len(text)].translate(_SEPARATORS).lower().split()
            )
            outcomes += [w for word in header if (w := word.strip("[]:")) in self._outcomes.words]
        return Leaf(" ".join((shape.facts, *outcomes)), pattern_of(text))

    def group(
        self,
        shapes: Mapping[int, Shape],
        previous: Grouping | None = None,
        given_ends: Mapping[str, HeaderEnd] | None = None,
    ) -> Grouping:
        """`previous` only saves work; its leaves must be of the same shapes."""
        ends = learn_header_ends(shapes.values()) | dict(given_ends or {})
        known = previous.leaves if previous and previous.header_ends == ends else {}
        leaves = {n: known.get(n) or self.leaf_of(shape, ends) for n, shape in shapes.items()}
        blocks: defaultdict[str, defaultdict[str, list[int]]] = defaultdict(
            lambda: defaultdict(list)
        )
        for number, (block, pattern) in leaves.items():
            blocks[block][pattern].append(number)
        titles = shared_titles({leaf.pattern for leaf in leaves.values()})

        groups, variables = [], {}
        for block, members in blocks.items():
            variables[block] = Variables({p: len(found) for p, found in members.items()}, titles)
            general: defaultdict[str, list[int]] = defaultdict(list)
            for pattern, generalised in variables[block].general.items():
                general[generalised] += members[pattern]
            for patterns in cut_tree(list(general), self.settings):
                numbers = sorted(number for pattern in patterns for number in general[pattern])
                template = template_of([shapes[number] for number in numbers], ends)
                groups.append(Group(numbers, Leaf(block, min(patterns)), template))
        return Grouping(sorted(groups, key=lambda group: group.leaf), ends, variables, leaves)


def template_of(shapes: list[Shape], header_ends: Mapping[str, HeaderEnd]) -> str:
    return merge_templates(shown_text(shape, header_ends) for shape in shapes)


def shown_text(shape: Shape, header_ends: Mapping[str, HeaderEnd]) -> str:
    text = without_header(shape.text, shape.layout, header_ends)
    if shape.display == shape.text or text == shape.text:
        return text if text != shape.text else shape.display
    display = without_header(shape.display, shape.layout, header_ends)
    return display if display != shape.display else text
