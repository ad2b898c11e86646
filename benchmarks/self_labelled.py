"""Makes labelled sets of logs whose lines name the statement that printed them.

python -m benchmarks.self_labelled FOLDER NAME=FILE[,FILE...] ...

It writes NAME.log and NAME.labels, as benchmarks.accuracy reads them. The label is taken out of
each line, and lines that have none are left out.
"""

import argparse
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

# Each with what takes the label's place.
MARKS = (
    (re.compile(r"(?<=\d )[\w.-]+\.go:\d+(?=\] )"), "file.go:1"),  # klog
    (re.compile(r'"id":\d+, *(?="ctx")'), ""),  # MongoDB
    (re.compile(r'"CODE_(?:FILE|LINE|FUNC)":"[^"]*",?'), ""),  # the journal
    (re.compile(r" \S+ /\S+\.py:\d+$"), ""),  # oslo.log, with the function's name
)


def labelled(lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    for line in lines:
        for mark, stand_in in MARKS:
            if (found := mark.findall(line)) and mark.sub("", line).strip():
                label = " ".join(sorted(part.strip(", ") for part in found))
                yield mark.sub(stand_in, line).replace(",}", "}"), label
                break


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sets", nargs="+")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name, _, files in (spec.partition("=") for spec in arguments.sets):
        texts = (Path(file).read_text("latin-1") for file in files.split(","))
        rows = list(labelled(line for text in texts for line in text.split("\n")))
        for column, suffix in enumerate((".log", ".labels")):
            text = "".join(f"{row[column]}\n" for row in rows)
            (arguments.folder / f"{name}{suffix}").write_text(text, "latin-1")


if __name__ == "__main__":
    main()
