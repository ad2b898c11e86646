"""Runs of a made-up build, a folder each."""

import pytest

from tests.queries.asking import ask, run, stamped, write_log
from tests.signals.replaying import sentences

STEPS = sentences(36)


@pytest.fixture
def compare(tmp_path):
    def write(name, day, texts):
        (folder := tmp_path / name).mkdir(exist_ok=True)
        lines = [stamped(day * 1440 + n / 6, text) for n, text in enumerate(texts)]
        write_log(folder / "first.log", lines[:5])
        write_log(folder / "rest.log", lines[5:])
        return folder

    good = [
        write("good1", 5, [*STEPS, "warning: the mirror is slow"]),
        write("good2", 6, [*STEPS[:-1], "error: a flaky test failed"]),
        write("good3", 7, STEPS),
    ]

    def compare(command, texts, *more, how=ask):
        # The run is older than its baselines, which must not make their messages the new ones.
        judged = write("run", 1, texts) if texts is not None else good[0]
        return how(*command.split(), *(f"--baseline={path}" for path in good), judged, *more)

    return compare


def test_a_run_that_varies_as_the_good_ones_do_is_no_incident(compare):
    texts = [*STEPS[1:], "warning: the disk is warm", "error: a flaky test failed"]
    assert not compare("incidents", texts)["incidents"]
    assert [change["kind"] for change in compare("changes", texts)["changes"]] == ["new", "quiet"]


def test_nothing_in_a_baseline_is_an_incident(compare):
    assert not compare("incidents", None)["incidents"]


def test_a_run_that_logged_nothing_is_an_incident(compare):
    assert len(compare("incidents", [])["incidents"]) == 1


def test_a_run_that_stopped_early_is_one_finding(compare):
    answer = compare("changes", STEPS[:10])
    ((finding,),) = (incident["findings"] for incident in answer["incidents"])
    assert (finding["kind"], finding["template"], finding["count"]) == ("missing", STEPS[10], 25)
    (row,) = answer["changes"]
    assert (row["template"], len(row["folded"]), answer["counts"]["quiet"]) == (STEPS[10], 24, 25)
    assert len(compare("changes", STEPS[:10], "--limit", "0")["changes"]) == 25


def test_what_is_missing_is_named_by_a_message_that_says_something(tmp_path):
    dump = ["Connection: keep-alive", "Accept-Ranges: bytes"]
    good = [stamped(0, STEPS[0]), stamped(1, "0x1f 0x20"), *dump, stamped(2, STEPS[1])]
    files = write_log(tmp_path / "good", good), write_log(tmp_path / "bad", good[:1])
    (incident,) = ask("incidents", "--baseline", *files)["incidents"]
    assert incident["findings"][0]["template"] == STEPS[1]


def test_a_new_error_and_what_is_missing_are_one_incident(compare):
    texts = [*STEPS[:10], "error: the linker crashed"]
    (incident,) = compare("incidents", texts)["incidents"]
    assert [finding["kind"] for finding in incident["findings"]] == ["new", "missing"]
    assert "the linker crashed" in compare(f"show {incident['id']}", texts, how=run)


@pytest.mark.parametrize(
    "extra", [["warning: the disk is warm", "warning: deprecated flag given"], STEPS[:1] * 60]
)
def test_more_new_warnings_than_any_good_run_has_or_a_surge_is_an_incident(compare, extra):
    assert len(compare("incidents", STEPS + extra)["incidents"]) == 1
