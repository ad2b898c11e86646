"""Joins the pieces into which a container runtime splits a long line."""

import re

import msgspec

from logtopics.settings import LINE_LIMIT
from logtopics.sources.lines import Chunk

_CRI = re.compile(rb"(\d{4}-\S+ (stdout|stderr) )([PF]) ?")
_PARTIAL = re.compile(rb" P (?<=std(?:out|err) P )")


class Unfinished(msgspec.Struct, array_like=True):
    text: bytes  # the pieces so far, as one whole line
    first: int  # the number of the first piece's line


class Partials:
    """For one chunk. `waiting`, by stream, is carried over from the chunk before."""

    def __init__(self, waiting: dict[str, Unfinished], first_number: int) -> None:
        self._waiting, self._first_number = waiting, first_number
        # Each by index in the chunk, with the number of its whole line's first piece.
        self.pieces: dict[int, int] = {}
        self.wholes: dict[int, int] = {}

    def join(self, chunk: Chunk) -> Chunk:
        """Move each piece to the line that ends it, keeping the number of lines."""
        if not _CRI.match(chunk) or not (self._waiting or _PARTIAL.search(chunk)):
            return chunk
        lines = bytes(chunk).split(b"\n")
        for index, line in enumerate(lines):
            match = _CRI.match(line)
            if not match or (match[3] == b"F" and match[2].decode() not in self._waiting):
                continue
            stream = match[2].decode()
            whole = self._waiting.setdefault(
                stream, Unfinished(match[1] + b"F ", self._first_number + index)
            )
            whole.text = (whole.text + line[match.end() :].removesuffix(b"\r"))[: LINE_LIMIT + 1]
            if match[3] == b"P":
                lines[index], self.pieces[index] = b"-", whole.first
            else:
                lines[index], self.wholes[index] = self._waiting.pop(stream).text, whole.first
        return b"\n".join(lines)


def last_pieces(waiting: dict[str, Unfinished]) -> bytes:
    """Empty pieces that end the lines whose own last piece never came."""
    return b"".join(
        whole.text[: whole.text.index(b" F ") + 3] + b"\n" for whole in waiting.values()
    )
