"""What the real daemon alerts on when real logs are replayed.

python -m benchmarks.alerts FOLDER/*.log

For each log, the daemon learns the first half and runs on the second. Every second warning or
error template, by a batch run over the whole log, is withheld, and one message of each is then
written alone. Syslog files that span a day are moved to end now, and get a job that stops and
a surge. The other alerts are printed, to be read.
"""

import argparse
import json
import re
import subprocess
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

from tests.daemon import LOGTOPICS, Daemon, append, wait_until

SETTINGS = '[metrics]\ntext = "full"\nlearning_period = "{}"\n'
STAMP = re.compile(r"[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d")
JOB = "host archiver[7]: hourly archive pass wrote 12 volumes"
MESSAGES = "logtopics_messages_total"
PIECES = 20
WINDOW = 300  # seconds


def output_of(*arguments: object) -> str:
    return subprocess.check_output([LOGTOPICS, *map(str, arguments)], text=True)


def stamped(seconds: float, rest: str) -> str:
    return f"{datetime.fromtimestamp(int(seconds), UTC).isoformat()} {rest}"


def seconds_of(line: str) -> float | None:
    found = STAMP.match(line)
    return found and datetime.strptime(f"2024 {found[0]} +0000", "%Y %b %d %H:%M:%S %z").timestamp()


def moved_to_now(lines: list[str]) -> tuple[list[str], float]:
    """The lines and the time they span, if they are syslog lines over a day or more."""
    times = [seconds_of(line) for line in lines]
    known = [moment for moment in times if moment] or [0]
    if (span := max(known) - min(known)) < 86400:
        return lines, 0
    shift = time.time() - 2 * WINDOW - max(known)
    pairs = zip(times, lines, strict=True)
    return [stamped(moment + shift, line[16:]) if moment else line for moment, line in pairs], span


class Replay:
    def __init__(self, path: Path, daemon: Daemon, log: Path) -> None:
        self.name, self.daemon, self.log = path.stem, daemon, log
        self.counts: Counter[str] = Counter()
        self.notes: list[str] = []
        self.written = 0
        self.lines, self.span = moved_to_now(path.read_text(errors="replace").split("\n"))
        self.clusters = json.loads(output_of("scan", path, "--format", "json"))["clusters"]
        labels = map(json.loads, output_of("label", path).splitlines())
        texts = [line for line in self.lines if line.strip()]
        self.labelled = [
            (label["cluster"], text) for label, text in zip(labels, texts, strict=True)
        ]

    def write(self, lines: list[str]) -> None:
        append(self.log, lines)
        self.written += len(lines)
        self.daemon.wait_for("logtopics_lines_total", self.written, 120)

    def novelties(self) -> float:
        time.sleep(0.3)  # the last message waits for more of its lines
        return float(self.daemon.total("logtopics_novelties_total"))

    def run(self) -> None:
        problems = [c for c in self.clusters if c["level"] in ("warning", "error", "critical")]
        withheld = {c["id"]: c["template"] for c in sorted(problems, key=lambda c: c["id"])[::2]}
        kept = [text for cluster, text in self.labelled if cluster not in withheld]
        first, second = kept[: len(kept) // 2], kept[len(kept) // 2 :]
        self.write(first)
        self.novelties()
        self.daemon.reload(SETTINGS.format(0))
        step = len(second) // PIECES + 1
        for start in range(0, len(second), step):
            self.write(second[start : start + step])
        self.counts["other new-error alerts"] = int(self.novelties())
        for sample in self.daemon.samples("logtopics_novelty_timestamp_seconds"):
            self.notes.append("alert   {template} [{subject}]".format(**sample.labels))
        self.write_withheld(withheld)
        if self.span:
            self.inject_trends()

    def write_withheld(self, withheld: dict[str, str]) -> None:
        before = self.novelties()
        for cluster, template in withheld.items():
            start = next(n for n, (own, _) in enumerate(self.labelled) if own == cluster)
            run = self.labelled[start : start + 200]
            length = next((n for n, (own, _) in enumerate(run) if own != cluster), len(run))
            messages = self.daemon.total(MESSAGES)
            self.write([text for _, text in run[:length]])
            wait_until(lambda known=messages: self.daemon.total(MESSAGES) > known)
            before, earlier = self.novelties(), before
            self.counts.update({"withheld": 1, "withheld and caught": int(before > earlier)})
            if before == earlier:
                self.notes.append(f"missed  {template}")

    def inject_trends(self) -> None:
        now = time.time()
        routine = [c for c in self.clusters if c["level"] == "info" and c["count"] > 1]
        chosen = routine[len(routine) // 4]["id"]
        message = next(text for own, text in self.labelled if own == chosen).partition(" ")[2]
        self.write([stamped(now - hours * 3600, JOB) for hours in range(24, 2, -1)])
        self.write([stamped(now - 60 + number / 10, message) for number in range(600)])
        for kind, metric in (("surges", "surge_ratio"), ("stops", "missed_period_seconds")):
            self.counts.update({kind: 1, f"{kind} caught": self.shows(metric, kind == "stops")})

    def shows(self, metric: str, is_job: bool) -> int:
        def is_shown() -> bool:
            samples = self.daemon.samples(f"logtopics_cluster_{metric}")
            return any(("archive pass" in s.labels["template"]) == is_job for s in samples)

        try:
            return int(wait_until(is_shown, WINDOW / 2))  # a large history is looked at seldom
        except AssertionError:
            return 0


def replay(path: Path) -> Replay:
    with tempfile.TemporaryDirectory() as folder:
        (log := Path(folder) / "replay.log").touch()
        with Daemon(folder, log, config=SETTINGS.format("1d")) as daemon:
            result = Replay(path, daemon, log)
            result.run()
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="+", type=Path)
    totals: Counter[str] = Counter()
    with ThreadPoolExecutor(4) as pool:  # a replay mostly waits
        for result in pool.map(replay, parser.parse_args().logs):
            print(result.name, dict(result.counts), *result.notes, sep="\n  ", flush=True)
            totals.update(result.counts)
    print(*(f"{count:6} {name}" for name, count in totals.items()), sep="\n")


if __name__ == "__main__":
    main()
