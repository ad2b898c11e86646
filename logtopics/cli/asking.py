"""From a query's flags to the messages it is about, in a stored state or in files."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
import msgspec

from logtopics.cli.options import settings_from
from logtopics.queries.selection import Filters, Selection
from logtopics.state.location import state_directory
from logtopics.state.reader import copy_to_memory, has_writer, read_state
from logtopics.state.snapshot import Snapshot
lazy from logtopics.cli.files import files_to_read, open_pipeline, read_files, source_name
lazy from logtopics.queries.regrouping import regroup
lazy from logtopics.signals.values import tells_of_routine

_TERMINAL_ROWS = 40
_FOR_EVER = "10000w"


def directory_of(flags: dict[str, Any]) -> Path:
    return state_directory(settings_from(flags))


@contextmanager
def open_snapshot(
    files: Sequence[str],
    flags: dict[str, Any],
    is_slow: bool = False,
    baselines: Sequence[set[str]] = (),
    only_incidents: bool = False,
) -> Iterator[Snapshot]:
    """Of the files, or else of the state. A slow query gets a copy, and so holds nobody up.

    With `only_incidents`, files leave nothing in it that findings do not use.
    """
    if files:
        with _read_files(files, flags, baselines, only_incidents) as snapshot:
            yield snapshot
        return
    if flags.get("topics") or flags.get("seed") is not None:
        raise click.UsageError("--topics and --seed need a FILE to learn from; --topic filters")
    if flags.get("learn"):
        raise click.UsageError("--learn needs a FILE; a daemon has metrics.learning_period")
    directory = directory_of(flags)
    regroups = flags.get("cut") is not None or flags.get("distance")
    with read_state(directory) as connection:
        if is_slow or regroups:
            stored, connection = connection, copy_to_memory(connection)
            stored.rollback()
        snapshot = Snapshot(connection, has_writer(directory))
        snapshot.use_engine(flags.get("engine"))
        if regroups:
            regroup(snapshot, flags.get("cut"), flags.get("distance"))
        yield snapshot


def baseline_runs(files: Sequence[str], flags: dict[str, Any]) -> list[set[str]]:
    """For each good run, the names under which its messages will be counted."""
    if not flags["baseline"]:
        return []
    if not files or flags["since"] or flags["until"]:
        raise click.UsageError("--baseline compares whole files: --baseline good.log bad.log")
    settings, runs, seen = settings_from(flags), [], set[str]()
    for path in flags["baseline"]:
        own = {os.path.realpath(file): file for file in files_to_read([path], settings)}
        names = (os.fsencode(source_name(own[file])) for file in own.keys() - seen)
        runs.append({name.decode(errors="replace") for name in names})
        seen.update(own)
    return list(filter(None, runs))


def are_baselines(files: Sequence[str], flags: dict[str, Any]) -> bool:
    good, settings = list(flags["baseline"]), settings_from(flags)
    return len(files_to_read([*good, *files], settings)) == len(files_to_read(good, settings))


def filters_from(flags: dict[str, Any]) -> Filters:
    return Filters(**{name: flags[name] for name in Filters.__annotations__ if name in flags})


def select(snapshot: Snapshot, flags: dict[str, Any]) -> Selection:
    return Selection(snapshot, filters_from(flags))


def row_limit(limit: int | None, output_format: str) -> int | None:
    if limit is None and output_format == "table" and sys.stdout.isatty():
        return _TERMINAL_ROWS
    return limit or None


@contextmanager
def _read_files(
    files: Sequence[str], flags: dict[str, Any], baselines: Sequence[set[str]], only_incidents: bool
) -> Iterator[Snapshot]:
    if flags.get("state"):
        raise click.UsageError("give files or --state, not both; `scan --state` stores files")
    settings = settings_from(flags)
    limits = msgspec.structs.replace(settings.limits, retention=_FOR_EVER)
    if only_incidents:
        limits = msgspec.structs.replace(limits, examples=0)
    settings = msgspec.structs.replace(settings, limits=limits)
    paths = files_to_read([*flags.get("baseline", ()), *files], settings)
    known = set().union(*baselines)
    paths.sort(key=lambda path: source_name(path) not in known)
    with open_pipeline(settings, None, keeps_history=True, baseline=known) as pipeline:
        if pipeline.values and only_incidents:
            pipeline.values.is_wanted = tells_of_routine
        problem = read_files(pipeline, paths)
        pipeline.commit()
        yield Snapshot(pipeline.store.connection)
    if problem:  # after the answer, which covers what could be read

        def complain() -> None:
            raise problem

        click.get_current_context().call_on_close(complain)
