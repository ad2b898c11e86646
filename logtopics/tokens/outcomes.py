"""Words that tell how something went. Messages that differ in them never share a cluster.

Of a pair of opposites, one word is enough: "off" parts a message from its twin with "on".
"""

import errno
import os
import re
from collections.abc import Iterable
from functools import lru_cache

from logtopics.sieve import Phrases
from logtopics.tokens.shapes import CUT_MARK, WILDCARD
from logtopics.tokens.tokeniser import (
    ASSIGNED,
    DATA,
    ENCLOSED,
    KEY,
    LABEL,
    QUOTED,
    TITLE,
    Tokens,
    tokenise,
)
from logtopics.tokens.vocabulary import (
    CACHED_WORDS,
    NAMING_WORDS,
    common_words,
    is_common,
    is_inflected,
    listed_words,
    parts_of,
)

_FAILURE = """
    abnormal abnormally abort aborted aborting bad blocked bounced broken canceled cancelled corrupt
    corrupted crash crashed critical dead declined degraded denied deny died drop dropped err error
    errored errors exceeded exception exhausted expired fail failed failing fails failure failures
    fatal fault faulty forbidden hung illegal inaccessible inactive incompatible incomplete
    inconsistent incorrect insecure insufficient invalid kill killed lost malformed mismatch miss
    missed missing nok nxdomain servfail
    panic refused reject rejected revoked stalled stuck timedout timeout
    unable unknown warn warning wrong
"""
_SUCCESS = """
    accept accepted allow allowed approved complete completed done finished found granted healthy
    ok okay pass passed ready recovered resolved restored succeed succeeded succeeds success
    successful successfully valid
"""
_STATE = """
    absent acquired activated added attached begin closed closing committed connected created
    deferred
    deactivated decreased deleted demoted destroyed detached disable disabled down enable enabled
    end ended established exited halted increased joined left login logoff logout off offline
    online opened paused pending promoted released removed restarted resumed rollback rolled
    running skipped start started starting stop stopped stopping suspended terminated up
"""
_NEGATION = "cannot neither never no nor not without"
_SETTINGS = {"enable", "enabled", "disable", "disabled", "timeout"}  # as in cache.enabled
_OTHER_LANGUAGES = """
    erfolgreich fehler fehlgeschlagen nicht échec échoué erreur réussi éxito fallido falló falha
    sucesso não ошибка сбой успешно не
"""
# These part messages as the words above do, but are no part of an id.
_SCALE = "above below higher lower high low rising falling nak nack decline ro readonly"
POLAR_PREFIXES = ("under", "over", "non", "mis", "dis", "un", "de", "in", "im")
_POLAR = re.compile(rf"(?:{'|'.join(POLAR_PREFIXES)})(?=[a-z]{{4}})")
_UNSPACED = re.compile("失败|失敗|成功|错误|錯誤|エラー|실패|성공|오류|[✅✓✔❌✗✘]")

_LETTERS = re.compile("[a-z]+")
# Each with its longest word, which must stand whole, and which orders them in an id.
ERROR_TEXTS = {
    text: max(_LETTERS.findall(text), key=len)
    for text in (os.strerror(code).lower() for code in errno.errorcode)
}
_ERROR_SIEVE = Phrases(ERROR_TEXTS)

ERROR_CODE = re.compile(r"\bE[A-Z]{2,}\b")

_WORD = re.compile(r"\w+(?:[-.'/]\w+)*")
_EXCEPTION = re.compile(r"[A-Z]\w*(?:Exception|Error)$")
_NAMING_KEYS = ("name=", *(f"{word}=" for word in NAMING_WORDS - {"login"}))
_ASSIGNING = (":", ": ", ": u", "=", "=u")
VERDICT = re.compile(r"\b(?:status|result|outcome|verdict)=\"?([a-z][a-z_-]*)")
_UNSET = re.compile(r"(?:= ?|: ?| is )\"?(?:false|<?nil|null|none)\b")
_FLAG_ENDINGS = (*_SUCCESS.split(), "authenticated", "authorized", "failed", "err", "error")


def error_texts(lowered: str) -> list[str]:
    """The system's error texts, such as "connection refused", in a lower-case message."""
    if not (passing := _ERROR_SIEVE.passing(lowered)):
        return []
    words = _LETTERS.findall(lowered)
    found = sorted((ERROR_TEXTS[text], text) for text in passing if text in lowered)
    return [text for word, text in found if word in words]


def _unset_flags(lowered: str) -> list[str]:
    names = (lowered[max(m.start() - 20, 0) : m.start()] for m in _UNSET.finditer(lowered))
    return ["false" for name in names if name.rstrip('" ').endswith(_FLAG_ENDINGS)]


