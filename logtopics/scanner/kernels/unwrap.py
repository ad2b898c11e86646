"""Rewrites JSON lines as an envelope and a body, one line for one, without building objects.

    MARK host FIELD program FIELD unit FIELD level FIELD keys MARK time MARK message

The keys are those of the level, the time and the journal, since they tell whose format it is.
The message is followed by FIELD key=value for each field that tells an outcome, and by its
stack trace. An object with no message is its own body. Docker's lines become CRI lines.
"""

import numpy as np

from logtopics.formats.codes import (
    DEEP_OUTCOMES,
    FIELD,
    HOST,
    JOURNAL,
    LEVEL,
    LINE_BREAK,
    MARK,
    MESSAGE,
    OUTCOME,
    STREAM,
    TIME,
    TRACE,
)
from logtopics.jit import inline_step, kernel, step
from logtopics.scanner.kernels.hashing import (
    MISSING,
    WORD_KEY,
    hash_span,
    insert,
    look_up,
    word_key,
)
from logtopics.scanner.kernels.machine import (
    COPY_WIDTH,
    WINDOW,
    byte_at,
    byte_class,
    copy_block,
    trailing_zeros,
)
from logtopics.scanner.kernels.masks import OUTCOME_WORD, PROTECTED
from logtopics.scanner.kernels.timestamps import is_digit, read_number

# A known key's value in the table is rank << 8 | slot << 1; the lowest rank fills a slot.
_LONGEST_OUTCOME = 40
SLOTS = OUTCOME + 8
_START, _END, _RANK, _KEY = range(4)
_UNSET = 1 << 30
_LONGEST_NAME = 100

_string_ends = byte_class(b'"', b"\\", b"\n")
_structure = byte_class(b'"', b"{", b"}", b"[", b"]", b"\n")
_scalar_ends = byte_class(b",", b"}", b"\n", b" ")
_array_ends = byte_class(b"]", b'"', b"\n")
_newlines = byte_class(b"\n")
_specials = byte_class(b"\\", b"\x00\x1f")


@kernel
def unwrap(
    text: np.ndarray,
    position: int,
    end: int,
    out: np.ndarray,
    known: np.ndarray,
    slots: np.ndarray,
    is_joined: bool,
) -> int:
    """Write the rewritten lines to `out`, which must be four times as long. Gives their length.

    Unless objects of several lines have been joined, gives -1 at a brace that stands alone.
    """
    length = 0
    while position < end:
        stop = position
        is_object = byte_at(text, position) == ord("{")
        if (
            is_object
            and not is_joined
            and byte_at(text, _skip_spaces(text, position + 1)) < ord(" ")
        ):
            return -1
        if is_object:
            stop, is_object = _find_fields(text, position, known, slots)
        while byte_at(text, stop) != ord("\n"):
            stop += trailing_zeros(_newlines(text, stop))
        if is_object:
            length = _write_envelope(text, slots, out, length)
        if is_object and slots[MESSAGE, _RANK] != _UNSET:
            length = _write_body(text, slots, out, length)
        else:
            length = _copy(text, position, stop, out, length)
        out[length] = ord("\n")
        length += 1
        position = stop + 1
    return length


@inline_step
def _find_fields(
    text: np.ndarray, position: int, known: np.ndarray, slots: np.ndarray
) -> tuple[int, bool]:
    """Fill `slots`. Gives where reading stopped, and whether any known key was found."""
    for slot in range(SLOTS):
        slots[slot, _START], slots[slot, _END], slots[slot, _RANK] = 0, 0, _UNSET
    depth, outcomes, has_fields = 0, OUTCOME, False
    entered = 0  # the slot of the outcome whose object is being read
    while True:
        found = _structure(text, position)
        position += trailing_zeros(found)
        if not found:
            continue
        byte = byte_at(text, position)
        if byte == ord("\n"):
            return position, has_fields
        position += 1
        if byte != ord('"'):
            depth += (byte | 32 == ord("{")) - (byte | 32 == ord("}"))
            continue
        key, key_end = position, _string_end(text, position)
        position = _skip_spaces(text, key_end + (byte_at(text, key_end) == ord('"')))
        if byte_at(text, position) != ord(":") or depth > 3:
            continue
        start, entered = _skip_spaces(text, position + 1), entered if depth > 1 else 0
        entry = look_up(known, hash_span(text, key, key_end, WORD_KEY))
        slot = 0 if entry == MISSING else (entry & 255) >> 1
        stop, position = _value_end(text, start, slot == MESSAGE)
        if depth == 3 and (slot != OUTCOME or entry >> 8 >= DEEP_OUTCOMES):
            continue
        if slot == OUTCOME and stop == start and byte_at(text, start) | 32 == ord("{"):
            stop += byte_at(text, start + 1) | 32 != ord("}")  # tells that it is not empty
        if stop == start or byte_at(text, start) == ord("n"):  # an object, or null
            continue
        if entered and slot == MESSAGE and byte_at(text, start) == ord('"'):
            slots[entered, _START], slots[entered, _END], entered = start, stop, 0
        rank = (entry >> 8) + depth * 100
        if slot == 0 and depth == 1 and 3 < stop - start < _LONGEST_OUTCOME:
            slot = OUTCOME if _tells_outcome(text, start + 1, stop - 1, known) else 0
        if slot == OUTCOME and outcomes < SLOTS:
            slot, outcomes = outcomes, outcomes + 1
            entered = slot if depth == 1 and byte_at(text, start) == ord("{") else entered
        elif slot == 0 or slot == OUTCOME or (depth == 2 and not _may_be_nested(slot, entry >> 8)):
            continue
        has_fields = True
        if rank < slots[slot, _RANK]:
            slots[slot, _START], slots[slot, _END] = start, stop
            slots[slot, _RANK], slots[slot, _KEY] = rank, key


