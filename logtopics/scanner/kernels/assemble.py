"""Joins lines into messages: stack traces and indented lines go to the message before them.

`opened[0]` is the latest message. The other rows park traces that another writer interrupted.
"""

import numpy as np

from logtopics.jit import inline_step, kernel, step
from logtopics.scanner.kernels import records as role

NO_TRACE, _JAVA, _PYTHON_FRAMES, _PYTHON_NAMED, _PYTHON_CHAINED, _GO = range(6)
_SEPARATE = -1
_PARKED_LINES = 200  # a parked trace ends after this many lines by others
_SAME_EVENT_SECONDS = 2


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
        if kind == role.PLAIN and latest.trace == NO_TRACE and not has_parked:
            latest.head = index
            continue
        if kind == role.IGNORED:
            line.head = -1
            continue
        if kind == role.JAVA_EXCEPTION and index + 1 == len(lines) and not is_final:
            return index  # the next line tells whether a trace starts here
        _turn_to_writer(lines, envelopes, opened, index)
        trace = _SEPARATE if latest.head < 0 else _continued(lines, forms, envelopes, opened, index)
        if trace != _SEPARATE:
            line.head, latest.trace = latest.head, trace
        elif kind == role.EMPTY and _is_bare(lines, forms, envelopes, index):
            line.head = -1
        else:
            latest.head, latest.trace = index, _opened_trace(kind)
        has_parked = _age_parked(opened, 1)
    return len(lines)


@step
def _is_bare(lines: np.ndarray, forms: np.ndarray, envelopes: np.ndarray, index: int) -> bool:
    return not (forms[lines[index].form].has_header or envelopes[lines[index].envelope].has_header)


@inline_step
def _opened_trace(kind: int) -> int:
    if kind == role.PYTHON_START:
        return _PYTHON_FRAMES
    if kind == role.PYTHON_CHAIN:
        return _PYTHON_CHAINED
    if kind == role.JAVA_FRAME:
        return _JAVA
    return _GO if kind == role.GO_PANIC or kind == role.GO_ROUTINE else NO_TRACE


@inline_step
def _continued(
    lines: np.ndarray, forms: np.ndarray, envelopes: np.ndarray, opened: np.ndarray, index: int
) -> int:
    """The state of the latest message's trace with this line in it, or _SEPARATE."""
    line, head, trace = lines[index], lines[opened[0].head], int(opened[0].trace)
    kind, is_bare = line.role, _is_bare(lines, forms, envelopes, index)
    # Once counted, a message cannot take an exception: that would go unreported.
    can_start = (
        trace == NO_TRACE
        and head.series == -1
        and abs(line.time - head.time) <= _SAME_EVENT_SECONDS
    )

    if kind == role.FORCED_PART:
        if head.exception < 0 and forms[line.form].role == role.JAVA_EXCEPTION:
            head.exception = index
        return trace
    if kind == role.EMPTY:
        return trace if is_bare or trace != NO_TRACE else _SEPARATE
    if kind == role.INDENTED:
        is_inside = trace == _PYTHON_FRAMES or trace == _GO
        # Where every line is indented, the indentation means nothing.
        is_level = head.role == kind and _is_bare(lines, forms, envelopes, opened[0].head)
        return trace if is_inside or (is_bare and not is_level) else _SEPARATE
    if kind == role.JAVA_CAUSE and (is_bare or trace == _JAVA):
        head.cause = index
        return _JAVA
    if kind == role.JAVA_FRAME or kind == role.GO_ROUTINE:
        return trace if trace != NO_TRACE else _opened_trace(kind)
    if kind == role.PYTHON_START:
        return _PYTHON_FRAMES if can_start or trace == _PYTHON_CHAINED else _SEPARATE
    if trace == _PYTHON_FRAMES and (kind == role.NAME or kind == role.JAVA_EXCEPTION):
        head.cause, head.exception = head.exception if head.cause < 0 else head.cause, index
        return _PYTHON_NAMED if head.series == -1 else _SEPARATE
    if trace == _PYTHON_NAMED and kind == role.PYTHON_CHAIN:
        return _PYTHON_CHAINED
    follows_header = is_bare and not _is_bare(lines, forms, envelopes, opened[0].head)
    if kind == role.GO_FRAME and (trace == _GO or follows_header):
        return trace
    if kind == role.ASIDE and (trace != NO_TRACE or forms[head.form].names_exception):
        return trace
    if kind == role.JAVA_EXCEPTION and can_start and head.role != kind:
        is_severe = forms[head.form].is_severe or envelopes[head.envelope].is_severe
        has_frames = index + 1 < len(lines) and lines[index + 1].role == role.JAVA_FRAME
        if follows_header or (has_frames and (is_severe or is_bare)):
            head.exception = index
            return _JAVA
    return _SEPARATE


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
