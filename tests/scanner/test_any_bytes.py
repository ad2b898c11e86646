"""Properties of the scanner. `test_with_bounds_checks` runs them again, checked."""

import os
import subprocess
import sys
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from logtopics.scanner.kernels.records import PADDING
from logtopics.settings import LINE_LIMIT
from tests.mining import Mined, as_chunk
from tests.scanner.test_formats import LAYOUTS, TEXT
from tests.scanner.test_traces import GO, HEAD, java, python

LINES = [layout.format(TEXT) for layout, *_ in LAYOUTS]
TRACES = [HEAD, *GO, *java("a.b.OneException", "a.b.TwoError"), *python("KeyError"), "plain"]
PIECES = [
    *(line.encode() for line in LINES + TRACES),
    *b'{ } [ ] " \\ \\u \\u00e9 \\n : , "msg": "log": "MESSAGE":['.split(),
    *(b'"error":', b'"stream":"stdout"'),
    *(b"\n", b"\n{", b"\r", b"\0", b"\x1b[", b"#012", b"\x1e", b"\x1f", b"\x1d", b"\xff", b" "),
    *(b"Mar  4 12:30:45 ", b"2026-03-04T12:30:45Z ", b"stdout P ", b"9999-99-99 99:99:99"),
    *(
        b"1904-02-29 00:00:00",
        b"message repeated 9 times: [ ",
        b"/a?",
        b"<1>",
        b"x" * 70,
        b"1 " * 70,
    ),
]
QUICK = settings(max_examples=300, derandomize=True, deadline=None, database=None)

pieces = st.sampled_from(PIECES)
hostile = st.lists(
    pieces | st.binary(max_size=8) | st.builds(lambda p, n: p[:n], pieces, st.integers(0, 60)),
    max_size=25,
).map(lambda parts: b"".join(parts) + b"\n")
prefixes = st.sampled_from(["", "Mar  4 12:30:45 h one[1]: ", "Mar  4 12:30:45 h two[2]: "])
plausible = st.lists(st.builds(str.__add__, prefixes, st.sampled_from(TRACES)), max_size=40).map(
    as_chunk
)


@QUICK
@given(hostile)
def test_no_bytes_crash_the_scanner_or_lose_a_line(data):
    mined = Mined(data)
    assert mined.ledger.lines == data.count(b"\n")
    mined.pipeline.commit()


@QUICK
@given(hostile | plausible, st.lists(st.integers(0, 40), max_size=10))
def test_chunk_boundaries_change_nothing(data, cuts):
    lines = [line + b"\n" for line in data.split(b"\n")[:-1]]
    edges = [0, *sorted(cuts), len(lines) + 40]
    chunks = [b"".join(lines[start:end]) for start, end in pairwise(edges)]
    whole, split = Mined(data, written_by=2e9), Mined(*chunks, written_by=2e9)
    assert (split.labels, split.counts) == (whole.labels, whole.counts)


def test_lines_past_the_limit_are_cut_and_counted():
    long = [
        b"x" * LINE_LIMIT,
        b"1 " * LINE_LIMIT,
        b"7" * (2 * LINE_LIMIT),
        b"/?" + b"a" * LINE_LIMIT,
    ]
    mined = Mined(b"\n".join([*long, b"after\n"]))
    assert (mined.ledger.cut_lines, mined.messages, mined.templates[-1]) == (3, 5, "after")


def test_a_line_that_fills_the_buffer():
    for length in range((1 << 16) - 3, (1 << 16) + PADDING + 3, 37):
        assert Mined(b'{"msg":"' + b"a" * length + b"\n", b"b" * length + b"\n").messages == 2


def test_with_bounds_checks(tmp_path):
    # Checks are compiled in, so the cache must be a fresh one.
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "not bounds_checks"]
    run = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout
