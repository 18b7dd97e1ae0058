"""A few sentences on their way forward through the encoder and back, with the weights held still.

Every trainer and both heads use these functions. What comes out is deltas; an optimiser applies them.
"""

from typing import NamedTuple

import numpy as np

from cnf.native.arrays import Doubles, Floats2, Longs, round_up, zeros
from cnf.native.kernel import inline
from cnf.network.batch import Batch, Features, shares_transitions
from cnf.network.fofe import context_deltas
from cnf.network.gates import Gates, new_gates, open_gates
from cnf.network.hidden import LayerDeltas, activate, mask_row, new_layer_deltas, score_labels, start_backward
from cnf.network.lattice import matrix_count
from cnf.network.linear import add_product, clear_rows, copy_row
from cnf.network.network import EncoderWork, encode, fill_inputs, new_encoder_work
from cnf.optim.dropout import OFFSETS, noise_offset
from cnf.optim.folos import Queue, new_queue
from cnf.optim.learner import Learner
from cnf.optim.rows import apply_gates, copy_slots, drop_document_rows, find_gate_deltas

SENTENCES, TOKENS, SLOTS, MATRICES = range(4)  # the cells of Shard.sizes
LOSS, WRONG, WRONG_SENTENCES = range(3)  # the cells of Shard.totals
ALONE_SHARE = 0.5  # of the sentences in a pass are read without their documents, as the tagger may have to
_CELLS = 8  # of each: a whole cache line, which no other thread's shard shares


class Deltas(NamedTuple):
    slots: Floats2
    pairs: Floats2  # of the transitions; empty with a beam,
    cells: Features  # which lists for each matrix the few cells that it saw, and their deltas
    dense: Floats2
    layer: LayerDeltas
    head: Floats2


class Shard(NamedTuple):
    sizes: Longs
    starts: Longs  # of its sentences
    origins: Longs  # each token's place in the data
    unigrams: Features  # with dropout and gates in their values
    bigrams: Features
    gates: Gates
    encoder: EncoderWork
    deltas: Deltas
    totals: Doubles
    queue: Queue  # for the optimiser


def largest_total(sentences: int, totals: Longs) -> int:
    """The largest sum of that many of the differences of `totals`."""
    return int(np.sort(np.diff(totals))[-sentences:].sum())


def _new_features(slots: int, entries: int) -> Features:
    return Features(np.zeros(slots + 1, np.int64), np.zeros(entries, np.int32), zeros(entries))


def _new_deltas(learner: Learner, labels: int, slots: int, matrices: int, cells: int) -> Deltas:
    network = learner.network
    return Deltas(
        slots=zeros(slots, network.dense.shape[1]),
        pairs=zeros(0 if cells else matrices, learner.bigrams.parameter.weights.shape[1]),
        cells=_new_features(matrices, cells),
        dense=zeros(*network.dense.shape),
        layer=new_layer_deltas(network.layer, 0 if cells else labels, round_up(len(network.layer.output))),
        head=zeros(*learner.head.weights.shape),
    )


def new_shard(data: Batch, learner: Learner, labels: int, sentences: int, beam: int = 0) -> Shard:
    """Room for any `sentences` sentences of the data."""
    starts = data.sentence_starts
    channels = learner.network.contexts.channels
    shared = shares_transitions(data)
    tokens = largest_total(sentences, starts)
    slots = tokens * channels
    matrices = matrix_count(tokens, shared)
    unigram_entries = largest_total(sentences, data.unigrams.starts[starts * channels])
    bigram_entries = len(data.bigrams.rows) if shared else largest_total(sentences, data.bigrams.starts[starts])
    return Shard(
        sizes=zeros(_CELLS, dtype=np.int64),
        starts=zeros(sentences + 1, dtype=np.int64),
        origins=zeros(tokens, dtype=np.int64),
        unigrams=_new_features(slots, unigram_entries),
        bigrams=_new_features(matrices, bigram_entries),
        gates=new_gates(learner.thetas),
        encoder=new_encoder_work(learner.network, tokens),
        deltas=_new_deltas(learner, labels, slots, matrices, cells=tokens * beam**2),
        totals=zeros(_CELLS, dtype=np.float64),
        queue=new_queue(max(unigram_entries, bigram_entries), slots),
    )


