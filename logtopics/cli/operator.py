"""`logtopics name`, `mute`, `unmute` and `forget`. A running daemon follows them at once."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from logtopics.cli.options import config_option, state_option
from logtopics.cli.query_options import complete_cluster
from logtopics.errors import LogtopicsError

if TYPE_CHECKING:
    from logtopics.state.snapshot import Snapshot

_NAME_LIMIT = 80

_clusters_argument = click.argument(
    "clusters", nargs=-1, required=True, metavar="ID...", shell_complete=complete_cluster
)


@click.command()
@click.argument("cluster", metavar="ID", shell_complete=complete_cluster)
@click.argument("new_name", metavar="NAME")
@state_option
@config_option
def name(cluster: str, new_name: str, **flags: Any) -> None:
    """Name a cluster.

    The name shows in queries and metrics, and stands for the id. An empty one removes it.

    \b
    Example:
      logtopics name kk29zz7 nightly-backup
    """
    new_name = new_name.strip()
    if len(new_name) > _NAME_LIMIT or not new_name.isprintable():
        raise LogtopicsError(f"that name will not do; use up to {_NAME_LIMIT} printable characters")
    _mark([cluster], flags, "named" if new_name else "unnamed", name=new_name or None)


@click.command()
@_clusters_argument
@state_option
@config_option
def mute(clusters: tuple[str, ...], **flags: Any) -> None:
    """Keep clusters out of alerts and changes.

    Their messages are still counted.

    \b
    Example:
      logtopics mute kk29zz7
    """
    _mark(clusters, flags, "muted", muted=True)


@click.command()
@_clusters_argument
@state_option
@config_option
def unmute(clusters: tuple[str, ...], **flags: Any) -> None:
    """Let muted clusters alert again.

    \b
    Example:
      logtopics unmute kk29zz7
    """
    _mark(clusters, flags, "unmuted", muted=False)


@click.command()
@_clusters_argument
@state_option
@config_option
def forget(clusters: tuple[str, ...], **flags: Any) -> None:
    """Drop clusters, so that they are new if they come again.

    Their examples, names and mutes go too, and their past messages count as overflow.

    \b
    Example:
      logtopics forget kk29zz7
    """
    from logtopics.cli.asking import directory_of, open_snapshot
    from logtopics.state import marks

    with open_snapshot((), flags) as snapshot:
        if snapshot.topics_are_clusters:
            raise LogtopicsError("with --engine lda there are no clusters to forget; use `mute`")
        found = _find(snapshot, clusters)
    with marks.editing(directory_of(flags)) as connection:
        for cluster in found:
            marks.forget(connection, cluster)
    _confirm("forgot", found)


def _mark(clusters: Sequence[str], flags: dict[str, Any], verb: str, **change: Any) -> None:
    from logtopics.cli.asking import directory_of, open_snapshot
    from logtopics.state import marks

    with open_snapshot((), flags) as snapshot:
        found, current = _find(snapshot, clusters), snapshot.marks
        holders = [c for c, mark in current.items() if mark.name == change.get("name", "")]
        taken = {*holders, change.get("name")} & set(snapshot.clusters.ids) - found.keys()
        if change.get("name") and taken:
            raise LogtopicsError(f"that name stands for {taken.pop()}; choose another")
    with marks.editing(directory_of(flags)) as connection:
        for cluster in found:
            mark = current.get(cluster, marks.Mark())._replace(**change)
            marks.write_mark(connection, cluster, mark)
    _confirm(verb, found)


def _find(snapshot: "Snapshot", clusters: Sequence[str]) -> dict[str, str]:
    """Templates by id."""
    from logtopics.queries.lookup import find_cluster

    ids, templates, _ = snapshot.clusters
    return {ids[row]: templates[row] for row in (find_cluster(snapshot, c) for c in clusters)}


def _confirm(verb: str, found: dict[str, str]) -> None:
    from logtopics.cli.terminal import visible

    for cluster, template in found.items():
        click.echo(f"{verb} {cluster}  {visible(template)}")
