"""The `incidents` command."""

from typing import Any

import click

from logtopics.cli.options import format_option, settings_from
from logtopics.cli.query_options import (
    baseline_option,
    files_argument,
    filter_options,
    learn_option,
    limit_option,
    state_options,
)
lazy from logtopics.cli import asking, incident_views, list_views, terminal
lazy from logtopics.queries.incidents import find_incident, list_incidents

_FIELDS = "id start noticed end host level summary".split()


@click.command()
@files_argument
@baseline_option
@learn_option
@filter_options
@limit_option
@format_option("csv")
@state_options
def incidents(files: tuple[str, ...], limit: int | None, output_format: str, **flags: Any) -> None:
    """List the incidents: what has paged, or would have.

    Files are replayed by their messages' times, through the daemon's own detector.

    \b
    Examples:
      logtopics incidents --since 7d
      logtopics incidents /var/log/syslog*
      logtopics incidents --baseline good-1/ --baseline good-2/ failed/
    """
    screen = terminal.Screen()
    baselines = asking.baseline_runs(files, flags)
    if files and not flags["topic"] and settings_from(flags).engine == "both":
        flags["engine"] = "dendrogram"  # topics would change nothing
    with asking.open_snapshot(files, flags, baselines=baselines, only_incidents=True) as snapshot:
        answer = list_incidents(asking.select(snapshot, flags), baselines)
        everything = asking.select(snapshot, flags | {"since": None, "until": None})
        note = "" if everything.messages else list_views.why_empty(everything)
        if files and not (baselines or note):
            note = incident_views.learning_note(snapshot)
    if baselines and asking.are_baselines(files, flags):  # so it seemed to have logged nothing
        answer.incident_count, answer.incidents = 0, []
    answer.incidents = answer.incidents[-(asking.row_limit(limit, output_format) or 0) :]
    if output_format == "json":
        return terminal.write_json(answer)
    if output_format == "csv":
        return terminal.write_csv(_FIELDS, answer.incidents)
    incident_views.show_incidents(screen, answer, note)
    screen.show()


def show_incident(text: str, lines: bool, output_format: str, flags: dict[str, Any]) -> None:
    """What `show` does with an incident's id."""
    if lines or output_format == "csv":
        raise click.UsageError("--lines and csv are for a cluster; name one of the incident's")
    files = flags["files"] + flags["more_files"]
    baselines = asking.baseline_runs(files, flags)
    with asking.open_snapshot(files, flags, baselines=baselines) as snapshot:
        answer = find_incident(snapshot, text, baselines)
    if output_format == "json":
        return terminal.write_json(answer)
    screen = terminal.Screen()
    incident_views.show_incident(screen, answer)
    screen.show()
