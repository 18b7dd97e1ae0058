"""%v: word vectors, as a model keeps them and finds them."""

import unicodedata

import numpy as np

from cnf.hashing.index import ABSENT, find_keys, keys_of, new_index
from cnf.hashing.keys import keys_of_lines
from cnf.model.data import WordVectors
from cnf.native.arrays import Floats2, Ints, round_up, to_halves, zeros
from cnf.system.encoding import to_bytes, to_str

LENGTH = 4  # of every vector; it decides how fast their weights learn beside the other features
_ROWS_AT_ONCE = 1 << 14


def _lower(words: bytes) -> bytes:
    return to_bytes(unicodedata.normalize("NFC", to_str(words)).lower())


def keep_vectors(words: list[bytes], vectors: Floats2) -> WordVectors:
    """Centre the vectors and give each the same length, so that files of any scale train alike.

    A word is also found under its lower-case form, unless that has a vector of its own.
    """
    centre = vectors.mean(axis=0, dtype=np.float64) if len(words) > 1 else 0
    table = zeros(len(words), round_up(vectors.shape[1]), dtype=np.uint16)
    for at in range(0, len(words), _ROWS_AT_ONCE):
        part = vectors[at : at + _ROWS_AT_ONCE] - centre
        lengths = np.linalg.norm(part, axis=1, keepdims=True)
        table[at : at + _ROWS_AT_ONCE, : vectors.shape[1]] = to_halves(LENGTH * part / np.where(lengths, lengths, 1))
    text = b"\n".join(words) + b"\n"
    keys = keys_of_lines(text + _lower(text))
    index = new_index(len(keys))
    firsts = np.unique(find_keys(index, keys, learning=True), return_index=True)[1]
    return WordVectors(keys_of(index), (firsts % len(words)).astype(np.int32), table)


class VectorFinder:
    def __init__(self, vectors: WordVectors) -> None:
        self._index = new_index(len(vectors.keys), vectors.keys)
        self._rows = np.append(vectors.rows, np.int32(ABSENT))

    def rows(self, words: bytes) -> Ints:
        """The row of each word as it is written, or else in lower case, or else ABSENT."""
        exact, lowered = find_keys(self._index, keys_of_lines(words + _lower(words))).reshape(2, -1)
        return self._rows.take(np.where(exact == ABSENT, lowered, exact))
