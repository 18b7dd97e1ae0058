"""The loss of a linear chain over all the data, and its gradient, the same on any number of threads.

The sentences are cut into fixed parts. Each part sums the gradient of the common rows for itself. The rare
rows are too many for that: the parts only keep each slot's delta, and every rare row then gathers its own.
"""

import itertools
from typing import NamedTuple

import numpy as np

from cnf.heads.chain.deltas import ChainWork, chain_deltas, new_chain_work
from cnf.native.arrays import Floats2, Longs, offsets, zeros
from cnf.native.kernel import kernel
from cnf.network.batch import Batch, Features, value_of
from cnf.network.chain import Choices
from cnf.network.encoder import sum_rows
from cnf.network.linear import copy_row
from cnf.optim.flat import Tables, add_gradient, new_tables
from cnf.optim.lbfgs import Spread
from cnf.optim.shard import LOSS, SLOTS, Learner, Shard, add_sentence, empty_shard, new_shard

_GROUP = 8  # sentences that pass through the network together
_MOST_PARTS, _PART_TOKENS, _PART_BYTES = 16, 4000, 1 << 26
_COMMON_BYTES = 1 << 19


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
    for start in range(part.first, part.last, _GROUP):
        empty_shard(data, learner, shard)
        for sentence in range(start, min(start + _GROUP, part.last)):
            add_sentence(data, sentence, learner, 0, shard)
        chain_deltas(gold, learner, shard, part.work, 0, 0.0, 0.0)
        add_gradient(shard, 1.0, part.gradient)
        for slot in range(shard.sizes[SLOTS]):
            copy_row(shard.deltas.slots, slot, slot_deltas, shard.origins[0] * learner.network.contexts.channels + slot)


@kernel
def transpose_features(features: Features, first_row: int, cursors: Longs, out: Features) -> None:
    """List the slots and values of each row from `first_row` on. `cursors` start as out.starts."""
    for slot in range(len(features.starts) - 1):
        for entry in range(features.starts[slot], features.starts[slot + 1]):
            row = features.rows[entry] - first_row
            if row >= 0:
                out.rows[cursors[row]], out.values[cursors[row]] = slot, value_of(features, entry)
                cursors[row] += 1


@kernel
def gather_rows(slot_deltas: Floats2, slots_by_row: Features, first: int, last: int, gradient: Floats2) -> None:
    """gradient[row] = Σ value·slot_deltas[slot] over the row's entries, for the rows first..last."""
    sum_rows(slot_deltas, slots_by_row, first, last, 1, gradient[first:])


def _even_cuts(starts: Longs, parts: int) -> Longs:
    cuts = np.searchsorted(starts, np.linspace(0, starts[-1], parts + 1))
    cuts[-1] = len(starts) - 1
    return cuts


class Objective:
    """Calling it returns the loss at the learner's weights, and fills `gradient` and `totals`."""

    def __init__(
        self, data: Batch, gold: Choices, learner: Learner, states: int, counts: Longs, spread: Spread
    ) -> None:
        self.gradient, self.totals, self._spread = new_tables(learner), np.zeros(0), spread
        width = self.gradient.unigrams.shape[1]
        common = min(len(counts), _COMMON_BYTES // (4 * width))
        parts = min(
            _MOST_PARTS,
            data.sentence_starts[-1] // _PART_TOKENS,
            max(2, _PART_BYTES // (self.gradient.bigrams.nbytes + 1)),
        )
        cuts = _even_cuts(data.sentence_starts, max(1, parts // 2 * 2))
        slot_deltas = zeros(len(data.unigrams.starts) - 1, width)
        self._parts = []
        for first, last in itertools.pairwise(np.unique(cuts).tolist()):
            shard = new_shard(
                data._replace(sentence_starts=data.sentence_starts[first : last + 1]), learner, states, _GROUP
            )
            self._parts.append(
                Part(first, last, shard, new_chain_work(learner, shard, states), new_tables(learner, common + 1))
            )
        self._add_part = [add_part_gradient.bind(data, gold, learner, part, slot_deltas) for part in self._parts]
        starts = offsets(counts[common:])
        by_row = Features(starts, np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float32))
        transpose_features(data.unigrams, common, starts.copy(), by_row)
        self._gather, self._rare = gather_rows.bind(slot_deltas, by_row), self.gradient.unigrams[common:]
        self._row_cuts = _even_cuts(starts, len(self._parts))

    def _run_part(self, number: int) -> None:
        self._parts[number].gradient.whole[:] = self._parts[number].shard.totals[:] = 0
        self._add_part[number]()

    def _gather_rare(self, number: int) -> None:
        self._gather(self._row_cuts[number], self._row_cuts[number + 1], self._rare)

    def _sum_parts(self, number: int) -> None:
        for total, *tables in zip(self.gradient[1:], *(part.gradient[1:] for part in self._parts), strict=True):
            rows = slice(*(len(tables[0]) * at // len(self._parts) for at in (number, number + 1)))
            total[rows] = tables[0][rows]
            for table in tables[1:]:
                total[rows] += table[rows]

    def __call__(self) -> float:
        self._spread(self._run_part, len(self._parts))
        self._spread(self._sum_parts, len(self._parts))
        self._spread(self._gather_rare, len(self._parts))  # this overwrites the parts' spare last row
        self.totals = np.sum([part.shard.totals for part in self._parts], axis=0)
        return float(self.totals[LOSS])
