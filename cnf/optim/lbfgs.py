"""L-BFGS (Nocedal 1980), and for an L1 penalty its orthant-wise form, OWL-QN (Andrew and Gao 2007).

It minimises loss(x) + l1·Σ|x| + l2·Σx²/2 and sees nothing of the model. Its time goes into reading long
vectors, so the history is kept in half precision, the two-loop recursion runs on dot products alone, and
each kernel does all it can in one sweep. The first guess at the inverse Hessian is γ·diag(scales):
the loss curves most along the weights whose first gradient is large, so those take shorter steps.
"""

from collections.abc import Callable, Generator, Iterator
from typing import Any, NamedTuple

import numpy as np

from cnf.native.arrays import LANES, Doubles, Doubles2, Floats, Halves2, zeros
from cnf.native.kernel import inline, kernel
from cnf.native.primitives import Vector, broadcast, lane_sum, load, maximum, minimum, sign, store

MEMORY = 8
_SCALE_POWER = -0.3  # scales = (|first gradient| + 1) to this power
_STRETCH = 1024  # floats that stay in the first cache while every vector of the history passes over them
_MOST_PARTS = 16
_PART_FLOATS = 1 << 17
_SUFFICIENT_DECREASE = 1e-4  # Armijo's condition: the share of the predicted decrease that a step must achieve
_MOST_TRIALS = 20  # in one line search
_SHORTEST_RETRY, _LONGEST_RETRY = 0.1, 0.5  # as shares of a length that failed
_VANISHED_GRADIENT = 1e-20  # as a squared norm
_VISIBLE_DECREASE = 1e-9  # as a share of the objective; float32 weights cannot show less

# Dot products and shares have a cell for each vector of the history, and then one for the steepest gradient g.
_GRADIENT = 2 * MEMORY
_WITH_CHANGE, _WITH_GRADIENT = range(2)  # the rows of the dot products
_PENALTY, _SLOPE, _ACTIVE = range(3)  # the sums of `move_point`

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
    is_zero = 1 - side * side  # 1 or 0, since lanes cannot branch
    clipped = maximum(minimum(smooth, v.l1), -v.l1)
    return smooth + v.l1 * side - is_zero * clipped


@inline
def _record_step(v: Vectors, start: int, end: int, slot: int) -> float:
    """Store s and y, move `base` to x, and leave g in `direction`. Returns g·(scales∘g)."""
    total = broadcast(0)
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
    return lane_sum(total)


@inline
def _add_history_dots(v: Vectors, start: int, end: int, slot: int, dots: Doubles2) -> None:
    for row in range(2 * MEMORY):
        is_change = row >= MEMORY
        with_change = with_gradient = broadcast(0)
        for at in range(start, end, LANES):
            vector = load(v.history, (row, at)) * (load(v.scales, at) if is_change else broadcast(1))
            with_change += vector * load(v.history, (MEMORY + slot, at))
            with_gradient += vector * load(v.direction, at)
        dots[_WITH_CHANGE, row] += lane_sum(with_change)
        dots[_WITH_GRADIENT, row] += lane_sum(with_gradient)


@kernel
def accept_point(v: Vectors, first: int, last: int, slot: int, dots: Doubles2) -> None:
    """Move `base` to x, put that step into the history, and find the dot products that the recursion needs.

    These are each vector of the history with the new y and with the steepest gradient g, and g with itself.
    For two gradient-like vectors the product is weighted by `scales`.
    """
    for start in range(first, last, _STRETCH):
        end = min(start + _STRETCH, last)
        dots[_WITH_GRADIENT, _GRADIENT] += _record_step(v, start, end, slot)
        _add_history_dots(v, start, end, slot, dots)


@kernel
def mix_direction(v: Vectors, first: int, last: int, shares: Floats) -> None:
    """direction = Σ shares·s + scales∘(Σ shares·y + shares[-1]·g), less what would climb along an axis."""
    for at in range(first, last, LANES):
        steepest = _steepest(v, at)
        of_steps = broadcast(0)
        changes = shares[_GRADIENT] * steepest
        for row in range(MEMORY):
            of_steps += shares[row] * load(v.history, (row, at))
            changes += shares[MEMORY + row] * load(v.history, (MEMORY + row, at))
        direction = of_steps + load(v.scales, at) * changes
        if v.l1:  # only a weight at zero must leave it downhill
            side = sign(load(v.base, at))
            is_nonzero = side * side
            downhill = 0 - sign(direction) * sign(steepest)  # 1 if so, else 0 or -1
            direction *= maximum(is_nonzero, downhill)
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
                keeps_side = minimum(1 + sign(x) * sign(base), 1)  # 0 where x has crossed zero, else 1
                x *= keeps_side
            store(v.x, at, x)
            penalty += x * (v.l1 * sign(x) + 0.5 * v.l2 * x)
            slope += _steepest(v, at) * (x - base)
            active += sign(x) * sign(x)
        sums[_PENALTY] += lane_sum(penalty)
        sums[_SLOPE] += lane_sum(slope)
        sums[_ACTIVE] += lane_sum(active)


def new_vectors(x: Floats, gradient: Floats, l1: float, l2: float) -> Vectors:
    size = len(x)
    base = zeros(size)
    base[:] = x
    return Vectors(
        x=x,
        gradient=gradient,
        base=base,
        smooth=zeros(size),
        direction=zeros(size),
        scales=zeros(size),
        history=zeros(2 * MEMORY, size, dtype=np.uint16),
        l1=l1,
        l2=l2,
    )


