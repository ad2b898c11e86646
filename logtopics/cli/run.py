"""The daemon's commands."""

import logging
from pathlib import Path
from typing import Any

import click

from logtopics.cli.options import model_options, settings_from
from logtopics.service.signals import Signals
lazy from logtopics.cli.progress import announce_compilation
lazy from logtopics.clusters.catalogue import read_catalogue
lazy from logtopics.service.daemon import serve
lazy from logtopics.settings import SYSTEM_CONFIG, load_settings
lazy from logtopics.sources.host import named_sources
lazy from logtopics.sources.names import printable


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--listen", metavar="HOST:PORT", help="For /metrics.  [default: 127.0.0.1:9744]")
@click.option("--journal", is_flag=True, default=None, help="Follow the systemd journal too.")
@model_options
def run(paths: tuple[str, ...], **flags: Any) -> None:
    """Follow logs as a daemon, and serve /metrics.

    A PATH is a file, a folder, a quoted glob or a named pipe, and need not exist yet; - is
    standard input. With none, the sources are those of --config, or else this host's own logs.
    SIGHUP reloads the settings.

    \b
    Examples:
      logtopics run
      logtopics run '/var/log/nginx/*.log' --journal
      kubectl logs -f app | logtopics run -
    """
    signals = Signals()
    settings_from(flags)  # a mistake is reported before the slow imports

    logging.getLogger("logtopics").setLevel(logging.INFO)
    announce_compilation()
    serve(paths, lambda: settings_from(flags), signals)


@click.command("check-config")
@click.argument("file", required=False, type=click.Path(path_type=Path))
@click.option("--config", type=click.Path(path_type=Path), metavar="FILE", help="The same as FILE.")
def check_config(file: Path | None, config: Path | None) -> None:
    """Check a settings file, and say what it would follow.

    Without FILE, the service's settings are checked.
    """
    path = file or config or SYSTEM_CONFIG
    settings = load_settings(path)
    if settings.catalogue:
        read_catalogue(settings.catalogue)
    sources = ", ".join(named_sources((), settings)) or "the host's own logs"
    click.echo(printable(f"{path} is valid; it follows {sources}"))
