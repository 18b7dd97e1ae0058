"""One online step: a few sentences are scored with the weights held still, then their rows are updated."""

import math
from typing import NamedTuple

from cnf.native.arrays import Doubles, Floats, Floats2, Ints, Longs
from cnf.native.kernel import kernel, step
from cnf.native.primitives import flatten
from cnf.network.batch import Batch, Features
from cnf.network.chain import END, START, Mask, add_row, finish_scores, score_pairs, sentence_deltas
from cnf.network.fofe import context_deltas
from cnf.network.gates import Gates, open_gates, theta_gradient
from cnf.network.hidden import LayerGradients, activate, mask_row, score_labels, sum_deltas
from cnf.network.lattice import Lattice, is_shared
from cnf.network.linear import add_product, clear_rows
from cnf.network.marginals import Marginals, exponentiate_pairs
from cnf.network.network import Activity, Network, encode, fill_inputs
from cnf.training.dropout import noise_offset
from cnf.training.folos import Parameter, Penalty, descend, descend_whole, settle_whole
from cnf.training.rows import Rows, apply_gates, copy_slots, find_gate_deltas, settle_rows

LOSS, WRONG = 0, 1  # the cells of Workspace.totals


class Learner(NamedTuple):
    unigrams: Rows
    bigrams: Rows
    dense: Parameter
    output: Parameter
    ends: Parameter
    network: Network  # over the weights of `dense` and `output`
    gates: Gates
    gate_squares: Doubles
    mask: Mask
    input_noise: Floats
    unit_noise: Floats


class Deltas(NamedTuple):
    """The derivatives of a step's loss. Those of the transitions are in Workspace.marginals."""

    slots: Floats2
    dense: Floats2
    layer: LayerGradients
    ends: Floats2


class Workspace(NamedTuple):
    # The step's sentences, with dropout and gates in their values
    starts: Longs
    unigrams: Features
    bigrams: Features
    gold: Ints
    # What becomes of them
    activity: Activity
    lattice: Lattice
    marginals: Marginals
    deltas: Deltas
    totals: Doubles


class Pace(NamedTuple):
    rate: float
    dense_rate: float
    gate_rate: float
    negligible: float  # the ‖delta‖² below which a token is skipped
    margin: float
    seed: int
    penalty: Penalty


@step
def _extent(learner: Learner, work: Workspace, sentences: int) -> tuple[int, int, int]:
    """How many tokens, unigram slots and transition matrices the step has."""
    tokens = work.starts[sentences]
    return tokens, tokens * (len(learner.network.contexts) + 1), 1 if is_shared(work.lattice) else tokens


@step
def gather(data: Batch, gold: Ints, sentences: Longs, learner: Learner, work: Workspace, seed: int) -> None:
    """Copy the step's sentences next to each other."""
    at, channels = 0, len(learner.network.contexts) + 1
    for place in range(len(sentences)):
        first, last = data.sentence_starts[sentences[place]], data.sentence_starts[sentences[place] + 1]
        offset = noise_offset(seed, first)
        copy_slots(
            learner.unigrams,
            data.unigrams,
            first * channels,
            last * channels,
            work.unigrams,
            at * channels,
            offset,
        )
        slots = (0, 1, 0) if is_shared(work.lattice) else (first, last, at)
        copy_slots(learner.bigrams, data.bigrams, slots[0], slots[1], work.bigrams, slots[2], offset)
        for token in range(first, last):
            work.gold[at] = gold[token]
            fill_inputs(learner.network, data, token, work.activity.inputs, at)
            if len(learner.input_noise):
                mask_row(work.activity.inputs, at, 0, learner.input_noise, noise_offset(seed, token))
            at += 1
        work.starts[place + 1] = at


@step
def settle(learner: Learner, work: Workspace, sentences: int, penalty: Penalty) -> None:
    """Make all that the step will read pay what it owes."""
    _, slots, matrices = _extent(learner, work, sentences)
    settle_rows(learner.unigrams, work.unigrams, slots, penalty)
    settle_rows(learner.bigrams, work.bigrams, matrices, penalty)
    for parameter in (learner.dense, learner.output, learner.ends):
        settle_whole(parameter, penalty)


