"""Runs the installed command."""

import json
import os
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.daemon import LOGTOPICS

SAMPLE = Path(__file__).parents[2] / "examples/syslog.log"
START = datetime(2024, 5, 6, tzinfo=UTC)


def environment(**given):
    inherited = {k: v for k, v in os.environ.items() if k not in ("COLUMNS", "NO_COLOR")}
    return inherited | {"TZ": "UTC", "TERM": "xterm"} | given


def attempt(*arguments, prefix=(), stdin=None, **env):
    command = [*prefix, LOGTOPICS, *map(str, arguments)]
    return subprocess.run(
        command, input=stdin, capture_output=True, text=True, env=environment(**env)
    )


def run(*arguments, **options):
    result = attempt(*arguments, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def ask(*arguments, **options):
    return json.loads(run(*arguments, "--format", "json", **options))


def refusal(*arguments, **options):
    """The one line with which a command fails."""
    result = attempt(*arguments, **options)
    assert result.returncode == 1 and not result.stdout
    (line,) = result.stderr.splitlines()
    return line


def stamped(minutes, text, program="app", host="web1"):
    return f"{(START + timedelta(minutes=minutes)).isoformat()} {host} {program}[7]: {text}"


def write_log(path, lines):
    path.write_text("".join(line + "\n" for line in lines))
    return path


def state_of(folder, lines, *flags):
    """The flag that names a state made from these lines."""
    run("scan", write_log(folder / "app.log", lines), "--state", folder / "state", *flags)
    return f"--state={folder / 'state'}"


def only(rows, text):
    (row,) = (row for row in rows if text in row["template"])
    return row
