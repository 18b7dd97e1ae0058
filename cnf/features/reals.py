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
_FENCE = 1.5  # Tukey's fences lie this many interquartile ranges beyond the quartiles
_SMALLEST_SPREAD = 1e-300  # it is divided by


@inline
def _read_sign(text: Bytes, at: int) -> tuple[int, int]:
    """1 or -1, and where the digits start."""
    if text[at] == MINUS:
        return -1, at + 1
    if text[at] == PLUS:
        return 1, at + 1
    return 1, at


@inline
def _read_digits(text: Bytes, at: int, end: int, value: float) -> tuple[float, int]:
    """`value` with these digits appended, and where they end."""
    while at < end and ZERO <= text[at] <= NINE:
        value = value * 10 + (text[at] - ZERO)
        at += 1
    return value, at


@inline
def _read_number(text: Bytes, start: int, end: int, powers: Doubles) -> float:
    """A decimal number such as -1.5e3, or NaN for anything else."""
    sign, first = _read_sign(text, start)
    value, point = _read_digits(text, first, end, 0.0)
    at = point
    decimals = 0
    if at < end and text[at] == POINT:
        value, at = _read_digits(text, point + 1, end, value)
        decimals = at - (point + 1)
    if point == first and decimals == 0:
        return np.nan

    exponent = 0.0
    if at + 1 < end and (text[at] == SMALL_E or text[at] == CAPITAL_E):
        exponent_sign, exponent_first = _read_sign(text, at + 1)
        exponent, at = _read_digits(text, exponent_first, end, 0.0)
        if at == exponent_first:
            return np.nan
        exponent *= exponent_sign
    if at != end:
        return np.nan

    place = exponent - decimals + len(powers) // 2
    return sign * value * powers[int(min(max(place, 0), len(powers) - 1))]


@kernel
def read_numbers(cells: Cells, columns: Longs, powers: Doubles, numbers: Doubles2) -> None:
    """Fill numbers[row, k] from column columns[k]. `powers` are those of ten, centred on 1."""
    for row in range(len(numbers)):
        for at in range(len(columns)):
            field = field_of(cells, row, columns[at])
            numbers[row, at] = _read_number(cells.text, cells.fields[field, 0], cells.fields[field, 1], powers)


def _shifted(numbers: Doubles2, sentence_starts: np.ndarray, row: int) -> Doubles2:
    sources = np.arange(len(numbers)) + row
    sizes = np.diff(sentence_starts)
    is_before = sources < np.repeat(sentence_starts[:-1], sizes)
    is_after = sources >= np.repeat(sentence_starts[1:], sizes)
    shifted = numbers.take(sources, axis=0, mode="clip")
    shifted[is_before | is_after] = np.nan
    return shifted


def read_reals(table: Table, columns: range, row: int) -> Doubles2:
    """[token, column] as seen `row` tokens away. NaN stands outside the sentence."""
    numbers = np.empty((table.tokens, len(columns)))
    read_numbers(table.cells, np.array(columns), _POWERS, numbers)
    is_bad = ~(np.abs(numbers) < 10.0**_LARGEST_POWER)
    token = table.first_ordinary(np.flatnonzero(is_bad.any(axis=1)))
    if token is not None:
        column = columns[int(is_bad[token].argmax())]
        text = to_str(table.field(token, column)[:40])
        raise table.error(f"column {column} holds '{text}', but %r needs a finite number such as -1.5e3", token)
    numbers[is_bad] = np.nan
    if row:
        return _shifted(numbers, table.cells.sentence_starts, row)
    return numbers


def _centre_and_spread(values: Doubles) -> tuple[float, float]:
    """Of sorted values: the mean and the standard deviation, with outliers held at the fences of a box plot."""
    low, median, high = (values[len(values) * quarter // 4] for quarter in (1, 2, 3))
    if low == high:  # mostly one value, as in a sparse column: the scale is that of the others
        distances = np.abs(values[values != median] - median)
        if len(distances):
            return median, float(np.median(distances)) / 2
        return median, abs(median) or 1.0

    reach = _FENCE * (high - low)
    clipped = values.clip(low - reach, high + reach)
    deviation = clipped.std()
    # A quartile of a normal distribution lies 2/3 of a deviation from its median, so this would be two deviations.
    dense_side = 3 * min(side for side in (median - low, high - median) if side)
    if dense_side < deviation:  # a long tail, as counts have, is left to the logarithm
        return median, dense_side
    return clipped.mean(), deviation


def fit_scales(numbers: Doubles2) -> Doubles2:
    """[(centre, spread), column]"""
    centres = np.ones(numbers.shape[1])
    spreads = np.ones(numbers.shape[1])
    for at, column in enumerate(map(np.sort, numbers.T)):
        values = column[: np.searchsorted(column, np.nan)]  # NaN sorts last
        if len(values):
            centres[at], spreads[at] = _centre_and_spread(values)
    return np.array([centres, np.maximum(spreads, _SMALLEST_SPREAD)])


def scaled(numbers: Doubles2, scales: Doubles2) -> Floats2:
    """Standard scores, with 0 for NaN."""
    centres, spreads = scales[0], scales[1]
    with np.errstate(over="ignore"):
        scores = np.nan_to_num((numbers - centres) / spreads, copy=False)
    is_far = np.abs(scores) > _LINEAR_RANGE
    far = scores[is_far]
    scores[is_far] = np.sign(far) * (_LINEAR_RANGE + np.log1p(np.abs(far) - _LINEAR_RANGE))
    return scores.astype(np.float32)
