"""Chooses the shapes that the table can do without."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Hashable

import numpy as np
from msgspec.structs import replace

from logtopics.clusters.places import Places
from logtopics.state.ledger import Ledger
from logtopics.state.shape_table import share_of
from logtopics.tokens.levels import WARNING
from logtopics.tokens.shapes import OVERFLOW

_MANY_DORMANT = 500

ClusterOf = Callable[[int], Hashable]  # of a shape's number


def fold_shapes(ledger: Ledger, places: Places, cluster_of: ClusterOf) -> dict[int, int]:
    """Shapes that differ only in open places, each with the one that takes over its counts."""
    table, successors = ledger.table, {}
    for shape in list(table.shapes.values()):  # what one run has not seen enough of, several may
        places.fold_shape(shape.text, shape.display)
    for number, shape in list(table.shapes.items()) if len(places) else ():
        text, display = places.fold_shape(shape.text, shape.display, learn=False)
        folded = table.find(replace(shape, text=text))
        if folded is None:
            table.reword(number, text, display)
        elif folded != number and cluster_of(folded) == cluster_of(number):
            successors[number] = folded
    return successors


def shed_shapes(
    ledger: Ledger, cluster_of: ClusterOf, marked: Container[Hashable]
) -> dict[int, int]:
    """Dormant shapes that can go, each with the shape that takes over its counts.

    Routine ones whose cluster lives on in another shape go once they are many. Beyond their own
    cap the other such shapes follow, and only then does a whole cluster go to OVERFLOW: never a
    named or muted one, and first the rarest of the most prolific programs.
    """
    table = ledger.table
    excess = len(table.dormant) - table.cap
    if excess <= 0 and len(table.dormant) < _MANY_DORMANT:
        return {}
    counts = np.bincount(ledger.series["shape"], ledger.series["count"], table.highest_number + 1)
    shares = Counter(share_of(table.shapes[number]) for number in table.dormant)

    def worth(number: int) -> tuple[bool, bool, int, float]:
        shape = table.shapes[number]
        is_awake, is_severe = number not in table.dormant, shape.level >= WARNING
        return is_awake, is_severe, -shares[share_of(shape)], counts[number]

    members = defaultdict(list)
    for number in sorted(table.shapes, key=worth):
        members[cluster_of(number)].append(number)
    spare = {n: own[-1] for own in members.values() for n in own[:-1] if n in table.dormant}
    if excess <= 0:
        routine = {n: kept for n, kept in spare.items() if not table.shapes[n].is_problem}
        return routine if len(routine) >= max(_MANY_DORMANT, len(table.shapes) // 20) else {}
    last = [own[-1] for cluster, own in members.items() if cluster not in marked]
    order = [*sorted(spare, key=worth), *sorted(table.dormant.intersection(last), key=worth)]
    going = set(order[: excess + table.cap // 10])
    return {n: OVERFLOW if spare.get(n, n) in going else spare[n] for n in going}
