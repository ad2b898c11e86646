"""Finds where a line's header ends, and the time, level, program and host in it.

The formats of the table are matched outright. Any other header is read as a row of fields, each
given a letter, and a grammar over those letters says how many belong to the header:

    T time    L level    N number or id    B bracketed    D dotted name    K key=value
    S separator    U upper-case word    n a word that is not a common one    w any other word

Text is Latin-1 here, so that offsets are byte offsets.
"""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from logtopics.formats import codes
from logtopics.formats.matching import match_format
from logtopics.formats.table import (
    CONTINUING_LABELS,
    MESSAGE_GROUPS,
    VALUE_GROUPS,
    Format,
    Layer,
    Where,
)
from logtopics.formats.times import Stamp, match_time
from logtopics.formats.writers import is_syslog
from logtopics.tokens.levels import DEBUG, INFO, LEVEL_LETTERS, LEVEL_WORDS
from logtopics.tokens.outcomes import Outcomes
from logtopics.tokens.shapes import Span
from logtopics.tokens.vocabulary import is_common, parts_of

_MOST_FIELDS = 16
_MOST_LAYERS = 4
_WRAPPERS = (Layer.TRANSPORT, Layer.COMPOSE)  # another header may follow these
_WHOLE, _RECORDS = (Layer.PYTHON, Layer.OTHER), (Layer.TRANSPORT, Layer.ACCESS, Layer.LOGFMT)
_ISO = re.compile(r"\d{4}-\d\d-\d\dT\S+?(?P<offset>[+-]\d\d:?\d\d)?")
_SLOG_OFFSET = re.compile(r"(?<=[A-Z])\+\d$")

_BRACKETS = r"\[(?:[^\[\]]++|\[(?:[^\[\]]++|\[[^\[\]]*\])*\])*\]|\([^()]*\)|<\w+>"
_FIELD = re.compile(
    rf"(?:(?P<B>{_BRACKETS})|(?P<S>\||(?:-{{1,3}}|[:*#>]|=>)(?=\s|$))"
    rf"|(?P<word>[^\s|\[]+?(?:\[\d+\])?(?=:?(?:[\s|\[]|$))))(?P<colon>:(?=[\s|\[]|$))?",
    re.ASCII,
)
_TWO_WORDS = re.compile(r"([A-Za-z][A-Za-z-]*):? ([A-Za-z]+)(?:[:,.]? |\.?$)")
_GAP = re.compile(r"[ \t]*")
_IN_BRACKETS = re.compile(r"[\s:/]+")
_CHANNEL = re.compile(r"\w+\.([A-Z]+)")  # and level, as in "production.ERROR"
_DIGIT = re.compile(r"\d")
_NAME = re.compile(
    r"[A-Za-z][\w$-]*(?:(?:\.|::|/)[\w$<>-]+)+(?::\d+)?|[a-z]+(?:_[a-z]+)+", re.ASCII
)
_EXCEPTION = re.compile(r"Exception$|Error$")
# Spelled in lower case, these are more often the first word of a sentence than a level.
_ALSO_WORDS = {"error", "warning", "fatal", "critical", "panic", "alert", "severe", "emergency"}
_ALSO_ADJECTIVES = {"alert", "critical", "emergency", "severe"}
# And these, with no time before them and no colon after.
_ALSO_NOUNS = {"debug", "trace", "verbose", "info", "notice", "note"}
_ONLY_IN_CAPITALS = {"log", "detail", "hint", "statement", "context", "fine", "information"}

_MAY_GO_ON = re.compile(
    r"[NSBDK]{0,3}|[nwU][SN]?|[nUN](?:S[NDnw]){0,3}S?|[^TL]*[TL](?:[^w]*w)?[^w]*"
)
_ANCHORS = re.compile(
    r"""
    (?: [NSBDK]{0,3} | [nwU][SN]? ) T      # a time, perhaps after a tag or an id
    (?: [NSBDUn]{0,3} T )*                 # the same again, from a wrapper
    (?: [NSBDKUn]{0,7} (?: w[SNB]{0,3} )? L (?: [NSB]{0,3} T (?: [NSB]{0,3} L )? )? )?
    | [nUN] S (?: [NDnw] S ){1,3} L S      # no time, but fields between separators
    | [BS]{0,2} L (?: [NSBD]{0,3} T )?
    """,
    re.VERBOSE,
)


