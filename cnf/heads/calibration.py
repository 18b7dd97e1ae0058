"""Fit a model's probabilities to how often its spans proved right on held-out sentences."""

import math
from collections.abc import Callable

import numpy as np

from cnf.model.data import Calibration
from cnf.native.arrays import Floats

_LARGEST_LOG_FACTOR = math.log(100)
_LONGEST_MOVE = 1.5  # of the log factor, from one try to the next
_CLOSE_ENOUGH = 0.03  # in log odds: under 0.008 in probability, and far less near 1
_MOST_TRIES = 10
_USUAL_SLOPE = 1.5  # of the log odds by the log factor; only the first move relies on it
# Platt's fit is pulled towards changing nothing, as if by this much evidence. It matters only with few mentions.
_PRIOR_PRECISION = np.diag([4.0, 0.5])
_NEWTON_ITERATIONS = 25
_SUREST = 1e-7  # how near to 0 or 1 a float32 probability can be told from it


def log_odds(probability: np.ndarray | float) -> np.ndarray:
    held = np.clip(np.asarray(probability, float), _SUREST, 1 - _SUREST)
    return np.log(held / (1 - held))


def from_log_odds(odds: np.ndarray | float) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -np.asarray(odds)))


def calibrated(probabilities: np.ndarray | float, calibration: Calibration) -> np.ndarray:
    return from_log_odds(calibration.factor * log_odds(probabilities) + calibration.shift)


def match_precision(probabilities_at: Callable[[float], Floats], is_right: np.ndarray) -> float:
    """The factor at which the spans' mean probability is the share of them that are right, by the secant method.

    That share counts half a span more as wrong and half as right, so that a few spans never prove certainty.
    """
    wanted = log_odds((np.count_nonzero(is_right) + 0.5) / (len(is_right) + 1))

    def excess_at(log_factor: float) -> float:
        return float(log_odds(probabilities_at(math.exp(log_factor)).mean(dtype=float)) - wanted)

    log_factor = 0.0
    excess = excess_at(log_factor)
    slope = _USUAL_SLOPE
    for _ in range(_MOST_TRIES):
        move = np.clip(-excess / slope, -_LONGEST_MOVE, _LONGEST_MOVE)
        if abs(excess) < _CLOSE_ENOUGH or abs(log_factor + move) > _LARGEST_LOG_FACTOR:
            break
        log_factor += move
        previous, excess = excess, excess_at(log_factor)
        if (excess - previous) / move > 0:
            slope = (excess - previous) / move
    return math.exp(log_factor)


def fit_log_odds(probabilities: Floats, is_right: np.ndarray) -> Calibration:
    """Platt (1999): logistic regression from each span's log odds to whether it is right, by Newton's method."""
    inputs = np.column_stack([log_odds(probabilities), np.ones(len(probabilities))])
    unchanged = np.array(Calibration())
    weights = np.zeros(2)  # from here, where the loss curves most, no move overshoots
    for _ in range(_NEWTON_ITERATIONS):
        fitted = from_log_odds(inputs @ weights)
        gradient = inputs.T @ (fitted - is_right) + _PRIOR_PRECISION @ (weights - unchanged)
        hessian = inputs.T * (fitted * (1 - fitted)) @ inputs + _PRIOR_PRECISION
        weights -= np.linalg.solve(hessian, gradient)
    factor, shift = weights.tolist()
    return Calibration(max(factor, math.exp(-_LARGEST_LOG_FACTOR)), shift)
