"""Passes of MIRA, with CRF++'s log."""

import numpy as np

from cnf.heads.chain.deltas import new_chain_work
from cnf.heads.chain.mira import CAPPED, LARGEST_VIOLATION, STEPS, Mira, take_mira_steps
from cnf.network.viterbi import new_trellis
from cnf.optim.flat import Tables, flattened, new_tables
from cnf.optim.online import ROUND_TOKENS, pass_seed, shuffle
from cnf.optim.shard import WRONG, new_shard
from cnf.training.crfpp_run import error_rates, gold_of, log_settings
from cnf.training.run import Run

DEFAULT_PASSES = 20
_CLEAN_PASSES = 2  # in a row, with no wrong token, end training


def _average(mira: Mira, averages: Tables) -> None:
    steps = max(1, float(mira.statistics[STEPS]))
    np.multiply(mira.corrections.whole, 1 / steps, out=averages.whole)
    averages.whole[:] += mira.weights.whole


def _figures(mira: Mira, sentences: int) -> str:
    squared_norm = mira.weights.whole @ mira.weights.whole
    counts = f"act={sentences} uact={mira.statistics[CAPPED]:.0f}"
    return f"{counts} obj={squared_norm:.5f} kkt={mira.statistics[LARGEST_VIOLATION]:.5f}"


def run_mira(run: Run) -> None:
    """The steps move one copy of the weights. The run's own learner has their average."""
    batch = run.pieces()
    states = len(run.states.names)
    log_settings(run)
    learner, weights = flattened(run.learner)
    run.learner, averages = flattened(learner)
    shard = new_shard(batch, learner, states, sentences=1)
    work = new_chain_work(learner, shard, states)
    mira = Mira(
        cost=run.options.cost or 1.0,
        weights=weights,
        corrections=new_tables(learner),
        scratch=new_tables(learner),
        trellis=new_trellis(work.lattice),
        path=np.zeros_like(work.gold),
        statistics=np.zeros(3),
    )
    take_steps = take_mira_steps.bind(batch, gold_of(run), learner, shard, work, mira)
    order = np.arange(len(batch.sentence_starts) - 1)
    rounds = batch.sentence_starts[-1] // ROUND_TOKENS + 1
    passes = DEFAULT_PASSES if run.options.maxiter is None else run.options.maxiter
    clean_passes = 0
    for number in range(passes):
        shuffle(order, pass_seed(run.options.seed, number))
        shard.totals[:] = 0
        mira.statistics[[CAPPED, LARGEST_VIOLATION]] = 0
        try:
            for done, sentences in enumerate(np.array_split(order, rounds), start=1):
                take_steps(sentences)
                run.progress.advance(done / rounds)
        finally:
            _average(mira, averages)
        run.progress.note(f"iter={number} {error_rates(run, shard.totals)} {_figures(mira, len(order))}{run.try_dev()}")
        clean_passes = 0 if shard.totals[WRONG] else clean_passes + 1
        if clean_passes == _CLEAN_PASSES or run.is_stale:
            break
