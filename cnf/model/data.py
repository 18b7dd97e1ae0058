"""Everything that a trained model holds."""

from typing import Any, NamedTuple

import numpy as np

from cnf.features.resources import Resources
from cnf.labels.states import States
from cnf.model.rounding import RoundedRows, as_halves
from cnf.native.arrays import Bytes, Doubles2, Floats2, Halves, Longs, to_floats
from cnf.text.conventions import Conventions


class FeatureTable(NamedTuple):
    """One row for each feature. Gates are already multiplied into the weights."""

    keys: Longs
    weights: np.ndarray | RoundedRows  # float32; rounded for an online model's unigrams, or in format 1 half precision
    texts: Bytes  # each followed by a line feed; tagging never reads them
    counts: Halves  # how often each fired in all training so far, for --init; empty if that is not known
    are_texts_deflated: bool = False

    def rows(self) -> np.ndarray:
        """The weights as kernels take them, in single or half precision."""
        return as_halves(self.weights) if isinstance(self.weights, RoundedRows) else self.weights


class Calibration(NamedTuple):
    """From the model's own scores to probabilities that proved true on held-out sentences.

    A chain multiplies every score by `factor`. A detector multiplies a mention's log odds by it, and adds `shift`.
    """

    factor: float = 1.0
    shift: float = 0.0


class ModelData(NamedTuple):
    template: str
    options: dict[str, Any]
    states: States
    thetas: dict[str, float]  # Σθ of each gate, by line id
    unigrams: FeatureTable  # a row holds a score for each state, then an input for each hidden unit
    bigrams: FeatureTable  # a row holds a matrix [previous state, state]
    dense: Floats2  # such a row for each dimension of each %v line, each %r column, and a constant 1
    output: Floats2  # [hidden unit, state]
    head: Floats2  # a chain's start and end terms, or the detector's row for each length of span
    real_scales: Doubles2  # [(centre, spread), %r column]
    resources: Resources
    charset: str  # of its training data: ascii, utf-8 or other
    is_imported: bool  # from CRF++, whose rules then apply to the template
    calibration: Calibration
    tokens: int  # in all training so far; 0 if that is not known
    conventions: Conventions  # for cutting raw text
    reads_documents: bool  # whether it has learned any feature of %around or %cased


def with_factor_folded_in(model: ModelData) -> ModelData:
    """A linear chain with the same probabilities, whose weights need no calibration."""
    factor = np.float32(model.calibration.factor)
    if factor == 1:
        return model
    return model._replace(
        unigrams=model.unigrams._replace(weights=factor * to_floats(model.unigrams.rows())),
        bigrams=model.bigrams._replace(weights=factor * model.bigrams.rows()),
        dense=factor * model.dense,
        head=factor * model.head,
        calibration=Calibration(),
    )
