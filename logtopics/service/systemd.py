"""Tells systemd how the service is doing. Outside systemd this does nothing."""

import os
import socket
from contextlib import suppress


class Notifier:
    def __init__(self) -> None:
        # Taken out of the environment, or journalctl would speak in our name.
        address = os.environ.pop("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        microseconds = int(os.environ.get("WATCHDOG_USEC", 0))
        is_ours = int(os.environ.get("WATCHDOG_PID", os.getpid())) == os.getpid()
        self._ping_interval = microseconds / 4e6 if microseconds and is_ours else float("inf")
        self.next_ping = self._ping_interval

    def send(self, message: str) -> None:
        if self._address:
            # systemd may be busy or re-executing, which is no reason to stop reading.
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
                channel.sendto(message.encode(), socket.MSG_DONTWAIT, self._address)

    def ping(self, now: float) -> None:
        """Show the watchdog that the work loop is turning."""
        if now >= self.next_ping:
            self.next_ping = now + self._ping_interval
            self.send("WATCHDOG=1")
