"""FOFE context (Zhang et al. 2015), projected before it is summed, so that a token costs one row.

    left:  code_t = α·code_{t-1} + row(word_{t-1})          right:  code_t = α·code_{t+1} + row(word_{t+1})

Each code is added to its token's sum. The gradient of a word's row is the same scan run the other way.
"""

import numpy as np

from cnf.native.arrays import LANES, Floats2
from cnf.native.kernel import step
from cnf.native.primitives import broadcast, load, store
from cnf.network.batch import Features, value_of

ALPHA, DIRECTION = 0, 1  # the columns of a table of contexts; the direction is 1 for left and -1 for right


@step
def add_contexts(
    weights: np.ndarray, features: Features, contexts: Floats2, first: int, last: int, sums: Floats2, at: int
) -> None:
    """For the sentence first..last, whose sums start at row `at`."""
    channels = len(contexts) + 1
    for context in range(len(contexts)):
        alpha, direction = contexts[context, ALPHA], int(contexts[context, DIRECTION])
        for lane in range(0, weights.shape[1], LANES):
            code, t = broadcast(0), first if direction > 0 else last - 1
            for _ in range(last - first):
                store(sums, (at + t - first, lane), load(sums, (at + t - first, lane)) + code)
                code *= alpha
                slot = t * channels + 1 + context
                for entry in range(features.starts[slot], features.starts[slot + 1]):
                    code += value_of(features, entry) * load(weights, (features.rows[entry], lane))
                t += direction


@step
def context_deltas(contexts: Floats2, first: int, last: int, deltas: Floats2) -> None:
    """From the delta of each token's own slot, fill those of its context slots."""
    channels = len(contexts) + 1
    for context in range(len(contexts)):
        alpha, direction = contexts[context, ALPHA], int(contexts[context, DIRECTION])
        for lane in range(0, deltas.shape[1], LANES):
            delta, t = broadcast(0), last - 1 if direction > 0 else first
            for _ in range(last - first):
                store(deltas, (t * channels + 1 + context, lane), delta)
                delta = alpha * delta + load(deltas, (t * channels, lane))
                t -= direction
