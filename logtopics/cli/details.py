"""The queries that look closely: `show`, `explain` and `tree`."""

import os
import re
import sys
from itertools import chain, islice
from typing import Any

import click

from logtopics.cli.incidents import show_incident
from logtopics.cli.options import cut_option, format_option
from logtopics.cli.query_options import (
    baseline_option,
    complete_cluster,
    file_option,
    files_argument,
    filter_options,
    learn_option,
    limit_option,
    state_options,
    time_and_origin_options,
)
from logtopics.errors import LogtopicsError
lazy from logtopics.cli import asking, detail_views, list_views, terminal
lazy from logtopics.cli.progress import announce_compilation
lazy from logtopics.queries.detail import detail_of
lazy from logtopics.queries.explanation import explain_line
lazy from logtopics.queries.lookup import find_cluster
lazy from logtopics.queries.replay import FoundLine, lines_of
lazy from logtopics.queries.selection import Selection
lazy from logtopics.queries.tree import cluster_tree

_BLOCK = 1000  # lines written at a time


@click.command()
@click.argument("cluster", metavar="ID", shell_complete=complete_cluster)
@files_argument
@file_option
@click.option("--lines", is_flag=True, help="Print its lines from the logs still on disk.")
@click.option("--examples", type=click.IntRange(0), default=3, metavar="N", help="[default: 3]")
@baseline_option
@learn_option
@time_and_origin_options
@cut_option
@format_option("csv")
@state_options
def show(cluster: str, lines: bool, examples: int, output_format: str, **flags: Any) -> None:
    """Show one cluster or one incident in detail.

    A cluster has its history, examples and values, and an incident its findings. ID may be a name,
    a former id, or the start of either.

    \b
    Examples:
      logtopics show k3f
      logtopics show k3f --lines --since 02:10
      logtopics show k3f app.log
      logtopics show inc-7hq2xd
    """
    if re.fullmatch("inc-[a-z2-7]{1,6}", cluster):
        return show_incident(cluster, lines, output_format, flags)
    if flags["baseline"]:
        raise click.UsageError("--baseline goes with an incident's id; name the run as a FILE")
    if output_format == "csv" and not lines:
        raise click.UsageError("only --lines makes a list; add it, or use --format json")
    with asking.open_snapshot(flags["files"] + flags["more_files"], flags, lines) as snapshot:
        row, selection = find_cluster(snapshot, cluster), asking.select(snapshot, flags)
        if row not in selection.rows(snapshot.cluster_of_series):
            raise LogtopicsError(f"no message of {cluster} passes these filters; leave them out")
        if lines:
            return _print_lines(selection, row, output_format)
        answer = detail_of(selection, row, examples)
    if output_format == "json":
        return terminal.write_json(answer)
    screen = terminal.Screen()
    detail_views.show_detail(screen, answer, list_views.period_of(selection))
    screen.show()


@click.command()
@click.argument("line")
@files_argument
@file_option
@click.option("--source", default="", metavar="PATH", help="Apply this source's own settings.")
@format_option()
@state_options
def explain(line: str, source: str, output_format: str, **flags: Any) -> None:
    """Say how a line is read, and where it would land. Changes nothing.

    With - for LINE, it is read from standard input.

    \b
    Examples:
      logtopics explain 'Jan  5 02:10:07 web1 sshd[9]: Invalid user bo from 192.0.2.7'
      tail -1 app.log | logtopics explain - app.log
    """
    announce_compilation()
    text = sys.stdin.buffer.read().strip(b"\r\n") if line == "-" else os.fsencode(line)
    files = flags["files"] + flags["more_files"]
    with asking.open_snapshot(files, flags, is_slow=True) as snapshot:
        answer = explain_line(snapshot, text, source or "".join(files[:1]))
    if output_format == "json":
        return terminal.write_json(answer)
    screen = terminal.Screen()
    detail_views.show_explanation(screen, answer)
    screen.show()


@click.command()
@files_argument
@filter_options
@limit_option
@cut_option
@format_option()
@state_options
def tree(files: tuple[str, ...], limit: int | None, output_format: str, **flags: Any) -> None:
    """Print the dendrogram: what merges at what height.

    \b
    Examples:
      logtopics tree --program sshd
      logtopics tree --cut 0.3 app.log
    """
    with asking.open_snapshot(files, flags, is_slow=True) as snapshot:
        selection = asking.select(snapshot, flags)
        answer = cluster_tree(selection, asking.row_limit(limit, output_format))
        if output_format == "json":
            return terminal.write_json(answer)
        screen = terminal.Screen()
        if answer.roots:
            detail_views.show_tree(screen, answer)
        else:
            screen.text(list_views.why_empty(selection))
        screen.show()


def _print_lines(selection: Selection, row: int, output_format: str) -> None:
    announce_compilation()
    lines = lines_of(selection, row)
    first = list(islice(lines, 1))
    if not first:
        is_stored = selection.counts[selection.snapshot.cluster_of_series == row].any()
        why = "its lines are no longer on disk" if is_stored else "it has no line in that period"
        click.echo(f"logtopics: {why}", err=True)
    lines = chain(first, lines)
    if output_format == "csv":
        return terminal.write_csv(FoundLine.__struct_fields__, lines)
    if output_format == "json":
        return terminal.write_json_list("lines", lines)
    while block := list(islice(lines, _BLOCK)):
        terminal.write("".join(terminal.visible(line.text, tabs=True) + "\n" for line in block))
