"""The stored shapes, grouped at another cut or by the other distance."""

import msgspec
import numpy as np

from logtopics.clusters.grouping import Group, Grouper
from logtopics.clusters.identity import new_id
from logtopics.errors import LogtopicsError
from logtopics.queries.selection import totals
from logtopics.state.snapshot import Partition, Snapshot


def groups_at(snapshot: Snapshot, cut: float) -> list[Group]:
    if snapshot.topics_are_clusters:
        raise LogtopicsError("with --engine lda there is no dendrogram; try `topics --tree`")
    shapes, kept = snapshot.shapes(), snapshot.clusters.of_shape
    settings = msgspec.structs.replace(snapshot.settings.clusters, cut=cut)
    return Grouper(settings).group({n: shape for n, shape in shapes.items() if kept[n] >= 0}).groups


def regroup(snapshot: Snapshot, cut: float | None, distance: str | None) -> None:
    """Change the snapshot's clusters. A group takes the id of the one that gave it the most."""
    replace, settings = msgspec.structs.replace, snapshot.settings.clusters
    cut = settings.cut if cut is None else cut
    settings = replace(settings, cut=cut, distance=distance or settings.distance)
    if settings == snapshot.settings.clusters:
        return
    snapshot.settings = replace(snapshot.settings, clusters=settings)
    groups, stored = groups_at(snapshot, cut), snapshot.clusters
    counts = totals(snapshot.series["shape"], snapshot.series["count"], len(stored.of_shape))
    groups.sort(key=lambda group: -counts[group.shapes].sum())
    ids: dict[str, None] = {}
    heirs: dict[str, str] = {}
    taken, of_shape = set(stored.ids), np.full_like(stored.of_shape, -1)
    for row, group in enumerate(groups):
        donors, places = np.unique(stored.of_shape[group.shapes], return_inverse=True)
        name = stored.ids[donors[np.bincount(places, counts[group.shapes]).argmax()]]
        name = new_id(group.leaf, taken) if name in ids else name
        ids[name], of_shape[group.shapes] = None, row
        taken.add(name)
        heirs |= {stored.ids[donor]: name for donor in donors if stored.ids[donor] not in heirs}
    heirs |= {old: heirs.get(new, new) for old, new in snapshot.aliases.items()}
    snapshot.aliases = {old: new for old, new in heirs.items() if old not in ids}
    snapshot.clusters = Partition(list(ids), [group.template for group in groups], of_shape)
