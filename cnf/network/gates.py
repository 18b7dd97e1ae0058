"""Line gates: every weight that a template line owns is multiplied by σ(Σθ), summed over its macros.

The θ of one gate all get the same gradient, so only their sum is kept.
"""

import math
from typing import NamedTuple

import numpy as np

from cnf.native.arrays import LANES, Doubles, Floats, Floats2, Ints, zeros
from cnf.native.kernel import inline
from cnf.native.primitives import broadcast, lane_sum, load, store
from cnf.network.batch import Features
from cnf.network.linear import add_to, row_products


class Gates(NamedTuple):
    """The gates during one step. The last, with θ = inf, stands wide open for the rows that have none."""

    openings: Floats  # σ(θ)
    deltas: Floats2  # [gate, lane]; their sum is the derivative of the loss by log σ(θ)


def new_gates(thetas: Doubles) -> Gates:
    return Gates(zeros(len(thetas)), zeros(len(thetas), LANES))


def openings(thetas: Doubles) -> Floats:
    """σ(θ), in a form that cannot overflow."""
    return np.exp(-np.logaddexp(0, -thetas)).astype(np.float32)


@inline
def open_gates(thetas: Doubles, gates: Gates) -> None:
    for gate in range(len(thetas)):
        gates.openings[gate] = 1 / (1 + math.exp(-thetas[gate]))
        store(gates.deltas, (gate, 0), broadcast(0))


@inline
def add_gate_deltas(weights: Floats2, gate_of: Ints, gated: Features, slot: int, deltas: Floats2, gates: Gates) -> None:
    """Each entry adds value·(row · delta). The values of `gated` include the gate."""
    for entry in range(gated.starts[slot], gated.starts[slot + 1]):
        row = gated.rows[entry]
        products = gated.values[entry] * row_products(deltas, slot, weights, row)
        add_to(gates.deltas, gate_of[row], 0, products)


@inline
def theta_gradient(gates: Gates, gate: int) -> float:
    """d log σ(θ) / dθ = 1 - σ(θ)"""
    return lane_sum(load(gates.deltas, (gate, 0))) * (1 - gates.openings[gate])
