"""From a learner's tables to the weights that a model stores."""

import functools
import zlib
from collections.abc import Callable

import numpy as np

from cnf.errors import OptionError
from cnf.features.collector import Inventory
from cnf.features.resources import NO_RESOURCES
from cnf.heads.design import Design
from cnf.labels.states import States
from cnf.model.data import Calibration, FeatureTable, ModelData
from cnf.model.file import size_of
from cnf.model.rounding import EXACT, RoundedRows, round_rows
from cnf.native.arrays import LANES, Doubles, Floats, Floats2, Ints, as_array, to_halves, zeros
from cnf.native.kernel import kernel
from cnf.native.primitives import broadcast, lane_max, load, maximum, store
from cnf.network.gates import openings
from cnf.network.linear import squared_norm
from cnf.optim.learner import Learner
from cnf.optim.rows import Rows
from cnf.training.dataset import Dataset
from cnf.training.initial_weights import gate_names
from cnf.training.pruning import choose_rows, worth_of_rows

# Of the features that would fit if all were of one size, so that the search for --max-size ends soon
_SHRINKING = 0.995


@kernel
def measure_rows(weights: Floats2, norms: Floats, largest: Floats) -> None:
    """‖weights[row]‖², and its largest absolute weight."""
    for row in range(len(weights)):
        norms[row] = squared_norm(weights, row)
        tops = broadcast(0)
        for lane in range(0, weights.shape[1], LANES):
            vector = load(weights, (row, lane))
            tops = maximum(maximum(vector, 0 - vector), tops)
        largest[row] = lane_max(tops)


@kernel
def scale_rows(weights: Floats2, scales: Floats, rows: Ints, out: Floats2) -> None:
    """out[k] = scales[rows[k]]·weights[rows[k]]"""
    for at in range(len(rows)):
        for lane in range(0, weights.shape[1], LANES):
            store(out, (at, lane), scales[rows[at]] * load(weights, (rows[at], lane)))


class _GatedRows:
    """A table's rows with their gates multiplied in."""

    def __init__(self, rows: Rows, inventory: Inventory, gates: Floats, earlier_counts: Doubles | int) -> None:
        self._weights = rows.parameter.weights
        self._inventory = inventory
        self._scales = gates.take(rows.gate_of)
        norms, self._largest = np.empty((2, len(self._weights)), np.float32)
        measure_rows(self._weights, norms, self._largest)
        self.norms = norms * self._scales**2
        self.counts = inventory.counts + earlier_counts

    def _table(self, rows: Ints, weights: Floats2 | RoundedRows) -> FeatureTable:
        texts = as_array(zlib.compress(self._inventory.texts(rows).data, zlib.Z_BEST_SPEED))
        counts = to_halves(self.counts.take(rows))
        return FeatureTable(self._inventory.keys.take(rows), weights, texts, counts, are_texts_deflated=True)

    def exact(self, rows: Ints) -> FeatureTable:
        weights = zeros(len(rows), self._weights.shape[1])
        scale_rows(self._weights, self._scales, rows, weights)
        return self._table(rows, weights)

    def rounded(self, lanes: Ints, precisions: np.ndarray, rows: Ints) -> FeatureTable:
        scales, largest = self._scales.take(rows), self._largest.take(rows)
        return self._table(rows, round_rows(self._weights, rows, scales, largest, lanes, precisions.take(rows)))


def _numbers(is_kept: np.ndarray) -> Ints:
    return np.flatnonzero(is_kept).astype(np.int32)


def _within_size(
    rest: ModelData, table_of: Callable[[Ints], FeatureTable], rows: Ints, worth: Doubles, max_size: float
) -> FeatureTable:
    """The worthiest of `rows` that fit beside the `rest` of the model."""
    least_size = size_of(rest._replace(unigrams=table_of(rows[:0])))
    room = max_size * 1e6 - least_size
    if room < 0:
        raise OptionError(f"--max-size must be over {least_size / 1e6:.2f}, the size of this model without U lines")
    rows = rows[np.argsort(-worth[rows], kind="stable")]
    while True:
        table = table_of(np.sort(rows))
        size = size_of(rest._replace(unigrams=table)) - least_size
        if size <= room:
            return table
        rows = rows[: int(len(rows) * _SHRINKING * room / size)]


def _unigram_table(design: Design, data: Dataset, gated: _GatedRows, rest: ModelData) -> FeatureTable:
    """CRF++'s trainers keep every weight as it is, and so does a model that continues one of theirs."""
    options = design.options
    worth = worth_of_rows(gated.norms, data, gated.counts)
    table_of: Callable[[Ints], FeatureTable] = gated.exact
    is_kept = gated.norms > 0
    was_exact = data.old_precisions is not None and EXACT in data.old_precisions
    if options.is_online and not was_exact:
        sizes = design.sizes(rest.states)
        lanes = sizes.used_lanes(np.arange(sizes.states), sizes.width)
        is_kept, precisions = choose_rows(worth, data, gated.counts, len(lanes), options.prune)
        table_of = functools.partial(gated.rounded, lanes, precisions)
    if options.max_size is None:
        return table_of(_numbers(is_kept))
    return _within_size(rest, table_of, _numbers(is_kept), worth, options.max_size)


def to_model(design: Design, data: Dataset, states: States, learner: Learner, calibration: Calibration) -> ModelData:
    options = design.options
    earlier = data.earlier
    gates = openings(learner.thetas)
    unigrams = _GatedRows(learner.unigrams, data.unigrams, gates, earlier.unigrams if earlier else 0)
    bigrams = _GatedRows(learner.bigrams, data.bigrams, gates, earlier.bigrams if earlier else 0)
    rest = ModelData(
        template=design.template.text,
        options=options._asdict(),
        states=states,
        thetas=dict(zip(gate_names(data, options), learner.thetas.tolist(), strict=False)),
        unigrams=unigrams.exact(np.empty(0, np.int32)),
        bigrams=bigrams.exact(_numbers(bigrams.norms > 0)),
        dense=learner.dense.weights.copy(),
        output=learner.output.weights.copy(),
        head=learner.head.weights.copy(),
        real_scales=data.real_scales,
        resources=NO_RESOURCES,  # they do not count towards --max-size
        charset=data.charset,
        is_imported=False,
        calibration=calibration,
        tokens=data.gold.tokens + (earlier.tokens if earlier else 0),
        reads_documents=data.reads_documents,
        conventions=design.conventions,
    )
    return rest._replace(unigrams=_unigram_table(design, data, unigrams, rest), resources=design.resources)
