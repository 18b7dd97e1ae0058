"""One online step: a few sentences are scored with the weights held still, then their rows are updated."""

import math
from typing import NamedTuple

from cnf.native.arrays import Doubles, Floats2, Ints, Longs
from cnf.native.kernel import kernel, step
from cnf.native.primitives import flatten, prefetch
from cnf.network.batch import Batch, Features, value_of
from cnf.network.chain import END, START, Mask, finish_scores, score_pairs, sentence_deltas
from cnf.network.encoder import prefetch_row, sum_rows
from cnf.network.gates import Gates, add_gate_deltas, open_gates, theta_gradient
from cnf.network.lattice import Lattice, is_shared
from cnf.network.linear import clear_rows, squared_norm
from cnf.network.marginals import Marginals, exponentiate_pairs
from cnf.training.folos import Parameter, Penalty, descend, descend_row, settle_row

LOSS, WRONG = 0, 1  # the cells of Workspace.totals


class Learner(NamedTuple):
    unigrams: Parameter
    bigrams: Parameter
    ends: Parameter
    unigram_gates: Ints  # each row's gate
    bigram_gates: Ints
    gates: Gates
    gate_squares: Doubles
    mask: Mask


class Workspace(NamedTuple):
    batch: Batch  # the step's sentences, with their gates as values
    gold: Ints
    lattice: Lattice
    marginals: Marginals
    totals: Doubles


class Pace(NamedTuple):
    rate: float
    gate_rate: float
    negligible: float  # the ‖delta‖² below which a token is skipped
    margin: float
    penalty: Penalty


@step
def _copy_slots(
    source: Features, first: int, last: int, target: Features, slot: int, owner: Parameter, gate_of: Ints
) -> None:
    shift = target.starts[slot] - source.starts[first]
    for at in range(first, last):
        target.starts[slot + at - first + 1] = source.starts[at + 1] + shift
    for entry in range(source.starts[first], source.starts[last]):
        row = source.rows[entry]
        target.rows[entry + shift], target.values[entry + shift] = row, value_of(source, entry)
        prefetch_row(owner.weights, row)
        prefetch(owner.ledger, (row, 0))
        prefetch(gate_of, row)


@step
def gather(data: Batch, gold: Ints, sentences: Longs, learner: Learner, work: Workspace) -> None:
    """Copy the step's sentences next to each other, and start fetching their rows."""
    batch, token = work.batch, 0
    for at in range(len(sentences)):
        first, last = data.sentence_starts[sentences[at]], data.sentence_starts[sentences[at] + 1]
        _copy_slots(
            data.unigrams, first, last, batch.unigrams, token, learner.unigrams, learner.unigram_gates
        )
        if not is_shared(work.lattice):
            _copy_slots(
                data.bigrams, first, last, batch.bigrams, token, learner.bigrams, learner.bigram_gates
            )
        for t in range(first, last):
            work.gold[token + t - first] = gold[t]
        token += last - first
        batch.sentence_starts[at + 1] = token
    if is_shared(work.lattice):
        _copy_slots(data.bigrams, 0, 1, batch.bigrams, 0, learner.bigrams, learner.bigram_gates)


@step
def _ready_rows(
    owner: Parameter, gate_of: Ints, gates: Gates, features: Features, slots: int, penalty: Penalty
) -> None:
    """Make the rows pay what they owe, and put their gates into the values."""
    if penalty.clock:
        for entry in range(features.starts[slots]):
            settle_row(owner, features.rows[entry], penalty)
    if len(gates.thetas) > 1:
        for entry in range(features.starts[slots]):
            features.values[entry] *= gates.openings[gate_of[features.rows[entry]]]


@step
def find_deltas(learner: Learner, sentences: int, work: Workspace, pace: Pace) -> None:
    batch, lattice, gates, penalty = work.batch, work.lattice, learner.gates, pace.penalty
    tokens = batch.sentence_starts[sentences]
    matrices = 1 if is_shared(lattice) else tokens
    open_gates(gates)
    _ready_rows(learner.unigrams, learner.unigram_gates, gates, batch.unigrams, tokens, penalty)
    _ready_rows(learner.bigrams, learner.bigram_gates, gates, batch.bigrams, matrices, penalty)
    settle_row(learner.ends, START, penalty)
    settle_row(learner.ends, END, penalty)

    sum_rows(learner.unigrams.weights, batch.unigrams, 0, tokens, lattice.scores)
    score_pairs(learner.bigrams.weights, batch.bigrams, 0, tokens, learner.mask, lattice)
    exponentiate_pairs(lattice, matrices, work.marginals)
    clear_rows(flatten(work.marginals.pairs), 0, matrices)
    for sentence in range(sentences):
        first, last = batch.sentence_starts[sentence], batch.sentence_starts[sentence + 1]
        finish_scores(learner.ends.weights, learner.mask, first, last, lattice)
        loss, wrong = sentence_deltas(lattice, first, last, work.gold, pace.margin, work.marginals)
        work.totals[LOSS] += loss
        work.totals[WRONG] += wrong


@step
def _gate_deltas(
    owner: Parameter,
    gate_of: Ints,
    features: Features,
    slots: int,
    deltas: Floats2,
    gates: Gates,
    negligible: float,
) -> None:
    for slot in range(slots):
        if squared_norm(deltas, slot) > negligible:
            add_gate_deltas(owner.weights, gate_of, features, slot, deltas, gates)


@step
def _descend_gates(gates: Gates, squares: Doubles, rate: float) -> None:
    for gate in range(len(gates.thetas) - 1):
        gradient = theta_gradient(gates, gate)
        squares[gate] += gradient * gradient
        gates.thetas[gate] -= rate * gradient / math.sqrt(squares[gate])


@step
def _descend_end(ends: Parameter, side: int, deltas: Floats2, token: int, rate: float) -> None:
    descend_row(ends, side, deltas, token, squared_norm(deltas, token), 1.0, rate)


@step
def apply_deltas(learner: Learner, sentences: int, work: Workspace, pace: Pace) -> None:
    batch, gates, least = work.batch, learner.gates, pace.negligible
    deltas, pair_deltas = work.marginals.labels, flatten(work.marginals.pairs)
    tokens = batch.sentence_starts[sentences]
    matrices = 1 if is_shared(work.lattice) else tokens
    if len(gates.thetas) > 1:
        _gate_deltas(learner.unigrams, learner.unigram_gates, batch.unigrams, tokens, deltas, gates, least)
        _gate_deltas(
            learner.bigrams, learner.bigram_gates, batch.bigrams, matrices, pair_deltas, gates, least
        )
        _descend_gates(gates, learner.gate_squares, pace.gate_rate)
    descend(learner.unigrams, batch.unigrams, tokens, deltas, pace.rate, least)
    descend(learner.bigrams, batch.bigrams, matrices, pair_deltas, pace.rate, least)
    for sentence in range(sentences):
        _descend_end(learner.ends, START, deltas, batch.sentence_starts[sentence], pace.rate)
        _descend_end(learner.ends, END, deltas, batch.sentence_starts[sentence + 1] - 1, pace.rate)


@kernel
def take_steps(
    data: Batch, gold: Ints, learner: Learner, work: Workspace, sentences: Longs, size: int, pace: Pace
) -> None:
    """Train on `sentences`, `size` of them a step."""
    for at in range(0, len(sentences), size):
        chosen = sentences[at : at + size]
        gather(data, gold, chosen, learner, work)
        find_deltas(learner, len(chosen), work, pace)
        apply_deltas(learner, len(chosen), work, pace)
