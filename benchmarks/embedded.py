"""As a program: feeds a file to the Python API, in bulk or one line at a time."""

import sys

from logtopics import Miner

if __name__ == "__main__":
    mode, path = sys.argv[1:]
    miner = Miner()
    with open(path, encoding="latin-1") as file:
        if mode == "bulk":
            while lines := file.readlines(1 << 22):
                miner.add_many(lines)
        else:
            for line in file:
                miner.add(line)
