"""Passes of the online trainer, with a log line for each."""

from cnf.native.team import Team
from cnf.network.batch import Batch
from cnf.optim.folos import damp_common_rows
from cnf.optim.online import OnlineTrainer, sentences_per_step
from cnf.optim.shard import WRONG, new_shard
from cnf.optim.step import SHARDS, Shards
from cnf.system.threads import thread_count
from cnf.training.run import Run
from cnf.training.schedule import schedule_for


def _new_trainer(run: Run, batch: Batch) -> OnlineTrainer:
    learner = run.learner
    per_step = sentences_per_step(batch)
    share_of_data = per_step / (len(batch.sentence_starts) - 1)
    damp_common_rows(learner.unigrams.parameter, run.data.unigrams.counts, share_of_data)
    shards = Shards(*(new_shard(batch, learner, len(run.states.names), per_step) for _ in range(SHARDS)))
    take_steps = run.task.bind_steps(batch, learner, shards)
    return OnlineTrainer(batch, learner, shards, take_steps, run.options, schedule_for(run.design, batch, learner))


def run_online(run: Run) -> None:
    batch = run.pieces()
    trainer = _new_trainer(run, batch)
    try:
        with Team(may_pair=sentences_per_step(batch) > 1 and thread_count(run.threads) > 1) as team:
            while len(trainer.losses) < trainer.passes:
                totals = trainer.make_pass(team, run.progress.advance)
                error_rate = totals[WRONG] / run.task.decisions
                line = f"epoch: {len(trainer.losses):2}  err: {error_rate:.6f}  loss: {trainer.losses[-1]:.2f}"
                if run.dev:
                    trainer.settle()
                run.progress.line(line + run.try_dev())
                if run.is_stale:
                    trainer.wind_down()
    finally:
        trainer.settle()
