"""Commits read positions together with the counts, and outlasts a full disk."""

import logging
import math

import msgspec

from logtopics.mining.pipeline import Pipeline
from logtopics.sources.follow import Follower
from logtopics.sources.positions import POSITIONS
from logtopics.sources.source import SourceHealth
from logtopics.state.writer import StoreFull

# A line is in the store within two seconds. It may have waited a second for the periodic stat,
# unless it is part of a steady trickle, where commits are most of the cost.
_PAUSE, _TRICKLE_PAUSE = 0.9, 1.5
_IDLE_PAUSE = 1.0
# Of known shapes, in one commit. Each is searched for secrets, and the next lines may replace it.
_BACKLOG_EXAMPLES, _TRICKLE_EXAMPLES = 0, 24

_log = logging.getLogger(__name__)


class Commits:
    def __init__(self, pipeline: Pipeline, follower: Follower) -> None:
        self.failures = 0
        self.due = 0.0
        self._pipeline, self._follower = pipeline, follower
        self._last_news_commit = 0.0
        self._has_news = self._is_trickle = self._failing = False
        self._stored_health = pipeline.store.records("daemon").get("health")
        self._health: list[SourceHealth] | None = None

    def note_news(self, is_trickle: bool) -> None:
        """Something has been counted: after a quiet spell it is committed at once."""
        due = self._last_news_commit + (_TRICKLE_PAUSE if is_trickle else _PAUSE)
        self.due = min(self.due, due) if self._has_news else due
        self._has_news, self._is_trickle = True, is_trickle

    def try_commit(self, now: float, is_behind: bool = False) -> None:
        if self._has_news:
            self._last_news_commit = now
        examples = _TRICKLE_EXAMPLES if self._has_news and self._is_trickle else math.inf
        self._has_news, self.due = False, now + _IDLE_PAUSE
        try:
            self.commit(_BACKLOG_EXAMPLES if is_behind else examples)
        except StoreFull as error:
            self.failures += 1
            if not self._failing:
                _log.error("%s (reading goes on, and the commit will be tried again)", error)
                self._pipeline.store.post_trouble(str(error))
            self._failing = True
        else:
            if self._failing:
                _log.info("the state can be written again")
                self._pipeline.store.post_trouble("")
            self._failing = False

    def commit(self, most_examples: float = math.inf) -> None:
        self._pipeline.store.restore_if_deleted()
        records = {POSITIONS: self._follower.changes()}
        health, encoded = self._follower.health(), self._stored_health
        if health != self._health:
            encoded = msgspec.msgpack.encode(health)
        if encoded != self._stored_health or self._failing:
            records["daemon"] = {"health": encoded}
        self._pipeline.commit(records, most_examples)
        self._follower.committed()
        self._health, self._stored_health = health, encoded
