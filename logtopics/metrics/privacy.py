"""What of a log's text may show in a label. Logs are readable by few, and metrics by many."""

import pwd
import re

from logtopics.settings import MetricSettings
from logtopics.tokens.shapes import WILDCARD
from logtopics.tokens.value_kinds import EXCEPTION, is_chosen_by_strangers, is_code, label_in
from logtopics.tokens.vocabulary import HOST_WORDS, USUAL_LOGINS, is_common, parts_of
from logtopics.tokens.wording import PROGRAMS, wording_only

LABEL_LIMIT = 200

_TAG = re.compile(r"[A-Za-z][A-Za-z_/-]{0,31}\d?")
_VERSION = re.compile(r"v\d\d?(?:\.\d)?")
_EMPTY_NOTE = re.compile(r" \[<\*>(?:, <\*>)*\]$")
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

    def value(self, text: str, template: str, place: int | str, is_route: bool = False) -> str:
        """A value shows as far as it would in its place: a wildcard, from 1, or a field."""
        if self.mode != "common":
            return self.text(text)
        if is_route or text.startswith("/"):
            return self._route(text[:LABEL_LIMIT])
        literals = template.split(WILDCARD)
        if isinstance(place, int):
            before, after = WILDCARD.join(literals[:place]), WILDCARD.join(literals[place:])
        else:
            before, after = ("" if place == EXCEPTION else f"{place}="), ""
        label = label_in(before)
        if is_code(label) and text.isdecimal() and len(text) <= 3:
            return text
        is_host = not HOST_WORDS.isdisjoint(parts_of(label))
        if text in self._logins or is_host or is_chosen_by_strangers("", label):
            return WILDCARD
        if text in PROGRAMS or text.lower() in self._allowed:
            return WILDCARD if is_chosen_by_strangers(template, label) else text
        with_it, without = (
            self.text(before[-200:] + word + after[:40]) for word in (text, WILDCARD)
        )
        if not before:
            return with_it.removesuffix(without.removeprefix(WILDCARD))
        return text if with_it.count(text) > without.count(text) else WILDCARD

    def with_facts(self, text: str, facts: str) -> str:
        """With the status class and the exception classes that it has lost. They are code."""
        lost = [fact for fact in facts.split() if fact not in text]
        if not lost or self.mode == "none":
            return text
        return f"{_EMPTY_NOTE.sub('', text)} [{', '.join(lost)}]"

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

    def _route(self, path: str) -> str:
        """Its common words, but for one that follows the likes of /users/."""
        segments = path.split("/")
        shown = [
            word
            if not word
            or _VERSION.fullmatch(word)
            or (
                word not in self._logins
                and self.text(f"{before.removesuffix('s')} {word}").endswith(f" {word}")
                and before not in ("home", "profile", "profiles", "people", "u")
            )
            else WILDCARD
            for before, word in zip(["", *segments], segments, strict=False)
        ]
        return "/".join(shown)

    def _known_parts(self, name: str) -> str:
        pieces, is_named = re.split(r"([^\W_]+)", name[:LABEL_LIMIT]), False
        for place in range(1, len(pieces), 2):
            word = pieces[place].lower()
            is_known = is_common(pieces[place]) or word in PROGRAMS or word in self._allowed
            if is_named or not is_known or word in self._logins:
                pieces[place] = WILDCARD
            is_named = word in ("user", "host", "account", "tenant", "session")
        return "".join(pieces)
