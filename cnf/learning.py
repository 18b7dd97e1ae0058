"""Training from end to end: a dataset and options in, a model's data out."""

import math

import numpy as np

from cnf.assembly import assemble, sizes_of
from cnf.features.collector import Inventory
from cnf.features.dataset import Dataset
from cnf.features.template import Template
from cnf.model.data import FeatureTable, ModelData, no_vectors
from cnf.model.file import size_of
from cnf.native.arrays import Floats2, Ints, round_up
from cnf.network.chain import new_mask
from cnf.network.gates import new_gates, openings
from cnf.network.lattice import pair_shape
from cnf.options import Options
from cnf.progress import Progress
from cnf.training.dropout import new_noise, uniform
from cnf.training.export import halved, row_norms
from cnf.training.folos import brace, new_parameter
from cnf.training.online import in_pieces, new_workspace, step_size, train_online
from cnf.training.rows import Rows
from cnf.training.step import Learner


def _new_rows(
    inventory: Inventory, width: int, template: Template, gates: list[str], noise: np.ndarray
) -> Rows:
    """A row has the gate of the line that first made it."""
    by_line = [gates.index(line.name) if line.name in gates else len(gates) for line in template.lines]
    return Rows(
        new_parameter(len(inventory.keys), width), np.array(by_line, np.int32).take(inventory.lines), noise
    )


def _randomise(weights: Floats2, spread: float, seed: int, stream: int) -> None:
    weights[:] = (2 * uniform(weights.size, seed, stream).reshape(weights.shape) - 1) * spread


def new_learner(data: Dataset, options: Options, thetas: dict[str, float]) -> Learner:
    template, vectors, seed = data.extractor.template, data.extractor.resources.vectors, options.seed
    states, units = len(data.states.names), options.hidden
    sizes, (height, width) = sizes_of(template, options, states, vectors), pair_shape(states)
    dense, output = new_parameter(sizes.inputs, sizes.width), new_parameter(units, width)
    if units:
        # Feature rows start at zero, so that unused ones stay there. These weights tell the units apart.
        _randomise(output.weights[:, :states], 0.3, seed, 0)
        _randomise(dense.weights[:, sizes.direct :][:, :units], 0.2 / math.sqrt(sizes.inputs), seed, 1)
        dense.weights[-1, sizes.direct :][:units] = 0.1
    return Learner(
        unigrams=_new_rows(
            data.unigrams, sizes.width, template, list(thetas), new_noise(options.dropout, 0, seed, 2)
        ),
        bigrams=_new_rows(data.bigrams, height * width, template, list(thetas), new_noise(0, 0, seed, 2)),
        dense=dense,
        output=output,
        ends=new_parameter(2, width),
        network=assemble(template, options, vectors, dense.weights, output.weights),
        gates=new_gates(list(thetas.values())),
        gate_squares=np.ones(len(thetas)),
        mask=new_mask(data.states.allowed),
        input_noise=new_noise(options.dropout, round_up(sizes.inputs), seed, 3),
        unit_noise=new_noise(options.hidden_dropout if units else 0, round_up(units), seed, 4),
    )


def _strongest_rows(inventory: Inventory, strengths: np.ndarray, row_bytes: int, room: float) -> Ints:
    """As many of the strongest rows as fit in `room` bytes, in their own order."""
    rows = np.flatnonzero(strengths).astype(np.int32)
    if room < math.inf:
        rows = rows[np.argsort(-strengths[rows], kind="stable")]
        rows = np.sort(rows[np.cumsum(row_bytes + inventory.text_sizes()[rows]) <= room])
    return rows


def to_model(data: Dataset, options: Options, learner: Learner, gate_names: list[str]) -> ModelData:
    """Multiply the gates into the rows, and keep those that are not all zero and fit."""
    gates = openings(learner.gates.thetas)

    def unigram_table(rows: Ints) -> FeatureTable:
        kept = halved(weights, scales, rows)
        return FeatureTable(data.unigrams.keys.take(rows), kept, data.unigrams.texts(rows))

    pairs = learner.bigrams.parameter.weights
    used = np.flatnonzero(row_norms(pairs)).astype(np.int32)
    pairs = pairs[used] * gates.take(learner.bigrams.gate_of[used])[:, None]
    weights, scales = learner.unigrams.parameter.weights, gates.take(learner.unigrams.gate_of)
    model = ModelData(
        template=data.extractor.template.text,
        options=options._asdict(),
        states=data.states,
        thetas=dict(zip(gate_names, learner.gates.thetas.tolist(), strict=False)),
        unigrams=unigram_table(np.empty(0, np.int32)),
        bigrams=FeatureTable(data.bigrams.keys.take(used), pairs, data.bigrams.texts(used)),
        dense=learner.dense.weights,
        output=learner.output.weights,
        ends=learner.ends.weights,
        real_scales=data.real_scales,
        resources=data.extractor.resources,
    )
    room = math.inf
    if options.max_size:
        fixed = size_of(model._replace(resources=model.resources._replace(phrases={}, vectors=no_vectors())))
        room = options.max_size * 1e6 - fixed - 256
    strengths = row_norms(weights) * scales**2 * data.unigrams.counts
    return model._replace(
        unigrams=unigram_table(_strongest_rows(data.unigrams, strengths, 8 + 2 * weights.shape[1], room))
    )


def learn(data: Dataset, options: Options, progress: Progress) -> ModelData:
    thetas = data.extractor.template.gates() if options.algorithm == "CNF" else {}
    learner = new_learner(data, options, thetas)
    batch = in_pieces(data.batch, data.gold, learner)
    brace(
        learner.unigrams.parameter, data.unigrams.counts, step_size(batch) / (len(batch.sentence_starts) - 1)
    )
    work = new_workspace(batch, learner, len(data.states.names), data.extractor.shared_transitions)
    for epoch in train_online(batch, data.gold, learner, work, options, progress.advance):
        progress.line(
            f"epoch: {epoch.number:2}  err: {epoch.wrong / epoch.tokens:.6f}  loss: {epoch.loss:.2f}"
        )
    return to_model(data, options, learner, list(thetas))
