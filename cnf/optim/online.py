"""The online trainer: shuffled passes of small steps, at a rate that falls to zero."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from cnf.native.arrays import Longs, round_up
from cnf.native.kernel import kernel
from cnf.native.primitives import scramble
from cnf.native.team import ALONE, Team
from cnf.network.batch import Batch
from cnf.optim.folos import Penalty, forget, settle_all
from cnf.optim.shard import LOSS, Learner
from cnf.optim.step import Shards, StepSettings
from cnf.options.declarations import Options

# A longer sentence is trained in pieces, or the weights would move too seldom and too far.
LONGEST_SENTENCE, PIECE = 1000, 100
MOST_STEP_SENTENCES = 8
NEGLIGIBLE_DELTA = 1e-4  # of ‖delta‖²
GATE_RATE, DENSE_RATE = 0.25, 0.4  # as shares of the rows' rate
HIGH_DENSE_RATE = 1.6  # the dense share with word vectors or mentions, up to a rate of 1
# A pass runs in rounds, one kernel call each. The rate falls, penalties fall due and Ctrl-C is seen
# between rounds.
ROUND_TOKENS = 8192
FEWEST_ROUNDS = 8
FLAT_PASSES = 3
# A detector begins wrong about nearly every span, so its first gradients are huge. Full steps would kill hidden
# units, and AdaGrad would stay slow ever after. So the rate climbs during this share of the first pass, and
# then only this share of that pass's squared gradients is remembered.
WARM_UP, REMEMBERED = 0.5, 0.1


@kernel
def shuffle(order: Longs, seed: int) -> None:
    """Fisher and Yates's, in place."""
    for at in range(len(order) - 1, 0, -1):
        other = scramble(scramble(seed) ^ at) % (at + 1)
        order[at], order[other] = order[other], order[at]


def default_passes(tokens: int, options: Options) -> int:
    """Small corpora need more passes to take enough steps, and can afford them. So do hidden units."""
    passes = round(min(50, max(4, 2000 / math.sqrt(tokens))))
    return max(12, 2 * passes) if options.hidden or options.dropout or options.mentions else passes


def default_rate(data: Batch, learner: Learner, options: Options) -> float:
    """Gates start half shut, and close further on the lines that a high rate overshoots."""
    if options.mentions:  # the more rows move together, the less each may
        return min(0.8, 1.7 * math.sqrt(data.sentence_starts[-1] / max(1, len(data.unigrams.rows))))
    if len(learner.output.weights):
        return 1.0 if len(learner.thetas) > 1 else 0.6
    return 2.0 if len(learner.thetas) > 1 else 0.8


def sentences_per_step(data: Batch) -> int:
    """Sentences a step: more are quicker, but a pass should still take many steps."""
    return min(MOST_STEP_SENTENCES, max(1, (len(data.sentence_starts) - 1) // 1000 * 2))


def in_pieces(data: Batch, learner: Learner, may_cut_before: Callable[[], np.ndarray]) -> Batch:
    """Cut overlong sentences, into pieces that outlast every FOFE code."""
    starts = data.sentence_starts
    piece = max(PIECE, round(10 / (1 - float(learner.network.contexts.alphas.max(initial=0)) + 1e-9)))
    long = np.flatnonzero(np.diff(starts) > max(LONGEST_SENTENCE, 2 * piece))
    if not len(long):
        return data
    wishes = np.concatenate([np.arange(starts[at], starts[at + 1], piece) for at in long])
    places = np.append(np.flatnonzero(may_cut_before()), starts[-1])
    return data._replace(sentence_starts=np.union1d(starts, places[np.searchsorted(places, wishes)]))


class OnlineTrainer:
    """Trains a learner in place. `take_steps` is a head's kernel, bound to all but sentences, settings and member."""

    def __init__(
        self, data: Batch, learner: Learner, shards: Shards, take_steps: Callable[..., Any], options: Options
    ) -> None:
        self._learner, self._shards, self._take_steps, self._options = learner, shards, take_steps, options
        self._lengths = np.diff(data.sentence_starts)
        self._order = np.arange(len(self._lengths))
        tokens, self.sentences_per_step = int(data.sentence_starts[-1]), sentences_per_step(data)
        rounds = max(FEWEST_ROUNDS, tokens // ROUND_TOKENS)
        self._round_size = round_up(-(-len(self._order) // rounds), self.sentences_per_step)
        self._penalty = Penalty(options.l1, options.l2, clock=0.0)
        self._rate = options.rate or default_rate(data, learner, options)
        is_high = options.mentions or len(learner.network.vectors) > 0
        self._dense_share = max(DENSE_RATE, min(HIGH_DENSE_RATE, 1 / self._rate) * is_high)
        self.passes = default_passes(tokens, options) if options.maxiter is None else options.maxiter
        self.losses: list[float] = []

    def _take_round(self, sentences: Longs, rate: float, seed: int, team: Team) -> None:
        rates = rate, rate * self._dense_share, rate * GATE_RATE
        settings = StepSettings(
            self.sentences_per_step, *rates, NEGLIGIBLE_DELTA, self._options.margin, seed, self._penalty
        )
        team.run(functools.partial(self._take_steps, sentences, settings), self._lengths.take(sentences).sum())
        if self._penalty.l1 or self._penalty.l2:
            owed = rate * len(sentences) / len(self._order)
            self._penalty = self._penalty._replace(clock=self._penalty.clock + owed)

    def make_pass(self, team: Team, advance: Callable[[float], None]) -> np.ndarray:
        """Returns the shards' totals. `advance` hears the share of the pass that is done."""
        order, seed = self._order, self._options.seed << 32 | len(self.losses)
        shuffle(order, seed)
        for shard in self._shards:
            shard.totals[:] = 0
        fall = self._rate / (self.passes - len(self.losses))
        is_warming = self._options.mentions and not self.losses
        for at in range(0, len(order), self._round_size):
            rate, done = self._rate - fall * at / len(order), min(1, (at + self._round_size) / len(order))
            warmth = min(1, done / WARM_UP) if is_warming else 1
            self._take_round(order[at : at + self._round_size], rate * warmth, seed, team)
            advance(done)
        self._rate -= fall
        if is_warming:
            self.settle()  # what a row owes depends on its step size
            for parameter in self._learner.parameters:
                forget(parameter, REMEMBERED)
        totals = self._shards.first.totals + self._shards.second.totals
        self.losses.append(max(totals[LOSS], 0.0))
        if self._is_flat():
            self.wind_down()
        return totals

    def _is_flat(self) -> bool:
        """Whether the last few passes each gained less than `eta` of the first pass's loss."""
        losses, least = self.losses, FLAT_PASSES * self._options.eta * self.losses[0]
        return (
            len(losses) > FLAT_PASSES
            and abs(losses[-1 - FLAT_PASSES] - losses[-1]) < least
            and np.ptp(losses[-FLAT_PASSES:]) < least
        )

    def wind_down(self) -> None:
        """Stop early, after one more pass that brings the rate to zero."""
        self.passes = min(self.passes, len(self.losses) + 1)

    def settle(self) -> None:
        """Pay every penalty that is still owed."""
        for parameter in self._learner.parameters:
            if self._penalty.clock:
                settle_all(parameter, self._penalty, ALONE)
