"""Runs files through a pipeline once, for every command that takes them."""

import gc
import os
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from logtopics.cli.progress import announce_compilation, reading_progress
from logtopics.errors import LogtopicsError
from logtopics.mining.feeding import Split, feed_file
from logtopics.mining.pipeline import Pipeline
from logtopics.scanner.scanner import Batch
from logtopics.settings import Settings
from logtopics.sources.names import printable
from logtopics.sources.once import Progress, expand, host_logs
from logtopics.sources.pipes import STDIN, STDIN_SOURCE
from logtopics.state.writer import Store
lazy from logtopics.signals.keeper import Keeper  # a plain scan starts sooner without it


@contextmanager
def open_pipeline(
    settings: Settings,
    state: str | None,
    online: bool = False,
    keeps_history: bool = False,
    baseline: Collection[str] = (),
) -> Iterator[Pipeline]:
    """On the state directory if one is given, and else in memory."""
    announce_compilation()
    if not state:  # retention protects a disk, and would only hide the older of two files
        settings = replace(settings, limits=replace(settings.limits, retention="99999d"))
    store = Store.open(Path(state).expanduser()) if state else Store.in_memory()
    try:
        pipeline = Pipeline(settings, store, online, keeps_history or bool(state))
        if pipeline.ledger.lines:
            _say(f"adding to the {pipeline.ledger.lines:,} lines already counted in {state}")
        if keeps_history or state:
            pipeline.observers.append(Keeper(pipeline, baseline))
        pipeline.tidy()
        gc.freeze()  # what has been imported stays, and need not be searched for cycles
        yield pipeline
    finally:
        store.close()


def files_to_read(paths: Sequence[str], settings: Settings) -> list[str]:
    """With no paths: the configured sources, or else the host's own logs."""
    paths = paths or [source.path for source in settings.sources]
    if paths:
        return expand(paths, settings)
    files = host_logs(settings)
    _say(f"reading {', '.join(files)}")
    return files


def read_files(pipeline: Pipeline, files: Sequence[str]) -> LogtopicsError | None:
    """Read and finish. If a file breaks off, what came before counts, and the error is returned."""
    problem = None
    with reading_progress(sum(os.path.getsize(f) for f in files if os.path.isfile(f))) as advance:
        for file in files:
            lines_before = pipeline.ledger.lines
            try:
                for _ in batches_of(pipeline, file, advance):
                    pass
            except LogtopicsError as error:
                if pipeline.ledger.lines == lines_before:
                    raise
                problem = error
        pipeline.finish()
    for doubt, sources in pipeline.scanner.doubts.items():
        names = [*map(os.path.basename, sources[:3]), "…"][: len(sources)]
        _say(f"{printable(', '.join(names))}: {doubt}")
    return problem


def source_name(file: str) -> str:
    return (
        os.path.abspath(file) if os.path.isfile(file) else STDIN_SOURCE if file == STDIN else file
    )


def batches_of(
    pipeline: Pipeline, file: str, advance: Progress | None, split: Split | None = None
) -> Iterator[Batch]:
    return (batch for _, batch in feed_file(pipeline, file, source_name(file), advance, split))


def _say(text: str) -> None:
    print(f"logtopics: {text}", file=sys.stderr)