class Outcomes:
    def __init__(self, extra_words: Iterable[str] = ()) -> None:
        listed = " ".join((_FAILURE, _SUCCESS, _STATE, _NEGATION, _OTHER_LANGUAGES)).split()
        self.words = frozenset((*listed, *_negated_words(), *(w.lower() for w in extra_words)))
        self.failures = frozenset(_FAILURE.split())
        self.scale = frozenset(_SCALE.split())
        self._verbs = tuple(word.upper() for word in self.failures | {"nak", "nack", "decline"})
        self.may_tell = lru_cache(maxsize=CACHED_WORDS)(self._may_tell)
        self.in_word = lru_cache(maxsize=CACHED_WORDS)(self._in_word)

    def listed(self, text: str) -> list[str]:
        """The outcome words, exception names and system error texts. They are part of an id."""
        found = self._in_words(text)
        lowered = text.lower()
        if "=" in text:
            found += [word for word in VERDICT.findall(lowered) if word not in self.words]
        if found:
            found += _unset_flags(lowered)
        if not text.isascii():
            found += _UNSPACED.findall(text)
        found += error_texts(lowered)
        return list(dict.fromkeys(found)) if len(found) > 8 else found

    def telling(self, text: str) -> list[str]:
        """Those that say how this message went, and not what a field or a list item is called."""
        in_data: set[str] = set()
        wording, position = [], 0
        tokens, opposites = tokenise(text), []
        for place in [at for at, token in enumerate(tokens) if self.may_tell(token.text)]:
            token, start = tokens[place], tokens.starts[place]
            if token.kind == ASSIGNED and tokens[place - 1].text.lower().endswith(_NAMING_KEYS):
                found = []
            elif (
                token.kind != KEY
                and not token.setting & (DATA | TITLE)
                and not _is_long_name(token.text)
            ):
                opposites += self._opposites(token.text)
                continue
            elif not (found := self._in_words(token.text)):
                continue
            wording.append(text[position:start])
            position = start + token.length
            in_data.update(o for o in found if self._tells(o, text, tokens, place))
        if not wording:
            return [word for word in self.listed(text) if word != "login"] + opposites
        in_data.update(_unset_flags(text.lower()))
        in_data.update(error_texts(text.lower()))
        found = [w for w in self.listed(" ".join((*wording, text[position:]))) if w != "login"]
        return found + sorted(in_data.difference(found)) + opposites

    def _in_words(self, text: str) -> list[str]:
        return [*self.in_word(word) for word in _WORD.findall(text)]

    def _may_tell(self, token: str) -> bool:
        return bool(self._in_words(token) or self._opposites(token) or _UNSPACED.search(token))

    def _tells(self, outcome: str, text: str, tokens: Tokens, place: int) -> bool:
        """Whether an outcome word counts in the token at this place, which is a key or data."""
        token, start = tokens[place], tokens.starts[place]
        is_failure = outcome in self.failures or outcome not in self.words
        if token.kind == KEY:  # unless it holds a count, which the facts cover
            is_count = tokens[place : place + 2][-1].text == WILDCARD and not outcome.startswith(
                "err"
            )
            return is_failure and not is_count and not token.setting & DATA
        if token.kind == LABEL or text.startswith(":", start + token.length):
            return False
        is_item = token.kind == QUOTED and not text.endswith(_ASSIGNING, 0, start)
        is_field = token.setting & ENCLOSED and not is_item and CUT_MARK not in text[:start]
        return is_failure or bool(is_field and not _is_long_name(token.text))

    def _opposites(self, text: str) -> list[str]:
        """Words made opposite by a prefix, ends of a scale, and refusals such as DHCPNAK."""
        if "." in text or "/" in text or ("-" in text and not is_common(text)):  # a name
            return []
        found = [text.lower()] if text.isupper() and text.endswith(self._verbs) else []
        found += [part for part in parts_of(text) if part in self.scale or _is_polar(part)]
        return [word for word in dict.fromkeys(found) if word not in self.words]

    def _in_word(self, word: str) -> tuple[str, ...]:
        lowered = word.lower()
        if lowered in self.words:
            return (lowered,)
        if lowered.endswith("n't"):
            return ("not",)
        if word.islower() and word.isalpha():
            return ()
        # In a dotted name or a path, only the end can tell an outcome: job.failed.
        *path, last = re.split(r"[./]", word)
        if _EXCEPTION.fullmatch(last):
            return (last,)
        if path and last.islower() and (last not in self.words or last in _SETTINGS):
            return ()
        parts = parts_of(last)
        if any(len(part) == 1 for part in parts[1:]) and last.isalpha():
            return ()  # random letters, not a compound
        return tuple(part for part in parts if part in self.words and len(part) > 2)


@lru_cache(maxsize=1 << 12)
def _is_long_name(text: str) -> bool:
    """Such as that of a class or a route, in which "done" or "start" says nothing of the event."""
    return len(text) > 12 and " " not in text and len(parts_of(text)) > 3


def _is_polar(word: str) -> bool:
    """Whether a prefix reverses it: "deregistered", "invisible" or "underutilized"."""
    prefix = _POLAR.match(word)
    if not prefix:
        return False
    stem = word[prefix.end() :]
    # "in" and "de" also start many nouns and names.
    return is_inflected(stem) or (len(prefix[0]) > 2 and stem in common_words())


def _negated_words() -> Iterable[str]:
    vocabulary = listed_words()
    for word in vocabulary:
        stem = re.sub(r"^(?:un|dis)", "", word) if word[0] in "ud" else word
        is_negated = stem != word and len(stem) > 3 and word not in _NOT_NEGATIONS
        if is_negated and (stem in vocabulary or word.endswith(("ed", "able", "ive"))):
            base = word.removesuffix("e")
            yield from (word, base + "ed", base + "ing", word + word[-1] + "ed", word + "ly")


_NOT_NEGATIONS = {"discount", "discover", "display", "unified", "unless", "unlimited", "unconfined"}
