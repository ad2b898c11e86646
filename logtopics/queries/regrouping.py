"""The stored shapes, grouped at another cut or by the other distance."""

import msgspec
import numpy as np

from logtopics.clusters import places
from logtopics.clusters.grouping import Grouper
from logtopics.errors import LogtopicsError
from logtopics.formats.columns import learn_header_ends
from logtopics.queries.selection import totals
from logtopics.state.snapshot import Partition, Snapshot
from logtopics.tokens.outcomes import Outcomes
from logtopics.tokens.shapes import Shape


def clustered_shapes(snapshot: Snapshot) -> tuple[dict[int, Shape], Grouper]:
    """The shapes that are in a cluster, and how the state's writer groups them."""
    if snapshot.topics_are_clusters:
        raise LogtopicsError("with --engine lda there is no dendrogram; try `topics --tree`")
    shapes, settings = snapshot.shapes(), snapshot.settings.clusters
    outcomes, kept = Outcomes(settings.outcome_words), snapshot.clusters.of_shape
    learned = places.Places(settings, outcomes, snapshot.records(places.SECTION))
    grouper = Grouper(settings, outcomes, learned, learn_header_ends(shapes.values()))
    return {number: shape for number, shape in shapes.items() if kept[number] >= 0}, grouper


def regroup(snapshot: Snapshot, cut: float | None, distance: str | None) -> None:
    """Change the snapshot's clusters. A group takes the id of the one that gave it the most."""
    replace, settings = msgspec.structs.replace, snapshot.settings.clusters
    cut = settings.cut if cut is None else cut
    settings = replace(settings, cut=cut, distance=distance or settings.distance)
    if settings == snapshot.settings.clusters:
        return
    snapshot.settings = replace(snapshot.settings, clusters=settings)
    (shapes, grouper), stored = clustered_shapes(snapshot), snapshot.clusters
    groups = grouper.group(shapes, {n: grouper.leaf_of(shape) for n, shape in shapes.items()})
    counts = totals(snapshot.series["shape"], snapshot.series["count"], len(stored.of_shape))
    groups.sort(key=lambda group: -counts[group].sum())
    templates: dict[str, str] = {}
    aliases: dict[str, str] = {}
    taken, of_shape = set(stored.ids), np.full_like(stored.of_shape, -1)
    for row, group in enumerate(groups):
        members = [shapes[number] for number in group]
        donors, inverse = np.unique(stored.of_shape[group], return_inverse=True)
        name = stored.ids[donors[np.bincount(inverse, counts[group]).argmax()]]
        name = grouper.new_id(members, taken) if name in templates else name
        templates[name], of_shape[group] = grouper.template_of(members), row
        taken.add(name)
        aliases |= {stored.ids[donor]: name for donor in donors if stored.ids[donor] not in aliases}
    aliases |= {old: aliases.get(new, new) for old, new in snapshot.aliases.items()}
    snapshot.aliases = {old: new for old, new in aliases.items() if old not in templates}
    snapshot.clusters = Partition(list(templates), list(templates.values()), of_shape)
