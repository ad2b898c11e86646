"""The words that no mask may hide: each can decide an outcome or a level."""

import errno
import os
import re
from functools import lru_cache

from logtopics.tokens.levels import LEVEL_SIGNS
from logtopics.tokens.outcomes import Outcomes


@lru_cache(maxsize=1)
def protected_words(outcomes: Outcomes) -> frozenset[str]:
    in_errors = re.findall("[a-z]+", " ".join(map(os.strerror, errno.errorcode)).lower())
    return outcomes.words.union(outcomes.scale, LEVEL_SIGNS, in_errors, ["false"])
