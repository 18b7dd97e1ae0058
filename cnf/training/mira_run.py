"""Passes of MIRA, with CRF++'s log."""

import numpy as np

from cnf.heads.chain.deltas import new_chain_work
from cnf.heads.chain.mira import CAPPED, LARGEST_VIOLATION, STEPS, Mira, take_mira_steps
from cnf.native.arrays import Longs
from cnf.network.viterbi import new_trellis
from cnf.optim.flat import NO_SCALES, flattened, new_tables
from cnf.optim.online import ROUND_TOKENS, pass_seed, shuffle
from cnf.optim.shard import WRONG, new_shard
from cnf.training.crfpp_run import error_rates, gold_of, log_settings
from cnf.training.experience import deviations_of
from cnf.training.passes import PassTrainer
from cnf.training.run import Run
from cnf.training.watcher import Iteration

DEFAULT_PASSES = 20


class MiraPasses(PassTrainer):
    """The steps move one copy of the weights. The run's own learner has their average."""

    def __init__(self, run: Run) -> None:
        self._run = run
        states = len(run.states.names)
        log_settings(run)
        learner, weights = flattened(run.learner)
        run.learner, self._averages = flattened(learner)
        self._shard = new_shard(run.pieces, learner, states, sentences=1)
        work = new_chain_work(learner, self._shard, states)
        experience = run.experience
        self._mira = Mira(
            cost=run.options.cost or 1.0,
            deviations=deviations_of(experience, run.data.gold.tokens) if experience else NO_SCALES,
            weights=weights,
            corrections=new_tables(learner),
            scratch=new_tables(learner),
            trellis=new_trellis(work.lattice),
            path=np.zeros_like(work.gold),
            statistics=np.zeros(3),
        )
        self._take_steps = take_mira_steps.bind(run.pieces, gold_of(run), learner, self._shard, work, self._mira)
        self._passes = DEFAULT_PASSES if run.options.maxiter is None else run.options.maxiter
        self._made = 0
        self._planned = self._passes

    @property
    def passes_made(self) -> int:
        return self._made

    @property
    def passes_left(self) -> int:
        return self._planned - self._made

    def _figures(self, sentences: int) -> str:
        weights = self._mira.weights.whole
        counts = f"act={sentences} uact={self._mira.statistics[CAPPED]:.0f}"
        return f"{counts} obj={weights @ weights:.5f} kkt={self._mira.statistics[LARGEST_VIOLATION]:.5f}"

    def make_pass(self, order: Longs) -> None:
        """Two passes in a row with no wrong token end training."""
        run = self._run
        tokens = int(np.diff(run.pieces.sentence_starts).take(order).sum())
        rounds = tokens // ROUND_TOKENS + 1
        shuffle(order, pass_seed(run.options.seed, self._made))
        self._shard.totals[:] = 0
        self._mira.statistics[[CAPPED, LARGEST_VIOLATION]] = 0
        for done, sentences in enumerate(np.array_split(order, rounds), start=1):
            self._take_steps(sentences)
            run.progress.advance(done / rounds)
        if run.scores_each_pass:
            self.settle()
        errors = error_rates(self._shard.totals, tokens, len(order))
        run.progress.note(f"iter={self._made} {errors} {self._figures(len(order))}{run.try_dev()}")
        self._made += 1
        run.watcher.hear(Iteration(self._made, loss=self._shard.totals[WRONG]), run.model)
        if run.is_stale:
            self._planned = self._made
        elif self._shard.totals[WRONG]:
            self._planned = self._passes
        else:
            self._planned = min(self._planned, self._made + 1)

    def settle(self) -> None:
        steps = max(1, float(self._mira.statistics[STEPS]))
        np.multiply(self._mira.corrections.whole, 1 / steps, out=self._averages.whole)
        self._averages.whole[:] += self._mira.weights.whole
