"""How well `logtopics incidents` tells failed runs from healthy ones, and how quiet it is on hosts.

python -m benchmarks.incidents runs FOLDER    # of baseline/, healthy/ and failed/, a folder a run
python -m benchmarks.incidents hosts LOG...   # prints each incident, to be read
python -m benchmarks.incidents live           # faults in real time, for 10 minutes
"""

import argparse
import json
import re
import subprocess
import tempfile
import time
from contextlib import ExitStack
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median
from typing import Any

from tests.daemon import LOGTOPICS, Daemon, append
from tests.signals.paging import Pager
from tests.signals.shop import FAULTS, lines_at

ERROR_LINE = re.compile(rb"^(?:\S+ ){1,3}ERROR ", re.MULTILINE)
WARM_UP = timedelta(days=2)
PAST, CALM, WATCHED = 7200, 75, 480  # seconds: written at once, before the faults, and after


def ask(*arguments: object) -> Any:
    flags = ("--engine", "dendrogram", "--format", "json")
    return json.loads(subprocess.check_output([LOGTOPICS, *map(str, arguments), *flags]))


def runs(folder: Path) -> None:
    baselines = [f"--baseline={run}" for run in sorted((folder / "baseline").iterdir())]
    for verdict in ("failed", "healthy"):
        incidents, rows, with_error = [], [], 0
        for run in sorted((folder / verdict).iterdir()):
            answer = ask("changes", *baselines, run)
            incidents.append(len(answer["incidents"]))
            rows.append(len(answer["changes"]))
            with_error += any(ERROR_LINE.search(log.read_bytes()) for log in run.iterdir())
            summaries = (incident["summary"] for incident in answer["incidents"])
            print(f"{verdict} {run.name}: {rows[-1]} rows", *summaries, sep="\n  ", flush=True)
        print(
            f"{len(rows)} {verdict} runs: {sum(map(bool, incidents))} with an incident "
            f"(median {median(incidents):g}), a median of {median(rows):g} rows in `changes`; "
            f"{with_error} with an ERROR line"
        )


def hosts(logs: list[Path]) -> None:
    total, all_days = 0, 0.0
    for log in logs:
        answer = ask("incidents", log)
        since, until = (datetime.fromisoformat(answer[end]) for end in ("since", "until"))
        days = max((until - since - WARM_UP) / timedelta(days=1), 0)
        late = [
            i for i in answer["incidents"] if datetime.fromisoformat(i["start"]) >= since + WARM_UP
        ]
        print(f"{log.name}: {len(late)} in {days:.1f} days from the third day on")
        for incident in answer["incidents"]:
            print(" ", " *"[incident in late], incident["start"], incident["summary"], flush=True)
        total, all_days = total + len(late), all_days + days
    print(f"{total} incidents in {all_days:.0f} days: {total / max(all_days, 1):.2f} a day")


def live(folder: Path) -> None:
    """A daemon for each fault, under one Prometheus and Alertmanager with the shipped settings."""
    logs = {fault: folder / f"{number}.log" for number, fault in enumerate(FAULTS)}
    with ExitStack() as stack:
        start, daemons = int(time.time()) + CALM, {}
        for fault, log in logs.items():
            past = range(start - PAST, start - CALM)
            append(log, [line for second in past for line in lines_at(second, fault, start)])
            daemon = Daemon(folder / log.stem, log, config='[metrics]\nlearning_period = "2h"')
            daemons[fault] = stack.enter_context(daemon)
        pager = stack.enter_context(Pager(folder, *(daemon.port for daemon in daemons.values())))
        for second in range(start - CALM, start + WATCHED):
            time.sleep(max(0, second - time.time()))
            if second == start - 5:  # the past has been learned
                for daemon in daemons.values():
                    daemon.reload('[metrics]\nlearning_period = "0"')
            for fault, log in logs.items():
                append(log, lines_at(second, fault, start))
    for fault, daemon in daemons.items():
        instance = f"127.0.0.1:{daemon.port}"
        pages = [p for p in pager.pages if p[1][0]["labels"].get("instance", instance) == instance]
        print(f"{fault}: {len(pages)} notifications")
        for arrival, alerts in pages:
            print(
                f"  {arrival - start:.0f} s", *(alert["annotations"]["summary"] for alert in alerts)
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("runs", "hosts", "live"))
    parser.add_argument("paths", nargs="*", type=Path)
    arguments = parser.parse_args()
    if arguments.what == "live":
        with tempfile.TemporaryDirectory() as folder:
            live(Path(folder))
    elif arguments.what == "runs":
        runs(*arguments.paths)
    else:
        hosts(arguments.paths)


if __name__ == "__main__":
    main()