class _Sweeps:
    """Runs each kernel over the whole of the vectors, in fixed parts, so that sums are the same on any threads."""

    def __init__(self, v: Vectors, spread: Spread) -> None:
        self.vectors = v
        self._spread = spread
        self._parts = min(_MOST_PARTS, len(v.x) // _PART_FLOATS + 1)
        self._cuts = np.linspace(0, len(v.x) // LANES, self._parts + 1).astype(int) * LANES

    def _part_of(self, part: int) -> tuple[Vectors, int, int]:
        """The first arguments of each kernel."""
        return self.vectors, self._cuts[part], self._cuts[part + 1]

    def accept_point(self, slot: int) -> Doubles2:
        """Returns the dot products with the new y, and those with g."""
        dots = np.zeros((self._parts, 2, _GRADIENT + 1))
        self._spread(lambda part: accept_point(*self._part_of(part), slot, dots[part]), self._parts)
        return dots.sum(axis=0)

    def mix_direction(self, shares: Floats) -> None:
        self._spread(lambda part: mix_direction(*self._part_of(part), shares), self._parts)

    def move_point(self, length: float) -> Doubles:
        """Returns the penalty, the slope and the number of active weights."""
        sums = np.zeros((self._parts, 3))
        self._spread(lambda part: move_point(*self._part_of(part), length, sums[part]), self._parts)
        return sums.sum(axis=0)


class _Curvature:
    """The dot products of the history, by slot."""

    def __init__(self) -> None:
        self.slots: list[int] = []  # in use, oldest first
        self._sy = np.zeros((MEMORY, MEMORY))  # s_i·y_j
        self._yy = np.zeros((MEMORY, MEMORY))  # y_i·(scales∘y_j)

    def free_slot(self) -> int:
        if len(self.slots) == MEMORY:
            return self.slots.pop(0)
        return min(set(range(MEMORY)) - set(self.slots))

    def add(self, slot: int, with_change: Doubles) -> None:
        """The slot stays free unless the objective curves upwards along its step."""
        self._sy[:, slot] = with_change[:MEMORY]
        self._yy[:, slot] = self._yy[slot] = with_change[MEMORY : 2 * MEMORY]
        if self._sy[slot, slot] > 0 and self._yy[slot, slot] > 0:
            self.slots.append(slot)

    def _gamma(self, with_gradient: Doubles) -> float:
        """s·y / y·y of the newest step. With no history, what keeps the step's scaled length within 1."""
        if not self.slots:
            return min(1, with_gradient[_GRADIENT] ** -0.5)
        newest = self.slots[-1]
        return self._sy[newest, newest] / self._yy[newest, newest]

    def shares(self, with_gradient: Doubles) -> Floats:
        """The two-loop recursion, with each vector as its shares of the history and the gradient.

        q = g - Σ alphas·y        r = γ·scales∘q + Σ s_shares·s        direction = -r
        """
        sy, yy = self._sy, self._yy
        alphas = np.zeros(MEMORY)
        for i in reversed(self.slots):
            s_dot_q = with_gradient[i] - sy[i] @ alphas
            alphas[i] = s_dot_q / sy[i, i]
        gamma = self._gamma(with_gradient)
        s_shares = np.zeros(MEMORY)
        for i in self.slots:
            y_dot_q = with_gradient[MEMORY + i] - yy[i] @ alphas
            y_dot_r = gamma * y_dot_q + s_shares @ sy[:, i]
            s_shares[i] = alphas[i] - y_dot_r / sy[i, i]
        return np.concatenate([-s_shares, gamma * alphas, [-gamma]]).astype(np.float32)


def _search_line(sweeps: _Sweeps, loss: Callable[[], float], objective: float) -> Generator[Trial, None, Trial | None]:
    """Backtrack along the direction. Yields the trials that fail, and returns the one that succeeds, if any."""
    length = 1.0
    for _ in range(_MOST_TRIALS):
        penalty, slope, active = sweeps.move_point(length)
        is_downhill = slope < -_VISIBLE_DECREASE * abs(objective)
        if not is_downhill:
            if not sweeps.vectors.l1:
                return None
            # Weights that stopped at zero can turn a downhill direction uphill. A shorter move stops fewer.
            length /= 2
            continue
        tried = loss() + penalty
        if tried <= objective + _SUFFICIENT_DECREASE * slope:
            return Trial(tried, int(active), accepted=True)
        yield Trial(tried, int(active), accepted=False)
        parabola_minimum = -slope / (2 * (tried - objective - slope))
        length *= min(_LONGEST_RETRY, max(_SHORTEST_RETRY, parabola_minimum))
    return None


def minimise(v: Vectors, loss: Callable[[], float], spread: Spread) -> Iterator[Trial]:
    """Yield after each call of `loss`, which reads v.x and fills v.gradient. The best point is in v.base.

    It ends by itself only where no step helps any more.
    """
    sweeps = _Sweeps(v, spread)
    curvature = _Curvature()
    penalty, _, active = sweeps.move_point(0.0)
    objective = loss() + penalty
    v.scales[:] = (np.abs(v.gradient) + 1) ** _SCALE_POWER
    yield Trial(objective, int(active), accepted=True)
    _, with_gradient = sweeps.accept_point(curvature.free_slot())  # no step led here, so the slot stays free
    while with_gradient[_GRADIENT] > _VANISHED_GRADIENT:
        sweeps.mix_direction(curvature.shares(with_gradient))
        trial = yield from _search_line(sweeps, loss, objective)
        if trial is None:
            return
        objective = trial.objective
        slot = curvature.free_slot()
        with_change, with_gradient = sweeps.accept_point(slot)
        yield trial
        curvature.add(slot, with_change)
