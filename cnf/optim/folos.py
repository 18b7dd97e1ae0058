"""The online optimiser: AdaGrad with one accumulator a row, and FOLOS penalties paid lazily.

A row's step size is rate / √squares, where `squares` sums its squared gradients so far. FOLOS (Duchi and
Singer 2009) follows each gradient step with a shrinking step of the same size. Over a step size of τ:

    |w| → max(0, |w|·d - l1·(1 - d) / l2)    with d = exp(-l2·τ);    |w| - l1·τ where l2 is 0

Two such steps equal one of their summed size, and a row's `squares` stands still between its updates. So
a row can pay all it owes when it is next read, and ends where paying at every step would have put it.
"""

import math
from typing import NamedTuple

import numpy as np

from cnf.native.arrays import LANES, Floats, Floats2, Ints, Longs, zeros
from cnf.native.kernel import inline, kernel
from cnf.native.primitives import broadcast, load, maximum, minimum, prefetch_to_write, single, store
from cnf.native.team import Member, owns
from cnf.network.batch import Features, value_of
from cnf.network.linear import squared_norm

SQUARES, PAID = 0, 1  # the columns of Parameter.accumulators
_ENTRIES_AHEAD = 16  # rows are fetched this early, to hide the latency of memory
_TINY_EXPONENT = 1e-8  # below this l2·τ, (1 - d) / l2 loses precision, and its limit τ takes its place


class Parameter(NamedTuple):
    weights: Floats2
    accumulators: Floats2  # [row, (squared gradients so far, the clock when it last paid)]
    anchors: Floats2  # what the penalties pull the first rows towards; the others are pulled towards zero


class Penalty(NamedTuple):
    l1: float
    l2: float
    clock: float  # Σ rate · (share of the training set), over the steps so far


class Queue(NamedTuple):
    """Working space: the entries whose rows one thread is about to update."""

    entries: Ints
    slots: Ints
    norms: Floats  # by slot


def new_queue(entries: int, slots: int) -> Queue:
    return Queue(np.zeros(entries, np.int32), np.zeros(entries, np.int32), zeros(slots))


def new_parameter(rows: int, width: int) -> Parameter:
    accumulators = zeros(rows, 2)
    accumulators[:, SQUARES] = 1  # as if one gradient had been seen, so that a tiny first one takes a tiny step
    return Parameter(zeros(rows, width), accumulators, anchors=zeros(0, width))


def damp_common_rows(parameter: Parameter, counts: Longs, share: float) -> None:
    """Damp the first steps of common rows, for steps that each cover `share` of the data.

    A row that fires n times in a step is moved n times, as if by one gradient of n times the size.
    """
    parameter.accumulators[:, SQUARES] += (counts * share) ** 2


def anchored(parameter: Parameter, squares: np.ndarray | float) -> Parameter:
    """Go on from the weights as they are, as if their rows had already seen these squared gradients.

    A row with infinite squares never moves. Such rows come last, and need no anchor.
    """
    parameter.accumulators[:, SQUARES] += squares
    movable = np.count_nonzero(np.isfinite(parameter.accumulators[:, SQUARES]))
    return parameter._replace(anchors=parameter.weights[:movable].copy())


def forget(parameter: Parameter, remembered: float) -> None:
    """Keep only a share of the squared gradients so far."""
    parameter.accumulators[:, SQUARES] = 1 + remembered * (parameter.accumulators[:, SQUARES] - 1)


@inline
def settle_row(parameter: Parameter, row: int, penalty: Penalty) -> None:
    weights = parameter.weights
    accumulators = parameter.accumulators
    clock = single(penalty.clock)
    if accumulators[row, PAID] == clock:
        return
    owed = (clock - accumulators[row, PAID]) / math.sqrt(accumulators[row, SQUARES])
    accumulators[row, PAID] = clock
    decay = math.exp(-penalty.l2 * owed)
    cut_per_l1 = (1 - decay) / penalty.l2 if penalty.l2 * owed > _TINY_EXPONENT else owed
    cut = penalty.l1 * cut_per_l1
    for lane in range(0, weights.shape[1], LANES):
        anchor = load(parameter.anchors, (row, lane)) if row < len(parameter.anchors) else broadcast(0)
        shrunk = (load(weights, (row, lane)) - anchor) * decay
        store(weights, (row, lane), anchor + (shrunk - maximum(minimum(shrunk, cut), -cut)))


