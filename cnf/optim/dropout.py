"""Dropout masks, drawn once. Each use reads a stretch chosen by the seed, the pass and the token."""

import numpy as np

from cnf.native.arrays import Floats
from cnf.native.kernel import inline, kernel
from cnf.native.primitives import scramble

OFFSETS = 1 << 13  # where a stretch may start; a power of two, so that `& (OFFSETS - 1)` is the remainder
_RANDOM_BITS = 63  # what `scramble` gives
_FLOAT_BITS = 24  # what a float32 holds exactly
_STREAM_BITS = 8


@kernel
def fill_uniform(values: Floats, seed: int) -> None:
    for at in range(len(values)):
        bits = scramble(scramble(seed) + at) >> (_RANDOM_BITS - _FLOAT_BITS)
        values[at] = bits / (1 << _FLOAT_BITS)


def uniform(size: int, seed: int, stream: int) -> Floats:
    """Numbers in [0, 1), the same on every machine and with every NumPy. Each stream of a seed has its own."""
    values = np.empty(size, np.float32)
    stream_seed = (seed << _STREAM_BITS) | stream
    fill_uniform(values, -1 - stream_seed)
    return values


def new_noise(share: float, longest: int, seed: int, stream: int) -> Floats:
    """0 for `share` of the cells, and what keeps the mean at 1 for the rest. Empty if there is no dropout."""
    size = OFFSETS + longest if share else 0
    is_kept = uniform(size, seed, stream) >= share
    return is_kept / np.float32(1 - share)


@inline
def noise_offset(seed: int, place: int) -> int:
    return scramble(scramble(seed) ^ place) & (OFFSETS - 1)
