"""Build the sparse matrices of a batch.

The kernels drop absent rows without a branch: they write every entry, and move on only after one that is present.
"""

import numpy as np

from cnf.hashing.index import ABSENT
from cnf.native.arrays import Ints, Ints2, Longs
from cnf.native.kernel import inline, kernel
from cnf.network.batch import Features, value_of


def new_features(slots: int, entries: int, valued: bool) -> Features:
    values = np.empty(entries if valued else 0, np.float32)
    return Features(np.zeros(slots + 1, np.int64), np.empty(entries, np.int32), values)


def trimmed(features: Features) -> Features:
    entries = features.starts[-1]
    return Features(features.starts, features.rows[:entries], features.values[:entries])


@inline
def pack_tokens(numbers: Ints2, tokens: int, channel_ends: Longs, features: Features) -> None:
    entry = slot = 0
    for token in range(tokens):
        line = 0
        for channel in range(len(channel_ends)):
            while line < channel_ends[channel]:
                features.rows[entry] = numbers[line, token]
                entry += numbers[line, token] != ABSENT
                line += 1
            slot += 1
            features.starts[slot] = entry


@kernel
def pack_features(numbers: Ints2, channel_ends: Longs, features: Features) -> None:
    """Channel c takes the lines up to channel_ends[c]."""
    pack_tokens(numbers, numbers.shape[1], channel_ends, features)


def packed(numbers: Ints2, channel_sizes: list[int]) -> Features:
    """Turn numbers[line, token] into a slot for each token and channel, without the absent ones."""
    features = new_features(numbers.shape[1] * len(channel_sizes), numbers.size, valued=False)
    pack_features(numbers, np.cumsum(channel_sizes), features)
    return trimmed(features)


@inline
def _append_slot(source: Features, slot: int, target: Features, entry: int) -> int:
    for at in range(source.starts[slot], source.starts[slot + 1]):
        target.rows[entry] = source.rows[at]
        target.values[entry] = value_of(source, at)
        entry += source.rows[at] != ABSENT
    return entry


@kernel
def merge_features(base: Features, extra: Features, picks: Ints, channels: int, channel: int, out: Features) -> None:
    """Copy `base`, appending slot picks[token] of `extra` to the token's slot in `channel`."""
    entry = 0
    for token in range(len(picks)):
        for slot in range(token * channels, (token + 1) * channels):
            entry = _append_slot(base, slot, out, entry)
            if slot == token * channels + channel and picks[token] != ABSENT:
                entry = _append_slot(extra, picks[token], out, entry)
            out.starts[slot + 1] = entry


def merged(base: Features, extra: Features, picks: Ints, channel: int) -> Features:
    """`base`, with slot picks[token] of `extra` added to one channel of each token."""
    slots = len(base.starts) - 1
    channels = slots // len(picks)
    added_entries = np.diff(extra.starts).take(picks[picks != ABSENT]).sum()
    out = new_features(slots, len(base.rows) + added_entries, valued=True)
    merge_features(base, extra, picks, channels, channel, out)
    return trimmed(out)