@inline
def settle_whole(parameter: Parameter, penalty: Penalty, member: Member) -> None:
    for row in range(len(parameter.weights)):
        if owns(member, row):
            settle_row(parameter, row, penalty)


@kernel
def settle_all(parameter: Parameter, penalty: Penalty, member: Member) -> None:
    settle_whole(parameter, penalty, member)


@inline
def _step_size(parameter: Parameter, row: int, norm: float, value: float, rate: float) -> float:
    """For the gradient value·delta, where `norm` is ‖delta‖². The row's accumulator takes that in."""
    squares = parameter.accumulators[row, SQUARES] + value * value * norm
    parameter.accumulators[row, SQUARES] = squares
    return single(rate) * value / math.sqrt(squares)


@inline
def descend_row(
    parameter: Parameter, row: int, deltas: Floats2, slot: int, norm: float, value: float, rate: float
) -> None:
    """Step against the gradient value·deltas[slot], where `norm` is ‖deltas[slot]‖²."""
    weights = parameter.weights
    size = _step_size(parameter, row, norm, value, rate)
    for lane in range(0, weights.shape[1], LANES):
        store(weights, (row, lane), load(weights, (row, lane)) - size * load(deltas, (slot, lane)))


@inline
def _queue_updates(
    features: Features, slots: int, deltas: Floats2, negligible: float, member: Member, queue: Queue
) -> int:
    count = 0
    for slot in range(slots):
        queue.norms[slot] = squared_norm(deltas, slot)
        if queue.norms[slot] > negligible:
            for entry in range(features.starts[slot], features.starts[slot + 1]):
                # Always written, but counted only if it is the member's own: this avoids a branch.
                queue.entries[count] = entry
                queue.slots[count] = slot
                count += owns(member, features.rows[entry])
    return count


@inline
def descend(
    parameter: Parameter,
    features: Features,
    slots: int,
    deltas: Floats2,
    rate: float,
    negligible: float,
    member: Member,
    queue: Queue,
) -> None:
    """Update the member's rows in every slot whose ‖delta‖² is more than `negligible`."""
    count = _queue_updates(features, slots, deltas, negligible, member, queue)
    for at in range(count):
        coming = features.rows[queue.entries[min(at + _ENTRIES_AHEAD, count - 1)]]
        prefetch_to_write(parameter.accumulators, (coming, 0))
        if member.team_size > 1:  # the other core may hold the row
            for lane in range(0, deltas.shape[1], LANES):
                prefetch_to_write(parameter.weights, (coming, lane))
        entry = queue.entries[at]
        slot = queue.slots[at]
        descend_row(parameter, features.rows[entry], deltas, slot, queue.norms[slot], value_of(features, entry), rate)


@inline
def descend_cells(
    parameter: Parameter, features: Features, slots: int, cells: Features, rate: float, member: Member
) -> None:
    """The same for deltas that are mostly zero. `cells` has the lanes and the values of the rest."""
    for slot in range(slots):
        norm = single(0)
        for cell in range(cells.starts[slot], cells.starts[slot + 1]):
            norm += cells.values[cell] * cells.values[cell]
        for entry in range(features.starts[slot], features.starts[slot + 1]):
            row = features.rows[entry]
            if owns(member, row):
                size = _step_size(parameter, row, norm, value_of(features, entry), rate)
                for cell in range(cells.starts[slot], cells.starts[slot + 1]):
                    parameter.weights[row, cells.rows[cell]] -= size * cells.values[cell]


@inline
def descend_whole(parameter: Parameter, gradient: Floats2, rate: float, member: Member) -> None:
    for row in range(len(gradient)):
        if owns(member, row):
            descend_row(parameter, row, gradient, row, squared_norm(gradient, row), single(1), rate)
