"""A trained chain's answers. Kernels for probabilities are imported when first used, so no other run compiles them."""

import functools
from typing import TYPE_CHECKING

import numpy as np

from cnf.corpus.writer import Ranking
from cnf.heads.base import Decoder
from cnf.heads.calibration import match_precision
from cnf.heads.chain.best_path import decode
from cnf.heads.weights import Weights
from cnf.labels.judge import Judge
from cnf.labels.spans import ScoredSpans, Spans
from cnf.labels.states import States
from cnf.model.data import Calibration
from cnf.native.arrays import Floats, Ints, Ints2
from cnf.network.batch import Batch
from cnf.network.chain import NO_CHOICES, Choices
from cnf.system.encoding import to_str

if TYPE_CHECKING:
    from cnf.network.span_probability import SpanRules


class ChainDecoder(Decoder):
    """Beyond what any decoder does, it obeys known labels, and ranks whole label sequences."""

    def __init__(self, weights: Weights, states: States, calibration: Calibration, beam: int) -> None:
        """`beam` is how many states each token keeps; 0 for all.

        A scheme needs all: a beam fills up with ways to open a span, and leaves too few others for true probabilities.
        """
        self.beam = beam if beam < len(states.names) and not states.scheme else 0
        self.factor = calibration.factor
        self.weights = weights
        self.states = states
        self.labels = states.labels
        self.state_labels = [states.labels[label] for label in states.label_of]
        self.type_names = [to_str(kind) for _, kind in states.meanings()]

    def _places(self, choices: Choices) -> int:
        """A beam could drop the only way to a known label."""
        return 0 if len(choices.picks) else self.beam

    def best_states(self, batch: Batch, choices: Choices = NO_CHOICES) -> Ints:
        return decode(self.weights, batch, choices, self._places(choices))

    def label(self, batch: Batch, choices: Choices = NO_CHOICES) -> Ints2:
        return self.states.label_of.take(self.best_states(batch, choices))[:, None]

    @functools.cached_property
    def span_rules(self) -> "SpanRules":
        from cnf.heads.chain.probabilities import span_rules

        return span_rules(self.states)

    def _best_spans(self, batch: Batch, choices: Choices, factor: float) -> ScoredSpans:
        from cnf.heads.chain.probabilities import best_spans

        return best_spans(self.weights, self.states, batch, choices, self._places(choices), factor, self.span_rules)

    def spans(self, batch: Batch, choices: Choices = NO_CHOICES, factor: float = 1.0) -> ScoredSpans:
        """`factor` multiplies every score, as the calibration does."""
        return self._best_spans(batch, choices, factor * self.factor)

    def bare_spans(self, batch: Batch) -> Spans:
        from cnf.heads.chain.probabilities import spans_of_path

        return spans_of_path(self.best_states(batch), batch.sentence_starts, self.span_rules)

    def calibrate(self, batch: Batch, judge: Judge) -> Calibration | None:
        """The best path does not depend on the factor."""
        found = self._best_spans(batch, NO_CHOICES, 1.0)
        is_judged = judge.can_judge(found.spans)
        if not is_judged.any():
            return None

        def probabilities_at(factor: float) -> Floats:
            scaled = found if factor == 1 else self._best_spans(batch, NO_CHOICES, factor)
            return scaled.probabilities[judge.can_judge(scaled.spans)]

        return Calibration(match_precision(probabilities_at, judge.is_right(found.spans)[is_judged]))

    def rank_states(
        self, batch: Batch, choices: Choices = NO_CHOICES, paths: int = 1, factor: float = 1.0, marginals: bool = True
    ) -> Ranking:
        """The best `paths` sequences of states for each sentence."""
        from cnf.heads.chain.probabilities import NO_RULES, analyse

        factor *= self.factor
        places = self._places(choices)
        return analyse(self.weights, self.states, batch, choices, places, paths, factor, marginals, NO_RULES).ranking

    def rank(
        self, batch: Batch, choices: Choices = NO_CHOICES, paths: int = 1, factor: float = 1.0, marginals: bool = True
    ) -> Ranking:
        """The same as labels."""
        ranking = self.rank_states(batch, choices, paths, factor, marginals)
        return ranking._replace(labels=self.states.label_of.take(ranking.labels))

    def first_impossible(self, batch: Batch, choices: Choices) -> int | None:
        """Where known labels leave no path, the best one breaks a rule of theirs or of the scheme's: at this token."""
        path = self.best_states(batch, choices)
        allowed = self.states.allowed > 0
        edge = len(allowed) - 1
        firsts = batch.sentence_starts[:-1]
        lasts = batch.sentence_starts[1:] - 1
        previous = np.roll(path, 1)
        previous[firsts] = edge
        is_sound = (choices.masks[choices.picks, path] == 0) & allowed[previous, path]
        is_sound[lasts] &= allowed[path[lasts], edge]
        return None if is_sound.all() else int(is_sound.argmin())
