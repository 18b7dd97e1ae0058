"""L-BFGS (Nocedal 1980), and for an L1 penalty its orthant-wise form, OWL-QN (Andrew and Gao 2007).

It minimises loss(x) + l1·Σ|x| + l2·Σx²/2 and sees nothing of the model. Its time goes into reading long
vectors, so the history is kept in half precision, the two-loop recursion runs on dot products alone, and
each kernel does all it can in one sweep. The first guess at the inverse Hessian is γ·diag(scales):
the loss curves most along the weights whose first gradient is large, so those take shorter steps.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from cnf.native.arrays import LANES, Doubles, Doubles2, Floats, Halves2, zeros
from cnf.native.kernel import inline, kernel
from cnf.native.primitives import Vector, broadcast, lane_sum, load, maximum, minimum, sign, store

MEMORY = 8
_SCALE_POWER = -0.3
_STRETCH = 1024  # floats that stay in the first cache while every vector of the history passes over them
_MOST_PARTS, _PART_FLOATS = 16, 1 << 17
_SUFFICIENT_DECREASE, _MOST_TRIALS = 1e-4, 20

# Calls a function with each of 0..count-1, perhaps on several threads
Spread = Callable[[Callable[[int], Any], int], None]


class Vectors(NamedTuple):
    x: Floats  # the point under trial
    gradient: Floats  # of the loss there
    base: Floats  # the last accepted point
    smooth: Floats  # the gradient there, with the L2 term
    direction: Floats
    scales: Floats
    history: Halves2  # the steps s, then the changes y of `smooth`
    l1: float
    l2: float


class Trial(NamedTuple):
    objective: float
    active: int  # weights that are not zero
    accepted: bool


@inline
def _steepest(v: Vectors, at: int) -> Vector:
    """The gradient of the whole objective at `base`; at a kink of the L1 term, its least subgradient."""
    smooth = load(v.smooth, at)
    if not v.l1:
        return smooth
    side = sign(load(v.base, at))
    return smooth + v.l1 * side - (1 - side * side) * maximum(minimum(smooth, v.l1), -v.l1)


@kernel
def accept_point(v: Vectors, first: int, last: int, slot: int, dots: Doubles2) -> None:
    """Move `base` to x, put that step into the history, and find the dot products that the recursion needs.

    dots[0] is each vector of the history with the new y, and dots[1] with the steepest gradient g. For two
    gradient-like vectors the product is weighted by `scales`. dots[1, -1] is g with itself.
    """
    for start in range(first, last, _STRETCH):
        end, total = min(start + _STRETCH, last), broadcast(0)
        for at in range(start, end, LANES):
            x = load(v.x, at)
            smooth = load(v.gradient, at) + v.l2 * x
            store(v.history, (slot, at), x - load(v.base, at))
            store(v.history, (MEMORY + slot, at), smooth - load(v.smooth, at))
            store(v.base, at, x)
            store(v.smooth, at, smooth)
            steepest = _steepest(v, at)
            store(v.direction, at, steepest)
            total += load(v.scales, at) * steepest * steepest
        dots[1, 2 * MEMORY] += lane_sum(total)
        for row in range(2 * MEMORY):
            with_change = with_gradient = broadcast(0)
            for at in range(start, end, LANES):
                vector = load(v.history, (row, at)) * (load(v.scales, at) if row >= MEMORY else broadcast(1))
                with_change += vector * load(v.history, (MEMORY + slot, at))
                with_gradient += vector * load(v.direction, at)
            dots[0, row] += lane_sum(with_change)
            dots[1, row] += lane_sum(with_gradient)


@kernel
def mix_direction(v: Vectors, first: int, last: int, shares: Floats) -> None:
    """direction = Σ shares·s + scales∘(Σ shares·y + shares[-1]·g), less what would climb along an axis."""
    for at in range(first, last, LANES):
        steepest = _steepest(v, at)
        steps, changes = broadcast(0), shares[2 * MEMORY] * steepest
        for row in range(MEMORY):
            steps += shares[row] * load(v.history, (row, at))
            changes += shares[MEMORY + row] * load(v.history, (MEMORY + row, at))
        direction = steps + load(v.scales, at) * changes
        if v.l1:  # only a weight at zero must leave it downhill
            side = sign(load(v.base, at))
            direction *= maximum(side * side, 0 - sign(direction) * sign(steepest))
        store(v.direction, at, direction)


@kernel
def move_point(v: Vectors, first: int, last: int, length: float, sums: Doubles) -> None:
    """x = base + length·direction, stopping at zero under L1. Sums the penalty, g·(x - base) and non-zeros."""
    for start in range(first, last, _STRETCH):
        penalty = slope = active = broadcast(0)
        for at in range(start, min(start + _STRETCH, last), LANES):
            base = load(v.base, at)
            x = base + length * load(v.direction, at)
            if v.l1:
                x *= minimum(1 + sign(x) * sign(base), 1)
            store(v.x, at, x)
            penalty += x * (v.l1 * sign(x) + 0.5 * v.l2 * x)
            slope += _steepest(v, at) * (x - base)
            active += sign(x) * sign(x)
        sums[0] += lane_sum(penalty)
        sums[1] += lane_sum(slope)
        sums[2] += lane_sum(active)


def new_vectors(x: Floats, gradient: Floats, l1: float, l2: float) -> Vectors:
    base, smooth, direction, scales = (zeros(len(x)) for _ in range(4))
    base[:] = x
    return Vectors(x, gradient, base, smooth, direction, scales, zeros(2 * MEMORY, len(x), dtype=np.uint16), l1, l2)


class _Curvature:
    """The dot products of the history, by slot."""

    def __init__(self) -> None:
        self.slots: list[int] = []  # in use, oldest first
        self._sy, self._yy = np.zeros((2, MEMORY, MEMORY))

    def free_slot(self) -> int:
        if len(self.slots) == MEMORY:
            return self.slots.pop(0)
        return min(set(range(MEMORY)) - set(self.slots))

    def add(self, slot: int, with_change: Doubles) -> None:
        self._sy[:, slot] = with_change[:MEMORY]
        self._yy[:, slot] = self._yy[slot] = with_change[MEMORY : 2 * MEMORY]
        if self._sy[slot, slot] > 0 and self._yy[slot, slot] > 0:
            self.slots.append(slot)

    def shares(self, with_gradient: Doubles) -> Floats:
        """The two-loop recursion, with each vector as its shares of the history and the gradient."""
        sy, yy, alphas, steps = self._sy, self._yy, np.zeros(MEMORY), np.zeros(MEMORY)
        for i in reversed(self.slots):
            alphas[i] = (with_gradient[i] - sy[i] @ alphas) / sy[i, i]
        newest = self.slots[-1] if self.slots else None
        gamma = min(1, with_gradient[-1] ** -0.5) if newest is None else sy[newest, newest] / yy[newest, newest]
        for i in self.slots:
            steps[i] = alphas[i] - (gamma * (with_gradient[MEMORY + i] - yy[i] @ alphas) + steps @ sy[:, i]) / sy[i, i]
        return np.array([*-steps, *gamma * alphas, -gamma], np.float32)


def minimise(v: Vectors, loss: Callable[[], float], spread: Spread) -> Iterator[Trial]:
    """Yield after each call of `loss`, which reads v.x and fills v.gradient. The best point is in v.base.

    It ends by itself only where no step helps any more.
    """
    parts = min(_MOST_PARTS, len(v.x) // _PART_FLOATS + 1)  # fixed, so that sums are the same on any threads
    cuts = np.linspace(0, len(v.x) // LANES, parts + 1).astype(int) * LANES

    def sweep(function: Callable[..., None], argument: Any, *shape: int) -> np.ndarray:
        """Run a kernel over every part, and add up its sums."""
        sums = np.zeros((parts, *shape))
        spread(lambda part: function(v, cuts[part], cuts[part + 1], argument, sums[part]), parts)
        return sums.sum(axis=0)

    def set_direction(shares: Floats) -> None:
        spread(lambda part: mix_direction(v, cuts[part], cuts[part + 1], shares), parts)

    penalty, _, active = sweep(move_point, 0.0, 3)
    objective, curvature, is_first = loss() + penalty, _Curvature(), True
    v.scales[:] = (np.abs(v.gradient) + 1) ** _SCALE_POWER
    yield Trial(objective, int(active), True)
    while True:
        slot = curvature.free_slot()
        with_change, with_gradient = sweep(accept_point, slot, 2, 2 * MEMORY + 1)
        if not is_first:
            yield Trial(objective, int(active), True)
            curvature.add(slot, with_change)
        if not with_gradient[-1] > 1e-20:
            return
        set_direction(curvature.shares(with_gradient))
        length, is_first = 1.0, False
        for _ in range(_MOST_TRIALS):
            penalty, slope, active = sweep(move_point, length, 3)
            if not slope < -1e-9 * abs(objective):
                if not v.l1:  # nothing is left that float32 could show
                    return
                # Weights that stopped at zero can turn a downhill direction uphill. A shorter move stops fewer.
                length /= 2
                continue
            tried = loss() + penalty
            if tried <= objective + _SUFFICIENT_DECREASE * slope:
                break
            yield Trial(tried, int(active), False)
            length *= min(0.5, max(0.1, -slope / (2 * (tried - objective - slope))))  # a parabola's minimum
        else:
            return
        objective = tried
