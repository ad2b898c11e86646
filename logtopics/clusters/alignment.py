"""Aligns pairs of word sequences, by Wagner and Fischer's table of edit costs.

With a substitution as dear as a deletion and an insertion, the words that match are a longest
common subsequence, as the F-measure counts them. With all edits alike, they are those of the
word error rate. A gap is what lies between two matches.
"""

import numpy as np

from logtopics.jit import inline_step, kernel

EDIT = 1 << 12  # so that what breaks ties never adds up to an edit
_TOO_FAR = 1 << 30
PAIR, START, STOP, OTHER_START, OTHER_STOP = range(5)  # the columns of a gap


@kernel
def find_gaps(
    words: np.ndarray,
    starts: np.ndarray,
    pairs: np.ndarray,
    substitution: int,
    table: np.ndarray,
    gaps: np.ndarray,
) -> int:
    """Fill `gaps` and give their number. Sequence n is words[starts[n]:starts[n + 1]]."""
    count = 0
    for pair in range(len(pairs)):
        one, one_end = starts[pairs[pair, 0]], starts[pairs[pair, 0] + 1]
        other, other_end = starts[pairs[pair, 1]], starts[pairs[pair, 1] + 1]
        while one < one_end and other < other_end and words[one] == words[other]:
            one, other = one + 1, other + 1
        while one < one_end and other < other_end and words[one_end - 1] == words[other_end - 1]:
            one_end, other_end = one_end - 1, other_end - 1
        ours, theirs = words[one:one_end], words[other:other_end]
        _fill_table(ours, theirs, substitution, table)
        row = column = 0
        while row < len(ours) or column < len(theirs):
            end_row, end_column = _next_match(ours, theirs, substitution, table, row, column)
            if end_row > row or end_column > column:
                gap = gaps[count]
                gap[PAIR], gap[START], gap[STOP] = pair, one + row, one + end_row
                gap[OTHER_START], gap[OTHER_STOP] = other + column, other + end_column
                count += 1
            row, column = end_row + 1, end_column + 1
    return count


@inline_step
def _fill_table(ours: np.ndarray, theirs: np.ndarray, substitution: int, table: np.ndarray) -> None:
    """table[row, column] becomes the cost of turning ours[row:] into theirs[column:].

    A path that strays far from the diagonal costs more than the diagonal itself, so only a band
    around it is filled (Ukkonen).
    """
    band = abs(len(ours) - len(theirs))
    for place in range(min(len(ours), len(theirs))):
        band += ours[place] != theirs[place]
    for column in range(len(theirs) + 1):
        table[len(ours), column] = (len(theirs) - column) * EDIT
    for row in range(len(ours) - 1, -1, -1):
        first, last = max(row - band, 0), min(row + band + 1, len(theirs))
        cost = table[row, last] = (len(ours) - row) * EDIT if last == len(theirs) else _TOO_FAR
        for column in range(last - 1, first - 1, -1):
            diagonal = table[row + 1, column + 1] + _cost(ours[row], theirs[column], substitution)
            cost = table[row, column] = min(diagonal, min(cost, table[row + 1, column]) + EDIT)
        if first:
            table[row, first - 1] = _TOO_FAR


@inline_step
def _next_match(
    ours: np.ndarray,
    theirs: np.ndarray,
    substitution: int,
    table: np.ndarray,
    row: int,
    column: int,
) -> tuple[int, int]:
    """Follow the cheapest edits to a match, or to the ends."""
    while row < len(ours) and column < len(theirs):
        diagonal = table[row + 1, column + 1] + _cost(ours[row], theirs[column], substitution)
        if table[row, column] != diagonal:
            is_deletion = table[row, column] == table[row + 1, column] + EDIT
            row, column = row + is_deletion, column + 1 - is_deletion
        elif ours[row] == theirs[column]:
            return row, column
        else:
            row, column = row + 1, column + 1
    return len(ours), len(theirs)


@inline_step
def _cost(one: int, other: int, substitution: int) -> int:
    """Among equally short edits, those that match wording win over those that match a value."""
    return substitution if one != other else -1 if one == 0 else -2
