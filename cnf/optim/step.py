"""The online step: deal a few sentences to two shards, let a head find their deltas, and apply those.

There are always two shards, and each row takes their deltas in the same order. So one thread and two give
the same weights, bit for bit.

Two threads alternate between two phases, and meet between them. In one, each reads any weights and writes
only its own shard. In the other, each reads both shards and writes only its own rows of the weights.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from cnf.native.arrays import Longs
from cnf.native.kernel import inline
from cnf.native.team import Member, is_abandoned, meet
from cnf.network.batch import Batch
from cnf.network.gates import theta_gradient
from cnf.optim.folos import Penalty, Queue, descend, descend_cells, descend_whole, settle_whole
from cnf.optim.learner import Learner
from cnf.optim.rows import settle_rows
from cnf.optim.shard import MATRICES, SLOTS, TOKENS, Shard, add_sentence, clear_shard

SHARDS = 2


class Shards(NamedTuple):
    first: Shard
    second: Shard


class StepSettings(NamedTuple):
    sentences_per_step: int
    rate: float
    dense_rate: float
    gate_rate: float
    negligible: float  # the ‖delta‖² below which a slot is skipped
    margin: float
    seed: int
    penalty: Penalty


# A head's inline function (data, gold, learner, shard, its own working space, settings). It fills the shard's deltas.
FindDeltas = Callable[[Batch, Any, Learner, Shard, Any, StepSettings], None]


@inline
def _pick(pair: Any, number: int) -> Any:
    """Of the two shards, or of a head's working space for each."""
    return pair.first if number == 0 else pair.second


@inline
def _deal(data: Batch, sentences: Longs, learner: Learner, seed: int, number: int, shard: Shard) -> None:
    """Fill the shard of this number. Each sentence goes to the shard that has fewer tokens so far."""
    clear_shard(data, learner, shard)
    first_tokens = second_tokens = 0
    for at in range(len(sentences)):
        sentence = sentences[at]
        tokens = data.sentence_starts[sentence + 1] - data.sentence_starts[sentence]
        if first_tokens <= second_tokens:
            receiver = 0
            first_tokens += tokens
        else:
            receiver = 1
            second_tokens += tokens
        if receiver == number:
            add_sentence(data, sentence, learner, seed, shard)


@inline
def _pay_penalties(learner: Learner, shards: Shards, penalty: Penalty, member: Member) -> None:
    """Every row that the shards are about to read pays what it owes."""
    meet(member)
    for number in range(SHARDS):
        shard = _pick(shards, number)
        settle_rows(learner.unigrams, shard.unigrams, shard.sizes[SLOTS], penalty, member)
        settle_rows(learner.bigrams, shard.bigrams, shard.sizes[MATRICES], penalty, member)
    for parameter in (learner.dense, learner.output, learner.head):
        settle_whole(parameter, penalty, member)
    meet(member)


@inline
def _descend_features(learner: Learner, shard: Shard, settings: StepSettings, member: Member, queue: Queue) -> None:
    rate, negligible = settings.rate, settings.negligible
    unigrams, bigrams = learner.unigrams.parameter, learner.bigrams.parameter
    descend(unigrams, shard.unigrams, shard.sizes[SLOTS], shard.deltas.slots, rate, negligible, member, queue)
    if len(shard.deltas.pairs):
        descend(bigrams, shard.bigrams, shard.sizes[MATRICES], shard.deltas.pairs, rate, negligible, member, queue)
    else:
        descend_cells(bigrams, shard.bigrams, shard.sizes[MATRICES], shard.deltas.cells, rate, member)


@inline
def _descend_dense(learner: Learner, shard: Shard, rate: float, member: Member) -> None:
    descend_whole(learner.dense, shard.deltas.dense, rate, member)
    descend_whole(learner.output, shard.deltas.layer.output, rate, member)
    descend_whole(learner.head, shard.deltas.head, rate, member)


@inline
def _descend_gates(learner: Learner, shard: Shard, rate: float) -> None:
    for gate in range(len(learner.thetas) - 1):
        gradient = theta_gradient(shard.gates, gate)
        learner.theta_squares[gate] += gradient * gradient
        learner.thetas[gate] -= rate * gradient / math.sqrt(learner.theta_squares[gate])


@inline
def _apply_deltas(learner: Learner, shards: Shards, settings: StepSettings, member: Member) -> None:
    meet(member)
    queue = _pick(shards, member.number).queue
    owns_gates = member.number == member.team_size - 1
    for number in range(SHARDS):
        shard = _pick(shards, number)
        if shard.sizes[TOKENS]:
            _descend_features(learner, shard, settings, member, queue)
            _descend_dense(learner, shard, settings.dense_rate, member)
            if owns_gates:
                _descend_gates(learner, shard, settings.gate_rate)
    meet(member)


@inline
def take_steps(
    find_deltas: FindDeltas,
    data: Batch,
    gold: Any,
    learner: Learner,
    shards: Shards,
    works: Any,
    sentences: Longs,
    settings: StepSettings,
    member: Member,
) -> None:
    """Train on `sentences`, a few at a time. Each member of the team makes this same call.

    `gold` and `works` are of the head's own types, so each head has a kernel that names them and calls this.
    """
    for at in range(0, len(sentences), settings.sentences_per_step):
        if is_abandoned(member):
            break
        step = sentences[at : at + settings.sentences_per_step]
        for number in range(member.number, SHARDS, member.team_size):
            _deal(data, step, learner, settings.seed, number, _pick(shards, number))
        if settings.penalty.clock:
            _pay_penalties(learner, shards, settings.penalty, member)
        for number in range(member.number, SHARDS, member.team_size):
            shard = _pick(shards, number)
            if shard.sizes[TOKENS]:
                find_deltas(data, gold, learner, shard, _pick(works, number), settings)
        _apply_deltas(learner, shards, settings, member)
