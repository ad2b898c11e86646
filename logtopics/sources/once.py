"""Reads files, standard input or the journal once, from start to end."""

import io
import logging
import os
import stat
from collections.abc import Callable, Iterator, Sequence

from logtopics import globs
from logtopics.errors import LogtopicsError
from logtopics.settings import Settings
from logtopics.sources import formats, names
from logtopics.sources.content import kind_of, open_file
from logtopics.sources.host import host_logs
from logtopics.sources.journalctl import JOURNAL_SOURCE, read_journal, selection, unreadable_files
from logtopics.sources.lineage import without_copies
from logtopics.sources.lines import Chunk, LineStream
from logtopics.sources.pipes import STDIN

__all__ = ["expand", "host_logs", "read_chunks"]

_BLOCK = 256 * 1024
_log = logging.getLogger(__name__)

Read = Callable[[int], bytes]
Progress = Callable[[int], None]


def expand(paths: Sequence[str], settings: Settings) -> list[str]:
    """The files that paths, folders and globs stand for, each once, older generations first."""
    exclusions = settings.input.exclude_paths
    found: dict[object, str] = {}
    for path in paths:
        if path == STDIN or (path == JOURNAL_SOURCE and not os.path.lexists(path)):
            found[path] = path
            continue
        for file in _files_of(os.path.expanduser(path), settings):
            try:
                status = os.stat(file)
            except OSError as error:
                raise _unreadable(file, error) from None
            if not names.is_excluded(file, exclusions):
                # A file that happens to be called "journal" is not the journal.
                name = os.path.join(".", file) if file == JOURNAL_SOURCE else file
                found.setdefault((status.st_dev, status.st_ino), name)
    if paths and not found:
        raise LogtopicsError("every file is excluded; name others, or change input.exclude_paths")
    return names.oldest_first(found.values())


def read_chunks(
    path: str,
    progress: Progress | None = None,
    journal_directory: str | None = None,
    encoding: str | None = None,
) -> Iterator[Chunk]:
    """Whole lines, each chunk valid until the next is asked for.

    After each read, `progress` is told how many more bytes of the file on disk were consumed.
    """
    if path == JOURNAL_SOURCE:
        for problem in unreadable_files(journal_directory):
            _log.warning("passing over %s", problem)
        yield from read_journal(selection(journal_directory), "the journal")
        return
    try:
        with io.FileIO(0 if path == STDIN else path, closefd=path != STDIN) as file:
            yield from _read_file(_Input(file, progress), path, encoding)
    except OSError as error:
        raise _unreadable(path, error) from None


def _files_of(pattern: str, settings: Settings) -> list[str]:
    exclusions = settings.input.exclude_paths
    if not globs.is_glob(pattern) and not os.path.isdir(pattern):
        return [pattern]
    files: list[str] = []
    for match in globs.expand(pattern) if globs.is_glob(pattern) else [pattern]:
        if os.path.isdir(match):
            for folder, file_names in names.walk(match, exclusions, _pass_over):
                files += (os.path.join(folder, name) for name in file_names)
        else:
            files.append(match)
    files = [f for f in files if not names.is_excluded(f, exclusions) and _is_log(f, settings)]
    if not files:
        raise LogtopicsError(
            f"found no readable text file in {names.printable(pattern)}; check the path"
        )
    originals = without_copies(files)
    for copy in sorted(set(files) - set(originals)):
        _log.warning("passing over %s: another file holds the same lines", names.printable(copy))
    return originals


def _is_log(path: str, settings: Settings) -> bool:
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            return False
        with open_file(path) as content:
            return kind_of(content, settings.for_source(path).encoding)[0] in (formats.TEXT, None)
    except OSError as error:
        _pass_over(error)
        return False


def _pass_over(error: OSError) -> None:
    _log.warning("passing over %s: %s", names.printable(error.filename or "a file"), error.strerror)


def _shown(path: str) -> str:
    return "standard input" if path == STDIN else names.printable(path)


def _unreadable(path: str, error: OSError) -> LogtopicsError:
    denied = isinstance(error, PermissionError)
    cure = "use sudo, or join the file's group" if denied else "check the path"
    return LogtopicsError(f"cannot read {_shown(path)}: {error.strerror}; {cure}")


class _Input:
    """A file or pipe whose reads are reported."""

    def __init__(self, file: io.FileIO, progress: Progress | None) -> None:
        self.regular = stat.S_ISREG(os.fstat(file.fileno()).st_mode)
        self._file = file
        self._progress = progress or (lambda count: None)

    def read(self, size: int) -> bytes:
        data = self._file.read(size)
        self._progress(len(data))
        return data

    def read_into(self, view: memoryview) -> int:
        count = self._file.readinto(view)
        self._progress(count)
        return count


def _read_file(source: _Input, path: str, encoding: str | None) -> Iterator[Chunk]:
    head = _read_head(source.read)
    archive = _Archive(head, source.read) if formats.is_compressed(head) else None
    read = archive.read if archive else source.read
    head = _read_head(read) if archive else head
    kind = formats.content_kind(head, formats.Spelling.of(head, encoding))
    if kind == formats.JOURNAL and source.regular and not archive and path != STDIN:
        yield from read_journal([f"--file={path}"], _shown(path), "try journalctl --verify")
        return
    if kind != formats.TEXT:
        cure = "name a text log" if kind == formats.BINARY else "name the uncompressed file"
        raise LogtopicsError(f"{_shown(path)} is a {kind} file; {cure}")
    if archive:
        yield from LineStream(_filler(_blocks(head, read), eager=source.regular), encoding)
    else:
        yield from LineStream(_after(head, source.read_into), encoding)
    if archive and archive.damage:
        raise LogtopicsError(f"{_shown(path)}: {archive.damage}; get a whole copy of the file")


def _read_head(read: Read) -> bytes:
    """Enough to tell the format by, without waiting for a second line from a pipe."""
    head = b""
    while len(head) < 32 and b"\n" not in head and (data := read(_BLOCK)):
        head += data
    return head


class _Archive:
    """Reads damage as the end, so that all that came before it is passed on first."""

    def __init__(self, head: bytes, read: Read) -> None:
        self.damage: str | None = None
        self._decompressor = formats.Decompressor(head, read)

    def read(self, size: int) -> bytes:
        try:
            return b"" if self.damage else self._decompressor.read(size)
        except formats.DamagedArchive as error:
            self.damage = str(error)
            return b""


def _blocks(head: bytes, read: Read) -> Iterator[bytes]:
    yield head
    while block := read(_BLOCK):
        yield block


def _filler(blocks: Iterator[bytes], eager: bool) -> Callable[[memoryview], int]:
    """Copies blocks into buffers: as many as fit if `eager`, or else one at a time."""
    rest = memoryview(b"")

    def fill(view: memoryview) -> int:
        nonlocal rest
        filled = 0
        while filled < len(view) and (rest := rest or memoryview(next(blocks, b""))):
            count = min(len(rest), len(view) - filled)
            view[filled : filled + count] = rest[:count]
            filled, rest = filled + count, rest[count:]
            if not eager:
                break
        return filled

    return fill


def _after(head: bytes, read_into: Callable[[memoryview], int]) -> Callable[[memoryview], int]:
    """Gives `head` back, and from then on reads straight into the buffer."""
    give_back = _filler(iter([head]), eager=False)
    return lambda view: give_back(view) or read_into(view)
