"""As a program: feeds a file to the Python API, in bulk or one line at a time."""

import sys

from logtopics import Miner

if __name__ == "__main__":
    mode, path = sys.argv[1:]
    miner = Miner()
    with open(path, encoding="latin-1") as file:
        if mode == "bulk":
            while block := file.read(1 << 20) + file.readline():
                miner.add_many(block.removesuffix("\n").split("\n"))
        else:
            for line in file:
                miner.add(line)
