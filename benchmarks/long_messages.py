"""Times many long messages that differ in two words: the CPU, the longest turn, and a restart.

python -m benchmarks.long_messages
"""

import random
import string
import time

from logtopics.mining.pipeline import Pipeline
from logtopics.settings import Settings
from logtopics.state.writer import Store
from logtopics.tokens.outcomes import Outcomes
from logtopics.tokens.protected import protected_words
from logtopics.tokens.vocabulary import listed_words

WORDS = sorted(w for w in listed_words() - protected_words(Outcomes()) if len(w) < 7)
LINES_A_TURN = 2000
FILLERS = {
    "names": lambda draw: "".join(draw.choices(string.ascii_lowercase, k=6)),
    "common words": lambda draw: draw.choice(WORDS),
}


def measure(count, filler):
    draw, store = random.Random(0), Store.in_memory()
    words, lines = draw.sample(WORDS, 80), []
    for _ in range(count):
        words[10], words[70] = filler(draw), filler(draw)
        lines.append(" ".join(words).encode() + b"\n")
    pipeline, turns = Pipeline(Settings(), store), []
    for start in range(0, count, LINES_A_TURN):
        began = time.process_time()
        pipeline.feed("app.log", b"".join(lines[start : start + LINES_A_TURN]))
        pipeline.commit()
        turns.append(time.process_time() - began)
    began = time.process_time()
    Pipeline(Settings(), store).tidy()
    restart = time.process_time() - began
    return sum(turns), max(turns), restart, len(pipeline.dendrogram.table.clusters)


def main():
    Pipeline(Settings(), Store.in_memory()).warm_up()
    print("| Fillers | Messages | CPU | Longest turn | Restart | Clusters |\n" + "|---" * 6 + "|")
    for name, filler in FILLERS.items():
        for count in (2000, 20_000):
            row = "| {} | {:,} | {:.2f} s | {:.2f} s | {:.2f} s | {} |"
            print(row.format(name, count, *measure(count, filler)), flush=True)


if __name__ == "__main__":
    main()
