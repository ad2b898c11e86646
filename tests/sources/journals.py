"""Writes real journal files."""

import struct
import subprocess
import time

from tests.tools import require


class Journal:
    def __init__(self, folder):
        require("journalctl")
        self.folder = folder
        self._remote = require("systemd-journal-remote")
        self._clock = int((time.time() - 3600) * 1e6)
        folder.mkdir(exist_ok=True)

    def write(self, messages, boot=1, file="system", now=False, **fields):
        fields = {
            "PRIORITY": 6,
            "SYSLOG_IDENTIFIER": "app",
            "_SYSTEMD_UNIT": "app.service",
        } | fields
        export = b""
        for message in messages:
            self._clock = max(self._clock + 1000, int(time.time() * 1e6) if now else 0)
            header = {
                "__REALTIME_TIMESTAMP": self._clock,
                "__MONOTONIC_TIMESTAMP": self._clock % 10**12,
                "_BOOT_ID": f"{boot:032x}",
                **fields,
            }
            text = message if isinstance(message, bytes) else message.encode()
            export += "".join(f"{key}={value}\n" for key, value in header.items()).encode()
            export += b"MESSAGE\n" + struct.pack("<Q", len(text)) + text + b"\n\n"
        path = self.folder / f"{file}.journal"
        command = [self._remote, "--split-mode=none", f"--output={path}", "-"]
        subprocess.run(command, input=export, check=True, capture_output=True)
        return path
