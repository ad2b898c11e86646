"""The arrays and codes that the scanner's kernels share with the Python that drives them."""

from typing import NamedTuple

import numpy as np

from logtopics.formats.clock import Run

PADDING = 256  # readable bytes before and after the text, so that wide loads need no checks
MAX_TOKENS = 256  # longer lines get no learned masks
NO_TIME = -(1 << 60)

# Why `recognise` returned.
DONE, NEW_ENVELOPE, NEW_SKELETON, NEW_VARIANT, NEW_MONTH, NEW_COLUMNS = range(6)


class Line(NamedTuple):
    time: int
    start: int
    end: int
    form: int
    envelope: int
    weight: int  # how many messages it stands for
    head: int  # the line that starts this line's message, or -1
    exception: int  # of a head: the line that names its exception, or -1
    cause: int  # of a head: the line that names the root cause, or -1
    detail: int  # of a head: the line that adds to its text, or -1
    run: int  # that will finish its time, or -1
    series: int  # of a head: set once counted
    role: int


LINKS = ("exception", "cause", "detail")  # of a head, to the lines that complete its shape


class Cursor(NamedTuple):
    position: int
    end: int
    line_count: int
    cut_lines: int
    time: int
    source: int
    run: int
    run_count: int
    columns: int  # stands for the names that the source has given to its columns
    # What the last miss was about.
    key: int
    body: int
    stop: int
    form: int  # or the kind of a new envelope
    root: int  # of the learned masks that apply
    value_count: int
    token_count: int


LINE = np.dtype([(name, "i8" if name == "time" else "i4") for name in Line._fields], align=True)
CURSOR = np.dtype([(name, "i8") for name in Cursor._fields], align=True)
RUN = np.dtype([(name, "i8") for name in Run._fields], align=True)
FORM = np.dtype(
    [
        ("kind_probes", "i8"),  # bit per value whose kind selects a variant
        ("look_probes", "i8"),  # likewise, by its look
        ("time_probes", "i8"),  # more of those, unless the time can be read
        ("text_probes", "i8"),  # bit per value whose text selects a variant
        ("time_layout", "i8"),
        ("zone", "i4"),
        ("time_offset", "i2"),  # from the start of the value below
        ("time_value", "i1"),
        ("repeat_value", "i1"),
        ("role", "i1"),
        ("has_header", "i1"),
        ("takes_lines", "i1"),  # lines without a header continue it
        ("level", "i1"),
        ("tells_failure", "i1"),
        ("names_exception", "i1"),
        ("names_columns", "i1"),
    ],
    align=True,
)
ENVELOPE = np.dtype(
    [
        ("writer", "i4"),  # the same for one program on one host
        ("family", "i4"),  # the same for one program at one level
        ("has_header", "i1"),
        ("is_severe", "i1"),
        ("is_real", "i1"),
    ],
    align=True,
)
OPEN_MESSAGE = np.dtype(
    [(name, "i4") for name in ("head", "trace", "idle_lines", "headless")], align=True
)


class Workspace(NamedTuple):
    text: np.ndarray  # uint8
    word_bits: np.ndarray  # a bit per byte of text: part of an ASCII word
    stop_bits: np.ndarray  # makes its word a value, or ends the line
    skeleton: np.ndarray  # uint8
    values: np.ndarray  # int32[n, 2]: start, end
    tokens: np.ndarray  # int64[MAX_TOKENS, 5]: start, end, hash, and two for the walk
    lines: np.ndarray  # LINE
    runs: np.ndarray  # RUN
    last_time: np.ndarray  # int64[3], for `read_time`
    cursor: np.ndarray  # CURSOR[1]
