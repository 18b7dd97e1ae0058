"""The weights that training starts from."""

import math

import numpy as np

from cnf.features.collector import Inventory
from cnf.heads.design import Design
from cnf.labels.states import States
from cnf.model.shape import Sizes
from cnf.native.arrays import Floats, Floats2, Ints, round_up
from cnf.network.chain import new_mask
from cnf.optim.dropout import new_noise, uniform
from cnf.optim.folos import new_parameter
from cnf.optim.learner import Learner
from cnf.optim.rows import Rows
from cnf.options.declarations import Options
from cnf.training.dataset import Dataset, rows_from_documents

# Random weights lie within ± these.
OUTPUT_SPREAD = 0.2
DENSE_SPREAD = 0.2  # divided by the root of the number of dense inputs
ROW_SPREAD = 2.0  # divided by the number of features at a token
LOGISTIC_BIAS_SPREAD = 2.0
RELU_BIAS = 0.1
COMMON = 0.02  # the share of the tokens at which a feature fires, above which its row starts random
# With dropout and hidden units, a sentence also loses all features seen at most one of these numbers of times.
# New text lacks them too, and lacks them together.
HIDDEN_COUNTS = [0, 1, 4, 16]
# Each use of chance has a stream of random numbers to itself.
_OUTPUT, _ROWS, _DENSE, _FEATURE_NOISE, _INPUT_NOISE, _UNIT_NOISE, _BIAS = range(7)


def gate_names(data: Dataset, options: Options) -> list[str]:
    return list(data.thetas) if options.algorithm == "CNF" else []


def _gate_of_each_group(data: Dataset, gates: list[str]) -> Ints:
    """The gate after the last stands wide open. It serves group -1 too, which has the inherited features."""
    numbers: dict[str | None, int] = {name: number for number, name in enumerate(gates)}
    wide_open = len(gates)
    own = [numbers.get(group.gate, wide_open) for group in data.groups]
    return np.array([*own, wide_open], np.int32)


def _new_rows(inventory: Inventory, width: int, gate_of_group: Ints, noise: Floats, hides_rare: bool) -> Rows:
    """A row has the gate of the line that first made it."""
    limits = [len(inventory.keys)]
    if hides_rare:
        limits = [int(np.count_nonzero(inventory.counts > most)) for most in HIDDEN_COUNTS]
    parameter = new_parameter(len(inventory.keys), width)
    return Rows(
        parameter, gate_of_group.take(inventory.lines), noise, np.array(limits, np.int64), np.empty(0, np.uint8)
    )


def _randomise(weights: np.ndarray, spread: float, seed: int, stream: int) -> None:
    weights[:] = (2 * uniform(weights.size, seed, stream).reshape(weights.shape) - 1) * spread


def _into_units(rows: Floats2, sizes: Sizes) -> np.ndarray:
    """A view [row, part, unit] of the lanes that feed the hidden units."""
    parts = rows.reshape(len(rows), sizes.parts, sizes.part_lanes)
    return parts[..., sizes.direct_lanes : sizes.direct_lanes + sizes.units]


def _tell_units_apart(learner: Learner, data: Dataset, sizes: Sizes, options: Options) -> None:
    """Random weights into and out of the hidden units. Rare rows start at zero, and may then stay there."""
    seed = options.seed
    tokens = data.batch.sentence_starts[-1]
    features_per_token = max(1, len(data.batch.unigrams.rows) / tokens)
    common = np.count_nonzero(data.unigrams.counts > COMMON * tokens)  # they come first
    common_rows = _into_units(learner.unigrams.parameter.weights[:common], sizes)
    dense = _into_units(learner.dense.weights, sizes)
    _randomise(learner.output.weights[:, : sizes.states], OUTPUT_SPREAD, seed, _OUTPUT)
    _randomise(common_rows, ROW_SPREAD / features_per_token, seed, _ROWS)
    _randomise(dense, DENSE_SPREAD / math.sqrt(len(dense)), seed, _DENSE)
    bias = dense[-1, 0]
    if options.activation == "relu":
        bias[:] = RELU_BIAS
    else:  # around zero a logistic gate is odd and nearly linear, and could not begin to learn XOR
        _randomise(bias, LOGISTIC_BIAS_SPREAD, seed, _BIAS)


def new_learner(design: Design, data: Dataset, states: States, inherited_thetas: dict[str, float]) -> Learner:
    options = design.options
    sizes = design.sizes(states)
    gates = gate_names(data, options)
    gate_of_group = _gate_of_each_group(data, gates)
    thetas = data.thetas | inherited_thetas
    dense = new_parameter(sizes.inputs, sizes.width)
    output = new_parameter(sizes.units, sizes.state_lanes)
    feature_noise = new_noise(options.dropout, 0, options.seed, _FEATURE_NOISE)
    unit_dropout = options.hidden_dropout if options.hidden else 0.0
    is_fresh = not data.earlier  # a continued model has its units, and the new data cannot say what is rare
    hides_rare = is_fresh and options.dropout > 0 and options.hidden > 0
    unigrams = _new_rows(data.unigrams, sizes.width, gate_of_group, feature_noise, hides_rare)
    if data.reads_documents and options.is_online:
        unigrams = unigrams._replace(is_from_document=rows_from_documents(data.unigrams, data.groups).view(np.uint8))
    learner = Learner(
        unigrams=unigrams,
        bigrams=_new_rows(data.bigrams, sizes.pairs, gate_of_group, noise=np.empty(0, np.float32), hides_rare=False),
        dense=dense,
        output=output,
        head=new_parameter(*sizes.head),
        network=design.network(sizes, dense.weights, output.weights),
        thetas=np.array([*(thetas[name] for name in gates), np.inf]),
        theta_squares=np.ones(len(gates)),
        mask=new_mask(states.allowed),
        input_noise=new_noise(options.dropout, round_up(sizes.inputs), options.seed, _INPUT_NOISE),
        unit_noise=new_noise(unit_dropout, round_up(sizes.units), options.seed, _UNIT_NOISE),
    )
    if is_fresh and options.hidden:
        _tell_units_apart(learner, data, sizes, options)
    return learner
