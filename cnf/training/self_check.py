"""Training that checks itself on held-out sentences, where there is no dev set, or too small a one.

The sentences are kept out of the first passes. How the learner then does on them gives its calibration, which
changes little in later passes, and shows whether it has begun to learn noise by heart.

With many spans, a few sentences are enough, and the same learner goes on: the later passes make up what those sentences
missed. With fewer, so much would be held out that the model would be the worse for it. So the model is trained on all,
and folds are then tried on learners of their own.
"""

import contextlib
import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cnf.corpus.context import document_keys
from cnf.corpus.folds import mark_folds, mark_share
from cnf.errors import count
from cnf.labels.judge import count_gold_spans
from cnf.model.data import Calibration
from cnf.native.arrays import Longs
from cnf.network.batch import Batch, channel_count
from cnf.system.threads import ordered_map, thread_count
from cnf.training.held_out import HeldOut
from cnf.training.memory_check import folds_that_fit
from cnf.training.passes import PassTrainer
from cnf.training.run import Run

NewTrainer = Callable[[Run], PassTrainer]

# Data is much if it has either of these.
_MANY_SPANS = 30_000
_MANY_TOKENS = 1_000_000
_SHARE = 0.05  # to hold out of much data,
_MOST_TOKENS = 10_000  # unless fewer sentences have this many tokens, and enough spans
# Where a teacher has labelled several times as much, this share of the gold sentences can be spared.
_MOSTLY_TAUGHT = 4
_SHARE_BESIDE_TEACHER = 0.5
_FOLDS = 5  # of little data
_RUNS = 20  # of neighbouring sentences, in all that is held out at once
_FEWEST_DOCUMENTS = 40  # to keep them whole
_ENOUGH_SPANS = 1000  # to measure a precision within about 0.01
FEWEST_SPANS = 50  # with fewer, nothing is measured
# Shares of the passes. A later calibration is a little truer, but a fold's passes are extra work.
_EARLY_PASSES = 2 / 3
_FOLD_PASSES = 1 / 2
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
    entry_starts = batch.unigrams.starts[starts * channel_count(batch)]
    has_entries = np.diff(entry_starts) > 0
    keys = np.zeros(len(starts) - 1)
    keys[has_entries] = np.add.reduceat(batch.unigrams.rows, entry_starts[:-1][has_entries], dtype=np.int32)
    if len(batch.unigrams.values):
        keys[has_entries] += np.add.reduceat(batch.unigrams.values, entry_starts[:-1][has_entries])
    dense = batch.reals.sum(axis=1, dtype=float) + batch.words.sum(axis=1)
    return keys + np.add.reduceat(dense + math.pi, starts[:-1])  # π makes the length count


def _unit_keys(run: Run) -> np.ndarray:
    """Equal for the gold sentences that must be held out together. The pieces of an overlong one need not be."""
    firsts = run.pieces.sentence_starts[:-1]
    opens = np.isin(firsts, run.data.document_starts, assume_unique=True)
    opens |= ~np.isin(firsts, run.data.batch.sentence_starts, assume_unique=True)
    is_gold = ~run.is_taught
    return document_keys(_sentence_keys(run.pieces)[is_gold], opens[is_gold], fewest=_FEWEST_DOCUMENTS)


def _early_passes(planned: int, share: float) -> int:
    """How many are made without the held-out sentences: about that share, but never the last of several."""
    wanted = min(max(int(planned * share), _FEWEST_EARLY_PASSES), _MOST_EARLY_PASSES)
    return max(1, min(wanted, planned - 1))


def _make_early_passes(run: Run, trainer: PassTrainer, is_held: np.ndarray, share_of_passes: float) -> _Finding:
    held_out = HeldOut(run, is_held)
    order = np.flatnonzero(~is_held)
    wanted = _early_passes(trainer.passes_left, share_of_passes)
    trainer.make_pass(order)
    trainer.settle()
    first = held_out.try_learner().marks()
    while trainer.passes_made < wanted and trainer.passes_left > 1:
        trainer.make_pass(order)
    trainer.settle()
    attempt = held_out.try_learner()
    last = attempt.marks()
    return _Finding(attempt.calibration(), last.f1, overfits=last.is_clearly_below(first))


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
    return Calibration(math.prod(factors) ** (1 / len(found)), sum(shifts) / len(found))


def _try_fold(run: Run, new_trainer: NewTrainer, rate: float | None, threads: int, is_held: np.ndarray) -> _Finding:
    side_run = run.quiet_copy(rate, threads)
    with contextlib.closing(new_trainer(side_run)) as trainer:
        return _make_early_passes(side_run, trainer, is_held, _FOLD_PASSES)


def _cross_validate(run: Run, new_trainer: NewTrainer, folds: list[np.ndarray], rate: float | None) -> _Finding:
    side_by_side = folds_that_fit(run.design, run.data, run.states, min(thread_count(run.threads), len(folds)))
    try_fold = functools.partial(_try_fold, run, new_trainer, rate, run.threads if side_by_side == 1 else 1)
    findings = list(ordered_map(try_fold, folds, side_by_side))
    f1 = sum(finding.f1 for finding in findings) / len(findings)
    overfits = sum(finding.overfits for finding in findings) > len(findings) / 2
    return _Finding(_mean_calibration(findings), f1, overfits)


