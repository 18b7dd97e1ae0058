"""Online steps for a chain with hundreds of states. The loss is -log P(gold) among the paths through the beam."""

from typing import NamedTuple

import numpy as np

from cnf.heads.chain.deltas import ChainWork, chain_backward, copy_gold, lattice_deltas, score_tokens, work_around
from cnf.heads.chain.shared_parts import Parts, add_part_deltas, new_parts, spread_part_deltas
from cnf.labels.states import States
from cnf.native.arrays import Floats2, Ints, Longs, zeros
from cnf.native.kernel import inline, kernel
from cnf.native.primitives import flatten
from cnf.native.team import Member
from cnf.network.batch import Batch, Features
from cnf.network.beam import Beam, narrow, new_beam, new_narrow_lattice, place_of, slot_of
from cnf.network.chain import Choices
from cnf.network.linear import clear_rows, copy_row
from cnf.optim.learner import Learner
from cnf.optim.shard import SENTENCES, TOKENS, Shard
from cnf.optim.step import Shards, StepSettings, take_steps

_PLACE_SHARE = 1 / 16  # of the squared delta that is negligible for a whole token


class BeamWork(NamedTuple):
    chain: ChainWork  # over the places of the beam
    beam: Beam
    parts: Parts
    gold_states: Ints
    deltas: Floats2  # [token, state]
    steps: Floats2  # the same, and what each state gets through its parts


class BeamWorks(NamedTuple):
    """For each shard."""

    first: BeamWork
    second: BeamWork


def new_beam_work(learner: Learner, shard: Shard, states: States, places: int) -> BeamWork:
    tokens = len(shard.origins)
    lattice = new_narrow_lattice(places, tokens)
    beam = new_beam(len(states.names), tokens, places, learner.mask)
    return BeamWork(
        chain=work_around(lattice, learner, zeros(*lattice.pairs.shape)),
        beam=beam,
        parts=new_parts(states),
        gold_states=np.zeros(tokens, np.int32),
        deltas=zeros(*beam.scores.shape),
        steps=zeros(*beam.scores.shape),
    )


@inline
def _narrow_shard(learner: Learner, shard: Shard, work: BeamWork) -> None:
    lattice = work.chain.lattice
    weights = learner.bigrams.parameter.weights
    for sentence in range(shard.sizes[SENTENCES]):
        first, last = shard.starts[sentence], shard.starts[sentence + 1]
        narrow(weights, shard.bigrams, 0, learner.mask, work.gold_states, first, last, work.beam, lattice)
    for t in range(shard.sizes[TOKENS]):
        work.chain.gold[t] = place_of(lattice, t, work.gold_states[t], work.beam.counts[t])


@inline
def _state_deltas(work: BeamWork, t: int, negligible: float) -> None:
    clear_rows(work.deltas, t, t + 1)
    for place in range(work.beam.counts[t]):
        state = work.chain.lattice.states[t, place]
        delta = work.chain.marginals.labels[t, place]
        if delta * delta > negligible * _PLACE_SHARE:
            work.deltas[t, state] = delta
            add_part_deltas(work.parts, state, delta)
    copy_row(work.deltas, t, work.steps, t)
    spread_part_deltas(work.parts, work.steps, t)


@inline
def _list_cells(work: BeamWork, t: int, negligible: float, cells: Features, count: int) -> int:
    """Append the deltas of the transitions into t, and return the new number of cells."""
    states = work.chain.lattice.states
    for i in range(work.beam.counts[t - 1]):
        for j in range(work.beam.counts[t]):
            delta = work.chain.marginals.pairs[t, i, j]
            # Always written, but counted only if it matters: this avoids a branch.
            cells.rows[count] = states[t - 1, i] * work.deltas.shape[1] + states[t, j]
            cells.values[count] = delta
            count += delta * delta > negligible
    return count


@inline
def _transition_deltas(shard: Shard, work: BeamWork, negligible: float) -> None:
    cells = shard.deltas.cells
    count = 0
    for sentence in range(shard.sizes[SENTENCES]):
        first = shard.starts[sentence]
        for t in range(first, shard.starts[sentence + 1]):
            if t > first:
                count = _list_cells(work, t, negligible, cells, count)
            cells.starts[slot_of(shard.bigrams, t) + 1] = count


@inline
def _find_deltas(
    data: Batch, gold: Choices, learner: Learner, shard: Shard, work: BeamWork, settings: StepSettings
) -> None:
    tokens = shard.sizes[TOKENS]
    score_tokens(learner, shard, settings.seed, work.chain.units, work.beam.scores)
    copy_gold(gold, shard, work.gold_states)
    _narrow_shard(learner, shard, work)
    clear_rows(flatten(work.chain.marginals.pairs), 0, tokens)
    lattice_deltas(gold, shard, work.chain, tokens, settings.margin)
    for t in range(tokens):
        _state_deltas(work, t, settings.negligible)
    _transition_deltas(shard, work, settings.negligible)
    chain_backward(learner, shard, work.chain.units, work.deltas, work.steps, settings.negligible)


@kernel
def take_beam_steps(
    data: Batch,
    gold: Choices,
    learner: Learner,
    shards: Shards,
    works: BeamWorks,
    sentences: Longs,
    settings: StepSettings,
    member: Member,
) -> None:
    take_steps(_find_deltas, data, gold, learner, shards, works, sentences, settings, member)
