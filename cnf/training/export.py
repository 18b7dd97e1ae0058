"""From the trainer's tables to the weights that a model stores."""

import numpy as np

from cnf.native.arrays import LANES, Floats, Floats2, Halves2, Ints, zeros
from cnf.native.kernel import kernel
from cnf.native.primitives import load, store
from cnf.network.linear import squared_norm


@kernel
def measure_rows(weights: Floats2, norms: Floats) -> None:
    for row in range(len(weights)):
        norms[row] = squared_norm(weights, row)


@kernel
def halve_rows(weights: Floats2, scales: Floats, rows: Ints, out: Halves2) -> None:
    for at in range(len(rows)):
        for lane in range(0, weights.shape[1], LANES):
            store(out, (at, lane), scales[rows[at]] * load(weights, (rows[at], lane)))


def row_norms(weights: Floats2) -> Floats:
    """Squared."""
    norms = np.empty(len(weights), np.float32)
    measure_rows(weights, norms)
    return norms


def halved(weights: Floats2, scales: Floats, rows: Ints) -> Halves2:
    """(scales·weights)[rows] in half precision."""
    out = zeros(len(rows), weights.shape[1], dtype=np.uint16)
    halve_rows(weights, scales, rows, out)
    return out
