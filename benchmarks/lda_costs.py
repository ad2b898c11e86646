"""What the LDA engine adds to a scan and to the daemon's catching up, in processor time.

python -m benchmarks.lda_costs LOG...
"""

import argparse
import time
from pathlib import Path

from logtopics.cli.files import batches_of, open_pipeline
from logtopics.settings import load_settings


def milliseconds(file: Path, engine: str, online: bool) -> float:
    started = time.process_time()
    with open_pipeline(load_settings(None, {"engine": engine}), None, online) as pipeline:
        for _ in batches_of(pipeline, str(file), None):
            if online:
                pipeline.sync_in_step()
        if not online:
            pipeline.finish()
        pipeline.commit()
    return 1e3 * (time.process_time() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", type=Path, nargs="+")
    print("| Log | Scan, no topics | With topics | Online, no topics | With topics |")
    print("|---" * 5 + "|")
    for file in parser.parse_args().logs:
        runs = [(engine, online) for online in (False, True) for engine in ("dendrogram", "both")]
        best = [min(milliseconds(file, *run) for _ in range(3)) for run in runs]
        print(f"| {file.stem} |", *(f"{taken:,.0f} ms |" for taken in best), flush=True)


if __name__ == "__main__":
    main()
