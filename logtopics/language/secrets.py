"""Finds passwords, tokens and credentials, so that they are never stored."""

import re

REDACTED = "<redacted>"

_KEY = (
    r"(?:passw(?:or)?d|passphrase|(?<![a-z])pass|(?<![a-z])pwd|secret|token|credentials?|cookie"
    r"|authorization|signature|(?:api|access|private|secret|session|signing|license)[-_]?key)"
)
_VALUE = r"""(?:\\?"((?:[^"\\]|\\[^"])*)|'([^']*)|([^\s"'&\x1d\x1f]+))"""
_SCHEME = r"(?:(?:bearer|basic|token|digest) )?"
_SECRET = re.compile(
    rf"""{_KEY}(?:[-_]?(?:hash|value|id))?\\?["']?(?:=>|=| = |: ?| : ){_SCHEME}{_VALUE}"""
    rf"|--[a-z-]{{0,30}}{_KEY} {_VALUE}"
    r"|bearer +([\w.~+/=-]{6,})"
    r"|://([^\s/@:]*:[^\s/]*|[^\s/@:]{16,})@",
    re.IGNORECASE | re.ASCII,
)
_HINT = re.compile(r"pass|pwd|secret|token|cred|cookie|authoriz|signature|key|bearer|://")
# After "token: ", these tell what happened to the secret and are not the secret.
_VERDICTS = {"expired", "invalid", "incorrect", "missing", "denied", "failed", "ok", "not", "no"}


def secret_spans(text: str) -> list[tuple[int, int]]:
    if not _HINT.search(text.lower()):
        return []
    found = (match.span(match.lastindex or 0) for match in _SECRET.finditer(text))
    return [
        (start, end)
        for start, end in found
        if end > start and text[start:end].lower() not in _VERDICTS
    ]


def redact(text: str) -> str:
    pieces: list[str] = []
    position = 0
    for start, end in secret_spans(text):
        pieces += (text[position:start], REDACTED)
        position = end
    return "".join(pieces) + text[position:]
