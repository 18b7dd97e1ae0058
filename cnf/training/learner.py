"""The weights that training starts from."""

import math

import numpy as np

from cnf.features.collector import Inventory
from cnf.features.template import Template
from cnf.labels.states import States
from cnf.model.shape import assemble, sizes_of
from cnf.native.arrays import Floats, round_up
from cnf.network.chain import new_mask
from cnf.optim.dropout import new_noise, uniform
from cnf.optim.folos import new_parameter
from cnf.optim.rows import Rows
from cnf.optim.shard import Learner
from cnf.options.declarations import Options
from cnf.training.dataset import Dataset

OUTPUT_SPREAD, DENSE_SPREAD, ROW_SPREAD, BIAS = 0.2, 0.2, 2.0, 0.1
# With dropout and hidden units, a sentence also loses all features seen at most one of these numbers of times.
# New text lacks them too, and lacks them together.
HIDDEN_COUNTS = [0, 1, 4, 16]
LOGISTIC_BIAS_SPREAD = 2.0
COMMON = 0.02  # the share of the tokens at which a feature fires, above which its row starts random


def gate_names(template: Template, options: Options) -> list[str]:
    return list(template.gates()) if options.algorithm == "CNF" else []


def _new_rows(inventory: Inventory, width: int, gate_of_line: list[int], noise: Floats, hides: bool) -> Rows:
    """A row has the gate of the line that first made it."""
    gates = np.array(gate_of_line, np.int32).take(inventory.lines)
    limits = [np.count_nonzero(inventory.counts > hidden) for hidden in (HIDDEN_COUNTS if hides else [-1])]
    return Rows(new_parameter(len(inventory.keys), width), gates, noise, np.array(limits, np.int64))


def _tell_units_apart(learner: Learner, data: Dataset, options: Options, states: int) -> None:
    """Random weights into and out of the hidden units. Rare rows start at zero, and may then stay there."""

    def randomise(weights: np.ndarray, spread: float, stream: int) -> None:
        weights[:] = (2 * uniform(weights.size, options.seed, stream).reshape(weights.shape) - 1) * spread

    def into_units(rows: np.ndarray) -> np.ndarray:
        part = learner.head.weights.shape[1] if options.mentions else rows.shape[1]
        return rows.reshape(len(rows), rows.shape[1] // part, part)[..., learner.network.layer.direct :][
            ..., : options.hidden
        ]

    tokens, dense = data.batch.sentence_starts[-1], learner.dense.weights
    common = np.count_nonzero(data.unigrams.counts > COMMON * tokens)  # they come first
    per_token = max(1, len(data.batch.unigrams.rows) / tokens)
    randomise(learner.output.weights[:, :states], OUTPUT_SPREAD, 0)
    randomise(into_units(learner.unigrams.parameter.weights[:common]), ROW_SPREAD / per_token, 1)
    randomise(into_units(dense), DENSE_SPREAD / math.sqrt(len(dense)), 2)
    if options.activation == "relu":
        into_units(dense)[-1, 0] = BIAS
    else:  # around zero a logistic gate is odd and nearly linear, and could not begin to learn XOR
        randomise(into_units(dense)[-1, 0], LOGISTIC_BIAS_SPREAD, 6)


def new_learner(data: Dataset, states: States, options: Options, known_thetas: dict[str, float]) -> Learner:
    template, vectors, seed = data.extractor.template, data.extractor.resources.vectors, options.seed
    sizes = sizes_of(template, options, len(states.names), vectors)
    gates, thetas = gate_names(template, options), template.gates() | known_thetas
    gate_of_line = [gates.index(line.name) if line.name in gates else len(gates) for line in template.lines]
    gate_of_line.append(len(gates))  # line -1, for inherited features
    dense, output = new_parameter(sizes.inputs, sizes.width), new_parameter(options.hidden, sizes.states)
    hides = options.dropout > 0 and options.hidden > 0
    learner = Learner(
        unigrams=_new_rows(data.unigrams, sizes.width, gate_of_line, new_noise(options.dropout, 0, seed, 3), hides),
        bigrams=_new_rows(data.bigrams, sizes.pairs, gate_of_line, np.empty(0, np.float32), hides=False),
        dense=dense,
        output=output,
        head=new_parameter(*sizes.head),
        network=assemble(template, options, vectors, dense.weights, output.weights),
        thetas=np.array([*(thetas[name] for name in gates), np.inf]),
        theta_squares=np.ones(len(gates)),
        mask=new_mask(states.allowed),
        input_noise=new_noise(options.dropout, round_up(sizes.inputs), seed, 4),
        unit_noise=new_noise(options.hidden_dropout * (options.hidden > 0), round_up(options.hidden), seed, 5),
    )
    if options.hidden:
        _tell_units_apart(learner, data, options, len(states.names))
    return learner
