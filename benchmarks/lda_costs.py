"""What the LDA engine costs the rest of the product.

python -m benchmarks.lda_costs LOGS/raw
"""

import argparse
import os
import string
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.lda_corpora import subjects
from logtopics.cli.tune import read_shapes
from logtopics.settings import Settings, TopicSettings
from logtopics.topics.model import TopicModel
from logtopics.topics.view import TopicView
from logtopics.topics.words import document_of

_COMPILE = """
import time, numba, numpy as np
numba.njit(lambda: 0)()
from benchmarks.lda_costs import scan
started = time.perf_counter()
scan(["aa bb", "cc dd", "aa ee"], np.array([9, 1, 1]))
print(time.perf_counter() - started)
"""


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def scan(texts: list[str], counts: np.ndarray) -> TopicModel:
    model = TopicModel(TopicSettings(), 0)
    model.add(range(len(texts)), texts)
    model.observe(np.arange(len(texts)), counts, 0)
    model.settle()
    return model


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def report(work: str, times: list[float]) -> None:
    print(f"| {work} | {np.median(times) * 1e3:.3g} ms | {np.mean(times) * 1e3:.3g} ms |")


def report_limits() -> None:
    letters = np.frombuffer(string.ascii_lowercase.encode(), np.uint8)
    noise = np.random.default_rng(0).choice(letters, (50_000, 90))
    noise[:, 8::9] = ord(" ")
    texts, kept, before = [row.tobytes().decode() for row in noise], [], resident_megabytes()
    taken = seconds(lambda: kept.append(scan(texts, np.ones(len(texts), int))))
    print(f"50,000 shapes of random words: {taken:.1f} s, {resident_megabytes() - before:.0f} MB")
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache}
        taken = float(subprocess.check_output([sys.executable, "-c", _COMPILE], env=environment))
    print(f"Compiling the kernels: {taken:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", type=Path, help="a folder of *.log files")
    files = [str(file) for file in sorted(parser.parse_args().logs.glob("*.log"))]
    texts, counts = read_shapes(files, Settings(engine="lda"))
    chosen = np.sort(np.argsort([len(document_of(text)) for text in texts])[-5000:])
    texts, counts = [texts[shape] for shape in chosen], counts[chosen]
    print(f"{len(texts):,} shapes of {np.mean([len(document_of(t)) for t in texts]):.1f} words")
    print("| Work | Median | Mean |\n|---|---|---|")
    for size in (300, len(texts)):
        work = partial(scan, texts[:size], counts[:size])
        report(f"Learn and settle {size:,} shapes", [seconds(work) for _ in range(5)])

    work = partial(scan, subjects(30, 0, lines=5000, length=10)[0], np.ones(5000, int))
    report("The same for 5,000 made-up shapes of 10 words", [seconds(work) for _ in range(5)])

    model = TopicModel(TopicSettings(), 0)
    report("One new shape", [seconds(partial(model.add, [n], [t])) for n, t in enumerate(texts)])
    shapes = np.arange(min(2000, len(texts)))
    batches = [partial(model.observe, shapes, counts[shapes], now) for now in range(1500)]
    report(f"Count a batch of {len(shapes):,} known shapes", [*map(seconds, batches)])
    records = model.changed_records()
    query = [seconds(lambda: TopicView(records).mixture(texts[0])) for _ in range(5)]
    report("Load the stored topics and find one mixture", query)
    report("Restore", [seconds(lambda: TopicModel(TopicSettings(), 0, records)) for _ in range(5)])

    report_limits()


if __name__ == "__main__":
    main()
