"""Where the state is when no flag says so."""

import os
from pathlib import Path

from logtopics.settings import Settings
from logtopics.state.schema import FILE_NAME

SERVICE_STATE = Path("/var/lib/logtopics")


def state_directory(settings: Settings, writing: bool = False) -> Path:
    """The setting; else the user's own state; else, for a query, the service's."""
    if settings.state:
        return Path(settings.state).expanduser()
    own = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "logtopics"
    if writing or (own / FILE_NAME).exists() or not SERVICE_STATE.exists():
        return own
    return SERVICE_STATE
