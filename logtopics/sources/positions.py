"""How far each file has been read, as records to commit along with the counts."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec

from logtopics.sources.fingerprint import Fingerprint
from logtopics.sources.names import workload_of

POSITIONS = "positions"  # the section of the records
_FILE, _BEGINNING = "file/", "beginning"
_ORPHAN_SECONDS = 3600
_MOST_ORPHANS = 10_000


class Position(msgspec.Struct, eq=False):
    number: int
    source: str
    pattern: str
    place: Fingerprint
    path: bytes = b""  # where the file was last seen, with links resolved
    device: int = 0
    inode: int = 0  # 0 once the file is known to have been deleted or truncated
    skipping: bool = False  # the place is inside a line whose rest is to be dropped
    archive_size: int = 0  # the size on disk of an archive that needs no more reading
    rotated: bool = False  # the file is a generation, and not the live one
    modified: float = 0.0  # the file's time when it was last read


class Beginning(msgspec.Struct, frozen=True):
    patterns: frozenset[str] = frozenset()  # those whose first start is over
    past: dict[int, int] = {}  # by inode, bytes to pass over in files that are yet to be opened
    times: dict[str, float] = {}  # by pattern, when it was first followed
    gaps: dict[str, float] = {}  # by source, since when generations may have passed unseen


class Positions:
    """All positions. An orphan is one whose file is out of sight, but may return or have a copy."""

    def __init__(self, records: Mapping[str, bytes], now: float) -> None:
        stored = (value for key, value in records.items() if key.startswith(_FILE))
        positions = [msgspec.msgpack.decode(value, type=Position) for value in stored]
        self.orphans = dict.fromkeys(positions, now)  # each with the time it was last looked for
        self.beginning = Beginning()
        if _BEGINNING in records:
            self.beginning = msgspec.msgpack.decode(records[_BEGINNING], type=Beginning)
        self._last_number = max((position.number for position in positions), default=0)
        self._changes: dict[str, Position | Beginning | None] = {}

    def create(self, source: str, pattern: str, place: Fingerprint) -> Position:
        self._last_number += 1
        return Position(self._last_number, source, pattern, place)

    def save(self, position: Position) -> None:
        self._changes[f"{_FILE}{position.number}"] = position

    def set_beginning(self, beginning: Beginning) -> None:
        if beginning != self.beginning:
            self.beginning = self._changes[_BEGINNING] = beginning

    def orphan(self, position: Position, now: float, destroyed: bool) -> None:
        self.orphans[position] = now
        if destroyed:
            position.inode = 0
            self.save(position)

    def forget_old_orphans(self, now: float) -> None:
        if not self._changes:
            return  # tidying up is no reason for an idle daemon to write
        surplus = len(self.orphans) - _MOST_ORPHANS
        for rank, (position, since) in enumerate(list(self.orphans.items())):
            is_gone = _went_with_its_pod(position)
            if now - since < _ORPHAN_SECONDS and not is_gone:
                continue
            if rank >= surplus and not is_gone and _may_return(position):
                self.orphans[position] = now
            else:
                del self.orphans[position]
                self._changes[f"{_FILE}{position.number}"] = None

    def changes(self) -> dict[str, bytes | None]:
        """The records that differ from the last commit. None deletes one."""
        encode = msgspec.msgpack.encode
        return {key: encode(value) if value else None for key, value in self._changes.items()}

    def committed(self) -> None:
        self._changes.clear()


def _went_with_its_pod(position: Position) -> bool:
    """A pod's folder is deleted with all its generations, and its name is never used again."""
    path = os.fsdecode(position.path)
    if not workload_of(path).workload or os.path.exists(os.path.dirname(path)):
        return False
    with suppress(OSError, IndexError):  # the folder of all pods may be unmounted
        return Path(path).parents[2].stat().st_dev == position.device
    return False


def _may_return(position: Position) -> bool:
    """Whether the file is still on disk, or its folder is away, as when it is unmounted."""
    if not position.inode:
        return False
    try:
        return os.stat(position.path).st_ino == position.inode
    except OSError:
        folder = os.path.dirname(position.path)
        return not os.path.isdir(folder) or os.stat(folder).st_dev != position.device
