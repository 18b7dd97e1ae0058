"""--init: how firmly each weight is held, by how much earlier training has told about it.

A feature that fired n times before and fires m times in the new data has the share m / (n + m) of its evidence
there. Each trainer lets a weight move according to that, so a few new sentences are learned through their new and
rare features, and a large new set moves all.
"""

from typing import NamedTuple

import numpy as np

from cnf.model.data import FeatureTable, ModelData
from cnf.native.arrays import Doubles, Floats, Longs, to_floats
from cnf.optim.flat import RowScales
from cnf.optim.folos import anchored
from cnf.optim.learner import Learner

# What one earlier firing adds: to AdaGrad's sum of squares, and to the precision of L-BFGS's prior and MIRA's metric
_SQUARES_PER_FIRING = 1.0
_PRECISION_PER_FIRING = 1.0
# A model from CRF++ or of format 1 has no counts. Each of its features is taken to have fired this often.
_ASSUMED_FIRINGS = 30


class Experience(NamedTuple):
    """How often each row of a dataset fired in earlier training."""

    unigrams: Doubles
    bigrams: Doubles
    tokens: int


def earlier_counts(table: FeatureTable) -> Doubles:
    if len(table.counts) == len(table.keys):
        return to_floats(table.counts).astype(float)
    return np.full(len(table.keys), float(_ASSUMED_FIRINGS))


def earlier_tokens(old: ModelData) -> int:
    """A corpus yields about as many features as it has tokens, or more."""
    return old.tokens or max(len(old.unigrams.keys), _ASSUMED_FIRINGS)


def _squares(earlier: Doubles | int, new: Longs | int) -> np.ndarray:
    """The earlier squares, divided by the new data's share of the evidence. Infinite where that share is zero."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(np.greater(new, 0), _SQUARES_PER_FIRING * np.divide(earlier * (earlier + new), new), np.inf)


def with_online_experience(learner: Learner, earlier: Experience, new: Experience) -> Learner:
    """The gates stay as they are, since the rows that the new data lacks could not follow them."""
    unigrams = anchored(learner.unigrams.parameter, _squares(earlier.unigrams, new.unigrams))
    bigrams = anchored(learner.bigrams.parameter, _squares(earlier.bigrams, new.bigrams))
    everywhere = _squares(earlier.tokens, new.tokens)
    return learner._replace(
        unigrams=learner.unigrams._replace(parameter=unigrams),
        bigrams=learner.bigrams._replace(parameter=bigrams),
        dense=anchored(learner.dense, everywhere),
        output=anchored(learner.output, everywhere),
        head=anchored(learner.head, everywhere),
        theta_squares=np.full_like(learner.theta_squares, np.inf),
    )


def _deviation(earlier: Doubles | int) -> Floats:
    return np.power(1 + _PRECISION_PER_FIRING * earlier, -0.5).astype(np.float32)


def deviations_of(earlier: Experience) -> RowScales:
    """How far each row may stray from its old weights, beside a new feature's row: a prior's standard deviation."""
    return RowScales(_deviation(earlier.unigrams), _deviation(earlier.bigrams), float(_deviation(earlier.tokens)))
