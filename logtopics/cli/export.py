"""`logtopics export`."""

import json
from typing import Any

import click
lazy import msgspec

from logtopics.cli.options import config_option, reading_options, state_option
from logtopics.cli.query_options import files_argument
lazy from logtopics.cli.asking import open_snapshot
lazy from logtopics.cli.output import spare, write_file
lazy from logtopics.clusters.catalogue import Catalogue, read_catalogue
lazy from logtopics.queries.catalogue import catalogue_of


@click.command()
@files_argument
@click.option("--output", "-o", metavar="FILE", help="[default: standard output]")
@state_option
@config_option
@reading_options
def export(files: tuple[str, ...], output: str | None, **flags: Any) -> None:
    """Write a catalogue of clusters and topics for a fleet.

    Hosts that run with it give the same ids to the same messages, and do not alert on what it
    holds. It has templates, names and mutes, and no example lines.

    \b
    Examples:
      logtopics export --output catalogue.json
      logtopics run --catalogue catalogue.json
    """
    with open_snapshot(files, flags, is_slow=True) as snapshot:
        if output:
            spare(output, [*files, *(origin.source for origin in snapshot.origins)])
        own = snapshot.settings.catalogue
        catalogue = catalogue_of(snapshot, read_catalogue(own) if own else Catalogue())
    encoded = msgspec.json.format(msgspec.json.encode(catalogue)).decode()
    text = "".join(c if c.isprintable() or c == "\n" else _escaped(c) for c in encoded) + "\n"
    if not output:
        click.echo(text.encode(), nl=False)
        return
    write_file(output, text)


def _escaped(character: str) -> str:
    """What a reviewer could not see, or a terminal might obey."""
    return json.dumps(character)[1:-1]
