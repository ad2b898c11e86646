import json

import pytest

from tests.mining import Mined, as_chunk, new_pipeline


def java(exception, cause=None):
    frames = [f"\tat org.shop.Step{n}.run(Step.java:{n})" for n in range(3)]
    caused = [f"Caused by: {cause}: deep down", *frames, "\t... 4 more"] if cause else []
    return [f"{exception}: it broke", *frames, *caused]


def python(exception):
    return [
        "Traceback (most recent call last):",
        '  File "/srv/app.py", line 3, in run',
        "    return step()",
        f"{exception}: it broke",
    ]


GO = [
    "panic: runtime error: index out of range [5] with length 3",
    "",
    "goroutine 1 [running]:",
    "main.(*Queue).pop(0xc000012345, {0x1, 0x2})",
    "\t/src/queue.go:12 +0x1d",
    "created by main.start in goroutine 7",
    "\t/src/main.go:40 +0x25",
]
HEAD = "2026-03-04 12:30:45 ERROR request failed"
NEXT = "2026-03-04 12:30:46 INFO  next request"


@pytest.mark.parametrize(
    ("trace", "names"),
    [
        (java("java.io.IOException"), "IOException"),
        (java("org.h2.SqlException", "java.io.EOFException"), "SqlException, EOFException"),
        (python("psycopg2.OperationalError"), "OperationalError"),
        (python("KeyboardInterrupt"), "KeyboardInterrupt"),
        (
            [
                *python("KeyError"),
                "",
                "During handling of the above exception, another exception occurred:",
                "",
                *python("ValueError"),
            ],
            "ValueError, KeyError",
        ),
    ],
)
@pytest.mark.parametrize(
    "prefix", ["", "Mar  4 12:30:45 h app[1]: ", "2026-03-04T12:30:45Z stderr F ", "web-1  | "]
)
def test_a_trace_belongs_to_the_message_before_it(trace, names, prefix):
    mined = Mined([prefix + line for line in (HEAD, *trace, NEXT)])
    assert mined.counts == {f"request failed [{names}]": 1, "next request": 1}
    assert len(set(mined.ids[:-1])) == 1


def test_different_exceptions_are_different_clusters_at_any_cut():
    traces = [java("a.b.OneException"), java("a.b.TwoException"), python("KeyError"), []]
    mined = Mined([line for trace in traces for line in (HEAD, *trace)], clusters__cut=1)
    assert sorted(mined.counts.values()) == [1, 1, 1, 1]


def test_a_trace_in_one_json_string_or_rsyslog_line_names_its_exception():
    trace = "\n".join(python("KeyError"))
    lines = [
        json.dumps({"level": "error", "msg": "request failed", "exc_info": trace}),
        "Mar  4 12:30:45 h app: request failed#012" + trace.replace("\n", "#012"),
    ]
    assert Mined(lines).counts == {"request failed [KeyError]": 2}


def test_a_go_trace_survives_another_writer_in_its_middle():
    lines = [f"Mar  4 12:30:45 h app[1]: {line}" for line in (*GO, "listening again")]
    lines.insert(4, "Mar  4 12:30:45 h cron[2]: tick")
    assert Mined(lines[:5], lines[5:]).counts == {
        "panic: runtime error: index out of range [<*>] with length <*>": 1,
        "tick": 1,
        "listening again": 1,
    }


def test_indentation_continues_a_message_only_without_a_header():
    assert Mined([HEAD, "  more detail"]).messages == 1
    assert Mined(["Mar  4 12:30:45 h a: list:", "Mar  4 12:30:45 h a:    item"]).messages == 2
    assert Mined(["  all", "  indented"]).messages == 2


def test_a_crash_is_an_error_and_a_broken_trace_swallows_nothing():
    assert Mined(["2026-03-04 12:30:45 INFO tick", *python("KeyError")]).details()[1] == "error"
    assert Mined([HEAD, *python("")[:2], "2026-03-04 12:30:46 INFO ready"]).messages == 2


def test_go_frames_without_a_goroutine_line():
    assert (
        Mined([HEAD, "main.run", "\t/a/b.go:3", "example.org/x.(*T).Do", "\t/a/c.go:4"]).messages
        == 1
    )


def test_a_bracketed_line_after_a_trace_is_its_own_message():
    assert Mined([*python("KeyError"), "[worker] next job"]).messages == 2


def test_the_last_of_many_traces_shows_without_another_line():
    frames = [f"    at step{n} (/srv/app.js:{n}:7)" for n in range(120)]
    pipeline = new_pipeline(online=True)
    pipeline.feed("app.log", as_chunk(["Error: job missing", *frames] * 1000))
    pipeline.flush("app.log")
    pipeline.feed("app.log", as_chunk(frames))
    pipeline.flush("app.log")
    pipeline.sync()
    assert [c.template for c in pipeline.dendrogram.table.clusters.values()] == [
        "Error: job missing"
    ]
    assert pipeline.ledger.series["count"].sum() == 1000
