"""Frames lines and finds the form of each one in the cache.

A line's skeleton is its body with every value replaced by one byte. Lines with one skeleton
share a form: what Python made of the first of them. Where a value matters (a status code, a
host), the form's probes hash it in, and another look-up gives the variant, which may have probes
of its own. So no line is read by what an earlier one happened to hold.

On a miss the kernel describes it in the cursor and returns. Python fills the cache and calls
again, and the same line is read anew.
"""

import numpy as np

from logtopics.formats.codes import BARE, HEADLESS, NO_ZONE, PLAIN, SYSLOG, SYSLOG_3164, UNORDERED
from logtopics.jit import inline_step, kernel
from logtopics.scanner.kernels.classify import next_bit, run_start
from logtopics.scanner.kernels.envelopes import split_envelope
from logtopics.scanner.kernels.hashing import (
    ENVELOPE_KEY,
    HOUR_KEY,
    MISSING,
    SKELETON_KEY,
    hash_span,
    look_up,
    mix,
)
from logtopics.scanner.kernels.machine import (
    COPY_WIDTH,
    WINDOW,
    byte_at,
    byte_class,
    copy_block,
    load_word,
    store_word,
    trailing_zeros,
    unsigned,
)
from logtopics.scanner.kernels.masks import apply_masks
from logtopics.scanner.kernels.probes import probe
from logtopics.scanner.kernels.records import (
    DONE,
    NEW_COLUMNS,
    NEW_ENVELOPE,
    NEW_MONTH,
    NEW_SKELETON,
    NEW_VARIANT,
    Workspace,
)
from logtopics.scanner.kernels.timestamps import (
    ANY,
    UNKNOWN_MONTH,
    read_number,
    read_time,
)
from logtopics.settings import LINE_LIMIT

_newlines = byte_class(b"\n")
_RECENT_RUNS = 32  # writers in different zones take turns in one file
_query_ends = byte_class(b"\x00 ", b'"')


@kernel
def recognise(
    work: Workspace, table: np.ndarray, known: np.ndarray, forms: np.ndarray, envelopes: np.ndarray
) -> int:
    """Append to `work.lines` from the cursor's position, until the end or a miss."""
    text, cursor = work.text, work.cursor[0]
    last_stamp, last_stamp_end, last_stamp_time, last_stamp_run = 0, 0, 0, 0
    doubted = -1  # the line whose time could not be read as its form says
    while cursor.position < cursor.end:
        start = cursor.position
        kind, writer, writer_end, stamp, body = split_envelope(text, start)
        envelope = 0
        if kind != BARE:
            key = hash_span(text, writer, writer_end, ENVELOPE_KEY + (kind << 8))
            envelope = look_up(table, key)
            if envelope == MISSING:
                cursor.key, cursor.form, cursor.body, cursor.stop = key, kind, writer, writer_end
                return NEW_ENVELOPE
            if not envelopes[unsigned(envelope)].is_real:
                kind, envelope, body = BARE, 0, start

        cursor.body, cursor.root = body, cursor.source << 32 | envelopes[unsigned(envelope)].family
        trusts_time = kind == BARE and start != doubted
        miss, end = _find_form(
            work, table, known, forms, max(body, start + LINE_LIMIT), trusts_time
        )
        if miss != DONE:
            return miss
        form = forms[unsigned(cursor.form)]

        # The commonest case of all: a syslog line from the same second as the last.
        if kind == SYSLOG_3164 and (
            load_word(text, stamp) == last_stamp and load_word(text, stamp + 8) == last_stamp_end
        ):
            cursor.time, cursor.run = last_stamp_time, last_stamp_run
        else:
            seconds = _set_time(work, table, forms, kind, stamp)
            if seconds == UNKNOWN_MONTH:
                return NEW_MONTH
            if seconds == MISSING and trusts_time and form.time_probes:
                doubted = start
                continue
            if kind == SYSLOG_3164:
                last_stamp, last_stamp_end = load_word(text, stamp), load_word(text, stamp + 8)
                last_stamp_time, last_stamp_run = cursor.time, cursor.run

        line = work.lines[unsigned(cursor.line_count)]
        line.start, line.end, line.time = start, cursor.stop, cursor.time
        line.form, line.envelope, line.weight = cursor.form, envelope, 1
        line.head, line.exception, line.cause, line.series = cursor.line_count, -1, -1, -1
        line.detail, line.run, line.role = -1, cursor.run, form.role
        if form.role == PLAIN and not (form.has_header or envelopes[unsigned(envelope)].has_header):
            line.role = HEADLESS
        if form.repeat_value >= 0:
            line.weight = max(1, read_number(text, work.values[form.repeat_value, 0], 9)[0])
        cursor.cut_lines += end - start > LINE_LIMIT
        cursor.line_count += 1
        cursor.position = end + 1
        if form.names_columns:
            return NEW_COLUMNS
    return DONE


