"""Random histories of a log, against a model: every line that can still be read is read once."""

import bz2
import gzip
import os
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from logtopics.sources.formats import zstd
from tests.sources.tailing import Tail, append

NUMBERED = "app.log.{}"
# A place, any words, and a stamp that counts the rotations in one way or another.
SCHEMES = st.builds(
    "{}{}{}{}".format,
    st.sampled_from(["", "", "old/", "2025-{0:02}/", "x/y/"]),
    st.sampled_from(["app", "app.log"]) | st.text("apqxz_", min_size=1, max_size=6),
    st.sampled_from(["-{0}", ".{0:03}", "_{0:02}-01-2025", "-2025-01-01-{0}", "@{0}fe3"]),
    st.sampled_from(["", ".log", ".json"]),
)
COMPRESSIONS = {".gz": gzip, ".bz2": bz2, ".zst": zstd}


class LogHistory(RuleBasedStateMachine):
    """The model is two sets: the lines written, and those destroyed, which may have been missed."""

    @initialize(
        pattern=st.sampled_from(["app.log", "app.log*", "*.log", ""]),
        scheme=st.just(NUMBERED) | SCHEMES,
        suffix=st.sampled_from(list(COMPRESSIONS)),
        max_open_files=st.sampled_from([1, 256]),
    )
    def begin(self, pattern, scheme, suffix, max_open_files):
        self.folder = Path(tempfile.mkdtemp())
        self.log = self.folder / "app.log"
        self.scheme, self.suffix, self.rotations = scheme, suffix, 0
        self.previous = self.folder / scheme.format(1)
        self.written, self.destroyed = set(), set()
        self.unfinished = None  # the second half of a rotation
        self.renamed = False
        self.tail = Tail(self.folder / pattern, max_open_files=max_open_files)
        self.running = True
        if scheme != NUMBERED:  # nothing but one rotation shows whose such names are
            self.write(2)
            self.poll(1, commit=True)
            self.rename(create=True)
            self.poll(1, commit=True)

    def new_lines(self, count):
        lines = [f"line {len(self.written) + n:07} of the log" for n in range(count)]
        self.written.update(lines)
        return lines

    def lines_in(self, path):
        content = path.read_bytes() if path.exists() else b""
        if path.suffix == self.suffix:
            content = COMPRESSIONS[self.suffix].decompress(content)
        return set(content.decode().split("\n"))

    def shift_generations(self):
        if self.scheme != NUMBERED:
            self.rotations += 1
            self.previous = self.folder / self.scheme.format(self.rotations)
            self.previous.parent.mkdir(parents=True, exist_ok=True)
            return
        for path in sorted(self.folder.glob("app.log.*"), reverse=True):
            number = int(path.suffixes[1][1:])
            if number == 4:
                self.destroyed |= self.lines_in(path)
                path.unlink()
            else:
                path.rename(path.with_name(path.name.replace(f".{number}", f".{number + 1}")))

    def can_rotate(self):
        return self.log.exists() and not self.unfinished

    @rule(count=st.sampled_from([1, 2, 60, 300]))
    def write(self, count):
        append(self.log, self.new_lines(count))

    @precondition(lambda self: self.previous.exists() and not self.unfinished and self.renamed)
    @rule()
    def write_through_the_old_descriptor(self):
        append(self.previous, self.new_lines(1))

    @precondition(can_rotate)
    @rule(create=st.booleans())
    def rename(self, create):
        self.shift_generations()
        self.log.rename(self.previous)
        self.renamed = True
        if create:
            self.log.touch()

    @precondition(can_rotate)
    @rule(part=st.floats(0, 1))
    def begin_copytruncate(self, part):
        self.shift_generations()
        content = self.log.read_bytes()
        self.previous.write_bytes(content[: int(part * len(content))])
        self.renamed = False

        def finish():
            self.previous.write_bytes(content)
            self.destroyed |= self.lines_in(self.log) - self.lines_in(self.previous)
            os.truncate(self.log, 0)

        self.unfinished = finish

    @precondition(lambda self: self.previous.exists() and not self.unfinished)
    @rule(part=st.floats(0, 1))
    def begin_compression(self, part):
        content = COMPRESSIONS[self.suffix].compress(self.previous.read_bytes())
        archive = Path(f"{self.previous}{self.suffix}")
        archive.write_bytes(content[: int(part * len(content))])

        def finish():
            archive.write_bytes(content)
            self.previous.unlink()

        self.unfinished = finish

    @precondition(lambda self: self.unfinished)
    @rule()
    def finish_rotation(self):
        self.unfinished()
        self.unfinished = None

    @precondition(can_rotate)
    @rule(delete=st.booleans())
    def truncate_or_delete(self, delete):
        self.destroyed |= self.lines_in(self.log)
        if delete:
            self.log.unlink()
        else:
            os.truncate(self.log, 0)

    @precondition(lambda self: self.running)
    @rule(seconds=st.sampled_from([1, 10, 10_000]), commit=st.booleans())
    def poll(self, seconds, commit):
        assert set(self.tail.poll(seconds)) >= self.written - self.destroyed
        if commit:
            self.tail.commit()

    @rule(commit=st.booleans())
    def stop_or_start(self, commit):
        if not self.running:
            self.tail.start()
        elif commit:
            self.tail.stop()
        else:
            self.tail.kill()
        self.running = not self.running

    @invariant()
    def no_line_is_repeated_or_made_up(self):
        counts = Counter(self.tail.lines)
        assert counts.keys() <= self.written
        assert all(count == 1 for count in counts.values())

    def teardown(self):
        if not hasattr(self, "tail"):
            return
        try:
            if not self.running:
                self.tail.start()
            assert set(self.tail.settle()) >= self.written - self.destroyed
            self.no_line_is_repeated_or_made_up()
        finally:
            self.tail.kill()
            shutil.rmtree(self.folder)


TestLogHistory = LogHistory.TestCase
TestLogHistory.settings = settings(
    max_examples=250, stateful_step_count=40, deadline=None, derandomize=True, database=None
)
