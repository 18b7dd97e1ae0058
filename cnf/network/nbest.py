"""The n best paths through a lattice, from its filled trellis.

Every path but the best deviates from a better one: it follows that one from the end back to some token,
takes another label there, and goes on by the best way. The trellis gives the exact cost of each deviation,
so the cheapest one not yet taken is the next path.
"""

from typing import NamedTuple

import numpy as np

from cnf.native.arrays import Doubles, Ints2
from cnf.native.kernel import inline
from cnf.native.primitives import double, row_of
from cnf.network.chain import FORBIDDEN
from cnf.network.lattice import Lattice, pair_at
from cnf.network.viterbi import Trellis, trace_back

# The columns of Deviations.places: the rank of the path that is left, where it is left, and for which label
PARENT, TOKEN, LABEL = range(3)
_COLUMNS = 3
_FORBIDDEN_COST = -FORBIDDEN / 2  # only a path that breaks a rule lies this far below the best


class Deviations(NamedTuple):
    """By rising cost. Number k becomes the path of rank k."""

    costs: Doubles  # how far the path's score lies below the best
    places: Ints2


def new_deviations(most: int) -> Deviations:
    return Deviations(np.zeros(most), np.zeros((most, _COLUMNS), np.int32))


@inline
def _insert(queue: Deviations, known: int, cost: float, parent: int, token: int, label: int) -> int:
    """Put a deviation in its place among the `known` ones, and return their new number. A full queue drops its last."""
    at = min(known, len(queue.costs) - 1)
    while at > parent + 1 and queue.costs[at - 1] > cost:
        queue.costs[at] = queue.costs[at - 1]
        for column in range(_COLUMNS):
            queue.places[at, column] = queue.places[at - 1, column]
        at -= 1
    queue.costs[at] = cost
    queue.places[at, PARENT] = parent
    queue.places[at, TOKEN] = token
    queue.places[at, LABEL] = label
    return min(known + 1, len(queue.costs))


@inline
def _cost_to_beat(queue: Deviations, known: int) -> float:
    is_full = known == len(queue.costs)
    return queue.costs[known - 1] if is_full else _FORBIDDEN_COST


@inline
def _offer_deviations(
    lattice: Lattice, trellis: Trellis, paths: Ints2, start: int, size: int, rank: int, queue: Deviations, known: int
) -> int:
    """Offer all deviations from the path of `rank` that lie before its own."""
    for t in range(queue.places[rank, TOKEN]):
        is_last = t == size - 1
        matrix = pair_at(lattice, t + 1)
        following = 0  # the path's label at t + 1
        top = 0.0  # the score of the best way to that label; at the last token, the largest of `best`
        if not is_last:
            following = paths[rank, start + t + 1]
            top = double(trellis.reach[t + 1, following])
        for label in range(lattice.labels):
            score = trellis.best[t, label]
            if not is_last:
                score += lattice.pairs[matrix, label, following]
            cost = queue.costs[rank] + (top - score)
            if cost < _cost_to_beat(queue, known) and label != paths[rank, start + t]:
                known = _insert(queue, known, cost, rank, t, label)
    return known


@inline
def next_best_paths(lattice: Lattice, trellis: Trellis, paths: Ints2, start: int, size: int, queue: Deviations) -> int:
    """Given the best path in paths[0, start:], fill the rows below it. Returns how many paths there are."""
    queue.costs[0] = 0
    queue.places[0, TOKEN] = size  # the best path may be left at any token
    known = 1
    for rank in range(1, len(queue.costs)):
        known = _offer_deviations(lattice, trellis, paths, start, size, rank - 1, queue, known)
        if known == rank:  # no other path is allowed
            break
        parent = queue.places[rank, PARENT]
        token = queue.places[rank, TOKEN]
        for t in range(start + token + 1, start + size):
            paths[rank, t] = paths[parent, t]
        trace_back(lattice, trellis, token, queue.places[rank, LABEL], row_of(paths, rank)[start:])
    return known
