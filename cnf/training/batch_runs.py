"""CRF++'s trainers, with its log and its rules for stopping."""

import itertools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from cnf.heads.chain.objective import Objective
from cnf.optim.flat import flattened
from cnf.optim.lbfgs import minimise, new_vectors
from cnf.optim.shard import WRONG, WRONG_SENTENCES
from cnf.system.threads import thread_count
from cnf.training.session import Session

_CALM_LINES = 3
_DEV_EVERY = 10  # iterations


def weight_count(session: Session) -> int:
    labels, data = len(session.task.states.names), session.data
    return (len(data.unigrams.keys) + len(session.learner.dense.weights)) * labels + len(data.bigrams.keys) * labels**2


def log_settings(session: Session) -> None:
    options = session.options
    settings = {
        "Number of sentences": len(session.data.batch.sentence_starts) - 1,
        "Number of features": weight_count(session),
        "Number of thread(s)": thread_count(session.threads),
        "Freq": options.freq,
        "eta": f"{options.eta:.5f}",
        "C": f"{options.cost or 1:.5f}",
    }
    for name, value in settings.items():
        session.progress.note(f"{name + ':':21}{value}")


def error_rates(session: Session, totals: np.ndarray) -> str:
    starts = session.data.batch.sentence_starts
    return f"terr={totals[WRONG] / starts[-1]:.5f} serr={totals[WRONG_SENTENCES] / (len(starts) - 1):.5f}"


def run_lbfgs(session: Session) -> None:
    options, data = session.options, session.data
    log_settings(session)
    session.learner, weights = flattened(session.learner)
    with ThreadPoolExecutor(thread_count(session.threads)) as pool:

        def spread(function: Callable[[int], Any], count: int) -> None:
            list((pool.map if count > 1 else map)(function, range(count)))

        states = len(session.task.states.names)
        objective = Objective(data.batch, session.chain.gold, session.learner, states, data.unigrams.counts, spread)
        vectors = new_vectors(weights.whole, objective.gradient.whole, options.l1, options.l2)
        previous, calm = 0.0, 0
        try:
            for number, trial in enumerate(itertools.islice(minimise(vectors, objective, spread), options.maxiter)):
                diff = abs(previous - trial.objective) / previous if previous else float(number == 0)
                previous, calm = trial.objective, calm + 1 if diff < options.eta else 0
                active = trial.active if options.l1 else weight_count(session)
                figures = f"act={active} obj={max(trial.objective, 0):.5f} diff={diff:.5f}"
                dev = session.try_dev() if trial.accepted and (number + 1) % _DEV_EVERY == 0 else ""
                session.progress.note(f"iter={number} {error_rates(session, objective.totals)} {figures}{dev}")
                if calm >= _CALM_LINES or session.is_stale:
                    break
        finally:
            weights.whole[:] = vectors.base
