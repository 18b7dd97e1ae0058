"""FOFE context (Zhang et al. 2015), projected before it is summed, so that a token costs one row.

    left:  code_t = α·code_{t-1} + row(word_t)          right:  code_t = α·code_{t+1} + row(word_t)

A token's sum gets its neighbour's code or, from an inclusive scan, its own. The gradient of a word's row is
the same scan run the other way.
"""

from typing import NamedTuple

import numpy as np

from cnf.native.arrays import LANES, Floats, Floats2, Ints2
from cnf.native.kernel import inline
from cnf.native.primitives import broadcast, load, store
from cnf.network.batch import Features, value_of
from cnf.network.linear import add_to

# The columns of Contexts.scans. The direction is 1 for left context and -1 for right.
CHANNEL, DIRECTION, INCLUSIVE, FIRST_LANE, LAST_LANE = range(5)


class Contexts(NamedTuple):
    channels: int  # slots for each token
    scans: Ints2
    alphas: Floats  # one for each scan


@inline
def add_contexts(
    weights: np.ndarray, features: Features, contexts: Contexts, first: int, last: int, sums: Floats2, at: int
) -> None:
    """For the sentence first..last, whose sums start at row `at`."""
    scans = contexts.scans
    for scan in range(len(scans)):
        alpha = contexts.alphas[scan]
        direction = scans[scan, DIRECTION]
        for lane in range(scans[scan, FIRST_LANE], scans[scan, LAST_LANE], LANES):
            before = broadcast(0)
            t = first if direction > 0 else last - 1
            for _ in range(last - first):
                slot = t * contexts.channels + scans[scan, CHANNEL]
                code = alpha * before
                for entry in range(features.starts[slot], features.starts[slot + 1]):
                    code += value_of(features, entry) * load(weights, (features.rows[entry], lane))
                add_to(sums, at + t - first, lane, code if scans[scan, INCLUSIVE] else before)
                before = code
                t += direction


@inline
def context_deltas(contexts: Contexts, first: int, last: int, deltas: Floats2) -> None:
    """From the delta of each token's own slot, fill those of its context slots."""
    scans = contexts.scans
    for scan in range(len(scans)):
        alpha = contexts.alphas[scan]
        direction = scans[scan, DIRECTION]
        for lane in range(scans[scan, FIRST_LANE], scans[scan, LAST_LANE], LANES):
            before = broadcast(0)
            t = last - 1 if direction > 0 else first
            for _ in range(last - first):
                slot = t * contexts.channels
                delta = alpha * before + load(deltas, (slot, lane))
                store(deltas, (slot + scans[scan, CHANNEL], lane), delta if scans[scan, INCLUSIVE] else before)
                before = delta
                t -= direction
