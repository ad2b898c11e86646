"""A text with nothing but its wording, for those who may not read the logs.

The tree takes a word for wording until it has seen it vary. Here the burden is the other way
round: a word is hidden if it could be a name.
"""

import re
from functools import lru_cache

from logtopics.tokens.shapes import STATUS_CLASS, WILDCARD
from logtopics.tokens.vocabulary import (
    GRAMMAR,
    HTTP_METHOD,
    PERSONAL_WORDS,
    TELLING_KEYS,
    UNIT_SUFFIX,
    USUAL_LOGINS,
    is_common,
)


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# A name may follow these too, and "to" when that follows a word of _SENDING.
_POINTING = _words("as at by for from on via hello welcome")
_SENDING = re.compile(
    r"connect|sen[dt]|mail|deliver|log[io]n|switch|chang|forward|rout|grant|assign|belong|access"
    r"|request|messag|repl|password|secret|token|key$|set$|su$|ssh$|<\*>"
)
# Words that follow any of them in ordinary sentences, and that nobody is called.
_HARMLESS = _words("""
    address attempt attempts authentication block bytes certificate change check command config
    connection data device directory disk down entry error event exchange exists exit failure
    failures file found illegal input interface invalid line lock lookup memory message mismatch
    missing output packet path permission pid port preauth process queue reply request reset
    resource response session signal size slot socket startup status table timeout transaction uid
    unavailable unit unknown unreachable up update verification volume
""")
_ABOUT_A_USER = _words("account exists invalid name password session unknown")
_VERBAL = re.compile(r"[a-z]{4,}(?:ed|tion|tions)|[a-z]{5,}ing")
PROGRAMS = _words("""
    anacron apache apt auditd ceph chronyd containerd cron crond dbus dhclient dmesg dnf docker
    dockerd dovecot dpkg etcd exim gunicorn haproxy httpd journald kafka kern kubelet libvirtd
    logind mariadb mongod mongodb mysql mysqld networkd nginx php podman polkitd postfix postgres
    postgresql redis rsyslogd smtpd snapd sshd su supervisord timesyncd udevd uvicorn uwsgi
""")

_TOKEN = re.compile(r"<\*>|<redacted>|[/~]?\w+(?:(?:[-.@/\\'+$!#%&*^~]+|://)\w+)*|\s+|.", re.S)
_ADDRESS = re.compile(r"[.@/\\~+$!#%&*^]|'s$")
_UNIT = re.compile(rf"[\w-]+{UNIT_SUFFIX}|(?i:i/o|input/output|read/write)")
# A name can also be known by what follows it.
_AFTER_NAME = re.compile(
    r" : |@|\(uid|\[<\*>\]| (?:(?:has |just )?(?:logged|signed|joined)\b"
    r"|is (?:not in|not allowed|down|unreachable)|changed (?:the |their )?password)"
)
_QUOTES = {'"': '"', "'": "'", "`": "'`", "‘": "’", "“": "”"}  # noqa: RUF001
# A request, or a sentence that opens the message, as Kubernetes writes it.
_QUOTED_MESSAGE = re.compile(rf'"{HTTP_METHOD} [/<]|^"[^"]+ [^"]+"(?: [\w.]+=|$)')
_BRACKETED = re.compile(r"[(\[<]\w[\w-]*[)\]>]")
_WILDCARDS = re.compile(r"<\*>(?:[ ./@:-]?<\*>)+")


@lru_cache(maxsize=1 << 10)
def wording_only(text: str, allowed: frozenset[str] = frozenset()) -> str:
    """The common words that are not in the place of a user, a host or a secret."""
    shown, place = [], _Place()
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token[-1].isalnum() or "_" in token:
            start, end = match.span()
            is_name = place.holds_name(token.lower(), text[end : end + 1] == "=")
            if is_name or not _may_show(text, start, end, allowed):
                token = token if STATUS_CLASS.fullmatch(token) else WILDCARD
        else:
            place.pass_mark(token, text, match.start())
            token = WILDCARD if token == "<redacted>" or not token.isascii() else token
        shown.append(token)
    return _WILDCARDS.sub(WILDCARD, "".join(shown))


def _may_show(text: str, start: int, end: int, allowed: frozenset[str]) -> bool:
    word = text[start:end]
    lowered = word.lower()
    if lowered in allowed:
        return True
    if _UNIT.fullmatch(word):
        return "/" in word or is_common(word) or lowered.partition(".")[0] in PROGRAMS
    if lowered in USUAL_LOGINS or _ADDRESS.search(word) or text[start - 1 : start] in (*"@/\\",):
        return False
    is_set_apart = _AFTER_NAME.match(text, end) or (start and _BRACKETED.match(text, start - 1))
    return is_common(word) and (not is_set_apart or _is_harmless(lowered))


def _is_harmless(word: str, previous: str = "") -> bool:
    if previous in ("user", "username"):  # accounts are called all sorts of things
        return word in GRAMMAR or word in _ABOUT_A_USER or bool(_VERBAL.fullmatch(word))
    return (
        word in GRAMMAR
        or word in _HARMLESS
        or word in PERSONAL_WORDS
        or bool(_VERBAL.fullmatch(word))
    )


class _Place:
    """Follows a message token by token, and knows whether a name could stand here."""

    def __init__(self) -> None:
        self._previous = ""
        self._expects_name = False
        self._in_value = False  # of key=value, up to the next space
        self._closers = ""  # that would end a quotation whose words are hidden
        self._in_telling_quote = False

    def holds_name(self, word: str, is_key: bool) -> bool:
        if self._closers or self._in_value:
            self._expects_name, self._previous = False, WILDCARD
            return True
        previous, self._previous = self._previous, word
        if self._expects_name and not is_key and not _is_harmless(word, previous):
            self._pass_name(previous)
            return True
        last_part = re.split(r"[-_.]", word)[-1]
        self._expects_name = (
            last_part in PERSONAL_WORDS
            or word in _POINTING
            or (word == "to" and bool(_SENDING.match(previous)))
            or (
                word == "of" and previous in (WILDCARD, "behalf", "session", "directory", "mailbox")
            )
            or (word in ("is", "was") and previous in PERSONAL_WORDS)
        )
        return False

    def pass_mark(self, mark: str, text: str, position: int) -> None:
        if self._closers:
            self._closers = "" if mark in self._closers else self._closers
        elif mark == '"' and self._in_telling_quote:
            self._in_telling_quote = False
        elif mark in _QUOTES and not text[position - 1 : position].isalnum():
            is_telling = self._previous in TELLING_KEYS and not self._expects_name
            if is_telling or _QUOTED_MESSAGE.match(text, position):
                self._expects_name = False
                self._in_telling_quote = mark == '"'
            else:
                self._closers = _QUOTES[mark]
        elif mark == "=":
            self._in_value = self._expects_name = self._previous not in TELLING_KEYS
        elif mark == "(" and text.startswith("(to ", position):  # su's "(to root) ann"
            self._previous = "su"
        elif mark == ")" and "(to " in text[:position]:
            self._expects_name = True
        elif mark.isspace():
            self._in_value = False
        elif mark == WILDCARD:
            self._pass_name(self._previous)
        elif mark in ".;" or (mark == ":" and self._previous == WILDCARD):
            self._expects_name = False

    def _pass_name(self, previous: str) -> None:
        """A name may have a second word."""
        self._expects_name &= previous != WILDCARD and not self._in_value
        self._previous = WILDCARD
