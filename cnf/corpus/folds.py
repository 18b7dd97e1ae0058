"""Hold some of a file's sentences out."""

import itertools

import numpy as np

from cnf.corpus.table import Table
from cnf.errors import DataError, count

# Neighbouring sentences share names and topics, so they are held out in runs: the score is then honest.
_RUNS = 10


def _split(tables: list[Table], is_held: np.ndarray) -> tuple[list[Table], list[Table]]:
    sides: tuple[list[Table], list[Table]] = [], []
    for table, held in zip(tables, np.split(is_held, np.cumsum([table.sentences for table in tables])), strict=False):
        cuts = [0, *(np.flatnonzero(np.diff(held)) + 1).tolist(), len(held)]
        for first, last in itertools.pairwise(cuts):
            sides[int(held[first])].append(table.stretch(first, last))
    if not all(sides):
        raise DataError(f"has only {count(len(is_held), 'sentence')}, too few to hold some out", tables[0].block.file)
    return sides


def _places(tables: list[Table], share: float) -> np.ndarray:
    """Each sentence's place in its run, from 0 up to 1."""
    sentences = sum(table.sentences for table in tables)
    runs = min(_RUNS, max(1, int(sentences * min(share, 1 - share))))
    return (np.arange(sentences) + 0.5) * runs / sentences % 1


def split_off(tables: list[Table], share: float) -> tuple[list[Table], list[Table]]:
    """The sentences to train on, and `share` of them all to score on."""
    return _split(tables, _places(tables, share) >= 1 - share)


def fold(tables: list[Table], number: int, folds: int) -> tuple[list[Table], list[Table]]:
    return _split(tables, (_places(tables, 1 / folds) * folds).astype(int) == number)
