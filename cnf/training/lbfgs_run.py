"""L-BFGS and OWL-QN, with CRF++'s log and its rule for stopping."""

import functools
import itertools
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from cnf.heads.chain.objective import Objective
from cnf.native.arrays import Floats, zeros
from cnf.optim.flat import RowScales, Tables, flattened, scale_rows
from cnf.optim.lbfgs import Trial, minimise, new_vectors
from cnf.system.threads import has_room_for_thread, thread_count
from cnf.training.crfpp_run import error_rates, gold_of, log_settings, weight_count
from cnf.training.experience import deviations_of
from cnf.training.run import Run
from cnf.training.watcher import Iteration

_CALM_LINES = 3  # in a row, with a change below eta
_L2_PER_L1 = 2
_DEV_EVERY = 10  # iterations


def _spread(pool: ThreadPoolExecutor, function: Callable[[int], Any], count: int) -> None:
    if count == 1 or not has_room_for_thread():
        for part in range(count):
            function(part)
    else:
        list(pool.map(function, range(count)))


def _relative_change(before: float, after: float) -> float:
    return abs(before - after) / before if before else 0.0


def _follow(run: Run, objective: Objective, trials: Iterable[Trial]) -> None:
    """Log each trial, until it is time to stop."""
    previous = 0.0
    calm_lines = 0
    steps = 0
    for number, trial in enumerate(trials):
        change = 1.0 if number == 0 else _relative_change(previous, trial.objective)
        previous = trial.objective
        calm_lines = calm_lines + 1 if change < run.options.eta else 0
        active = trial.active if run.options.l1 else weight_count(run)
        figures = f"act={active} obj={max(trial.objective, 0):.5f} diff={change:.5f}"
        dev = run.try_dev() if trial.accepted and (number + 1) % _DEV_EVERY == 0 else ""
        errors = error_rates(objective.totals, run.data.gold.tokens, run.data.gold.sentences)
        run.progress.note(f"iter={number} {errors} {figures}{dev}")
        if trial.accepted and number > 0:  # the first trial is the starting point
            steps += 1
            run.watcher.hear(Iteration(steps, trial.objective, trial.active), run.model)
        if calm_lines >= _CALM_LINES or run.is_stale or run.watcher.has_seen_enough:
            return


class _AroundOldWeights:
    """For --init, L-BFGS moves x, with weights = old weights + deviation·x.

    So the penalties on x pull each row towards its old weights, and the more firmly the better it was known.
    """

    def __init__(self, objective: Objective, weights: Tables, deviations: RowScales) -> None:
        self._objective = objective
        self._weights = weights
        self._deviations = deviations
        self._old = weights.whole.copy()
        self.x = zeros(len(self._old))

    def move_to(self, x: Floats) -> None:
        self._weights.whole[:] = x
        scale_rows(self._weights, self._deviations)
        self._weights.whole[:] += self._old

    def __call__(self) -> float:
        self.move_to(self.x)
        loss = self._objective()
        scale_rows(self._objective.gradient, self._deviations)
        return loss


def run_lbfgs(run: Run) -> None:
    log_settings(run)
    run.learner, weights = flattened(run.learner)
    with ThreadPoolExecutor(thread_count(run.threads)) as pool:
        spread = functools.partial(_spread, pool)
        states = len(run.states.names)
        objective = Objective(run.data.batch, gold_of(run), run.learner, states, run.data.unigrams.counts, spread)
        earlier = run.experience
        around = (
            _AroundOldWeights(objective, weights, deviations_of(earlier, run.data.gold.tokens)) if earlier else None
        )
        x = around.x if around else weights.whole
        l2 = run.options.l2
        if around and not l2:  # L1 alone would let a few sentences move a weight without limit
            l2 = _L2_PER_L1 * run.options.l1
        vectors = new_vectors(x, objective.gradient.whole, run.options.l1, l2)
        trials = minimise(vectors, around or objective, spread)
        try:
            _follow(run, objective, itertools.islice(trials, run.options.maxiter))
        finally:
            if around:
                around.move_to(vectors.base)
            else:
                weights.whole[:] = vectors.base
