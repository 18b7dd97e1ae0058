import numpy as np
import pytest
from probes import probe_settle

from cnf.native.team import ALONE
from cnf.optim.folos import SQUARES, Penalty, anchored, new_parameter, settle_all

PENALTIES = [(0.3, 0.0), (0.0, 0.7), (0.3, 0.7)]


def shrink(weights, size, l1, l2, substeps=2000):
    """Textbook FOLOS steps, many and small: soft-threshold for L1, divide for L2."""
    for _ in range(substeps):
        weights = np.sign(weights) * np.maximum(0, abs(weights) - l1 * size / substeps) / (1 + l2 * size / substeps)
    return weights


@pytest.mark.parametrize(("l1", "l2"), PENALTIES)
def test_lazy_equals_eager(l1, l2):
    rng = np.random.default_rng(1)
    lazy, eager, squares, clock = new_parameter(6, 32), np.zeros((6, 32)), np.ones((6, 1)), 0.0
    for _ in range(40):
        row, gradient, size = rng.integers(6), rng.normal(size=32), rng.uniform(0.05, 0.3)
        probe_settle(lazy, int(row), Penalty(l1, l2, clock))
        np.testing.assert_allclose(lazy.weights[row], eager[row], atol=2e-4)
        for weights in (lazy.weights, eager):
            weights[row] -= gradient
        lazy.accumulators[row, SQUARES] = squares[row] = squares[row, 0] + rng.random()
        clock += size
        eager = shrink(eager, size / np.sqrt(squares), l1, l2)
    settle_all(lazy, Penalty(l1, l2, clock), ALONE)
    np.testing.assert_allclose(lazy.weights, eager, atol=2e-4)
    assert (lazy.weights == 0).any() == (l1 > 0)


@pytest.mark.parametrize(("l1", "l2"), PENALTIES)
def test_penalties_pull_towards_the_anchors(l1, l2):
    rng = np.random.default_rng(2)
    parameter = new_parameter(3, 16)
    parameter.weights[:] = old = rng.normal(size=(3, 16))
    parameter = anchored(parameter, np.array([0, 3, np.inf]))
    parameter.weights[:2] += (moves := rng.normal(size=(2, 16)))
    settle_all(parameter, Penalty(l1, l2, clock=0.8), ALONE)
    step_sizes = 0.8 / np.sqrt([[1], [4]])
    np.testing.assert_allclose(parameter.weights[:2], old[:2] + shrink(moves, step_sizes, l1, l2), atol=2e-4)
    np.testing.assert_allclose(parameter.weights[2], old[2], atol=1e-6)
