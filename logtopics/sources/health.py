"""How well a followed source is being read."""

import msgspec


class SourceHealth(msgspec.Struct, frozen=True):
    """One source's condition. The counts run from the start of the process."""

    name: str  # the followed path or "journal"; always valid UTF-8
    lag_bytes: int = 0  # written but not yet read
    lag_seconds: float = 0.0  # how long the reader has been behind
    error: str | None = None  # why the source cannot be read just now
    rotations: int = 0
    nul_bytes: int = 0
    read_errors: int = 0