@dataclass(slots=True)
class Header:
    end: int = 0
    layout: str = ""  # its Layers; lines of one layout are compared to learn the rest
    stamp: Stamp | None = None
    level: int | None = None
    least_level: int = DEBUG
    role: int | None = None
    is_record: bool = (
        False  # without a header, yet whole: an object, or a level after a broken time
    )
    program: Span | None = None
    host: Span | None = None
    priority: Span | None = None  # where the exact text sets the level
    examined: list[Span] = field(default_factory=list)  # the look of the values here mattered
    # Where the message is not simply the rest of the line.
    message: list[Span] = field(default_factory=list)
    status: Span | None = None
    path: Span | None = None
    values: dict[str, Span] | None = None  # what a request's line holds beside its message

    @property
    def takes_lines(self) -> bool:
        """Whether a line with no header goes on with it: not in formats that escape a newline."""
        is_whole = self.stamp or Layer.TIME in self.layout or self.layout.endswith(_WHOLE)
        return bool(is_whole and self.layout) and not self.layout.endswith(_RECORDS)

    def take_stamp(self, stamp: Stamp | None) -> None:
        if stamp and stamp.layout and not self.stamp:
            self.stamp = stamp

    def take_fields(self, entry: Format, match: re.Match[str]) -> None:
        spans = {name: match.span(name) for name, found in match.groupdict().items() if found}
        if "time" in spans:
            start, end = spans["time"]
            layout = codes.pack_layout(entry.time_layout)
            start += match.string[start] == "["
            self.examined.append((start, start + 1))
            self.take_stamp(
                Stamp(start, end, layout) if layout else match_time(match.string, start)
            )
        if "level" in match.re.groupindex:
            self.level = entry.levels(match["level"])
            self.priority = spans["level"] if match["level"].isdigit() else self.priority
        self.host, self.program = spans.get("host", self.host), spans.get("program", self.program)
        self.status, self.path = spans.get("status"), spans.get("path")
        self.message = [spans[name] for name in MESSAGE_GROUPS if name in spans]
        self.values = {name: spans[name] for name in VALUE_GROUPS if name in spans} or None
        self.least_level = entry.least_level
        self.layout += entry.layer
        if entry.place is not Where.LINE:
            self.end = spans["message"][0] if "message" in spans else match.end()
            if match.end() == len(match.string):
                self.role = entry.role
                self.end = spans["data"][0] if "data" in spans else self.end


class _Field(NamedTuple):
    kind: str
    start: int
    end: int  # of its text
    after: int  # past its colon, if it has one
    stamp: Stamp | None = None
    level: int | None = None


def read_header(text: str, outcomes: Outcomes) -> Header:
    header = Header()
    for _ in range(_MOST_LAYERS):
        header.examined.append((header.end, header.end + 1))
        stamp = match_time(text, header.end)
        if not (stamp and _read_after_time(text, stamp, header, outcomes)):
            if not (found := match_format(Where.START, text, header.end)):
                break
            header.take_fields(*found)
        if not header.layout.endswith(_WRAPPERS):
            return header
    _read_fields(text, header, outcomes)
    return header


def _read_after_time(text: str, stamp: Stamp, header: Header, outcomes: Outcomes) -> bool:
    if not (found := match_format(Where.AFTER_TIME, text, stamp.end)):
        return False
    entry, match = found
    if entry.layer is Layer.TRANSPORT:
        kind = codes.SYSLOG_3164 if stamp.layout == codes.SYSLOG else codes.BARE
        if iso := _ISO.fullmatch(text, stamp.start, stamp.end):
            kind = codes.SYSLOG_3339 if iso["offset"] else codes.DOUBTFUL
        header.examined.append(match.span())
        if not is_syslog(kind, match["host"], match["program"] or "", bool(match["pid"]), outcomes):
            return False
    header.take_stamp(stamp)
    header.take_fields(entry, match)
    return True


