"""The entry point. A command's module is imported only when that command is wanted."""

import atexit
import gc
import importlib
import logging
import os
import sys

import click

from logtopics.errors import LogtopicsError

# In the order of --help.
_COMMANDS = {
    "scan": "scan:scan",
    "label": "label:label",
    "run": "run:run",
    "incidents": "incidents:incidents",
    "changes": "changes:changes",
    "clusters": "lists:clusters",
    "show": "details:show",
    "topics": "lists:topics",
    "tree": "details:tree",
    "explain": "details:explain",
    "status": "lists:status",
    "report": "report:report",
    "name": "operator:name",
    "mute": "operator:mute",
    "unmute": "operator:unmute",
    "forget": "operator:forget",
    "export": "export:export",
    "tune": "tune:tune",
    "check-config": "run:check_config",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module, _, name = _COMMANDS[cmd_name].partition(":")
        command: click.Command = getattr(importlib.import_module(f"logtopics.cli.{module}"), name)
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="logtopics")
def logtopics() -> None:
    """Sort logs into clusters and topics, with no configuration.

    \b
    Examples:
      logtopics scan /var/log/syslog       what is in this file?
      logtopics incidents /var/log/syslog  what would have paged?
      logtopics run                        follow the logs, and serve /metrics
      logtopics changes --since 02:10      what is new, surging or gone quiet?
    """


def main() -> None:
    # Nothing here multiplies large matrices, and BLAS threads slow every start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and new shapes make many lasting objects, and few cycles.
    gc.set_threshold(200_000, 20, 20)
    atexit.register(gc.freeze)  # or the last collection would take a tenth of a second
    logging.basicConfig(format="logtopics: %(message)s")
    try:
        logtopics(prog_name="logtopics")
    except LogtopicsError as error:
        message = "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(error))
        sys.exit(f"logtopics: {message}")
    except OSError as error:  # such as a full disk under standard output
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or the flush at exit would fail again
        sys.exit(f"logtopics: {error.strerror}" + f": {error.filename!r}" * bool(error.filename))
