import bz2
import gzip
import lzma
import os
import random
import struct
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from logtopics.errors import LogtopicsError
from logtopics.settings import LINE_LIMIT, InputSettings, Settings
from logtopics.sources.formats import zstd
from logtopics.sources.lines import CHUNK_SIZE, LineStream
from logtopics.sources.names import generation
from logtopics.sources.once import expand, read_chunks

COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress, zstd.compress]
TEXT = b"".join(b"request %d took %d ms\n" % (n, n * 7919 % 1000) for n in range(60_000))
WTMP = struct.pack("<hxxi32s4s32s256s52x", 7, 812, b"pts/0", b"ts/0", b"ann", b"192.0.2.1") * 9


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "log").write_bytes(content)
        chunks = [bytes(chunk) for chunk in read_chunks(str(tmp_path / "log"))]
        assert all(chunk.endswith(b"\n") and len(chunk) <= CHUNK_SIZE + 1 for chunk in chunks)
        return b"".join(chunks)

    return read


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"", b""),
        (b"one\ntwo", b"one\ntwo\n"),
        (b"one\rtwo\rthree", b"one\ntwo\nthree\n"),
        (b"10%\r50%\rdone\n", b"10%\r50%\rdone\n"),
        (b"\xef\xbb\xbfone\n", b"one\n"),
        (b"caf\xe9\r\n\x1b[31mred\x1b[0m\n", b"caf\xe9\r\n\x1b[31mred\x1b[0m\n"),
        (b"one\n" + bytes(700) + b"two\n", b"one\ntwo\n"),
        (b"one\n\0two\n\0three\n\0four\n\0", b"one\ntwo\nthree\nfour\n"),
    ],
)
def test_small_files(read, content, expected):
    assert read(content) == expected


@pytest.mark.parametrize("hole", [CHUNK_SIZE - 3, CHUNK_SIZE, 3 * CHUNK_SIZE - 3])
def test_a_line_after_a_long_hole_stays_whole(read, hole):
    assert read(bytes(hole) + b"a whole line\n") == b"a whole line\n"


@pytest.mark.parametrize("length", [LINE_LIMIT + 1, CHUNK_SIZE - 1, CHUNK_SIZE, 5 * CHUNK_SIZE])
def test_a_long_line_stays_one_line_past_the_limit(read, length):
    first, long, last = read(b"first\n" + b"x" * length + b"\nlast\n").splitlines()
    assert (first, last) == (b"first", b"last")
    assert len(long) > LINE_LIMIT


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_archives_are_known_by_content_and_may_be_joined(read, compress):
    assert read(compress(TEXT) + compress(b"") + compress(b"more")) == TEXT + b"more\n"


@pytest.mark.parametrize("compress", [gzip.compress, lambda text: bz2.compress(text, 1)])
def test_a_truncated_archive_yields_what_it_can(tmp_path, compress):
    archive = compress(TEXT)
    (tmp_path / "cut").write_bytes(archive[: len(archive) // 2])
    got = b""
    with pytest.raises(LogtopicsError, match="cut: the compressed data ends early"):
        for chunk in read_chunks(str(tmp_path / "cut")):
            got += chunk
    assert len(got) > len(TEXT) // 3
    assert TEXT.startswith(got[:-1])


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_a_damaged_archive_is_named(read, compress):
    with pytest.raises(LogtopicsError, match="log"):
        read(compress(TEXT)[:12] + random.Random(0).randbytes(5000))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf16_is_transcoded(read, encoding):
    text = "service started: żółć 🎉\r\n" * 30_000
    assert read(text.encode(encoding)) == text.encode()


@pytest.mark.parametrize("content", [WTMP, gzip.compress(WTMP), random.Random(0).randbytes(999)])
def test_a_binary_file_is_refused_by_name(read, content):
    with pytest.raises(LogtopicsError, match="log is a binary file"):
        read(content)


def test_progress_adds_up_to_the_size_on_disk(tmp_path):
    (tmp_path / "log.gz").write_bytes(gzip.compress(TEXT))
    steps = []
    list(read_chunks(str(tmp_path / "log.gz"), steps.append))
    assert sum(steps) == (tmp_path / "log.gz").stat().st_size


def test_a_pipe_yields_a_line_as_soon_as_it_is_there():
    reader, writer = os.pipe()
    chunks = read_chunks(f"/dev/fd/{reader}")
    os.write(writer, b"a\nb")
    assert next(chunks) == b"a\n"
    os.write(writer, b"c\n")
    assert next(chunks) == b"bc\n"
    os.close(writer)
    assert list(chunks) == []
    os.close(reader)


def test_standard_input_may_be_compressed():
    script = (
        "import sys; from logtopics.sources.once import read_chunks;"
        "sys.stdout.buffer.writelines(read_chunks('-'))"
    )
    copied = subprocess.check_output([sys.executable, "-c", script], input=gzip.compress(TEXT))
    assert copied == TEXT


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.text("ab\n\0", min_size=1).map(str.encode)))
def test_the_sizes_of_reads_change_nothing(pieces):
    expected = b"".join(pieces).replace(b"\0", b"")
    if expected and not expected.endswith(b"\n"):
        expected += b"\n"

    def read_into(view):
        piece = pieces.pop(0) if pieces else b""
        view[: len(piece)] = piece
        return len(piece)

    assert b"".join(bytes(chunk) for chunk in LineStream(read_into)) == expected


