"""Dropout masks, drawn once. Each use reads a stretch chosen by the seed, the pass and the token."""

import numpy as np

from cnf.native.arrays import Floats
from cnf.native.kernel import inline, kernel
from cnf.native.primitives import scramble

OFFSETS = 1 << 13


@kernel
def fill_uniform(values: Floats, seed: int) -> None:
    for at in range(len(values)):
        values[at] = (scramble(scramble(seed) + at) >> 39) / 2**24


def uniform(size: int, seed: int, stream: int) -> Floats:
    """Numbers in [0, 1), the same on every machine and with every NumPy."""
    values = np.empty(size, np.float32)
    fill_uniform(values, -1 - (seed << 8 | stream))
    return values


def new_noise(share: float, longest: int, seed: int, stream: int) -> Floats:
    """0 for `share` of the cells, and what keeps the mean at 1 for the rest. Empty if there is no dropout."""
    return (uniform(OFFSETS + longest if share else 0, seed, stream) >= share) / np.float32(1 - share)


@inline
def noise_offset(seed: int, place: int) -> int:
    return scramble(scramble(seed) ^ place) & (OFFSETS - 1)
