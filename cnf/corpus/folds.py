"""Hold some sentences out."""

import itertools

import numpy as np

from cnf.corpus.column import read_column
from cnf.corpus.context import document_keys
from cnf.corpus.lists import cut
from cnf.corpus.table import Table
from cnf.errors import DataError, count
from cnf.hashing.keys import keys_of_lines
from cnf.labels.numbering import number_names
from cnf.native.arrays import Doubles, Longs

# Neighbouring sentences share names and topics, so they are held out in runs: the score is then honest.
_RUNS = 10


def _numbers_among_distinct(keys: np.ndarray) -> Longs:
    """Equal keys get one number, in the order of their first appearance."""
    _, firsts, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts)).take(inverse)


def _places_in_runs(keys: np.ndarray, share: float, most_runs: int) -> Doubles:
    """Each sentence's place in its run, from 0 up to 1. Sentences whose `keys` are equal are copies, and share one.

    A model has as good as seen a sentence whose copy it was trained on.
    """
    numbers = _numbers_among_distinct(keys)
    distinct = int(numbers.max()) + 1
    smaller_side = int(distinct * min(share, 1 - share))
    runs = min(most_runs, max(1, smaller_side))  # so that each run has a sentence for either side
    return ((numbers + 0.5) * runs / distinct) % 1


def mark_share(keys: np.ndarray, share: float, most_runs: int = _RUNS) -> np.ndarray:
    """For each sentence, whether it is in the share that is held out."""
    return _places_in_runs(keys, share, most_runs) >= 1 - share


def mark_folds(keys: np.ndarray, folds: int, most_runs: int = _RUNS) -> list[np.ndarray]:
    """The same for each fold."""
    fold_of = (_places_in_runs(keys, 1 / folds, most_runs) * folds).astype(int)
    return [fold_of == number for number in range(folds)]


def sentence_keys(tables: list[Table], layers: int, parts: int) -> np.ndarray:
    """Equal for sentences with the same tokens, whatever their labels, and for those of one document.

    But documents are not kept whole if there are fewer than the `parts` to be made.
    """
    numbers: dict[bytes, int] = {}
    keys = []
    for table in tables:
        hashes = np.zeros((table.tokens, max(1, table.columns - layers)), np.int64)
        for column in range(hashes.shape[1]):
            ids, words = read_column(table, column)
            hashes[:, column] = keys_of_lines(words).take(ids)
        keys.append(number_names((rows.tobytes() for rows in cut(hashes, table.cells.sentence_starts)), numbers))
    opens = np.concatenate([table.opens_document[:-1] for table in tables])
    return document_keys(np.concatenate(keys), opens, fewest=parts)


def _split(tables: list[Table], is_held: np.ndarray, keys: np.ndarray) -> tuple[list[Table], list[Table]]:
    """`is_held` is given for each sentence of all the tables."""
    if is_held.all() or not is_held.any():
        distinct = len(np.unique(keys))
        sentences = count(distinct, "sentence" if distinct == len(keys) else "distinct sentence")
        raise DataError(f"has only {sentences}, too few to hold some out", tables[0].block.file)
    training: list[Table] = []
    held_out: list[Table] = []
    table_ends = np.cumsum([table.sentences for table in tables])
    for table, held in zip(tables, np.split(is_held, table_ends[:-1]), strict=True):
        changes = np.flatnonzero(np.diff(held)) + 1
        for first, last in itertools.pairwise([0, *changes.tolist(), len(held)]):
            side = held_out if held[first] else training
            side.append(table.stretch(first, last))
    return training, held_out


def split_off(tables: list[Table], layers: int, share: float) -> tuple[list[Table], list[Table]]:
    """The sentences to train on, and `share` of them all to score on. The last `layers` columns are labels."""
    keys = sentence_keys(tables, layers, parts=round(1 / min(share, 1 - share)))
    return _split(tables, mark_share(keys, share), keys)


def split_in_folds(tables: list[Table], layers: int, folds: int) -> list[tuple[list[Table], list[Table]]]:
    """For each fold, the sentences of all other folds, and its own."""
    keys = sentence_keys(tables, layers, parts=folds)
    return [_split(tables, is_held, keys) for is_held in mark_folds(keys, folds)]