def test_folders_and_globs_give_text_files_oldest_first(tmp_path):
    ordered = ["app.log.10.gz", "app.log.2", "app.log.1", "app.log", "sub/db.log"]
    (tmp_path / "sub").mkdir()
    for name in [*ordered, "debug.log", "debug.log.1"]:
        (tmp_path / name).write_text("text\n")
    (tmp_path / "wtmp").write_bytes(WTMP)
    (tmp_path / "same.log").symlink_to("app.log")
    os.mkfifo(tmp_path / "pipe")
    excluding = Settings(input=InputSettings(exclude_paths=("debug.log",)))
    for pattern in (str(tmp_path), f"{tmp_path}/*"):
        assert expand([pattern], excluding) == [str(tmp_path / name) for name in ordered]


@pytest.mark.parametrize("name", ["missing.log", "*.log", ""])
def test_nothing_to_read_is_an_error(tmp_path, name):
    with pytest.raises(LogtopicsError, match="check the path"):
        expand([str(tmp_path / name)], Settings())


@pytest.mark.parametrize(
    ("name", "live_name"),
    [
        ("syslog.1", "syslog"),
        ("messages-20300101", "messages"),
        ("app.log.12.zst", "app.log"),
        ("app.log-2030010112.gz", "app.log"),
        ("app.log-20300101-1893456000", "app.log"),
        ("app.log.2030-01-01_12", "app.log"),
        ("Xorg.0.log.old", "Xorg.0.log"),
        ("app-01-31-2030-1.log.gz", "app.log"),
        ("app.3.log.gz", "app.log"),
        ("app-2030-01-01T18-30-00.000.log", "app.log"),
        ("0.log.20300101-120000.gz", "0.log"),
        ("php8.2-fpm.log", "php8.2-fpm.log"),
        ("worker-1.log", "worker-1.log"),
    ],
)
def test_rotated_names(name, live_name):
    assert (name, *generation(name).live_names)[-1] == live_name


def test_a_folder_is_read_without_the_copies_in_it(tmp_path):
    kept = {
        "app.log": TEXT,
        "twin.log": TEXT,
        "longer.gz": gzip.compress(TEXT[:-1] + b" and more\n", 1),
        "job.log": b"done\n",
        "job.log.1.gz": gzip.compress(b"done\n"),
        "host1/db.log.1.gz": gzip.compress(TEXT[99:999]),
        "host2/db.log.1.gz": gzip.compress(TEXT[99:999]),
    }
    copies = {
        "app.log.1": TEXT[:5000],
        "whatever.xz": lzma.compress(TEXT, preset=0),
        "2025-01/app-31-01-2025.log.gz": gzip.compress(TEXT[:999]),
    }
    for name, content in (kept | copies).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    assert set(expand([str(tmp_path)], Settings())) == {str(tmp_path / name) for name in kept}
