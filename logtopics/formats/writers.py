"""Reads what an envelope says about the writer of a line."""

import re
from typing import NamedTuple

from logtopics.scanner.kernels.envelopes import CONTAINER, DOUBTFUL, REWRITTEN
from logtopics.scanner.kernels.records import FIELD
from logtopics.tokens.levels import INFO, LEVEL_WORDS, parse_level
from logtopics.tokens.outcomes import Outcomes
from logtopics.tokens.vocabulary import is_common

_NAME_LIMIT = 100
_HOST = re.compile(r"\w[\w.:@/-]*")
_WITHOUT_PID = {"kernel", "sudo", "su", "systemd", "cron", "root", "audit"}


class Writer(NamedTuple):
    host: str = ""
    program: str = ""
    unit: str = ""
    level: int | None = None


def printable_name(name: str) -> str:
    name = "".join(filter(str.isprintable, name[:_NAME_LIMIT]))
    return "" if name == "-" else name


def read_writer(kind: int, raw: bytes, outcomes: Outcomes) -> Writer | None:
    """None if the text only looks like an envelope, as "INFO main:" does."""
    text = raw.decode(errors="ignore")
    if kind == CONTAINER:
        return Writer()
    if kind == REWRITTEN:
        fields = text.split(chr(FIELD))
        if len(fields) != 4:
            return None
        level = parse_level(fields[3])
        # The journal gives priority 6 to whatever a service prints, errors included.
        is_default = level == INFO and fields[3] == "6"
        host, program, unit = map(printable_name, fields[:3])
        return Writer(host, program, unit, None if is_default else level)
    host, _, tag = text.partition(" ")
    program, has_pid = tag[:-1], tag.endswith("[")
    if not program or not _HOST.fullmatch(host) or host.endswith(":"):
        return None
    if host.lower() in LEVEL_WORDS and (host.isupper() or not has_pid):
        return None
    if not has_pid and program.upper() == program and program.lower() in LEVEL_WORDS:
        return None
    if kind == DOUBTFUL and not has_pid and program not in _WITHOUT_PID:
        is_wording = is_common(host) and is_common(program)
        if is_wording or outcomes.in_word(program) or host.isdigit():
            return None
    return Writer(printable_name(host), printable_name(program))
