"""Averaged one-best MIRA (Crammer and Singer 2003; McDonald, Crammer and Pereira 2005).

For a sentence whose best path is wrong, with D its feature counts less those of the gold path:

    w ← w - τ·D        τ = min(C, (wrong tokens + score(best) - score(gold)) / ‖D‖²)

The mean of w over all n steps is w + Σ_k (k - 1)·τ_k·D_k / n, so only that sum is kept.

Where rows have deviations S, the step is the shortest one when each row is measured in its deviation: D becomes S·D
in the norm, and S²·D in the update.
"""

from typing import NamedTuple

from cnf.heads.chain.deltas import ChainWork, chain_backward, score_shard
from cnf.native.arrays import Doubles, Floats2, Ints, Longs
from cnf.native.kernel import inline, kernel
from cnf.network.batch import Batch, Features
from cnf.network.chain import Choices, count_path
from cnf.network.lattice import path_score
from cnf.network.linear import clear_rows, squared_norm
from cnf.network.viterbi import Trellis, best_path
from cnf.optim.flat import RowScales, Tables, add_gradient, scale_gradient
from cnf.optim.learner import Learner
from cnf.optim.shard import MATRICES, SLOTS, TOKENS, WRONG, WRONG_SENTENCES, Shard, add_sentence, clear_shard

STEPS, CAPPED, LARGEST_VIOLATION = range(3)  # the cells of Mira.statistics


class Mira(NamedTuple):
    cost: float
    deviations: RowScales
    weights: Tables
    corrections: Tables  # Σ (k - 1)·τ·D
    scratch: Tables  # zero between steps
    trellis: Trellis
    path: Ints
    statistics: Doubles


@inline
def _take_norm(features: Features, slots: int, gradient: Floats2) -> float:
    """‖gradient‖² over the rows of these features, which it leaves zero."""
    total = 0.0
    for entry in range(features.starts[slots]):
        total += squared_norm(gradient, features.rows[entry])
        clear_rows(gradient, features.rows[entry], features.rows[entry] + 1)
    return total


@inline
def _gradient_norm(shard: Shard, scratch: Tables) -> float:
    """‖D‖². A row may fire at several tokens, so D is first summed in `scratch`."""
    add_gradient(shard, 1.0, scratch)
    norm = _take_norm(shard.unigrams, shard.sizes[SLOTS], scratch.unigrams)
    norm += _take_norm(shard.bigrams, shard.sizes[MATRICES], scratch.bigrams)
    for row in range(len(scratch.dense)):
        norm += squared_norm(scratch.dense, row)
    clear_rows(scratch.dense, 0, len(scratch.dense))
    return norm


@inline
def _update(learner: Learner, shard: Shard, work: ChainWork, mira: Mira, violation: float) -> None:
    size = shard.sizes[TOKENS]
    clear_rows(work.marginals.labels, 0, size)
    count_path(work.lattice, 0, size, mira.path, 1.0, work.marginals)
    count_path(work.lattice, 0, size, work.gold, -1.0, work.marginals)
    chain_backward(learner, shard, work.units, work.marginals.labels, work.marginals.labels, 0.0)
    scale_gradient(shard, mira.deviations)
    norm = _gradient_norm(shard, mira.scratch)
    scale_gradient(shard, mira.deviations)
    if norm > 0:
        tau = min(mira.cost, violation / norm)
        add_gradient(shard, -tau, mira.weights)
        add_gradient(shard, tau * mira.statistics[STEPS], mira.corrections)
        if tau == mira.cost:
            mira.statistics[CAPPED] += 1
        mira.statistics[LARGEST_VIOLATION] = max(mira.statistics[LARGEST_VIOLATION], violation)


@kernel
def take_mira_steps(
    data: Batch, gold: Choices, learner: Learner, shard: Shard, work: ChainWork, mira: Mira, sentences: Longs
) -> None:
    """One update for each of `sentences` whose best path is wrong."""
    for at in range(len(sentences)):
        clear_shard(data, learner, shard)
        add_sentence(data, sentences[at], learner, 0, shard)
        score_shard(gold, learner, shard, work, 0)
        size = shard.sizes[TOKENS]
        best_path(work.lattice, mira.trellis, mira.path[:size])
        wrong = 0
        for t in range(size):
            if mira.path[t] != work.gold[t]:
                wrong += 1
        if wrong:
            lead = path_score(work.lattice, 0, size, mira.path) - path_score(work.lattice, 0, size, work.gold)
            _update(learner, shard, work, mira, wrong + lead)
            shard.totals[WRONG] += wrong
            shard.totals[WRONG_SENTENCES] += 1
        mira.statistics[STEPS] += 1
