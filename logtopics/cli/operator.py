"""`logtopics name`, `mute`, `unmute` and `forget`. A running daemon follows them at once."""

import math
import time
from collections.abc import Sequence
from typing import Any

import click

from logtopics.cli.options import config_option, state_option
from logtopics.cli.query_options import complete_cluster
from logtopics.durations import parse_duration
from logtopics.errors import LogtopicsError
from logtopics.tokens.shapes import WILDCARD
lazy from logtopics.cli.asking import directory_of, open_snapshot
lazy from logtopics.cli.terminal import visible
lazy from logtopics.queries.lookup import find_cluster
lazy from logtopics.queries.times import local_time, moment
lazy from logtopics.state import marks
lazy from logtopics.state.snapshot import Snapshot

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
    """Name a cluster, or a topic by its number.

    The name shows in queries and metrics, and stands for a cluster's id. An empty one removes it.

    \b
    Examples:
      logtopics name wx7sp5j disk-full
      logtopics name 12 "nightly backup"
    """
    new_name = new_name.strip()
    if len(new_name) > _NAME_LIMIT or not new_name.isprintable():
        raise LogtopicsError(f"that name will not do; use up to {_NAME_LIMIT} printable characters")
    with open_snapshot((), flags) as snapshot:
        found, current = _find_named(snapshot, cluster), snapshot.marks
        holders = [c for c, mark in current.items() if mark.name == new_name]
        if (
            taken := {*holders, new_name}
            & {*snapshot.clusters.ids, *snapshot.topics.ids} - found.keys()
        ):
            raise LogtopicsError(f"that name stands for {taken.pop()}; choose another")
    with marks.editing(directory_of(flags)) as connection:
        marks.write_name(connection, next(iter(found)), new_name or None)
    _confirm("named" if new_name else "unnamed", found)


@click.command()
@_clusters_argument
@click.option("--for", "duration", metavar="TIME", help="How long, as in 2h.  [default: for good]")
@click.option("--value", default="", metavar="TEXT", help="Only findings on this value.")
@state_option
@config_option
def mute(clusters: tuple[str, ...], duration: str | None, value: str, **flags: Any) -> None:
    """Keep clusters out of alerts, incidents and changes.

    A mute covers the template that it prints, and no more if the cluster grows. The messages are
    still counted.

    \b
    Examples:
      logtopics mute kk29zz7
      logtopics mute cc9657h --value fwupd-refresh.service --for 7d
    """
    try:
        until = math.ceil(time.time() + min(parse_duration(duration), 2**36)) if duration else 0
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--for") from None
    if not value.isprintable():
        raise click.BadParameter("it has unprintable characters", param_hint="--value")
    with open_snapshot((), flags) as snapshot:
        found = _find(snapshot, clusters)
        mutes = marks.read_mutes(snapshot.connection, snapshot.aliases)
        is_by_topic = snapshot.topics_are_clusters  # whose words are no template
    with marks.editing(directory_of(flags)) as connection:
        for cluster, template in found.items():
            others = [m for m in mutes.get(cluster, ()) if m.is_in_force and m.value != value]
            new = marks.Mute(WILDCARD if is_by_topic else template, value, until)
            marks.write_mutes(connection, cluster, [*others, new])
    scope = f"  only for {value}" * bool(value)
    scope += f"  until {local_time(moment(until))}" * bool(until)
    _confirm("muted", {cluster: template + scope for cluster, template in found.items()})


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
    with open_snapshot((), flags) as snapshot:
        found = _find(snapshot, clusters)
    with marks.editing(directory_of(flags)) as connection:
        for cluster in found:
            marks.write_mutes(connection, cluster, [])
    _confirm("unmuted", found)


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
    with open_snapshot((), flags) as snapshot:
        if snapshot.topics_are_clusters:
            raise LogtopicsError("with --engine lda there are no clusters to forget; use `mute`")
        found = _find(snapshot, clusters)
    with marks.editing(directory_of(flags)) as connection:
        for cluster in found:
            marks.forget(connection, cluster)
    _confirm("forgot", found)


def _find(snapshot: Snapshot, clusters: Sequence[str]) -> dict[str, str]:
    """Templates by id."""
    ids, templates, _ = snapshot.clusters
    return {ids[row]: templates[row] for row in (find_cluster(snapshot, c) for c in clusters)}


def _find_named(snapshot: Snapshot, topic: str) -> dict[str, str]:
    """A number is a topic's id, since no cluster's starts with a digit."""
    if not (topic.isdecimal() and snapshot.has_topics):
        return _find(snapshot, [topic])
    ids, summaries, _ = snapshot.topics
    if topic not in ids:
        raise LogtopicsError(f"no topic has the id {topic}; `logtopics topics` lists them")
    return {topic: summaries[ids.index(topic)]}


def _confirm(verb: str, found: dict[str, str]) -> None:
    for cluster, template in found.items():
        click.echo(f"{verb} {cluster}  {visible(template)}")
