"""What to read: the sources that the user names, or else the host's own logs."""

import os
from collections.abc import Sequence
from itertools import chain

from logtopics.errors import LogtopicsError
from logtopics.settings import Settings
from logtopics.sources.journalctl import JOURNAL_SOURCE, read_journal, selection
from logtopics.sources.names import is_excluded

# Each row holds every message once. Files such as kern.log only repeat a part of them.
SYSLOG_LAYOUTS = (
    ("/var/log/syslog", "/var/log/auth.log"),
    ("/var/log/messages", "/var/log/secure", "/var/log/maillog", "/var/log/cron"),
    ("/var/log/system.log",),
)


def named_sources(paths: Sequence[str], settings: Settings) -> list[str]:
    """What the command line or else the settings ask for. Nothing means the host's own logs."""
    names = list(paths) or [source.path for source in settings.sources]
    if settings.input.journal or (settings.input.journal_directory and not names):
        names.append(JOURNAL_SOURCE)
    return list(dict.fromkeys(names))


def is_host_choice(names: Sequence[str]) -> bool:
    return bool(names) and set(names) <= {JOURNAL_SOURCE, *chain(*SYSLOG_LAYOUTS)}


def host_logs(settings: Settings) -> list[str]:
    """The journal or else the syslog files; never both, as one is a copy of the other."""
    if _journal_has_entries(settings.input.journal_directory):
        return [JOURNAL_SOURCE]
    for layout in SYSLOG_LAYOUTS:
        readable = [path for path in layout if os.access(path, os.R_OK)]
        wanted = [path for path in readable if not is_excluded(path, settings.input.exclude_paths)]
        if layout[0] in readable and wanted:
            return wanted
    raise LogtopicsError(
        "found neither a readable journal nor a readable syslog file; "
        "name a log file, or join the group adm or systemd-journal"
    )


def _journal_has_entries(directory: str | None) -> bool:
    # A user's own journal is always readable, but it is not the host's log.
    scope = selection(directory) if directory else ["--system"]
    try:
        return bool(list(read_journal([*scope, "--lines=1"], "the journal")))
    except LogtopicsError:
        return False
