"""A message's wording, with every name left out. Shapes that share it are one statement."""

from dataclasses import dataclass, field

from logtopics.tokens.subjects import subject_of
from logtopics.tokens.tokeniser import ACCOUNT, NAME, tokenise
from logtopics.tokens.vocabulary import ACCOUNTS

_LEAST_WORDS, _MOST_NAMES = 2, 4  # for the common words alone to identify a statement


@dataclass(frozen=True, slots=True)
class Statement:
    block: str
    subject: str
    words: tuple[str, ...]  # with "" for a run of values and names
    has_account: bool = field(compare=False)

    def differs_in_a_word(self, other: "Statement") -> bool:
        """Whether one word of its wording is all that the other lacks."""
        new = [word for word in self.words if word and word not in other.words]
        return len(new) == 1 and not new[0].endswith("=") and len(self.words) == len(other.words)


def statement_of(block: str, message: str) -> Statement:
    tokens = tokenise(message)
    own = [token for token in tokens if not token.is_value] or list(tokens)
    common = [t for t in own if t.kind > NAME and t.text not in ACCOUNTS]
    is_plain = len(common) >= max(_LEAST_WORDS, 0.6 * len(own), len(own) - _MOST_NAMES)
    shown, words = set(common if is_plain else own), [""]
    for token in tokens:
        if token in shown or words[-1]:
            words.append(token.text if token in shown else "")
    has_account = any(token.kind == ACCOUNT for token in tokens)
    return Statement(block, subject_of(message), tuple(words), has_account)
