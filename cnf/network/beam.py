"""A narrow lattice for a chain with hundreds of states, where a full one costs their square at each token.

From left to right, each token keeps the few states with the largest

    arrival[t, j] = scores[t, j] + max_i (arrival[t-1, i] + pairs[i, j])      i over the states kept at t - 1

Müller, Schmid and Schütze (2013) prune by `scores` alone. The second term also keeps a way open where a scheme
forbids most transitions. The kept states' scores and transitions are copied into an ordinary lattice, whose labels
are places in the beam.
"""

from typing import NamedTuple

import numpy as np

from cnf.native.arrays import LANES, Floats, Floats2, Ints, round_up, zeros
from cnf.native.kernel import inline
from cnf.native.primitives import broadcast, lane_max, load, maximum, store
from cnf.network.batch import Features, value_of
from cnf.network.chain import FORBIDDEN, Mask
from cnf.network.lattice import Lattice, new_lattice
from cnf.network.linear import add_row, clear_rows, row_max

# Without a scheme, a state further below the best one than this is dropped, even if there is room for it,
_KEPT_GAP = 16.0
# and one further below than this has no say in which states the next token keeps.
_FOLLOWED_GAP = 9.0


class Beam(NamedTuple):
    has_scheme: int
    scores: Floats2  # [token, state]
    counts: Ints  # [token] how many places are in use
    arrivals: Floats2  # [1, state] at the token in hand
    kept_arrivals: Floats  # [place] the largest first


def new_beam(states: int, tokens: int, places: int, mask: Mask) -> Beam:
    lanes = round_up(states)
    has_scheme = (mask.ends == FORBIDDEN).any()
    return Beam(int(has_scheme), zeros(tokens, lanes), np.zeros(tokens, np.int32), zeros(1, lanes), zeros(places))


def new_narrow_lattice(places: int, tokens: int) -> Lattice:
    lattice = new_lattice(places, tokens, shared_transitions=False)
    lattice.scores[:] = -np.inf
    lattice.pairs[:] = -np.inf
    lattice.pairs[:, :places, :places] = 0
    return lattice._replace(states=np.zeros((tokens, places), np.int32))


@inline
def _gap(beam: Beam, usual: float) -> float:
    """Under a scheme, a span must be followed to its end before it can be judged, so all that is allowed counts."""
    return -FORBIDDEN / 2 if beam.has_scheme else usual


@inline
def _follow(weights: Floats2, bigrams: Features, slot: int, mask: Mask, state: int, lead: float, out: Floats2) -> None:
    """out[0, j] = max(out[0, j], lead + pairs[state, j])"""
    row_start = state * out.shape[1]
    for lane in range(0, out.shape[1], LANES):
        arrival = lead + load(mask.pairs, (0, row_start + lane))
        for entry in range(bigrams.starts[slot], bigrams.starts[slot + 1]):
            arrival += value_of(bigrams, entry) * load(weights, (bigrams.rows[entry], row_start + lane))
        store(out, (0, lane), maximum(arrival, load(out, (0, lane))))


@inline
def _find_ways_in(
    weights: Floats2, bigrams: Features, slot: int, mask: Mask, lattice: Lattice, t: int, beam: Beam
) -> None:
    for lane in range(0, beam.arrivals.shape[1], LANES):
        store(beam.arrivals, (0, lane), broadcast(-np.inf))
    for place in range(beam.counts[t - 1]):
        lead = beam.kept_arrivals[place] - beam.kept_arrivals[0]
        if lead > -_gap(beam, _FOLLOWED_GAP):
            state = lattice.states[t - 1, place]
            _follow(weights, bigrams, slot, mask, state, lead, beam.arrivals)


