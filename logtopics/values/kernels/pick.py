"""Picks the values out of counted messages, and writes a cell for each.

Lines of one form have their values at the same edges of the scanner's masks, so Python plans a
form once. The fields that unwrapping drops are read from the JSON object itself. A cell holds a
hash of its value. The text is handed to Python only when the value earns a name: at once in a
place that has held few, unless it is an id, and else by recurring.
On a miss, `pick` describes it and returns.
"""

from collections.abc import Callable

import numpy as np

from logtopics.jit import inline_step, kernel, step
from logtopics.scanner.kernels.envelopes import split_envelope
from logtopics.scanner.kernels.hashing import MISSING, hash_span, insert, look_up, mix
from logtopics.scanner.kernels.machine import byte_at, shift_right, trailing_zeros, unsigned
from logtopics.scanner.kernels.recognise import _hash_skeleton, recognise
from logtopics.scanner.kernels.records import Workspace
from logtopics.scanner.kernels.unwrap import (
    _newlines,
    _skip_spaces,
    _string_end,
    _structure,
    _value_end,
)
from logtopics.settings import LINE_LIMIT
from logtopics.tokens.levels import WARNING
from logtopics.tokens.shapes import OVERFLOW
from logtopics.tokens.value_kinds import FEW
from logtopics.values.kernels.records import (
    DONE,
    FULL,
    HIDDEN,
    LAST_PART,
    MOST_FOUND,
    NAMED,
    NEW_FIELD,
    NEW_PLAN,
    ROW_WIDTH,
    TEXT_WIDTH,
    UNWANTED,
    Picker,
)
from logtopics.values.kernels.spelling import (
    has_parts,
    looks_like_id,
    read_quantity,
    write_without_ids,
)

_WHOLE_MESSAGES = 16  # of a series in a minute, before a backlog's are sampled
_NAMES_PER_SIGHTING = 8  # with each so many names in a day, the next takes one more sighting
_ID_SIGHTINGS = 8  # before an id gets a name; that of a request comes a few times
_IDENTIFIER_STREAK, _IDENTIFIER_PROBE = 1024, 16
_KEPT_BITS = 5  # of a number's mantissa: the error is at most 1 in 64
_ROUNDED_BITS = 23 - _KEPT_BITS


def _kernel[Function: Callable](function: Function) -> Function:
    """These kernels hold steps of the scanner's, so their cache must lapse with its own."""
    function.__qualname__ += recognise.__qualname__
    return kernel(function)


