"""Passes of the online trainer, with a log line for each."""

import numpy as np

from cnf.native.arrays import Longs
from cnf.native.team import Team
from cnf.optim.folos import damp_common_rows
from cnf.optim.online import OnlineTrainer, sentences_per_step
from cnf.optim.shard import WRONG, new_shard
from cnf.optim.step import SHARDS, Shards
from cnf.system.threads import thread_count
from cnf.training.experience import Experience, with_online_experience
from cnf.training.passes import PassTrainer
from cnf.training.run import Run
from cnf.training.watcher import Iteration


class OnlinePasses(PassTrainer):
    def __init__(self, run: Run) -> None:
        self._run = run
        batch = run.pieces
        if experience := run.experience:
            new = Experience(run.data.unigrams.counts, run.data.bigrams.counts, run.data.gold.tokens)
            run.learner = with_online_experience(run.learner, experience, new, run.has_new_states)
        learner = run.learner
        per_step = sentences_per_step(batch)
        share_of_data = per_step / (len(batch.sentence_starts) - 1)
        damp_common_rows(learner.unigrams.parameter, run.data.unigrams.counts, share_of_data)
        states = len(run.states.names)
        shards = Shards(*(new_shard(batch, learner, states, per_step, run.options.beam or 0) for _ in range(SHARDS)))
        take_steps = run.task.bind_steps(batch, learner, shards)
        self._trainer = OnlineTrainer(batch, learner, shards, take_steps, run.options, run.schedule())
        self._team = Team(may_pair=per_step > 1 and thread_count(run.threads) > 1)

    @property
    def passes_made(self) -> int:
        return len(self._trainer.losses)

    @property
    def passes_left(self) -> int:
        return self._trainer.passes - self.passes_made

    def make_pass(self, order: Longs) -> None:
        run = self._run
        totals = self._trainer.make_pass(order, self._team, run.progress.advance)
        share_of_data = np.diff(run.pieces.sentence_starts).take(order).sum() / run.data.gold.tokens
        error_rate = totals[WRONG] / (run.task.decisions * share_of_data)
        line = f"epoch: {self.passes_made:2}  err: {error_rate:.6f}  loss: {self._trainer.losses[-1]:.2f}"
        if run.scores_each_pass:
            self.settle()
        run.progress.line(line + run.try_dev())
        run.watcher.hear(Iteration(self.passes_made, self._trainer.losses[-1]), run.model)
        if run.is_stale:
            self._trainer.wind_down()

    def settle(self) -> None:
        self._trainer.settle()

    def close(self) -> None:
        self._team.close()
        super().close()
