"""The chain head: complete a lattice from the encoder's sums, and turn its marginals into deltas.

A delta is the derivative of the loss, -log P(gold), by one of the lattice's scores.
"""

import math
from typing import NamedTuple

import numpy as np

from cnf.native.arrays import Floats2, Ints, round_up, zeros
from cnf.native.kernel import inline
from cnf.native.primitives import flatten
from cnf.network.batch import Features
from cnf.network.encoder import sum_rows
from cnf.network.lattice import Lattice, is_shared, pair_at, pair_shape, path_score
from cnf.network.linear import add_row, add_scaled, copy_row, row_max
from cnf.network.marginals import Marginals, forward_backward

START, END = 0, 1
# Finite, so that a sentence with no allowed path still gets the one that breaks the fewest rules.
FORBIDDEN = -1e4
# Two labels cannot both be likelier than a half. The rest is room for rounding.
_TOO_LIKELY_TO_TIE = 0.6


class Mask(NamedTuple):
    """To be added to the scores: 0 where allowed, FORBIDDEN where not, and -inf in the padding."""

    labels: Floats2  # [1, label]
    pairs: Floats2  # [1, previous label · label]
    ends: Floats2  # [(START, END), label]


class Choices(NamedTuple):
    """Which labels each token may have: known labels in tagging, or the gold ones in training."""

    picks: Ints  # for each token, a row of `masks`; empty if all is free
    masks: Floats2


NO_CHOICES = Choices(np.empty(0, np.int32), zeros(0, 0))


def label_masks(allowed: np.ndarray, rows: int = 0) -> Floats2:
    """From allowed[row, label], padded to at least `rows`."""
    height, labels = allowed.shape
    masks = zeros(max(rows, height), round_up(labels))
    masks[:] = -np.inf
    masks[:height, :labels] = np.where(allowed, 0, FORBIDDEN)
    return masks


def new_mask(allowed: np.ndarray) -> Mask:
    """From allowed[previous label, label], whose last row and column are the edge of the sentence."""
    labels = len(allowed) - 1
    pair_rows, _ = pair_shape(labels)
    may_start = allowed[-1, :-1]
    may_end = allowed[:-1, -1]
    return Mask(
        labels=label_masks(np.ones((1, labels))),
        pairs=label_masks(allowed[:-1, :-1], pair_rows).reshape(1, -1),
        ends=label_masks(np.array([may_start, may_end])),
    )


@inline
def restrict(picks: Ints, masks: Floats2, lattice: Lattice, first: int) -> None:
    for t in range(len(picks)):
        add_row(masks, picks[t], lattice.scores, first + t)


@inline
def score_pairs(weights: Floats2, bigrams: Features, first: int, last: int, mask: Mask, lattice: Lattice) -> int:
    """Fill the transitions into the batch's tokens first..last, and return how many matrices that took."""
    if is_shared(lattice):
        first, last = 0, 1
    sum_rows(weights, bigrams, first, last, 1, flatten(lattice.pairs))
    for matrix in range(last - first):
        add_row(mask.pairs, 0, flatten(lattice.pairs), matrix)
    return last - first


@inline
def finish_scores(ends: Floats2, mask: Mask, first: int, last: int, scores: Floats2) -> None:
    """Add the start and end terms and the mask to the label scores of one sentence."""
    for t in range(first, last):
        add_row(mask.labels, 0, scores, t)
    for side in (START, END):
        t = first if side == START else last - 1
        add_row(ends, side, scores, t)
        add_row(mask.ends, side, scores, t)


@inline
def count_path(lattice: Lattice, first: int, last: int, path: Ints, sign: float, marginals: Marginals) -> None:
    for t in range(first, last):
        marginals.labels[t, path[t]] += sign
        if t > first:
            marginals.pairs[pair_at(lattice, t), path[t - 1], path[t]] += sign


@inline
def _subtract_choices(
    lattice: Lattice, first: int, last: int, gold: Ints, masks: Floats2, marginals: Marginals, spare: Floats2
) -> float:
    """Subtract the marginals over the paths that the gold labels allow, and return those paths' log Z."""
    for t in range(first, last):
        copy_row(marginals.labels, t, spare, t)
    restrict(gold[first:last], masks, lattice, first)
    log_z = forward_backward(lattice, first, last, -1.0, marginals)
    for t in range(first, last):
        add_scaled(marginals.labels, t, -1.0, spare, t)
        copy_row(spare, t, marginals.labels, t)
    return log_z


@inline
def _loses(marginals: Floats2, t: int, label: int, handicap: float) -> bool:
    """Whether another label is likelier at t, once this one's marginal is multiplied by `handicap`.

    As in decoding, a tie goes to the lowest label.
    """
    own = marginals[t, label] * handicap
    top = row_max(marginals, t)
    if own == top and top < _TOO_LIKELY_TO_TIE:
        for lower in range(label):
            if marginals[t, lower] == top:
                return True
    return own < top


@inline
def _count_wrong(lattice: Lattice, first: int, last: int, gold: Ints, margin: float, marginals: Marginals) -> int:
    """The number of tokens whose one gold label is not the likeliest, once it gets `margin` back."""
    handicap = math.exp(margin)
    wrong = 0
    for t in range(first, last):
        if gold[t] < lattice.labels and _loses(marginals.labels, t, gold[t], handicap):
            wrong += 1
    return wrong


@inline
def sentence_deltas(
    lattice: Lattice,
    first: int,
    last: int,
    gold: Ints,
    masks: Floats2,
    margin: float,
    marginals: Marginals,
    spare: Floats2,
) -> tuple[float, int]:
    """Leave expected minus gold counts in `marginals`. Every wrong label gets a head start of `margin`.

    `gold` picks rows of `masks`. The first of these allow just the label of their own number; later ones,
    for partial labels, allow several. Returns the loss, and the number of tokens whose one gold label is not
    the likeliest but for that head start.
    """
    is_partial = False
    for t in range(first, last):
        if gold[t] < lattice.labels:
            lattice.scores[t, gold[t]] -= margin
        else:
            is_partial = True
    log_z = forward_backward(lattice, first, last, 1.0, marginals)
    wrong = _count_wrong(lattice, first, last, gold, margin, marginals)
    if is_partial:
        gold_log_z = _subtract_choices(lattice, first, last, gold, masks, marginals, spare)
        return log_z - gold_log_z, wrong
    count_path(lattice, first, last, gold, -1.0, marginals)
    return log_z - path_score(lattice, first, last, gold), wrong