def _read_fields(text: str, header: Header, outcomes: Outcomes) -> None:
    if _is_sentence(text, header.end):
        return
    fields = _split_fields(text, header.end)
    kinds = "".join(item.kind for item in fields)
    anchors = _ANCHORS.match(kinds)
    # Up to the level, only whether a field is the time matters, and likewise at a bracket's start.
    is_timed = bool(anchors and "T" in anchors[0])
    for item in fields[anchors.end() if anchors and is_timed else 0 :]:
        if item.kind != "B" or not is_timed:
            header.examined.append((item.start, item.start + 2 if item.kind == "B" else item.end))
    if not anchors:
        levels = (text[item.start : item.end] for item in fields if item.kind == "L")
        header.is_record = text.startswith('{"') or any(map(str.isupper, levels))
        return
    if kinds in ("wT", "nT") and fields[0].after > fields[0].end and fields[1].after == len(text):
        return  # a field of a message, such as "Date: ..." among HTTP's headers
    count, stated = anchors.end(), header.level
    for item in fields[:count]:
        header.take_stamp(item.stamp)
        if item.level is not None:
            header.level = item.level
            if _SLOG_OFFSET.search(text, item.start, item.end):
                header.priority = item.start, item.end
    last = fields[count - 1]
    if last.stamp and _read_after_time(text, last.stamp, header, outcomes):
        return
    word = text[last.start : last.end]
    if word in CONTINUING_LABELS and text.startswith(":  ", last.end):
        header.role = codes.FRAME
    if (
        last.kind == "L"
        and last.level is not None
        and _opens_sentence(text, last, "T" in kinds[:count])
    ):
        count -= 1
        if last.after == last.end and word.lower() in _ALSO_ADJECTIVES | _ALSO_NOUNS:
            header.level = stated
        elif last.after == last.end and not count:  # wording, which yields to a stated level
            header.level, header.least_level = stated, last.level
    else:
        count = _take_trailing(text, fields, kinds, count, outcomes)
    if count:
        header.end = fields[count - 1].after + (text[fields[count - 1].after :][:1] in (" ", "\t"))
        header.layout += "".join(kind for kind in dict.fromkeys(kinds[:count]) if kind in "TL")
        header.layout += Layer.LOGGER * (
            fields[count - 1].kind in "DNnw" and text[header.end - 2] == ":"
        )
        header.program = header.program or _find_program(text, fields, count)


def _is_sentence(text: str, start: int) -> bool:
    """A shortcut for most messages: the grammar has no header that opens with two plain words."""
    words = _TWO_WORDS.match(text, start)
    if not words or words[1].lower() in LEVEL_WORDS or words[2].lower() in LEVEL_WORDS:
        return False
    is_label = words[1] in CONTINUING_LABELS
    return not (is_label or match_time(text, start) or match_time(text, words.start(2)))


def _split_fields(text: str, position: int) -> list[_Field]:
    fields: list[_Field] = []
    kinds = ""
    while len(fields) < _MOST_FIELDS and _may_go_on(kinds):
        position = _GAP.match(text, position).end()  # type: ignore[union-attr]
        stamp = match_time(text, position)
        # After a whole header, ten digits are a count.
        if stamp and not (stamp.layout == codes.EPOCH and "T" in kinds and "L" in kinds):
            after = stamp.end + (text[stamp.end : stamp.end + 1] in (":", ","))
            item = _Field("T", position, stamp.end, after, stamp)
        elif match := _FIELD.match(text, position, position + 400):
            item = _classify(text, match)
        else:
            break
        fields.append(item)
        position = item.after
        kinds += item.kind
    return fields


@lru_cache(maxsize=1 << 10)
def _may_go_on(kinds: str) -> bool:
    return bool(_MAY_GO_ON.fullmatch(kinds))


def _classify(text: str, match: re.Match[str]) -> _Field:
    start, after = match.span()
    bracketed, separator, word, colon = match.groups()
    end = after - bool(colon)
    if separator:
        return _Field("S", start, end, after)
    if bracketed:
        stamp = match_time(text, start + 1)
        words = _IN_BRACKETS.split(text[stamp.end if stamp else start + 1 : end - 1].strip())
        named = words if stamp or words[0].isupper() else words[-1:] if len(words) < 3 else []
        level = next((found for word in named[:3] if (found := _level(word)) is not None), None)
        if level is None and len(words) == 1 and words[0].isupper():
            level = LEVEL_LETTERS.get(words[0].lower())
        return _Field(
            "T" if stamp else "B" if level is None else "L", start, end, after, stamp, level
        )
    kind, level = _classify_word(word, bool(colon), text.startswith(":  ", end))
    return _Field(kind, start, end, after, None, level)


