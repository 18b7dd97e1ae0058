"""A shard's deltas under the chain's loss, -log P(gold)."""

from typing import NamedTuple

import numpy as np

from cnf.native.arrays import Floats2, Ints, round_up, zeros
from cnf.native.kernel import inline
from cnf.native.primitives import flatten
from cnf.network.chain import END, START, Choices, finish_scores, score_pairs, sentence_deltas
from cnf.network.hidden import layer_backward
from cnf.network.lattice import Lattice, new_lattice
from cnf.network.linear import add_row, clear_rows, copy_row
from cnf.network.marginals import Marginals, exponentiate_pairs, new_marginals
from cnf.optim.learner import Learner
from cnf.optim.shard import (
    LOSS,
    MATRICES,
    SENTENCES,
    TOKENS,
    WRONG,
    WRONG_SENTENCES,
    Shard,
    encode_shard,
    encoder_backward,
    score_with_dropout,
)


class ChainWork(NamedTuple):
    gold: Ints
    units: Floats2
    lattice: Lattice
    marginals: Marginals  # its `pairs` are the deltas of the transitions
    spare: Floats2


def work_around(lattice: Lattice, learner: Learner, pair_deltas: Floats2) -> ChainWork:
    tokens = len(lattice.scores)
    return ChainWork(
        gold=np.zeros(tokens, np.int32),
        units=zeros(tokens, round_up(len(learner.output.weights))),
        lattice=lattice,
        marginals=new_marginals(lattice)._replace(pairs=pair_deltas.reshape(lattice.pairs.shape)),
        spare=zeros(*lattice.scores.shape),
    )


def new_chain_work(learner: Learner, shard: Shard, states: int) -> ChainWork:
    lattice = new_lattice(states, len(shard.origins), shared_transitions=len(shard.deltas.pairs) == 1)
    return work_around(lattice, learner, shard.deltas.pairs)


@inline
def score_tokens(learner: Learner, shard: Shard, seed: int, units: Floats2, scores: Floats2) -> None:
    encode_shard(learner, shard)
    unit_seed = ~seed ^ shard.origins[0]  # differs from the seed of the inputs' dropout, and between shards
    score_with_dropout(learner, shard.encoder.sums, shard.sizes[TOKENS], unit_seed, units, scores)
    for sentence in range(shard.sizes[SENTENCES]):
        finish_scores(learner.head.weights, learner.mask, shard.starts[sentence], shard.starts[sentence + 1], scores)


@inline
def copy_gold(gold: Choices, shard: Shard, out: Ints) -> None:
    for t in range(shard.sizes[TOKENS]):
        out[t] = gold.picks[shard.origins[t]]


@inline
def score_shard(gold: Choices, learner: Learner, shard: Shard, work: ChainWork, seed: int) -> None:
    """Fill the lattice and the gold labels, and clear the deltas of the transitions."""
    score_tokens(learner, shard, seed, work.units, work.lattice.scores)
    score_pairs(learner.bigrams.parameter.weights, shard.bigrams, 0, shard.sizes[TOKENS], learner.mask, work.lattice)
    copy_gold(gold, shard, work.gold)
    clear_rows(flatten(work.marginals.pairs), 0, shard.sizes[MATRICES])


@inline
def lattice_deltas(gold: Choices, shard: Shard, work: ChainWork, matrices: int, margin: float) -> None:
    """Leave the deltas of the lattice's scores in `work.marginals`, and add to the shard's totals."""
    exponentiate_pairs(work.lattice, matrices, work.marginals)
    for sentence in range(shard.sizes[SENTENCES]):
        first, last = shard.starts[sentence], shard.starts[sentence + 1]
        loss, wrong = sentence_deltas(
            work.lattice, first, last, work.gold, gold.masks, margin, work.marginals, work.spare
        )
        shard.totals[LOSS] += loss
        shard.totals[WRONG] += wrong
        if wrong:
            shard.totals[WRONG_SENTENCES] += 1


@inline
def chain_backward(
    learner: Learner, shard: Shard, units: Floats2, label_deltas: Floats2, steps: Floats2, negligible: float
) -> None:
    """From the deltas of the states' scores. `layer_backward` says what `steps` are."""
    sums = shard.encoder.sums
    tokens = shard.sizes[TOKENS]
    for sentence in range(shard.sizes[SENTENCES]):
        first, last = shard.starts[sentence], shard.starts[sentence + 1]
        add_row(steps, first, shard.deltas.head, START)
        add_row(steps, last - 1, shard.deltas.head, END)
    layer_backward(learner.network.layer, label_deltas[:tokens], steps, units, sums, shard.deltas.layer)
    for t in range(tokens):
        copy_row(sums, t, shard.deltas.slots, t * learner.network.contexts.channels)
    encoder_backward(learner, shard, negligible)


@inline
def chain_deltas(
    gold: Choices, learner: Learner, shard: Shard, work: ChainWork, seed: int, margin: float, negligible: float
) -> None:
    score_shard(gold, learner, shard, work, seed)
    lattice_deltas(gold, shard, work, shard.sizes[MATRICES], margin)
    chain_backward(learner, shard, work.units, work.marginals.labels, work.marginals.labels, negligible)
