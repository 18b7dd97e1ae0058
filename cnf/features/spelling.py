"""%chars: the FOFE codes of a word's characters, as features with values.

Read forwards, character k of n has the weight α^(n-1-k); read backwards, α^k.
"""

from typing import NamedTuple

import numpy as np

from cnf.features.views import code_points, ends_and_lengths
from cnf.native.arrays import Ints, Ints2, Longs, offsets
from cnf.network.batch import Features

FORWARDS, BACKWARDS = ">", "<"


class Spelling(NamedTuple):
    alphabet: bytes  # the distinct characters, each followed by a line feed
    letters: Ints  # the words end to end, as numbers in the alphabet
    starts: Longs  # [words + 1]


def spelling_of(words: str) -> Spelling:
    codes = code_points(words)
    ends, lengths = ends_and_lengths(codes)
    distinct, letters = np.unique(np.delete(codes, ends), return_inverse=True)
    alphabet = "".join(f"{chr(code)}\n" for code in distinct.tolist()).encode()
    return Spelling(alphabet, letters, offsets(lengths))


def character_features(spelling: Spelling, rows: Ints2, direction: str, alpha: float) -> Features:
    """A slot for each word. rows[0] holds the row of each character of the alphabet."""
    lengths = np.diff(spelling.starts)
    places = np.arange(len(spelling.letters)) - np.repeat(spelling.starts[:-1], lengths)
    ages = places if direction == BACKWARDS else np.repeat(lengths, lengths) - 1 - places
    weight_at_age = (alpha ** np.arange(lengths.max())).astype(np.float32)
    return Features(spelling.starts, rows[0].take(spelling.letters), weight_at_age.take(ages))
