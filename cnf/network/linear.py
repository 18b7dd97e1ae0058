"""Row and matrix arithmetic on vectors. The last axis of every array is a multiple of LANES."""

import numpy as np

from cnf.native.arrays import LANES, Floats2, Floats3
from cnf.native.kernel import inline
from cnf.native.primitives import Vector, broadcast, lane_max, lane_sum, load, maximum, store

# Four sums run side by side, because each multiply-add waits about four cycles for the one before it.
UNROLL = 4


@inline
def clear_rows(array: Floats2, first: int, last: int) -> None:
    for row in range(first, last):
        for lane in range(0, array.shape[1], LANES):
            store(array, (row, lane), broadcast(0))


@inline
def copy_row(source: Floats2, source_row: int, target: Floats2, row: int) -> None:
    for lane in range(0, source.shape[1], LANES):
        store(target, (row, lane), load(source, (source_row, lane)))


@inline
def add_to(target: Floats2, row: int, lane: int, vector: Vector) -> None:
    store(target, (row, lane), load(target, (row, lane)) + vector)


@inline
def add_scaled(source: Floats2, source_row: int, scale: float, target: Floats2, row: int) -> None:
    """Add scale·source[source_row] to the first lanes of target[row]."""
    for lane in range(0, source.shape[1], LANES):
        add_to(target, row, lane, scale * load(source, (source_row, lane)))


@inline
def add_row(source: Floats2, source_row: int, target: Floats2, row: int) -> None:
    add_scaled(source, source_row, 1.0, target, row)


@inline
def row_max(array: Floats2, row: int) -> float:
    top = load(array, (row, 0))
    for lane in range(LANES, array.shape[1], LANES):
        top = maximum(load(array, (row, lane)), top)
    return lane_max(top)


@inline
def row_products(left: Floats2, left_row: int, right: Floats2, right_row: int) -> Vector:
    """A vector whose lanes add up to the dot product of two rows."""
    total = load(left, (left_row, 0)) * load(right, (right_row, 0))
    for lane in range(LANES, left.shape[1], LANES):
        total += load(left, (left_row, lane)) * load(right, (right_row, lane))
    return total


@inline
def squared_norm(rows: Floats2, row: int) -> float:
    return lane_sum(row_products(rows, row, rows, row))


@inline
def row_times_matrix(rows: Floats2, row: int, matrices: Floats3, matrix: int, lane: int) -> Vector:
    """One vector of rows[row] @ matrices[matrix]. The matrix's height is a multiple of UNROLL."""
    a = b = c = d = broadcast(0)
    for i in range(0, matrices.shape[1], UNROLL):
        a += rows[row, i] * load(matrices, (matrix, i, lane))
        b += rows[row, i + 1] * load(matrices, (matrix, i + 1, lane))
        c += rows[row, i + 2] * load(matrices, (matrix, i + 2, lane))
        d += rows[row, i + 3] * load(matrices, (matrix, i + 3, lane))
    return (a + b) + (c + d)


@inline
def add_product(left: np.ndarray, right: Floats2, out: Floats2) -> None:
    """out += left @ right, over the rows of `out` and those of `right`. `left` may be a transposed view."""
    last = len(out) - 1
    for i in range(0, len(out), UNROLL):
        j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)  # a short group repeats its last row
        for lane in range(0, out.shape[1], LANES):
            a = load(out, (i, lane))
            b = load(out, (j, lane))
            c = load(out, (k, lane))
            d = load(out, (m, lane))
            for inner in range(len(right)):
                vector = load(right, (inner, lane))
                a += left[i, inner] * vector
                b += left[j, inner] * vector
                c += left[k, inner] * vector
                d += left[m, inner] * vector
            store(out, (i, lane), a)
            store(out, (j, lane), b)
            store(out, (k, lane), c)
            store(out, (m, lane), d)
