"""What of a log's text may show in a label. Logs are readable by few, and metrics by many."""

import pwd
import re

from logtopics.settings import MetricSettings
from logtopics.tokens.shapes import WILDCARD
from logtopics.tokens.vocabulary import is_common
from logtopics.tokens.wording import PROGRAMS, USUAL_LOGINS, wording_only

LABEL_LIMIT = 200

_TAG = re.compile(r"[A-Za-z][A-Za-z_/-]{0,31}\d?")
_HOME = re.compile(r"(?<=/home/)[^/]+|(?<=/users/)[^/]+|(?<=/hosts/)[^/]+|(?<=/remote/)[^/]+")


class Privacy:
    def __init__(self, settings: MetricSettings) -> None:
        self.mode = settings.text
        self._allowed = frozenset(word.lower() for word in settings.words)
        self._logins = {
            user.pw_name for user in pwd.getpwall() if user.pw_uid >= 1000
        } | USUAL_LOGINS

    def text(self, template: str) -> str:
        if self.mode == "none":
            return ""
        shown = template[: 4 * LABEL_LIMIT]
        shown = shown if self.mode == "full" else wording_only(shown, self._allowed)
        return shown if len(shown) <= LABEL_LIMIT else shown[: LABEL_LIMIT - 1] + "…"

    def program(self, name: str, is_tag: bool) -> str:
        """A syslog tag shows, unless it is a user's, as logger(1) makes it. Others are text."""
        if self.mode == "full" or name.lower() in self._allowed:
            return name[:LABEL_LIMIT]
        if name in self._logins:
            return WILDCARD
        if is_tag and _TAG.fullmatch(name):
            return name
        return self._known_parts(name)

    def source(self, path: str) -> str:
        return path if self.mode == "full" else self._known_parts(_HOME.sub(WILDCARD, path))

    def _known_parts(self, name: str) -> str:
        pieces, is_named = re.split(r"([^\W_]+)", name[:LABEL_LIMIT]), False
        for place in range(1, len(pieces), 2):
            word = pieces[place].lower()
            is_known = is_common(pieces[place]) or word in PROGRAMS or word in self._allowed
            if is_named or not is_known or word in self._logins:
                pieces[place] = WILDCARD
            is_named = word in ("user", "host", "account", "tenant", "session")
        return "".join(pieces)
