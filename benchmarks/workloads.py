"""Makes large logs from a folder of real ones: real messages, with every number drawn afresh.

python -m benchmarks.workloads LOGS syslog 10000000 big.log
"""

import argparse
import json
import random
import re
import string
import time
import zlib
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from logtopics.formats.codes import NAME, PLAIN
from logtopics.formats.headers import read_header
from logtopics.formats.traces import read_role
from logtopics.tokens.outcomes import Outcomes
from logtopics.tokens.vocabulary import listed_words

BLOCK = 20_000
LINES_A_SECOND = 50
HOSTS = ("web-1", "web-2", "db-1", "build")
_ACCESS = re.compile(r'(\S+) \S+ \S+ \[[^\]]+\] ("[^"]*") (\d{3}) (.*)')

Pair = tuple[str, str]  # a raw line or message, and its bare text as a peer would be given it


@cache
def real_lines(folder: Path) -> list[tuple[str, str]]:
    files = sorted(folder.rglob("*.log"))
    return [(f.stem, line) for f in files for line in f.read_text("latin-1").split("\n") if line]


@cache
def real_messages(folder: Path) -> list[tuple[str, str]]:
    """(program, message) for each line that is a message by itself and not JSON or a request."""
    outcomes, messages = Outcomes(), []
    for name, line in real_lines(folder):
        header = read_header(line, outcomes)
        text = line[header.end :].strip()
        is_message = read_role(line, header.end)[0] in (PLAIN, NAME) and header.end
        if is_message and text and text.isascii() and line[0] != "{" and not _ACCESS.match(line):
            is_syslog = header.host and header.program
            messages.append((line[slice(*header.program)].split()[0] if is_syslog else name, text))
    return messages


