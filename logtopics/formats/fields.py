"""What the keys of structured logs mean, and the reading of logfmt and W3C rows."""

import re
from collections.abc import Sequence

from logtopics.formats import codes
from logtopics.formats.headers import Header
from logtopics.formats.table import Layer
from logtopics.formats.times import match_time
from logtopics.tokens.levels import parse_level
from logtopics.tokens.outcomes import Outcomes
from logtopics.tokens.shapes import Span

# In each row the earlier key wins.
_KEYS = {
    codes.MESSAGE: "MESSAGE message msg Message @m @mt @message short_message textPayload "
    "log event text body",
    codes.LEVEL: "PRIORITY level lvl severity levelname log.level loglevel log_level "
    "error_severity Level LogLevel @l @level level_name severityNumber SeverityNumber "
    "severity_number severityText SeverityText severity_text levelno s",
    codes.TIME: "__REALTIME_TIMESTAMP time ts timestamp @timestamp @t asctime Timestamp Time "
    "timeMillis epochSecond timeUnixNano datetime date $date t "
    "time_iso8601 time_local start_time",
    codes.PROGRAM: "SYSLOG_IDENTIFIER _COMM program app service service.name logger logger_name "
    "log.logger component name c",
    codes.HOST: "_HOSTNAME hostname host.name",
    codes.UNIT: "_SYSTEMD_UNIT",
    codes.TRACE: "stack_trace stacktrace stack exc_info exception traceback error.stack_trace @x",
    codes.STREAM: "stream",
    codes.JOURNAL: "CONTAINER_ID CONTAINER_ID_FULL CONTAINER_NAME __CURSOR _BOOT_ID _TRANSPORT",
    codes.OUTCOME: "status_code statusCode error err errmsg error.message status http_status "
    "http.status_code http.response.status_code response_code DownstreamStatus code result "
    "outcome success ok allowed authorized valid healthy errors exit_code exitCode exit_status "
    "rc errno",
}
KEY_SLOTS = {
    key: (kind, rank) for kind, keys in _KEYS.items() for rank, key in enumerate(keys.split())
}

_MOST_PAIRS = 200  # what follows them is read as plain text
_PAIR = re.compile(r' *([\w.@/-]+)=(?:"((?:[^"\\]|\\.)*)"?|(\S*))', re.ASCII)
_CELL = re.compile(r"\S+")
_VALUES = {"c-ip": "client", "sc-bytes": "bytes", "time-taken": "time_taken"}
COLUMNS_DIRECTIVE = "#Fields:"


def read_row(text: str, header: Header, columns: Sequence[str]) -> bool:
    """Read a request by the names of its columns, which a W3C log has given."""
    cells = [cell.span() for cell in _CELL.finditer(text)]
    if len(cells) != len(columns) or "sc-status" not in columns:
        return False
    named = dict(zip(columns, cells, strict=True))
    header.status, header.path = named["sc-status"], named.get("cs-uri-stem")
    header.message = [span for span in (named.get("cs-method"), header.path, header.status) if span]
    header.values = {name: named[column] for column, name in _VALUES.items() if column in named}
    header.stamp, header.program, header.layout = None, None, Layer.ACCESS
    if "date" in named and (stamp := match_time(text, named["date"][0])):
        header.take_stamp(stamp._replace(zone=0))
    return True


def read_logfmt(text: str, header: Header, outcomes: Outcomes) -> list[Span] | None:
    """If the rest of the line is logfmt, move its header fields to `header`; give the others.

    Where there is a message field, the others count only if they tell an outcome.
    """
    pairs: list[re.Match[str]] = []
    position = header.end
    while len(pairs) < _MOST_PAIRS and (match := _PAIR.match(text, position)):
        pairs.append(match)
        position = match.end()
    best: dict[int, re.Match[str]] = {}
    for pair in sorted(pairs, key=lambda pair: -KEY_SLOTS.get(pair[1], (0, 0))[1]):
        best[KEY_SLOTS.get(pair[1], (0, 0))[0]] = pair
    stamp = match_time(text, _value(best[codes.TIME])[0]) if codes.TIME in best else None
    if codes.TIME in best:
        header.examined.append(_value(best[codes.TIME]))
    level = (
        parse_level(text[slice(*_value(best[codes.LEVEL]))], best[codes.LEVEL][1])
        if codes.LEVEL in best
        else None
    )
    message = best.get(codes.MESSAGE)
    if not stamp and level is None and not (message and message[2] and position == len(text)):
        return None

    header.take_stamp(stamp)
    header.layout += Layer.LOGFMT
    taken = [best[codes.TIME]] if stamp else []
    if level is not None:
        header.level, header.priority = level, _value(best[codes.LEVEL])
        taken.append(best[codes.LEVEL])
    if codes.PROGRAM in best and best[codes.PROGRAM][1] not in ("name", "c"):
        header.program = _value(best[codes.PROGRAM])
    if codes.HOST in best:
        header.host = _value(best[codes.HOST])
    others = [pair for pair in pairs if pair not in taken and pair is not message]
    if message:
        others = sorted((pair for pair in others if _tells_outcome(pair, outcomes)), key=_key)
    spans = [_value(message)] if message else []
    spans += [(pair.start(1), pair.end()) for pair in others]
    return [*spans, (position, len(text))] if position < len(text) else spans


def _key(pair: re.Match[str]) -> str:
    return pair[1]


def _value(pair: re.Match[str]) -> Span:
    return pair.span(2 if pair[2] is not None else 3)


def _tells_outcome(pair: re.Match[str], outcomes: Outcomes) -> bool:
    is_outcome_key = KEY_SLOTS.get(pair[1], (0, 0))[0] == codes.OUTCOME
    value = pair[2] or pair[3] or ""
    return is_outcome_key or (value.isalpha() and bool(outcomes.in_word(value)))