@inline_step
def _find_form(
    work: Workspace,
    table: np.ndarray,
    known: np.ndarray,
    forms: np.ndarray,
    limit: int,
    trusts_time: bool,
) -> tuple[int, int]:
    """Set the cursor's form. Gives the kind of miss, if any, and the line's newline."""
    cursor, is_masked = work.cursor[0], False
    while True:
        key, end = _hash_skeleton(work, limit)
        form = look_up(table, key)
        if form != MISSING:
            break
        if is_masked or not apply_masks(work, table, known, cursor.root):
            cursor.key, cursor.token_count = key, 0 if is_masked else cursor.token_count
            return NEW_SKELETON, end
        is_masked = True
    while True:
        cursor.form, asks = form, forms[unsigned(form)]
        looks = asks.look_probes if trusts_time else asks.look_probes | asks.time_probes
        if not asks.kind_probes | looks | asks.text_probes:
            return DONE, end
        key = probe(work, key, asks.kind_probes, looks, asks.text_probes)
        form = look_up(table, key)
        if form == MISSING:
            cursor.key = key
            return NEW_VARIANT, end
        if form == cursor.form:
            return DONE, end


@inline_step
def _hash_skeleton(work: Workspace, limit: int) -> tuple[int, int]:
    """Hash the body at the cursor, and note its values. Gives the hash and the newline."""
    text, skeleton, cursor = work.text, work.skeleton, work.cursor[0]
    position, length, count = cursor.body, 0, 0
    while True:
        stop = next_bit(work.stop_bits, position, 0)
        is_last = byte_at(text, stop) == ord("\n") or stop >= limit
        start = min(stop, limit) if is_last else max(run_start(work.word_bits, stop), position)
        copy_block(skeleton, length, text, position)
        copy_block(skeleton, length + COPY_WIDTH, text, position + COPY_WIDTH)
        for done in range(2 * COPY_WIDTH, start - position, COPY_WIDTH):
            copy_block(skeleton, length + done, text, position + done)
        length += start - position
        if is_last:
            break
        store_word(skeleton, length, ord("0"))
        length += 1
        position = next_bit(work.word_bits, stop, -1)
        if byte_at(text, position) == ord("?") and byte_at(text, start) == ord("/"):
            while not _query_ends(text, position):
                position += WINDOW
            position += trailing_zeros(_query_ends(text, position))
        position = min(position, limit)
        store_word(work.values, 8 * count, position << 32 | start)
        count += 1
    while start > position and byte_at(text, start - 1) <= ord(" "):
        start -= 1
        length -= 1
    while byte_at(text, stop) != ord("\n"):
        stop += trailing_zeros(_newlines(text, stop))
    cursor.stop, cursor.value_count = start, count
    return hash_span(skeleton, 0, length, SKELETON_KEY + (cursor.columns << 8)), stop


@inline_step
def _set_time(work: Workspace, table: np.ndarray, forms: np.ndarray, kind: int, stamp: int) -> int:
    """Move the cursor's time to the line's own, if it has one. Gives the reading."""
    cursor = work.cursor[0]
    form = forms[cursor.form]
    seconds, zone = MISSING, NO_ZONE
    if kind != BARE:
        seconds, zone = read_time(work, table, stamp, SYSLOG if kind == SYSLOG_3164 else ANY)
    if seconds == MISSING and form.time_layout:
        stamp = work.values[form.time_value, 0] + form.time_offset
        seconds, zone = read_time(work, table, stamp, form.time_layout)
        zone = form.zone if zone == NO_ZONE else zone
    if seconds == MISSING or seconds == UNKNOWN_MONTH:
        return seconds
    if zone != NO_ZONE and 0 <= seconds < UNORDERED * 86400:
        cursor.time, cursor.run = seconds - zone, -1
    else:
        cursor.time, cursor.run = seconds, _run_of(work, seconds, zone)
    return seconds


@inline_step
def _run_of(work: Workspace, seconds: int, zone: int) -> int:
    """Lines of one hour share a run, for which the source's clock will say what it lacks."""
    cursor, hour = work.cursor[0], seconds // 3600
    for number in range(cursor.run_count - 1, max(cursor.run_count - _RECENT_RUNS, 0) - 1, -1):
        run = work.runs[unsigned(number)]
        if run.hour == hour and run.zone == zone:
            run.last = seconds
            return number
    run = work.runs[cursor.run_count]
    run.hour, run.zone, run.first, run.last = hour, zone, seconds, seconds
    run.key = mix(mix(hour, zone), cursor.source << 8 | HOUR_KEY)
    cursor.run_count += 1
    return int(cursor.run_count - 1)
