"""The words that no mask may hide: each can decide an outcome, a level or a subject."""

import errno
import os
import re
from functools import lru_cache

from logtopics.tokens.levels import LEVEL_SIGNS
from logtopics.tokens.outcomes import Outcomes
from logtopics.tokens.subjects import UNIT_KINDS


@lru_cache(maxsize=1)
def protected_words(outcomes: Outcomes) -> frozenset[str]:
    in_errors = re.findall("[a-z]+", " ".join(map(os.strerror, errno.errorcode)).lower())
    return outcomes.words.union(outcomes.scale, LEVEL_SIGNS, UNIT_KINDS, in_errors, ["false"])
