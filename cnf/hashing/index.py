"""A hash table that numbers keys 0, 1, 2... in the order of their arrival."""

from typing import NamedTuple

import numpy as np

from cnf.native.arrays import Ints, Longs, Longs2
from cnf.native.kernel import inline, kernel
from cnf.native.primitives import prefetch

ABSENT = -1
_KEY, _TAG = 0, 1  # the columns of Index.slots; a tag is the key's number + 1
_EMPTY = 0  # the tag of a free slot, which thus holds the number ABSENT
_LOOKAHEAD = 24  # slots are fetched this many keys early, to hide the latency of memory
_PIECE = 1 << 15  # keys at a time, so that an index grows only with the distinct ones
_LARGE = 1 << 19  # keys
_GOLDEN_MULTIPLIER = 0x61C88647  # 2^32 / φ², as in Fibonacci hashing


class Index(NamedTuple):
    slots: Longs2  # [a power of two, (key, tag)], probed linearly; never more than half full
    keys: Longs  # [capacity] by number
    size: Longs  # [1]


@inline
def _home(index: Index, key: int) -> int:
    """The slot where the search for a key starts."""
    # Keys of texts that differ only in their last byte are neighbours; the multiplication parts them.
    mixed = (key & 0xFFFFFFFF) * _GOLDEN_MULTIPLIER
    return (mixed >> 16) & (len(index.slots) - 1)  # the lowest bits of a product are the least mixed


@inline
def number_of(index: Index, key: int, learning: bool) -> int:
    """The key's number. A new key gets the next one if `learning`, for which there must be room."""
    slot = _home(index, key)
    while (index.slots[slot, _KEY] != key) & (index.slots[slot, _TAG] != _EMPTY):  # `&` avoids a branch
        slot = (slot + 1) & (len(index.slots) - 1)
    if learning and index.slots[slot, _TAG] == _EMPTY:
        number = index.size[0]
        index.keys[number] = key
        index.size[0] = number + 1
        index.slots[slot, _KEY] = key
        index.slots[slot, _TAG] = number + 1
    return index.slots[slot, _TAG] - 1


@inline
def look_up(index: Index, keys: Longs, count: int, learning: bool, numbers: Ints) -> None:
    for at in range(count):
        coming = keys[min(at + _LOOKAHEAD, count - 1)]
        prefetch(index.slots, (_home(index, coming), _KEY))
        numbers[at] = number_of(index, keys[at], learning)


@inline
def room(index: Index) -> int:
    return len(index.keys) - index.size[0]


@kernel
def number_keys(index: Index, keys: Longs, learning: int, numbers: Ints) -> None:
    look_up(index, keys, len(keys), learning != 0, numbers)


def find_keys(index: Index, keys: Longs, learning: bool = False) -> Ints:
    numbers = np.empty(len(keys), np.int32)
    number_keys(index, keys, learning, numbers)
    return numbers


def new_index(capacity: int, keys: Longs | None = None) -> Index:
    """An index that holds `keys`, with room for at least `capacity` in all."""
    capacity = 1 << max(capacity - 1, 1).bit_length()  # rounded up to a power of two
    index = Index(
        slots=np.zeros((2 * capacity, 2), np.int64),
        keys=np.empty(capacity, np.int64),
        size=np.zeros(1, np.int64),
    )
    if keys is not None:
        find_keys(index, keys, learning=True)
    return index


def keys_of(index: Index) -> Longs:
    return index.keys[: index.size[0]]


def grown(index: Index) -> Index:
    """A small index grows more at a time, since each growth moves every key."""
    growth = 4 if len(index.keys) < _LARGE else 2
    return new_index(growth * len(index.keys), keys_of(index))


def number_distinct(keys: Longs) -> tuple[Ints, Longs]:
    """Each key's number, and the distinct keys in the order of their arrival."""
    index = new_index(min(len(keys), _PIECE))
    numbers = np.empty(len(keys), np.int32)
    for first in range(0, len(keys), _PIECE):
        piece = keys[first : first + _PIECE]
        if room(index) < len(piece):
            index = grown(index)
        number_keys(index, piece, True, numbers[first : first + _PIECE])
    return numbers, keys_of(index)
