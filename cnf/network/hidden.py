"""From each token's sum to its label scores, through the hidden layer of Peng, Bo and Xu (2009).

A sum holds `direct` lanes of label scores, then the inputs z of the hidden units:

    scores = sum[:direct] + act(z) @ output
"""

from typing import NamedTuple

from cnf.native.arrays import LANES, Floats, Floats2, zeros
from cnf.native.kernel import step
from cnf.native.primitives import broadcast, exp, load, maximum, minimum, store
from cnf.network.linear import add_product, clear_rows

RELU, LOGISTIC = 0, 1
ACTIVATIONS = {"relu": RELU, "logistic": LOGISTIC}


class Layer(NamedTuple):
    direct: int
    activation: int
    output: Floats2  # [unit, label], without padding rows


class LayerGradients(NamedTuple):
    output: Floats2
    # Working space
    transposed: Floats2  # [label, unit]
    units: Floats2  # [token, unit]


def new_layer_gradients(layer: Layer, labels: int, units: Floats2) -> LayerGradients:
    return LayerGradients(zeros(*layer.output.shape), zeros(labels, units.shape[1]), zeros(*units.shape))


@step
def activate(layer: Layer, sums: Floats2, count: int, units: Floats2) -> None:
    """Fill `units`, and replace each z in `sums` by the slope act'(z)."""
    for t in range(count):
        for lane in range(0, units.shape[1], LANES):
            z = load(sums, (t, layer.direct + lane))
            if layer.activation == RELU:
                unit = maximum(z, 0)
                slope = minimum(unit * 1e30, 1)
            else:
                unit = 1 / (1 + exp(0 - z))
                slope = unit * (1 - unit)
            store(units, (t, lane), unit)
            store(sums, (t, layer.direct + lane), slope)


@step
def mask_row(rows: Floats2, row: int, first_lane: int, noise: Floats, offset: int) -> None:
    """Dropout: multiply the row, from `first_lane` on, by a stretch of `noise`."""
    for lane in range(first_lane, rows.shape[1], LANES):
        store(rows, (row, lane), load(rows, (row, lane)) * load(noise, offset + lane - first_lane))


@step
def score_labels(layer: Layer, sums: Floats2, units: Floats2, count: int, scores: Floats2) -> None:
    for t in range(count):
        for lane in range(0, scores.shape[1], LANES):
            store(scores, (t, lane), load(sums, (t, lane)) if layer.direct else broadcast(0))
    if len(layer.output):
        add_product(units, layer.output, scores[:count])


@step
def sum_deltas(
    layer: Layer,
    slopes: Floats2,
    units: Floats2,
    label_deltas: Floats2,
    work: LayerGradients,
    deltas: Floats2,
    stride: int,
) -> None:
    """Backward: token t's delta goes to deltas[t·stride], and the gradient of `output` to `work`."""
    count = len(label_deltas)
    if len(layer.output):
        for label in range(len(work.transposed)):
            for unit in range(len(layer.output)):
                work.transposed[label, unit] = layer.output[unit, label]
        clear_rows(work.output, 0, len(work.output))
        add_product(units[:count].T, label_deltas, work.output)
        clear_rows(work.units, 0, count)
        add_product(label_deltas, work.transposed, work.units[:count])
    for t in range(count):
        for lane in range(0, layer.direct, LANES):
            store(deltas, (t * stride, lane), load(label_deltas, (t, lane)))
        for lane in range(layer.direct, deltas.shape[1], LANES):
            store(
                deltas,
                (t * stride, lane),
                load(work.units, (t, lane - layer.direct)) * load(slopes, (t, lane)),
            )
