"""What the keys of structured logs mean, and the reading of logfmt and access logs."""

import re

from logtopics.formats.headers import Header, Span
from logtopics.formats.times import match_time
from logtopics.scanner.kernels import unwrap as slot
from logtopics.tokens.levels import parse_level
from logtopics.tokens.outcomes import Outcomes

# In each row the earlier key wins.
_KEYS = {
    slot.MESSAGE: "MESSAGE message msg Message @m @mt @message short_message textPayload "
    "log event text body",
    slot.LEVEL: "PRIORITY level lvl severity levelname log.level loglevel log_level error_severity "
    "Level LogLevel @l @level severity_text s",
    slot.TIME: "__REALTIME_TIMESTAMP time ts timestamp @timestamp @t asctime Timestamp Time "
    "datetime date $date t",
    slot.PROGRAM: "SYSLOG_IDENTIFIER _COMM program app service service.name logger logger_name "
    "log.logger component name c",
    slot.HOST: "_HOSTNAME hostname host.name",
    slot.UNIT: "_SYSTEMD_UNIT",
    slot.TRACE: "stack_trace stacktrace stack exc_info exception traceback error.stack_trace @x",
    slot.STREAM: "stream",
    slot.JOURNAL: "__CURSOR _BOOT_ID _TRANSPORT",
    slot.OUTCOME: "error err errmsg error.message status status_code statusCode http_status "
    "http.status_code http.response.status_code response_code DownstreamStatus code result "
    "outcome success ok allowed authorized valid healthy errors exit_code",
}
KEY_SLOTS = {
    key: (kind, rank) for kind, keys in _KEYS.items() for rank, key in enumerate(keys.split())
}

_MOST_PAIRS = 200  # what follows them is read as plain text
_PAIR = re.compile(r' *([\w.@/-]+)=(?:"((?:[^"\\]|\\.)*)"?|(\S*))', re.ASCII)
_ACCESS = re.compile(r'(?:\S+ ){2,9}?\[([^\]]+)\] ("(?:[^"\\]|\\.)*" \d{3})(?: |$)', re.ASCII)
_REQUEST = re.compile(r'"([A-Z]{3,10}) ')


def read_access_log(text: str, header: Header) -> tuple[list[Span], Span] | None:
    """For the common and combined formats: the message, and its path as a span to mask."""
    match = _ACCESS.match(text) if '] "' in text else None
    if not match or not (stamp := match_time(text, match.start(1))):
        return None
    header.take_stamp(stamp)
    header.layout += "w"
    start, end = match.span(2)
    method = _REQUEST.match(text, start)
    return [(start, end)], (method.end() if method else start + 1, end - len('" 200'))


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
    stamp = match_time(text, _value(best[slot.TIME])[0]) if slot.TIME in best else None
    if slot.TIME in best:
        header.examined.append(_value(best[slot.TIME]))
    level = (
        parse_level(best[slot.LEVEL][2] or best[slot.LEVEL][3] or "")
        if slot.LEVEL in best
        else None
    )
    message = best.get(slot.MESSAGE)
    if not stamp and level is None and not (message and message[2] and position == len(text)):
        return None

    header.take_stamp(stamp)
    header.layout += "f"
    taken = [best[slot.TIME]] if stamp else []
    if level is not None:
        header.level, header.priority = level, _value(best[slot.LEVEL])
        taken.append(best[slot.LEVEL])
    if slot.PROGRAM in best and best[slot.PROGRAM][1] not in ("name", "c"):
        header.program = _value(best[slot.PROGRAM])
    if slot.HOST in best:
        header.host = _value(best[slot.HOST])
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
    is_outcome_key = KEY_SLOTS.get(pair[1], (0, 0))[0] == slot.OUTCOME
    return is_outcome_key or (pair[2] or pair[3] or "").lower() in outcomes.words
