"""%r: real-valued columns, read and brought to a common scale."""

import numpy as np

from cnf.corpus.table import Cells, Table, field_of
from cnf.native.arrays import Bytes, Doubles, Doubles2, Floats2, Longs
from cnf.native.kernel import inline, kernel
from cnf.system.encoding import to_str

PLUS, MINUS, POINT, ZERO, NINE, SMALL_E, CAPITAL_E = b"+-.09eE"
_LARGEST_POWER = 150  # so that squares stay finite
_POWERS = 10.0 ** np.arange(-2 * _LARGEST_POWER, 2 * _LARGEST_POWER + 1)
_LINEAR_RANGE = 4.0  # in standard deviations; beyond it, values grow by their logarithm


@inline
def _read_sign(text: Bytes, at: int) -> tuple[int, int]:
    return -1 if text[at] == MINUS else 1, at + (text[at] == MINUS or text[at] == PLUS)


@inline
def _read_digits(text: Bytes, at: int, end: int, value: float) -> tuple[float, int]:
    while at < end and ZERO <= text[at] <= NINE:
        value = value * 10 + (text[at] - ZERO)
        at += 1
    return value, at


@inline
def _read_number(text: Bytes, start: int, end: int, powers: Doubles) -> float:
    """A decimal number such as -1.5e3, or NaN for anything else."""
    sign, first = _read_sign(text, start)
    value, point = _read_digits(text, first, end, 0.0)
    at, digits, power = point, point - first, 0.0
    if at < end and text[at] == POINT:
        value, at = _read_digits(text, at + 1, end, value)
        digits, power = at - first - 1, point + 1.0 - at
    if at + 1 < end and (text[at] == SMALL_E or text[at] == CAPITAL_E):
        power_sign, first = _read_sign(text, at + 1)
        written, at = _read_digits(text, first, end, 0.0)
        digits, power = digits * (at > first), power + power_sign * written
    if at != end or not digits:
        return np.nan
    return sign * value * powers[int(min(max(power + len(powers) // 2, 0), len(powers) - 1))]


@kernel
def read_numbers(cells: Cells, columns: Longs, powers: Doubles, numbers: Doubles2) -> None:
    """Fill numbers[row, k] from column columns[k]. `powers` are those of ten, centred on 1."""
    for row in range(len(numbers)):
        for at in range(len(columns)):
            field = field_of(cells, row, columns[at])
            numbers[row, at] = _read_number(cells.text, cells.fields[field, 0], cells.fields[field, 1], powers)


def read_reals(table: Table, columns: range, row: int) -> Doubles2:
    """[token, column] as seen `row` tokens away. NaN stands outside the sentence."""
    numbers = np.empty((table.tokens, len(columns)))
    read_numbers(table.cells, np.array(columns), _POWERS, numbers)
    is_bad = ~(np.abs(numbers) < 10.0**_LARGEST_POWER)
    if (token := table.first_ordinary(np.flatnonzero(is_bad.any(axis=1)))) is not None:
        column = columns[int(is_bad[token].argmax())]
        text = to_str(table.field(token, column)[:40])
        raise table.error(f"column {column} holds '{text}', but %r needs a finite number such as -1.5e3", token)
    numbers[is_bad] = np.nan
    if row:
        starts, seen = table.cells.sentence_starts, np.arange(table.tokens) + row
        sizes = np.diff(starts)
        numbers = numbers.take(seen, axis=0, mode="clip")
        numbers[(seen < np.repeat(starts[:-1], sizes)) | (seen >= np.repeat(starts[1:], sizes))] = np.nan
    return numbers


def _centre_and_spread(values: Doubles) -> tuple[float, float]:
    """Of sorted values: the mean and the standard deviation, with outliers held at the fences of a box plot."""
    low, middle, high = (values[len(values) * quarter // 4] for quarter in (1, 2, 3))
    if low == high:  # mostly one value, as in a sparse column: the scale is that of the others
        others = np.abs(values[values != middle] - middle)
        return middle, float(np.median(others)) / 2 if len(others) else abs(middle) or 1.0
    usual = values.clip(low - 1.5 * (high - low), high + 1.5 * (high - low))
    dense_side = 3 * min(side for side in (middle - low, high - middle) if side)
    # A long tail, as counts have, is left to the logarithm.
    return (middle, dense_side) if dense_side < usual.std() else (usual.mean(), usual.std())


def fit_scales(numbers: Doubles2) -> Doubles2:
    """[(centre, spread), column]"""
    scales = np.ones((2, numbers.shape[1]))
    for at, column in enumerate(map(np.sort, numbers.T)):
        if len(values := column[: np.searchsorted(column, np.nan)]):
            scales[:, at] = _centre_and_spread(values)
    return np.array([scales[0], np.maximum(scales[1], 1e-300)])


def scaled(numbers: Doubles2, scales: Doubles2) -> Floats2:
    """Standard scores, with 0 for NaN."""
    with np.errstate(over="ignore"):
        scores = np.nan_to_num((numbers - scales[0]) / scales[1], copy=False)
    is_far = np.abs(scores) > _LINEAR_RANGE
    far = scores[is_far]
    scores[is_far] = np.sign(far) * (_LINEAR_RANGE + np.log1p(np.abs(far) - _LINEAR_RANGE))
    return scores.astype(np.float32)
