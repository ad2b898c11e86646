"""Flags that the queries share."""

from collections.abc import Callable
from contextlib import suppress

import click
from click.shell_completion import CompletionItem

from logtopics.cli.options import (
    Decorator,
    config_option,
    distance_option,
    engine_option,
    reading_options,
    seed_option,
    state_option,
    topics_option,
)
from logtopics.errors import LogtopicsError
lazy from logtopics.cli.asking import open_snapshot
lazy from logtopics.cli.terminal import visible

_LEVELS = ("debug", "info", "notice", "warning", "error", "critical")


def _all_of(*options: Decorator) -> Decorator:
    def decorate(command: Callable) -> Callable:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _name_option(field: str) -> Decorator:
    return click.option(f"--{field}", multiple=True, metavar="NAME", help=f"A {field}, or a glob.")


def complete_cluster(
    context: click.Context, _: click.Parameter, start: str
) -> list[CompletionItem]:
    with suppress(LogtopicsError), open_snapshot((), context.params) as snapshot:
        ids, templates, _rows = snapshot.clusters
        names = [(mark.name, cluster) for cluster, mark in snapshot.marks.items() if mark.name]
        return [
            CompletionItem(visible(word), help=visible(about[:80]))
            for word, about in (*names, *zip(ids, templates, strict=True))
            if word.startswith(start)
        ]
    return []


files_argument = click.argument(
    "files", nargs=-1, type=click.Path(readable=False), metavar="[FILE]..."
)
file_option = click.option(
    "--file",
    "more_files",
    multiple=True,
    type=click.Path(readable=False),
    metavar="FILE",
    help="The same as FILE.",
)
baseline_option = click.option(
    "--baseline",
    multiple=True,
    type=click.Path(readable=False),
    metavar="PATH",
    help="A good run to compare FILE with: a file or a folder. Repeat it for several.",
)
learn_option = click.option(
    "--learn", metavar="TIME", help="How much of FILE to learn from first.  [default: 1h]"
)
limit_option = click.option(
    "--limit",
    "-n",
    type=click.IntRange(0),
    metavar="N",
    help="Rows to print; 0 is all.  [default: 40 on a terminal]",
)
state_options = _all_of(
    state_option,
    config_option,
    engine_option,
    distance_option,
    topics_option,
    seed_option,
    reading_options,
)
time_and_origin_options = _all_of(
    click.option("--since", metavar="TIME", help="2h, yesterday, 02:10 or 2030-01-31T02:10."),
    click.option("--until", metavar="TIME", help="The end of the period."),
    click.option(
        "--level",
        type=click.Choice(_LEVELS, case_sensitive=False),
        metavar="LEVEL",
        help=f"This level or worse: {', '.join(_LEVELS)}.",
    ),
    *map(_name_option, ("program", "host", "source", "namespace", "workload", "container")),
)
filter_options = _all_of(
    time_and_origin_options,
    click.option("--topic", multiple=True, type=click.IntRange(0), metavar="ID", help="A topic."),
    click.option("--text", "--grep", metavar="TEXT", help="Text in the template or in a value."),
)
