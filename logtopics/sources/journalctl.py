"""How journalctl is called."""

import io
import logging
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing
from typing import cast

from logtopics import globs
from logtopics.errors import LogtopicsError
from logtopics.sources.lines import Chunk, LineStream
from logtopics.sources.names import printable

JOURNAL_SOURCE = "journal"
CURE = "join the group systemd-journal, or name log files"
_FIELDS = "MESSAGE,PRIORITY,SYSLOG_IDENTIFIER,_COMM,_SYSTEMD_UNIT,_HOSTNAME"
_FOLDERS = ("/var/log/journal", "/run/log/journal")

_log = logging.getLogger(__name__)


def selection(directory: str | None) -> list[str]:
    # Without --merge, following skips the entries of earlier boots.
    return ["--merge", *([f"--directory={directory}"] if directory else [])]


def journal_files(directory: str | None) -> list[str]:
    """The journal's files, and the folders that they are in."""
    folders = [globs.escape(folder) for folder in ([directory] if directory else _FOLDERS)]
    below = (
        "",
        f"/{'[0-9a-f]' * 32}",
        "/*.journal",
        "/*.journal~",
        "/*/*.journal",
        "/*/*.journal~",
    )
    return [path for folder in folders for part in below for path in globs.expand(folder + part)]


def unreadable_files(directory: str | None) -> list[str]:
    """journalctl passes over these without a word."""
    denied = (f for f in journal_files(directory) if not os.access(f, os.R_OK, effective_ids=True))
    return [f"{printable(file)}: Permission denied" for file in denied]


def boots(directory: str | None) -> list[str]:
    """The ids of the boots that have entries."""
    with closing(Journalctl([*selection(directory), "--field=_BOOT_ID"])) as journalctl:
        listed = journalctl.output.readall().decode().split()
        if failure := journalctl.failure():
            raise LogtopicsError(failure)
    return listed


class Journalctl:
    """A running journalctl that prints one JSON object for each entry."""

    def __init__(self, arguments: list[str]) -> None:
        command = ["journalctl", "--quiet", "--all", "--output=json", f"--output-fields={_FIELDS}"]
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            self._process = subprocess.Popen(
                command + arguments,
                bufsize=0,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=self._errors,
                process_group=0,  # Ctrl-C is for us to handle
            )
        except OSError as error:
            self._errors.close()
            raise LogtopicsError(
                f"cannot run journalctl: {error.strerror}; install it, or name log files"
            ) from None
        self.output = cast(io.FileIO, self._process.stdout)

    def read_into(self, view: memoryview) -> int:
        """As much as fits: journalctl writes each entry by itself, which makes for tiny reads."""
        filled = 0
        while filled < len(view) and (count := self.output.readinto(view[filled:])):
            filled += count
        return filled

    def complaints(self) -> list[str]:
        """What it has said so far, such as that it passes over a damaged file."""
        said = os.pread(self._errors.fileno(), 1 << 16, 0).decode(errors="replace")
        return [printable(line.rstrip(".")) for line in said.strip().splitlines()]

    def failure(self) -> str | None:
        """Wait for the end, and say what went wrong, if anything did."""
        if not (status := self._process.wait()):
            return None
        return [f"journalctl ended with status {status}", *self.complaints()][-1]

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self.output.close()
        self._errors.close()


def read_journal(arguments: list[str], name: str, cure: str = CURE) -> Iterator[Chunk]:
    """Every entry that `arguments` select, once."""
    journalctl = Journalctl(arguments)
    try:
        yield from LineStream(journalctl.read_into)
        if failure := journalctl.failure():
            raise LogtopicsError(f"cannot read {name}: {failure}; {cure}")
        for complaint in journalctl.complaints():
            _log.warning("%s", complaint)
    finally:
        journalctl.close()
