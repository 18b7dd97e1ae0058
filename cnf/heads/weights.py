"""A model's weights as the tagging kernels take them."""

from typing import NamedTuple

import numpy as np

from cnf.model.data import ModelData
from cnf.native.arrays import Floats2, Halves2
from cnf.native.kernel import inline
from cnf.network.batch import Batch
from cnf.network.chain import Mask, new_mask
from cnf.network.network import EncoderWork, Network, encode, fill_inputs


class Weights(NamedTuple):
    states: int
    halves: Halves2  # the unigram rows are in one of these two; the other is empty
    floats: Floats2
    network: Network
    bigrams: Floats2
    head: Floats2
    mask: Mask

    @property
    def unigrams(self) -> np.ndarray:
        return self.floats if len(self.floats) else self.halves


def new_weights(model: ModelData, network: Network) -> Weights:
    rows = model.unigrams.rows()
    if rows.dtype == np.uint16:
        halves, floats = rows, np.empty((0, rows.shape[1]), np.float32)
    else:
        halves, floats = np.empty((0, rows.shape[1]), np.uint16), rows
    mask = new_mask(model.states.allowed)
    return Weights(len(model.states.names), halves, floats, network, model.bigrams.rows(), model.head, mask)


@inline
def encode_sentence(weights: Weights, batch: Batch, sentence: int, encoder: EncoderWork) -> None:
    starts = batch.sentence_starts[sentence : sentence + 2]
    for token in range(starts[0], starts[1]):
        fill_inputs(weights.network, batch, token, encoder.inputs, token - starts[0])
    if len(weights.floats):
        encode(weights.floats, weights.network, batch.unigrams, starts, encoder)
    else:
        encode(weights.halves, weights.network, batch.unigrams, starts, encoder)