@inline
def _insert(lattice: Lattice, t: int, state: int, count: int, beam: Beam) -> int:
    """Put a state in its place among the `count` kept ones, and return their new number. A full beam drops its last."""
    arrival = beam.arrivals[0, state]
    place = min(count, lattice.labels - 1)
    while place > 0 and beam.kept_arrivals[place - 1] < arrival:
        beam.kept_arrivals[place] = beam.kept_arrivals[place - 1]
        lattice.states[t, place] = lattice.states[t, place - 1]
        place -= 1
    beam.kept_arrivals[place] = arrival
    lattice.states[t, place] = state
    return min(count + 1, lattice.labels)


@inline
def _keep_best(lattice: Lattice, t: int, beam: Beam) -> int:
    """Returns how many states are kept."""
    to_beat = row_max(beam.arrivals, 0) - _gap(beam, _KEPT_GAP)
    count = 0
    for lane in range(0, beam.arrivals.shape[1], LANES):
        if lane_max(load(beam.arrivals, (0, lane))) > to_beat:
            for state in range(lane, lane + LANES):
                if beam.arrivals[0, state] > to_beat:
                    count = _insert(lattice, t, state, count, beam)
                    if count == lattice.labels:
                        to_beat = beam.kept_arrivals[count - 1]
    if count == 0:  # scores that are not finite
        count = _insert(lattice, t, 0, count, beam)
    return count


@inline
def place_of(lattice: Lattice, t: int, state: int, count: int) -> int:
    """`count` if the state is not among the first so many."""
    place = 0
    while place < count and lattice.states[t, place] != state:
        place += 1
    return place


@inline
def _copy_scores(lattice: Lattice, t: int, beam: Beam) -> None:
    """A place that is not in use repeats the best state, and is forbidden."""
    for place in range(beam.counts[t]):
        lattice.scores[t, place] = beam.scores[t, lattice.states[t, place]]
    for place in range(beam.counts[t], lattice.labels):
        lattice.states[t, place] = lattice.states[t, 0]
        lattice.scores[t, place] = FORBIDDEN


@inline
def _copy_pairs(
    weights: Floats2, bigrams: Features, slot: int, mask: Mask, lattice: Lattice, t: int, beam: Beam
) -> None:
    for i in range(lattice.labels):
        for j in range(lattice.labels):
            lattice.pairs[t, i, j] = FORBIDDEN
    for i in range(beam.counts[t - 1]):
        row_start = lattice.states[t - 1, i] * beam.scores.shape[1]
        for j in range(beam.counts[t]):
            lattice.pairs[t, i, j] = mask.pairs[0, row_start + lattice.states[t, j]]
        for entry in range(bigrams.starts[slot], bigrams.starts[slot + 1]):
            row = bigrams.rows[entry]
            value = value_of(bigrams, entry)
            for j in range(beam.counts[t]):
                lattice.pairs[t, i, j] += value * weights[row, row_start + lattice.states[t, j]]


@inline
def slot_of(bigrams: Features, token: int) -> int:
    is_shared = len(bigrams.starts) == 2
    return 0 if is_shared else token


@inline
def narrow(
    weights: Floats2,
    bigrams: Features,
    tokens_before: int,
    mask: Mask,
    gold: Ints,
    first: int,
    last: int,
    beam: Beam,
    lattice: Lattice,
) -> None:
    """Fill the lattice of the sentence first..last, from `beam.scores`. Gold states, if given, are always kept.

    `tokens_before` is how many tokens the bigrams have before the lattice's first.
    """
    for t in range(first, last):
        slot = slot_of(bigrams, tokens_before + t)
        if t == first:
            clear_rows(beam.arrivals, 0, 1)
        else:
            _find_ways_in(weights, bigrams, slot, mask, lattice, t, beam)
        add_row(beam.scores, t, beam.arrivals, 0)
        count = _keep_best(lattice, t, beam)
        if len(gold) and place_of(lattice, t, gold[t], count) == count:
            count = _insert(lattice, t, gold[t], count, beam)
        beam.counts[t] = count
        _copy_scores(lattice, t, beam)
        if t > first:
            _copy_pairs(weights, bigrams, slot, mask, lattice, t, beam)