@_kernel
def pick(
    work: Workspace,
    lines: np.ndarray,
    series: np.ndarray,
    objects: np.ndarray,
    object_starts: np.ndarray,
    is_backlog: bool,
    picker: Picker,
) -> int:
    """From `progress.line` on. `objects` has each line as it was, if the chunk held JSON."""
    progress = picker.progress[0]
    for index in range(progress.line, len(lines)):
        line = lines[unsigned(index)]
        if line.head != index or line.series < 0 or not line.weight:
            continue
        own, pace = series[unsigned(line.series)], picker.paces[unsigned(line.series)]
        if pace.minute != line.time // 60:
            pace.minute, pace.messages = line.time // 60, 0
        weight = line.weight * (own.shape != OVERFLOW)
        if is_backlog and progress.unsampled <= 0 and own.level < WARNING and weight == 1:
            weight = _sampled(pace.messages, line.time // 60)
        if weight:
            progress.line = index
            room = min(len(picker.cells) - progress.cells, len(picker.fresh) - progress.fresh)
            if room <= MOST_FOUND:
                return FULL
            miss, count = _find(
                work, lines, index, own.level >= WARNING, objects, object_starts, picker
            )
            if miss != DONE:
                return miss
            _count(work.text, objects, count, line, weight, picker)
            progress.unsampled -= 1
        pace.messages += 1
    return DONE


@inline_step
def _sampled(earlier: int, minute: int) -> int:
    """The weight of a message: one in two stands for the next 32, one in four for the next 64."""
    stride = 1
    while earlier >= _WHOLE_MESSAGES * stride:
        earlier, stride = earlier - _WHOLE_MESSAGES * stride, 2 * stride
    chosen = mix(minute * stride, earlier & -stride) >> 32
    return stride if (chosen ^ earlier) & (stride - 1) == 0 else 0


@inline_step
def _find(
    work: Workspace,
    lines: np.ndarray,
    index: int,
    is_severe: bool,
    objects: np.ndarray,
    object_starts: np.ndarray,
    picker: Picker,
) -> tuple[int, int]:
    """Fill `found`. Gives the kind of miss, if any, and the number of values."""
    progress, head, count = picker.progress[0], lines[unsigned(index)], 0
    is_object = len(object_starts) > 0 and byte_at(objects, object_starts[index]) == ord("{")
    root_cause = head.cause if head.cause >= 0 else head.exception
    for turn in range(1 + (root_cause >= 0)):
        part = root_cause if turn else index
        key = mix(2 * head.form + is_severe, lines[part].form if turn else -1 - is_object)
        number = look_up(picker.table, key)
        if number == MISSING:
            progress.key, progress.part = key, part
            return NEW_PLAN, 0
        plan = picker.plans[unsigned(number)]
        if plan.last > plan.first:
            _mask(work, lines[part])
        for at in range(plan.first, min(plan.last, plan.first + MOST_FOUND - count)):
            place, found = picker.steps[unsigned(at)], picker.found[unsigned(count)]
            found.place, found.in_object, found.line = place.place, False, part
            found.start = _edge(work, place.start_edge) + max(place.start, 0)
            found.end = min(_edge(work, place.end_edge) + place.end, lines[part].end)
            for position in range(found.start, found.end if place.start == LAST_PART else 0):
                if byte_at(work.text, position) == ord("/"):
                    found.start = position + 1
            count += found.end > found.start
        if plan.has_object:
            count = _find_fields(objects, object_starts[index], plan.pattern, count, picker)
            if count < 0:
                return NEW_FIELD, 0
    return DONE, count


@step
def _mask(work: Workspace, line: np.void) -> None:
    """Have the scanner note the line's masks again, from the bitmaps that it has left."""
    start = line["start"]
    body = split_envelope(work.text, start)[4] if line["envelope"] else start
    work.cursor[0].body = body
    _hash_skeleton(work, max(body, start + LINE_LIMIT))


@_kernel
def mask_line(work: Workspace, lines: np.ndarray, index: int) -> None:
    _mask(work, lines[index])


@inline_step
def _edge(work: Workspace, edge: int) -> int:
    """Edge 0 is the start of the body, and then come the start and the end of each mask."""
    return int(work.values[(edge - 1) >> 1, (edge - 1) & 1] if edge else work.cursor[0].body)


@step
def _find_fields(text: np.ndarray, position: int, pattern: int, count: int, picker: Picker) -> int:
    """Add the scalars of an object and of those directly in it. Gives -1 at a new key."""
    progress, depth = picker.progress[0], 0
    while count < MOST_FOUND:
        marks = _structure(text, position)
        position += trailing_zeros(marks)
        if not marks:
            continue
        byte, position = byte_at(text, position), position + 1
        if byte == ord("\n"):
            break
        if byte != ord('"'):
            depth += 1 if byte | 32 == ord("{") else -1
            continue
        name, name_end = position, _string_end(text, position)
        position = _skip_spaces(text, name_end + (byte_at(text, name_end) == ord('"')))
        if byte_at(text, position) != ord(":") or depth > 2:
            continue
        start = _skip_spaces(text, position + 1)
        end, position = _value_end(text, start, False)
        quotes = byte_at(text, start) == ord('"')
        if end - start <= 2 * quotes or byte_at(text, start) == ord("n"):
            continue
        key = hash_span(text, name, name_end, pattern)
        place = look_up(picker.table, key)
        if place == MISSING:
            progress.key, progress.pattern = key, pattern
            progress.name_start, progress.name_end = name, name_end
            progress.start, progress.end = start + quotes, end - quotes
            return -1
        found = picker.found[unsigned(count)]
        found.place, found.start, found.end = place, start + quotes, end - quotes
        found.in_object, found.line = True, progress.line
        count += place != UNWANTED
    return count


@inline_step
def _count(
    text: np.ndarray, objects: np.ndarray, count: int, line: np.void, weight: int, picker: Picker
) -> None:
    progress = picker.progress[0]
    first, route, route_place, minute = progress.cells, 0, 0, line["time"] // 60
    for index in range(count):
        found = picker.found[unsigned(index)]
        place, source = picker.places[unsigned(found.place)], objects if found.in_object else text
        if place.is_closed:
            continue
        number = np.nan
        if place.is_numeric:
            number = read_quantity(source, found.start, found.end, place.suffix, place.seconds)
        place.seen += 1
        is_identifier = place.strangers > _IDENTIFIER_STREAK and place.seen % _IDENTIFIER_PROBE
        value = 0 if is_identifier and not place.is_route else _sight(source, found, minute, picker)
        if value or number == number:
            cell = picker.cells[unsigned(progress.cells)]
            cell.series, cell.minute, cell.count = line["series"], minute, weight
            cell.place, cell.value, cell.number = found.place, value, number
            cell.route_place, cell.route = 0, 0
            progress.cells += 1
        if place.is_route and not route:
            route_place, route = found.place, value
    for index in range(first, progress.cells if route else first):
        cell = picker.cells[unsigned(index)]
        if picker.places[unsigned(cell.place)].seconds:
            cell.route_place, cell.route = route_place, route


@inline_step
def _sight(text: np.ndarray, found: np.void, minute: int, picker: Picker) -> int:
    """The value's hash, or 0 if it is a secret. Adds it to `fresh` if it has earned a name."""
    progress, place = picker.progress[0], picker.places[unsigned(found["place"])]
    start, end, row = found["start"], found["end"], progress.fresh * ROW_WIDTH
    if has_parts(text, start, end):
        stop, end = write_without_ids(text, start, end, picker.texts, row)
        text, start = picker.texts, row
    else:
        stop = end = min(end, start + TEXT_WIDTH)
    value = shift_right(hash_span(text, start, stop, 0), 33) or 1
    key = mix(found["place"], value)
    state = look_up(picker.names, key)
    if state != MISSING:
        place.strangers = 0
        return value if state == NAMED else 0
    if place.day != minute // 1440:
        place.day, place.named_today = minute // 1440, 0
    distinct, place.distinct = place.distinct, min(place.distinct + 1, FEW + 1)
    is_id = looks_like_id(text, start, stop)
    if distinct >= FEW or is_id:
        sightings = _candidate(picker.candidates, key)
        place.strangers = place.strangers + 1 if sightings < 2 else 0
        if sightings < (_ID_SIGHTINGS if is_id else 2) + place.named_today // _NAMES_PER_SIGHTING:
            return value
        place.named_today += 1
    insert(picker.names, key, NAMED)
    for offset in range(stop - start):
        picker.texts[unsigned(row + offset)] = text[unsigned(start + offset)]
    fresh = picker.fresh[progress.fresh]
    fresh.place, fresh.start, fresh.end = found["place"], found["start"], end
    fresh.in_object, fresh.line = found["in_object"], found["line"]
    fresh.value, fresh.length = value, stop - start
    fresh.seen, fresh.distinct = place.seen - 1, distinct
    progress.fresh += 1
    return value


@inline_step
def _candidate(candidates: np.ndarray, key: int) -> int:
    """Count a sighting. Values that share a row outvote each other (Boyer and Moore)."""
    row = unsigned(shift_right(key, 20) & (len(candidates) - 1))
    if candidates[row, 0] == key:
        candidates[row, 1] += 1
        return int(candidates[row, 1])
    candidates[row, 1] -= 1
    if candidates[row, 1] <= 0:
        candidates[row, 0], candidates[row, 1] = key, 1
    return 1


@_kernel
def enter_names(names: np.ndarray, pairs: np.ndarray, state: int) -> None:
    """Each row of `pairs` is a place and a value."""
    for row in range(len(pairs)):
        insert(names, mix(pairs[row, 0], pairs[row, 1]), state)


@_kernel
def find_lines(text: np.ndarray, end: int, starts: np.ndarray) -> None:
    position = 0
    for index in range(len(starts)):
        starts[index] = position
        while byte_at(text, position) != ord("\n"):
            position += trailing_zeros(_newlines(text, position))
        position = min(position + 1, end)


@_kernel
def drop_unnamed(cells: np.ndarray, words: np.ndarray, picker: Picker) -> int:
    """Round the numbers that have no name, and drop other such values. Gives the cells left.

    `words` is the cells as int32, in which a number's bits come last.
    """
    kept = 0
    for index in range(len(cells)):
        cell = cells[index]
        state = look_up(picker.names, mix(cell.place, cell.value))
        if state != NAMED:
            if cell.number != cell.number or state == HIDDEN:
                continue
            cell.value = 0
            if words[index, -1] & (1 << _ROUNDED_BITS) - 1:
                words[index, -1] = (words[index, -1] >> _ROUNDED_BITS << 1 | 1) << _ROUNDED_BITS - 1
        if cell.route and look_up(picker.names, mix(cell.route_place, cell.route)) != NAMED:
            cell.route_place, cell.route = 0, 0
        for column in range(words.shape[1]):
            words[kept, column] = words[index, column]
        kept += not picker.places[cell.place].is_closed
    return kept


@_kernel
def merge_equal(words: np.ndarray, slots: np.ndarray) -> int:
    """Add up the cells that differ only in their count, which comes first. Gives the cells left.

    `slots` is zeros, a power of two and more than the cells.
    """
    kept, last = 0, len(slots) - 1
    for index in range(len(words)):
        key = 0
        for column in range(1, words.shape[1]):
            key = (key + words[index, column]) * 0x2545F4914F6CDD1D
        slot = (key >> 36) & last
        while slots[slot] and not _is_same(words, slots[slot] - 1, index):
            slot = (slot + 1) & last
        if slots[slot]:
            total = np.int64(words[slots[slot] - 1, 0]) + words[index, 0]
            words[slots[slot] - 1, 0] = min(total, (1 << 31) - 1)
        else:
            for column in range(words.shape[1]):
                words[kept, column] = words[index, column]
            kept = slots[slot] = kept + 1
    return kept


@inline_step
def _is_same(words: np.ndarray, one: int, other: int) -> bool:
    differences = 0
    for column in range(1, words.shape[1]):
        differences |= words[one, column] ^ words[other, column]
    return differences == 0
