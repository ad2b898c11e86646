import csv
import fcntl
import io
import os
import pty
import re
import struct
import subprocess
import termios
from contextlib import suppress

import pytest
from rich.cells import cell_len

from tests.daemon import LOGTOPICS
from tests.queries.asking import ask, environment, refusal, run, stamped, state_of, write_log

QUERIES = ["clusters", "topics", "tree", "changes", "status"]
HOSTILE = [
    "title \x1b]0;owned\x07 and \x1b[2J\x1bc reset \x9b31m \x08\x08 \u202egnp.exe",
    "[bold red]markup [link=x] {braces} %s stays",
    "=HYPERLINK(evil) formula",
    "@SUM(cells) formula too",
    "磁盘空间不足无法写入文件" * 12,
]


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hostile") / "\x1b[31m"
    folder.mkdir()
    lines = [stamped(0, "tick"), *(stamped(300, text, program="+cmd") for text in HOSTILE)]
    return state_of(folder, lines)


def on_terminal(*arguments, width=70, **env):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, width, 0, 0))
    command, output = [LOGTOPICS, *arguments], b""
    with subprocess.Popen(command, stdout=theirs, env=environment(**env)) as process:
        os.close(theirs)
        with suppress(OSError):  # a terminal ends in EIO
            while data := os.read(ours, 65536):
                output += data
    os.close(ours)
    assert process.returncode == 0
    return output.decode().replace("\r\n", "\n")


def test_log_text_stays_text_and_fits(hostile):
    cluster = ask("clusters", hostile, "--text", "title")["clusters"][0]["id"]
    commands = [[query] for query in QUERIES] + [["show", cluster], ["explain", HOSTILE[0]]]
    for command in commands:
        lines = on_terminal(*command, hostile, NO_COLOR="1").split("\n")
        assert all(line.isprintable() and cell_len(line) <= 70 for line in lines), command
    for flags in (["--lines"], ["--format=json"], ["--lines", "--format=json"]):
        assert all(line.isprintable() for line in run("show", cluster, hostile, *flags).split("\n"))
    assert HOSTILE[1] in run("clusters", hostile)


def test_only_a_terminal_gets_colour(sample):
    coloured, plain = on_terminal("clusters", sample), on_terminal("clusters", sample, NO_COLOR="1")
    assert coloured != plain
    assert re.sub(r" *(\x1b\[[\d;]*m)* *\n", "\n", re.sub(r"\x1b\[[\d;]*m", "", coloured)) == plain
    assert "\x1b" not in run("clusters", sample)


@pytest.mark.parametrize("width", [20, 40])
def test_a_narrow_terminal_still_gets_ids(sample, width):
    lines = on_terminal("clusters", sample, width=width, NO_COLOR="1").splitlines()
    assert max(map(len, lines)) <= width
    assert lines[1].startswith(ask("clusters", sample)["clusters"][0]["id"])


def test_no_csv_cell_is_a_formula(hostile):
    rows = list(csv.reader(io.StringIO(run("clusters", hostile, "--format", "csv"))))
    cells = [cell for row in rows for cell in row]
    assert "'=HYPERLINK(evil) formula" in cells and "'+cmd" in cells
    assert all(cell.isprintable() and not cell.startswith(tuple("=+-@")) for cell in cells)


@pytest.mark.parametrize("output_format", ["table", "json", "csv"])
def test_a_closed_pipe_is_quiet(sample, output_format):
    reader, writer = os.pipe()
    os.close(reader)
    command = [LOGTOPICS, "clusters", sample, "--format", output_format]
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert result.stderr == b""


def test_a_terminal_without_unicode_gets_an_answer(sample):
    assert "mail queue flushed" in run("clusters", sample, PYTHONIOENCODING="ascii")


def test_ids_complete(sample):
    cluster = ask("clusters", sample)["clusters"][0]["id"]
    words = f"logtopics show {sample} {cluster[:4]}"
    shell = {"_LOGTOPICS_COMPLETE": "bash_complete", "COMP_WORDS": words, "COMP_CWORD": "3"}
    assert run(**shell).split() == [f"plain,{cluster}"]


def test_every_help_has_examples():
    for command in [*QUERIES, "scan", "show", "explain", "report"]:
        assert f"logtopics {command}" in run(command, "--help").partition("Examples:")[2]


def test_the_list_of_commands_is_whole_on_a_narrow_terminal():
    lines = run("--help", COLUMNS="80").splitlines()[1:]
    assert [line for line in lines if line.endswith("...") or len(line) > 80] == []


def test_quick_queries_import_no_slow_library(sample):
    cluster = ask("clusters", sample)["clusters"][0]["id"]
    for command in (["clusters"], ["show", cluster], ["changes"], ["status"], ["topics"]):
        env = environment(PYTHONPROFILEIMPORTTIME="1")
        result = subprocess.run([LOGTOPICS, *command, sample], capture_output=True, env=env)
        imported = set(re.findall(rb"\| +(\w+)", result.stderr))
        assert b"numpy" in imported and not imported & {b"numba", b"scipy", b"rich"}


@pytest.mark.parametrize("command", ["export", "report"])
def test_no_output_replaces_a_log_or_a_state(tmp_path, command):
    log = write_log(tmp_path / "app.log", [stamped(0, "tick")])
    run("scan", log, "--state", tmp_path / "state")
    for target in (log, tmp_path / "state/state.db"):
        before = target.read_bytes()
        assert "another --output" in refusal(command, "--state", tmp_path / "state", "-o", target)
        assert target.read_bytes() == before


def test_a_full_disk_under_the_output_is_one_line(hostile):
    with open("/dev/full", "w") as full:
        done = subprocess.run([LOGTOPICS, "clusters", hostile], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (1, b"logtopics: No space left on device\n")


def test_a_file_names_the_program_that_its_lines_do_not(tmp_path):
    log = write_log(tmp_path / "orders.log", ["2026-03-04 12:30:45 ERROR query failed"])
    assert len(ask("clusters", "--program", "orders", log)["clusters"]) == 1
