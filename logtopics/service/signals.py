"""What signals ask of the daemon. The loop acts on them between two turns."""

import signal
import sys
from types import FrameType


class Signals:
    def __init__(self) -> None:
        self.stop = self.reload = False
        self.has_work_to_save = False  # until then a stop need not wait, even for the compiler
        signal.signal(signal.SIGTERM, self._on_stop)
        signal.signal(signal.SIGINT, self._on_stop)
        signal.signal(signal.SIGHUP, self._on_reload)

    def _on_stop(self, number: int, frame: FrameType | None) -> None:
        self.stop = True
        if not self.has_work_to_save:
            sys.exit(0)

    def _on_reload(self, number: int, frame: FrameType | None) -> None:
        self.reload = True
