"""The best states for a batch."""

from typing import NamedTuple

import numpy as np

from cnf.heads.weights import Weights, encode_sentence
from cnf.native.arrays import Floats2, Ints, round_up, zeros
from cnf.native.kernel import inline, kernel
from cnf.network.batch import Batch, shares_transitions
from cnf.network.beam import Beam, narrow, new_beam, new_narrow_lattice
from cnf.network.chain import Choices, finish_scores, restrict, score_pairs
from cnf.network.hidden import activate, score_labels
from cnf.network.lattice import Lattice, is_shared, new_lattice, to_states
from cnf.network.network import EncoderWork, new_encoder_work
from cnf.network.viterbi import Trellis, best_path, new_trellis


class DecodingWork(NamedTuple):
    """Room for one sentence."""

    encoder: EncoderWork
    units: Floats2
    beam: Beam  # if it has no places, its scores are the lattice's own
    lattice: Lattice
    trellis: Trellis


def new_decoding_work(weights: Weights, tokens: int, shared_transitions: bool, places: int) -> DecodingWork:
    """With 0 `places` in the beam, the lattice has every state."""
    beam = new_beam(weights.states, tokens, places, weights.mask)
    if places:
        lattice = new_narrow_lattice(places, tokens)
    else:
        lattice = new_lattice(weights.states, tokens, shared_transitions)._replace(scores=beam.scores)
    units = zeros(tokens, round_up(len(weights.network.layer.output)))
    return DecodingWork(new_encoder_work(weights.network, tokens), units, beam, lattice, new_trellis(lattice))


def work_for(weights: Weights, batch: Batch, places: int) -> DecodingWork:
    return new_decoding_work(weights, int(np.diff(batch.sentence_starts).max()), shares_transitions(batch), places)


@inline
def fill_lattice(weights: Weights, batch: Batch, choices: Choices, sentence: int, work: DecodingWork) -> None:
    """Choices need a lattice with every state."""
    first, last = batch.sentence_starts[sentence], batch.sentence_starts[sentence + 1]
    layer = weights.network.layer
    lattice = work.lattice
    encode_sentence(weights, batch, sentence, work.encoder)
    activate(layer, work.encoder.sums, last - first, work.units)
    score_labels(layer, work.encoder.sums, work.units, last - first, work.beam.scores)
    finish_scores(weights.head, weights.mask, 0, last - first, work.beam.scores)
    if len(lattice.states):
        no_gold = choices.picks[:0]
        narrow(weights.bigrams, batch.bigrams, first, weights.mask, no_gold, 0, last - first, work.beam, lattice)
    elif sentence == 0 or not is_shared(lattice):
        score_pairs(weights.bigrams, batch.bigrams, first, last, weights.mask, lattice)
    if len(choices.picks):
        restrict(choices.picks[first:last], choices.masks, lattice, 0)


@inline
def decode_sentences(weights: Weights, batch: Batch, choices: Choices, work: DecodingWork, path: Ints) -> None:
    for sentence in range(len(batch.sentence_starts) - 1):
        fill_lattice(weights, batch, choices, sentence, work)
        first, last = batch.sentence_starts[sentence], batch.sentence_starts[sentence + 1]
        best_path(work.lattice, work.trellis, path[first:last])
        to_states(work.lattice, path[first:last])


@kernel
def decode_batch(weights: Weights, batch: Batch, choices: Choices, work: DecodingWork, path: Ints) -> None:
    """Fill path[token] with the best states."""
    decode_sentences(weights, batch, choices, work, path)


def decode(weights: Weights, batch: Batch, choices: Choices, places: int) -> Ints:
    path = np.empty(batch.sentence_starts[-1], np.int32)
    decode_batch(weights, batch, choices, work_for(weights, batch, places), path)
    return path
