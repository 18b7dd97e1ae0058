"""Dense inputs: the numbers that each token gets from %v lines, a pretrained encoder and %r lines."""

from typing import NamedTuple

import numpy as np

from cnf.features.expander import seen_words
from cnf.features.macros import Reals, WordVector
from cnf.features.reals import fit_scales, read_reals, scaled
from cnf.features.resources import Resources
from cnf.features.sources import Sources
from cnf.features.template import Template
from cnf.features.vectors import VectorFinder
from cnf.hashing.index import ABSENT
from cnf.native.arrays import Doubles2, Halves2, Ints2, to_floats, to_halves

# The root mean square of an encoder's numbers, as the network gets them
ENCODER_SPREAD = 0.35
_ROWS_AT_ONCE = 1 << 12


class DenseInput(NamedTuple):
    """The network has a row of weights for each of its `width` numbers."""

    name: str  # its line, as the template has it
    width: int
    is_scaled: bool  # by what training found, which the model keeps


def dense_inputs(template: Template, resources: Resources) -> list[DenseInput]:
    """In the order of their rows of weights."""
    lookups = [
        DenseInput(line.text, resources.vectors.table.shape[1], False) for line in template.lines_with(WordVector)
    ]
    encoder = [DenseInput("(encoder)", resources.encoder.width, True)] if resources.encoder.name else []
    reals = [DenseInput(line.text, line.macros[0].width, True) for line in template.lines_with(Reals)]
    return [*lookups, *encoder, *reals]


class Dense(NamedTuple):
    """A batch's fields of the same names."""

    words: Ints2
    vectors: Halves2
    reals: Doubles2  # NaN where there is none, until they are scaled


class DenseReader:
    def __init__(self, template: Template, resources: Resources) -> None:
        self._finder = VectorFinder(resources.vectors)
        self._lookups = template.macros(WordVector)
        self._reals = template.macros(Reals)
        self._has_encoder = bool(resources.encoder.name)

    def read(self, sources: Sources) -> Dense:
        table = sources.table
        words = np.empty((table.tokens, len(self._lookups)), np.int32)
        for column, macro in enumerate(self._lookups):
            rows = self._finder.rows(sources.column(macro.column, macro.view).words)
            words[:, column] = np.append(rows, ABSENT).take(seen_words(sources, macro))
        vectors = table.vectors if self._has_encoder else np.empty((table.tokens, 0), np.uint16)
        assert vectors is not None  # pretrained/windows.py has seen the table
        reals = [read_reals(table, macro.columns, macro.row) for macro in self._reals]
        return Dense(words, vectors, np.hstack(reals) if reals else np.empty((table.tokens, 0), np.float32))


def fit_dense_scales(dense: Dense) -> Doubles2:
    """[(centre, spread), number], for the encoder's numbers and then the %r columns."""
    sample = to_floats(dense.vectors[:: 1 + len(dense.vectors) // (4 * _ROWS_AT_ONCE)])
    spreads = sample.std(axis=0, dtype=float)
    of_vectors = [sample.mean(axis=0, dtype=float), np.where(spreads > 0, spreads, 1) / ENCODER_SPREAD]
    return np.hstack([of_vectors, fit_scales(dense.reals)])


def scaled_dense(dense: Dense, scales: Doubles2, in_place: bool = False) -> Dense:
    width = dense.vectors.shape[1]
    centres, spreads = scales[:, :width].astype(np.float32)
    vectors = dense.vectors if in_place else np.empty_like(dense.vectors)
    for first in range(0, len(vectors) if width else 0, _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        vectors[rows] = to_halves((to_floats(dense.vectors[rows]) - centres) / spreads)
    return Dense(dense.words, vectors, scaled(dense.reals, scales[:, width:]))
