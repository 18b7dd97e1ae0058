"""Online steps for a chain."""

from typing import NamedTuple

from cnf.heads.chain.deltas import ChainWork, chain_deltas
from cnf.native.arrays import Longs
from cnf.native.kernel import inline, kernel
from cnf.native.team import Member
from cnf.network.batch import Batch
from cnf.network.chain import Choices
from cnf.optim.learner import Learner
from cnf.optim.shard import Shard
from cnf.optim.step import Shards, StepSettings, take_steps


class ChainWorks(NamedTuple):
    """For each shard."""

    first: ChainWork
    second: ChainWork


@inline
def _find_deltas(
    data: Batch, gold: Choices, learner: Learner, shard: Shard, work: ChainWork, settings: StepSettings
) -> None:
    chain_deltas(gold, learner, shard, work, settings.seed, settings.margin, settings.negligible)


@kernel
def take_chain_steps(
    data: Batch,
    gold: Choices,
    learner: Learner,
    shards: Shards,
    works: ChainWorks,
    sentences: Longs,
    settings: StepSettings,
    member: Member,
) -> None:
    take_steps(_find_deltas, data, gold, learner, shards, works, sentences, settings, member)
