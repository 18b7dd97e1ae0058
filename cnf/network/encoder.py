"""From features to a vector for each slot: the weighted sum of the slot's rows."""

import numpy as np

from cnf.native.arrays import LANES, Floats2
from cnf.native.kernel import inline
from cnf.native.primitives import broadcast, load, prefetch, store
from cnf.network.batch import Features, value_of

_ENTRIES_AHEAD = 48  # rows are fetched this early, to hide the latency of memory


@inline
def _sum_vectors(
    weights: np.ndarray, features: Features, slot: int, lane: int, count: int, sums: Floats2, at: int
) -> None:
    """`count` vectors of one sum, from `lane` on. It is a constant in each call, so the loop tests nothing."""
    a = b = c = broadcast(0)
    for entry in range(features.starts[slot], features.starts[slot + 1]):
        coming = features.rows[min(entry + _ENTRIES_AHEAD, len(features.rows) - 1)]
        row = features.rows[entry]
        value = value_of(features, entry)
        prefetch(weights, (coming, lane))
        a += value * load(weights, (row, lane))
        if count > 1:
            prefetch(weights, (coming, lane + LANES))
            b += value * load(weights, (row, lane + LANES))
        if count > 2:
            prefetch(weights, (coming, lane + 2 * LANES))
            c += value * load(weights, (row, lane + 2 * LANES))
    store(sums, (at, lane), a)
    if count > 1:
        store(sums, (at, lane + LANES), b)
    if count > 2:
        store(sums, (at, lane + 2 * LANES), c)


@inline
def sum_slot(weights: np.ndarray, features: Features, slot: int, sums: Floats2, at: int) -> None:
    """sums[at] = Σ value·weights[row] over the slot's entries, up to three vectors at a time."""
    for lane in range(0, sums.shape[1], 3 * LANES):
        lanes_left = sums.shape[1] - lane
        if lanes_left == LANES:
            _sum_vectors(weights, features, slot, lane, 1, sums, at)
        elif lanes_left == 2 * LANES:
            _sum_vectors(weights, features, slot, lane, 2, sums, at)
        else:
            _sum_vectors(weights, features, slot, lane, 3, sums, at)


@inline
def sum_rows(weights: np.ndarray, features: Features, first: int, last: int, stride: int, sums: Floats2) -> None:
    """sums[t - first] = Σ value·weights[row] over the entries of slot t·stride.

    Backward, a slot's delta times an entry's value is the gradient of that entry's row.
    """
    for t in range(first, last):
        sum_slot(weights, features, t * stride, sums, t - first)
