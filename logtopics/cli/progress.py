"""Tells a person at a terminal that long work is going on."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from numba.core import event
lazy from rich.console import Console
lazy from rich.progress import Progress

_LARGE = 20_000_000  # bytes; less is read before a bar could be seen


class _CompileNotice(event.Listener):  # type: ignore[misc]
    said = False

    def on_start(self, _: Any) -> None:
        if not self.said:
            self.said = True
            print("logtopics: compiling what this command needs, once only", file=sys.stderr)

    def on_end(self, _: Any) -> None:
        pass


@cache
def announce_compilation() -> None:
    event.register("numba:compile", _CompileNotice())


@contextmanager
def reading_progress(total: int) -> Iterator[Callable[[int], None] | None]:
    """Yields a function to call with each number of bytes read, if there is anything to show."""
    if total < _LARGE or not sys.stderr.isatty():
        yield None
        return
    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task("Reading", total=total)
        yield lambda count: progress.advance(task, count)
