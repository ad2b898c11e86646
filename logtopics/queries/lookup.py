"""From what a person typed to a cluster."""

from logtopics.errors import LogtopicsError
from logtopics.state.snapshot import Snapshot

_LISTED = 6


def find_cluster(snapshot: Snapshot, text: str) -> int:
    """The row of the cluster with this id, former id or name, or with the only one to start so."""
    rows = {cluster: row for row, cluster in enumerate(snapshot.clusters.ids)}
    names = {mark.name: cluster for cluster, mark in snapshot.marks.items() if mark.name}
    spellings = names | snapshot.aliases | {cluster: cluster for cluster in rows}
    if spellings.get(text) in rows:
        return rows[spellings[text]]
    found = {cluster for spelling, cluster in spellings.items() if spelling.startswith(text)}
    matches = sorted(found & rows.keys())
    if not matches or not text:
        raise LogtopicsError(
            f"no cluster has the id or name {text!r}; `logtopics clusters` lists them"
        )
    if len(matches) > 1:
        listed = ", ".join(matches[:_LISTED]) + ", …" * (len(matches) > _LISTED)
        raise LogtopicsError(f"{text!r} starts {len(matches)} clusters ({listed}); type more of it")
    return rows[matches[0]]
