"""Try a learner, as it stands, on some sentences of its own dataset that it has not been trained on."""

import math
from typing import NamedTuple

import numpy as np

from cnf.heads.base import Decoder
from cnf.heads.weights import Weights
from cnf.labels.judge import Judge
from cnf.model.data import Calibration
from cnf.native.arrays import Floats
from cnf.network.batch import Batch, Features, take_sentences
from cnf.network.gates import openings
from cnf.optim.learner import Learner
from cnf.optim.rows import Rows
from cnf.training.run import Run


def _gated(features: Features, rows: Rows, gates: Floats) -> Features:
    """With each row's gate in its entries' values, which spares a copy of the weights."""
    values = gates.take(rows.gate_of.take(features.rows))
    return features._replace(values=values * features.values if len(features.values) else values)


def _weights_of(learner: Learner, states: int) -> Weights:
    rows = learner.unigrams.parameter.weights
    return Weights(
        states=states,
        halves=np.empty((0, rows.shape[1]), np.uint16),
        floats=rows,
        network=learner.network,
        bigrams=learner.bigrams.parameter.weights,
        head=learner.head.weights,
        mask=learner.mask,
    )


class Marks(NamedTuple):
    """How a learner did."""

    is_found: np.ndarray  # for each gold span
    f1: float

    def is_clearly_below(self, earlier: "Marks") -> bool:
        """F1 has fallen, and more gold spans were lost than gained: by over two standard errors, in McNemar's test."""
        lost = int((earlier.is_found & ~self.is_found).sum())
        gained = int((self.is_found & ~earlier.is_found).sum())
        return self.f1 < earlier.f1 and lost - gained > 2 * math.sqrt(lost + gained)


class Attempt(NamedTuple):
    """It reads the learner's own weights, so it holds only until training goes on."""

    decoder: Decoder
    batch: Batch
    judge: Judge

    def marks(self) -> Marks:
        spans = self.decoder.bare_spans(self.batch)
        is_found = self.judge.is_found(spans)
        judged = int(self.judge.can_judge(spans).sum())
        return Marks(is_found, 200 * int(is_found.sum()) / max(1, judged + len(is_found)))

    def calibration(self) -> Calibration | None:
        return self.decoder.calibrate(self.batch, self.judge)


class HeldOut:
    def __init__(self, run: Run, is_held: np.ndarray) -> None:
        """`is_held` is given for each sentence of `run.pieces`."""
        self._run = run
        self._batch, tokens = take_sentences(run.pieces, np.flatnonzero(is_held))
        gold = run.data.gold
        self._gold = gold._replace(ids=gold.ids[:, tokens], sentence_starts=self._batch.sentence_starts)

    def try_learner(self) -> Attempt:
        run = self._run
        learner = run.learner
        gates = openings(learner.thetas)
        batch = self._batch._replace(
            unigrams=_gated(self._batch.unigrams, learner.unigrams, gates),
            bigrams=_gated(self._batch.bigrams, learner.bigrams, gates),
        )
        weights = _weights_of(learner, len(run.states.names))
        decoder = run.design.head.new_decoder(weights, run.states, run.options, Calibration())
        return Attempt(decoder, batch, Judge(self._gold, decoder.type_names, run.options.partial))
