"""Reads what an envelope says about the writer of a line."""

import re
from typing import NamedTuple

from logtopics.formats.codes import BARE, CONTAINER, DOUBTFUL, FIELD, REWRITTEN, SYSLOG_3164
from logtopics.tokens.levels import ERROR, INFO, LEVEL_WORDS, parse_level, transport_level
from logtopics.tokens.outcomes import Outcomes
from logtopics.tokens.vocabulary import is_common

_NAME_LIMIT = 100
_HOST = re.compile(r"\w[\w.:@/-]*(?<!:)")
_WITHOUT_PID = {"kernel", "sudo", "su", "systemd", "cron", "root", "audit"}


class Writer(NamedTuple):
    host: str = ""
    program: str = ""
    unit: str = ""
    level: int | None = None
    is_own_level: bool = False  # stated by the application, not by a transport


def printable_name(name: str) -> str:
    name = "".join(filter(str.isprintable, name[:_NAME_LIMIT]))
    return "" if name == "-" else name


def read_writer(kind: int, raw: bytes, outcomes: Outcomes) -> Writer | None:
    """None if the text only looks like an envelope, as "INFO main:" does."""
    text = raw.decode(errors="backslashreplace")
    if kind == CONTAINER:
        return Writer()
    if kind == REWRITTEN:
        fields = text.split(chr(FIELD))
        return structured_writer(*fields) if len(fields) in (4, 7) else None
    host, _, tag = text.partition(" ")
    program, has_pid = tag[:-1], tag.endswith("[")
    if not program or not is_syslog(kind, host, program, has_pid, outcomes):
        return None
    return Writer(printable_name(host), printable_name(program))


def structured_writer(
    host: str,
    program: str,
    unit: str,
    level_text: str,
    level_key: str = "",
    time_key: str = "",
    journal_key: str = "",
) -> Writer:
    """From the fields of an object, and the keys that tell which kind of object it is."""
    level = parse_level(level_text, level_key)
    is_priority = level_key == "PRIORITY"
    if is_priority:
        is_stderr = level == ERROR and journal_key.startswith("CONTAINER")
        level = None if is_stderr else transport_level(level)
    elif time_key == "@t" and not level_key:  # CLEF leaves out Information
        level = INFO
    names = printable_name(host), printable_name(program), printable_name(unit)
    return Writer(*names, level, level is not None and not is_priority)


def is_syslog(kind: int, host: str, program: str, has_pid: bool, outcomes: Outcomes) -> bool:
    """Whether two words after a time are syslog's host and tag. `kind` says whose time it is."""
    if not _HOST.fullmatch(host) or program.startswith("%"):
        return False
    if host.lower() in LEVEL_WORDS and (host.isupper() or not has_pid):
        return False
    if " " in program:
        return kind == SYSLOG_3164 and (has_pid or not is_common(program.split()[0]))
    if has_pid or kind == BARE:
        return has_pid
    if program.isupper() and program.lower() in LEVEL_WORDS:
        return False
    if kind == DOUBTFUL and program not in _WITHOUT_PID:
        is_wording = is_common(host) and is_common(program)
        return not (is_wording or outcomes.in_word(program) or host.isdigit())
    return True
