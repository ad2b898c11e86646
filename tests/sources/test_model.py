"""Random histories of a log, against a model: every line that can still be read is read once."""

import gzip
import os
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from tests.sources.tailing import Tail, append


class LogHistory(RuleBasedStateMachine):
    """The model is two sets: the lines written, and those destroyed, which may have been missed."""

    @initialize(
        pattern=st.sampled_from(["app.log", "app.log*", "*.log"]),
        max_open_files=st.sampled_from([1, 256]),
    )
    def begin(self, pattern, max_open_files):
        self.folder = Path(tempfile.mkdtemp())
        self.log = self.folder / "app.log"
        self.previous = self.folder / "app.log.1"
        self.archive = self.folder / "app.log.1.gz"
        self.written, self.destroyed = set(), set()
        self.unfinished = None  # the second half of a rotation
        self.tail = Tail(self.folder / pattern, max_open_files=max_open_files)
        self.running = True

    def new_lines(self, count):
        lines = [f"line {len(self.written) + n:07} of the log" for n in range(count)]
        self.written.update(lines)
        return lines

    def lines_in(self, path):
        content = path.read_bytes() if path.exists() else b""
        return set(
            (gzip.decompress(content) if path.suffix == ".gz" else content).decode().split("\n")
        )

    def shift_generations(self):
        for path in sorted(self.folder.glob("app.log.*"), reverse=True):
            number = int(path.suffixes[1][1:])
            if number == 4:
                self.destroyed |= self.lines_in(path)
                path.unlink()
            else:
                path.rename(path.with_name(path.name.replace(str(number), str(number + 1))))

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
        content = gzip.compress(self.previous.read_bytes())
        self.archive.write_bytes(content[: int(part * len(content))])

        def finish():
            self.archive.write_bytes(content)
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
