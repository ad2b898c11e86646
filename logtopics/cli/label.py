"""The `label` command."""

import sys
from typing import Any

import click

from logtopics.cli.options import model_options, settings_from
lazy from logtopics.cli.files import files_to_read, open_pipeline
lazy from logtopics.cli.label_output import write_final_labels, write_online_labels


@click.command()
@click.argument("file")
@click.option("--online", is_flag=True, help="Label on arrival, as the daemon would.")
@click.option("--values", is_flag=True, help="Add the line's text at each <*>.")
@model_options
def label(file: str, online: bool, values: bool, **flags: Any) -> None:
    """Print each line's cluster, template and topic as JSON.

    \b
    Examples:
      logtopics label app.log > labels.jsonl
      logtopics label --values app.log
      tail -F app.log | logtopics label --online -
    """
    settings = settings_from(flags)
    first, *others = files_to_read([file], settings)
    if others:
        raise click.BadParameter("it names several files; label one at a time", param_hint="FILE")
    with open_pipeline(settings, flags["state"], online=online) as pipeline:
        write = write_online_labels if online else write_final_labels
        write(pipeline, first, sys.stdout.buffer, values)
        if flags["state"]:
            pipeline.commit()
