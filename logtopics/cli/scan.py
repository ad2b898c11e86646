"""The `scan` command."""

from typing import Any

import click

from logtopics.cli.options import format_option, model_options, settings_from


@click.command()
@click.argument("files", nargs=-1)
@format_option()
@model_options
def scan(files: tuple[str, ...], output_format: str, **flags: Any) -> None:
    """Read files once, and print their clusters and topics."""
    from logtopics.cli.files import files_to_read, open_pipeline, read_files

    settings = settings_from(flags)
    paths = files_to_read(files, settings)
    with open_pipeline(settings, flags["state"]) as pipeline:
        problem = read_files(pipeline, paths)
        pipeline.commit()
        print(pipeline.ledger.lines)
    if problem:
        raise problem
