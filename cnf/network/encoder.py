"""From features to a vector for each slot: the weighted sum of the slot's rows."""

import numpy as np

from cnf.native.arrays import CACHE_LINE, LANES, Floats2
from cnf.native.kernel import inline
from cnf.native.primitives import broadcast, load, prefetch, store
from cnf.network.batch import Features, value_of

_TOKENS_AHEAD = 3  # rows are fetched this early, to hide the latency of memory


@inline
def prefetch_row(weights: np.ndarray, row: int) -> None:
    for lane in range(0, weights.shape[1], CACHE_LINE // weights.itemsize):
        prefetch(weights, (row, lane))


@inline
def sum_slot(weights: np.ndarray, features: Features, slot: int, sums: Floats2, at: int) -> None:
    """sums[at] = Σ value·weights[row] over the slot's entries.

    It takes two vectors at a time; an odd last one is simply summed twice.
    """
    width = sums.shape[1]
    for lane in range(0, width, 2 * LANES):
        next_lane = min(lane + LANES, width - LANES)
        left = right = broadcast(0)
        for entry in range(features.starts[slot], features.starts[slot + 1]):
            row = features.rows[entry]
            value = value_of(features, entry)
            left += value * load(weights, (row, lane))
            right += value * load(weights, (row, next_lane))
        store(sums, (at, lane), left)
        store(sums, (at, next_lane), right)


@inline
def sum_rows(weights: np.ndarray, features: Features, first: int, last: int, stride: int, sums: Floats2) -> None:
    """sums[t - first] = Σ value·weights[row] over the entries of slot t·stride.

    Backward, a slot's delta times an entry's value is the gradient of that entry's row.
    """
    for t in range(first, last):
        ahead = (t + _TOKENS_AHEAD) * stride
        if ahead + stride < len(features.starts):
            for entry in range(features.starts[ahead], features.starts[ahead + stride]):
                prefetch_row(weights, features.rows[entry])
        sum_slot(weights, features, t * stride, sums, t - first)
