"""Rows of weights in eight bits each or fewer, and without their padding.

A weight is a small whole number times its row's step, which is a power of two. So half precision holds it exactly,
and rounding it again changes nothing. A byte holds several weights as the digits of a number, the first one lowest.
"""

from typing import NamedTuple

import numpy as np

from cnf.native.arrays import Bytes, Bytes2, Floats, Floats2, Halves2, Ints, Longs, to_halves, zeros
from cnf.native.kernel import inline, kernel

# The precisions. A row's kind is _EXPONENTS · its precision + its step's exponent + _BIAS.
COARSE, MEDIUM, FINE = range(3)
EXACT = FINE + 1  # of a table that is not rounded
_LEVELS = np.array([3, 15, 255], np.int32)  # a digit d stands for d - levels // 2 steps
_PER_BYTE = np.array([5, 2, 1], np.int32)
_EXPONENTS = 80
_BIAS = 60
ROW_KINDS = _EXPONENTS * len(_LEVELS)
_BYTE_VALUES = 256
_LEEWAY = 0.7  # steps, by which a row's largest weight may pass the highest level


class RoundedRows(NamedTuple):
    width: int  # of a row in memory
    lanes: Ints  # those that are no padding
    kinds: Bytes  # [row]
    codes: Bytes  # row after row

    @property
    def precisions(self) -> Bytes:
        return self.kinds // _EXPONENTS


def row_bytes(lanes: int, precisions: np.ndarray) -> Longs:
    return ((lanes + _PER_BYTE - 1) // _PER_BYTE).take(precisions).astype(np.int64)


@inline
def _digit(steps: float, levels: int) -> int:
    return int(min(max(steps + levels / 2, 0), levels - 1))


@kernel
def encode_rows(weights: Floats2, rows: Ints, per_step: Floats, levels: Ints, per_byte: Ints, out: RoundedRows) -> None:
    at = 0
    for number in range(len(rows)):
        precision = out.kinds[number] // _EXPONENTS
        base = levels[precision]
        for first in range(0, len(out.lanes), per_byte[precision]):
            code = 0
            for k in range(min(first + per_byte[precision], len(out.lanes)) - 1, first - 1, -1):
                code = code * base + _digit(weights[rows[number], out.lanes[k]] * per_step[number], base)
            out.codes[at] = code
            at += 1


@kernel
def decode_rows(rounded: RoundedRows, per_byte: Ints, digits: Bytes2, values: Halves2, out: Halves2) -> None:
    """digits[precision·256 + code] are a code's digits, and values[kind, digit] is the weight."""
    at = 0
    for row in range(len(out)):
        kind = rounded.kinds[row]
        precision = kind // _EXPONENTS
        for first in range(0, len(rounded.lanes), per_byte[precision]):
            code = precision * _BYTE_VALUES + rounded.codes[at]
            for k in range(min(per_byte[precision], len(rounded.lanes) - first)):
                out[row, rounded.lanes[first + k]] = values[kind, digits[code, k]]
            at += 1


def round_rows(
    weights: Floats2, rows: Ints, scales: Floats, largest: Floats, lanes: Ints, precisions: np.ndarray
) -> RoundedRows:
    """For each of `rows`: what to multiply it by first, its largest absolute weight, and its precision."""
    _, exponents = np.frexp(scales * largest / (_LEVELS // 2 + _LEEWAY).take(precisions))
    exponents = exponents.clip(-_BIAS, _EXPONENTS - 1 - _BIAS)
    kinds = (exponents + _BIAS + _EXPONENTS * precisions).astype(np.uint8)
    rounded = RoundedRows(weights.shape[1], lanes, kinds, np.empty(row_bytes(len(lanes), precisions).sum(), np.uint8))
    encode_rows(weights, rows, np.ldexp(scales, -exponents), _LEVELS, _PER_BYTE, rounded)
    return rounded


def as_halves(rounded: RoundedRows) -> Halves2:
    byte_values = np.arange(_BYTE_VALUES)
    places = np.arange(_PER_BYTE.max())
    digits = np.concatenate([byte_values[:, None] // levels**places % levels for levels in _LEVELS.tolist()])
    precisions, exponents = np.divmod(np.arange(ROW_KINDS)[:, None], _EXPONENTS)
    values = to_halves((byte_values - _LEVELS[precisions] // 2) * 2.0 ** (exponents - _BIAS))
    out = zeros(len(rounded.kinds), rounded.width, dtype=np.uint16)
    decode_rows(rounded, _PER_BYTE, digits.astype(np.uint8), values, out)
    return out
