"""Passes of MIRA, with CRF++'s log."""

import numpy as np

from cnf.heads.chain.deltas import new_chain_work
from cnf.heads.chain.mira import CAPPED, LARGEST_VIOLATION, STEPS, Mira, take_mira_steps
from cnf.network.viterbi import new_trellis
from cnf.optim.flat import flattened, new_tables
from cnf.optim.online import ROUND_TOKENS, shuffle
from cnf.optim.shard import WRONG, new_shard
from cnf.training.batch_runs import error_rates, log_settings
from cnf.training.session import Session

DEFAULT_PASSES = 20
_CLEAN_PASSES = 2


def run_mira(session: Session) -> None:
    options, batch, states = session.options, session.pieces(), len(session.task.states.names)
    log_settings(session)
    learner, weights = flattened(session.learner)
    session.learner, averages = flattened(learner)
    shard = new_shard(batch, learner, states, 1)
    work, notes = new_chain_work(learner, shard, states), np.zeros(3)
    tables = weights, new_tables(learner), new_tables(learner)
    mira = Mira(options.cost or 1.0, *tables, new_trellis(work.lattice), work.gold.copy(), notes)
    take_steps = take_mira_steps.bind(batch, session.chain.gold, learner, shard, work, mira)
    order, clean = np.arange(len(batch.sentence_starts) - 1), 0
    rounds = batch.sentence_starts[-1] // ROUND_TOKENS + 1
    for number in range(DEFAULT_PASSES if options.maxiter is None else options.maxiter):
        shuffle(order, options.seed << 32 | number)
        shard.totals[:] = notes[CAPPED:] = 0
        try:
            for done, sentences in enumerate(np.array_split(order, rounds), start=1):
                take_steps(sentences)
                session.progress.advance(done / rounds)
        finally:
            np.multiply(mira.corrections.whole, 1 / max(1, float(notes[STEPS])), out=averages.whole)
            averages.whole[:] += weights.whole
        counts = f"act={len(order)} uact={notes[CAPPED]:.0f}"
        figures = f"obj={weights.whole @ weights.whole:.5f} kkt={notes[LARGEST_VIOLATION]:.5f}"
        session.progress.note(
            f"iter={number} {error_rates(session, shard.totals)} {counts} {figures}{session.try_dev()}"
        )
        clean = 0 if shard.totals[WRONG] else clean + 1
        if clean == _CLEAN_PASSES or session.is_stale:
            break
