"""A hash table that numbers keys 0, 1, 2... in the order of their arrival."""

from typing import NamedTuple

import numpy as np

from cnf.native.arrays import Ints, Longs, Longs2
from cnf.native.kernel import inline, kernel
from cnf.native.primitives import prefetch

ABSENT = -1
_LOOKAHEAD = 24


class Index(NamedTuple):
    slots: Longs2  # [a power of two, (key, number + 1)], probed linearly; never more than half full
    keys: Longs  # [capacity] by number
    size: Longs  # [1]


@inline
def _home(index: Index, key: int) -> int:
    # Keys of texts that differ only in their last byte are neighbours; the multiplication parts them.
    return ((key & 0xFFFFFFFF) * 0x61C88647 >> 16) & (len(index.slots) - 1)


@inline
def number_of(index: Index, key: int, learning: bool) -> int:
    """The key's number. A new key gets the next one if `learning`, for which there must be room."""
    slot = _home(index, key)
    while (index.slots[slot, 0] != key) & (index.slots[slot, 1] != 0):
        slot = (slot + 1) & (len(index.slots) - 1)
    if learning and index.slots[slot, 1] == 0:
        index.keys[index.size[0]] = key
        index.size[0] += 1
        index.slots[slot, 0], index.slots[slot, 1] = key, index.size[0]
    return index.slots[slot, 1] - 1


@inline
def look_up(index: Index, keys: Longs, count: int, learning: bool, numbers: Ints) -> None:
    for at in range(count):
        prefetch(index.slots, (_home(index, keys[min(at + _LOOKAHEAD, count - 1)]), 0))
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
    slots = 2 << max(capacity - 1, 1).bit_length()
    index = Index(np.zeros((slots, 2), np.int64), np.empty(slots // 2, np.int64), np.zeros(1, np.int64))
    if keys is not None:
        find_keys(index, keys, learning=True)
    return index


def keys_of(index: Index) -> Longs:
    return index.keys[: index.size[0]]


def grown(index: Index) -> Index:
    return new_index(2 * len(index.keys), keys_of(index))
