"""Joins what is one line in pieces: a container runtime's, and JSON printed over many lines."""

import re

import msgspec

from logtopics.settings import LINE_LIMIT
from logtopics.sources.lines import Chunk

_CRI = re.compile(rb"(\d{4}-\S+ (stdout|stderr) )([PF]) ?")
_PARTIAL = re.compile(rb" P (?<=std(?:out|err) P )")
_ARRAY = re.compile(rb"\[[ \r]*\n|\[ *\{[ \r]*[\n\"]")
_STRING = re.compile(rb'"(?:[^"\\]|\\.)*"?')
# Among the streams that are waiting.
_OBJECT, _IN_ARRAY = "object", "array"


class Unfinished(msgspec.Struct, array_like=True):
    text: bytes  # the pieces so far, as one whole line
    first: int  # the number of the first piece's line
    depth: int = 0  # of an object's braces


class Partials:
    """For one chunk. `waiting`, by stream, is carried over from the chunk before."""

    def __init__(self, waiting: dict[str, Unfinished], first_number: int) -> None:
        self._waiting, self._first_number = waiting, first_number
        # Each by index in the chunk, with the number of its whole line's first piece.
        self.pieces: dict[int, int] = {}
        self.wholes: dict[int, int] = {}

    def expect(self, chunk: Chunk) -> None:
        """Note whether a source starts as an array of objects."""
        if not self._first_number and _ARRAY.match(chunk):
            self._waiting[_IN_ARRAY] = Unfinished(b"", 0)

    @property
    def has_open_object(self) -> bool:
        return _OBJECT in self._waiting or _IN_ARRAY in self._waiting

    def join_objects(self, chunk: Chunk) -> bytes:
        """Move each object to its last line. One that breaks off goes with the line after it."""
        lines, waiting = bytes(chunk).split(b"\n"), self._waiting
        for index, line in enumerate(lines[:-1]):
            piece = line.strip()
            if _OBJECT in waiting and piece and line[0] not in b' \t"}],':
                self.wholes[index] = waiting.pop(_OBJECT).first
            if _OBJECT not in waiting:
                if _IN_ARRAY in waiting and piece.strip(b"[], ")[:1] in b"{":
                    lines[index] = piece = piece.lstrip(b"[], ")
                    if not piece:
                        continue
                elif line.rstrip() != b"{":
                    continue
                waiting[_OBJECT] = Unfinished(b"", self._first_number + index)
            whole, bare = waiting[_OBJECT], _STRING.sub(b"", piece)
            whole.depth += bare.count(b"{") - bare.count(b"}")
            whole.text += piece[: max(0, LINE_LIMIT + 1 - len(whole.text))]
            if whole.depth > 0 and not line.startswith(b"}"):
                lines[index], self.pieces[index] = b"-", whole.first
            else:
                lines[index] = waiting.pop(_OBJECT).text.rstrip(b"], ")
                self.wholes.setdefault(index, whole.first)
        return b"\n".join(lines)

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
        b"}\n" if name == _OBJECT else whole.text[: whole.text.index(b" F ") + 3] + b"\n"
        for name, whole in sorted(waiting.items())
        if name != _IN_ARRAY
    )
