"""Tells which part of a stack trace a line could be, and the exception that it names."""

import re

from logtopics.scanner.kernels import records as role

EXCEPTION_NAME = re.compile(
    r"(?<![\w.$])(?:[A-Za-z_][\w$]*\.){0,12}(?:[A-Z][\w$]*)?(?:Exception|Error|Throwable)\b(?![.$]\w)",
    re.ASCII,
)
_QUALIFIED = r"(?:[A-Za-z_][\w$]*\.){0,12}"
_ROLES = (
    (
        role.JAVA_FRAME,
        r"\s*at [^\s(]+ ?\(.*\)(?: ~?\[.*\])?$|\s+at \S+$|\s*\.\.\. \d+ (?:more|common)",
    ),
    (role.JAVA_FRAME, r"\s+(?:Suppressed|Caused by): "),
    (role.JAVA_CAUSE, rf"Caused by: ({_QUALIFIED}[\w$]+)"),
    (role.PYTHON_START, r"\s*(?:\+ Exception Group )?Traceback \(most recent call last\):"),
    (role.PYTHON_CHAIN, r"During handling of the above exception|The above exception was the"),
    (role.INDENTED, r"[ \t]"),
    (role.GO_PANIC, r"(?:panic|fatal error|SIG[A-Z]+): "),
    (role.GO_ROUTINE, r"goroutine \d+ .*\]:$|runtime stack:$"),
    (
        role.JAVA_EXCEPTION,
        r'(?:Exception in thread "[^"]*" )?'
        rf"({_QUALIFIED}[A-Z][\w$]*(?:Exception|Error|Throwable)"
        rf"[\w$]*|(?:[a-z]\w*\.){{2,12}}[A-Z][\w$]*)(?::|$)",
    ),
    (
        role.GO_FRAME,
        r"[\w/-]+\.\S*\(.*\)$|panic\(.*\)$|created by \S|PC=0x|\w{2,7} +0x[0-9a-f]+$|-----$"
        r"|(?:main|[\w.-]+/[\w./-]+)\.[\w.()*]+$"
        r"|exit status \d|\.\.\.additional frames",
    ),
    (role.NAME, rf"({_QUALIFIED}[A-Z_]\w*|\w+\.{_QUALIFIED}\w+)(?:: |:?$)"),
    (role.ASIDE, r"\([^()]*\)$|\[[^\]]*\]$|\[(?:SQL|parameters): "),
)
_ROLE = re.compile("|".join(f"(?P<r{n}>{text})" for n, (_, text) in enumerate(_ROLES)), re.ASCII)


def read_role(text: str, start: int) -> tuple[int, tuple[int, int] | None]:
    """The role of the message text from `start` on, and the span of the exception it may name."""
    if start >= len(text):
        return role.EMPTY, None
    match = _ROLE.match(text, start, start + 2000)
    if not match or not match.lastgroup or not match.lastindex:
        return role.PLAIN, None
    kind = _ROLES[int(match.lastgroup[1:])][0]
    names = kind in (role.JAVA_CAUSE, role.JAVA_EXCEPTION, role.NAME)
    return kind, match.span(match.lastindex + 1) if names else None


def exceptions_in(lines: list[str]) -> list[str]:
    """The exception and root cause of a stack trace that came inside one JSON string."""
    names, in_python = [], False
    for line in lines:
        kind, span = read_role(line, 0)
        if span and (kind != role.NAME or in_python):
            names.append(line[span[0] : span[1]])
        in_python = kind == role.PYTHON_START or (in_python and kind == role.INDENTED)
    return names[:1] + names[1:][-1:]
