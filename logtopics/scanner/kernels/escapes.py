"""Takes colour codes and NULs out of a line; undoes no-break spaces and rsyslog's #012."""

import numpy as np

from logtopics.formats.codes import LINE_BREAK
from logtopics.jit import inline_step, step
from logtopics.scanner.kernels.machine import byte_at, load_word

_ESCAPE = 0x1B
_NEWLINE, _TAB, _RETURN = (int.from_bytes(code, "little") for code in (b"#012", b"#011", b"#015"))
_COLOUR = int.from_bytes(b"#033[", "little")
_NO_BREAK, _NARROW = (int.from_bytes(space.encode(), "little") for space in "\u00a0\u202f")


@inline_step
def is_escape(text: np.ndarray, position: int) -> bool:
    word = load_word(text, position)
    code = word & 0xFFFFFFFF
    is_octal = code == _NEWLINE or code == _TAB or code == _RETURN
    is_space = word & 0xFFFF == _NO_BREAK or word & 0xFFFFFF == _NARROW
    return bool(
        is_octal or is_space or word & 0xFFFFFFFFFF == _COLOUR or word & 255 in (0, _ESCAPE)
    )


@step
def clean_line(text: np.ndarray, position: int) -> None:
    """Close up the line from `position` on, in place, and pad its end with spaces."""
    written = position
    while byte_at(text, position) != ord("\n"):
        byte, code = byte_at(text, position), load_word(text, position) & 0xFFFFFFFF
        if not is_escape(text, position):
            position += 1
        elif byte >= 128:
            byte, position = ord(" "), position + 2 + (byte == _NARROW & 255)
        elif code == _NEWLINE or code == _TAB:
            byte = LINE_BREAK if code == _NEWLINE else ord("\t")
            position += 4
        else:
            position += 4 if byte == ord("#") else 1
            if byte and code != _RETURN:
                position = _sequence_end(text, position)
            continue
        text[written] = byte
        written += 1
    for padding in range(written, position):
        text[padding] = ord(" ")


@inline_step
def _sequence_end(text: np.ndarray, position: int) -> int:
    if byte_at(text, position) != ord("[") and byte_at(text, position) != ord("("):
        return position
    position += 1
    while ord("0") <= byte_at(text, position) <= ord("?"):
        position += 1
    return position + (ord("@") <= byte_at(text, position) <= ord("~"))
