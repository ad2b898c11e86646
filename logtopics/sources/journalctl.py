"""How journalctl is called."""

import io
import subprocess
import tempfile
from collections.abc import Iterator
from typing import cast

from logtopics.errors import LogtopicsError
from logtopics.sources.lines import Chunk, LineStream

JOURNAL_SOURCE = "journal"
CURE = "join the group systemd-journal, or name log files"
_FIELDS = "MESSAGE,PRIORITY,SYSLOG_IDENTIFIER,_COMM,_SYSTEMD_UNIT,_HOSTNAME"


def selection(directory: str | None) -> list[str]:
    # Without --merge, following skips the entries of earlier boots.
    return ["--merge", *([f"--directory={directory}"] if directory else [])]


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

    def read_into(self, view: memoryview) -> int | None:
        """As much as fits: journalctl writes each entry by itself, which makes for tiny reads."""
        filled, count = 0, None
        while filled < len(view) and (count := self.output.readinto(view[filled:])):
            filled += count
        return filled or count

    def failure(self) -> str | None:
        """Wait for the end, and say what went wrong, if anything did."""
        if not (status := self._process.wait()):
            return None
        self._errors.seek(0)
        said = self._errors.read().decode(errors="replace").strip().splitlines()
        return said[-1].rstrip(".") if said else f"journalctl ended with status {status}"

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
    finally:
        journalctl.close()
