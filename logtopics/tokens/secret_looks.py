"""Secrets known by their look: vendors' tokens, card numbers, key material, random strings."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby

from logtopics.sieve import Sieve
from logtopics.tokens.randomness import CERTAIN_BITS, evidence_of_chance, looks_random
from logtopics.tokens.shapes import Span
from logtopics.tokens.vocabulary import is_common

_PREFIXES = r"""
    gh[pousr]_ github_pat_ gl(?:pat|rt|dt|ptt)- gl(?:sa|c)_ xox[a-z]- xapp- [sr]k_(?:live|test)_
    whsec_ (?:sk-[\w-]{0,20}?|npm_|hf_)(?=[^\W_]{16}) AIza GOCSPX- ya29\. SG\. pypi-Ag do[opr]_v1_
    shp(?:at|ca|pa|ss)_ hv[sbr]\. dckr_pat_ tskey- AGE-SECRET-KEY- A[KS]IA(?=[A-Z\d]{16}\b)
    (?:key-|dapi|SK)(?=[\da-f]{32}\b) eyJ(?=[\w-]{8,999}\.)
    """
_TOKEN = re.compile(
    rf"(?:(?<![A-Za-z])|(?<=\\n))(?:(?:{'|'.join(_PREFIXES.split())})[\w-]{{12,}}(?:\.[\w-]+)*"
    r"|\$(?:\d[abxy]?|g?y|apr1|argon2i?d?|scrypt)\$[\w./$=,+-]{20,})",  # a password's hash
    re.ASCII,
)
_CARD = re.compile(
    r"[2-6](?<![\w.-].)(?<!2(?![2-7]))\d{3}(?:\d{9,12}|([ -])\d{4,6}\1\d{4,5}(?:\1\d{4})?)"
    r"(?![\w-]|\.\d)",
    re.ASCII,
)
_DIGITS = re.compile(r"\d+")
_SHORTEST_PIECE, _SHORTEST_WORD = 10, 12
_PIECE = re.compile(r"[A-Za-z\d]+", re.ASCII)
# Tables that blank all else. A run is pieces and what may link them in one secret.
_ONLY_PIECES, _ONLY_RUNS = (
    bytes(byte if bytes([byte]).isalnum() or byte in links else ord(" ") for byte in range(256))
    for links in (b"", b"_+/-")
)
_HEX = re.compile(r"(?:0x)?(?:[\da-f]+|[\dA-F]+)")
_SHORTEST_MIXED, _SHORTEST_ONE_CASE = 16, 28  # shorter ones are the ids of pods, requests and mail
_AN_ID = re.compile(
    r"(?:id|sha\d{0,3}|md5|digest|hash|checksum|fingerprint|etag|trace|request|req)\W{1,5}\Z", re.I
)
_BASE64 = re.compile(r"([A-Za-z\d+/]{2,76})(={0,2})", re.ASCII)
_KEY_WIDTHS = (64, 70, 76)  # of PEM, OpenSSH and MIME
_SIEVE = Sieve(_TOKEN, _CARD)


def spans_by_look(text: str) -> Iterator[Span]:
    passing = _SIEVE.passing(text)
    for run in _suspect_runs(text):
        yield from _random_parts(text, *run)
    if _TOKEN in passing:
        yield from (token.span() for token in _TOKEN.finditer(text))
    for card in _CARD.finditer(text) if _CARD in passing else ():
        groups = list(_DIGITS.finditer(text, *card.span()))
        if _passes_luhn("".join(group[0] for group in groups)):
            yield from (group.span() for group in groups)
    end = -1
    for line in text.split("\n"):
        end += len(line) + 1
        before, _, word = line.rpartition(" ")
        if (found := _BASE64.fullmatch(word)) and _is_key_line(before, *found.groups()):
            yield end - len(word), end - len(found[2])


def _suspect_runs(text: str) -> set[Span]:
    padded = f" {text} ".encode("ascii", "replace")
    pieces, found, at = padded.translate(_ONLY_PIECES), set[Span](), 0
    suspects = [
        own for own in pieces.split() if len(own) >= _SHORTEST_PIECE and _may_be_random(own)
    ]
    runs, end = padded.translate(_ONLY_RUNS) if suspects else b"", 0
    for suspect in suspects:
        at = pieces.index(b" %s " % suspect, at) + 1
        if at > end:
            end = runs.index(b" ", at)
            found.add((runs.rindex(b" ", 0, at), end - 1))
    return found


@lru_cache(maxsize=1 << 12)
def _may_be_random(piece: bytes) -> bool:
    """Each random stretch has such a piece. Most lines have none, and need no more work."""
    word = piece.decode()
    is_short_of_one_case = (word.islower() or word.isupper()) and len(word) < _SHORTEST_ONE_CASE
    return not _is_plain(word) and (not is_short_of_one_case or _is_random_word(word))


def _random_parts(text: str, first: int, last: int) -> Iterator[Span]:
    """Of a path or a dashed name, only the stretches between its words."""
    for is_plain, group in groupby(_PIECE.finditer(text, first, last), lambda p: _is_plain(p[0])):
        pieces = list(group)
        start, end, words = pieces[0].start(), pieces[-1].end(), [piece[0] for piece in pieces]
        if is_plain:
            continue
        if all(map(str.isalpha, words)):  # nothing else would keep it out of a template
            if _is_scrambled(words) or any(map(_is_random_word, words)):
                yield start, end
        elif _is_scrambled(words) and not _AN_ID.search(text, max(first - 20, 0), start):
            yield start, end


def _is_random_word(word: str) -> bool:
    return len(word) >= _SHORTEST_WORD and looks_random(word)


def _is_plain(word: str) -> bool:
    return len(word) > 3 and bool(_HEX.fullmatch(word) or (len(word) <= 60 and is_common(word)))


def _is_scrambled(words: list[str]) -> bool:
    longest = max(words, key=len)
    if longest.islower() or longest.isupper():
        return len(longest) >= _SHORTEST_ONE_CASE and evidence_of_chance(longest) >= CERTAIN_BITS
    is_long = sum(map(len, words)) >= _SHORTEST_MIXED and len(longest) >= _SHORTEST_PIECE
    return is_long and sum(map(evidence_of_chance, words)) >= CERTAIN_BITS


def _is_key_line(before: str, body: str, padding: str) -> bool:
    """A whole line of a key, or what may be its short last one."""
    length = len(body + padding)
    if body == body.lower() or (body.isupper() and not padding):
        return padding == "==" and length % 2 == 0
    if length in _KEY_WIDTHS and not body.startswith("/"):
        return not is_common(body)
    is_alone = before[-1:] in ("", ":", "]", " ", "F", "|")  # after the line's header, if any
    if length % 2 or not is_alone or is_common(body):
        return False
    return evidence_of_chance(body) >= (0 if padding else min(CERTAIN_BITS, len(body) / 3 + 1))


def _passes_luhn(digits: str) -> bool:
    doubled = (sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (sum(map(int, digits[::-2])) + sum(doubled)) % 10 == 0
