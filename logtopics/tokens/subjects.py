"""What a warning or an error is about. A known error about something else is a new one."""

import errno
import re

from logtopics.tokens.outcomes import ERROR_CODE, error_texts

UNIT_KINDS = ("service", "socket", "mount", "timer", "target", "path", "swap")
_UNIT = re.compile(rf"(?<![\w.:\\@-])([\w.:\\-]+)(@\S*?)?\.({'|'.join(UNIT_KINDS)})(?![\w.]\w)\b")
# The service manager may name a unit by its description, which runs to the end of the clause.
_DESCRIBED = re.compile(
    r"(?:failed to (?:start|restart|reload|stop|mount|listen on)|dependency failed for"
    r"|timed out starting) (.+?)(?: for (?:user|uid) .*|[:;,] .*| \(.*|\.*$)",
    re.IGNORECASE,
)


def subject_of(text: str) -> str:
    """The failing unit and the system's error text in a shape, or "" if it names neither."""
    # An instance, as in user@1000.service, is a value.
    units = [f"{name}{at[:1]}.{kind}" for name, at, kind in _UNIT.findall(text)]
    if not units and (described := _DESCRIBED.search(text)):
        units = [described[1]]
    codes = [code for code in ERROR_CODE.findall(text) if hasattr(errno, code)]
    return ", ".join(dict.fromkeys([*units[:1], *error_texts(text.lower()), *codes]))
