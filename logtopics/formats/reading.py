"""Reads the body of one line in full. This runs once per skeleton, never once per line."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from logtopics.formats.codes import (
    FIELD,
    ID_LENGTH,
    LINE_BREAK,
    MARK,
    MAX_VALUES,
    OUTCOME,
    REWRITTEN,
)
from logtopics.formats.fields import KEY_SLOTS, read_logfmt, read_row
from logtopics.formats.headers import Header, read_header
from logtopics.formats.matching import match_format
from logtopics.formats.statuses import NEGATIVE, NO_ERRORS, SOME_ERRORS, Statuses
from logtopics.formats.table import Layer, Where
from logtopics.formats.times import MONTH, WEEKDAY, ZONE
from logtopics.formats.traces import EXCEPTION_NAME, exceptions_in, read_role
from logtopics.formats.writers import printable_name, read_writer
from logtopics.tokens.levels import ERROR, WARNING, infer_level, parse_level
from logtopics.tokens.outcomes import Outcomes
from logtopics.tokens.secrets import REDACTED, secret_spans
from logtopics.tokens.shapes import TEXT_LIMIT, WILDCARD, Span
from logtopics.tokens.templates import join_wildcards
from logtopics.tokens.vocabulary import UNIT_SUFFIX

# How many different texts a value may show before it is masked like any other.
_CONSTANT, _FEW, _MANY = 1, 64, 10_000
SUBJECTS = 1000  # failing units in one message

_REPEATED = re.compile(r"message repeated (\d+) times: \[ ?(.*?)\]?$", re.DOTALL)
_CLOCK_OR_EPOCH, _HEAD_OF_LINE = re.compile(r"\d(?:\d:\d\d|\d{9})"), 400
_NAME_WITH_DIGIT = re.compile(r"[A-Za-z_]{3,}\d{1,3}(?:[_A-Za-z]{2,})?|[A-Za-z]\d[A-Za-z_]*")
_UNIT = re.compile(rf"{UNIT_SUFFIX}$")
_BEFORE_UNIT = re.compile(r"(?:start|stop|load|mount|listen on|[Uu]nit|for) ")
_INSTANCE = re.compile(r"\d{3}|[@\\]|-\d|\d[a-f]+\d")
_CODE = re.compile(r"\b[a-z\d]+_\w+|[=<>(,] ?'\w+'")
_COUNTED = re.compile(r"failed|failures")
_SCHEME = re.compile(r"[a-z]{2,10}:$")
_VALUE = re.escape(WILDCARD)
_DATE = re.compile(
    rf"(?:{WEEKDAY},? )?(?:{MONTH},? {_VALUE}|{_VALUE} {MONTH})"
    rf"(?:,? {_VALUE})*(?: {ZONE}(?: {_VALUE})?)?"
    rf"|{WEEKDAY},? {_VALUE}(?: {_VALUE})?(?: {ZONE})?"
)
_MONTH_OR_DAY = re.compile("|".join(re.findall(r"\w+", MONTH + WEEKDAY)))
_JSON_PAIR = re.compile(r'(?<!\\)"((?:[^"\\]|\\.)*)" ?: ?("(?:[^"\\]|\\.)*"|[^\s,{}\[\]"]*)')
_OBJECT = re.compile(r"(?<==)[{\[]$")  # all that the kernel writes of one
_BLANKS = re.compile(r"[\x00-\x20\x7f-\xa0\ufeff]+")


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
    message_spans: list[Span] = field(default_factory=list)

    @property
    def tells_failure(self) -> bool:
        """In words, and not only in the names or strings of a query that goes on."""
        return self.final_level >= ERROR and infer_level(_CODE.sub("", self.text)) >= ERROR

    @property
    def final_level(self) -> int:
        return self.implied_level if self.level is None else self.level


@dataclass(slots=True)
class Probes:
    """The values that a reading went by. Lines that differ in them must be read again."""

    kinds: list[int] = field(default_factory=list)
    times: list[int] = field(default_factory=list)
    looks: list[int] = field(default_factory=list)
    texts: dict[int, int] = field(default_factory=dict)  # value: different texts allowed


class Reader:
    def __init__(self, outcomes: Outcomes, unwrap_json: Callable[[bytes], bytes]) -> None:
        self._outcomes = outcomes
        self._unwrap_json = unwrap_json

    def read(
        self,
        body: bytes,
        values: list[Span],
        varied: Mapping[int, int],
        columns: Sequence[str] = (),
    ) -> tuple[Reading, Probes]:
        """`values` are the kernel's masks; `varied` has the limits that some have passed.

        `columns` are those that the source has named, if any.
        """
        whole = body.decode("latin-1")
        text, _, trace = whole.partition(chr(LINE_BREAK))
        header = read_header(text, self._outcomes)
        role, name = read_role(text, header.end)
        reading = Reading(header, role if header.role is None else header.role)
        line = _MaskedText(whole, values, varied, reading)
        if trace:
            reading.exceptions = exceptions_in(whole[header.end :].split(chr(LINE_BREAK)))
        if name:
            if name[1] - name[0] < ID_LENGTH or not text[slice(*name)].isupper():
                line.keep(name, _FEW)
            reading.name = line.render([name])
        self._find_message(text, line, columns)
        self._render_message(text, line)
        self._read_origin(line)
        header.examined.clear()  # readings are kept, by the thousand
        return reading, line.probes

    def _find_message(self, text: str, line: _MaskedText, columns: Sequence[str]) -> None:
        reading, header = line.reading, line.reading.header
        if repeated := _REPEATED.match(text, header.end):
            reading.repeat_value = line.value_at(repeated.start(1))
            text = text[: repeated.end(2)]
            inner = read_header(repeated[2], self._outcomes)
            header.end = repeated.start(2) + inner.end
            header.level = header.level if inner.level is None else inner.level
            header.layout += inner.layout
        spans = None
        if not (header.message or (columns and read_row(text, header, columns))):
            spans = read_logfmt(text, header, self._outcomes)
            is_dated = not spans and _CLOCK_OR_EPOCH.search(text, 0, _HEAD_OF_LINE)
            if is_dated and (found := match_format(Where.LINE, text, 0)):
                header.take_fields(*found)
        reading.message_spans = header.message or spans or [(header.end, len(text))]
        if header.path:
            line.hide(header.path)

    def _render_message(self, text: str, line: _MaskedText) -> None:
        reading, spans = line.reading, line.reading.message_spans
        for span in secret_spans(text):
            line.hide(span)
        header, start = reading.header, reading.header.end
        if header.stamp and text.startswith("| ", start - 2):  # a row of fields
            start = header.stamp.end
        statuses = Statuses(text, start, [] if header.status else line.values)
        reading.status, holder = statuses.stated() if line.values else ("", None)
        if header.status:
            holder = line.watch(header.status[0])
            reading.status = (
                f"{text[header.status[0]]}xx" if text[header.status[0]] in "12345" else ""
            )
        if holder is not None and reading.status:
            line.replace(holder, reading.status)
        if "Error" in text or "Exception" in text:
            for match in EXCEPTION_NAME.finditer(text, reading.header.end):
                line.keep(match.span(), _FEW)
                reading.names_exception |= len(match[0]) > len("Exception")

        reading.text = self._finish(line)
        level = infer_level(
            _COUNTED.sub("", reading.text) if reading.status == NO_ERRORS else reading.text
        )
        if line.values and not reading.status and level < WARNING:
            reading.status, holder = statuses.failed_result()
            if holder is not None:
                line.replace(holder, reading.status)
                reading.text = self._finish(line)
        if reading.status in (SOME_ERRORS, NEGATIVE):
            level = max(level, WARNING)
        reading.implied_level = ERROR if reading.status == "5xx" else max(level, header.least_level)
        line.probes.kinds = statuses.probes
        if reading.implied_level >= WARNING and not header.status:
            places = (match.end() for match in _BEFORE_UNIT.finditer(text, header.end))
            line.probes.looks += map(line.value_at, places)
        # Which unit failed is the news, so a digit in its name must not mask it.
        if reading.implied_level >= WARNING and line.keep_where(spans, _is_unit, SUBJECTS):
            reading.text = self._finish(line)
        reading.display = reading.text
        if line.keep_where(spans, _NAME_WITH_DIGIT.fullmatch, _CONSTANT):
            reading.display = self._finish(line)

    def _finish(self, line: _MaskedText) -> str:
        message = line.render(line.reading.message_spans)
        if line.reading.header.layout.endswith(Layer.LOGFMT):
            message = message.replace('\\"', '"')
        if message.startswith('{"'):
            message = self._flatten_json(message, line)
        if chr(FIELD) in message:
            first, *outcomes = message.split(chr(FIELD))
            message = " ".join((first, *sorted(_OBJECT.sub(WILDCARD, pair) for pair in outcomes)))
        if not message.isascii():
            message = unicodedata.normalize("NFC", message)
        if "  " in message or not message.isprintable():
            message = _BLANKS.sub(" ", message)
        message = message.strip().replace(REDACTED, WILDCARD)
        if WILDCARD in message:
            is_dated = _MONTH_OR_DAY.search(message)  # much quicker than the search for a date
            message = join_wildcards(_DATE.sub(WILDCARD, message) if is_dated else message)
        if len(message) > TEXT_LIMIT:
            kept, _, cut_word = message[:TEXT_LIMIT].rpartition(" ")
            outcomes = self._outcomes.listed(cut_word + message[TEXT_LIMIT:])
            message = " ".join((kept or cut_word, "…", *list(dict.fromkeys(outcomes))[:20]))[
                : 2 * TEXT_LIMIT
            ]
        return message

    def _flatten_json(self, message: str, line: _MaskedText) -> str:
        """JSON inside another format gives its message; JSON without one, its sorted fields."""
        parts = self._unwrap_json(message.encode()).split(bytes([MARK]), 3)
        if len(parts) == 4:
            self._read_inner_writer(parts[1], line)
            if not parts[3].startswith(b'{"'):
                first, *trace = parts[3].decode(errors="backslashreplace").split(chr(LINE_BREAK))
                line.reading.exceptions = exceptions_in(trace)
                return first
        pairs = sorted({(key, value) for key, value in _JSON_PAIR.findall(message) if value})
        if '"__CURSOR"' in message or '"__REALTIME_TIMESTAMP"' in message:
            # The journal's own fields say nothing of the event.
            pairs = [
                (key, value)
                for key, value in pairs
                if not key.startswith(("_", "SYSLOG_"))
                and KEY_SLOTS.get(key, (OUTCOME,))[0] == OUTCOME
            ]
            message = ""
        # The value with the most words is taken for the message.
        words, longest = max(((v.count(" "), v) for _, v in pairs), default=(0, ""))
        sentence = [longest.strip('"')] if words else []
        fields = [f"{key}={value}" for key, value in pairs if not (words and value == longest)]
        return " ".join(sentence + fields) or message

    def _read_inner_writer(self, fields: bytes, line: _MaskedText) -> None:
        """The fields are those of the masked text, so a level's number is looked up again."""
        header, writer = line.reading.header, read_writer(REWRITTEN, fields, self._outcomes)
        if not writer:
            return
        level, key = writer.level, fields.split(bytes([FIELD]))[4].decode(errors="replace")
        if key and (pair := re.search(rf'"{re.escape(key)}" ?: ?"?([^",}} ]*)', line.text)):
            level, header.priority = parse_level(pair[1], key), pair.span(1)
        if level is not None and key != "PRIORITY":
            header.level = level
        line.reading.program = "" if WILDCARD in writer.program else writer.program

    def _read_origin(self, line: _MaskedText) -> None:
        reading, header = line.reading, line.reading.header
        reading.level = header.level
        if header.stamp:
            line.probes.times = line.values_in([(header.stamp.start, header.stamp.end)])
        if not header.status:  # a request's values tell nothing more
            line.probes.looks += line.values_in(header.examined)
        for span, limit in ((header.priority, _MANY), (header.host, _MANY), (header.program, _FEW)):
            if span:
                line.keep(span, limit)
        reading.host = printable_name(line.render([header.host])) if header.host else ""
        if header.program:
            reading.program = printable_name(line.render([header.program]))


