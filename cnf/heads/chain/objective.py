"""The loss of a linear chain over all the data, and its gradient, the same on any number of threads.

The sentences are cut into fixed parts. Each part sums the gradient of the common rows for itself. The rare
rows are too many for that: the parts only keep each slot's delta, and every rare row then gathers its own.
"""

import itertools
from typing import NamedTuple

import numpy as np

from cnf.heads.chain.deltas import ChainWork, chain_deltas, new_chain_work
from cnf.native.arrays import Floats2, Longs, distinct, offsets, zeros
from cnf.native.kernel import kernel
from cnf.network.batch import Batch, Features, value_of
from cnf.network.chain import Choices
from cnf.network.encoder import sum_rows
from cnf.network.linear import copy_row
from cnf.optim.flat import Tables, add_gradient, new_tables
from cnf.optim.lbfgs import Spread
from cnf.optim.learner import Learner
from cnf.optim.shard import LOSS, SLOTS, Shard, add_sentence, clear_shard, new_shard

GROUP = 8  # sentences that pass through the network together
MOST_PARTS = 16
_FEWEST_PART_TOKENS = 4000
_BIGRAM_BYTES = 1 << 26  # for all the parts' gradients of the bigram rows together
COMMON_BYTES = 1 << 19  # for one part's gradient of the common rows


class Part(NamedTuple):
    first: int  # sentence
    last: int
    shard: Shard
    work: ChainWork
    gradient: Tables


@kernel
def add_part_gradient(data: Batch, gold: Choices, learner: Learner, part: Part, slot_deltas: Floats2) -> None:
    """Add the part's gradient to its own tables, and put its deltas into slot_deltas[slot of the data, lane]."""
    shard = part.shard
    for start in range(part.first, part.last, GROUP):
        clear_shard(data, learner, shard)
        for sentence in range(start, min(start + GROUP, part.last)):
            add_sentence(data, sentence, learner, 0, shard)
        chain_deltas(gold, learner, shard, part.work, seed=0, margin=0.0, negligible=0.0)
        add_gradient(shard, 1.0, part.gradient)
        first_slot = shard.origins[0] * learner.network.contexts.channels
        for slot in range(shard.sizes[SLOTS]):
            copy_row(shard.deltas.slots, slot, slot_deltas, first_slot + slot)


@kernel
def transpose_features(features: Features, first_row: int, cursors: Longs, out: Features) -> None:
    """List the slots and values of each row from `first_row` on. `cursors` start as out.starts."""
    for slot in range(len(features.starts) - 1):
        for entry in range(features.starts[slot], features.starts[slot + 1]):
            row = features.rows[entry] - first_row
            if row >= 0:
                at = cursors[row]
                out.rows[at] = slot
                out.values[at] = value_of(features, entry)
                cursors[row] += 1


@kernel
def gather_rows(slot_deltas: Floats2, slots_by_row: Features, first: int, last: int, gradient: Floats2) -> None:
    """gradient[row] = Σ value·slot_deltas[slot] over the row's entries, for the rows first..last."""
    sum_rows(slot_deltas, slots_by_row, first, last, 1, gradient[first:])


def _even_cuts(starts: Longs, parts: int) -> Longs:
    """Where to cut the pieces that lie between `starts` into parts of about equal size."""
    cuts = np.searchsorted(starts, np.linspace(0, starts[-1], parts + 1))
    cuts[-1] = len(starts) - 1
    return cuts


def count_parts(tokens: int, bigram_bytes: int) -> int:
    """One, or an even number, which two threads share equally."""
    fit_in_memory = max(2, _BIGRAM_BYTES // (bigram_bytes + 1))
    count = min(MOST_PARTS, tokens // _FEWEST_PART_TOKENS, fit_in_memory)
    return max(1, count - count % 2)


def _new_part(data: Batch, learner: Learner, states: int, first: int, last: int, common: int) -> Part:
    own_data = data._replace(sentence_starts=data.sentence_starts[first : last + 1])
    shard = new_shard(own_data, learner, states, GROUP)
    work = new_chain_work(learner, shard, states)
    gradient = new_tables(learner, common + 1)  # all rare rows fall into a spare last row
    return Part(first, last, shard, work, gradient)


def _slots_of_rare_rows(unigrams: Features, counts: Longs, common: int) -> Features:
    """The transpose of `unigrams`, without the first `common` rows."""
    starts = offsets(counts[common:])
    entries = starts[-1]
    slots_by_row = Features(starts, np.empty(entries, np.int32), np.empty(entries, np.float32))
    transpose_features(unigrams, common, starts.copy(), slots_by_row)
    return slots_by_row


def _sum_stripe(tables: list[Floats2], stripe: int, stripes: int, total: Floats2) -> None:
    """total = Σ tables, over one of `stripes` equal runs of their rows."""
    height = len(tables[0])
    rows = slice(height * stripe // stripes, height * (stripe + 1) // stripes)
    total[rows] = tables[0][rows]
    for table in tables[1:]:
        total[rows] += table[rows]


class Objective:
    """Calling it returns the loss at the learner's weights, and fills `gradient` and `totals`."""

    def __init__(
        self, data: Batch, gold: Choices, learner: Learner, states: int, counts: Longs, spread: Spread
    ) -> None:
        self.gradient = new_tables(learner)
        self.totals = np.zeros(0)
        self._spread = spread
        unigrams = self.gradient.unigrams
        width = unigrams.shape[1]
        common = min(len(counts), COMMON_BYTES // (unigrams.itemsize * width))  # rows are ordered by frequency
        slot_deltas = zeros(len(data.unigrams.starts) - 1, width)

        part_count = count_parts(data.sentence_starts[-1], self.gradient.bigrams.nbytes)
        cuts = distinct(_even_cuts(data.sentence_starts, part_count)).tolist()
        self._parts = [
            _new_part(data, learner, states, first, last, common) for first, last in itertools.pairwise(cuts)
        ]
        self._add_part = [add_part_gradient.bind(data, gold, learner, part, slot_deltas) for part in self._parts]

        slots_by_row = _slots_of_rare_rows(data.unigrams, counts, common)
        self._gather = gather_rows.bind(slot_deltas, slots_by_row)
        self._rare = unigrams[common:]
        self._row_cuts = _even_cuts(slots_by_row.starts, len(self._parts))

    def _run_part(self, number: int) -> None:
        part = self._parts[number]
        part.gradient.whole[:] = 0
        part.shard.totals[:] = 0
        self._add_part[number]()

    def _gather_rare(self, number: int) -> None:
        self._gather(self._row_cuts[number], self._row_cuts[number + 1], self._rare)

    def _sum_parts(self, stripe: int) -> None:
        gradients = [part.gradient for part in self._parts]
        stripes = len(self._parts)
        _sum_stripe([gradient.unigrams for gradient in gradients], stripe, stripes, self.gradient.unigrams)
        _sum_stripe([gradient.bigrams for gradient in gradients], stripe, stripes, self.gradient.bigrams)
        _sum_stripe([gradient.dense for gradient in gradients], stripe, stripes, self.gradient.dense)

    def __call__(self) -> float:
        self._spread(self._run_part, len(self._parts))
        self._spread(self._sum_parts, len(self._parts))
        self._spread(self._gather_rare, len(self._parts))  # this overwrites the parts' spare last row
        self.totals = np.sum([part.shard.totals for part in self._parts], axis=0)
        return float(self.totals[LOSS])
