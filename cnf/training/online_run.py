"""Passes of the online trainer, with a log line for each."""

from collections.abc import Callable
from typing import Any

from cnf.heads.chain.task import ChainTask
from cnf.native.team import Team
from cnf.network.batch import Batch
from cnf.optim.folos import damp_common_rows
from cnf.optim.online import OnlineTrainer, sentences_per_step
from cnf.optim.shard import WRONG, new_shard
from cnf.optim.step import Shards
from cnf.system.threads import thread_count
from cnf.training.session import Session


def bind_steps(session: Session, batch: Batch, shards: Shards) -> Callable[..., Any]:
    """Only the head in use is imported, and so compiled."""
    learner, task = session.learner, session.task
    if isinstance(task, ChainTask):
        from cnf.heads.chain.deltas import new_chain_work
        from cnf.heads.chain.online import ChainWorks, take_chain_steps

        chains = (new_chain_work(learner, shard, len(task.states.names)) for shard in shards)
        return take_chain_steps.bind(batch, task.gold, learner, shards, ChainWorks(*chains))
    from cnf.heads.detector.online import MentionWorks, new_mention_work, take_span_steps

    spans = (new_mention_work(batch, learner, shard) for shard in shards)
    return take_span_steps.bind(batch, task.gold, learner, shards, MentionWorks(*spans))


def run_online(session: Session) -> None:
    learner, task, batch = session.learner, session.task, session.pieces()
    size = sentences_per_step(batch)
    damp_common_rows(learner.unigrams.parameter, session.data.unigrams.counts, size / (len(batch.sentence_starts) - 1))
    shards = Shards(*(new_shard(batch, learner, len(task.states.names), size) for _ in Shards._fields))
    trainer = OnlineTrainer(batch, learner, shards, bind_steps(session, batch, shards), session.options)
    try:
        with Team(may_pair=size > 1 and thread_count(session.threads) > 1) as team:
            while len(trainer.losses) < trainer.passes:
                error = trainer.make_pass(team, session.progress.advance)[WRONG] / task.decisions
                line = f"epoch: {len(trainer.losses):2}  err: {error:.6f}  loss: {trainer.losses[-1]:.2f}"
                if session.dev:
                    trainer.settle()
                session.progress.line(line + session.try_dev())
                if session.is_stale:
                    trainer.wind_down()
    finally:
        trainer.settle()
