"""Finds passwords, tokens and credentials, so that they are never stored."""

import re
import string

REDACTED = "<redacted>"

# Matched in lower case. Every branch starts with a plain letter, which keeps the search fast.
_KEY = (
    r"(?:passw(?:or)?d|passphrase|pass(?<![a-z]pass)|pwd(?<![a-z]pwd)(?!=/)|secret|token|credentials?"
    r"|cookie|authorization|signature|(?:api|access|private|secret|session|signing|license)[-_]?key)"
)
_VALUE = r"""(?:b(?=["']))?(?:\\?"((?:[^"\\]|\\[^"])*)|'([^']*)|([^\s"'&\x1d\x1f]+))"""
_SCHEME = r"(?:(?:bearer|basic|token|digest) )?"
_IS = r"""(?:=>|=|%3d| = |: ?| : |>|\s(?=['"]))"""
_ASSIGNED = rf"""{_KEY}(?:[-_]?(?:hash|value|id))?\\?["']?{_IS}{_SCHEME}{_VALUE}"""
_IN_COMMAND = (
    r"(?:curl .{0,200}?(?:-u|--user) [^\s:]*:|sshpass -p ?|mysql\w* (?:.{0,200}? )?-p)(\S+)"
)
_KEY_LINE = re.compile(r"(?<!\S)(?=\S*[A-Z])(?=\S*[a-z])[A-Za-z0-9+/]{64}(?:[A-Za-z0-9+/]{6})?$")
_KEY_HINTS = ("pass", "pwd", "secret", "token", "cred", "cookie", "authoriz", "signature", "key")
# Each with what a text must hold for it to be worth searching.
_SECRETS = (
    (_KEY_HINTS, re.compile(_ASSIGNED, re.ASCII)),
    (("cookie: ",), re.compile(r"cookie: (\w+=[^\"'\x1d\x1f]*)", re.ASCII)),
    (("key=", "sig="), re.compile(r"[?&](?:key|sig)=([^\s\"'&]+)", re.ASCII)),
    (("word is ", "phrase is "), re.compile(r"pass(?:word|phrase) is (\S+)$", re.ASCII)),
    (("identified by",), re.compile(rf"identified by {_VALUE}", re.ASCII)),
    (("curl", "sshpass", "mysql"), re.compile(_IN_COMMAND, re.ASCII)),
    (
        ("private key-",),
        re.compile(r"begin [a-z ]{0,20}private key-----(.+)", re.ASCII | re.DOTALL),
    ),
    (("eyj",), re.compile(r"(eyj[\w-]{8,}\.[\w.-]+)", re.ASCII)),  # a JSON web token
    (("--",), re.compile(rf"--[a-z-]{{0,30}}{_KEY} {_VALUE}", re.ASCII)),
    (("bearer ",), re.compile(r"bearer +([\w.~+/=-]{6,})", re.ASCII)),
    (("@",), re.compile(r"://([^\s/@:]*:[^\s/]*|[^\s/@:]{16,})@", re.ASCII)),
)
_BY_HINT = [(hint, pattern) for hints, pattern in _SECRETS for hint in hints]
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
# After "token: ", these tell what happened to the secret and are not the secret.
_VERDICTS = set(
    """
    cannot connection could denied error expired failed incorrect invalid missing no not ok
    operation permission required unable wrong
    """.split()
)


def secret_spans(text: str) -> list[tuple[int, int]]:
    """In order of their starts. They may overlap."""
    lowered = text.lower() if text.isascii() else text.translate(_ASCII_LOWER)
    spans: list[tuple[int, int]] = []
    for pattern in {pattern for hint, pattern in _BY_HINT if hint in lowered}:
        spans += [match.span(match.lastindex or 0) for match in pattern.finditer(lowered)]
    if (
        len(text) >= 64
        and " " not in text[-64:]
        and (key := _KEY_LINE.search(text, len(text) - 71))
    ):
        spans.append(key.span())
    return sorted((a, b) for a, b in spans if b > a and lowered[a:b] not in _VERDICTS)


def redact(text: str) -> str:
    pieces: list[str] = []
    position = 0
    for start, end in secret_spans(text):
        if start >= position:
            pieces += (text[position:start], REDACTED)
        position = max(position, end)
    return "".join(pieces) + text[position:]
