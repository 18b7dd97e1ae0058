"""%v: word vectors, as a model keeps them and finds them."""

import functools
import unicodedata
from typing import NamedTuple

import numpy as np

from cnf.hashing.index import ABSENT, Index, find_keys, keys_of, new_index
from cnf.hashing.keys import keys_of_lines
from cnf.native.arrays import Floats2, Halves2, Ints, Longs, round_up, to_halves, zeros
from cnf.system.encoding import to_bytes, to_str

LENGTH = 4  # of every vector; it decides how fast their weights learn beside the other features
_ROWS_AT_ONCE = 1 << 14


class WordVectors(NamedTuple):
    keys: Longs
    rows: Ints  # each key's row in the table
    table: Halves2


def no_vectors() -> WordVectors:
    return WordVectors(np.empty(0, np.int64), np.empty(0, np.int32), np.empty((0, 0), np.uint16))


def _lower(words: bytes) -> bytes:
    return to_bytes(unicodedata.normalize("NFC", to_str(words)).lower())


def keep_vectors(words: list[bytes], vectors: Floats2) -> WordVectors:
    """Centre the vectors and give each the same length, so that files of any scale train alike.

    A word is also found under its lower-case form, unless that has a vector of its own.
    """
    size = vectors.shape[1]
    centre = vectors.mean(axis=0, dtype=np.float64) if len(words) > 1 else 0
    table = zeros(len(words), round_up(size), dtype=np.uint16)
    for at in range(0, len(words), _ROWS_AT_ONCE):
        part = vectors[at : at + _ROWS_AT_ONCE] - centre
        lengths = np.linalg.norm(part, axis=1, keepdims=True)
        table[at : at + _ROWS_AT_ONCE, :size] = to_halves(LENGTH * part / np.where(lengths, lengths, 1))
    text = b"\n".join(words) + b"\n"
    keys = keys_of_lines(text + _lower(text))
    index = new_index(len(keys))
    firsts = np.unique(find_keys(index, keys, learning=True), return_index=True)[1]
    rows = firsts % len(words)  # the lower-case forms follow the words, in the same order
    return WordVectors(keys_of(index), rows.astype(np.int32), table)


class VectorFinder:
    def __init__(self, vectors: WordVectors) -> None:
        self._vectors = vectors
        self.width = vectors.table.shape[1]

    @functools.cached_property
    def _index(self) -> Index:
        return new_index(len(self._vectors.keys), self._vectors.keys)

    @functools.cached_property
    def _rows(self) -> Ints:
        """By number in the index. ABSENT, which is -1, finds itself at the end."""
        return np.append(self._vectors.rows, np.int32(ABSENT))

    def rows(self, words: bytes) -> Ints:
        """The row of each word as it is written, or else in lower case, or else ABSENT."""
        exact, lowered = find_keys(self._index, keys_of_lines(words + _lower(words))).reshape(2, -1)
        return self._rows.take(np.where(exact == ABSENT, lowered, exact))
