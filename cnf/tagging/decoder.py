"""The best states for a batch."""

from typing import NamedTuple

import numpy as np

from cnf.native.arrays import Floats2, Halves2, Ints
from cnf.native.kernel import kernel, step
from cnf.network.batch import Batch
from cnf.network.chain import Mask, finish_scores, score_pairs
from cnf.network.hidden import activate, score_labels
from cnf.network.lattice import Lattice, is_shared, new_lattice
from cnf.network.network import Activity, Network, encode, fill_inputs, new_activity
from cnf.network.viterbi import Trellis, best_path, new_trellis


class Weights(NamedTuple):
    unigrams: Halves2
    network: Network
    bigrams: Floats2
    ends: Floats2
    mask: Mask


@step
def fill_lattice(weights: Weights, batch: Batch, sentence: int, work: Activity, lattice: Lattice) -> None:
    first, last = batch.sentence_starts[sentence], batch.sentence_starts[sentence + 1]
    for token in range(first, last):
        fill_inputs(weights.network, batch, token, work.inputs, token - first)
    encode(
        weights.unigrams,
        weights.network,
        batch.unigrams,
        batch.sentence_starts[sentence : sentence + 2],
        work,
    )
    activate(weights.network.layer, work.sums, last - first, work.units)
    score_labels(weights.network.layer, work.sums, work.units, last - first, lattice.scores)
    if sentence == 0 or not is_shared(lattice):
        score_pairs(weights.bigrams, batch.bigrams, first, last, weights.mask, lattice)
    finish_scores(weights.ends, weights.mask, 0, last - first, lattice)


@kernel
def decode_batch(
    weights: Weights, batch: Batch, work: Activity, lattice: Lattice, trellis: Trellis, path: Ints
) -> None:
    for sentence in range(len(batch.sentence_starts) - 1):
        first, last = batch.sentence_starts[sentence], batch.sentence_starts[sentence + 1]
        fill_lattice(weights, batch, sentence, work, lattice)
        best_path(lattice, 0, last - first, trellis, path[first:last])


def decode(weights: Weights, batch: Batch, states: int, shared_transitions: bool) -> Ints:
    longest = int(np.diff(batch.sentence_starts).max())
    lattice = new_lattice(states, longest, shared_transitions)
    path = np.empty(batch.sentence_starts[-1], np.int32)
    decode_batch(weights, batch, new_activity(weights.network, longest), lattice, new_trellis(lattice), path)
    return path
