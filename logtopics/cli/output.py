"""Writes what `--output` names."""

import os
from collections.abc import Iterable

from logtopics.errors import LogtopicsError
from logtopics.state.schema import FILE_NAME, LOCK_NAME


def spare(output: str, logs: Iterable[str]) -> None:
    """Refuse to write over a log that is being read, or over a state."""
    path = os.path.realpath(output)
    if path in set(map(os.path.realpath, logs)):
        raise LogtopicsError(f"{output} is one of the logs; choose another --output")
    if os.path.basename(path).startswith((FILE_NAME, LOCK_NAME)):
        raise LogtopicsError(f"{output} is the name of a state's file; choose another --output")


def write_file(output: str, text: str, mode: int = 0o666) -> None:
    try:
        with open(output, "wb", opener=lambda path, flags: os.open(path, flags, mode)) as file:
            file.write(text.encode())
    except OSError as error:
        raise LogtopicsError(f"cannot write {output}: {error.strerror}; check --output") from None
