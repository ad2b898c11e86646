"""Joins lines into messages: traces, and lines without a header, go to the message before them.

`opened[0]` is the latest message. The other rows park traces that another writer interrupted.
"""

import numpy as np

from logtopics.formats import codes as role
from logtopics.jit import inline_step, kernel, step
from logtopics.tokens.levels import ERROR, WARNING

# The state of an open message. These are stored, so new ones go last.
NO_TRACE, _FRAMES, _PYTHON_FRAMES, _PYTHON_NAMED, _PYTHON_CHAINED, _GO, _TITLED, _PRELUDE = range(8)
_SEPARATE = -1
_PARKED_LINES = 200  # a parked trace ends after this many lines by others
_SAME_EVENT_SECONDS = 2
_OPENING_LINES = 5  # among which a message may find more of its text
_REPORT_LINES = 500  # without a header, that a warning or an error may take
# Lines without a header are messages of their own in a source that has many of them: each counts
# one, and each header takes some off again.
_MANY_HEADLESS, _HEADER_WEIGHT = 40, 8
ALL_HEADLESS = 1 << 30


@kernel
def assemble(
    lines: np.ndarray,
    first: int,
    forms: np.ndarray,
    envelopes: np.ndarray,
    opened: np.ndarray,
    is_final: bool,
) -> int:
    """Set `head` and `exception` from line `first` on. Gives the first line left undecided."""
    latest = opened[0]
    has_parked = _age_parked(opened, 0)
    for index in range(first, len(lines)):
        line = lines[index]
        kind = line.role
        is_start = kind == role.PLAIN or (
            kind == role.HEADLESS and latest.headless >= 2 * _MANY_HEADLESS
        )
        if kind == role.PLAIN and latest.headless:
            latest.headless = max(latest.headless - _HEADER_WEIGHT, 0)
        if is_start and latest.trace == NO_TRACE and not has_parked:
            latest.head, latest.idle_lines = index, 0
            continue
        if kind == role.FRAME and latest.trace == _FRAMES and not (line.envelope or has_parked):
            line.head = latest.head
            continue
        if kind == role.IGNORED:
            line.head = -1
            continue
        if kind == role.EXCEPTION and index + 1 == len(lines) and not is_final:
            return index  # the next line tells whether a trace starts here
        _turn_to_writer(lines, envelopes, opened, index)
        trace = _SEPARATE if latest.head < 0 else _continued(lines, forms, envelopes, opened, index)
        if trace != _SEPARATE:
            line.head, latest.trace = latest.head, trace
        elif kind == role.EMPTY and _is_bare(lines, forms, envelopes, index):
            line.head = -1
        else:
            is_titled = kind == role.EMPTY and forms[line.form].takes_lines
            latest.head, latest.idle_lines = index, 0
            latest.trace = _TITLED if is_titled else _opened_trace(kind)
            latest.headless += kind == role.HEADLESS and latest.headless < 2 * _MANY_HEADLESS
        has_parked = _age_parked(opened, 1)
    return len(lines)


@step
def _is_bare(lines: np.ndarray, forms: np.ndarray, envelopes: np.ndarray, index: int) -> bool:
    return not (forms[lines[index].form].has_header or envelopes[lines[index].envelope].has_header)


@inline_step
def _opened_trace(kind: int) -> int:
    if kind == role.TITLE or kind == role.PRELUDE:
        return _TITLED if kind == role.TITLE else _PRELUDE
    if kind == role.PYTHON_START:
        return _PYTHON_FRAMES
    if kind == role.PYTHON_CHAIN:
        return _PYTHON_CHAINED
    if kind == role.FRAME:
        return _FRAMES
    return _GO if kind == role.GO_PANIC or kind == role.GO_ROUTINE else NO_TRACE


@inline_step
def _continued(
    lines: np.ndarray, forms: np.ndarray, envelopes: np.ndarray, opened: np.ndarray, index: int
) -> int:
    """The state of the latest message's trace with this line in it, or _SEPARATE."""
    line, head, trace = lines[index], lines[opened[0].head], int(opened[0].trace)
    kind, is_bare = line.role, _is_bare(lines, forms, envelopes, index)
    # Once counted, a message cannot take an exception or a detail: that would go unreported.
    is_open = head.series == -1 and abs(line.time - head.time) <= _SAME_EVENT_SECONDS
    if trace == _TITLED or trace == _PRELUDE:
        kept = _introduced(lines, forms, opened, index, is_bare) if is_open else _SEPARATE
        if kept != _SEPARATE:
            return kept
        trace = NO_TRACE
    can_start = trace == NO_TRACE and is_open
    is_severe = _is_severe(lines, forms, envelopes, opened[0].head)
    is_failure = forms[line.form].tells_failure

    if kind == role.FORCED_PART:
        if head.exception < 0 and forms[line.form].role == role.EXCEPTION:
            head.exception = index
        return trace
    if kind == role.EMPTY:
        return trace if is_bare or trace != NO_TRACE else _SEPARATE
    if kind == role.INDENTED or kind == role.INDENTED_EXCEPTION:
        is_frame = trace == _FRAMES and not forms[line.form].has_header
        if trace == _PYTHON_FRAMES or trace == _GO or is_frame:
            return trace
        # Where every line is indented, the indentation means nothing.
        is_level = head.role == kind and _is_bare(lines, forms, envelopes, opened[0].head)
        if not is_bare or is_level or (is_failure and not is_open and not is_severe):
            return _SEPARATE
        if can_start and kind == role.INDENTED_EXCEPTION:
            head.exception = index
            return _FRAMES
        if can_start and is_failure and head.detail < 0:
            head.detail = index
        return trace
    if kind == role.CAUSE and (is_bare or trace == _FRAMES or trace == _GO):
        head.cause = index
        return _FRAMES
    if kind == role.FRAME or kind == role.GO_ROUTINE:
        return trace if trace != NO_TRACE else _opened_trace(kind)
    if kind == role.PYTHON_START:
        return _PYTHON_FRAMES if can_start or trace == _PYTHON_CHAINED else _SEPARATE
    if trace == _PYTHON_FRAMES and (kind == role.NAME or kind == role.EXCEPTION):
        head.cause, head.exception = head.exception if head.cause < 0 else head.cause, index
        return _PYTHON_NAMED if head.series == -1 else _SEPARATE
    if kind == role.PYTHON_CHAIN and (trace == _PYTHON_NAMED or (trace == _FRAMES and is_bare)):
        return _PYTHON_CHAINED
    follows_header = is_bare and not _is_bare(lines, forms, envelopes, opened[0].head)
    if kind == role.GO_FRAME and (trace == _GO or follows_header):
        return trace
    if kind == role.ASIDE and (trace != NO_TRACE or forms[head.form].names_exception):
        return trace
    if kind == role.EXCEPTION and can_start and head.role != kind:
        has_frames = index + 1 < len(lines) and lines[index + 1].role == role.FRAME
        if follows_header or (has_frames and (is_severe or is_bare)):
            head.exception = index
            return _FRAMES
    if is_bare and forms[head.form].takes_lines and is_open and _opened_trace(kind) == NO_TRACE:
        return _without_header(lines, forms, opened, index, trace, is_severe)
    return _SEPARATE


