"""Finds where a line's header ends, and the time, level, program and host in it.

A few formats are matched outright. Any other header is read as a row of fields, each given a
letter, and a grammar over those letters says how many belong to the header:

    T time    L level    N number or id    B bracketed    D dotted name    K key=value
    S separator    U upper-case word    n a word that is not a common one    w any other word

Text is Latin-1 here, so that offsets are byte offsets.
"""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from logtopics.formats.times import Stamp, match_time
from logtopics.scanner.kernels.timestamps import EPOCH, pack_layout
from logtopics.tokens.levels import LEVEL_LETTERS, LEVEL_WORDS, SYSLOG_PRIORITIES
from logtopics.tokens.outcomes import Outcomes
from logtopics.tokens.vocabulary import is_common, parts_of

Span = tuple[int, int]

_MOST_FIELDS = 16
_PRIORITY = re.compile(r"<(\d{1,3})>")
_RFC_5424 = re.compile(r"1 \S+ (\S+) (\S+) \S+ \S+ (?:-|(?:\[(?:[^\]\\]|\\.)*\])+) ?", re.ASCII)
_SYSLOG = re.compile(
    r" +(\S+) +(?:-- )?([^\s:\[]+(?: [^\s:\[]+){0,2}?)(\[\d+\](?: \(.*?\))?)?:(?: |$)"
)
_UPTIME = re.compile(r"\[ *\d+\.\d{3,6}\](?:\[ *[TC]\d+\])? ?")
_COMPOSE = re.compile(r"([a-z][\w.-]*[-_]\d{1,3}) +\|(?: |$)")
_KLOG = re.compile(r"([IWEF])\d{4} \d\d:\d\d:\d\d\.\d+ +\d+ [^\s\]]+\] ?")
_CALLER = re.compile(r"[\w./-]+\.(?:go|c|cc|cpp|py|rs):\d+: ")
_PYTHON = re.compile(r"(DEBUG|INFO|WARN|WARNING|ERROR|CRITICAL):([\w.]+):")
_LOGCAT = re.compile(r" +(?:\d+ +\d+ ([VDIWEF]) |([VDIWEF])/)([^:(]{1,60}?) *(?:\( *\d+\))?: ?")

_BRACKETS = r"\[(?:[^\[\]]|\[(?:[^\[\]]|\[[^\[\]]*\])*\])*\]|\([^()]*\)|<\w+>"
_FIELD = re.compile(
    rf"(?:(?P<B>{_BRACKETS})|(?P<S>\||(?:-{{1,3}}|[:*#>]|=>)(?=\s|$))"
    rf"|(?P<word>[^\s|\[]+?(?:\[\d+\])?(?=:?(?:[\s|\[]|$))))(?P<colon>:(?=[\s|\[]|$))?",
    re.ASCII,
)
_GAP = re.compile(r"[ \t]*")
_CHANNEL = re.compile(r"\w+\.([A-Z]+)")  # and level, as in "production.ERROR"
_DIGIT = re.compile(r"\d")
_NAME = re.compile(
    r"[A-Za-z][\w$-]*(?:(?:\.|::|/)[\w$<>-]+)+(?::\d+)?|[a-z]+(?:_[a-z]+)+", re.ASCII
)
_EXCEPTION = re.compile(r"Exception$|Error$")
# Spelled in lower case, these are more often the first word of a sentence than a level.
_ALSO_WORDS = {"error", "warning", "fatal", "critical", "panic", "alert", "severe", "emergency"}
_ALSO_ADJECTIVES = {"alert", "critical", "emergency", "severe"}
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
    layout: str = ""  # the kinds of its fields; lines of one layout are compared to learn the rest
    stamp: Stamp | None = None
    level: int | None = None
    program: Span | None = None
    host: Span | None = None
    priority: Span | None = None  # where the exact text sets the level
    examined: list[Span] = field(default_factory=list)  # the look of the values here mattered

    def take_stamp(self, stamp: Stamp | None) -> None:
        if stamp and stamp.layout and not self.stamp:
            self.stamp = stamp
            self.examined.append((stamp.start, stamp.end))


class _Field(NamedTuple):
    kind: str
    start: int
    end: int  # of its text
    after: int  # past its colon, if it has one
    stamp: Stamp | None = None
    level: int | None = None


def read_header(text: str, outcomes: Outcomes) -> Header:
    header = Header()
    if text.startswith("<"):
        _read_priority(text, header)
    while _read_known(text, header):
        pass
    if header.layout[-1:] not in ("k", "p", "a"):  # these formats end where their pattern does
        _read_fields(text, header, outcomes)
    return header


def _read_priority(text: str, header: Header) -> None:
    if match := _PRIORITY.match(text):
        header.level, header.priority = SYSLOG_PRIORITIES[int(match[1]) & 7], match.span(1)
        header.end, header.layout = match.end(), "s"
        if match := _RFC_5424.match(text, header.end):
            header.take_stamp(match_time(text, header.end + 2))
            header.host, header.program = match.span(1), match.span(2)
            header.end = match.end() + 3 * text.startswith("\xef\xbb\xbf", match.end())


