"""Forward-backward in float64 logarithms: slow, but safe for any scores."""

import math

import numpy as np

from cnf.native.arrays import Doubles2, Floats2, Floats3
from cnf.native.kernel import step
from cnf.network.lattice import Lattice, pair_at

_NEGLIGIBLE = -40.0  # e^-40 is below the precision of float64


@step
def _log_add(left: float, right: float) -> float:
    high, low = max(left, right), min(left, right)
    return high + math.log(1 + math.exp(low - high)) if low - high > _NEGLIGIBLE else high


@step
def _forward(lattice: Lattice, first: int, last: int, alpha: Doubles2) -> float:
    for t in range(first, last):
        for j in range(lattice.labels):
            total = 0.0 if t == first else -np.inf
            for i in range(lattice.labels if t > first else 0):
                total = _log_add(total, alpha[t - 1, i] + lattice.pairs[pair_at(lattice, t), i, j])
            alpha[t, j] = total + lattice.scores[t, j]
    log_z = -np.inf
    for j in range(lattice.labels):
        log_z = _log_add(log_z, alpha[last - 1, j])
    return log_z


@step
def log_space_marginals(
    lattice: Lattice, first: int, last: int, alpha: Doubles2, beta: Doubles2, labels: Floats2, pairs: Floats3
) -> float:
    """Fill `labels`, add to `pairs` unless it is empty, and return log Z. beta[t % 2] belongs to token t."""
    log_z = _forward(lattice, first, last, alpha)
    for t in range(last - 1, first - 1, -1):
        matrix = pair_at(lattice, t + 1)
        for i in range(lattice.labels):
            total = 0.0 if t == last - 1 else -np.inf
            for j in range(lattice.labels if t < last - 1 else 0):
                onward = beta[(t + 1) % 2, j] + lattice.scores[t + 1, j] + lattice.pairs[matrix, i, j]
                total = _log_add(total, onward)
                if len(pairs) and alpha[t, i] + onward - log_z > _NEGLIGIBLE:
                    pairs[matrix, i, j] += math.exp(alpha[t, i] + onward - log_z)
            beta[t % 2, i] = total
            labels[t, i] = math.exp(alpha[t, i] + total - log_z)
        for i in range(lattice.labels, labels.shape[1]):
            labels[t, i] = 0
    return log_z
