"""The online trainer: shuffled passes of small steps, at a rate that falls to zero."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from cnf.native.arrays import Ints, Longs, round_up, zeros
from cnf.native.kernel import kernel
from cnf.native.primitives import scramble
from cnf.network.batch import Batch, Features
from cnf.network.chain import END, START
from cnf.network.fofe import ALPHA
from cnf.network.hidden import new_layer_gradients
from cnf.network.lattice import new_lattice
from cnf.network.marginals import new_marginals
from cnf.network.network import new_activity
from cnf.options import Options
from cnf.training.folos import Penalty, settle_all
from cnf.training.step import LOSS, WRONG, Deltas, Learner, Pace, Workspace, take_steps

# A longer sentence is trained in pieces, or the weights would move too seldom and too far.
LONGEST_SENTENCE, PIECE = 1000, 100
NEGLIGIBLE_DELTA = 1e-4  # of ‖delta‖²
GATE_RATE, DENSE_RATE = 0.15, 0.3  # as shares of the rows' rate
# A pass runs in rounds, one kernel call each. The rate falls, penalties fall due and Ctrl-C is seen
# between rounds.
ROUND_TOKENS = 8192
FEWEST_ROUNDS = 8
FLAT_PASSES = 3


class Epoch(NamedTuple):
    number: int
    loss: float
    wrong: int
    tokens: int


@kernel
def shuffle(order: Longs, seed: int) -> None:
    for at in range(len(order) - 1, 0, -1):
        other = scramble(scramble(seed) ^ at) % (at + 1)
        order[at], order[other] = order[other], order[at]


def default_passes(tokens: int) -> int:
    """Small corpora need more passes to take enough steps, and can afford them."""
    return round(min(50, max(5, 2000 / math.sqrt(tokens))))


def step_size(data: Batch) -> int:
    """Sentences a step: more are quicker, but a pass should still take a thousand steps."""
    return min(8, max(1, (len(data.sentence_starts) - 1) // 1000))


def default_rate(learner: Learner) -> float:
    """Gates start half shut, and close further on the lines that a high rate overshoots."""
    return 2.0 if len(learner.gates.thetas) > 1 else 0.8


def in_pieces(data: Batch, gold: Ints, learner: Learner) -> Batch:
    """Cut overlong sentences where a sentence could end, into pieces that outlast every FOFE code."""
    starts, ends = data.sentence_starts, learner.mask.ends
    piece = max(PIECE, round(10 / (1 - learner.network.contexts[:, ALPHA].max(initial=0))))
    long = np.flatnonzero(np.diff(starts) > max(LONGEST_SENTENCE, 2 * piece))
    if not len(long):
        return data
    wishes = np.concatenate([np.arange(starts[at], starts[at + 1], piece) for at in long])
    places = np.append(
        np.flatnonzero(ends[START].take(gold) + ends[END].take(np.roll(gold, 1)) == 0), len(gold)
    )
    return data._replace(sentence_starts=np.union1d(starts, places[np.searchsorted(places, wishes)]))


def new_workspace(data: Batch, learner: Learner, states: int, shared_transitions: bool) -> Workspace:
    """Room for the largest step that the data can make."""
    starts, size, network = data.sentence_starts, step_size(data), learner.network
    channels = len(network.contexts) + 1

    def most(totals: Longs) -> int:
        return int(np.sort(np.diff(totals))[-size:].sum())

    def room(slots: int, entries: int) -> Features:
        return Features(np.zeros(slots + 1, np.int64), np.zeros(entries, np.int32), zeros(entries))

    tokens = most(starts)
    activity, lattice = new_activity(network, tokens), new_lattice(states, tokens, shared_transitions)
    deltas = Deltas(
        slots=zeros(tokens * channels, network.dense.shape[1]),
        dense=zeros(*network.dense.shape),
        layer=new_layer_gradients(network.layer, states, activity.units),
        ends=zeros(*learner.ends.weights.shape),
    )
    return Workspace(
        starts=np.zeros(size + 1, np.int64),
        unigrams=room(tokens * channels, most(data.unigrams.starts[starts * channels])),
        bigrams=room(1, len(data.bigrams.rows))
        if shared_transitions
        else room(tokens, most(data.bigrams.starts[starts])),
        gold=np.zeros(tokens, np.int32),
        activity=activity,
        lattice=lattice,
        marginals=new_marginals(lattice, with_pairs=True),
        deltas=deltas,
        totals=np.zeros(2),
    )


def _is_flat(losses: list[float], eta: float) -> bool:
    """Whether the last few passes gained less than `eta` of the first pass's loss, each."""
    if len(losses) <= FLAT_PASSES or not eta:
        return False
    return min(losses[:-FLAT_PASSES]) - min(losses[-FLAT_PASSES:]) < FLAT_PASSES * eta * losses[0]


def train_online(
    data: Batch,
    gold: Ints,
    learner: Learner,
    work: Workspace,
    options: Options,
    advance: Callable[[float], None],
) -> Iterator[Epoch]:
    """Train `learner` in place. `advance` hears the share of the pass that is done."""
    order = np.arange(len(data.sentence_starts) - 1)
    rounds = max(FEWEST_ROUNDS, len(gold) // ROUND_TOKENS)
    size = step_size(data)
    round_size = round_up(-(-len(order) // rounds), size)
    passes = default_passes(len(gold)) if options.maxiter is None else options.maxiter
    train = take_steps.bind(data, gold, learner, work)
    penalty, rate, losses = (
        Penalty(options.l1, options.l2, 0.0),
        options.rate or default_rate(learner),
        list[float](),
    )
    while len(losses) < passes:
        seed = options.seed << 32 | len(losses)
        shuffle(order, seed)
        work.totals[:] = 0
        fall = rate / (passes - len(losses))
        for at in range(0, len(order), round_size):
            sentences = order[at : at + round_size]
            now = rate - fall * at / len(order)
            train(
                sentences,
                size,
                Pace(now, now * DENSE_RATE, now * GATE_RATE, NEGLIGIBLE_DELTA, options.margin, seed, penalty),
            )
            if options.l1 or options.l2:
                penalty = penalty._replace(clock=penalty.clock + now * len(sentences) / len(order))
            advance((at + len(sentences)) / len(order))
        rate -= fall
        losses.append(max(work.totals[LOSS], 0.0))
        yield Epoch(len(losses), losses[-1], int(work.totals[WRONG]), len(gold))
        if _is_flat(losses, options.eta):
            passes = min(passes, len(losses) + 1)  # one more, to bring the rate to zero
    for parameter in (
        learner.unigrams.parameter,
        learner.bigrams.parameter,
        learner.dense,
        learner.output,
        learner.ends,
    ):
        settle_all(parameter, penalty)
