"""From a token's or a span's sum to its label scores, through the hidden layer of Peng, Bo and Xu (2009).

A sum holds `direct` lanes of label scores, then the inputs z of the hidden units:

    scores = sum[:direct] + act(z) @ output
"""

from typing import NamedTuple

from cnf.native.arrays import LANES, Floats, Floats2, zeros
from cnf.native.kernel import inline
from cnf.native.primitives import broadcast, exp, lane_max, load, maximum, sign, store
from cnf.network.linear import add_product, clear_rows

RELU, LOGISTIC = 0, 1
ACTIVATIONS = {"relu": RELU, "logistic": LOGISTIC}


class Layer(NamedTuple):
    direct: int
    activation: int
    output: Floats2  # [unit, label], without padding rows


class LayerDeltas(NamedTuple):
    output: Floats2
    transposed: Floats2  # [label, unit], a copy of the weights; empty with a beam, whose deltas are too few to repay it


def new_layer_deltas(layer: Layer, labels: int, unit_lanes: int) -> LayerDeltas:
    return LayerDeltas(zeros(*layer.output.shape), zeros(labels, unit_lanes))


@inline
def activate(layer: Layer, sums: Floats2, count: int, units: Floats2) -> None:
    """Fill `units`, and replace each z in `sums` by the slope act'(z)."""
    for t in range(count):
        for lane in range(0, units.shape[1], LANES):
            z = load(sums, (t, layer.direct + lane))
            if layer.activation == RELU:
                unit = maximum(z, 0)
                slope = sign(unit)
            else:
                # 4·σ(z) - 2: the paper's gate but for a scale and a shift, which make it learn much faster
                gate = 1 / (1 + exp(0 - z))
                unit = 4 * gate - 2
                slope = 4 * gate * (1 - gate)
            store(units, (t, lane), unit)
            store(sums, (t, layer.direct + lane), slope)


@inline
def mask_row(rows: Floats2, row: int, first_lane: int, noise: Floats, offset: int) -> None:
    """Dropout: multiply the row, from `first_lane` on, by a stretch of `noise`."""
    for lane in range(first_lane, rows.shape[1], LANES):
        store(rows, (row, lane), load(rows, (row, lane)) * load(noise, offset + lane - first_lane))


@inline
def score_labels(layer: Layer, sums: Floats2, units: Floats2, count: int, scores: Floats2) -> None:
    for t in range(count):
        for lane in range(0, scores.shape[1], LANES):
            store(scores, (t, lane), load(sums, (t, lane)) if layer.direct else broadcast(0))
    if len(layer.output):
        add_product(units, layer.output, scores[:count])


@inline
def start_backward(layer: Layer, deltas: LayerDeltas) -> None:
    clear_rows(deltas.output, 0, len(deltas.output))
    for label in range(len(deltas.transposed)):
        for unit in range(len(layer.output)):
            deltas.transposed[label, unit] = layer.output[unit, label]


@inline
def _add_sparse_product(label_deltas: Floats2, output: Floats2, units: Floats2) -> None:
    """units += label_deltas @ output.T, where nearly all the deltas are zero."""
    for t in range(len(label_deltas)):
        for lane in range(0, label_deltas.shape[1], LANES):
            vector = load(label_deltas, (t, lane))
            if lane_max(vector * vector) == 0:
                continue
            for label in range(lane, lane + LANES):
                delta = label_deltas[t, label]
                if delta:
                    for unit in range(len(output)):
                        units[t, unit] += delta * output[unit, label]


@inline
def layer_backward(
    layer: Layer, label_deltas: Floats2, steps: Floats2, units: Floats2, sums: Floats2, deltas: LayerDeltas
) -> None:
    """Add to the gradient of `output`, and turn `sums` into their own deltas. `units` is used up.

    The weights that belong to one label follow `steps`, which are the label deltas unless labels share parts.
    """
    count = len(label_deltas)
    if len(layer.output):
        add_product(units[:count].T, steps[:count], deltas.output)
        clear_rows(units, 0, count)
        if len(deltas.transposed):
            add_product(label_deltas, deltas.transposed, units[:count])
        else:
            _add_sparse_product(label_deltas, layer.output, units)
    for t in range(count):
        for lane in range(0, layer.direct, LANES):
            store(sums, (t, lane), load(steps, (t, lane)))
        for lane in range(layer.direct, sums.shape[1], LANES):
            store(sums, (t, lane), load(units, (t, lane - layer.direct)) * load(sums, (t, lane)))
