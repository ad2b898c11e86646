"""The numbers that tell an outcome: HTTP status, exit status and counts of errors."""

import re
from bisect import bisect_left

from logtopics.formats.headers import Span

NO_ERRORS, SOME_ERRORS = "zero", "non-zero"

_METHOD = re.compile(r"\b(?:GET|POST|PUT|DELETE|HEAD|PATCH|OPTIONS|CONNECT|PROPFIND)\b|\" \d")
_NAMED = re.compile(
    r"(?:status(?:[ _]?code)?|http(?:/[\d.]+)?(?: error| code)?|resp(?:onse)?(?:[ _]?code)?"
    r"|returned|responded with|completed|\bcode(?==))\"?[=: ] ?\"?(?=\d)"
)
_EXIT = re.compile(
    r"(?:exit(?:ed)?(?: with)?(?:[ _]?(?:status|code))?|return[ _]?code|\brc|errno|exited, status)"
    r"\"?[=: ] ?\(?(?=-?\d)"
)
_ERROR_COUNT = re.compile(
    r"(?:errors|failures|failed(?==))[=:] ?(?=\d)|\b(?=\d+ (?:errors|failures)\b)|, (?=\d+ failed)"
)
_HTTP_STATUS = re.compile(r"[1-5]\d\d")
# A number that counts or measures something is no status.
_BEFORE_MEASURE = ("took ", " in ", "port ", "size=", "size ", "len=", "len: ", "bytes=")
_AFTER_MEASURE = re.compile(r" (?:[a-z]*s|of|out|[kmg]i?b)\b(?![=:])")
_NEARBY = 6


def read_status(text: str, start: int, values: list[Span]) -> tuple[str, int | None, list[int]]:
    """The class of status in a message, the value that holds it, and all values that could."""
    lowered, starts = text.lower(), [value[0] for value in values]

    def value_text(index: int) -> str:
        return text[values[index][0] : values[index][1]]

    def values_after(pattern: re.Pattern[str]) -> list[int]:
        found = (bisect_left(starts, match.end()) for match in pattern.finditer(lowered, start))
        return [index for index in found if index < len(values)][:2]

    if any(map(lowered.__contains__, ("exit", "rc", "return", "errno"))) and (
        exits := values_after(_EXIT)
    ):
        is_zero = value_text(exits[0]).partition("/")[0] == "0"
        return NO_ERRORS if is_zero else SOME_ERRORS, None, exits[:1]
    candidates = values_after(_NAMED)
    if method := _METHOD.search(text, start):
        first, after = bisect_left(starts, start), bisect_left(starts, method.end() - 1)
        if not any(_HTTP_STATUS.fullmatch(value_text(index)) for index in candidates):
            candidates += range(after, min(after + _NEARBY, len(values)))
            if "|" in text:
                candidates += range(max(first, after - _NEARBY), after)
    candidates = [
        index
        for index in candidates
        if not lowered.endswith(_BEFORE_MEASURE, 0, values[index][0])
        and not _AFTER_MEASURE.match(lowered, values[index][1])
    ]
    for place, index in enumerate(candidates):
        if _HTTP_STATUS.fullmatch(value_text(index)):
            return f"{value_text(index)[0]}xx", index, candidates[: place + 1]
    if ("errors" in lowered or "fail" in lowered) and (counts := values_after(_ERROR_COUNT)):
        is_zero = all(value_text(index) == "0" for index in counts)
        return NO_ERRORS if is_zero else SOME_ERRORS, None, candidates + counts
    return "", None, candidates
