"""--init: how firmly each weight is held, by how much earlier training has told about it.

A feature that fired n times before and fires m times in the new data has the share m / (n + m) of its evidence
there. Each trainer lets a weight move according to that, so a few new sentences are learned through their new and
rare features, and a large new set moves all.
"""

import math
from typing import NamedTuple

import numpy as np

from cnf.model.data import FeatureTable, ModelData
from cnf.native.arrays import Doubles, Floats, Longs, to_floats
from cnf.optim.flat import RowScales
from cnf.optim.folos import anchored
from cnf.optim.learner import Learner

# What one earlier firing adds: to AdaGrad's sum of squares, and to the precision of L-BFGS's prior and MIRA's metric
_SQUARES_PER_FIRING = 8.0
_PRECISION_PER_FIRING = 1.0
_OUTPUT_SQUARES_FOR_NEW_STATES = 100  # a new state has no output weights yet, and could not get them from firm rows
_STRAY_EXAMPLES = 3
_MOST_WEIGHT = 30  # of a new sentence, beside an old one
# A model from CRF++ or of format 1 has no counts. Each of its features is taken to have fired at least this often.
_ASSUMED_FIRINGS = 30


class Experience(NamedTuple):
    """How often each row of a dataset fired in earlier training."""

    unigrams: Doubles
    bigrams: Doubles
    tokens: int

    def beside_new_labels(self, examples: int) -> "Experience":
        """Earlier training says nothing of a new label, which `examples` tokens have.

        A stray example or two is learned by heart. Many must be able to move the common features too.
        """
        share = min(1.0, _STRAY_EXAMPLES / max(1, examples)) ** 3
        return Experience(share * self.unigrams, share * self.bigrams, self.tokens)


def earlier_counts(table: FeatureTable, new_counts: Longs, tokens_per_new_token: float) -> Doubles:
    """Without counts of its own, a feature is taken to have been as common as the new data shows it to be.

    Its first firing there shows nothing, since even the rarest feature that is seen at all has one.
    """
    if len(table.counts) == len(table.keys):
        return to_floats(table.counts).astype(float)
    return np.maximum(_ASSUMED_FIRINGS, (new_counts - 1) * tokens_per_new_token)


def earlier_tokens(old: ModelData) -> int:
    """A corpus yields about as many features as it has tokens, or more."""
    return old.tokens or max(len(old.unigrams.keys), _ASSUMED_FIRINGS)


def _squares(earlier: Doubles | int, new: Longs | int) -> np.ndarray:
    """The earlier squares, divided by the new data's share of the evidence. Infinite where that share is zero."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(np.greater(new, 0), _SQUARES_PER_FIRING * np.divide(earlier * (earlier + new), new), np.inf)


def with_online_experience(learner: Learner, earlier: Experience, new: Experience, has_new_states: bool) -> Learner:
    """The gates stay as they are, since the rows that the new data lacks could not follow them."""
    unigrams = anchored(learner.unigrams.parameter, _squares(earlier.unigrams, new.unigrams))
    bigrams = anchored(learner.bigrams.parameter, _squares(earlier.bigrams, new.bigrams))
    everywhere = _squares(earlier.tokens, new.tokens)
    return learner._replace(
        unigrams=learner.unigrams._replace(parameter=unigrams),
        bigrams=learner.bigrams._replace(parameter=bigrams),
        dense=anchored(learner.dense, everywhere),
        output=anchored(learner.output, _OUTPUT_SQUARES_FOR_NEW_STATES if has_new_states else everywhere),
        head=anchored(learner.head, everywhere),
        theta_squares=np.full_like(learner.theta_squares, np.inf),
    )


def deviations_of(earlier: Experience, new_tokens: int) -> RowScales:
    """How far each row may stray from its old weights: its prior's standard deviation, as a multiple of the usual.

    A few sentences are added in order to be learned, so they count several times, which is to loosen every prior.
    """
    weight = np.clip(math.sqrt(earlier.tokens / new_tokens), 1, _MOST_WEIGHT)

    def deviation(firings: Doubles | int) -> Floats:
        return np.sqrt(weight / (1 + _PRECISION_PER_FIRING * firings)).astype(np.float32)

    return RowScales(deviation(earlier.unigrams), deviation(earlier.bigrams), float(deviation(earlier.tokens)))