@inline_step
def _without_header(
    lines: np.ndarray,
    forms: np.ndarray,
    opened: np.ndarray,
    index: int,
    trace: int,
    is_severe: bool,
) -> int:
    """The same for a line that only the lack of a header ties to the message."""
    latest, form = opened[0], forms[lines[index].form]
    if latest.headless >= _MANY_HEADLESS or latest.idle_lines >= _REPORT_LINES:
        return _SEPARATE
    # A failure is not hidden in a message that tells of none, or behind the end of a trace.
    is_code = form.level >= ERROR and not form.tells_failure
    if form.level >= WARNING and not is_code and (trace != NO_TRACE or not is_severe):
        return _SEPARATE
    if form.tells_failure and lines[latest.head].detail < 0 and latest.idle_lines < _OPENING_LINES:
        lines[latest.head].detail = index
    latest.idle_lines += 1
    latest.headless += not is_severe
    return trace


@inline_step
def _introduced(
    lines: np.ndarray, forms: np.ndarray, opened: np.ndarray, index: int, is_bare: bool
) -> int:
    """The same for a line after a title or a prelude, which may give the message its text."""
    latest, line = opened[0], lines[index]
    head, kind, form = lines[latest.head], line.role, forms[line.form]
    if head.role == role.PRELUDE:
        latest.idle_lines += 1
        if latest.idle_lines > _OPENING_LINES or _opened_trace(kind) != NO_TRACE:
            return _SEPARATE
        if form.level >= WARNING or head.detail < 0:
            head.detail = index
        return _PRELUDE
    is_timed = form.time_layout != 0
    if kind == role.EMPTY or kind == role.ASIDE:
        return _TITLED if is_bare else _SEPARATE
    if kind == role.TITLE:  # MySQL has two
        is_second = forms[head.form].time_layout and not (is_timed or head.role == role.EMPTY)
        return _TITLED if is_second else _SEPARATE
    if _opened_trace(kind) != NO_TRACE or kind == role.FORCED_START:
        return _SEPARATE
    if head.role == role.EMPTY and (kind == role.EXCEPTION or not is_bare):
        return _SEPARATE
    if is_timed and not (forms[head.form].time_layout and line.time == head.time):
        return _SEPARATE
    head.detail = index
    return NO_TRACE


@inline_step
def _is_severe(lines: np.ndarray, forms: np.ndarray, envelopes: np.ndarray, index: int) -> bool:
    head = lines[index]
    detail = lines[head.detail if head.detail >= 0 else index]
    level = max(forms[head.form].level, forms[detail.form].level)
    return bool(level >= WARNING or envelopes[head.envelope].is_severe)


@inline_step
def _turn_to_writer(
    lines: np.ndarray, envelopes: np.ndarray, opened: np.ndarray, index: int
) -> None:
    """Make `opened[0]` the open message of this line's writer, if it has one."""
    latest, writer = opened[0], envelopes[lines[index].envelope].writer
    if writer == 0 or latest.head < 0 or envelopes[lines[latest.head].envelope].writer == writer:
        return
    head, trace = latest.head, latest.trace
    latest.head, latest.trace = -1, NO_TRACE
    free = 0
    for row in range(1, len(opened)):
        parked = opened[row]
        if parked.head >= 0 and envelopes[lines[parked.head].envelope].writer == writer:
            latest.head, latest.trace, parked.head = parked.head, parked.trace, -1
        if parked.head < 0:
            free = row
    if free and trace != NO_TRACE:
        opened[free].head, opened[free].trace, opened[free].idle_lines = head, trace, 0


@step
def _age_parked(opened: np.ndarray, lines_passed: int) -> bool:
    has_parked = False
    for row in range(1, len(opened)):
        opened[row].idle_lines += lines_passed
        if opened[row].idle_lines > _PARKED_LINES:
            opened[row].head, opened[row].idle_lines = -1, 0
        has_parked |= opened[row].head >= 0
    return has_parked
