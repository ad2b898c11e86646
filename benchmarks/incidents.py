"""How well `logtopics incidents` tells failed runs from healthy ones, and how quiet it is on hosts.

python -m benchmarks.incidents runs FOLDER    # of baseline/, healthy/ and failed/, a folder a run
python -m benchmarks.incidents hosts LOG...   # prints each incident, to be read
python -m benchmarks.incidents live FOLDER    # faults on real servers, for 21 minutes; keeps logs
"""

import argparse
import json
import re
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import datetime, timedelta
from multiprocessing import Pipe, get_context
from multiprocessing.connection import Connection
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.stack import FAULTS, Stack
from logtopics.cli.files import batches_of, open_pipeline, read_files
from logtopics.queries.changes import changes_from_baselines
from logtopics.queries.selection import Filters
from logtopics.settings import load_settings
from logtopics.state.snapshot import Snapshot
from tests.daemon import LOGTOPICS, Daemon
from tests.signals.paging import Pager

ERROR_LINE = re.compile(rb"^(?:\S+ ){1,3}ERROR ", re.MULTILINE)
WARM_UP = timedelta(days=2)
LEARNING, START, LASTS, WATCHED = 300, 900, 240, 120  # seconds; START is when the faults begin


def runs(folder: Path) -> None:
    """As `changes --baseline`, but the good runs are read once, and each run by a fork."""
    settings = load_settings(None, {"engine": "dendrogram"})
    good = [set(map(str, run.iterdir())) for run in sorted((folder / "baseline").iterdir())]
    known = set().union(*good)

    def judge(run: Path, sender: Connection) -> None:
        read_files(pipeline, sorted(map(str, run.iterdir())))
        pipeline.commit()
        snapshot = Snapshot(pipeline.store.connection)
        answer = changes_from_baselines(snapshot, Filters(), good, with_muted=False, folds=True)
        sender.send((len(answer.changes), [incident.summary for incident in answer.incidents]))

    with open_pipeline(settings, None, False, True, known) as pipeline, TemporaryDirectory() as cut:
        for file in sorted(known):
            list(batches_of(pipeline, file, None))
        verdicts = {name: sorted((folder / name).iterdir()) for name in ("failed", "healthy")}
        verdicts["cut"] = [
            _cut(run, n, Path(cut)) for n, run in enumerate(verdicts["healthy"][::2])
        ]
        for verdict, own in verdicts.items():
            incidents, rows, with_error = [], [], 0
            for run in own:
                receiver, sender = Pipe(duplex=False)
                get_context("fork").Process(target=judge, args=(run, sender)).start()
                sender.close()
                listed, summaries = receiver.recv()
                incidents.append(len(summaries))
                rows.append(listed)
                with_error += any(ERROR_LINE.search(log.read_bytes()) for log in run.iterdir())
                print(f"{verdict} {run.name}: {listed} rows", *summaries, sep="\n  ", flush=True)
            print(
                f"{len(rows)} {verdict} runs: {sum(map(bool, incidents))} with an incident "
                f"(median {median(incidents):g}), a median of {median(rows):g} rows in `changes`; "
                f"{with_error} with an ERROR line"
            )


def _cut(run: Path, number: int, folder: Path) -> Path:
    """A copy in which one of the ten largest logs ends halfway, as if its service had hung."""
    name = sorted(run.iterdir(), key=lambda log: -log.stat().st_size)[number % 10].name
    copy = Path(shutil.copytree(run, folder / f"{run.name}-{name}"))
    lines = (run / name).read_bytes().splitlines(keepends=True)
    (copy / name).unlink()
    (copy / name).write_bytes(b"".join(lines[: len(lines) // 2]))
    return copy


def hosts(logs: list[Path]) -> None:
    total, all_days = 0, 0.0
    for log in logs:
        answer = json.loads(subprocess.check_output([LOGTOPICS, "incidents", log, "--format=json"]))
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


def live(folder: Path, fault: str) -> str:
    """One stack with its own daemon, Prometheus and Alertmanager, all with the shipped settings."""
    config = f'[metrics]\nlearning_period = "{LEARNING}s"'
    starts = [START - 510, START] if fault == "stopped again" else [START]
    with (
        Stack(folder) as stack,
        Daemon(folder, stack.logs, config=config) as daemon,
        Pager(folder, daemon.port) as pager,
        ExitStack() as faults,
    ):
        origin = time.time()
        for second in range(START + LASTS + WATCHED):
            time.sleep(max(0, origin + second - time.time()))
            if second == 60:
                assert "status=200" in (stack.logs / "shop.log").read_text(), "the shop is not up"
            if second in (20, 110):
                stack.report_kill("convert", 4000 + second)
            if second in starts:
                faults.enter_context(FAULTS[fault](stack))
            if second in (START + LASTS, START - 420):
                faults.close()
            stack.tick(second)
    pages = (
        f"  {arrival - origin - START:.0f} s {alert['annotations']['summary']}"
        for arrival, alerts in pager.pages
        for alert in alerts
    )
    return "\n".join((f"{fault}: {len(pager.pages)} notifications", *pages))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("runs", "hosts", "live"))
    parser.add_argument("paths", nargs="+", type=Path)
    arguments = parser.parse_args()
    if arguments.what == "live":
        folders = [arguments.paths[0].absolute() / fault.replace(" ", "-") for fault in FAULTS]
        with ThreadPoolExecutor(len(FAULTS)) as pool:
            print(*pool.map(live, folders, FAULTS), sep="\n")
    elif arguments.what == "runs":
        runs(arguments.paths[0].absolute())
    else:
        hosts(arguments.paths)


if __name__ == "__main__":
    main()
