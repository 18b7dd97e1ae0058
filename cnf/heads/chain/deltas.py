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
    marginals: Marginals  # its `pairs` are the shard's deltas of the transitions
    spare: Floats2


def new_chain_work(learner: Learner, shard: Shard, states: int) -> ChainWork:
    tokens = len(shard.origins)
    lattice = new_lattice(states, tokens, shared_transitions=len(shard.deltas.pairs) == 1)
    marginals = new_marginals(lattice)._replace(pairs=shard.deltas.pairs.reshape(lattice.pairs.shape))
    return ChainWork(
        gold=np.zeros(tokens, np.int32),
        units=zeros(tokens, round_up(len(learner.output.weights))),
        lattice=lattice,
        marginals=marginals,
        spare=zeros(*lattice.scores.shape),
    )


@inline
def score_shard(gold: Choices, learner: Learner, shard: Shard, work: ChainWork, seed: int) -> None:
    """Fill the lattice and the gold labels, and clear the deltas of the transitions."""
    tokens = shard.sizes[TOKENS]
    encode_shard(learner, shard)
    unit_seed = ~seed ^ shard.origins[0]  # differs from the seed of the inputs' dropout, and between shards
    score_with_dropout(learner, shard.encoder.sums, tokens, unit_seed, work.units, work.lattice.scores)
    score_pairs(learner.bigrams.parameter.weights, shard.bigrams, 0, tokens, learner.mask, work.lattice)
    for sentence in range(shard.sizes[SENTENCES]):
        first, last = shard.starts[sentence], shard.starts[sentence + 1]
        finish_scores(learner.head.weights, learner.mask, first, last, work.lattice)
    for t in range(tokens):
        work.gold[t] = gold.picks[shard.origins[t]]
    clear_rows(flatten(work.marginals.pairs), 0, shard.sizes[MATRICES])


@inline
def chain_backward(learner: Learner, shard: Shard, work: ChainWork, negligible: float) -> None:
    """From the deltas of the lattice's scores, which stand in `work.marginals`."""
    label_deltas = work.marginals.labels
    sums = shard.encoder.sums
    tokens = shard.sizes[TOKENS]
    for sentence in range(shard.sizes[SENTENCES]):
        first, last = shard.starts[sentence], shard.starts[sentence + 1]
        add_row(label_deltas, first, shard.deltas.head, START)
        add_row(label_deltas, last - 1, shard.deltas.head, END)
    layer_backward(learner.network.layer, label_deltas[:tokens], work.units, sums, shard.deltas.layer)
    for t in range(tokens):
        copy_row(sums, t, shard.deltas.slots, t * learner.network.contexts.channels)
    encoder_backward(learner, shard, negligible)


@inline
def chain_deltas(
    gold: Choices, learner: Learner, shard: Shard, work: ChainWork, seed: int, margin: float, negligible: float
) -> None:
    score_shard(gold, learner, shard, work, seed)
    exponentiate_pairs(work.lattice, shard.sizes[MATRICES], work.marginals)
    for sentence in range(shard.sizes[SENTENCES]):
        first, last = shard.starts[sentence], shard.starts[sentence + 1]
        loss, wrong = sentence_deltas(
            work.lattice, first, last, work.gold, gold.masks, margin, work.marginals, work.spare
        )
        shard.totals[LOSS] += loss
        shard.totals[WRONG] += wrong
        if wrong:
            shard.totals[WRONG_SENTENCES] += 1
    chain_backward(learner, shard, work, negligible)