@lru_cache(maxsize=1 << 10)
def _classify_word(word: str, has_colon: bool, is_label: bool) -> tuple[str, int | None]:
    if has_colon and (channel := _CHANNEL.fullmatch(word)):
        word = channel[1] if channel[1].lower() in LEVEL_WORDS else word
    if word in CONTINUING_LABELS and is_label:
        return "L", INFO
    level = _level(_SLOG_OFFSET.sub("", word) if "+" in word else word)
    if level is not None and (has_colon or word != "LOG"):
        return "L", level
    if "=" in word:
        return "K", None
    if _NAME.fullmatch(word):
        return "D", None
    if _DIGIT.search(word):
        return "N", None
    return "U" if word.isupper() else "w" if is_common(word) else "n", None


def _level(word: str) -> int | None:
    lowered = word.lower()
    return None if lowered in _ONLY_IN_CAPITALS and not word.isupper() else LEVEL_WORDS.get(lowered)


def _opens_sentence(text: str, level: _Field, follows_time: bool) -> bool:
    """Whether a level word is the message's own first word, as in "Error reading file"."""
    word = text[level.start : level.end]
    is_padded = (
        text[level.after : level.after + 2] in ("  ", " |", " -", " [")
        or "\t" in (text[level.after : level.after + 1])
    )
    is_noun = word.lower() in _ALSO_NOUNS and not follows_time and level.after == level.end
    return not word.isupper() and (word.lower() in _ALSO_WORDS or is_noun) and not is_padded


def _take_trailing(
    text: str, fields: list[_Field], kinds: str, count: int, outcomes: Outcomes
) -> int:
    """Extend a header of `count` fields over the thread, logger and ids that follow."""
    anchored = count
    for index in range(anchored, len(fields)):
        item = fields[index]
        name = text[item.start : item.end]
        is_closed = item.after > item.end or text[item.after : item.after + 1] in ("\t", "|")
        if index > anchored and name != ":" and text.startswith("   ", fields[index - 1].after):
            break  # an indented line of a stack trace
        if item.kind in "BSND" and _tells_outcome(name, outcomes):
            break
        # "1234 ERROR name": after a pid and a level comes the logger, however it is spelled.
        is_logger = index == anchored and kinds[:index].endswith("NL") and item.kind in "Dn"
        is_logger |= (
            index == anchored and kinds[index - 1] == "L" and _is_logger(text, item, outcomes)
        )
        if not is_logger and (item.kind not in "BSND" or (name == "*" and index > anchored)):
            break
        is_last = index + 1 == len(fields)
        if is_logger or (not is_last and (is_closed or item.kind in "BS")):
            count = index + 1
            if (
                item.kind == "S"
                and index > anchored
                and name in ("-", ":")
                and not _more(kinds, index)
            ):
                break
            if is_closed and item.kind in "ND" and item.after > item.end:
                break
        elif item.kind == "D" and index == anchored and name.count(".") > 1 and not is_last:
            count = index + 1
    return count


def _tells_outcome(field: str, outcomes: Outcomes) -> bool:
    """Threads and loggers are called after states, so a longer tag must end in a failure."""
    word = field.strip("[]() ")
    is_tag = word != field and not _DIGIT.search(word)
    is_failure = is_tag and not outcomes.failures.isdisjoint(parts_of(word)[-1:])
    return is_failure or word.lower() in outcomes.words or bool(_EXCEPTION.search(field))


def _is_logger(text: str, item: _Field, outcomes: Outcomes) -> bool:
    """A name with a colon. One plain word, as in "Status: up", is left for evidence to decide."""
    name = text[item.start : item.end]
    is_name = item.kind == "n" or (item.kind == "w" and len(parts_of(name)) > 1)
    is_column = text.startswith("\t", item.after) and item.kind in "nw"
    return (is_column or (is_name and item.after > item.end)) and not outcomes.in_word(name)


def _more(kinds: str, index: int) -> bool:
    """Whether another separated field follows the separator at `index`."""
    return kinds[index + 1 : index + 3] in ("DS", "BS", "NS")


def _find_program(text: str, fields: list[_Field], count: int) -> Span | None:
    """The logger's name: in the header, or closed by a colon right after it."""
    for item in fields[:count]:
        is_account = "@" in text[item.start : item.end]
        if item.kind in "Dnw" and not (is_account or text[item.end - 1].isdigit()):
            return item.start, item.end
    if count < len(fields) and fields[count].kind in "nw":
        item = fields[count]
        if item.after > item.end and text[item.start].islower():
            return item.start, item.end
    return None
