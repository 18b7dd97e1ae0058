"""A linear learner's weights as one long vector, which is how the batch trainers see them."""

from typing import NamedTuple

import numpy as np

from cnf.native.arrays import Floats, Floats2, zeros
from cnf.native.kernel import inline
from cnf.network.batch import Features
from cnf.network.linear import add_scaled
from cnf.optim.shard import MATRICES, SLOTS, Learner, Shard


class Tables(NamedTuple):
    """Views of one vector."""

    whole: Floats
    unigrams: Floats2
    bigrams: Floats2
    dense: Floats2


def _weights(learner: Learner) -> list[Floats2]:
    return [learner.unigrams.parameter.weights, learner.bigrams.parameter.weights, learner.dense.weights]


def new_tables(learner: Learner, unigram_rows: int | None = None) -> Tables:
    """Zeros shaped like the learner's weights, or like their first `unigram_rows` and all else."""
    unigrams, *others = _weights(learner)
    models = [unigrams[:unigram_rows], *others]
    whole = zeros(sum(model.size for model in models))
    parts = np.split(whole, np.cumsum([model.size for model in models[:-1]]))
    return Tables(whole, *(part.reshape(model.shape) for part, model in zip(parts, models, strict=True)))


def flattened(learner: Learner) -> tuple[Learner, Tables]:
    """The same learner with its weights moved into one vector."""
    tables = new_tables(learner)
    for table, weights in zip(tables[1:], _weights(learner), strict=True):
        table[:] = weights
    moved = learner._replace(
        unigrams=learner.unigrams._replace(parameter=learner.unigrams.parameter._replace(weights=tables.unigrams)),
        bigrams=learner.bigrams._replace(parameter=learner.bigrams.parameter._replace(weights=tables.bigrams)),
        dense=learner.dense._replace(weights=tables.dense),
        network=learner.network._replace(dense=tables.dense),
    )
    return moved, tables


@inline
def scatter(features: Features, slots: int, deltas: Floats2, scale: float, table: Floats2) -> None:
    """Add `scale` times the gradient of each entry's row to that row of `table`, or else to its last."""
    for slot in range(slots):
        for entry in range(features.starts[slot], features.starts[slot + 1]):
            add_scaled(deltas, slot, scale * features.values[entry], table, min(features.rows[entry], len(table) - 1))


@inline
def add_gradient(shard: Shard, scale: float, tables: Tables) -> None:
    scatter(shard.unigrams, shard.sizes[SLOTS], shard.deltas.slots, scale, tables.unigrams)
    scatter(shard.bigrams, shard.sizes[MATRICES], shard.deltas.pairs, scale, tables.bigrams)
    for row in range(len(tables.dense)):
        add_scaled(shard.deltas.dense, row, scale, tables.dense, row)
