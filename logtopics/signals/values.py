"""What the values of a cluster say about a period, against the time before it.

Each judgement takes the cluster's places in both, as `values.reader` gives them.
"""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from logtopics.tokens.levels import LEVELS
from logtopics.tokens.shapes import WILDCARD
from logtopics.tokens.value_kinds import EXCEPTION, FEW, Kind, is_chosen_by_strangers, is_code
from logtopics.tokens.vocabulary import ACCOUNTS, GRAMMAR, HOST_WORDS, is_common
from logtopics.tokens.wording import PROGRAMS
from logtopics.values.histogram import Histogram
from logtopics.values.reader import Place

# Log-likelihood ratios. Chance reaches 12 less than once in 100,000 tests.
_EVIDENCE = 12.0
_LEAST_GAIN = 0.25  # of a value's share
_TIMES_SLOWER = 3.0
_LEAST_DELAY, _NOTICEABLE_DELAY = 0.05, 0.25  # seconds
_LEAST_TIMINGS, _LEAST_USUAL_TIMINGS = 5, 10
_REPEATS = 10  # of a place's values, on average, for any other to be a surprise
_ID_DIGITS = 6
_MOST_WORDS = 6  # more are free text, such as a query
_SERIAL = re.compile(r"(?:\D*\d){4}|[\W\d_]*$|0x|-?[\d.]+\D{0,3}$")
_WORDS = re.compile(r"[^\W\d]+\d?(?:[-.@ ]+[^\W\d]+\d?)*")
_ENDPOINT = re.compile(r"(?:\d{1,3}\.){3}\d{1,3}:\d{2,4}(?!\d)")


class Standout(NamedTuple):
    place: Place
    value: str
    share: float  # of the period's messages
    usual_share: float | None  # None if there were none before

    def __str__(self) -> str:
        key = f"{self.place.key}=" if isinstance(self.place.key, str) else ""
        usual = "" if self.usual_share is None else f", usually {self.usual_share:.0%}"
        return f"{self.share:.0%} are {'' if self.place.kind.is_route else key}{self.value}{usual}"


class Slowdown(NamedTuple):
    place: Place
    route: str | None  # None for the whole cluster
    quantile: float  # 0.5, or 0.95 if only the slowest have moved
    seconds: float  # that quantile, now and usually
    usual_seconds: float
    slow_messages: int
    usual_upper: float  # the upper quartile

    def __str__(self) -> str:
        now, usual = (duration_text(s, self.place) for s in (self.seconds, self.usual_seconds))
        subject = f"{self.route}: " if self.route else ""
        return f"{subject}p{self.quantile * 100:.0f} is {now}, usually {usual}"


def standing_out(now: Sequence[Place], before: Sequence[Place]) -> list[Standout]:
    """In each place of words, the value whose share has grown most, if beyond chance.

    Routes come first, and then the largest gains. With no messages before, it is the route or
    the exception that most of them have.
    """
    found = []
    for place, usual in _paired(now, before):
        if place.is_quantity and len(place.counts) > 1 and not _is_constant(usual):
            continue
        gains = {
            value: count / place.messages - usual.counts[value] / max(usual.messages, 1)
            for value, count in place.counts.items()
            if value.replace(WILDCARD, "").strip()
        }
        value = max(gains, key=gains.__getitem__, default="")
        if gains.get(value, 0) < _LEAST_GAIN or place.kind.seconds:
            continue
        count, share = place.counts[value], min(place.counts[value] / place.messages, 1)
        if not usual.messages:
            if (place.kind.is_route or place.key == EXCEPTION) and share > 0.5:
                found.append(Standout(place, value, share, None))
        elif usual.counts:  # or else no values were kept then
            evidence = _evidence(count, place.messages, usual.counts[value], usual.messages)
            if evidence >= _EVIDENCE / 2:  # it only explains a finding, and raises none
                found.append(Standout(place, value, share, usual.counts[value] / usual.messages))
    return sorted(found, key=lambda s: (not s.place.kind.is_route, (s.usual_share or 0) - s.share))


def tells_of_routine(kind: Kind, value: str) -> bool:
    """Whether a finding on a routine message may use it. Ids, numbers and paths say little."""
    is_name = value[:1].isalpha() and sum(map(str.isdigit, value)) < _ID_DIGITS
    return is_name or kind.is_route or kind.is_timing or is_code(kind.label)


def is_batch(places: Sequence[Place]) -> bool:
    """Whether the messages go through many names, as an upgrade does and a crash loop does not."""
    return any(sum(tells_of_routine(Kind(""), v) for v in place.counts) >= FEW for place in places)


def risen(now: Sequence[Place], before: Sequence[Place], value: str) -> list[tuple[str, Place]]:
    """Where its share has doubled, among routes or few others. Each has the value as it shows."""
    return [
        (text, place)
        for place, usual in _paired(now, before)
        if usual.counts and (place.kind.is_route or len(usual.counts) < FEW)
        for text, count in place.counts.most_common()
        if value in text and count * usual.messages >= 2 * usual.counts[text] * place.messages
    ]


