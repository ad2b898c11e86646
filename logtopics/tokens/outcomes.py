"""Words that tell how something went. Messages that differ in them never share a cluster.

Of a pair of opposites, one word is enough: "off" parts a message from its twin with "on".
"""

import errno
import os
import re
from collections.abc import Iterable
from functools import lru_cache

from logtopics.tokens.vocabulary import listed_words, parts_of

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
_UNSPACED = re.compile("失败|失敗|成功|错误|錯誤|エラー|실패|성공|오류|[✅✓✔❌✗✘]")

_LETTERS = re.compile("[a-z]+")
_ERROR_TEXTS: dict[str, list[str]] = {}  # by longest word, so that most messages need no search
for _text in sorted({os.strerror(code).lower() for code in errno.errorcode}):
    _ERROR_TEXTS.setdefault(max(_LETTERS.findall(_text), key=len), []).append(_text)

_WORD = re.compile(r"\w+(?:[-.'/]\w+)*")
_EXCEPTION = re.compile(r"[A-Z]\w*(?:Exception|Error)$")
VERDICT = re.compile(r"\b(?:status|result|outcome|verdict)=\"?([a-z][a-z_-]*)")
_FLAG = re.compile(
    r"(?:success|succeeded|successful|ok|healthy|valid|passed|allowed|authenticated|authorized|failed|err(?:or)?)"
    r"\"? ?[=:] ?\"?(?:false|<?nil|null|none)\b"
)


def error_texts(lowered: str) -> list[str]:
    """The system's error texts, such as "connection refused", in a lower-case message."""
    words = sorted(_ERROR_TEXTS.keys() & _LETTERS.findall(lowered))
    return [text for word in words for text in _ERROR_TEXTS[word] if text in lowered]


class Outcomes:
    def __init__(self, extra_words: Iterable[str] = ()) -> None:
        listed = " ".join((_FAILURE, _SUCCESS, _STATE, _NEGATION, _OTHER_LANGUAGES)).split()
        self.words = frozenset((*listed, *_negated_words(), *(w.lower() for w in extra_words)))
        self.in_word = lru_cache(maxsize=1 << 15)(self._in_word)

    def of(self, text: str) -> list[str]:
        """The outcome words, exception names and system error texts in a message, in order."""
        found = [outcome for word in _WORD.findall(text) for outcome in self.in_word(word)]
        lowered = text.lower()
        if "=" in text:
            found += [word for word in VERDICT.findall(lowered) if word not in self.words]
        if found:
            found += ["false" for _ in _FLAG.finditer(lowered)]
        if not text.isascii():
            found += _UNSPACED.findall(text)
        found += error_texts(lowered)
        return list(dict.fromkeys(found)) if len(found) > 8 else found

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


def _negated_words() -> Iterable[str]:
    vocabulary = listed_words()
    for word in vocabulary:
        stem = re.sub(r"^(?:un|dis)", "", word) if word[0] in "ud" else word
        is_negated = stem != word and len(stem) > 3 and word not in _NOT_NEGATIONS
        if is_negated and (stem in vocabulary or word.endswith(("ed", "able", "ive"))):
            base = word.removesuffix("e")
            yield from (word, base + "ed", base + "ing", word + word[-1] + "ed", word + "ly")


_NOT_NEGATIONS = {"discount", "discover", "display", "unified", "unless", "unlimited", "unconfined"}
