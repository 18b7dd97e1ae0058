"""Dense inputs: lines that give each token some numbers, where other lines give it features."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from cnf.features.expander import seen_words
from cnf.features.macros import Reals, WordVector
from cnf.features.reals import read_reals
from cnf.features.resources import Resources
from cnf.features.sources import Sources
from cnf.features.template import Line, Template
from cnf.features.vectors import VectorFinder
from cnf.hashing.index import ABSENT
from cnf.native.arrays import Doubles2, Ints, Ints2


class DenseInput(ABC):
    """The network has a row of weights for each of its `width` numbers."""

    # A batch holds either the numbers themselves or, if this is set, their row in the table of word vectors.
    is_lookup: ClassVar[bool]

    def __init__(self, line: Line, width: int) -> None:
        self.line = line
        (self.macro,) = line.macros
        self.width = width

    @abstractmethod
    def read(self, sources: Sources) -> np.ndarray:
        """[token, number] with NaN where there is none or, for a lookup, each token's row or ABSENT."""


class RealColumns(DenseInput):
    is_lookup = False

    def __init__(self, line: Line) -> None:
        super().__init__(line, line.macros[0].width)

    def read(self, sources: Sources) -> Doubles2:
        return read_reals(sources.table, self.macro.columns, self.macro.row)


class VectorLookup(DenseInput):
    is_lookup = True

    def __init__(self, line: Line, finder: VectorFinder) -> None:
        super().__init__(line, finder.width)
        self._finder = finder

    def read(self, sources: Sources) -> Ints:
        rows = self._finder.rows(sources.column(self.macro.column, self.macro.view).words)
        return np.append(rows, ABSENT).take(seen_words(sources, self.macro))


def dense_inputs(template: Template, resources: Resources) -> list[DenseInput]:
    """In the order of their rows of weights, in which lookups come first."""
    finder = VectorFinder(resources.vectors)
    lookups = [VectorLookup(line, finder) for line in template.lines_with(WordVector)]
    return [*lookups, *(RealColumns(line) for line in template.lines_with(Reals))]


def read_dense(inputs: list[DenseInput], sources: Sources) -> tuple[Ints2, Doubles2]:
    """A batch's `words`, and its `reals` before scaling."""
    tokens = sources.table.tokens
    lookups = [dense for dense in inputs if dense.is_lookup]
    words = np.empty((tokens, len(lookups)), np.int32)
    for column, lookup in enumerate(lookups):
        words[:, column] = lookup.read(sources)
    reals = [dense.read(sources) for dense in inputs if not dense.is_lookup]
    return words, np.hstack(reals) if reals else np.empty((tokens, 0), np.float32)
