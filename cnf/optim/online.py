"""The online trainer: shuffled passes of small steps, at a rate that falls to zero."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from cnf.native.arrays import Longs, distinct, round_up
from cnf.native.kernel import kernel
from cnf.native.primitives import scramble
from cnf.native.team import ALONE, Team
from cnf.network.batch import Batch
from cnf.optim.folos import Penalty, forget, settle_all
from cnf.optim.learner import Learner
from cnf.optim.shard import LOSS
from cnf.optim.step import SHARDS, Shards, StepSettings
from cnf.options.declarations import Options

# A longer sentence is trained in pieces, or the weights would move too seldom and too far.
LONGEST_SENTENCE = 1000
PIECE = 100
_CODE_LIFETIMES = 10  # in a piece. A FOFE code forgets a word in about 1 / (1 - α) tokens.
MOST_STEP_SENTENCES = 8
NEGLIGIBLE_DELTA = 1e-4  # of ‖delta‖²
GATE_SHARE = 0.25  # of the rows' rate
# A pass runs in rounds, one kernel call each. The rate falls, penalties fall due and Ctrl-C is seen
# between rounds.
ROUND_TOKENS = 8192
FEWEST_ROUNDS = 8
FLAT_PASSES = 3
# Where the first gradients are huge, full steps would kill hidden units, and AdaGrad would stay slow ever after.
# So in a warm-up the rate climbs during this share of the first pass,
WARM_UP = 0.5
# and then only this share of that pass's squared gradients is remembered.
REMEMBERED = 0.1


class Schedule(NamedTuple):
    passes: int
    rate: float  # the first one
    dense_share: float  # of that rate, for the dense weights and the head's
    warms_up: bool
    row_share: float = 1.0  # of that rate, for the rows of features and their gates


@kernel
def shuffle(order: Longs, seed: int) -> None:
    """Fisher and Yates's, in place."""
    for at in range(len(order) - 1, 0, -1):
        other = scramble(scramble(seed) ^ at) % (at + 1)
        order[at], order[other] = order[other], order[at]


def pass_seed(seed: int, number: int) -> int:
    return seed << 32 | number


def sentences_per_step(data: Batch) -> int:
    """Sentences a step: more are quicker, but a pass should still take many steps."""
    sentences = len(data.sentence_starts) - 1
    wanted = sentences // 1000 * SHARDS  # one for each shard, for every thousand
    return min(max(wanted, 1), MOST_STEP_SENTENCES)


def in_pieces(data: Batch, learner: Learner, may_cut_before: Callable[[], np.ndarray]) -> Batch:
    """Cut overlong sentences, into pieces that outlast every FOFE code."""
    starts = data.sentence_starts
    slowest_decay = float(learner.network.contexts.alphas.max(initial=0))
    piece = max(PIECE, round(_CODE_LIFETIMES / (1 - slowest_decay + 1e-9)))
    long = np.flatnonzero(np.diff(starts) > max(LONGEST_SENTENCE, 2 * piece))
    if not len(long):
        return data
    wishes = np.concatenate([np.arange(starts[at], starts[at + 1], piece) for at in long])
    places = np.append(np.flatnonzero(may_cut_before()), starts[-1])
    return data._replace(sentence_starts=distinct(starts, places[np.searchsorted(places, wishes)]))


class OnlineTrainer:
    """Trains a learner in place. `take_steps` is a head's kernel, bound to all but sentences, settings and member."""

    def __init__(
        self,
        data: Batch,
        learner: Learner,
        shards: Shards,
        take_steps: Callable[..., Any],
        options: Options,
        schedule: Schedule,
    ) -> None:
        self._learner = learner
        self._shards = shards
        self._take_steps = take_steps
        self._options = options
        self._schedule = schedule
        self._lengths = np.diff(data.sentence_starts)
        self._sentences_per_step = sentences_per_step(data)
        self._penalty = Penalty(options.l1, options.l2, clock=0.0)
        self._rate = schedule.rate
        self.passes = schedule.passes
        self.losses: list[float] = []

    def _take_round(self, sentences: Longs, share: float, rate: float, seed: int, team: Team) -> None:
        """`share` is that of the pass which these sentences make up."""
        settings = StepSettings(
            sentences_per_step=self._sentences_per_step,
            rate=rate * self._schedule.row_share,
            dense_rate=rate * self._schedule.dense_share,
            gate_rate=rate * self._schedule.row_share * GATE_SHARE,
            negligible=NEGLIGIBLE_DELTA,
            margin=self._options.margin,
            seed=seed,
            penalty=self._penalty,
        )
        team.run(functools.partial(self._take_steps, sentences, settings), self._lengths.take(sentences).sum())
        if self._penalty.l1 or self._penalty.l2:
            self._penalty = self._penalty._replace(clock=self._penalty.clock + rate * share)

    def _end_warm_up(self) -> None:
        self.settle()  # what a row owes depends on its step size
        for parameter in self._learner.parameters:
            forget(parameter, REMEMBERED)

    def _round_size(self, order: Longs) -> int:
        rounds = max(FEWEST_ROUNDS, int(self._lengths.take(order).sum()) // ROUND_TOKENS)
        return round_up(math.ceil(len(order) / rounds), self._sentences_per_step)

    def make_pass(self, order: Longs, team: Team, advance: Callable[[float], None]) -> np.ndarray:
        """Shuffle `order`, and train on those sentences. Returns the shards' totals.

        `advance` hears the share of the pass that is done.
        """
        round_size = self._round_size(order)
        seed = pass_seed(self._options.seed, len(self.losses))
        shuffle(order, seed)
        for shard in self._shards:
            shard.totals[:] = 0
        fall = self._rate / (self.passes - len(self.losses))
        is_warming = self._schedule.warms_up and not self.losses
        for at in range(0, len(order), round_size):
            done = min(1, (at + round_size) / len(order))
            rate = self._rate - fall * at / len(order)
            if is_warming:
                rate *= min(1, done / WARM_UP)
            sentences = order[at : at + round_size]
            self._take_round(sentences, len(sentences) / len(order), rate, seed, team)
            advance(done)
        self._rate -= fall
        if is_warming:
            self._end_warm_up()
        totals = self._shards.first.totals + self._shards.second.totals
        self.losses.append(max(totals[LOSS], 0.0))
        if self._is_flat():
            self.wind_down()
        return totals

    def _is_flat(self) -> bool:
        """Whether the last few passes each gained less than `eta` of the first pass's loss."""
        losses = self.losses
        if len(losses) <= FLAT_PASSES:
            return False
        least = FLAT_PASSES * self._options.eta * losses[0]
        return abs(losses[-1 - FLAT_PASSES] - losses[-1]) < least and np.ptp(losses[-FLAT_PASSES:]) < least

    def wind_down(self) -> None:
        """Stop early, after one more pass that brings the rate to zero."""
        self.passes = min(self.passes, len(self.losses) + 1)

    def settle(self) -> None:
        """Pay every penalty that is still owed."""
        if self._penalty.clock:
            for parameter in self._learner.parameters:
                settle_all(parameter, self._penalty, ALONE)
