"""A look at the end of a log before it is read."""

import os

_SIZE = 8192


def last_lines(path: str, known_size: int) -> bytes:
    """Whole lines, or nothing where the source is no file of plain text, or no longer than that."""
    try:
        if not (
            os.path.isabs(path) and os.path.isfile(path) and os.path.getsize(path) > known_size
        ):
            return b""
        with open(path, "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - _SIZE))
            text = file.read(_SIZE)
    except OSError:
        return b""
    return b"" if b"\0" in text else text[text.find(b"\n") + 1 : text.rfind(b"\n") + 1]
