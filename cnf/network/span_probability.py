"""The probability that a chain marks exactly one given span, summed over all labels around and within it."""

from typing import NamedTuple

import numpy as np

from cnf.native.arrays import Bytes2, Doubles2, Floats, Ints, Longs
from cnf.native.kernel import inline
from cnf.native.primitives import double
from cnf.network.lattice import Lattice, state_at
from cnf.network.marginals import Marginals, pair_marginal

Members = tuple[int, int]  # a stretch of SpanRules.members


class SpanRules(NamedTuple):
    types: Ints  # each state's type, or -1 if it lies outside all spans
    joins: Bytes2  # [previous state, state]: whether the two lie in one span
    members: Ints  # the states, sorted by their types; then room for some places of a beam, at two tokens
    type_starts: Longs  # among those states
    masses: Doubles2  # [2, label] working space


def new_span_rules(types: Ints, joins: Bytes2) -> SpanRules:
    states = len(types)
    by_type = np.argsort(types, kind="stable")
    type_starts = np.searchsorted(types.take(by_type), np.arange(states + 1))
    return SpanRules(types, joins, np.tile(by_type, 3).astype(np.int32), type_starts, np.zeros((2, states)))


@inline
def _joins(lattice: Lattice, rules: SpanRules, t: int, previous: int, label: int) -> int:
    return rules.joins[state_at(lattice, t - 1, previous), state_at(lattice, t, label)]


@inline
def _type_at(lattice: Lattice, rules: SpanRules, t: int, label: int) -> int:
    return rules.types[state_at(lattice, t, label)]


@inline
def _labels_of_type(lattice: Lattice, rules: SpanRules, t: int, kind: int) -> Members:
    if not len(lattice.states):
        return rules.type_starts[kind], rules.type_starts[kind + 1]
    first = last = len(rules.types) * (1 + t % 2)
    for label in range(lattice.labels):
        rules.members[last] = label
        last += _type_at(lattice, rules, t, label) == kind
    return first, last


@inline
def _opening(lattice: Lattice, work: Marginals, rules: SpanRules, t: int, before: Members, label: int) -> float:
    """P(a span opens at t with `label`). `before` are the labels of its type at t - 1."""
    mass = double(work.labels[t, label])
    for member in range(before[0], before[1]):
        previous = rules.members[member]
        if _joins(lattice, rules, t, previous, label):
            mass -= pair_marginal(lattice, work, t, previous, label)
    return mass


@inline
def _continuing(lattice: Lattice, work: Marginals, rules: SpanRules, t: int, before: Members, label: int) -> float:
    """Σ masses[previous]·P(y_t = label | y_{t-1} = previous), over the labels `before` that `label` joins."""
    mass = 0.0
    for member in range(before[0], before[1]):
        previous = rules.members[member]
        if _joins(lattice, rules, t, previous, label) and work.labels[t - 1, previous] > 0:
            onward = pair_marginal(lattice, work, t, previous, label) / work.labels[t - 1, previous]
            mass += rules.masses[(t - 1) % 2, previous] * onward
    return mass


@inline
def _span_probability(
    lattice: Lattice, work: Marginals, rules: SpanRules, start: int, end: int, size: int, kind: int
) -> float:
    """P(a span of this kind opens at `start` and reaches end - 1) - P(it also reaches `end`)

    masses[t % 2, label] is P(such a span opens at `start` and reaches t with that label).
    """
    members = _labels_of_type(lattice, rules, start - 1, kind) if start else (0, 0)
    reached = going_on = 0.0
    for t in range(start, end + 1):
        reached = going_on
        going_on = 0.0
        if t == size:  # nothing goes on past the sentence
            break
        before = members
        members = _labels_of_type(lattice, rules, t, kind)
        for member in range(members[0], members[1]):
            label = rules.members[member]
            if t == start:
                mass = _opening(lattice, work, rules, t, before, label)
            else:
                mass = _continuing(lattice, work, rules, t, before, label)
            rules.masses[t % 2, label] = mass
            going_on += mass
    return min(max(reached - going_on, 0.0), 1.0)


@inline
def find_span_probabilities(
    lattice: Lattice, work: Marginals, rules: SpanRules, path: Ints, lengths: Ints, out: Floats
) -> None:
    """Put the length and the probability of each of the path's spans at its first token. Other lengths are 0."""
    start = 0
    for end in range(1, len(path) + 1):
        lengths[end - 1] = 0
        if end == len(path) or not _joins(lattice, rules, end, path[end - 1], path[end]):
            kind = _type_at(lattice, rules, start, path[start])
            if kind >= 0:
                lengths[start] = end - start
                out[start] = _span_probability(lattice, work, rules, start, end, len(path), kind)
            start = end