def _is_unit(value: str) -> bool:
    return bool(_UNIT.search(value)) and not _INSTANCE.search(value.partition("@")[0])


class _MaskedText:
    """A line's text with the masks over it."""

    def __init__(
        self, text: str, values: list[Span], varied: Mapping[int, int], reading: Reading
    ) -> None:
        self.values, self.reading, self.probes = values, reading, Probes()
        self.text, self._varied = text, varied
        self._starts = [start for start, _ in values]
        self._ends = [end for _, end in values]
        self._shown: dict[int, str] = {}
        self._hidden: list[Span] = []

    def value_at(self, position: int) -> int:
        index = bisect_right(self._starts, position) - 1
        return index if 0 <= index < MAX_VALUES and position < self.values[index][1] else -1

    def values_in(self, spans: list[Span]) -> list[int]:
        found: list[int] = []
        for low, high in spans if self.values else ():
            found += range(bisect_right(self._ends, low), bisect_left(self._starts, high))
        return found

    def watch(self, position: int) -> int | None:
        """Have the kernel tell apart the texts of the value here."""
        if (index := self.value_at(position)) < 0 or index in self._varied:
            return None
        self.probes.texts[index] = _MANY
        return index

    def hide(self, span: Span) -> None:
        self._hidden.append(span)

    def replace(self, index: int, text: str) -> None:
        self._shown[index] = text

    def keep(self, span: Span, limit: int) -> None:
        self.keep_where([span], bool, limit)

    def keep_where(self, spans: list[Span], test: Callable[[str], object], limit: int) -> bool:
        """Show the values in `spans` that pass the test, and have the kernel watch them."""
        probes = self.probes.texts
        before = len(probes)
        for index in self.values_in(spans):
            start, end = self.values[index]
            value = self.text[start:end]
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
        text, shown = self.text, self._shown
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
                is_whole = mask != text[start:end] or (start >= position and end <= high)
                pieces += (gap, mask if is_whole else text[max(start, position) : min(end, high)])
                position = end
            pieces += (text[position:high], " ")
        return "".join(pieces[:-1]).encode("latin-1").decode(errors="backslashreplace")
