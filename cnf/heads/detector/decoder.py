"""A trained detector's answers: of the likely spans, those that can stand together."""

from typing import Any

import numpy as np

from cnf.heads.base import Decoder, DevScorer
from cnf.heads.calibration import calibrated, fit_log_odds, from_log_odds, log_odds
from cnf.heads.detector.candidates import candidates
from cnf.heads.weights import Weights
from cnf.labels.judge import Judge
from cnf.labels.layers import UNTYPED, accepted_spans, layer_label_names, layer_labels
from cnf.labels.spans import ScoredSpans
from cnf.labels.states import States
from cnf.model.data import Calibration
from cnf.native.arrays import Ints2, Longs
from cnf.network.batch import Batch
from cnf.options.declarations import Options
from cnf.system.encoding import to_bytes, to_str

_THRESHOLDS = [twentieths / 20 for twentieths in range(2, 15)]  # to try on a dev set
_CALIBRATION_THRESHOLD = 0.2
_LEAST_OWN_PROBABILITY = 1e-4  # of a candidate before calibration, or nearly every span could be one


def _likeliest_first(found: ScoredSpans) -> Longs:
    return np.argsort(-found.probabilities, kind="stable")


def _longest_first(found: ScoredSpans) -> Longs:
    lengths = found.spans.ends - found.spans.starts
    return np.lexsort((-found.probabilities, -lengths))


def choose_mentions(found: ScoredSpans, tokens: int, options: Options) -> ScoredSpans:
    """Of candidates that cross or nest too deep, keep the likelier or the longer. Sorted, outer ones first."""
    if options.overlap == "highest":
        order = _likeliest_first(found)
    elif options.layers == 1:
        order = _longest_first(found)
    else:  # length settles crossings, at any depth, and then likelihood settles the depth
        found = found.take(accepted_spans(found.spans, _longest_first(found), tokens, layers=tokens))
        order = _likeliest_first(found)
    found = found.take(accepted_spans(found.spans, order, tokens, options.layers))
    return found.take(np.lexsort((-found.spans.ends, found.spans.starts)))


class MentionDecoder(Decoder):
    def __init__(self, weights: Weights, states: States, options: Options, calibration: Calibration) -> None:
        self._calibration = calibration
        self._weights = weights
        self._options = options
        self.type_names = ["" if name == UNTYPED else name for name in states.labels[1:]]
        self.labels = list(map(to_str, layer_label_names(list(map(to_bytes, self.type_names)), states.notation)))

    def _candidates(self, batch: Batch, threshold: float) -> ScoredSpans:
        """Both the threshold and the probabilities are calibrated ones."""
        if self._calibration == Calibration():
            return candidates(self._weights, batch, threshold)
        factor, shift = self._calibration
        own_threshold = max(float(from_log_odds((log_odds(threshold) - shift) / factor)), _LEAST_OWN_PROBABILITY)
        found = candidates(self._weights, batch, own_threshold)
        return found._replace(probabilities=calibrated(found.probabilities, self._calibration).astype(np.float32))

    def calibrate(self, batch: Batch, judge: Judge) -> Calibration | None:
        """On the mentions that it would report at a low threshold."""
        found = self._choose(candidates(self._weights, batch, _CALIBRATION_THRESHOLD), batch)
        return fit_log_odds(found.probabilities, judge.is_right(found.spans)) if len(found.probabilities) else None

    def _choose(self, found: ScoredSpans, batch: Batch) -> ScoredSpans:
        return choose_mentions(found, int(batch.sentence_starts[-1]), self._options)

    def _as_layers(self, mentions: ScoredSpans, batch: Batch) -> Ints2:
        return layer_labels(mentions.spans, int(batch.sentence_starts[-1]), self._options.layers)

    def spans(self, batch: Batch) -> ScoredSpans:
        return self._choose(self._candidates(batch, self._options.threshold), batch)

    def label(self, batch: Batch) -> Ints2:
        return self._as_layers(self.spans(batch), batch)

    def _label_by_threshold(self, batch: Batch) -> list[Ints2]:
        found = self._candidates(batch, min(_THRESHOLDS))
        likely = [found.take(found.probabilities > threshold) for threshold in _THRESHOLDS]
        return [self._as_layers(self._choose(some, batch), batch) for some in likely]

    def best_options(self, score: DevScorer) -> dict[str, Any]:
        """F1 is smoothed over neighbouring thresholds, since its ripples are chance. Of ties, the middle one wins."""
        f1 = score(self._label_by_threshold)
        smooth = np.convolve(np.pad(f1, 1, "edge"), [1, 2, 1], "valid")
        tied = np.flatnonzero(smooth == smooth.max())
        return {"threshold": _THRESHOLDS[tied[len(tied) // 2]]}
