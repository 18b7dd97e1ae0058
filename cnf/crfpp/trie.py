"""The double-array trie in which a CRF++ binary model keeps its feature strings.

A state is a number b. Byte c leads to cell b + c + 1 if that cell's check is b, and the cell's base is the
next state. A string ends in state b if cell b has the check b and a negative base, which holds its value.
"""

import numpy as np

from cnf.hashing.keys import LINE_FEED
from cnf.native.arrays import Bytes, Ints, Ints2, Longs, as_array, offsets
from cnf.native.kernel import inline, kernel

BASE, CHECK = 0, 1  # the columns of the cells
SPARE_CELLS = 257  # CRF++ looks cells up without a bounds check
_LONGEST_STRING = 1 << 16  # a longer walk is taken for a cycle
_SEARCH_WINDOW = 1024  # free cells further than this below the highest are given up, to keep the search short
# The columns of the stack of states yet to be placed: the cell that leads to one, and the strings first..last
# that pass through it, which share `depth` bytes.
_PARENT, _FIRST, _LAST, _DEPTH = range(4)


@inline
def _spell_backwards(cells: Ints2, entries: Ints, state: int, out: Bytes, end: int) -> int:
    """Walk from `state` up to the root, writing before out[end] unless it is empty. The length, or -1."""
    length = 0
    while state != cells[0, BASE]:
        cell = entries[state] if 0 < state < len(entries) else 0
        byte = cell - cells[cell, CHECK] - 1
        is_valid_byte = 0 <= byte < 256 and byte != LINE_FEED
        if cell == 0 or not is_valid_byte or length == _LONGEST_STRING:
            return -1
        state = cells[cell, CHECK]
        length += 1
        if len(out):
            out[end - length] = byte
    return length


@kernel
def spell_strings(cells: Ints2, entries: Ints, ends: Longs, lengths: Longs, out: Bytes) -> int:
    """Fill `lengths`; or given them, `out`. Returns 0 if the trie is no tree."""
    at = 0
    for string in range(len(ends)):
        at += lengths[string] + 1
        lengths[string] = _spell_backwards(cells, entries, ends[string], out, at - 1)
        if lengths[string] < 0:
            return 0
    return 1


def read_trie(cells: Ints2) -> tuple[Bytes, Ints]:
    """All strings, each followed by a line feed, and their values, by rising value."""
    bases, checks = cells[:, BASE], cells[:, CHECK]
    ends = np.flatnonzero((bases < 0) & (checks == np.arange(len(cells))))
    values = -1 - bases[ends]
    order = np.argsort(values, kind="stable")
    ends = ends[order]
    inner = np.flatnonzero((bases > 0) & (bases < len(cells)) & (checks > 0))
    entries = np.zeros(len(cells), np.int32)  # the cell that leads to each state
    entries[bases[inner]] = inner
    lengths = np.zeros(len(ends), np.int64)
    if not spell_strings(cells, entries, ends, lengths, np.empty(0, np.uint8)):
        raise ValueError("its feature strings are broken")
    text = np.full(lengths.sum() + len(ends), LINE_FEED, np.uint8)
    spell_strings(cells, entries, ends, lengths, text)
    return text, values[order]


@inline
def _code(text: Bytes, starts: Longs, string: int, depth: int) -> int:
    """0 where the string ends, else its byte plus one."""
    at = starts[string] + depth
    return 0 if at == starts[string + 1] else text[at] + 1


@inline
def _is_free(cells: Ints2, text: Bytes, starts: Longs, state: int, first: int, last: int, depth: int) -> bool:
    """Whether all the cells are free that the strings first..last would take from `state`."""
    for string in range(first, last):  # noqa: SIM110 (no generators in kernels)
        if cells[state + _code(text, starts, string, depth), CHECK]:
            return False
    return True


@inline
def _push(stack: Ints2, pending: int, parent: int, first: int, last: int, depth: int) -> int:
    """Returns the new number of pending states."""
    stack[pending, _PARENT] = parent
    stack[pending, _FIRST] = first
    stack[pending, _LAST] = last
    stack[pending, _DEPTH] = depth
    return pending + 1


@kernel
def place_strings(text: Bytes, starts: Longs, values: Longs, cells: Ints2, is_state: Bytes, stack: Ints2) -> int:
    """The strings are sorted. Returns how many cells are in use, or 0 if there is too little room."""
    pending = _push(stack, 0, 0, 0, len(values), 0)  # the root, which cell 0 leads to
    highest = 1  # cell in use
    lowest_free = 1
    while pending:
        pending -= 1
        parent = stack[pending, _PARENT]
        first, last = stack[pending, _FIRST], stack[pending, _LAST]
        depth = stack[pending, _DEPTH]
        if highest + 3 * SPARE_CELLS > len(cells):  # room to find a state, for its cells, and for the spare ones
            return 0
        while cells[lowest_free, CHECK] or lowest_free < highest - _SEARCH_WINDOW:
            lowest_free += 1
        state = max(1, lowest_free - _code(text, starts, first, depth))
        while is_state[state] or not _is_free(cells, text, starts, state, first, last, depth):
            state += 1
        cells[parent, BASE] = state
        is_state[state] = 1
        for string in range(first, last):
            cell = state + _code(text, starts, string, depth)
            if cell == state:  # the string ends here
                cells[cell, BASE] = -1 - values[string]
            elif cells[cell, CHECK]:  # it goes the same way as the string before it
                stack[pending - 1, _LAST] = string + 1
            else:
                pending = _push(stack, pending, cell, string, string + 1, depth + 1)
            cells[cell, CHECK] = state
            highest = max(highest, cell)
    return highest + 1


def write_trie(strings: list[bytes], values: Longs) -> Ints2:
    """`strings` are sorted and distinct, and there is at least one."""
    text = as_array(b"".join(strings))
    starts = offsets([len(string) for string in strings])
    stack = np.zeros((len(strings) + 1, 4), np.int32)
    room = 4 * len(strings) + 4 * SPARE_CELLS  # a first guess
    while True:
        cells = np.zeros((room, 2), np.int32)
        is_state = np.zeros(room, np.uint8)
        used = place_strings(text, starts, values, cells, is_state, stack)
        if used:
            return cells[: used + SPARE_CELLS]
        room *= 2
