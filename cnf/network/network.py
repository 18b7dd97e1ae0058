"""The encoder's parts put together: each token's sum over its rows, its contexts and its dense inputs."""

from typing import NamedTuple

import numpy as np

from cnf.native.arrays import LANES, Floats2, Halves2, Longs, round_up, zeros
from cnf.native.kernel import inline
from cnf.native.primitives import broadcast, load, store
from cnf.network.batch import Batch, Features
from cnf.network.encoder import sum_rows
from cnf.network.fofe import Contexts, add_contexts
from cnf.network.hidden import Layer
from cnf.network.linear import add_product


class Network(NamedTuple):
    """All that leads to label scores, but for the unigram rows, whose precision varies."""

    contexts: Contexts
    vectors: Halves2
    dense: Floats2  # [input, lane of a row]
    layer: Layer


class EncoderWork(NamedTuple):
    """Working space, with a row for each token."""

    inputs: Floats2  # the dense inputs, and a constant 1 if there are hidden units
    sums: Floats2


def new_encoder_work(network: Network, tokens: int) -> EncoderWork:
    inputs, width = network.dense.shape
    return EncoderWork(zeros(tokens, round_up(inputs)), zeros(tokens, width))


@inline
def fill_inputs(network: Network, batch: Batch, token: int, inputs: Floats2, row: int) -> None:
    """Fill inputs[row]: the token's word vectors, zeros for a word with none; its encoder's vector; its %r columns."""
    size = network.vectors.shape[1]
    at = 0
    for line in range(batch.words.shape[1]):
        word = batch.words[token, line]
        for lane in range(0, size, LANES):
            store(inputs, (row, at + lane), load(network.vectors, (word, lane)) if word >= 0 else broadcast(0))
        at += size
    for lane in range(0, batch.vectors.shape[1], LANES):
        store(inputs, (row, at + lane), load(batch.vectors, (token, lane)))
    at += batch.vectors.shape[1]
    for column in range(batch.reals.shape[1]):
        inputs[row, at + column] = batch.reals[token, column]


@inline
def encode(rows: np.ndarray, network: Network, features: Features, starts: Longs, work: EncoderWork) -> None:
    """Fill the sums of the sentences between `starts`, whose dense inputs are in place."""
    first, last = starts[0], starts[len(starts) - 1]
    sum_rows(rows, features, first, last, network.contexts.channels, work.sums)
    for sentence in range(len(starts) - 1):
        start = starts[sentence]
        add_contexts(rows, features, network.contexts, start, starts[sentence + 1], work.sums, start - first)
    if len(network.layer.output):  # the last input is the hidden units' bias
        for t in range(last - first):
            work.inputs[t, len(network.dense) - 1] = 1
    if len(network.dense):
        add_product(work.inputs, network.dense, work.sums[: last - first])
