"""A linear learner's weights as one long vector, which is how the batch trainers see them."""

from typing import NamedTuple

import numpy as np

from cnf.native.arrays import LANES, Floats, Floats2, zeros
from cnf.native.kernel import inline
from cnf.native.primitives import load, store
from cnf.network.batch import Features
from cnf.network.linear import add_scaled, add_to
from cnf.optim.learner import Learner
from cnf.optim.rows import Rows
from cnf.optim.shard import MATRICES, SLOTS, Shard


class Tables(NamedTuple):
    """Views of one vector."""

    whole: Floats
    unigrams: Floats2
    bigrams: Floats2
    dense: Floats2


class RowScales(NamedTuple):
    """A number for each row of the tables."""

    unigrams: Floats
    bigrams: Floats
    dense: float  # for all its rows


NO_SCALES = RowScales(np.empty(0, np.float32), np.empty(0, np.float32), 1.0)


def scale_rows(tables: Tables, scales: RowScales) -> None:
    tables.unigrams[:] *= scales.unigrams[:, None]
    tables.bigrams[:] *= scales.bigrams[:, None]
    tables.dense[:] *= scales.dense


def _weights(learner: Learner) -> list[Floats2]:
    return [learner.unigrams.parameter.weights, learner.bigrams.parameter.weights, learner.dense.weights]


def new_tables(learner: Learner, unigram_rows: int | None = None) -> Tables:
    """Zeros shaped like the learner's weights, or like their first `unigram_rows` and all else."""
    unigrams, bigrams, dense = _weights(learner)
    unigrams = unigrams[:unigram_rows]
    bigrams_at = unigrams.size
    dense_at = bigrams_at + bigrams.size
    whole = zeros(dense_at + dense.size)
    return Tables(
        whole=whole,
        unigrams=whole[:bigrams_at].reshape(unigrams.shape),
        bigrams=whole[bigrams_at:dense_at].reshape(bigrams.shape),
        dense=whole[dense_at:].reshape(dense.shape),
    )


def _with_weights(rows: Rows, weights: Floats2) -> Rows:
    return rows._replace(parameter=rows.parameter._replace(weights=weights))


def flattened(learner: Learner) -> tuple[Learner, Tables]:
    """The same learner with its weights moved into one vector."""
    tables = new_tables(learner)
    unigrams, bigrams, dense = _weights(learner)
    tables.unigrams[:] = unigrams
    tables.bigrams[:] = bigrams
    tables.dense[:] = dense
    moved = learner._replace(
        unigrams=_with_weights(learner.unigrams, tables.unigrams),
        bigrams=_with_weights(learner.bigrams, tables.bigrams),
        dense=learner.dense._replace(weights=tables.dense),
        network=learner.network._replace(dense=tables.dense),
    )
    return moved, tables


@inline
def scatter(features: Features, slots: int, deltas: Floats2, scale: float, table: Floats2) -> None:
    """Add `scale` times the gradient of each entry's row to that row of `table`, or else to its last."""
    for slot in range(slots):
        for lane in range(0, deltas.shape[1], LANES):
            delta = scale * load(deltas, (slot, lane))
            for entry in range(features.starts[slot], features.starts[slot + 1]):
                add_to(table, min(features.rows[entry], len(table) - 1), lane, features.values[entry] * delta)


@inline
def add_gradient(shard: Shard, scale: float, tables: Tables) -> None:
    scatter(shard.unigrams, shard.sizes[SLOTS], shard.deltas.slots, scale, tables.unigrams)
    scatter(shard.bigrams, shard.sizes[MATRICES], shard.deltas.pairs, scale, tables.bigrams)
    for row in range(len(tables.dense)):
        add_scaled(shard.deltas.dense, row, scale, tables.dense, row)


@inline
def _scale_entries(features: Features, slots: int, scales: Floats) -> None:
    if len(scales):
        for entry in range(features.starts[slots]):
            features.values[entry] *= scales[features.rows[entry]]


@inline
def scale_gradient(shard: Shard, scales: RowScales) -> None:
    """Multiply each row of what `add_gradient` will add by its scale."""
    _scale_entries(shard.unigrams, shard.sizes[SLOTS], scales.unigrams)
    _scale_entries(shard.bigrams, shard.sizes[MATRICES], scales.bigrams)
    dense = shard.deltas.dense
    for row in range(len(dense)):
        for lane in range(0, dense.shape[1], LANES):
            store(dense, (row, lane), scales.dense * load(dense, (row, lane)))
