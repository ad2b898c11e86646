"""Reads the body of one line in full. This runs once per skeleton, never once per line."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from logtopics.formats.fields import read_access_log, read_logfmt
from logtopics.formats.headers import Header, Span, read_header
from logtopics.formats.statuses import NEGATIVE, NO_ERRORS, SOME_ERRORS, Statuses
from logtopics.formats.times import MONTH, WEEKDAY, ZONE
from logtopics.formats.traces import EXCEPTION_NAME, exceptions_in, read_role
from logtopics.formats.writers import printable_name
from logtopics.scanner.kernels.records import FIELD, LINE_BREAK, MARK, MAX_VALUES
from logtopics.tokens.levels import ERROR, WARNING, infer_level, parse_level
from logtopics.tokens.outcomes import Outcomes
from logtopics.tokens.secrets import REDACTED, secret_spans
from logtopics.tokens.shapes import TEXT_LIMIT, WILDCARD

# How many different texts a value may show before it is masked like any other.
_CONSTANT, _FEW, _MANY = 1, 64, 10_000
SUBJECTS = 1000  # failing units in one message

_REPEATED = re.compile(r"message repeated (\d+) times: \[ ?(.*?)\]?$", re.DOTALL)
_NAME_WITH_DIGIT = re.compile(r"[A-Za-z_]{3,}\d{1,3}(?:[_A-Za-z]{2,})?|[A-Za-z]\d[A-Za-z_]*")
_UNIT = re.compile(r"\.(?:service|socket|mount|timer|target|path|swap)$")
_INSTANCE = re.compile(r"\d{3}|[@\\]|-\d|\d[a-f]+\d")
_COUNTED = re.compile(r"failed|failures")
_SCHEME = re.compile(r"[a-z]{2,10}:$")
_VALUE = re.escape(WILDCARD)
_DATE = re.compile(
    rf"(?:{WEEKDAY},? )?(?:{MONTH},? {_VALUE}|{_VALUE} {MONTH})"
    rf"(?:,? {_VALUE})*(?: {ZONE}(?: {_VALUE})?)?"
    rf"|{WEEKDAY},? {_VALUE}(?: {_VALUE})?(?: {ZONE})?"
)
_JOINED = re.compile(rf"{_VALUE}(?:[:.,/|-]*{_VALUE})+")
_JSON_PAIR = re.compile(r'(?<!\\)"((?:[^"\\]|\\.)*)" ?: ?("(?:[^"\\]|\\.)*"|[^\s,{}\[\]"]*)')
_CONTROLS = re.compile(r"[\x00-\x20\x7f-\xa0\ufeff]+")


@dataclass(slots=True)
class Reading:
    header: Header
    role: int
    text: str = ""  # the message with its values masked
    display: str = ""  # the same, but for names with a digit that have not yet varied
    level: int | None = None  # if stated
    implied_level: int = 0
    program: str = ""
    host: str = ""
    status: str = ""
    name: str = ""  # of the exception, should this line turn out to name one
    exceptions: list[str] = field(default_factory=list)  # of a trace inside the line
    names_exception: bool = False
    repeat_value: int = -1
    kind_probes: list[int] = field(default_factory=list)
    look_probes: list[int] = field(default_factory=list)
    text_probes: dict[int, int] = field(default_factory=dict)  # value: different texts allowed
    message_spans: list[Span] = field(default_factory=list)
    fixed_spans: list[Span] = field(default_factory=list)  # never to be taken for values


class Reader:
    def __init__(self, outcomes: Outcomes, unwrap_json: Callable[[bytes], bytes]) -> None:
        self._outcomes = outcomes
        self._unwrap_json = unwrap_json

    def read(self, body: bytes, values: list[Span], varied: Mapping[int, int]) -> Reading:
        """`values` are the kernel's masks; `varied` has the limits that some have passed."""
        whole = body.decode("latin-1")
        text, _, trace = whole.partition(chr(LINE_BREAK))
        header = read_header(text, self._outcomes)
        role, name = read_role(text, header.end)
        reading = Reading(header, role)
        line = _Line(whole, values, varied, reading)
        if trace:
            reading.exceptions = exceptions_in(whole[header.end :].split(chr(LINE_BREAK)))
        if name:
            line.keep(name, _FEW)
            reading.name = line.render([name])
        self._find_message(text, line)
        self._render_message(text, line)
        self._read_origin(line)
        return reading

    def _find_message(self, text: str, line: "_Line") -> None:
        reading, header = line.reading, line.reading.header
        if repeated := _REPEATED.match(text, header.end):
            reading.repeat_value = line.value_at(repeated.start(1))
            text = text[: repeated.end(2)]
            inner = read_header(repeated[2], self._outcomes)
            header.end = repeated.start(2) + inner.end
            header.level = header.level if inner.level is None else inner.level
            header.layout += inner.layout
        if access := read_access_log(text, header):
            spans, path = access
            line.hide(path)
        else:
            spans = read_logfmt(text, header, self._outcomes) or [(header.end, len(text))]
        reading.message_spans = spans
        if header.layout.endswith("f") and text[spans[0][0] - 1 : spans[0][0]] in ('"', "="):
            reading.fixed_spans.append(spans[0])

    def _render_message(self, text: str, line: "_Line") -> None:
        reading, spans = line.reading, line.reading.message_spans
        for span in secret_spans(text):
            line.hide(span)
        start = spans[0][0] if reading.header.layout.endswith("w") else reading.header.end
        if reading.header.stamp and text.startswith("| ", start - 2):  # a row of fields
            start = reading.header.stamp.end
        statuses = Statuses(text, start, line.values)
        reading.status, holder = statuses.stated() if line.values else ("", None)
        if holder is not None:
            line.replace(holder, reading.status)
        if "Error" in text or "Exception" in text:
            for match in EXCEPTION_NAME.finditer(text, reading.header.end):
                line.keep(match.span(), _FEW)
                reading.names_exception |= len(match[0]) > len("Exception")

        reading.text = self._finish(line.render(spans), reading)
        level = infer_level(
            _COUNTED.sub("", reading.text) if reading.status == NO_ERRORS else reading.text
        )
        if line.values and not reading.status and level < WARNING:
            reading.status, holder = statuses.failed_result()
            if holder is not None:
                line.replace(holder, reading.status)
                reading.text = self._finish(line.render(spans), reading)
        if reading.status in (SOME_ERRORS, NEGATIVE):
            level = max(level, WARNING)
        reading.implied_level = ERROR if reading.status == "5xx" else level
        reading.kind_probes = statuses.probes
        if reading.implied_level >= WARNING:
            reading.look_probes += line.values_in(spans)[:2]
        # Which unit failed is the news, so a digit in its name must not mask it.
        if reading.implied_level >= WARNING and line.keep_where(spans, _is_unit, SUBJECTS):
            reading.text = self._finish(line.render(spans), reading)
        reading.display = reading.text
        if line.keep_where(spans, _NAME_WITH_DIGIT.fullmatch, _CONSTANT):
            reading.display = self._finish(line.render(spans), reading)

    def _finish(self, message: str, reading: Reading) -> str:
        if reading.header.layout.endswith("f"):
            message = message.replace('\\"', '"')
        if message.startswith('{"'):
            message = self._flatten_json(message, reading)
        if chr(FIELD) in message:
            first, *outcomes = message.split(chr(FIELD))
            message = " ".join((first, *sorted(outcomes)))
        if not message.isascii():
            message = unicodedata.normalize("NFC", message)
        message = _CONTROLS.sub(" ", message).strip().replace(REDACTED, WILDCARD)
        if WILDCARD in message:
            message = _JOINED.sub(WILDCARD, _DATE.sub(WILDCARD, message))
        if len(message) > TEXT_LIMIT:
            kept, _, cut_word = message[:TEXT_LIMIT].rpartition(" ")
            outcomes = self._outcomes.of(cut_word + message[TEXT_LIMIT:])
            message = " ".join((kept or cut_word, "…", *list(dict.fromkeys(outcomes))[:20]))[
                : 2 * TEXT_LIMIT
            ]
        return message

    def _flatten_json(self, message: str, reading: Reading) -> str:
        """JSON inside another format gives its message; JSON without one, its sorted fields."""
        parts = self._unwrap_json(message.encode()).decode(errors="ignore").split(chr(MARK), 3)
        if len(parts) == 4:
            level = parse_level("".join(parts[1].split(chr(FIELD))[3:4]))
            reading.header.level = reading.header.level if level is None else level
            if not parts[3].startswith('{"'):
                first, *trace = parts[3].split(chr(LINE_BREAK))
                reading.exceptions = exceptions_in(trace)
                return first
        pairs = sorted({(key, value) for key, value in _JSON_PAIR.findall(message) if value})
        # The value with the most words is taken for the message.
        words, longest = max(((v.count(" "), v) for _, v in pairs), default=(0, ""))
        sentence = [longest.strip('"')] if words else []
        fields = [f"{key}={value}" for key, value in pairs if not (words and value == longest)]
        return " ".join(sentence + fields) or message

    def _read_origin(self, line: "_Line") -> None:
        reading, header = line.reading, line.reading.header
        reading.level = header.level
        reading.look_probes += line.values_in(header.examined)
        for span, limit in ((header.priority, _MANY), (header.host, _MANY), (header.program, _FEW)):
            if span:
                line.keep(span, limit)
                reading.fixed_spans.append(span)
        reading.host = printable_name(line.render([header.host])) if header.host else ""
        reading.program = printable_name(line.render([header.program])) if header.program else ""


