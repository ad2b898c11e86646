"""Runs the real daemon in a process of its own, and scrapes and queries it.

with Daemon(tmp_path, log) as daemon:
    append(log, ["a line"])
    daemon.wait_for("logtopics_messages_total", 1)
    clusters = daemon.query("clusters")["clusters"]
"""

import json
import os
import re
import signal
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

LOGTOPICS = str(Path(sys.executable).with_name("logtopics"))
_START_SECONDS = 180  # the first start compiles


def append(path, lines):
    with open(path, "a") as file:
        file.writelines(line + "\n" for line in lines)


def wait_until(condition, seconds=20, describe=lambda: ""):
    """The first true result of `condition`."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out: {describe()}"
        time.sleep(0.02)
    return result


class Daemon:
    """Keeps its state, settings and output in `folder`, and its port across restarts."""

    def __init__(self, folder, *arguments, config=None, env=None):
        Path(folder).mkdir(parents=True, exist_ok=True)
        self.state = Path(folder) / "state"
        self.config = Path(folder) / "logtopics.toml"
        self.config.write_text(config or "")
        self.arguments = [str(argument) for argument in arguments]
        self.port = 0
        self.process = None
        self._output = Path(folder) / "daemon.out"
        self._env = os.environ | (env or {})

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.kill()

    @property
    def command(self):
        flags = ["--config", str(self.config), "--state", str(self.state)]
        return [LOGTOPICS, "run", *flags, "--listen", f"127.0.0.1:{self.port}", *self.arguments]

    @property
    def output(self):
        """What the latest process has printed."""
        return self._output.read_text()

    def start(self, wait=True, stdin=subprocess.DEVNULL):
        with open(self._output, "w") as output:
            self.process = subprocess.Popen(
                self.command, stdin=stdin, stdout=output, stderr=output, env=self._env
            )
        try:
            if wait:
                self.port = int(wait_until(self._serving, _START_SECONDS, lambda: self.output)[1])
        except BaseException:
            self.kill()
            raise
        return self

    def stop(self):
        self.process.terminate()
        assert self.process.wait(20) == 0, self.output

    def kill(self):
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.stop()
        self.start()

    def reload(self, config):
        """Write new settings, send SIGHUP, and wait until the daemon has answered."""
        answers = self.output.count(" settings")
        self.config.write_text(config)
        self.process.send_signal(signal.SIGHUP)
        wait_until(lambda: self.output.count(" settings") > answers, describe=lambda: self.output)

    def scrape(self):
        assert self.process.poll() is None, self.output
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://127.0.0.1:{self.port}/metrics", timeout=20) as response:
            return response.read().decode()

    def samples(self, name, **labels):
        families = text_string_to_metric_families(self.scrape())
        found = (sample for family in families for sample in family.samples)
        return [s for s in found if s.name == name and labels.items() <= s.labels.items()]

    def total(self, name, **labels):
        return sum(sample.value for sample in self.samples(name, **labels))

    def wait_for(self, name, value, seconds=20, **labels):
        """Wait until the series of that name, with those labels, add up to `value`."""
        wait_until(
            lambda: self.total(name, **labels) == value,
            seconds,
            lambda: f"{name} is {self.total(name, **labels)}, not {value}\n{self.output}",
        )

    def run(self, *arguments):
        """The output of another logtopics command on the same state."""
        command = [LOGTOPICS, *map(str, arguments), "--state", str(self.state)]
        result = subprocess.run(command, capture_output=True, text=True, env=self._env)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def query(self, *arguments):
        return json.loads(self.run(*arguments, "--format", "json"))

    def _serving(self):
        assert self.process.poll() is None, self.output
        return re.search(r"serving /metrics on \S+:(\d+)\n", self.output)