def _read_known(text: str, header: Header) -> bool:
    """Take one layer of a format that is matched outright."""
    start = header.end
    header.examined.append((start, start + 1))
    if match := _KLOG.match(text, start):
        layer, header.level = "k", LEVEL_LETTERS[match[1].lower()]
        header.take_stamp(Stamp(start + 1, match.end(), pack_layout("mdHMS")))
    elif match := _PYTHON.match(text, start):
        layer, header.level, header.program = "p", LEVEL_WORDS[match[1].lower()], match.span(2)
    elif match := _COMPOSE.match(text, start):
        layer, header.program = "c", match.span(1)
    elif match := _UPTIME.match(text, start) or _CALLER.match(text, start):
        layer = "s"
    elif not (stamp := match_time(text, start)):
        return False
    elif match := _LOGCAT.match(text, stamp.end):
        layer, header.level = "a", LEVEL_LETTERS[(match[1] or match[2]).lower()]
        header.program = match.span(3)
        header.take_stamp(stamp)
    elif match := _match_syslog(text, stamp):
        layer, header.host, header.program = "s", match.span(1), match.span(2)
        header.take_stamp(stamp)
    else:
        return False
    header.end, header.layout = match.end(), header.layout + layer
    return layer in "sc" and len(header.layout) < 4


def _match_syslog(text: str, stamp: Stamp) -> re.Match[str] | None:
    """The host and tag after a time. Without a pid, only syslog's own time vouches for them."""
    match = _SYSLOG.match(text, stamp.end)
    if not match or match[1].strip("[]:").lower() in LEVEL_WORDS or match[1][0] in "[(":
        return None
    if match[3]:
        return match if " " not in match[2] or stamp.layout == _SYSLOG_TIME else None
    is_one_name = " " not in match[2] or not is_common(match[2].split()[0])
    return match if stamp.layout == _SYSLOG_TIME and is_one_name else None


_SYSLOG_TIME = pack_layout("bdHMS")


def _read_fields(text: str, header: Header, outcomes: Outcomes) -> None:
    fields = _split_fields(text, header.end)
    kinds = "".join(item.kind for item in fields)
    # Of a bracketed field, only a time at its start matters.
    header.examined += [(f.start, f.start + 2 if f.kind == "B" else f.end) for f in fields]
    anchors = _ANCHORS.match(kinds)
    if not anchors:
        return
    count, stated = anchors.end(), header.level
    for item in fields[:count]:
        header.take_stamp(item.stamp)
        header.level = header.level if item.level is None else item.level
    last = fields[count - 1]
    if last.stamp and (match := _match_syslog(text, last.stamp)):
        header.host, header.program = match.span(1), match.span(2)
        header.end, header.layout = match.end(), header.layout + "s"
        return
    if last.kind == "L" and _opens_sentence(text, last):
        count -= 1
        if last.after == last.end and text[last.start : last.end].lower() in _ALSO_ADJECTIVES:
            header.level = stated
    else:
        count = _take_trailing(text, fields, kinds, count, outcomes)
    if count:
        header.end = fields[count - 1].after + (text[fields[count - 1].after :][:1] in (" ", "\t"))
        header.layout += "".join(dict.fromkeys(re.sub("[^TL]", "", kinds[:count])))
        header.layout += ":" * (fields[count - 1].kind in "DNnw" and text[header.end - 2] == ":")
        header.program = header.program or _find_program(text, fields, count)


def _split_fields(text: str, position: int) -> list[_Field]:
    fields: list[_Field] = []
    kinds = ""
    while len(fields) < _MOST_FIELDS and _MAY_GO_ON.fullmatch(kinds):
        position = _GAP.match(text, position).end()  # type: ignore[union-attr]
        stamp = match_time(text, position)
        # After a whole header, ten digits are a count.
        if stamp and not (stamp.layout == EPOCH and "T" in kinds and "L" in kinds):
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


def _classify(text: str, match: re.Match[str]) -> _Field:
    start, after = match.span()
    end = after - bool(match["colon"])
    if match["S"]:
        return _Field("S", start, end, after)
    if match["B"]:
        stamp = match_time(text, start + 1)
        words = re.split(r"[\s:/]+", text[stamp.end if stamp else start + 1 : end - 1].strip())
        named = words if stamp or words[0].isupper() else words[-1:] if len(words) < 3 else []
        level = next((found for word in named[:3] if (found := _level(word)) is not None), None)
        if level is None and len(words) == 1 and words[0].isupper():
            level = LEVEL_LETTERS.get(words[0].lower())
        return _Field(
            "T" if stamp else "B" if level is None else "L", start, end, after, stamp, level
        )
    word = match["word"]
    if match["colon"] and (channel := _CHANNEL.fullmatch(word)):
        word = channel[1] if channel[1].lower() in LEVEL_WORDS else word
    if (level := _level(word)) is not None and (match["colon"] or word != "LOG"):
        return _Field("L", start, end, after, level=level)
    if "=" in word:
        kind = "K"
    elif _NAME.fullmatch(word):
        kind = "D"
    elif _DIGIT.search(word):
        kind = "N"
    else:
        kind = "U" if word.isupper() else "w" if is_common(word) else "n"
    return _Field(kind, start, end, after)


def _level(word: str) -> int | None:
    lowered = word.lower()
    return None if lowered in _ONLY_IN_CAPITALS and not word.isupper() else LEVEL_WORDS.get(lowered)


def _opens_sentence(text: str, level: _Field) -> bool:
    """Whether a level word is the message's own first word, as in "Error reading file"."""
    word = text[level.start : level.end]
    is_padded = (
        text[level.after : level.after + 2] in ("  ", " |", " -", " [")
        or "\t" in (text[level.after : level.after + 1])
    )
    return not word.isupper() and word.lower() in _ALSO_WORDS and not is_padded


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
        if item.kind in "BSND" and (
            _EXCEPTION.search(name) or name.strip("[]() ").lower() in outcomes.words
        ):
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
        if item.kind in "Dnw" and not _DIGIT.search(text, item.end - 1, item.end):
            return item.start, item.end
    if count < len(fields) and fields[count].kind in "nw":
        item = fields[count]
        if item.after > item.end and text[item.start].islower():
            return item.start, item.end
    return None
