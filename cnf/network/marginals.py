"""Forward-backward in scaled float32 probabilities, with one exp for each token and label.

With e_t = exp(scores[t]) and E = exp(pairs), each relative to its largest entry:

    alpha_t   = (alpha_{t-1} E) ∘ e_t / c_t      c_t makes it sum to 1; log Z = Σ log c_t + those entries
    ahead_t   = e_t ∘ beta_t / c_t
    beta_{t-1} = E ahead_t                       beta is 1 at the last token
    P(y_t = j) = alpha_t[j]·beta_t[j]            P(y_{t-1} = i, y_t = j) = alpha_{t-1}[i]·E[i, j]·ahead_t[j]

No factor is let below FLOOR. That adds at most FLOOR·beta_t[j] / c_t of false probability at (t, j), so
a large beta / c shows exactly when float32 was not enough. Such a sentence is redone in log space.
The forward pass goes on from masses that have no floor, but what underflows there is smaller still.
"""

import math
from typing import NamedTuple

import numpy as np

from cnf.native.arrays import LANES, Floats, Floats2, Floats3, zeros
from cnf.native.kernel import inline
from cnf.native.primitives import broadcast, exp, flatten, lane_max, lane_sum, load, maximum, single, store
from cnf.network.lattice import Lattice, is_shared, pair_at
from cnf.network.linear import add_product, clear_rows, row_max, row_times_matrix
from cnf.network.log_space import IN_USE, LogSpace, log_space_marginals, log_space_pair

FLOOR = 1e-18
LARGEST_SAFE_BETA = 1e12
# The c_t are multiplied up, which saves a log for each token, until their product nears the limits of float64.
_SMALLEST_PRODUCT, _LARGEST_PRODUCT = 1e-200, 1e200


class Marginals(NamedTuple):
    labels: Floats2  # [token, label] the result
    pairs: Floats3  # shaped like Lattice.pairs; the result is added to it, unless it is empty
    # Working space
    factors: Floats3  # E
    transposed: Floats3
    pair_tops: Floats
    alpha: Floats2
    ahead: Floats2
    scales: Floats  # 1 / c_t
    pair_sums: Floats2
    log_space: LogSpace


def new_marginals(lattice: Lattice) -> Marginals:
    by_token = lattice.scores.shape
    by_pair = lattice.pairs.shape
    return Marginals(
        labels=zeros(*by_token),
        pairs=zeros(0, *by_pair[1:]),
        factors=zeros(*by_pair),
        transposed=zeros(*by_pair),
        pair_tops=zeros(by_pair[0]),
        alpha=zeros(*by_token),
        ahead=zeros(*by_token),
        scales=zeros(by_token[0]),
        pair_sums=zeros(*by_pair[1:]),
        log_space=LogSpace(np.zeros(by_token), np.zeros(by_token), np.zeros(by_token[1]), np.zeros(2)),
    )


@inline
def _exponentiate_row(scores: Floats2, row: int, out: Floats2) -> float:
    top = row_max(scores, row)
    for lane in range(0, scores.shape[1], LANES):
        store(out, (row, lane), maximum(exp(load(scores, (row, lane)) - top), FLOOR))
    return top


@inline
def exponentiate_pairs(lattice: Lattice, count: int, work: Marginals) -> None:
    """Prepare the first `count` transition matrices for `forward_backward`."""
    for matrix in range(count):
        work.pair_tops[matrix] = _exponentiate_row(flatten(lattice.pairs), matrix, flatten(work.factors))
        for i in range(lattice.labels):
            for j in range(lattice.labels):
                work.transposed[matrix, j, i] = work.factors[matrix, i, j]


