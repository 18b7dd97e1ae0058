"""Everything that a trained model holds."""

from typing import Any, NamedTuple

import numpy as np

from cnf.labels.states import States
from cnf.native.arrays import Bytes, Doubles2, Floats2, Halves2, Ints, Longs


class FeatureTable(NamedTuple):
    """One row for each feature. Gates are already multiplied into the weights."""

    keys: Longs
    weights: np.ndarray  # float32, or half precision for the unigrams of an online model
    texts: Bytes  # each followed by a line feed; tagging never reads them


class WordVectors(NamedTuple):
    keys: Longs
    rows: Ints  # each key's row in the table
    table: Halves2


class Resources(NamedTuple):
    """What the template draws on, so that tagging needs no other file."""

    phrases: dict[str, Bytes]  # by the name in the template
    vectors: WordVectors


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


def no_vectors() -> WordVectors:
    return WordVectors(np.empty(0, np.int64), np.empty(0, np.int32), np.empty((0, 0), np.uint16))
