"""Checks kept values against a count by regular expression, and measures what keeping them costs.

python -m benchmarks.values check access.log postgres.log openstack-runs/
python -m benchmarks.values flat
python -m benchmarks.values cost big.log
"""

import argparse
import random
import re
import resource
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

from logtopics.cli.files import files_to_read, read_files
from logtopics.mining.pipeline import Pipeline
from logtopics.settings import load_settings
from logtopics.state.snapshot import Snapshot
from logtopics.state.writer import Store
from logtopics.values.histogram import Histogram
from logtopics.values.reader import ValueReader

SETTINGS = load_settings(None, {"limits.retention": "99999d"})
TOP = 10
# What is counted: in the lines, and in which templates and under which label the state has it.
CHECKS = {
    "routes": (r'\] "GET (/[^ ?\d]*)(?:\?\S*)? HTTP\S*" 2\d\d \d', '^"GET.*2xx', "GET"),
    "bytes": (r'\] "GET \S+ HTTP\S*" 2\d\d (\d+) "', '^"GET.*2xx', "bytes"),
    "clients": (r'^(\S+) - - \[.*\] "GET \S+ HTTP\S*" 2\d\d ', '^"GET.*2xx', "client"),
    "tables": (r'automatic vacuum of table \\?"([\w.]+)', "^automatic vacuum", "table"),
    "index scans": (r"automatic vacuum.*?index scans: (\d+)", "^automatic vacuum", "scans"),
    "lock holders": (r'Lock "\S+" released by "([a-z_.]+)"', "^Lock .* released by", "by"),
    "lock held": (r"released by .* :: held ([\d.]+)s", "^Lock .* released by", "held"),
    "request time": (r"status: \d+ +len: \d+ time: ([\d.]+)$", "len: .* time: ", "time"),
}


def scanned(paths: list[str], store: Store, keeps_values: bool = True) -> Pipeline:
    pipeline = Pipeline(SETTINGS, store, online=False, keeps_values=keeps_values)
    read_files(pipeline, files_to_read(paths, SETTINGS))
    pipeline.commit()
    return pipeline


def check(paths: list[str]) -> None:
    for path in paths:
        snapshot = Snapshot(scanned([path], Store.in_memory()).store.connection)
        period = ValueReader.of_snapshot(snapshot).between(0, 1 << 33)
        text = "".join(Path(file).read_text("latin-1") for file in files_to_read([path], SETTINGS))
        for name, (in_lines, in_template, label) in CHECKS.items():
            if not (exact := re.findall(in_lines, text, re.MULTILINE)):
                continue
            counts, numbers = Counter[str](), Histogram()
            for row, template in enumerate(snapshot.clusters.templates):
                if re.search(in_template, template):
                    series = np.flatnonzero(snapshot.cluster_of_series == row)
                    for shown in re.findall(in_lines, template):  # the value is in the template
                        counts[shown] += int(period.counts[series].sum())
                    for place in period.places(template, series):
                        if place.kind.label == label:
                            counts, numbers = counts + place.counts, numbers + place.numbers
            print(f"{Path(path).name}, {name}: {len(exact):,} messages;", end=" ")
            if numbers.total:
                truth = np.quantile(np.array(exact, float), (0.5, 0.95), method="inverted_cdf")
                found = f"{numbers.quantile(0.5):g}, {numbers.quantile(0.95):g}"
                print(f"p50, p95 {found} of {numbers.total:,} against {truth[0]:g}, {truth[1]:g}")
            else:
                top = Counter(exact).most_common(TOP)
                error = max(abs(counts[value] - count) for value, count in top)
                print(f"the top {len(top)} values are off by at most {error}")


def flat() -> None:
    """A million values that never repeat, each as a word, in a route and as a number."""
    rng = random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        pipeline = Pipeline(SETTINGS, Store.open(Path(folder)))
        for batch in range(1, 1001):
            stamp = time.strftime("%FT%TZ", time.gmtime(1772625600 + batch // 2))
            names = ("".join(rng.choices("bcfghjkpqvwxz", k=10)) for _ in range(1000))
            lines = (
                f"{stamp} ERROR job {name} of /files/{name} took {rng.random() * 999:.4f} ms\n"
                for name in names
            )
            pipeline.feed("app.log", "".join(lines).encode())
            pipeline.commit()
            if batch in (100, 250, 500, 1000):
                (pages,) = pipeline.store.connection.execute("PRAGMA page_count").fetchone()
                peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
                print(f"{batch * 1000:>9,} lines: state {pages * 8:,} KB, peak {peak:.0f} MB")
        pipeline.store.close()


def cost(paths: list[str]) -> None:
    """CPU time of `scan --state`, start-up aside: the least of three runs."""
    for path in paths:
        seconds: dict[bool, list[float]] = {False: [], True: []}
        for keeps_values in (True, False) * 3:
            with tempfile.TemporaryDirectory() as folder:
                start = time.process_time()
                scanned([path], Store.open(Path(folder)), keeps_values).store.close()
                seconds[keeps_values].append(time.process_time() - start)
        without, kept = min(seconds[False]), min(seconds[True])
        print(
            f"{path}: {without:.2f} s without values, {kept:.2f} s with: {kept / without - 1:+.0%}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=("check", "flat", "cost"))
    parser.add_argument("paths", nargs="*")
    arguments = parser.parse_args()
    if arguments.measure == "flat":
        flat()
    else:
        (check if arguments.measure == "check" else cost)(arguments.paths)


if __name__ == "__main__":
    main()
