"""The best labels for a batch."""

from typing import NamedTuple

import numpy as np

from cnf.native.arrays import Floats2, Halves2, Ints
from cnf.native.kernel import kernel
from cnf.network.batch import Batch
from cnf.network.chain import Mask, finish_scores, score_pairs
from cnf.network.encoder import sum_rows
from cnf.network.lattice import Lattice, is_shared, new_lattice
from cnf.network.viterbi import Trellis, best_path, new_trellis


class Weights(NamedTuple):
    unigrams: Halves2
    bigrams: Floats2
    ends: Floats2
    mask: Mask


@kernel
def decode_batch(weights: Weights, batch: Batch, lattice: Lattice, trellis: Trellis, labels: Ints) -> None:
    for sentence in range(len(batch.sentence_starts) - 1):
        first, last = batch.sentence_starts[sentence], batch.sentence_starts[sentence + 1]
        sum_rows(weights.unigrams, batch.unigrams, first, last, lattice.scores)
        if sentence == 0 or not is_shared(lattice):
            score_pairs(weights.bigrams, batch.bigrams, first, last, weights.mask, lattice)
        finish_scores(weights.ends, weights.mask, 0, last - first, lattice)
        best_path(lattice, 0, last - first, trellis, labels[first:last])


def decode(weights: Weights, batch: Batch, labels: int, shared_transitions: bool) -> Ints:
    lattice = new_lattice(labels, int(np.diff(batch.sentence_starts).max()), shared_transitions)
    path = np.empty(batch.sentence_starts[-1], np.int32)
    decode_batch(weights, batch, lattice, new_trellis(lattice), path)
    return path
