"""The best path through a lattice.

    reach[t, j] = max_i best[t-1, i] + pairs[i, j]
    best[t, j]  = reach[t, j] + scores[t, j] - (the largest of these at t)

Without the subtraction, float32 loses the differences between labels on a long sentence. No back pointers
are kept: finding one arg-max a token on the way back is cheaper than storing one for every label.
"""

from typing import NamedTuple

import numpy as np

from cnf.native.arrays import LANES, Floats2, Ints, zeros
from cnf.native.kernel import inline
from cnf.native.primitives import Vector, broadcast, lane_max, load, maximum, store
from cnf.network.lattice import Lattice, pair_at
from cnf.network.linear import UNROLL


class Trellis(NamedTuple):
    best: Floats2  # [token, label]
    reach: Floats2


def new_trellis(lattice: Lattice) -> Trellis:
    return Trellis(zeros(*lattice.scores.shape), zeros(*lattice.scores.shape))


@inline
def _best_arrival(lattice: Lattice, best: Floats2, t: int, lane: int) -> Vector:
    """One vector of reach[t]."""
    pairs = lattice.pairs
    matrix = pair_at(lattice, t)
    a = b = c = d = broadcast(-np.inf)
    for i in range(0, pairs.shape[1], UNROLL):
        a = maximum(best[t - 1, i] + load(pairs, (matrix, i, lane)), a)
        b = maximum(best[t - 1, i + 1] + load(pairs, (matrix, i + 1, lane)), b)
        c = maximum(best[t - 1, i + 2] + load(pairs, (matrix, i + 2, lane)), c)
        d = maximum(best[t - 1, i + 3] + load(pairs, (matrix, i + 3, lane)), d)
    return maximum(maximum(a, b), maximum(c, d))


@inline
def fill_trellis(lattice: Lattice, size: int, trellis: Trellis) -> None:
    best = trellis.best
    width = lattice.scores.shape[1]
    for t in range(size):
        tops = broadcast(-np.inf)
        for lane in range(0, width, LANES):
            reach = _best_arrival(lattice, best, t, lane) if t else broadcast(0)
            total = reach + load(lattice.scores, (t, lane))
            store(trellis.reach, (t, lane), reach)
            store(best, (t, lane), total)
            tops = maximum(total, tops)
        top = lane_max(tops)
        for lane in range(0, width, LANES):
            store(best, (t, lane), load(best, (t, lane)) - top)


@inline
def trace_back(lattice: Lattice, trellis: Trellis, token: int, label: int, path: Ints) -> None:
    """Fill path[: token + 1] with the best way to `label` at `token`."""
    path[token] = label
    for t in range(token, 0, -1):
        matrix = pair_at(lattice, t)
        reach = trellis.reach[t, path[t]]
        previous = 0
        # Counting down finds the lowest match without a `break`, which would be an unpredictable branch.
        for i in range(lattice.labels - 1, -1, -1):
            arrival = trellis.best[t - 1, i] + lattice.pairs[matrix, i, path[t]]
            previous = i if arrival == reach else previous
        path[t - 1] = previous


@inline
def best_path(lattice: Lattice, trellis: Trellis, path: Ints) -> None:
    """Ties go to the lowest label, at the last token and all the way back."""
    fill_trellis(lattice, len(path), trellis)
    last_token = len(path) - 1
    label = 0
    for j in range(lattice.labels - 1, -1, -1):
        label = j if trellis.best[last_token, j] == 0 else label  # each token's largest entry is 0
    trace_back(lattice, trellis, last_token, label, path)