def _cut_rate_while_it_helps(
    run: Run, examine: Callable[[float | None], _Finding], may_cut: bool
) -> tuple[float | None, _Finding]:
    """`examine` tries a rate. Returns the one to keep, with its finding."""
    rate = run.options.rate
    finding = examine(rate)
    for _ in range(_MOST_CUTS):
        if not (may_cut and finding.overfits):
            break
        present = rate or run.schedule().rate
        lower = present / _RATE_CUT
        run.progress.note(f"held-out F1 fell, as it does with noisy labels; trying --rate {lower:g}")
        slower = examine(lower)
        if slower.f1 <= finding.f1:
            run.progress.note(f"that was no better; going back to --rate {present:g}")
            break
        rate, finding = lower, slower
    return rate, finding


class _Examined:
    """Much data: the run's own learner is examined after its early passes, and then goes on."""

    def __init__(self, run: Run, new_trainer: NewTrainer, is_held: np.ndarray) -> None:
        self._run = run
        self._new_trainer = new_trainer
        self._is_held = is_held
        self._trainer: PassTrainer | None = None

    def examine(self, rate: float | None) -> _Finding:
        if self._trainer:
            self.close()
            self._run.restart(rate)
        self._trainer = self._new_trainer(self._run)
        return _make_early_passes(self._run, self._trainer, self._is_held, _EARLY_PASSES)

    def finish(self) -> None:
        """Each held-out sentence is repeated, so that in the end it has been seen about as often as the others."""
        trainer = self._trainer
        assert trainer
        repeats = min(1 + round(trainer.passes_made / max(1, trainer.passes_left)), _MOST_REPEATS)
        _make_other_passes(trainer, np.repeat(np.arange(len(self._is_held)), np.where(self._is_held, repeats, 1)))

    def close(self) -> None:
        if self._trainer:
            self._trainer.close()
            self._trainer = None


def _folds_to_try(keys: np.ndarray, spans: int) -> list[np.ndarray]:
    """As many as hold enough spans."""
    wanted = math.ceil(_ENOUGH_SPANS / (spans / _FOLDS))
    return mark_folds(keys, _FOLDS, _RUNS)[:wanted]


def _among_all(run: Run, is_held: np.ndarray) -> np.ndarray:
    """From a mark for each gold sentence. A teacher's come after those, and are never held out."""
    return np.pad(is_held, (0, len(run.is_taught) - len(is_held)))


def _train_beside_held_out(run: Run, new_trainer: NewTrainer, is_held: np.ndarray, may_cut_rate: bool) -> _Finding:
    with contextlib.closing(_Examined(run, new_trainer, is_held)) as examined:
        rate, finding = _cut_rate_while_it_helps(run, examined.examine, may_cut_rate)
        if rate != run.options.rate:
            examined.examine(rate)
        examined.finish()
    return finding


def _train_before_folds(run: Run, new_trainer: NewTrainer, folds: list[np.ndarray], may_cut_rate: bool) -> _Finding:
    """In this order, Ctrl-C always has the run's own weights to save."""
    train_plainly(run, new_trainer)
    run.progress.line(f"calibrating on {count(len(folds), 'fold')}")
    examine = functools.partial(_cross_validate, run, new_trainer, folds)
    rate, finding = _cut_rate_while_it_helps(run, examine, may_cut_rate)
    if rate != run.options.rate:
        run.restart(rate)
        train_plainly(run, new_trainer)
    return finding


def train_with_validation(run: Run, new_trainer: NewTrainer, may_cut_rate: bool) -> Calibration | None:
    """Returns None if the data is too little to calibrate on."""
    gold = run.data.gold.first(run.data.gold.tokens - run.data.taught_tokens)
    spans = count_gold_spans(gold)
    keys = _unit_keys(run)
    if spans < FEWEST_SPANS or len(set(keys.tolist())) < 2 * _FOLDS or run.options.maxiter == 0:
        train_plainly(run, new_trainer)
        run.progress.note("there is too little to calibrate on, so the model's probabilities are only rough")
        return None
    is_much = spans >= _MANY_SPANS or gold.tokens >= _MANY_TOKENS
    is_mostly_taught = run.data.taught_tokens > _MOSTLY_TAUGHT * gold.tokens
    if (is_much or is_mostly_taught) and run.options.maxiter != 1:
        most = _SHARE if is_much else _SHARE_BESIDE_TEACHER
        share = min(most, max(_MOST_TOKENS / gold.tokens, _ENOUGH_SPANS / spans))
        is_held = _among_all(run, mark_share(keys, share, _RUNS))
        return _train_beside_held_out(run, new_trainer, is_held, may_cut_rate).calibration
    folds = [_among_all(run, is_held) for is_held in _folds_to_try(keys, spans)]
    return _train_before_folds(run, new_trainer, folds, may_cut_rate).calibration
