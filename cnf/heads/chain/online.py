"""Online steps for a chain."""

from cnf.heads.chain.deltas import ChainWork, chain_deltas
from cnf.native.arrays import Longs
from cnf.native.kernel import kernel
from cnf.native.team import Member, is_abandoned
from cnf.network.batch import Batch
from cnf.network.chain import Choices
from cnf.optim.shard import TOKENS, Learner
from cnf.optim.step import SHARDS, Shards, StepSettings, begin_step, end_step, shard_of


@kernel
def take_chain_steps(
    data: Batch,
    gold: Choices,
    learner: Learner,
    shards: Shards,
    first_work: ChainWork,
    second_work: ChainWork,
    sentences: Longs,
    settings: StepSettings,
    member: Member,
) -> None:
    """Train on `sentences`, in steps of settings.sentences_per_step. Each member of the team makes this same call."""
    for at in range(0, len(sentences), settings.sentences_per_step):
        if is_abandoned(member):
            break
        begin_step(data, sentences[at : at + settings.sentences_per_step], learner, shards, settings, member)
        for number in range(member.number, SHARDS, member.team_size):
            shard, work = shard_of(shards, number), second_work if number else first_work
            if shard.sizes[TOKENS]:
                chain_deltas(gold, learner, shard, work, settings.seed, settings.margin, settings.negligible)
        end_step(learner, shards, settings, member)
