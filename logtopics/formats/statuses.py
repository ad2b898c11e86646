"""The numbers that tell an outcome: HTTP status, exit status, counts of errors, result codes.

Patterns find a place by the words around it. What stands there is judged by its kind alone, as
the kernel's `value_kind` tells it, so that one line can answer for all with the same kinds.
"""

import re
from bisect import bisect_left

from logtopics.sieve import Sieve
from logtopics.tokens.shapes import Span
from logtopics.tokens.vocabulary import HTTP_METHOD

NO_ERRORS, SOME_ERRORS = "zero", "non-zero"
NEGATIVE, POSITIVE, FALSE = "negative", "positive", "false"

_METHOD = re.compile(rf'{HTTP_METHOD}\b|" \S')
_NAMED = re.compile(
    r"(?:status(?:[ _]?code)?|http(?:/[\d.]+)?(?: error| code)?|resp(?:onse)?(?:[ _]?code)?"
    r"|returned|responded with|completed|\bcode(?==))\"?[=: ] ?\"?"
)
_EXIT = re.compile(
    r"(?:exited, status|exit(?:ed)?(?: with)?(?:[ _]?(?:status|code))?|return[ _]?code|\brc|errno)"
    r"\"?[=: ] ?\(?"
)
_ERROR_COUNT = re.compile(
    r"(?:errors|failures|failed(?==))[=:] ?|\b(?=[\w./-]{1,20} (?:errors|failures)\b(?![=:]\S))"
    r"|, (?=[\w./-]{1,20} failed)"
)
_RESULT = re.compile(
    r"(?:(?P<flag>ok|res|success|succeeded|successful|healthy|valid|passed)\"? ?[=:]"
    r"|(?P<reply>repl(?:y|ied)|answer(?:ed)?|said|says|responded|[sl]mtp|ftp|sip(?:/[\d.]+)?|status=[a-z]+)"
    r"(?: with)?(?:[ _]?code)?\"? ?[=: ]"
    r"|(?:return(?:ed|s|ing)?(?: value)?|ret(?:val|code)?|result|status|err(?:or)?(?:_?code)?)"
    r"\"? ?[=: ]) ?[\"'(]?"
)
_KINDS = re.compile(
    r"(?:(?P<zero>0(?:[xX]?0+)?(?:/.*)?)|(?P<status>[1-5]\d\d))(?:\.0)?"
    r"|(?P<negative>-\d.*)|(?P<number>\d.*)|"
)
# A number that counts or measures something is no status.
_BEFORE_MEASURE = ("took ", " in ", "port ", "size=", "size ", "len=", "len: ", "bytes=")
_AFTER_MEASURE = re.compile(r" (?:[a-z]*s|of|out|[kmg]i?b)\b(?![=:])")
_ENDS_CLAUSE = re.compile(r"$|[^ ]| (?:[^a-z]|\w+=|(?:after|and|at|for|from|in|on|to|with)\b)")
_WORD_CHARACTER = re.compile(r"\w")
_PORT = re.compile(r"\w:")  # or a line's number, after a host or a file
_NEARBY = 6
_IN_LOWERED, _IN_TEXT = Sieve(_NAMED, _EXIT, _ERROR_COUNT, _RESULT), Sieve(_METHOD)


class Statuses:
    """Of one message. `probes` collects the values whose kind was asked for."""

    def __init__(self, text: str, start: int, values: list[Span]) -> None:
        self._text, self._lowered, self._start, self._values = text, text.lower(), start, values
        self._starts = [value[0] for value in values]
        self._passing = _IN_LOWERED.passing(self._lowered) if values else ()
        self.probes: list[int] = []

    def stated(self) -> tuple[str, int | None]:
        """The class of an exit status, HTTP status or error count, and the value to show it in."""
        lowered, values = self._lowered, self._values
        for index in self._after(_EXIT):
            if kind := self._kind(index):
                return NO_ERRORS if kind == "zero" else SOME_ERRORS, None
        named = self._after(_NAMED)
        for index in (*named, *self._near_method()):
            is_measure = lowered.endswith(_BEFORE_MEASURE, 0, values[index][0])
            is_measure = is_measure or bool(_AFTER_MEASURE.match(lowered, values[index][1]))
            is_status = not is_measure and self._kind(index) == "status"
            # With no request beside it, 137 is far likelier to be a process's.
            if is_status and not (self._class_of(index) == "1xx" and index in named):
                return self._class_of(index), index
        if "errors" in lowered or "fail" in lowered:
            kinds = {self._kind(index) for index in self._after(_ERROR_COUNT)} - {None}
            if kinds:
                return NO_ERRORS if kinds == {"zero"} else SOME_ERRORS, None
        return "", None

    def failed_result(self) -> tuple[str, int | None]:
        """Likewise for a result, flag or reply code. Success is the message's plain form."""
        for match in (
            _RESULT.finditer(self._lowered, self._start) if _RESULT in self._passing else ()
        ):
            index = self._value_from(match.end())
            if index is None or self._lowered[match.start() - 1 : match.start()].isalpha():
                continue
            kind = self._kind(index)
            if match["flag"]:
                if kind == "zero":
                    return FALSE, None
            elif match["reply"]:
                if kind == "status" and self._class_of(index) >= "4xx":
                    return self._class_of(index), index
            elif kind == "negative":
                return NEGATIVE, None
            elif kind == "status" and self._class_of(index) != "1xx" and "=" not in match[0]:
                continue  # as in "returning 200 to the client"
            elif kind in ("number", "status") and not match[0].endswith("("):  # "return (5ms)"
                end = self._values[index][1]
                if _ENDS_CLAUSE.match(self._lowered, end):
                    return POSITIVE, None
        return "", None

    def _class_of(self, index: int) -> str:
        return f"{self._text[self._starts[index]]}xx"

    def _kind(self, index: int) -> str | None:
        self.probes.append(index)
        match = _KINDS.fullmatch(self._text, *self._values[index])
        return match and match.lastgroup

    def _value_from(self, position: int) -> int | None:
        index = bisect_left(self._starts, position)
        return index if self._starts[index : index + 1] == [position] else None

    def _after(self, pattern: re.Pattern[str]) -> list[int]:
        if pattern not in self._passing:
            return []
        ends = (match.end() for match in pattern.finditer(self._lowered, self._start))
        return [index for index in map(self._value_from, ends) if index is not None][:2]

    def _near_method(self) -> list[int]:
        if not _IN_TEXT.passing(self._text):
            return []
        for method in _METHOD.finditer(self._text, self._start):
            after, before = bisect_left(self._starts, method.end() - 1), method.start() - 1
            if method[0][0] != '"' and _WORD_CHARACTER.match(self._text[before : before + 1]):
                continue
            if method[0][0] == '"' and (
                self._value_from(method.end() - 1) is None
                or self._kind(after) in (None, "negative")
            ):
                continue
            first = bisect_left(self._starts, self._start) if "|" in self._text else after
            following = range(after, min(after + _NEARBY, len(self._values)))
            near = (*following, *range(max(first, after - _NEARBY), after))
            return [at for at in near if not _PORT.match(self._text, self._starts[at] - 2)]
        return []
