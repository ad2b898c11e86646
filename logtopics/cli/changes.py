"""The `changes` command."""

from typing import Any

import click

from logtopics.cli.options import cut_option, format_option
from logtopics.cli.query_options import (
    baseline_option,
    files_argument,
    filter_options,
    limit_option,
    state_options,
)
from logtopics.errors import LogtopicsError
lazy from logtopics.cli import asking, list_views, terminal
lazy from logtopics.cli.changes_view import show_changes
lazy from logtopics.queries.changes import changes_from_baselines, changes_in

_FIELDS = "kind id count expected level program first_seen last_seen why template".split()


@click.command()
@files_argument
@baseline_option
@click.option("--muted", is_flag=True, help="List muted clusters too.")
@filter_options
@limit_option
@cut_option
@format_option("csv")
@state_options
def changes(
    files: tuple[str, ...],
    muted: bool,
    limit: int | None,
    output_format: str,
    **flags: Any,
) -> None:
    """List what is new, surging, slow or gone quiet.

    Incidents come first, and the rest is folded. Without --since, the period is the last hour, or
    the last quarter of a history under four hours.

    \b
    Examples:
      logtopics changes --since 02:10
      logtopics changes --since 2h --level warning app.log
      logtopics changes --baseline good.log bad.log
    """
    baselines, folds = asking.baseline_runs(files, flags), limit is None
    if baselines and asking.are_baselines(files, flags):
        raise LogtopicsError("the baseline is the file itself; name two different logs")
    with asking.open_snapshot(files, flags, baselines=baselines) as snapshot:
        filters = asking.filters_from(flags)
        if baselines:
            answer = changes_from_baselines(snapshot, filters, baselines, muted, folds)
        else:
            answer = changes_in(snapshot, filters, muted)
        selection = asking.select(snapshot, flags | {"since": None, "until": None})
        if not selection.messages:
            answer.note = list_views.why_empty(selection)
    answer.changes = answer.changes[: asking.row_limit(limit, output_format)]
    if output_format == "json":
        return terminal.write_json(answer)
    if output_format == "csv":
        return terminal.write_csv(_FIELDS, answer.changes)
    screen = terminal.Screen()
    show_changes(screen, answer, flags["baseline"], folds)
    screen.show()
