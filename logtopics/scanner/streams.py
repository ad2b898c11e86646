"""What the scanner carries from one chunk of a source to the next."""

import msgspec
import numpy as np

from logtopics.formats.codes import PLAIN
from logtopics.scanner.kernels.assemble import NO_TRACE
from logtopics.scanner.kernels.records import LINKS, OPEN_MESSAGE
from logtopics.scanner.kernels.tally import HELD
from logtopics.scanner.partials import Unfinished
from logtopics.tokens.secrets import redact

_PARKED_TRACES = 7


class HeldLine(msgspec.Struct, array_like=True):
    text: bytes
    number: int  # in its source, from 0
    time: int
    weight: int
    role: int


class OpenMessage(msgspec.Struct, array_like=True):
    """A message that later lines may continue. Of its lines, only those that name it are kept."""

    row: int
    trace: int
    idle_lines: int
    series: int  # HELD until it is counted
    head: HeldLine
    exception: HeldLine | None
    cause: HeldLine | None
    detail: HeldLine | None = None


class Carry(msgspec.Struct):
    lines: int = 0
    time: int | None = None  # of the last line that had one
    open: list[OpenMessage] = []
    undecided: HeldLine | None = None
    partials: dict[str, Unfinished] = {}
    headless: int = 0  # how common lines without a header have been of late
    columns: str = ""  # their names, if the source has given them
    date_order: int | None = None  # these two are the clock's
    offset: int | None = None

    @property
    def is_waiting(self) -> bool:
        """Whether anything here is still to be counted."""
        return bool(self.undecided or any(message.series == HELD for message in self.open))

    @property
    def is_simple(self) -> bool:
        """Whether a new plain line would leave nothing of this that matters."""
        is_single = all(message.row == 0 and message.trace == NO_TRACE for message in self.open)
        return is_single and not (self.is_waiting or self.partials)

    def reopen(self, line: bytes, series: int) -> None:
        """Let later lines continue a message that was counted without this carry."""
        head = HeldLine(line.rstrip(), self.lines, self.time or 0, 1, PLAIN)
        self.open = [OpenMessage(0, NO_TRACE, 0, series, head, None, None)]
        self.lines += 1

    def held_lines(self) -> list[HeldLine]:
        lines = [
            line
            for message in self.open
            for line in (message.head, message.exception, message.cause, message.detail)
        ]
        return [line for line in (*lines, self.undecided) if line]

    def restore(self, lines: np.ndarray, held: list[HeldLine]) -> np.ndarray:
        """Link the held lines, now the first of `lines`, as they were. Gives the open messages."""
        place = {line.number: index for index, line in enumerate(held)}
        for line, saved in zip(lines, held, strict=False):
            line["time"], line["weight"], line["role"] = saved.time, saved.weight, saved.role
        opened = np.zeros(1 + _PARKED_TRACES, OPEN_MESSAGE)
        opened["head"], opened["headless"][0] = -1, self.headless
        for message in self.open:
            head = place[message.head.number]
            opened[message.row] = head, message.trace, message.idle_lines, self.headless
            if message.series != HELD:
                lines[head]["series"], lines[head]["weight"] = message.series, 0
            for link in LINKS:
                if line := getattr(message, link):
                    lines[head][link] = place[line.number]
                    lines[place[line.number]]["head"] = head
        return opened

    def encode(self) -> bytes:
        """The stored form, without secrets."""
        copy = msgspec.msgpack.decode(msgspec.msgpack.encode(self), type=Carry)
        lines: list[HeldLine | Unfinished] = [*copy.held_lines(), *copy.partials.values()]
        for line in lines:
            line.text = _redact(line.text)
        return msgspec.msgpack.encode(copy)


def _redact(text: bytes) -> bytes:
    return redact(text.decode("latin-1")).encode("latin-1")
