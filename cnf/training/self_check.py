"""Training that checks itself on held-out sentences, where no dev set is given.

The sentences are kept out of the first passes. How the learner then does on them gives its calibration, which
changes little in later passes, and shows whether it has begun to learn noise by heart.

With much data, the same learner goes on, and the later passes make up what the held-out sentences missed. With
little, one tenth would prove nothing: so several folds are tried on learners of their own, and the model is then
trained on all.
"""

import contextlib
import functools
import math
import statistics
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cnf.corpus.folds import places_in_runs
from cnf.labels.judge import count_gold_spans
from cnf.model.data import Calibration
from cnf.native.arrays import Longs
from cnf.network.batch import Batch
from cnf.system.threads import ordered_map, thread_count
from cnf.training.held_out import HeldOut
from cnf.training.memory_check import folds_that_fit
from cnf.training.passes import PassTrainer
from cnf.training.run import Run

NewTrainer = Callable[[Run], PassTrainer]

_SHARE = 0.1  # to hold out of much data,
_MOST_TOKENS = 25_000  # unless fewer sentences have this many tokens
_FOLDS = 5  # of little data
_RUNS = 20  # of neighbouring sentences, in all that is held out at once
_ENOUGH_SPANS = 1000  # to measure a precision within about 0.01
_FEWEST_SPANS = 50  # in all the data; with fewer, nothing is measured
# Data with fewer tokens is little, and with more than the second figure it is much, however many spans it has.
_LITTLE_TOKENS = 50_000
_MUCH_TOKENS = 300_000
_FEWEST_EARLY_PASSES = 3
_MOST_EARLY_PASSES = 25
_MOST_REPEATS = 4  # of a held-out sentence in a later pass
_RATE_CUT = 4
_MOST_CUTS = 2


class _Finding(NamedTuple):
    calibration: Calibration | None
    f1: float
    overfits: bool


def _sentence_keys(batch: Batch) -> np.ndarray:
    """A sum over a sentence's features, which is equal for its copies. Others that collide just share a fold.

    It is taken from the batch, since feature dicts never were tables.
    """
    starts = batch.sentence_starts
    channels = (len(batch.unigrams.starts) - 1) // starts[-1]
    entry_starts = batch.unigrams.starts[starts * channels]
    has_entries = np.diff(entry_starts) > 0
    keys = np.zeros(len(starts) - 1)
    keys[has_entries] = np.add.reduceat(batch.unigrams.rows, entry_starts[:-1][has_entries], dtype=np.int32)
    if len(batch.unigrams.values):
        keys[has_entries] += np.add.reduceat(batch.unigrams.values, entry_starts[:-1][has_entries])
    dense = batch.reals.sum(axis=1, dtype=float) + batch.words.sum(axis=1)
    return keys + np.add.reduceat(dense + math.pi, starts[:-1])  # π makes the length count


