"""The `report` command."""

import os
import sys
from collections.abc import Iterable
from typing import Any

import click

from logtopics.cli.options import cut_option
from logtopics.cli.query_options import files_argument, filter_options, state_options
from logtopics.errors import LogtopicsError


@click.command()
@files_argument
@click.option(
    "--output",
    "-o",
    type=click.Path(readable=False),
    metavar="FILE",
    help="Or - for standard output.  [default: logtopics-report.html]",
)
@filter_options
@cut_option
@click.option("--format", "output_format", type=click.Choice(["html", "json"]), default="html")
@state_options
def report(files: tuple[str, ...], output: str | None, output_format: str, **flags: Any) -> None:
    """Write a self-contained HTML report.

    It has the changes, a timeline, the topics, the dendrogram, and the clusters with example
    lines. --since says where the changes begin; the rest also shows the time before.

    \b
    Examples:
      logtopics report --since 02:10 --output incident.html
      logtopics report app.log
    """
    from logtopics.cli import asking, list_views, terminal
    from logtopics.report.content import content_of
    from logtopics.report.page import page_of

    output = output or ("-" if output_format == "json" else "logtopics-report.html")
    _spare(output, files)
    with asking.open_snapshot(files, flags, is_slow=True) as snapshot:
        _spare(output, [origin.source for origin in snapshot.origins])
        content = content_of(snapshot, asking.filters_from(flags))
        if not content.messages:
            raise LogtopicsError(list_views.why_empty(asking.select(snapshot, flags)))
    text = terminal.json_text(content) + "\n" if output_format == "json" else page_of(content)
    if output == "-":
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()
        return
    try:
        # Like the logs that it quotes, it is not for every user of the host.
        with open(output, "wb", opener=lambda path, mode: os.open(path, mode, 0o640)) as file:
            file.write(text.encode())
    except OSError as error:
        raise LogtopicsError(
            f"cannot write {output}: {error.strerror}; choose another --output"
        ) from None
    terminal.write(terminal.visible(f"Wrote {output}") + "\n")


def _spare(output: str, logs: Iterable[str]) -> None:
    if os.path.realpath(output) in set(map(os.path.realpath, logs)):
        raise LogtopicsError(f"{output} is one of the logs; choose another --output")
