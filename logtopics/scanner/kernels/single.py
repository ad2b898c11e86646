"""All the scanner's passes over one line in one call, for callers that cannot batch."""

import numpy as np

from logtopics.formats.codes import GO_FRAME, HEADLESS, NAME, PLAIN
from logtopics.jit import kernel
from logtopics.scanner.kernels.classify import classify
from logtopics.scanner.kernels.hashing import MISSING, look_up
from logtopics.scanner.kernels.recognise import recognise
from logtopics.scanner.kernels.records import DONE, PADDING, Workspace
from logtopics.scanner.kernels.tally import Tally, tally

UNKNOWN = -1
WANTS_EXAMPLE = 1


@kernel
def count_line(
    line: bytes,
    source: int,
    columns: int,
    now: int,
    work: Workspace,
    table: np.ndarray,
    series: np.ndarray,
    known: np.ndarray,
    forms: np.ndarray,
    envelopes: np.ndarray,
    counts: Tally,
) -> int:
    """series << 1 | WANTS_EXAMPLE, or UNKNOWN, having counted nothing, on any miss."""
    text, cursor, progress = work.text, work.cursor[0], counts.progress[0]
    end = PADDING + len(line) + 1
    if end + PADDING > len(text) or progress.cells >= len(counts.cells) or not len(counts.examples):
        return UNKNOWN
    for index in range(len(line)):
        text[np.uint64(PADDING + index)] = line[np.uint64(index)]
    for index in range(PADDING):
        text[np.uint64(end - 1 + index)] = ord("0") if index & 1 else ord("\n")
    cursor.position, cursor.end, cursor.line_count, cursor.cut_lines = PADDING, end, 0, 0
    cursor.time, cursor.source, cursor.columns, progress.line = now, source, columns, 0
    cursor.run, cursor.run_count = -1, 0
    progress.is_latest = False
    if not classify(work, end, 0) or recognise(work, table, known, forms, envelopes) != DONE:
        return UNKNOWN
    # Outside a stack trace, these roles neither continue a message nor open a trace.
    role = work.lines[0].role
    is_alone = role == PLAIN or role == HEADLESS or role == NAME or role == GO_FRAME
    if cursor.line_count != 1 or cursor.cut_lines or not is_alone:
        return UNKNOWN
    if cursor.run_count:
        shift = look_up(table, work.runs[0].key)
        if shift == MISSING:
            return UNKNOWN
        work.lines[0].time += shift
    progress.keeps_arrivals = cursor.run_count > 0 and len(counts.arrivals) > 0
    if progress.keeps_arrivals and progress.arrivals >= len(counts.arrivals):
        return UNKNOWN
    if not tally(work.lines[:1], source, series, counts) or work.lines[0].series < 0:
        return UNKNOWN
    return int(work.lines[0].series << 1 | progress.examples)
