"""From a learner's tables to the weights that a model stores."""

import numpy as np

from cnf.errors import OptionError
from cnf.features.collector import Inventory
from cnf.features.resources import NO_RESOURCES
from cnf.heads.design import Design
from cnf.labels.states import States
from cnf.model.data import Calibration, FeatureTable, ModelData
from cnf.model.file import size_of
from cnf.native.arrays import LANES, Floats, Floats2, Halves2, Ints, to_halves, zeros
from cnf.native.kernel import inline, kernel
from cnf.native.primitives import load, store
from cnf.network.gates import openings
from cnf.network.linear import squared_norm
from cnf.optim.learner import Learner
from cnf.optim.rows import Rows
from cnf.training.dataset import Dataset
from cnf.training.experience import Experience
from cnf.training.initial_weights import gate_names

_KEY_AND_COUNT_BYTES = 8 + 2
_SPARE_BYTES = 256  # for the padding between arrays, and for longer numbers in the header


@kernel
def measure_rows(weights: Floats2, norms: Floats) -> None:
    """norms[row] = ‖weights[row]‖²"""
    for row in range(len(weights)):
        norms[row] = squared_norm(weights, row)


@inline
def _copy_scaled(weights: Floats2, scales: Floats, rows: Ints, out: Floats2 | Halves2) -> None:
    """out[k] = scales[rows[k]]·weights[rows[k]]"""
    for at in range(len(rows)):
        for lane in range(0, weights.shape[1], LANES):
            store(out, (at, lane), scales[rows[at]] * load(weights, (rows[at], lane)))


@kernel
def halve_rows(weights: Floats2, scales: Floats, rows: Ints, out: Halves2) -> None:
    _copy_scaled(weights, scales, rows, out)


@kernel
def scale_rows(weights: Floats2, scales: Floats, rows: Ints, out: Floats2) -> None:
    _copy_scaled(weights, scales, rows, out)


class _GatedRows:
    """A table's rows with their gates multiplied in."""

    def __init__(self, rows: Rows, inventory: Inventory, gates: Floats, halved: bool) -> None:
        self._weights = rows.parameter.weights
        self._inventory = inventory
        self._halved = halved
        self._scales = gates.take(rows.gate_of)
        self._norms = np.empty(len(self._weights), np.float32)
        measure_rows(self._weights, self._norms)

    def strongest(self, room: float | None) -> Ints:
        """The rows that are not all zero; given `room` in bytes, those of them that moved the scores most."""
        rows = np.flatnonzero(self._norms).astype(np.int32)
        if room is None:
            return rows
        strengths = self._norms * self._scales**2 * np.maximum(self._inventory.counts, 1).astype(float)
        rows = rows[np.argsort(-strengths[rows], kind="stable")]
        row_bytes = _KEY_AND_COUNT_BYTES + self._weights.shape[1] * (2 if self._halved else 4)
        return np.sort(rows[np.cumsum(row_bytes + self._inventory.text_sizes()[rows]) <= room])

    def table(self, rows: Ints, in_place: bool = False) -> FeatureTable:
        """In place, each row lands at or before the row that it is made from."""
        width = self._weights.shape[1]
        dtype = np.uint16 if self._halved else np.float32
        if in_place:
            weights = self._weights.view(dtype).reshape(-1, width)[: len(rows)]
        else:
            weights = zeros(len(rows), width, dtype=dtype)
        copy_rows = halve_rows if self._halved else scale_rows
        copy_rows(self._weights, self._scales, rows, weights)
        counts = to_halves(self._inventory.counts.take(rows))
        return FeatureTable(self._inventory.keys.take(rows), weights, self._inventory.texts(rows), counts)


def _room_for_unigrams(rest: ModelData, max_size: float | None) -> float | None:
    """In bytes, beside the `rest` of the model."""
    if max_size is None:
        return None
    room = max_size * 1e6 - size_of(rest) - _SPARE_BYTES
    if room < 0:
        raise OptionError(f"--max-size must be over {size_of(rest) / 1e6:.2f}, the size of this model without U lines")
    return room


def _with_all_counts(data: Dataset, earlier: Experience) -> Dataset:
    return data._replace(
        unigrams=data.unigrams._replace(counts=data.unigrams.counts + earlier.unigrams),
        bigrams=data.bigrams._replace(counts=data.bigrams.counts + earlier.bigrams),
    )


def to_model(
    design: Design, data: Dataset, states: States, learner: Learner, calibration: Calibration, is_last: bool = False
) -> ModelData:
    """The last model of a run takes over the learner's memory."""
    options = design.options
    tokens = data.gold.tokens
    if data.earlier:
        tokens += data.earlier.tokens
        data = _with_all_counts(data, data.earlier)
    gates = openings(learner.thetas)
    unigrams = _GatedRows(learner.unigrams, data.unigrams, gates, halved=options.is_online)
    bigrams = _GatedRows(learner.bigrams, data.bigrams, gates, halved=False)
    rest = ModelData(
        template=design.template.text,
        options=options._asdict(),
        states=states,
        thetas=dict(zip(gate_names(data, options), learner.thetas.tolist(), strict=False)),
        unigrams=unigrams.table(np.empty(0, np.int32)),
        bigrams=bigrams.table(bigrams.strongest(None)),
        dense=learner.dense.weights.copy(),
        output=learner.output.weights.copy(),
        head=learner.head.weights.copy(),
        real_scales=data.real_scales,
        resources=NO_RESOURCES,  # they do not count towards --max-size
        charset=data.charset,
        is_imported=False,
        calibration=calibration,
        tokens=tokens,
        reads_documents=data.reads_documents,
        conventions=design.conventions,
    )
    kept = unigrams.strongest(_room_for_unigrams(rest, options.max_size))
    return rest._replace(unigrams=unigrams.table(kept, in_place=is_last), resources=design.resources)
