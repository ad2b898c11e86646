import bz2
import gzip
import json
import lzma
import subprocess

import pytest

from tests.daemon import LOGTOPICS

LINES = [
    "Mar  4 12:30:45 web-1 sshd[7]: Failed password for ann from 192.0.2.1 port 22 ssh2",
    "Mar  4 12:30:46 web-1 app[8]: ERROR café order 7 failed",
    "java.io.IOException: no",
    "\tat org.shop.Till.ring(Till.java:12)",
    "Mar  4 12:30:47 web-1 sshd[9]: Failed password for bob from 192.0.2.2 port 23 ssh2",
]
CLEAN = "".join(f"{line}\n" for line in LINES).encode()


def run(*arguments, stdin=b""):
    return subprocess.run([LOGTOPICS, *map(str, arguments)], input=stdin, capture_output=True)


def label(*arguments, stdin=b""):
    result = run("label", *arguments, stdin=stdin)
    assert result.returncode == 0, result.stderr
    return [json.loads(row) for row in result.stdout.splitlines()]


@pytest.fixture(scope="module")
def expected():
    return label("-", stdin=CLEAN)


def test_each_line_gets_the_final_label_of_its_message(expected):
    password = "Failed password for <*> from <*> port <*> ssh2"
    order = "café order <*> failed [IOException]"
    assert [row["template"] for row in expected] == [password, order, order, order, password]
    assert [row["line"] for row in expected] == [1, 2, 3, 4, 5]
    assert all(isinstance(row["topic"], int) for row in expected)


VARIANTS = {
    "crlf": CLEAN.replace(b"\n", b"\r\n"),
    "bom": b"\xef\xbb\xbf" + CLEAN,
    "no last newline": CLEAN[:-1],
    "blank lines": b"\n" + CLEAN.replace(b"\n", b"\n \n"),
    "colours": CLEAN.replace(b"Failed", b"\x1b[1;31mFailed\x1b[0m").replace(b"Mar", b"\x1b[2mMar"),
    "utf-16": CLEAN.decode().encode("utf-16"),
    "gzip": gzip.compress(CLEAN),
    "bzip2": bz2.compress(CLEAN),
    "xz": lzma.compress(CLEAN),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_ordinary_variants_of_a_file_give_the_same_labels(variant, expected, tmp_path):
    (tmp_path / "app.log").write_bytes(VARIANTS[variant])
    rows = label(tmp_path / "app.log")
    assert [row | {"line": 0} for row in rows] == [row | {"line": 0} for row in expected]


def test_online_labels_tell_of_later_merges(tmp_path):
    parts = ("page", "name", "route", "block", "file", "query")
    (tmp_path / "app.log").write_text("".join(f"the {p} cache was cleared\n" for p in parts))
    rows = label("--online", tmp_path / "app.log")
    merged = {old: new for row in rows for old, new in row.get("merged", {}).items()}
    assert rows[0]["template"] == "the page cache was cleared"
    assert len({row["cluster"] for row in rows}) > 1
    assert {merged.get(row["cluster"], row["cluster"]) for row in rows} == {rows[0]["cluster"]}


def test_online_labels_come_while_the_pipe_is_open():
    command = [LOGTOPICS, "label", "--online", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for number in (1, 2):
            process.stdin.write(b"tick %d\n" % number)
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["line"] == number
        process.stdin.close()


def test_a_truncated_archive_gives_its_lines_and_an_error(tmp_path):
    (tmp_path / "app.gz").write_bytes(gzip.compress(CLEAN * 5000)[:-20])
    result = run("label", tmp_path / "app.gz")
    assert result.returncode == 1
    assert len(result.stdout.splitlines()) > 5000


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (None, "missing.log: No such file"),
        ("[clusters]\ndistanse = 'wer'", "did you mean `distance`"),
        ("[topics]\ncount = 0", "topics.count"),
        ("engine = ", "not valid"),
        ("[[sources]]\npath = 'a'\nmasks = ['(']", "bad regular expression"),
        ("[[sources]]\npath = 'a'\ntimezone = 'Mars/Base'", "unknown timezone"),
    ],
)
def test_a_mistake_gets_one_line(settings, cause, tmp_path):
    (tmp_path / "settings.toml").write_text(settings or "")
    result = run("label", tmp_path / "missing.log", "--config", tmp_path / "settings.toml")
    (line,) = result.stderr.decode().splitlines()
    assert (result.returncode, cause in line) == (1, True), line


def test_online_labels_of_a_truncated_archive_lose_no_line(tmp_path):
    (tmp_path / "app.gz").write_bytes(gzip.compress(CLEAN * 500)[:-20])
    final, online = (run("label", *flags, tmp_path / "app.gz") for flags in ([], ["--online"]))
    assert online.returncode == 1
    assert len(online.stdout.splitlines()) == len(final.stdout.splitlines()) > 0
