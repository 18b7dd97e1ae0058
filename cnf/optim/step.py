"""One online step, but for its head: deal its sentences to two shards, then apply both shards' deltas.

There are always two shards, and each row takes their deltas in the same order. So one thread and two give
the same weights, bit for bit.

Two threads alternate between two phases, and meet between them. In one, each reads any weights and writes
only its own shard. In the other, each reads both shards and writes only its own rows of the weights.
"""

import math
from typing import NamedTuple

from cnf.native.arrays import Longs
from cnf.native.kernel import inline
from cnf.native.team import Member, meet
from cnf.network.batch import Batch
from cnf.network.gates import theta_gradient
from cnf.optim.folos import Penalty, descend, descend_whole, settle_whole
from cnf.optim.rows import settle_rows
from cnf.optim.shard import MATRICES, SLOTS, TOKENS, Learner, Shard, add_sentence, empty_shard

SHARDS = 2


class Shards(NamedTuple):
    first: Shard
    second: Shard


class StepSettings(NamedTuple):
    sentences_per_step: int  # in sentences
    rate: float
    dense_rate: float
    gate_rate: float
    negligible: float  # the ‖delta‖² below which a slot is skipped
    margin: float
    seed: int
    penalty: Penalty


@inline
def shard_of(shards: Shards, number: int) -> Shard:
    return shards.second if number else shards.first


@inline
def _deal(data: Batch, sentences: Longs, learner: Learner, seed: int, number: int, shard: Shard) -> None:
    """Each sentence goes to the shard that has fewer tokens so far."""
    empty_shard(data, learner, shard)
    lead = 0  # of the first shard
    for at in range(len(sentences)):
        sentence = sentences[at]
        size = data.sentence_starts[sentence + 1] - data.sentence_starts[sentence]
        if (lead > 0) == number:
            add_sentence(data, sentence, learner, seed, shard)
        lead += -size if lead > 0 else size


@inline
def begin_step(
    data: Batch, sentences: Longs, learner: Learner, shards: Shards, settings: StepSettings, member: Member
) -> None:
    """Fill the shards, and make all that they will read pay what it owes."""
    for number in range(member.number, SHARDS, member.team_size):
        _deal(data, sentences, learner, settings.seed, number, shard_of(shards, number))
    if settings.penalty.clock:
        meet(member)
        for number in range(SHARDS):
            shard = shard_of(shards, number)
            settle_rows(learner.unigrams, shard.unigrams, shard.sizes[SLOTS], settings.penalty, member)
            settle_rows(learner.bigrams, shard.bigrams, shard.sizes[MATRICES], settings.penalty, member)
        for parameter in (learner.dense, learner.output, learner.head):
            settle_whole(parameter, settings.penalty, member)
        meet(member)


@inline
def _descend_gates(learner: Learner, shard: Shard, rate: float) -> None:
    for gate in range(len(learner.thetas) - 1):
        gradient = theta_gradient(shard.gates, gate)
        learner.theta_squares[gate] += gradient * gradient
        learner.thetas[gate] -= rate * gradient / math.sqrt(learner.theta_squares[gate])


@inline
def end_step(learner: Learner, shards: Shards, settings: StepSettings, member: Member) -> None:
    meet(member)
    queue = shard_of(shards, member.number).queue
    for number in range(SHARDS):
        shard = shard_of(shards, number)
        if shard.sizes[TOKENS]:
            deltas, least = shard.deltas, settings.negligible
            descend(
                learner.unigrams.parameter,
                shard.unigrams,
                shard.sizes[SLOTS],
                deltas.slots,
                settings.rate,
                least,
                member,
                queue,
            )
            descend(
                learner.bigrams.parameter,
                shard.bigrams,
                shard.sizes[MATRICES],
                deltas.pairs,
                settings.rate,
                least,
                member,
                queue,
            )
            descend_whole(learner.dense, deltas.dense, settings.dense_rate, member)
            descend_whole(learner.output, deltas.layer.output, settings.dense_rate, member)
            descend_whole(learner.head, deltas.head, settings.dense_rate, member)
            if member.number == member.team_size - 1:
                _descend_gates(learner, shard, settings.gate_rate)
    meet(member)