@inline
def _forward(lattice: Lattice, first: int, last: int, work: Marginals) -> float:
    """Fill alpha, leave e_t in `ahead`, and return log Z.

    The next token starts from the masses before they are divided by c_t, so it need not wait for their sum.
    """
    masses = work.labels
    scale = single(1)
    width = lattice.scores.shape[1]
    log_z = 0.0
    product = 1.0  # of the c_t that are not yet in log_z
    for t in range(first, last):
        log_z += _exponentiate_row(lattice.scores, t, work.ahead)
    for t in range(first, last):
        matrix = pair_at(lattice, t)
        totals = broadcast(0)
        for lane in range(0, width, LANES):
            mass = load(work.ahead, (t, lane))
            if t > first:
                mass = row_times_matrix(masses, t - 1, work.factors, matrix, lane) * (mass * scale)
            store(masses, (t, lane), mass)
            totals += mass
        total = lane_sum(totals)
        scale = single(1) / total
        work.scales[t] = scale
        for lane in range(0, width, LANES):
            store(work.alpha, (t, lane), maximum(load(masses, (t, lane)) * scale, FLOOR))
        if t > first:
            log_z += work.pair_tops[matrix]
        product *= total
        if not _SMALLEST_PRODUCT < product < _LARGEST_PRODUCT:
            log_z += math.log(product)
            product = 1.0
    return log_z + math.log(product)


@inline
def _backward(lattice: Lattice, first: int, last: int, work: Marginals) -> float:
    """Fill `labels` and `ahead`, and return the largest beta / c."""
    largest = broadcast(0)
    for t in range(last - 1, first - 1, -1):
        for lane in range(0, lattice.scores.shape[1], LANES):
            beta = broadcast(1)
            if t < last - 1:
                beta = row_times_matrix(work.ahead, t + 1, work.transposed, pair_at(lattice, t + 1), lane)
            scaled = beta * work.scales[t]
            store(work.labels, (t, lane), load(work.alpha, (t, lane)) * beta)
            store(work.ahead, (t, lane), maximum(load(work.ahead, (t, lane)) * scaled, FLOOR))
            largest = maximum(scaled, largest)
    return lane_max(largest)


@inline
def _add_pair_marginals(lattice: Lattice, first: int, last: int, sign: float, work: Marginals) -> None:
    """Tokens that share a matrix are summed in one product."""
    run = last - first if is_shared(lattice) else 1
    for start in range(first + 1, last, run):
        end = min(start + run, last)
        matrix = pair_at(lattice, start)
        clear_rows(work.pair_sums, 0, len(work.pair_sums))
        add_product(work.alpha[start - 1 : end - 1].T, work.ahead[start:end], work.pair_sums)
        for i in range(lattice.labels):
            for lane in range(0, work.pair_sums.shape[1], LANES):
                expected = load(work.pair_sums, (i, lane)) * load(work.factors, (matrix, i, lane))
                store(work.pairs, (matrix, i, lane), load(work.pairs, (matrix, i, lane)) + sign * expected)


@inline
def forward_backward(lattice: Lattice, first: int, last: int, sign: float, work: Marginals) -> float:
    """Find the marginals of the sentence first..last, and return log Z. `sign` multiplies those of pairs."""
    log_z = _forward(lattice, first, last, work)
    largest_beta = _backward(lattice, first, last, work)
    is_safe = largest_beta < LARGEST_SAFE_BETA  # false for NaN too
    work.log_space.notes[IN_USE] = not is_safe
    if not is_safe:
        return log_space_marginals(lattice, first, last, sign, work.log_space, work.labels, work.pairs)
    if len(work.pairs):
        _add_pair_marginals(lattice, first, last, sign, work)
    return log_z


@inline
def pair_marginal(lattice: Lattice, work: Marginals, t: int, previous: int, label: int) -> float:
    """For the sentence that `forward_backward` saw last."""
    if work.log_space.notes[IN_USE]:
        return log_space_pair(lattice, work.log_space, t, previous, label)
    return work.alpha[t - 1, previous] * work.factors[pair_at(lattice, t), previous, label] * work.ahead[t, label]
