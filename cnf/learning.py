"""Training from end to end: a dataset and options in, a model's data out."""

import numpy as np

from cnf.features.collector import Inventory
from cnf.features.dataset import Dataset
from cnf.features.template import Line, Template
from cnf.model.data import FeatureTable, ModelData
from cnf.native.arrays import Ints
from cnf.network.chain import open_mask
from cnf.network.gates import new_gates, openings
from cnf.network.lattice import pair_shape
from cnf.options import Options
from cnf.progress import Progress
from cnf.training.export import halved, used_rows
from cnf.training.folos import brace, new_parameter
from cnf.training.online import in_pieces, new_workspace, step_size, train_online
from cnf.training.step import Learner


def _row_gates(inventory: Inventory, lines: list[Line], gates: list[str]) -> Ints:
    """A row has the gate of the line that first made it."""
    by_line = [gates.index(line.name) if line.name in gates else len(gates) for line in lines]
    return np.array(by_line, np.int32).take(inventory.lines)


def new_learner(data: Dataset, thetas: dict[str, float]) -> Learner:
    height, width = pair_shape(len(data.labels))
    return Learner(
        unigrams=new_parameter(len(data.unigrams.keys), width),
        bigrams=new_parameter(len(data.bigrams.keys), height * width),
        ends=new_parameter(2, width),
        unigram_gates=_row_gates(data.unigrams, data.extractor.unigram_lines, list(thetas)),
        bigram_gates=_row_gates(data.bigrams, data.extractor.bigram_lines, list(thetas)),
        gates=new_gates(list(thetas.values())),
        gate_squares=np.ones(len(thetas)),
        mask=open_mask(len(data.labels)),
    )


def _tables(data: Dataset, learner: Learner) -> tuple[FeatureTable, FeatureTable]:
    """The rows that are not all zero, with their gates multiplied in."""
    gates = openings(learner.gates.thetas)
    rows = used_rows(learner.unigrams.weights)
    weights = halved(learner.unigrams.weights, gates.take(learner.unigram_gates), rows)
    unigrams = FeatureTable(data.unigrams.keys.take(rows), weights, data.unigrams.texts(rows))
    rows = used_rows(learner.bigrams.weights)
    weights = learner.bigrams.weights[rows] * gates.take(learner.bigram_gates[rows])[:, None]
    return unigrams, FeatureTable(data.bigrams.keys.take(rows), weights, data.bigrams.texts(rows))


def learn(template: Template, data: Dataset, options: Options, progress: Progress) -> ModelData:
    thetas = template.gates() if options.algorithm == "CNF" else {}
    learner = new_learner(data, thetas)
    batch = in_pieces(data.batch)
    brace(learner.unigrams, data.unigrams.counts, step_size(batch) / (len(batch.sentence_starts) - 1))
    work = new_workspace(batch, len(data.labels), data.extractor.shared_transitions)
    for epoch in train_online(batch, data.gold, learner, work, options, progress.advance):
        progress.line(
            f"epoch: {epoch.number:2}  err: {epoch.wrong / epoch.tokens:.6f}  loss: {epoch.loss:.2f}"
        )
    thetas = dict(zip(thetas, learner.gates.thetas.tolist(), strict=False))
    tables = _tables(data, learner)
    return ModelData(template.text, data.labels, options._asdict(), thetas, *tables, learner.ends.weights)
