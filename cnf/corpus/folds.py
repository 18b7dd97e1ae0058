"""Hold some of a file's sentences out."""

import itertools

import numpy as np

from cnf.corpus.table import Table
from cnf.errors import DataError, count

# Neighbouring sentences share names and topics, so they are held out in runs: the score is then honest.
_RUNS = 10


def _split(tables: list[Table], is_held: np.ndarray) -> tuple[list[Table], list[Table]]:
    """`is_held` is given for each sentence of all the tables."""
    training: list[Table] = []
    held_out: list[Table] = []
    table_ends = np.cumsum([table.sentences for table in tables])
    for table, held in zip(tables, np.split(is_held, table_ends[:-1]), strict=True):
        changes = np.flatnonzero(np.diff(held)) + 1
        for first, last in itertools.pairwise([0, *changes.tolist(), len(held)]):
            side = held_out if held[first] else training
            side.append(table.stretch(first, last))
    if not training or not held_out:
        raise DataError(f"has only {count(len(is_held), 'sentence')}, too few to hold some out", tables[0].block.file)
    return training, held_out


def _places(tables: list[Table], share: float) -> np.ndarray:
    """Each sentence's place in its run, from 0 up to 1."""
    sentences = sum(table.sentences for table in tables)
    smaller_side = int(sentences * min(share, 1 - share))
    runs = min(_RUNS, max(1, smaller_side))  # so that each run has a sentence for either side
    middles = np.arange(sentences) + 0.5
    return (middles * runs / sentences) % 1


def split_off(tables: list[Table], share: float) -> tuple[list[Table], list[Table]]:
    """The sentences to train on, and `share` of them all to score on."""
    return _split(tables, _places(tables, share) >= 1 - share)


def fold(tables: list[Table], number: int, folds: int) -> tuple[list[Table], list[Table]]:
    """The sentences of all other folds, and those of this one."""
    fold_of_sentence = (_places(tables, 1 / folds) * folds).astype(int)
    return _split(tables, fold_of_sentence == number)
