"""Forward-backward in float64 logarithms: slow, but safe for any scores."""

import math
from typing import NamedTuple

import numpy as np

from cnf.native.arrays import Doubles, Doubles2, Floats2, Floats3
from cnf.native.kernel import inline
from cnf.native.primitives import row_of
from cnf.network.lattice import Lattice, pair_at

_NEGLIGIBLE = -25.0  # e^-25 is far below the precision of the float32 results
IN_USE, LOG_Z = 0, 1  # the cells of LogSpace.notes


class LogSpace(NamedTuple):
    alpha: Doubles2  # [token, label]
    beta: Doubles2
    terms: Doubles  # [label]
    notes: Doubles  # whether the last sentence came here, and its log Z


@inline
def _log_sum(terms: Doubles, count: int) -> float:
    """log Σ exp(terms[:count])"""
    top = -np.inf
    for at in range(count):
        top = max(top, terms[at])
    total = 0.0
    for at in range(count):
        if terms[at] - top > _NEGLIGIBLE:
            total += math.exp(terms[at] - top)
    return top + math.log(total)


@inline
def _forward(lattice: Lattice, first: int, last: int, work: LogSpace) -> float:
    for t in range(first, last):
        for j in range(lattice.labels):
            work.alpha[t, j] = lattice.scores[t, j]
            if t > first:
                for i in range(lattice.labels):
                    work.terms[i] = work.alpha[t - 1, i] + lattice.pairs[pair_at(lattice, t), i, j]
                work.alpha[t, j] += _log_sum(work.terms, lattice.labels)
    return _log_sum(row_of(work.alpha, last - 1), lattice.labels)


@inline
def _backward(lattice: Lattice, first: int, last: int, work: LogSpace) -> None:
    for i in range(lattice.labels):
        work.beta[last - 1, i] = 0
    for t in range(last - 1, first, -1):
        for i in range(lattice.labels):
            for j in range(lattice.labels):
                work.terms[j] = work.beta[t, j] + lattice.scores[t, j] + lattice.pairs[pair_at(lattice, t), i, j]
            work.beta[t - 1, i] = _log_sum(work.terms, lattice.labels)


@inline
def log_space_pair(lattice: Lattice, work: LogSpace, t: int, i: int, j: int) -> float:
    """P(y_{t-1} = i, y_t = j)"""
    score = work.alpha[t - 1, i] + lattice.pairs[pair_at(lattice, t), i, j] + lattice.scores[t, j] + work.beta[t, j]
    log_probability = score - work.notes[LOG_Z]
    return math.exp(log_probability) if log_probability > _NEGLIGIBLE else 0.0


@inline
def log_space_marginals(
    lattice: Lattice, first: int, last: int, sign: float, work: LogSpace, labels: Floats2, pairs: Floats3
) -> float:
    """Fill `labels`, add to `pairs` unless it is empty, and return log Z."""
    log_z = _forward(lattice, first, last, work)
    work.notes[LOG_Z] = log_z
    _backward(lattice, first, last, work)
    for t in range(first, last):
        for j in range(labels.shape[1]):
            labels[t, j] = math.exp(work.alpha[t, j] + work.beta[t, j] - log_z) if j < lattice.labels else 0.0
        if len(pairs) and t > first:
            for i in range(lattice.labels):
                for j in range(lattice.labels):
                    pairs[pair_at(lattice, t), i, j] += sign * log_space_pair(lattice, work, t, i, j)
    return log_z