@inline
def clear_shard(data: Batch, learner: Learner, shard: Shard) -> None:
    for cell in range(len(shard.sizes)):
        shard.sizes[cell] = 0
    if shares_transitions(data):
        copy_slots(learner.bigrams, data.bigrams, 0, 1, shard.bigrams, 0, 0)
        shard.sizes[MATRICES] = 1


@inline
def add_sentence(data: Batch, sentence: int, learner: Learner, seed: int, shard: Shard) -> None:
    first, last = data.sentence_starts[sentence], data.sentence_starts[sentence + 1]
    at = shard.sizes[TOKENS]
    channels = learner.network.contexts.channels
    offset = noise_offset(seed, first)
    copy_slots(
        learner.unigrams, data.unigrams, first * channels, last * channels, shard.unigrams, at * channels, offset
    )
    stands_alone = offset < OFFSETS * ALONE_SHARE
    if stands_alone and len(learner.unigrams.is_from_document):
        drop_document_rows(learner.unigrams, shard.unigrams, at * channels, (at + last - first) * channels)
    if not shares_transitions(data):
        copy_slots(learner.bigrams, data.bigrams, first, last, shard.bigrams, at, offset)
        shard.sizes[MATRICES] += last - first
    for token in range(first, last):
        shard.origins[at] = token
        fill_inputs(learner.network, data, token, shard.encoder.inputs, at)
        if len(learner.input_noise):
            mask_row(shard.encoder.inputs, at, 0, learner.input_noise, noise_offset(seed, token))
        at += 1
    shard.sizes[SENTENCES] += 1
    shard.sizes[TOKENS] = at
    shard.sizes[SLOTS] = at * channels
    shard.starts[shard.sizes[SENTENCES]] = at


@inline
def encode_shard(learner: Learner, shard: Shard) -> None:
    open_gates(learner.thetas, shard.gates)
    apply_gates(learner.unigrams, shard.gates, shard.unigrams, shard.sizes[SLOTS])
    apply_gates(learner.bigrams, shard.gates, shard.bigrams, shard.sizes[MATRICES])
    starts = shard.starts[: shard.sizes[SENTENCES] + 1]
    encode(learner.unigrams.parameter.weights, learner.network, shard.unigrams, starts, shard.encoder)
    start_backward(learner.network.layer, shard.deltas.layer)
    clear_rows(shard.deltas.head, 0, len(shard.deltas.head))


@inline
def score_with_dropout(learner: Learner, sums: Floats2, count: int, seed: int, units: Floats2, scores: Floats2) -> None:
    layer = learner.network.layer
    activate(layer, sums, count, units)
    if len(learner.unit_noise):
        for row in range(count):
            offset = noise_offset(seed, row)
            mask_row(units, row, 0, learner.unit_noise, offset)
            mask_row(sums, row, layer.direct, learner.unit_noise, offset)  # the units' slopes, for the way back
    score_labels(layer, sums, units, count, scores)


@inline
def encoder_backward(learner: Learner, shard: Shard, negligible: float) -> None:
    """From the deltas of the tokens' own slots and of the transitions, find all the rest."""
    network = learner.network
    encoder = shard.encoder
    deltas = shard.deltas
    tokens = shard.sizes[TOKENS]
    for sentence in range(shard.sizes[SENTENCES]):
        context_deltas(network.contexts, shard.starts[sentence], shard.starts[sentence + 1], deltas.slots)
    if len(network.dense):
        for t in range(tokens):
            copy_row(deltas.slots, t * network.contexts.channels, encoder.sums, t)
        clear_rows(deltas.dense, 0, len(deltas.dense))
        add_product(encoder.inputs[:tokens].T, encoder.sums[:tokens], deltas.dense)
    find_gate_deltas(learner.unigrams, shard.gates, shard.unigrams, shard.sizes[SLOTS], deltas.slots, negligible)
    if len(deltas.pairs):
        find_gate_deltas(learner.bigrams, shard.gates, shard.bigrams, shard.sizes[MATRICES], deltas.pairs, negligible)
