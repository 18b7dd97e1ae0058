"""Everything that a trained model holds."""

from typing import Any, NamedTuple

from cnf.native.arrays import Bytes, Floats2, Halves2, Longs


class FeatureTable(NamedTuple):
    """One row for each feature. Gates are already multiplied into the weights."""

    keys: Longs
    weights: Floats2 | Halves2
    texts: Bytes  # each followed by a line feed; tagging never reads them


class ModelData(NamedTuple):
    template: str
    labels: list[str]  # in byte order
    options: dict[str, Any]
    thetas: dict[str, float]  # Σθ of each gate, by line id
    unigrams: FeatureTable  # a row holds a score for each label
    bigrams: FeatureTable  # a row holds a matrix [previous label, label]
    ends: Floats2  # [(start, end), label]
