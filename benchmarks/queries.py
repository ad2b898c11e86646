"""Times the queries on a state with 5,000 clusters and 30 days of history.

    python -m benchmarks.queries build /tmp/big
    python -m benchmarks.queries time /tmp/big [--user nobody] [--daemon]

Every cluster is logged in most hours, which is the costly case: the history grows with clusters
times hours, and not with messages.
"""

import argparse
import json
import os
import pwd
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from importlib.resources import files
from pathlib import Path

import numpy as np

from logtopics.tokens.levels import INFO, infer_level
from logtopics.tokens.outcomes import Outcomes

LOGTOPICS = str(Path(sys.executable).with_name("logtopics"))
CLUSTERS, HOURS, MESSAGES_AN_HOUR, RUNS = 5000, 30 * 24, 12_000, 7


def statements(rng: np.random.Generator) -> list[str]:
    text = files("logtopics.tokens").joinpath("vocabulary.txt").read_text()
    words = {word for line in text.splitlines() if line[:1] != "#" for word in line.split()}
    outcomes = Outcomes(())
    plain = sorted(
        w for w in words if len(w) > 4 and infer_level(w) == INFO and not outcomes.listed(w)
    )
    return [
        f"host{n % 3} service{n % 40}[77]: {' '.join(rng.choice(plain, 7))}"
        + (" failed" if n % 10 == 0 else "")
        + " for 192.0.2.7 in 12 ms\n"
        for n in range(CLUSTERS)
    ]


def build(state: Path) -> None:
    rng = np.random.default_rng(0)
    texts, popularity = statements(rng), np.arange(1, CLUSTERS + 1) ** -0.5
    start = (int(time.time()) // 60 - HOURS * 60) * 60
    command = [LOGTOPICS, "scan", "--state", str(state), "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as scan:
        for hour in range(HOURS):
            picks = rng.choice(
                CLUSTERS, (60, MESSAGES_AN_HOUR // 60), p=popularity / popularity.sum()
            )
            for minute, picked in enumerate(picks.tolist()):
                stamp = f"{datetime.fromtimestamp(start + hour * 3600 + minute * 60):%FT%T} "
                scan.stdin.write("".join([stamp + texts[n] for n in picked]).encode())


@contextmanager
def daemon_on(state: Path) -> Iterator[None]:
    command = [LOGTOPICS, "run", "--state", str(state), "--listen", "127.0.0.1:0"]
    with subprocess.Popen([*command, str(state / "idle.log")], stderr=subprocess.PIPE) as daemon:
        next(line for line in daemon.stderr if b"serving" in line)
        try:
            yield
        finally:
            daemon.terminate()


def measure(state: Path, user: str | None) -> None:
    # The user reads through the state's group, as the service's operators do.
    who = {"user": pwd.getpwnam(user).pw_uid, "group": state.stat().st_gid} if user else {}
    env = os.environ | {"COLUMNS": "120"}

    def run(*arguments: str) -> bytes:
        command = [LOGTOPICS, *arguments, *["--state", str(state)] * (arguments[0] != "--help")]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, env=env, **who).stdout

    answer = json.loads(run("clusters", "--format", "json"))
    size = (state / "state.db").stat().st_size >> 20
    print(f"{len(answer['clusters']):,} clusters, {answer['messages']:,} messages, {size} MB")
    for query in (
        "--help",
        "status",
        "clusters --limit 40",
        "clusters",
        "clusters --format json",
        f"show {answer['clusters'][0]['id']}",
        "changes",
        "changes --since 1d",
        "changes --since 31d",  # every cluster is new
        "report --output -",
    ):
        seconds = []
        for _ in range(RUNS):
            started = time.perf_counter()
            run(*query.split())
            seconds.append(time.perf_counter() - started)
        print(f"{query:24} median {statistics.median(seconds):.3f} s, slowest {max(seconds):.3f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("step", choices=["build", "time"])
    parser.add_argument("state", type=Path)
    parser.add_argument("--user", help="ask as this user, with read access only (needs root)")
    parser.add_argument("--daemon", action="store_true", help="with a daemon on the state")
    arguments = parser.parse_args()
    if arguments.step == "build":
        return build(arguments.state)
    with ExitStack() as stack:
        if arguments.daemon:
            stack.enter_context(daemon_on(arguments.state))
        measure(arguments.state, arguments.user)


if __name__ == "__main__":
    main()