def _early_passes(planned: int) -> int:
    """How many are made without the held-out sentences: about half, but never the last of several."""
    wanted = min(max(planned // 2, _FEWEST_EARLY_PASSES), _MOST_EARLY_PASSES)
    return max(1, min(wanted, planned - 1))


def _make_early_passes(run: Run, trainer: PassTrainer, is_held: np.ndarray) -> _Finding:
    held_out = HeldOut(run, is_held)
    order = np.flatnonzero(~is_held)
    wanted = _early_passes(trainer.passes_left)
    trainer.make_pass(order)
    trainer.settle()
    first = held_out.try_learner().marks()
    while trainer.passes_made < wanted and trainer.passes_left > 1:
        trainer.make_pass(order)
    trainer.settle()
    attempt = held_out.try_learner()
    last = attempt.marks()
    return _Finding(attempt.calibration(), last.f1, overfits=trainer.has_rate and last.is_clearly_below(first))


def _make_other_passes(trainer: PassTrainer, order: Longs) -> None:
    while trainer.passes_left:
        trainer.make_pass(order)


def train_plainly(run: Run, new_trainer: NewTrainer) -> None:
    with contextlib.closing(new_trainer(run)) as trainer:
        _make_other_passes(trainer, np.arange(len(run.pieces.sentence_starts) - 1))


def _mean_calibration(findings: list[_Finding]) -> Calibration | None:
    found = [finding.calibration for finding in findings if finding.calibration]
    if not found:
        return None
    factors, shifts = zip(*found, strict=True)
    return Calibration(statistics.geometric_mean(factors), statistics.fmean(shifts))


def _try_fold(run: Run, new_trainer: NewTrainer, is_held: np.ndarray) -> _Finding:
    side_run = run.quiet_copy()
    with contextlib.closing(new_trainer(side_run)) as trainer:
        return _make_early_passes(side_run, trainer, is_held)


def _cross_validate(run: Run, new_trainer: NewTrainer, folds: list[np.ndarray]) -> _Finding:
    threads = folds_that_fit(run.design, run.data, run.states, min(thread_count(run.threads), len(folds)))
    findings = list(ordered_map(functools.partial(_try_fold, run, new_trainer), folds, threads))
    f1 = statistics.fmean(finding.f1 for finding in findings)
    overfits = sum(finding.overfits for finding in findings) > len(findings) / 2
    return _Finding(_mean_calibration(findings), f1, overfits)


def _cut_rate_while_it_helps(run: Run, examine: Callable[[], _Finding], finding: _Finding) -> _Finding:
    """`examine` tries the run's learner at its present rate. Returns the finding for the rate that is kept."""
    for _ in range(_MOST_CUTS):
        if not finding.overfits:
            break
        rate = run.schedule().rate
        run.progress.note(f"held-out F1 fell, as it does with noisy labels; trying --rate {rate / _RATE_CUT:g}")
        run.restart(rate / _RATE_CUT)
        slower = examine()
        if slower.f1 <= finding.f1:
            run.progress.note(f"that was no better; going back to --rate {rate:g}")
            run.restart(rate)
            return examine()
        finding = slower
    return finding


class _Examined:
    """Much data: the run's own learner is examined after its early passes, and then goes on."""

    def __init__(self, run: Run, new_trainer: NewTrainer, is_held: np.ndarray) -> None:
        self._run = run
        self._new_trainer = new_trainer
        self._is_held = is_held
        self._trainer: PassTrainer | None = None

    def examine(self) -> _Finding:
        self.close()
        self._trainer = self._new_trainer(self._run)
        return _make_early_passes(self._run, self._trainer, self._is_held)

    def finish(self) -> None:
        """Each held-out sentence is repeated, so that in the end it has been seen about as often as the others."""
        trainer = self._trainer
        assert trainer
        repeats = min(round((trainer.passes_made + trainer.passes_left) / trainer.passes_left), _MOST_REPEATS)
        _make_other_passes(trainer, np.repeat(np.arange(len(self._is_held)), np.where(self._is_held, repeats, 1)))

    def close(self) -> None:
        if self._trainer:
            self._trainer.close()
            self._trainer = None


def _folds_to_try(keys: np.ndarray, spans: int) -> list[np.ndarray]:
    """As many as hold enough spans."""
    fold_of = (places_in_runs(keys, 1 / _FOLDS, _RUNS) * _FOLDS).astype(int)
    wanted = min(_FOLDS, math.ceil(_ENOUGH_SPANS / (spans / _FOLDS)))
    return [fold_of == number for number in range(wanted)]


def train_with_validation(run: Run, new_trainer: NewTrainer, may_cut_rate: bool) -> Calibration | None:
    """Returns None if the data is too little to calibrate on."""
    gold = run.data.gold
    spans = count_gold_spans(gold.names, gold.ids, gold.sentence_starts)
    keys = _sentence_keys(run.pieces)
    if spans < _FEWEST_SPANS or len(np.unique(keys)) < 2 * _FOLDS or run.options.maxiter == 0:
        train_plainly(run, new_trainer)
        return None

    def settle_rate(examine: Callable[[], _Finding]) -> _Finding:
        finding = examine()
        return _cut_rate_while_it_helps(run, examine, finding) if may_cut_rate else finding

    has_enough_spans = gold.tokens >= _LITTLE_TOKENS and spans * _SHARE >= _ENOUGH_SPANS
    if (has_enough_spans or gold.tokens > _MUCH_TOKENS) and run.options.maxiter != 1:
        share = min(_SHARE, max(_MOST_TOKENS / gold.tokens, _ENOUGH_SPANS / spans))
        is_held = places_in_runs(keys, share, _RUNS) >= 1 - share
        with contextlib.closing(_Examined(run, new_trainer, is_held)) as examined:
            finding = settle_rate(examined.examine)
            examined.finish()
    else:
        finding = settle_rate(functools.partial(_cross_validate, run, new_trainer, _folds_to_try(keys, spans)))
        train_plainly(run, new_trainer)
    return finding.calibration