@inline_step
def _tells_outcome(text: np.ndarray, start: int, end: int, known: np.ndarray) -> bool:
    """Whether it is a protected word, or letters with an outcome word among their humps."""
    part, found = start, 0
    for position in range(start + 1, end + 1):
        if not ord("a") <= byte_at(text, position - 1) | 32 <= ord("z"):
            return False
        if position == end or byte_at(text, position) < ord("a") <= byte_at(text, position - 1):
            word = look_up(known, word_key(text, part, position, WORD_KEY))
            wanted = PROTECTED if position - part == end - start else OUTCOME_WORD
            found |= word & wanted  # MISSING has neither bit
            part = position
    return found != 0


@inline_step
def _may_be_nested(slot: int, rank: int) -> bool:
    return slot == TIME or slot == LEVEL or slot == TRACE or (slot == MESSAGE and rank <= 2)


@inline_step
def _value_end(text: np.ndarray, start: int, takes_array: bool) -> tuple[int, int]:
    """Where the value ends (at `start` if it is to be entered), and where reading goes on."""
    first, end = byte_at(text, start), start
    if first == ord('"'):
        end = _string_end(text, start + 1)
        end += byte_at(text, end) == ord('"')
    elif first == ord("[") and takes_array:
        while byte_at(text, end) != ord("]") and byte_at(text, end) != ord("\n"):
            if byte_at(text, end) == ord('"'):
                end = _string_end(text, end + 1)
                end += byte_at(text, end) == ord('"')
            else:
                end += trailing_zeros(_array_ends(text, end))
        return end, start
    elif first | 32 != ord("{"):
        end += trailing_zeros(_scalar_ends(text, start))
    return end, end


@inline_step
def _skip_spaces(text: np.ndarray, position: int) -> int:
    while byte_at(text, position) == ord(" "):
        position += 1
    return position


@inline_step
def _string_end(text: np.ndarray, position: int) -> int:
    while True:
        found = _string_ends(text, position)
        position += trailing_zeros(found)
        if found and byte_at(text, position) != ord("\\"):
            return position
        if found:
            position += 1 + (byte_at(text, position + 1) != ord("\n"))


@inline_step
def _is_docker(slots: np.ndarray, text: np.ndarray) -> bool:
    stream = slots[STREAM, _START]
    return bool(
        slots[STREAM, _END] - stream == len('"stdout"')
        and byte_at(text, stream + 3) == ord("d")
        and slots[MESSAGE, _END] > 0
        and byte_at(text, slots[MESSAGE, _KEY]) == ord("l")
        and byte_at(text, slots[TIME, _START] + 11) == ord("T")
    )


@inline_step
def _write_envelope(text: np.ndarray, slots: np.ndarray, out: np.ndarray, length: int) -> int:
    if _is_docker(slots, text):
        for slot in (TIME, STREAM):
            length = _write_value(text, slots[slot, _START], slots[slot, _END], out, length)
            out[length] = ord(" ")
            length += 1
        end = slots[MESSAGE, _END]
        is_whole = byte_at(text, end - 3) == ord("\\") and byte_at(text, end - 2) == ord("n")
        out[length], out[length + 1] = ord("F") if is_whole else ord("P"), ord(" ")
        return length + 2
    for slot in range(HOST, TIME + 1):
        if slot == TIME:
            for keyed in (LEVEL, TIME, JOURNAL):
                length = _write_key(text, slots, keyed, out, length)
        out[length] = MARK if slot == HOST or slot == TIME else FIELD
        start = slots[slot, _START]
        end = min(slots[slot, _END], start + _LONGEST_NAME)
        length = _write_value(text, start, end, out, length + 1)
    out[length] = MARK
    return length + 1


