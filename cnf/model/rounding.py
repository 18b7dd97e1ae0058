"""Rows of weights in four or eight bits each, and without their padding.

A weight is a small whole number times its row's step, which is a power of two. So half precision holds it exactly,
and rounding it again changes nothing.
"""

from typing import NamedTuple

import numpy as np

from cnf.native.arrays import Bytes, Floats, Floats2, Halves2, Ints, to_halves, zeros
from cnf.native.kernel import inline, kernel

# A row's kind is its step's exponent + _BIAS, plus FINE if it has eight bits a weight.
FINE = 128
_BIAS = 100
_KINDS = 256
_BYTE_CODES = 256
_NIBBLE_CODES = 16
_NIBBLE_BITS = 4
_LEEWAY = 0.45  # of a step, by which a row's largest weight may pass the largest code


class RoundedRows(NamedTuple):
    width: int  # of a row in memory
    lanes: Ints  # those that are no padding
    kinds: Bytes  # [row]
    codes: (
        Bytes  # row after row: each weight in steps, plus half the number of codes. Of two in a byte, the first is low
    )


def row_bytes(lanes: int, is_fine: np.ndarray) -> np.ndarray:
    return np.where(is_fine, lanes, (lanes + 1) // 2)


@inline
def _code(weight: float, per_step: float, codes: int) -> int:
    return int(min(max(weight * per_step + (codes // 2 + 0.5), 1), codes - 1))


@kernel
def encode_rows(weights: Floats2, rows: Ints, per_step: Floats, out: RoundedRows) -> None:
    lanes = out.lanes
    at = 0
    for number in range(len(rows)):
        row = rows[number]
        if out.kinds[number] >= FINE:
            for k in range(len(lanes)):
                out.codes[at] = _code(weights[row, lanes[k]], per_step[number], _BYTE_CODES)
                at += 1
        else:
            for k in range(0, len(lanes), 2):
                following = min(k + 1, len(lanes) - 1)  # an odd last weight is written twice
                low = _code(weights[row, lanes[k]], per_step[number], _NIBBLE_CODES)
                high = _code(weights[row, lanes[following]], per_step[number], _NIBBLE_CODES)
                out.codes[at] = low | high << _NIBBLE_BITS
                at += 1


@kernel
def decode_rows(rounded: RoundedRows, values: Halves2, out: Halves2) -> None:
    """values[kind, code] is the weight."""
    lanes = rounded.lanes
    at = 0
    for row in range(len(out)):
        kind = rounded.kinds[row]
        if kind >= FINE:
            for k in range(len(lanes)):
                out[row, lanes[k]] = values[kind, rounded.codes[at]]
                at += 1
        else:
            for k in range(0, len(lanes), 2):
                following = min(k + 1, len(lanes) - 1)
                out[row, lanes[k]] = values[kind, rounded.codes[at] & (_NIBBLE_CODES - 1)]
                out[row, lanes[following]] = values[kind, rounded.codes[at] >> _NIBBLE_BITS]
                at += 1


def round_rows(
    weights: Floats2, rows: Ints, scales: Floats, largest: Floats, lanes: Ints, is_fine: np.ndarray
) -> RoundedRows:
    """For each of `rows`: what to multiply it by first, its largest absolute weight, and whether it gets eight bits."""
    largest_code = np.where(is_fine, _BYTE_CODES, _NIBBLE_CODES) // 2 - 1
    _, exponents = np.frexp(scales * largest / (largest_code + _LEEWAY))
    exponents = exponents.clip(-_BIAS, FINE - 1 - _BIAS)
    kinds = (exponents + _BIAS + FINE * is_fine).astype(np.uint8)
    rounded = RoundedRows(weights.shape[1], lanes, kinds, np.empty(row_bytes(len(lanes), is_fine).sum(), np.uint8))
    encode_rows(weights, rows, np.ldexp(scales, -exponents), rounded)
    return rounded


def as_halves(rounded: RoundedRows) -> Halves2:
    kinds = np.arange(_KINDS)[:, None]
    zero_codes = np.where(kinds >= FINE, _BYTE_CODES, _NIBBLE_CODES) // 2
    values = to_halves((np.arange(_BYTE_CODES) - zero_codes) * 2.0 ** (kinds % FINE - _BIAS))
    out = zeros(len(rounded.kinds), rounded.width, dtype=np.uint16)
    decode_rows(rounded, values, out)
    return out