class Maker:
    """Messages come from `folder`; requests, Java frames and journal entries from `samples`."""

    def __init__(self, folder: Path, samples: Path, seed: int = 1) -> None:
        self.folder, self.samples, self.random = folder, samples, random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.start = int(time.time()) - 7 * 86400

    def blocks(self, kind: str, lines: int) -> Iterator[list[Pair]]:
        make: Callable[[list[int]], list[Pair]] = getattr(self, kind)
        for first in range(0, lines, BLOCK):
            numbers = range(first, min(first + BLOCK, lines))
            yield make([self.start + line // LINES_A_SECOND for line in numbers])

    def afresh(self, texts: list[str]) -> list[str]:
        data = np.frombuffer(bytearray("\0".join(texts), "latin-1"), np.uint8)
        digits = (data >= ord("0")) & (data <= ord("9"))
        data[digits] = self.numbers.integers(ord("0"), ord("9") + 1, digits.sum())
        return data.tobytes().decode("latin-1").split("\0")

    def messages(self, times: list[int]) -> Iterator[tuple[int, str, str]]:
        programs, texts = zip(
            *self.random.choices(real_messages(self.folder), k=len(times)), strict=True
        )
        return zip(times, programs, self.afresh(texts), strict=True)

    def letters(self, count: int, length: int) -> list[str]:
        alphabet = np.frombuffer(string.ascii_lowercase.encode(), np.uint8)
        return self.numbers.choice(alphabet, (count, length)).view(f"S{length}")[:, 0].astype(str)

    def under_syslog(self, messages: Iterator[tuple[int, str, str]]) -> list[Pair]:
        bits = self.random.getrandbits
        return [
            (f"{stamp('%b %e %T', at)} {HOSTS[bits(2)]} {program}[{bits(16)}]: {text}", text)
            for at, program, text in messages
        ]

    def syslog(self, times: list[int]) -> list[Pair]:
        return self.under_syslog(self.messages(times))

    def access(self, times: list[int]) -> list[Pair]:
        picked = self.random.choices(real_requests(self.samples), k=len(times))
        fresh = self.afresh([f"{client}\n{request}\n{rest}" for client, request, _, rest in picked])
        pairs = []
        for at, (_, _, status, _), parts in zip(times, picked, fresh, strict=True):
            client, request, rest = parts.split("\n")
            text = f"{request} {status} {rest}"
            pairs.append((f"{client} - - [{stamp('%d/%b/%Y:%T +0000', at)}] {text}", text))
        return pairs

    def logfmt(self, times: list[int]) -> list[Pair]:
        line = "ts={}.{:03}Z level=info app={} msg={} request={:x}"
        bits = self.random.getrandbits
        return [
            (line.format(stamp("%FT%T", at), bits(9), program, json.dumps(text), bits(60)), text)
            for at, program, text in self.messages(times)
        ]

    def traces(self, times: list[int]) -> list[Pair]:
        """Real Java frames, twenty at a time, after every twentieth message."""
        frames, pairs = real_frames(self.samples), []
        for index, (at, program, text) in enumerate(self.messages(times)):
            level = "ERROR" if index % 20 == 0 else "INFO"
            pairs.append((f"{stamp('%F %T', at)},123 {level} [main] app.{program}: {text}", text))
            if level == "ERROR":
                first = self.random.randrange(len(frames) - 20)
                trace = ["java.io.IOException: Broken pipe", *frames[first : first + 20]]
                pairs += zip(trace, trace, strict=True)
        return pairs[: len(times)]

    def learned(self, times: list[int]) -> list[Pair]:
        """A header that no rule knows, and that has to be learned."""
        bits = self.random.getrandbits
        return [
            (f"{bits(20)}|{program}|{stamp('%Y%m%d%H%M%S', at)}|{bits(16)}|{text}", text)
            for at, program, text in self.messages(times)
        ]

    def json(self, times: list[int]) -> list[Pair]:
        line = '{{"time":"{}Z","level":"info","logger":"{}","msg":{},"request":{}}}'
        bits = self.random.getrandbits
        return [
            (line.format(stamp("%FT%T", at), program, json.dumps(text), bits(40)), text)
            for at, program, text in self.messages(times)
        ]

    def journal(self, times: list[int]) -> list[Pair]:
        """Real journal entries, with all their fields, around the same mix of messages."""
        pairs, entries = [], real_entries(self.samples)
        for at, program, text in self.messages(times):
            fresh = {"MESSAGE": text, "SYSLOG_IDENTIFIER": program, "PRIORITY": "6"}
            entry = (
                entries[zlib.crc32(program.encode()) % len(entries)]
                | fresh
                | {"__REALTIME_TIMESTAMP": f"{at}000000"}
            )
            pairs.append((json.dumps(entry, separators=(",", ":")), text))
        return pairs

    def fresh_word(self, times: list[int]) -> list[Pair]:
        """Real messages, each ending in a word of letters that never comes again."""
        usual = real_messages(self.folder)[:: len(real_messages(self.folder)) // 200]
        programs, texts = zip(*self.random.choices(usual, k=len(times)), strict=True)
        words = self.letters(len(times), 12)
        texts = [f"{text} {word}" for text, word in zip(self.afresh(texts), words, strict=True)]
        return self.under_syslog(zip(times, programs, texts, strict=True))

    def random_words(self, times: list[int]) -> list[Pair]:
        words = self.letters(len(times) * 12, 7).tolist()
        texts = (
            " ".join(words[start : start + self.random.randint(5, 12)])
            for start in range(0, len(words), 12)
        )
        return self.under_syslog(zip(times, ["noise"] * len(times), texts, strict=True))

    def statements(self, count: int) -> list[str]:
        """Different statements, made of common words."""
        words = sorted(listed_words())
        return [f"{' '.join(self.random.sample(words, 7))} {n}" for n in range(count)]


@lru_cache(maxsize=16)
def stamp(layout: str, seconds: int) -> str:
    return time.strftime(layout, time.gmtime(seconds))


@cache
def real_requests(folder: Path) -> list[tuple[str, ...]]:
    return [found.groups() for _, line in real_lines(folder) if (found := _ACCESS.match(line))]


@cache
def real_frames(folder: Path) -> list[str]:
    return [line for _, line in real_lines(folder) if line.startswith("\tat ")]


@cache
def real_entries(folder: Path) -> list[dict[str, object]]:
    return [json.loads(line) for _, line in real_lines(folder) if '"__CURSOR"' in line]


def write(maker: Maker, kind: str, lines: int, path: Path, peer_lines: int = 0) -> None:
    """Write the log, and the bare text of its first `peer_lines` lines to PATH.bare."""
    bare: list[str] = []
    with path.open("w", encoding="latin-1") as log:
        for block in maker.blocks(kind, lines):
            log.write("".join(f"{raw}\n" for raw, _ in block))
            bare += (f"{text}\n" for _, text in block[: peer_lines - len(bare)])
    if peer_lines:
        Path(f"{path}.bare").write_text("".join(bare), "latin-1")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name, kind in (("logs", Path), ("kind", str), ("lines", int), ("output", Path)):
        parser.add_argument(name, type=kind)
    parser.add_argument("--samples", type=Path)
    arguments = parser.parse_args()
    maker = Maker(arguments.logs, arguments.samples or arguments.logs)
    write(maker, arguments.kind, arguments.lines, arguments.output, 100_000)