def slowdowns(now: Sequence[Place], before: Sequence[Place]) -> list[Slowdown]:
    """The routes that have become slow, the worst first, or else the cluster as a whole.

    More requests for a route that was always slow are no slowdown.
    """
    found: list[Slowdown] = []
    for place, usual in _paired(now, before):
        if not place.kind.is_timing:
            continue
        known = [r for r, own in usual.by_route.items() if own.total >= _LEAST_USUAL_TIMINGS]
        known = [route for route in known if route in place.by_route]
        routes = [s for r in known for s in _slower(place, r, place.by_route[r], usual.by_route[r])]
        whole = list(_slower(place, None, place.numbers, usual.numbers))
        if whole and not routes:
            judged = (place.by_route[r] for r in known if place.by_route[r].total >= _LEAST_TIMINGS)
            explained = sum(own.above(_limit(place, usual.numbers, 0.95)) for own in judged)
            found += whole * (2 * explained < whole[0].slow_messages)
        else:
            found += whole if len(routes) > 2 and 2 * len(routes) > len(known) and whole else routes
    return sorted(found, key=lambda slow: -slow.slow_messages * slow.seconds)


def paging_limit(usual: np.ndarray | float) -> np.ndarray:
    """The seconds beyond which a slowdown is an incident. A busy host alone causes lesser ones."""
    noticeable = np.maximum(_TIMES_SLOWER * usual, usual + _NOTICEABLE_DELAY)
    return np.asarray(np.minimum(noticeable, np.maximum(10 * usual, usual + _LEAST_DELAY)))


def may_be_slow(timings: Histogram) -> bool:
    """A quick test of a period's durations, before its places are read."""
    return timings.above(_LEAST_DELAY) >= _LEAST_TIMINGS


def is_news(template: str, label: str, value: str, seen: int, distinct: int) -> bool:
    """Whether a value that a place has never held is worth telling.

    The place has seen `seen` values, `distinct` of them different. They must be few, and it must
    not be for a stranger to choose them.
    """
    is_wording = value not in ACCOUNTS and (" " in value or is_common(value) or value in PROGRAMS)
    # A bare name that nothing introduces may be anyone's. Paths and numbers are seldom few.
    is_introduced = label.lower() not in ("", *LEVELS)
    is_word = _WORDS.fullmatch(value) and (is_wording or is_introduced or "." in value)
    is_word = is_word and label.lower() not in HOST_WORDS  # a peer may give any name
    if not distinct or not (seen >= _REPEATS * distinct or (is_word and distinct < FEW)):
        return False
    is_name = not _SERIAL.match(value.replace(WILDCARD, "")) or _ENDPOINT.search(value)
    is_telling = (is_name and value.count(" ") < _MOST_WORDS) or (value and is_code(label))
    is_telling = is_telling and not (value.startswith("/") and "client" in template)  # a probe
    label = "" if is_wording and label in GRAMMAR else label  # "waiting for the cache"
    return bool(is_telling) and not is_chosen_by_strangers(template, label)


def never_seen(template: str, now: Sequence[Place], past: Sequence[Place]) -> list[str]:
    """The values that are news, the commonest first. `past` should cover all that is known."""
    found = [
        (count, value)
        for place, usual in _paired(now, past)
        for value, count in place.counts.items()
        if value not in usual.counts and usual.counts.total() >= 0.9 * usual.messages
        if len(usual.counts) < FEW  # or else not all of them are remembered
        if is_news(template, place.kind.label, value, usual.counts.total(), len(usual.counts))
    ]
    return list(dict.fromkeys(value for _, value in sorted(found, reverse=True)))


def duration_text(seconds: float, place: Place) -> str:
    if not place.kind.unit:
        return f"{float(f'{seconds:.3g}'):,g}"
    number, unit = (seconds, "s") if seconds >= 1 else (seconds * 1000, "ms")
    return f"{float(f'{number:.2g}' if number < 100 else round(number)):,g} {unit}"


def _slower(
    place: Place, route: str | None, now: Histogram, usual: Histogram
) -> Iterator[Slowdown]:
    if now.total < _LEAST_TIMINGS or usual.total < _LEAST_USUAL_TIMINGS:
        return
    for quantile in (0.5, 0.95):
        limit = _limit(place, usual, quantile)
        slow, seconds = now.above(limit), now.quantile(quantile)
        evidence = _evidence(slow, now.total, usual.above(limit), usual.total)
        if seconds > limit and slow >= _LEAST_TIMINGS and evidence >= _EVIDENCE:
            before, upper = usual.quantile(quantile), usual.quantile(0.75)
            yield Slowdown(place, route, quantile, seconds, before, slow, upper)
            return


def _limit(place: Place, usual: Histogram, quantile: float) -> float:
    """Beyond this is slow. With no unit, only a whole step counts."""
    level = usual.quantile(quantile)
    return max(_TIMES_SLOWER * level, level + (_LEAST_DELAY if place.kind.unit else 1))


def _is_constant(place: Place) -> bool:
    return 0 < len(place.counts) < 4


def _paired(now: Sequence[Place], before: Sequence[Place]) -> Iterator[tuple[Place, Place]]:
    usual = {place.key: place for place in before}
    messages = before[0].messages if before else 0
    for place in now:
        if place.messages:
            yield place, usual.get(place.key) or Place(place.key, place.kind, messages)


def _evidence(hits: int, total: int, usual_hits: int, usual_total: int) -> float:
    """The log-likelihood ratio of a share that has risen against one that has not (a G-test)."""

    def fit(part: int, whole: int) -> float:
        return sum(n * math.log(n / whole) for n in (min(part, whole), whole - part) if n > 0)

    both = fit(hits + usual_hits, total + usual_total)
    has_risen = hits * usual_total > usual_hits * total
    return (fit(hits, total) + fit(usual_hits, usual_total) - both) * has_risen
