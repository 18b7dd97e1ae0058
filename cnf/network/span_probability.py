"""The probability that a chain marks exactly one given span, summed over all labels around and within it."""

from typing import NamedTuple

from cnf.native.arrays import Bytes2, Doubles2, Floats, Ints
from cnf.native.kernel import inline
from cnf.native.primitives import double
from cnf.network.lattice import Lattice, state_at
from cnf.network.marginals import Marginals, pair_marginal


class SpanRules(NamedTuple):
    types: Ints  # each state's type, or -1 if it lies outside all spans
    joins: Bytes2  # [previous state, state]: whether the two lie in one span
    masses: Doubles2  # [2, state] working space


@inline
def _joins(lattice: Lattice, rules: SpanRules, t: int, previous: int, label: int) -> int:
    return rules.joins[state_at(lattice, t - 1, previous), state_at(lattice, t, label)]


@inline
def _type_at(lattice: Lattice, rules: SpanRules, t: int, label: int) -> int:
    return rules.types[state_at(lattice, t, label)]


@inline
def _opening(lattice: Lattice, work: Marginals, rules: SpanRules, t: int, state: int) -> float:
    """P(a span opens at t with `state`)"""
    mass = double(work.labels[t, state])
    if t > 0:
        for previous in range(lattice.labels):
            if _joins(lattice, rules, t, previous, state):
                mass -= pair_marginal(lattice, work, t, previous, state)
    return mass


@inline
def _continuing(lattice: Lattice, work: Marginals, rules: SpanRules, t: int, state: int) -> float:
    """Σ masses[previous]·P(y_t = state | y_{t-1} = previous), over the states at t - 1 that `state` joins."""
    mass = 0.0
    for previous in range(lattice.labels):
        if _joins(lattice, rules, t, previous, state) and work.labels[t - 1, previous] > 0:
            onward = pair_marginal(lattice, work, t, previous, state) / work.labels[t - 1, previous]
            mass += rules.masses[(t - 1) % 2, previous] * onward
    return mass


@inline
def _span_probability(
    lattice: Lattice, work: Marginals, rules: SpanRules, start: int, end: int, size: int, kind: int
) -> float:
    """P(a span of this kind opens at `start` and reaches end - 1) - P(it also reaches `end`)

    masses[t % 2, s] is P(such a span opens at `start` and reaches t in state s).
    """
    reached = going_on = 0.0
    for state in range(lattice.labels):
        mass = _opening(lattice, work, rules, start, state) if _type_at(lattice, rules, start, state) == kind else 0.0
        rules.masses[start % 2, state] = mass
        going_on += mass
    for t in range(start + 1, end + 1):
        reached = going_on
        going_on = 0.0
        if t == size:  # nothing goes on past the sentence
            break
        for state in range(lattice.labels):
            mass = _continuing(lattice, work, rules, t, state) if _type_at(lattice, rules, t, state) == kind else 0.0
            rules.masses[t % 2, state] = mass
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