@inline_step
def _write_body(text: np.ndarray, slots: np.ndarray, out: np.ndarray, length: int) -> int:
    length = _write_value(text, slots[MESSAGE, _START], slots[MESSAGE, _END], out, length)
    while out[length - 1] == LINE_BREAK:
        length -= 1
    for slot in range(OUTCOME, SLOTS):
        if slots[slot, _END] and not slots[JOURNAL, _END]:
            # An object's message may be the only one there is.
            if slots[slot, _START] == slots[MESSAGE, _START]:
                continue
            length = _write_key(text, slots, slot, out, length)
            out[length] = ord("=")
            length = _write_value(text, slots[slot, _START], slots[slot, _END], out, length + 1)
    if slots[TRACE, _END]:
        out[length] = LINE_BREAK
        length = _write_value(text, slots[TRACE, _START], slots[TRACE, _END], out, length + 1)
    return length


@step
def _write_key(text: np.ndarray, slots: np.ndarray, slot: int, out: np.ndarray, length: int) -> int:
    out[length], key = FIELD, slots[slot, _KEY]
    return (
        _copy(text, key, _string_end(text, key), out, length + 1)
        if slots[slot, _END]
        else length + 1
    )


@step
def _copy(text: np.ndarray, start: int, end: int, out: np.ndarray, length: int) -> int:
    for done in range(0, end - start, COPY_WIDTH):
        copy_block(out, length + done, text, start + done)
    return length + end - start


@step
def _write_value(text: np.ndarray, start: int, end: int, out: np.ndarray, length: int) -> int:
    """Write a scalar, a string without its quotes, or the journal's array of bytes or strings."""
    is_array = start + 1 < end and byte_at(text, start) == ord("[")
    start = _skip_spaces(text, start + 1) if is_array else start
    while is_array and start < end and is_digit(byte_at(text, start)):
        byte, start = read_number(text, start, 3)
        out[length] = _one_line(byte & 255)
        length, start = length + 1, _skip_spaces(text, min(start + 1, end))
    while start < end and byte_at(text, start) == ord('"'):
        stop = min(end, _string_end(text, start + 1))
        length = _write_text(text, start + 1, stop, out, length)
        start = _skip_spaces(text, stop + 2) if is_array and stop + 2 < end else end
        out[length] = ord(" ")
        length += start < end
    return _write_text(text, start, end, out, length)


@step
def _write_text(text: np.ndarray, start: int, end: int, out: np.ndarray, length: int) -> int:
    while start < end:
        plain_end = min(start + trailing_zeros(_specials(text, start)), end)
        length = _copy(text, start, plain_end, out, length)
        if plain_end < end and plain_end < start + WINDOW:
            code, plain_end = _read_escape(text, plain_end)
            length = _write_utf8(_one_line(code), out, length)
        start = plain_end
    return length


@inline_step
def _one_line(code: int) -> int:
    return LINE_BREAK if code == ord("\n") else ord(" ") if MARK <= code <= FIELD else code


@inline_step
def _read_escape(text: np.ndarray, position: int) -> tuple[int, int]:
    if byte_at(text, position) != ord("\\"):
        return byte_at(text, position), position + 1
    letter = byte_at(text, position + 1)
    if letter == ord("u"):
        code = 0
        for digit in range(position + 2, position + 6):
            code = code << 4 | ((byte_at(text, digit) & 15) + 9 * (byte_at(text, digit) >> 6)) & 15
        return code, position + 6
    if letter == ord("n"):
        return ord("\n"), position + 2
    is_blank = letter == ord("t") or letter == ord("r") or letter == ord("f") or letter == ord("b")
    return (ord("\t") if is_blank else letter), position + 2


@inline_step
def _write_utf8(code: int, out: np.ndarray, length: int) -> int:
    if 0xD800 <= code <= 0xDFFF:  # half of a pair, mostly an emoji's
        return length
    if code < 0x80:
        out[length] = code
        return length + 1
    if code >= 0x800:
        out[length] = 0xE0 | code >> 12
        length += 1
    out[length] = (0x80 if code >= 0x800 else 0xC0) | (code >> 6) & 63
    out[length + 1] = 0x80 | code & 63
    return length + 2


@kernel
def insert_keys(table: np.ndarray, text: np.ndarray, keys: np.ndarray) -> None:
    """Enter each row of `keys` (start, end, value) as a known JSON key."""
    for row in range(len(keys)):
        insert(table, hash_span(text, keys[row, 0], keys[row, 1], WORD_KEY), keys[row, 2])
