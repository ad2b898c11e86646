"""The `report` command."""

import sys
from typing import Any

import click

from logtopics.cli.options import cut_option
from logtopics.cli.query_options import (
    baseline_option,
    files_argument,
    filter_options,
    learn_option,
    state_options,
)
from logtopics.errors import LogtopicsError
lazy from logtopics.cli import asking, incident_views, list_views, terminal
lazy from logtopics.cli.output import spare, write_file
lazy from logtopics.report.content import content_of
lazy from logtopics.report.page import page_of


@click.command()
@files_argument
@click.option(
    "--output",
    "-o",
    type=click.Path(readable=False),
    metavar="FILE",
    help="Or - for standard output.  [default: logtopics-report.html]",
)
@baseline_option
@learn_option
@filter_options
@cut_option
@click.option("--format", "output_format", type=click.Choice(["html", "json"]), default="html")
@state_options
def report(files: tuple[str, ...], output: str | None, output_format: str, **flags: Any) -> None:
    """Write a self-contained HTML report.

    It tells each incident as a story, and has a timeline, the changes, the topics, the clusters
    with their lines and values, and the dendrogram. --since says where the incidents and changes
    begin; the rest also shows the time before.

    \b
    Examples:
      logtopics report --since 02:10 --output incident.html
      logtopics report app.log
      logtopics report --baseline good-1/ --baseline good-2/ failed/
    """
    output = output or ("-" if output_format == "json" else "logtopics-report.html")
    spare(output, files)
    baselines = asking.baseline_runs(files, flags)
    if baselines and asking.are_baselines(files, flags):
        raise LogtopicsError("the baseline is the file itself; name two different logs")
    with asking.open_snapshot(files, flags, is_slow=True, baselines=baselines) as snapshot:
        spare(output, [origin.source for origin in snapshot.origins])
        content = content_of(snapshot, asking.filters_from(flags), baselines)
        if not content.messages:
            raise LogtopicsError(list_views.why_empty(asking.select(snapshot, flags)))
        if files and not baselines:
            content.note = incident_views.learning_note(snapshot)
    text = terminal.json_text(content) + "\n" if output_format == "json" else page_of(content)
    if output == "-":
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()
        return
    write_file(output, text, 0o640)  # like the logs that it quotes, it is not for every user
    terminal.write(terminal.visible(f"Wrote {output}") + "\n")
