"""The arrays and codes that the kernels share with the keeper."""

from typing import NamedTuple

import numpy as np

MOST_FOUND = 64  # values of one message
TEXT_WIDTH = 120  # bytes that are kept of a value
ROW_WIDTH = 256  # of `texts`: room for a last wildcard, and for wide loads

# Why `pick` returned.
DONE, NEW_PLAN, NEW_FIELD, FULL = range(4)
NAMED, HIDDEN = 1, 2  # of a value in the table of names
UNWANTED = 0  # the place of a field that is not kept


def _record(**fields: str) -> np.dtype:
    return np.dtype(list(fields.items()), align=True)


PLACE = _record(
    seconds="f8",  # in its unit, if it holds durations
    suffix="i8",  # the bytes that follow its numbers
    seen="i8",
    distinct="i4",  # stops once they are more than a few
    day="i4",
    named_today="i4",
    strangers="i4",  # values in a row that had not been seen before
    is_route="i1",
    is_numeric="i1",
    is_closed="i1",  # nothing is kept of it
)
# A value lies between two anchors. Each is an edge of the scanner's masks, and an offset.
LAST_PART = -1  # in place of the first offset: after the last slash of that mask
STEP = _record(place="i4", start_edge="i4", start="i4", end_edge="i4", end="i4")
PLAN = _record(first="i4", last="i4", pattern="i4", has_object="i4")
# A value in the message at hand, or one that has just earned a name.
FOUND = _record(
    place="i4",
    start="i4",
    end="i4",
    in_object="i4",
    line="i4",
    value="i4",
    length="i4",
    seen="i8",
    distinct="i4",
)
PACE = _record(minute="i4", messages="i4")
PROGRESS = _record(
    line="i8",
    cells="i8",
    fresh="i8",
    unsampled="i8",  # messages that may still be read before any is passed over
    # What the last miss was about.
    key="i8",
    part="i8",  # the line
    pattern="i8",
    name_start="i8",
    name_end="i8",
    start="i8",
    end="i8",
)


class Picker(NamedTuple):
    places: np.ndarray  # PLACE
    plans: np.ndarray  # PLAN
    steps: np.ndarray  # STEP
    table: np.ndarray  # plans by form, and places by field
    names: np.ndarray  # NAMED or HIDDEN, by place and value
    paces: np.ndarray  # PACE, by series
    cells: np.ndarray  # the state's VALUE_CELL
    # The rest never grow.
    candidates: np.ndarray  # int64[2**n, 2]: a value without a name, and its sightings
    found: np.ndarray  # FOUND[MOST_FOUND]
    fresh: np.ndarray  # FOUND
    texts: np.ndarray  # uint8: a row for each of `fresh`
    progress: np.ndarray  # PROGRESS[1]
