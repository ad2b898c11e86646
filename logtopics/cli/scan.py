"""The `scan` command."""

import shlex
from typing import Any

import click

from logtopics.cli.options import format_option, model_options, settings_from
from logtopics.cli.query_options import files_argument
lazy from logtopics.cli import list_views, lists, terminal
lazy from logtopics.cli.files import files_to_read, open_pipeline, read_files
lazy from logtopics.queries.clusters import list_clusters
lazy from logtopics.queries.selection import Filters, Selection
lazy from logtopics.queries.topics import list_topics
lazy from logtopics.state.snapshot import Snapshot


@click.command()
@files_argument
@format_option("csv")
@model_options
def scan(files: tuple[str, ...], output_format: str, **flags: Any) -> None:
    """Read files once, and print their clusters and topics.

    A FILE may be compressed, a folder, or - for standard input. With none, this host's own logs
    are read. Nothing is stored unless --state is given.

    \b
    Examples:
      logtopics scan /var/log/syslog
      journalctl -b | logtopics scan -
      logtopics scan --state incident/ old-logs/
    """
    settings = settings_from(flags)
    paths = files_to_read(files, settings)
    with open_pipeline(settings, flags["state"]) as pipeline:
        problem = read_files(pipeline, paths)
        pipeline.commit()
        again = ["--state", flags["state"]] if flags["state"] else files or paths
        _print(Snapshot(pipeline.store.connection), output_format, shlex.join(again))
    if problem:
        raise problem


def _print(snapshot: Snapshot, output_format: str, again: str) -> None:
    selection = Selection(snapshot, Filters())
    clusters, topics = list_clusters(selection), list_topics(selection)
    if output_format == "json":
        totals = {name: getattr(clusters, name) for name in ("lines", "messages", "overflow")}
        lists_of = {"clusters": clusters.clusters, "topics": topics.topics}
        return terminal.write_json({**totals, "cut_lines": snapshot.cut_lines, **lists_of})
    if output_format == "csv":
        return terminal.write_csv(lists.CLUSTER_FIELDS, clusters.clusters)
    screen = terminal.Screen()
    if clusters.messages:
        again = again if len(again) < 60 and again != "-" else "FILE"
        hint = f"Next: `logtopics clusters {again}`; likewise changes, report and show ID."
        list_views.show_scan(screen, clusters, topics, snapshot.topics_are_clusters)
        screen.line()
        screen.text(hint, "dim")
    else:
        screen.text(list_views.why_empty(selection))
    screen.show()