def _is_unit(value: str) -> bool:
    return bool(_UNIT.search(value)) and not _INSTANCE.search(value.partition("@")[0])


class _Line:
    """A line's text with the masks over it."""

    def __init__(
        self, text: str, values: list[Span], varied: Mapping[int, int], reading: Reading
    ) -> None:
        self.values, self.reading = values, reading
        self._text, self._varied = text, varied
        self._starts = [start for start, _ in values]
        self._ends = [end for _, end in values]
        self._shown: dict[int, str] = {}
        self._hidden: list[Span] = []

    def value_at(self, position: int) -> int:
        index = bisect_right(self._starts, position) - 1
        return index if 0 <= index < MAX_VALUES and position < self.values[index][1] else -1

    def values_in(self, spans: list[Span]) -> list[int]:
        return [
            index
            for low, high in spans
            for index in range(bisect_right(self._ends, low), bisect_left(self._starts, high))
        ]

    def hide(self, span: Span) -> None:
        self._hidden.append(span)

    def replace(self, index: int, text: str) -> None:
        self._shown[index] = text

    def keep(self, span: Span, limit: int) -> None:
        self.keep_where([span], bool, limit)

    def keep_where(self, spans: list[Span], test: Callable[[str], object], limit: int) -> bool:
        """Show the values in `spans` that pass the test, and have the kernel watch them."""
        probes = self.reading.text_probes
        before = len(probes)
        for index in self.values_in(spans):
            start, end = self.values[index]
            value = self._text[start:end]
            if (
                index < MAX_VALUES
                and index not in self._shown
                and self._varied.get(index, 0) < limit
                and test(value)
                and not any(start < high and low < end for low, high in self._hidden)
            ):
                self._shown[index], probes[index] = value, limit
        return len(probes) > before

    def render(self, spans: list[Span]) -> str:
        text, shown = self._text, self._shown
        masks = [(*span, shown.get(index, WILDCARD)) for index, span in enumerate(self.values)]
        if self._hidden:
            masks += [(*span, WILDCARD) for span in self._hidden]
            masks.sort(key=lambda mask: (mask[0], -mask[1]))
        pieces: list[str] = []
        for position, high in spans:
            for start, end, mask in masks:
                if start >= high:
                    break
                if end <= position:
                    continue
                gap = text[position:start]
                if text.startswith("//", start):
                    gap = _SCHEME.sub("", gap)
                is_whole = mask == WILDCARD or (start >= position and end <= high)
                pieces += (gap, mask if is_whole else text[max(start, position) : min(end, high)])
                position = end
            pieces += (text[position:high], " ")
        return "".join(pieces[:-1]).encode("latin-1").decode(errors="ignore")
