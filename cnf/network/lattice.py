"""The scores of a linear chain. Lattice code sees nothing else of the model.

    score(y) = Σ_t scores[t, y_t] + Σ_{t > first} pairs[pair_at(t), y_{t-1}, y_t]

A mask rules out a label or a transition by adding a hugely negative score. The padding lanes hold -inf.
"""

from typing import NamedTuple

import numpy as np

from cnf.native.arrays import Floats2, Floats3, Ints, Ints2, round_up, zeros
from cnf.native.kernel import inline
from cnf.native.primitives import double
from cnf.network.linear import UNROLL


class Lattice(NamedTuple):
    labels: int
    scores: Floats2  # [token, label]
    pairs: Floats3  # [token, previous label, label]; a single matrix serves every token
    states: Ints2  # [token, label] what each label stands for in a beam; empty if it is the state of its own number


def pair_shape(labels: int) -> tuple[int, int]:
    return round_up(labels, UNROLL), round_up(labels)


def matrix_count(tokens: int, shared_transitions: bool) -> int:
    """How many transition matrices to make room for. Room for just one is the sign that it is shared."""
    return 1 if shared_transitions else max(tokens, 2)


def new_lattice(labels: int, tokens: int, shared_transitions: bool) -> Lattice:
    matrices = matrix_count(tokens, shared_transitions)
    return Lattice(
        labels, zeros(tokens, round_up(labels)), zeros(matrices, *pair_shape(labels)), np.empty((0, 0), np.int32)
    )


@inline
def is_shared(lattice: Lattice) -> bool:
    return len(lattice.pairs) == 1


@inline
def pair_at(lattice: Lattice, token: int) -> int:
    return 0 if is_shared(lattice) else token


@inline
def state_at(lattice: Lattice, token: int, label: int) -> int:
    return lattice.states[token, label] if len(lattice.states) else label


@inline
def to_states(lattice: Lattice, path: Ints) -> None:
    """For a path that starts at the lattice's first token."""
    if len(lattice.states):
        for t in range(len(path)):
            path[t] = lattice.states[t, path[t]]


@inline
def path_score(lattice: Lattice, first: int, last: int, path: Ints) -> float:
    total = double(lattice.scores[first, path[first]])
    for t in range(first + 1, last):
        total += lattice.scores[t, path[t]]
        total += lattice.pairs[pair_at(lattice, t), path[t - 1], path[t]]
    return total


def transition_matrices(rows: Floats2, labels: int) -> Floats3:
    """Bigrams' rows as [row, previous label, label], without their padding."""
    return rows.reshape(len(rows), *pair_shape(labels))[:, :labels, :labels]
