"""Prometheus and Alertmanager on loopback, with the shipped configuration and a receiver."""

import json
import re
import socket
import subprocess
import threading
import time
import urllib.request
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from tests.tools import require

CONFIG = Path(__file__).parents[2] / "config"


def reserved_port(stack):
    """Bound until the stack is closed, so that the system gives it to no other program."""
    holder = stack.enter_context(socket.socket())
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder.getsockname()[1]


class Pager(ExitStack):
    """`pages` holds the time and the alerts of each notification. `hurried` shortens all waits."""

    def __init__(self, folder, *daemon_ports, hurried=False):
        super().__init__()
        programs = require("prometheus"), require("prometheus-alertmanager")
        self.pages = pages = []

        class Receiver(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                pages.append((time.time(), json.loads(body)["alerts"]))
                self.send_response(200)
                self.end_headers()

            def log_message(self, *_):
                pass

        receiver = self.enter_context(HTTPServer(("127.0.0.1", 0), Receiver))
        threading.Thread(target=receiver.serve_forever, daemon=True).start()
        self.callback(receiver.shutdown)
        self._address = f"127.0.0.1:{reserved_port(self)}"
        routing = (CONFIG / "alertmanager.yml").read_text()
        targets = ", ".join(f'"127.0.0.1:{port}"' for port in daemon_ports)
        scraping = (CONFIG / "prometheus.yml").read_text().replace('"127.0.0.1:9744"', targets)
        scraping = re.sub(r"- (\w+\.yml)", rf"- {CONFIG}/\1", scraping)
        scraping += (
            f"alerting: {{alertmanagers: [static_configs: [targets: ['{self._address}']]]}}\n"
        )
        if hurried:
            scraping = scraping.replace("15s", "1s")
            routing = re.sub(r"(group_wait|group_interval): \w+", r"\1: 1s", routing)
        (folder / "prometheus.yml").write_text(scraping)
        (folder / "routing.yml").write_text(routing.replace(":5001", f":{receiver.server_port}"))
        storage = f"--storage.path={folder / 'alerts'}", "--cluster.listen-address="
        self._start(programs[1], folder / "routing.yml", self._address, *storage)
        storage = f"--storage.tsdb.path={folder / 'series'}"
        self._start(programs[0], folder / "prometheus.yml", "127.0.0.1:0", storage)

    def alerts(self):
        """All that Alertmanager has, inhibited or not."""
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://{self._address}/api/v2/alerts", timeout=20) as response:
            return json.load(response)

    def _start(self, program, config, address, *flags):
        command = [program, f"--config.file={config}", f"--web.listen-address={address}", *flags]
        with open(config.with_suffix(".out"), "w") as output:
            process = self.enter_context(subprocess.Popen(command, stdout=output, stderr=output))
        self.callback(process.kill)
