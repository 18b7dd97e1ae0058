"""The double-array trie in which a CRF++ binary model keeps its feature strings.

A state is a number b. Byte c leads to cell b + c + 1 if that cell's check is b, and the cell's base is the
next state. A string ends in state b if cell b has the check b and a negative base, which holds its value.
"""

import numpy as np

from cnf.native.arrays import Bytes, Ints, Ints2, Longs, as_array, offsets
from cnf.native.kernel import inline, kernel

BASE, CHECK = 0, 1
LINE_FEED = 10
SPARE_CELLS = 257  # CRF++ looks cells up without a bounds check
_LONGEST_STRING = 1 << 16
_SEARCH_WINDOW = 1024


@inline
def _spell_backwards(cells: Ints2, entries: Ints, state: int, out: Bytes, end: int) -> int:
    """Walk from `state` up to the root, writing before out[end] unless it is empty. The length, or -1."""
    length = 0
    while state != cells[0, BASE]:
        cell = entries[state] if 0 < state < len(entries) else 0
        byte = cell - cells[cell, CHECK] - 1
        if cell == 0 or not 0 <= byte < 256 or byte == LINE_FEED or length == _LONGEST_STRING:
            return -1
        state, length = cells[cell, CHECK], length + 1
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
    ends = ends[np.argsort(-1 - bases[ends], kind="stable")]
    inner = np.flatnonzero((bases > 0) & (bases < len(cells)) & (checks > 0))
    entries = np.zeros(len(cells), np.int32)  # the cell that leads to each state
    entries[bases[inner]] = inner
    lengths = np.zeros(len(ends), np.int64)
    if not spell_strings(cells, entries, ends, lengths, np.empty(0, np.uint8)):
        raise ValueError("its feature strings are broken")
    text = np.full(lengths.sum() + len(ends), LINE_FEED, np.uint8)
    spell_strings(cells, entries, ends, lengths, text)
    return text, -1 - bases[ends]


@inline
def _code(text: Bytes, starts: Longs, string: int, depth: int) -> int:
    """0 where the string ends, else its byte plus one."""
    return 0 if starts[string] + depth == starts[string + 1] else text[starts[string] + depth] + 1


@inline
def _is_free(cells: Ints2, text: Bytes, starts: Longs, state: int, first: int, last: int, depth: int) -> bool:
    for string in range(first, last):  # noqa: SIM110 (no generators in kernels)
        if cells[state + _code(text, starts, string, depth), CHECK]:
            return False
    return True


@kernel
def place_strings(text: Bytes, starts: Longs, values: Longs, cells: Ints2, is_state: Bytes, stack: Ints2) -> int:
    """The strings are sorted. Returns how many cells are in use, or 0 if there is too little room."""
    stack[0, 0], stack[0, 1], stack[0, 2], stack[0, 3] = 0, 0, len(values), 0
    pending, highest, lowest_free = 1, 1, 1
    while pending:
        pending -= 1
        parent, first, last, depth = (stack[pending, 0], stack[pending, 1], stack[pending, 2], stack[pending, 3])
        if highest + 3 * SPARE_CELLS > len(cells):
            return 0
        while cells[lowest_free, CHECK] or lowest_free < highest - _SEARCH_WINDOW:
            lowest_free += 1
        state = max(1, lowest_free - _code(text, starts, first, depth))
        while is_state[state] or not _is_free(cells, text, starts, state, first, last, depth):
            state += 1
        cells[parent, BASE], is_state[state] = state, 1
        for string in range(first, last):
            cell = state + _code(text, starts, string, depth)
            if cell == state:
                cells[cell, BASE] = -1 - values[string]
            elif cells[cell, CHECK]:
                stack[pending - 1, 2] = string + 1
            else:
                stack[pending, 0], stack[pending, 1], stack[pending, 2], stack[pending, 3] = (
                    cell,
                    string,
                    string + 1,
                    depth + 1,
                )
                pending += 1
            cells[cell, CHECK], highest = state, max(highest, cell)
    return highest + 1


def write_trie(strings: list[bytes], values: Longs) -> Ints2:
    """`strings` are sorted and distinct, and there is at least one."""
    text, starts = as_array(b"".join(strings)), offsets(list(map(len, strings)))
    room, stack = 4 * len(strings) + 4 * SPARE_CELLS, np.zeros((len(strings) + 1, 4), np.int32)
    while not (
        used := place_strings(
            text, starts, values, cells := np.zeros((room, 2), np.int32), np.zeros(room, np.uint8), stack
        )
    ):
        room *= 2
    return cells[: used + SPARE_CELLS]
