"""A message's wording, with every name left out. Shapes that share it are one statement."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import pairwise

from logtopics.tokens.tokeniser import ACCOUNT, NAME, tokenise
from logtopics.tokens.vocabulary import ACCOUNTS, HOST_WORDS

_LEAST_WORDS, _MOST_NAMES = 2, 4  # for the common words alone to identify a statement


@dataclass(frozen=True, slots=True)
class Statement:
    block: str
    words: tuple[str, ...]  # with "" for a run of values and names
    has_account: bool = field(compare=False)
    is_plain: bool = field(compare=False)  # mostly in common words

    def without_fields(self) -> Statement:
        """The same, whichever optional fields it has."""
        words = tuple(word for word in self.words if word and not word.endswith("="))
        return replace(self, words=words) if len(words) >= _LEAST_WORDS else self

    def with_logins_as_names(self) -> Statement:
        """Accounts are often called by common words, such as admin or backup."""
        return replace(self, words=_joined("" if word in ACCOUNTS else word for word in self.words))


def statement_of(block: str, message: str) -> Statement:
    tokens = tokenise(message)
    own = [token for token in tokens if not token.is_value] or list(tokens)
    common = [t for t in own if t.kind > NAME]
    is_plain = len(common) >= max(_LEAST_WORDS, 0.6 * len(own), len(own) - _MOST_NAMES)
    shown = set(common if is_plain else own)
    words = _joined(token.text if token in shown else "" for token in tokens)
    has_account = any(
        b.kind == ACCOUNT and a.text.lower() not in HOST_WORDS for a, b in pairwise(tokens)
    )
    return Statement(block, words, has_account, is_plain)


def _joined(words: Iterable[str]) -> tuple[str, ...]:
    joined = [""]
    for word in words:
        if word or joined[-1]:
            joined.append(word)
    return tuple(joined)