@step
def forward(learner: Learner, work: Workspace, sentences: int, seed: int) -> None:
    """Fill the lattice."""
    network, activity = learner.network, work.activity
    tokens, slots, matrices = _extent(learner, work, sentences)
    open_gates(learner.gates)
    apply_gates(learner.unigrams, learner.gates, work.unigrams, slots)
    apply_gates(learner.bigrams, learner.gates, work.bigrams, matrices)
    encode(learner.unigrams.parameter.weights, network, work.unigrams, work.starts[: sentences + 1], activity)
    activate(network.layer, activity.sums, tokens, activity.units)
    for t in range(tokens if len(learner.unit_noise) else 0):
        offset = noise_offset(seed, t)
        mask_row(activity.units, t, 0, learner.unit_noise, offset)
        mask_row(activity.sums, t, network.layer.direct, learner.unit_noise, offset)
    score_labels(network.layer, activity.sums, activity.units, tokens, work.lattice.scores)
    score_pairs(learner.bigrams.parameter.weights, work.bigrams, 0, tokens, learner.mask, work.lattice)


@step
def chain_deltas(learner: Learner, work: Workspace, sentences: int, margin: float) -> None:
    lattice, marginals = work.lattice, work.marginals
    matrices = _extent(learner, work, sentences)[2]
    exponentiate_pairs(lattice, matrices, marginals)
    clear_rows(flatten(marginals.pairs), 0, matrices)
    clear_rows(work.deltas.ends, 0, 2)
    for sentence in range(sentences):
        first, last = work.starts[sentence], work.starts[sentence + 1]
        finish_scores(learner.ends.weights, learner.mask, first, last, lattice)
        loss, wrong = sentence_deltas(lattice, first, last, work.gold, margin, marginals)
        add_row(marginals.labels, first, work.deltas.ends, START)
        add_row(marginals.labels, last - 1, work.deltas.ends, END)
        work.totals[LOSS] += loss
        work.totals[WRONG] += wrong


@step
def backward(learner: Learner, work: Workspace, sentences: int, negligible: float) -> None:
    network, activity, deltas = learner.network, work.activity, work.deltas
    tokens, slots, matrices = _extent(learner, work, sentences)
    channels = len(network.contexts) + 1
    labels = work.marginals.labels[:tokens]
    sum_deltas(network.layer, activity.sums, activity.units, labels, deltas.layer, deltas.slots, channels)
    for sentence in range(sentences):
        context_deltas(network.contexts, work.starts[sentence], work.starts[sentence + 1], deltas.slots)
    if len(network.dense):
        clear_rows(deltas.dense, 0, len(deltas.dense))
        clear_rows(activity.sums, 0, tokens)
        for t in range(tokens):
            add_row(deltas.slots, t * channels, activity.sums, t)
        add_product(activity.inputs[:tokens].T, activity.sums[:tokens], deltas.dense)
    find_gate_deltas(learner.unigrams, learner.gates, work.unigrams, slots, deltas.slots, negligible)
    find_gate_deltas(
        learner.bigrams, learner.gates, work.bigrams, matrices, flatten(work.marginals.pairs), negligible
    )


@step
def _descend_gates(gates: Gates, squares: Doubles, rate: float) -> None:
    for gate in range(len(gates.thetas) - 1):
        gradient = theta_gradient(gates, gate)
        squares[gate] += gradient * gradient
        gates.thetas[gate] -= rate * gradient / math.sqrt(squares[gate])


@step
def apply_deltas(learner: Learner, work: Workspace, sentences: int, pace: Pace) -> None:
    _, slots, matrices = _extent(learner, work, sentences)
    descend(learner.unigrams.parameter, work.unigrams, slots, work.deltas.slots, pace.rate, pace.negligible)
    descend(
        learner.bigrams.parameter,
        work.bigrams,
        matrices,
        flatten(work.marginals.pairs),
        pace.rate,
        pace.negligible,
    )
    descend_whole(learner.dense, work.deltas.dense, pace.dense_rate)
    descend_whole(learner.output, work.deltas.layer.output, pace.dense_rate)
    descend_whole(learner.ends, work.deltas.ends, pace.rate)
    _descend_gates(learner.gates, learner.gate_squares, pace.gate_rate)


@kernel
def take_steps(
    data: Batch, gold: Ints, learner: Learner, work: Workspace, sentences: Longs, size: int, pace: Pace
) -> None:
    """Train on `sentences`, `size` of them a step."""
    for at in range(0, len(sentences), size):
        chosen = sentences[at : at + size]
        gather(data, gold, chosen, learner, work, pace.seed)
        if pace.penalty.clock:
            settle(learner, work, len(chosen), pace.penalty)
        forward(learner, work, len(chosen), ~(pace.seed ^ chosen[0] << 12))
        chain_deltas(learner, work, len(chosen), pace.margin)
        backward(learner, work, len(chosen), pace.negligible)
        apply_deltas(learner, work, len(chosen), pace)
