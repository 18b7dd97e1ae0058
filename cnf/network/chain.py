"""The chain head: complete a lattice from the encoder's sums, and turn its marginals into deltas.

A delta is the derivative of the loss, -log P(gold), by one of the lattice's scores.
"""

import math
from typing import NamedTuple

import numpy as np

from cnf.native.arrays import LANES, Floats2, Ints, zeros
from cnf.native.kernel import step
from cnf.native.primitives import flatten, load, store
from cnf.network.batch import Features
from cnf.network.encoder import sum_rows
from cnf.network.lattice import Lattice, is_shared, pair_at, pair_shape, path_score
from cnf.network.linear import row_max
from cnf.network.marginals import Marginals, forward_backward

START, END = 0, 1
# Finite, so that a sentence with no allowed path still gets the one that breaks the fewest rules.
FORBIDDEN = -1e4


class Mask(NamedTuple):
    """To be added to the scores: 0 where allowed, FORBIDDEN where not, and -inf in the padding."""

    labels: Floats2  # [1, label]
    pairs: Floats2  # [1, previous label · label]
    ends: Floats2  # [(START, END), label]


def new_mask(allowed: np.ndarray) -> Mask:
    """From allowed[previous label, label], whose last row and column are the edge of the sentence."""
    labels = len(allowed) - 1
    height, width = pair_shape(labels)

    def padded(part: np.ndarray, rows: int) -> Floats2:
        mask = zeros(rows, width)
        mask[:] = -np.inf
        mask[: len(part), :labels] = np.where(part, 0, FORBIDDEN)
        return mask

    ends = np.array([allowed[-1, :-1], allowed[:-1, -1]])
    return Mask(
        padded(np.ones((1, labels)), 1), padded(allowed[:-1, :-1], height).reshape(1, -1), padded(ends, 2)
    )


@step
def add_row(source: Floats2, source_row: int, target: Floats2, row: int) -> None:
    for lane in range(0, target.shape[1], LANES):
        store(target, (row, lane), load(target, (row, lane)) + load(source, (source_row, lane)))


@step
def score_pairs(
    weights: Floats2, bigrams: Features, first: int, last: int, mask: Mask, lattice: Lattice
) -> int:
    """Fill the transitions into the batch's tokens first..last, and return how many matrices that took."""
    if is_shared(lattice):
        first, last = 0, 1
    sum_rows(weights, bigrams, first, last, 1, flatten(lattice.pairs))
    for matrix in range(last - first):
        add_row(mask.pairs, 0, flatten(lattice.pairs), matrix)
    return last - first


@step
def finish_scores(ends: Floats2, mask: Mask, first: int, last: int, lattice: Lattice) -> None:
    """Add the start and end terms and the mask to the label scores of one sentence."""
    for t in range(first, last):
        add_row(mask.labels, 0, lattice.scores, t)
    for side in (START, END):
        t = first if side == START else last - 1
        add_row(ends, side, lattice.scores, t)
        add_row(mask.ends, side, lattice.scores, t)


@step
def sentence_deltas(
    lattice: Lattice, first: int, last: int, gold: Ints, margin: float, marginals: Marginals
) -> tuple[float, int]:
    """Leave expected minus gold counts in `marginals`. Every wrong label gets a head start of `margin`.

    Returns the loss, and the number of tokens whose gold label is not the likeliest but for that start.
    """
    for t in range(first, last):
        lattice.scores[t, gold[t]] -= margin
    loss = forward_backward(lattice, first, last, marginals) - path_score(lattice, first, last, gold)
    wrong, handicap = 0, math.exp(margin)
    for t in range(first, last):
        wrong += marginals.labels[t, gold[t]] * handicap < row_max(marginals.labels, t)
        marginals.labels[t, gold[t]] -= 1
        if t > first:
            marginals.pairs[pair_at(lattice, t), gold[t - 1], gold[t]] -= 1
    return loss, wrong
